package document

import (
	"math"
	"slices"
	"unicode"

	"github.com/klippa-app/go-pdfium/requests"
	"github.com/klippa-app/go-pdfium/structs"

	"skillgate/internal/format/notation"
)

// A PDF has no superscripts or fractions, only characters at places. These lengths are in font sizes of the line.
const (
	// A character within onLine of the baseline stands on it.
	onLine = 0.08
	// A superscript is raised by minRise to maxRise, or by minFullSizeRise if it is no smaller than its line.
	minRise, minFullSizeRise, maxRise = 0.15, 0.3, 0.85
	maxDrop                           = 0.5
	// Smaller print is below smallScale. Below dropCapScale, letters stand beside a large initial.
	smallScale, dropCapScale = 0.9, 0.45
	// scriptReach is how far a script starts from the start of the character before it.
	scriptReach = 1.6
	wordGap     = 0.15
	// maxScriptGap keeps the next cell of a table from being a script, and maxOverhang its rule from being a fraction's bar.
	maxScriptGap, maxOverhang = 0.4, 0.6
	// maxLeadingScript is how many characters a superscript at the start of a line may have.
	maxLeadingScript = 4
	// barReach is how far from a bar its text may stand, in points.
	barReach = 20
)

// glyph is a character that is drawn. x and y are where it starts on its baseline.
type glyph struct {
	index int
	x, y  float64
}

// height is where a character stands, relative to its line.
type height int8

const (
	level height = iota
	raised
	lowered
)

func (h height) mark(text string) string {
	switch h {
	case raised:
		return notation.Raised(text)
	case lowered:
		return notation.Lowered(text)
	}
	return text
}

func (t *textPage) glyphs() (glyphs []glyph) {
	for i, r := range t.characters {
		if !unicode.IsSpace(r) {
			origin := orZero(t.engine.FPDFText_GetCharOrigin(&requests.FPDFText_GetCharOrigin{TextPage: t.handle, Index: i}))
			glyphs = append(glyphs, glyph{i, origin.X, origin.Y})
		}
	}
	return glyphs
}

// offset returns how far a glyph is ahead of another and above it, in the other's direction of writing.
func (t *textPage) offset(from, to glyph) (ahead, above float64) {
	turn := orZero(t.engine.FPDFText_GetMatrix(&requests.FPDFText_GetMatrix{TextPage: t.handle, Index: from.index})).Matrix
	sin, cos := math.Sincos(math.Atan2(float64(turn.B), float64(turn.A)))
	x, y := to.x-from.x, to.y-from.y
	return x*cos + y*sin, y*cos - x*sin
}

// findScripts sets the height of each character. PDFium often breaks the line at a script, and that is undone.
func (t *textPage) findScripts(glyphs []glyph) {
	start, base := 0, 0 // the first and the latest glyph on the present baseline
	for i := 1; i < len(glyphs); i++ {
		g, before := glyphs[i], glyphs[i-1]
		if base == i-1 && g.y == before.y && g.x >= before.x {
			base = i
			continue
		}
		lineSize, size := t.fontSize(glyphs[base].index), t.fontSize(g.index)
		_, above := t.offset(glyphs[base], g)
		ahead, _ := t.offset(before, g)
		near := math.Abs(ahead) < scriptReach*max(lineSize, size) && t.gap(before, g) < maxScriptGap*max(lineSize, size)
		switch script := t.scriptHeight(before, g, above/lineSize, size/lineSize); {
		case math.Abs(above) <= onLine*lineSize:
			if base != i-1 {
				t.join(before, g, lineSize)
			}
			base = i
		case near && script != level:
			t.heights[g.index] = script
			t.join(before, g, lineSize)
		case near && i-start <= maxLeadingScript && lineSize < smallScale*size && -above > minRise*size && -above < maxRise*size:
			for _, leading := range glyphs[start:i] {
				t.heights[leading.index] = raised
			}
			t.join(before, g, size)
			start, base = i, i
		default:
			start, base = i, i
		}
	}
}

// scriptHeight judges a glyph by its rise and its size, both in font sizes of the line.
func (t *textPage) scriptHeight(before, g glyph, rise, scale float64) height {
	small := scale < smallScale && (scale > dropCapScale || !unicode.IsLetter(t.characters[g.index]))
	isFigure := unicode.IsDigit(t.characters[g.index]) || t.characters[g.index] == '-'
	switch {
	case rise > minRise && rise < maxRise && small,
		rise > minFullSizeRise && rise < maxDrop && scale <= 1 && isFigure && g.x > before.x && t.gap(before, g) < 1:
		return raised
	case rise < 0 && rise > -maxDrop && small:
		return lowered
	}
	return level
}

