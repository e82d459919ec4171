package chart

import (
	"fmt"
	"image"
	"image/color"
	"slices"
	"strings"
	"unicode"

	"golang.org/x/image/font"
	"golang.org/x/image/font/gofont/goregular"
	"golang.org/x/image/font/opentype"
	"golang.org/x/image/font/sfnt"
	"golang.org/x/image/math/fixed"

	"skillgate/internal/format/fonts"
	"skillgate/internal/text/plaintext"
)

// How much of a text lies to the left of its place.
const (
	alignLeft   = 0
	alignCentre = 0.5
	alignRight  = 1
)

// maxLabelRunes is more than fits across a chart.
const maxLabelRunes = 200

// typefaces gives each character the first font that has it.
type typefaces struct {
	installed []*fonts.Font
	fonts     []*sfnt.Font
	chosen    map[rune]*sfnt.Font
	faces     map[faceKey]font.Face
}

type faceKey struct {
	font *sfnt.Font
	size float64
}

// printable puts a text on one line, without the characters that have no shape.
func printable(text string) []rune {
	return slices.DeleteFunc([]rune(plaintext.OneLine(text)), func(r rune) bool {
		return !unicode.IsGraphic(r) || unicode.Is(unicode.Variation_Selector, r)
	})
}

func (t *typefaces) load(text string, fontDirs []string) error {
	builtIn, err := sfnt.Parse(goregular.TTF)
	if err != nil {
		return err
	}
	t.fonts, t.chosen, t.faces = []*sfnt.Font{builtIn}, map[rune]*sfnt.Font{}, map[faceKey]font.Face{}
	// The built-in font is a programmer's, with a slash through its zero.
	if plain := fonts.Plain(fontDirs); plain != nil {
		t.installed, t.fonts = []*fonts.Font{plain}, []*sfnt.Font{plain.Font, builtIn}
	}
	for _, r := range printable(text) {
		if t.fontFor(r) != nil {
			continue
		}
		found := fonts.Find(fontDirs, r)
		if found == nil && unicode.Is(unicode.Han, r) {
			return fmt.Errorf("the server has no Chinese font, so %q cannot be drawn: write the labels in English, and tell the user that the operator can %s", r, fonts.Advice)
		} else if found == nil {
			return fmt.Errorf("no font on the server has the character %q: write the labels without it", r)
		}
		t.installed, t.fonts = append(t.installed, found), append(t.fonts, found.Font)
	}
	return nil
}

func (t *typefaces) close() {
	for _, installed := range t.installed {
		installed.Close()
	}
}

func (t *typefaces) fontFor(r rune) *sfnt.Font {
	if t.chosen[r] == nil {
		if i := slices.IndexFunc(t.fonts, func(f *sfnt.Font) bool { return fonts.Draws(f, r) }); i >= 0 {
			t.chosen[r] = t.fonts[i]
		}
	}
	return t.chosen[r]
}

func (t *typefaces) face(r rune, size float64) font.Face {
	key := faceKey{t.fontFor(r), size}
	if t.faces[key] == nil {
		t.faces[key], _ = opentype.NewFace(key.font, &opentype.FaceOptions{Size: size, DPI: 72}) // it never fails
	}
	return t.faces[key]
}

// fitting returns how many characters fit in a width, and the width that they take.
func (t *typefaces) fitting(text []rune, size, limit float64) (count int, used float64) {
	for _, r := range text[:min(len(text), maxLabelRunes)] {
		advance, _ := t.face(r, size).GlyphAdvance(r)
		if used+float64(advance)/64 > limit {
			break
		}
		count, used = count+1, used+float64(advance)/64
	}
	return count, used
}

func (t *typefaces) measure(text string, size float64) float64 {
	_, used := t.fitting(printable(text), size, 2*width)
	return used
}

func (t *typefaces) widest(texts []string, size float64) (widest float64) {
	for _, text := range texts {
		widest = max(widest, t.measure(text, size))
	}
	return widest
}

// clip ends a text that is too wide with an ellipsis.
func (t *typefaces) clip(text string, size, limit float64) string {
	runes := printable(text)
	if count, _ := t.fitting(runes, size, limit); count == len(runes) {
		return text
	}
	count, _ := t.fitting(runes, size, limit-size)
	return string(runes[:count]) + "…"
}

// wrap gives a text two lines at most.
func (t *typefaces) wrap(text string, size, limit float64) []string {
	runes := printable(text)
	count, _ := t.fitting(runes, size, limit)
	if count == len(runes) {
		return []string{text}[:min(count, 1)]
	}
	first := string(runes[:count])
	if space := strings.LastIndex(first, " "); space > len(first)/2 {
		first = first[:space]
	}
	return []string{first, t.clip(string(runes)[len(first):], size, limit)}
}

// text writes one line whose middle is at the height of the point.
func (c *canvas) text(text string, at point, size float64, paint color.Color, align float64) {
	left := at.x - align*c.measure(text, size)
	drawer := font.Drawer{Dst: c.image, Src: image.NewUniform(paint), Dot: fixed.P(int(left), int(at.y+size*0.36))}
	for _, r := range printable(text) {
		drawer.Face = c.face(r, size)
		drawer.DrawString(string(r))
	}
}
