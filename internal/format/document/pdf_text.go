package document

import (
	"math"
	"strings"
	"unicode"
	"unicode/utf16"

	"github.com/klippa-app/go-pdfium/references"
	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"
	"golang.org/x/text/unicode/norm"

	"skillgate/internal/format/notation"
)

// columnGap is the gap between two words, in font sizes, that sets them in different cells.
const columnGap = 0.9

// line is a line of a page. Lengths are in points, from the page's lower left corner.
type line struct {
	cells       []cell
	size        float64
	top, bottom float64
}

// cell is a run of words without a wide gap.
type cell struct {
	text        string
	left, right float64
}

// textPage is a page's characters in PDFium's order, which has put spaces and line breaks among them.
type textPage struct {
	pdf
	handle     references.FPDF_TEXTPAGE
	characters []rune
	heights    []height
	struck     []bool
	// fractions are by their first character.
	fractions map[int]fraction
}

// word is a run of characters without a space, or a form's field.
type word struct {
	text string
	// index is that of the first character, and from and to are the boxes of the first and the last.
	index    int
	from, to structs.FPDF_FS_RECTF
}

// lines returns a page's lines with the form's fields and the links in them, and the marks of those that are on no line.
func (p pdf) lines(number int, bars []structs.FPDF_FS_RECTF, fields, links []word) (lines []line, unplaced []string, err error) {
	loaded, err := p.engine.FPDFText_LoadPage(&requests.FPDFText_LoadPage{Page: p.page(number)})
	if err != nil {
		return nil, nil, err
	}
	defer p.engine.FPDFText_ClosePage(&requests.FPDFText_ClosePage{TextPage: loaded.TextPage}) //nolint:errcheck // only frees memory
	page := textPage{pdf: p, handle: loaded.TextPage, fractions: map[int]fraction{}}
	if err := page.readCharacters(); err != nil {
		return nil, nil, err
	}
	glyphs := page.findFractions(page.glyphs(), bars)
	page.findScripts(glyphs)
	page.findStruck(glyphs, bars)
	words := page.words()
	for _, link := range links {
		if !placeLink(link, words) {
			unplaced = append(unplaced, "[Link: "+link.text+"]")
		}
	}
	for _, field := range fields {
		if !placeField(field, words) {
			unplaced = append(unplaced, field.text)
		}
	}
	for _, ofLine := range words {
		lines = append(lines, page.line(ofLine))
	}
	return lines, unplaced, nil
}

func (t *textPage) readCharacters() error {
	count, err := t.engine.FPDFText_CountChars(&requests.FPDFText_CountChars{TextPage: t.handle})
	if err != nil {
		return err
	}
	t.characters = make([]rune, max(count.Count, 0))
	t.heights, t.struck = make([]height, len(t.characters)), make([]bool, len(t.characters))
	for i := range t.characters {
		character, err := t.engine.FPDFText_GetUnicode(&requests.FPDFText_GetUnicode{TextPage: t.handle, Index: i})
		if err != nil {
			return err
		}
		t.characters[i] = rune(character.Unicode)
	}
	t.showSymbols()
	return nil
}

// words returns the words of each line that has any.
func (t *textPage) words() (lines [][]word) {
	newLine := true
	for i := 0; i < len(t.characters); i++ {
		first := i
		for i < len(t.characters) && !unicode.IsSpace(t.characters[i]) {
			i = max(i+1, t.fractions[i].end)
		}
		if text := t.text(first, i); text != "" {
			if newLine {
				lines, newLine = append(lines, nil), false
			}
			lines[len(lines)-1] = append(lines[len(lines)-1], word{text, first, t.box(first), t.box(i - 1)})
		}
		newLine = newLine || i < len(t.characters) && t.characters[i] == '\n'
	}
	return lines
}

// text returns a stretch of characters, with its scripts and fractions marked.
func (t *textPage) text(start, end int) string {
	var text strings.Builder
	for start < end {
		if f, found := t.fractions[start]; found && f.end <= end {
			text.WriteString(notation.Fraction(t.text(start, f.middle), t.text(f.middle, f.end)))
			start = f.end
			continue
		}
		next := start + 1
		for next < end && t.heights[next] == t.heights[start] && t.struck[next] == t.struck[start] && t.fractions[next].end == 0 {
			next++
		}
		if run := spelled(t.characters[start:next]); run != "" && t.struck[start] {
			text.WriteString("~~" + t.heights[start].mark(run) + "~~")
		} else if run != "" {
			text.WriteString(t.heights[start].mark(run))
		}
		start = next
	}
	return text.String()
}

func (t *textPage) line(words []word) line {
	// A line that starts with a footnote's number has the size of what follows.
	first := words[0].index
	for first+1 < len(t.characters) && (t.heights[first] != level || t.characters[first] <= ' ') {
		first++
	}
	l := line{size: t.fontSize(first), top: float64(words[0].from.Top)}
	var texts []string
	for _, w := range words {
		if last := len(l.cells) - 1; last < 0 || float64(w.from.Left)-l.cells[last].right > columnGap*l.size {
			l.cells, texts = append(l.cells, cell{left: float64(w.from.Left)}), nil
		}
		texts = append(texts, w.text)
		l.cells[len(l.cells)-1].text, l.cells[len(l.cells)-1].right, l.bottom = strings.Join(texts, " "), float64(w.to.Right), float64(w.to.Bottom)
	}
	return l
}

// spelled joins surrogates, and drops control characters, among them the mark for a hyphen at
// a line's end. It undoes ligatures, and the radicals that some programs write for Chinese characters.
func spelled(characters []rune) string {
	var word strings.Builder
	for i, r := range characters {
		switch {
		case utf16.IsSurrogate(r):
			if i > 0 && r >= 0xDC00 {
				word.WriteRune(utf16.DecodeRune(characters[i-1], r))
			}
		case r >= 0xFB00 && r <= 0xFB06, unicode.Is(unicode.Radical, r):
			word.WriteString(norm.NFKC.String(string(r)))
		case !unicode.IsControl(r) && r != 0xFFFE:
			word.WriteRune(r)
		}
	}
	return word.String()
}

// box is empty for a character that has no place.
func (t *textPage) box(index int) structs.FPDF_FS_RECTF {
	box, err := t.engine.FPDFText_GetLooseCharBox(&requests.FPDFText_GetLooseCharBox{TextPage: t.handle, Index: index})
	if err != nil {
		return structs.FPDF_FS_RECTF{}
	}
	return box.Rect
}

// fontSize is the size as drawn: many programs set a size of 1 and scale it.
func (t *textPage) fontSize(index int) float64 {
	size, err := t.engine.FPDFText_GetFontSize(&requests.FPDFText_GetFontSize{TextPage: t.handle, Index: index})
	if err != nil {
		return 0
	}
	scale, err := t.engine.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: t.handle, Index: index})
	if err != nil {
		return size.FontSize
	}
	return math.Abs(size.FontSize) * math.Hypot(float64(scale.Matrix.C), float64(scale.Matrix.D))
}