// gap is the space between two glyphs, in points.
func (t *textPage) gap(before, after glyph) float64 {
	return float64(t.box(after.index).Left - t.box(before.index).Right)
}

// join removes a line break between two characters, and leaves a space if they stand apart.
func (t *textPage) join(before, after glyph, size float64) {
	between := t.characters[before.index+1 : after.index]
	if !slices.Contains(between, '\n') {
		return
	}
	spaced := slices.Contains(between, ' ') || t.gap(before, after) > wordGap*size
	clear(between)
	if spaced {
		between[0] = ' '
	}
}

// fraction is a stretch of a page's characters, whose denominator starts at middle.
type fraction struct{ middle, end int }

// findFractions notes the page's fractions, and returns the glyphs that are in none.
func (t *textPage) findFractions(glyphs []glyph, bars []structs.FPDF_FS_RECTF) []glyph {
	for _, bar := range bars {
		start, middle, end := around(bar, glyphs)
		if start == end {
			continue
		}
		size := t.fontSize(glyphs[start].index)
		before, after := start > 0 && t.isBeside(glyphs[start-1], bar), end < len(glyphs) && t.isBeside(glyphs[end], bar)
		// An underline, or the rule over a sum, has no neighbour on a line of its own.
		if !before && !after || !t.fits(bar, size, glyphs[start:middle], glyphs[middle:end]) {
			continue
		}
		t.findScripts(glyphs[start:middle])
		t.findScripts(glyphs[middle:end])
		if before {
			t.join(glyphs[start-1], glyphs[start], size)
		}
		if after {
			t.join(glyphs[end-1], glyphs[end], size)
		}
		t.fractions[glyphs[start].index] = fraction{glyphs[middle].index, glyphs[end-1].index + 1}
		glyphs = slices.Delete(glyphs, start, end)
	}
	return glyphs
}

// around finds a run of glyphs just above a bar, from start, that the next run follows just below it, from middle to end.
func around(bar structs.FPDF_FS_RECTF, glyphs []glyph) (start, middle, end int) {
	y := float64(bar.Top+bar.Bottom) / 2
	within := func(i int, low, high float64) bool {
		return i >= 0 && i < len(glyphs) && glyphs[i].x > float64(bar.Left)-1 && glyphs[i].x < float64(bar.Right)-1 && glyphs[i].y > y+low && glyphs[i].y < y+high
	}
	for middle < len(glyphs) && (!within(middle-1, 0, barReach) || !within(middle, -barReach, 0)) {
		middle++
	}
	if middle == len(glyphs) {
		return 0, 0, 0
	}
	start, end = middle, middle
	for within(start-1, 0, barReach) {
		start--
	}
	for within(end, -barReach, 0) {
		end++
	}
	return start, middle, end
}

// fits reports whether the parts are centred on a bar, which is about as long as the longest.
func (t *textPage) fits(bar structs.FPDF_FS_RECTF, size float64, parts ...[]glyph) bool {
	overhang := math.Inf(1)
	for _, part := range parts {
		left, right := float64(t.box(part[0].index).Left-bar.Left), float64(bar.Right-t.box(part[len(part)-1].index).Right)
		if math.Abs(left-right) > maxOverhang*size {
			return false
		}
		overhang = min(overhang, left+right)
	}
	return overhang < maxOverhang*size
}

// isBeside reports whether a bar is next to a glyph, at the height of a minus sign.
func (t *textPage) isBeside(g glyph, bar structs.FPDF_FS_RECTF) bool {
	size, box := t.fontSize(g.index), t.box(g.index)
	above, gap := float64(bar.Top+bar.Bottom)/2-g.y, float64(max(bar.Left-box.Right, box.Left-bar.Right))
	return above > minRise*size && above < maxDrop*size && gap > -1 && gap < columnGap*size
}

// findStruck notes the glyphs that a bar runs through, if it starts and ends with them.
func (t *textPage) findStruck(glyphs []glyph, bars []structs.FPDF_FS_RECTF) {
	for _, bar := range bars {
		y, size := float64(bar.Top+bar.Bottom)/2, 0.0
		var crossed []glyph
		for _, g := range glyphs {
			if g.x < float64(bar.Left)-1 || g.x > float64(bar.Right)-1 || g.y >= y || g.y < y-barReach {
				continue
			}
			if size = t.fontSize(g.index); y-g.y > minRise*size && y-g.y < maxDrop*size {
				crossed = append(crossed, g)
			}
		}
		if len(crossed) > 0 && t.fits(bar, size, crossed) {
			for i := crossed[0].index; i <= crossed[len(crossed)-1].index; i++ {
				t.struck[i] = true
			}
		}
	}
}
