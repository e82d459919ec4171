package document

import (
	"cmp"
	"math"
	"strings"
	"unicode"

	"github.com/klippa-app/go-pdfium/requests"
)

// LibreOffice draws all symbol fonts with its own, OpenSymbol, but leaves their codes in the text. Only a sign's width
// still tells which font it is of. openSymbolWidths has those widths by font and code, in thousandths of the font's size.
var openSymbolWidths = map[string]map[rune]float64{
	"symbol": {
		0x21: 295, 0x22: 714, 0x23: 555, 0x24: 656, 0x25: 832, 0x26: 777, 0x27: 438, 0x28: 389, 0x29: 389, 0x2A: 507, 0x2B: 583, 0x2C: 250,
		0x2D: 332, 0x2E: 250, 0x2F: 277, 0x30: 500, 0x31: 500, 0x32: 500, 0x33: 500, 0x34: 500, 0x35: 500, 0x36: 500, 0x37: 500, 0x38: 500,
		0x39: 500, 0x3A: 277, 0x3B: 277, 0x3C: 583, 0x3D: 794, 0x3E: 583, 0x3F: 443, 0x40: 794, 0x41: 767, 0x42: 675, 0x43: 722, 0x44: 611,
		0x45: 632, 0x46: 763, 0x47: 625, 0x48: 741, 0x49: 333, 0x4A: 552, 0x4B: 760, 0x4C: 699, 0x4D: 903, 0x4E: 732, 0x4F: 722, 0x50: 785,
		0x51: 741, 0x52: 556, 0x53: 591, 0x54: 610, 0x55: 689, 0x56: 438, 0x57: 768, 0x58: 645, 0x59: 794, 0x5A: 640, 0x5B: 281, 0x5C: 862,
		0x5D: 281, 0x5E: 698, 0x5F: 500, 0x60: 500, 0x61: 630, 0x62: 548, 0x63: 548, 0x64: 494, 0x65: 433, 0x66: 520, 0x67: 564, 0x68: 603,
		0x69: 329, 0x6A: 603, 0x6B: 548, 0x6C: 548, 0x6D: 576, 0x6E: 520, 0x6F: 548, 0x70: 548, 0x71: 520, 0x72: 548, 0x73: 603, 0x74: 438,
		0x75: 576, 0x76: 712, 0x77: 686, 0x78: 493, 0x79: 686, 0x7A: 494, 0x7B: 381, 0x7C: 396, 0x7D: 381, 0x7E: 794, 0xA2: 332, 0xA3: 794,
		0xA4: 166, 0xA5: 751, 0xAB: 1015, 0xAC: 811, 0xAD: 407, 0xAE: 811, 0xAF: 401, 0xB0: 259, 0xB1: 794, 0xB2: 467, 0xB3: 794, 0xB4: 794,
		0xB5: 712, 0xB6: 532, 0xB7: 411, 0xB8: 794, 0xB9: 794, 0xBA: 794, 0xBB: 794, 0xBC: 1000, 0xC4: 794, 0xC5: 794, 0xC6: 794, 0xC7: 794,
		0xC8: 794, 0xCC: 794, 0xCD: 794, 0xCE: 712, 0xCF: 712, 0xD0: 768, 0xD1: 819, 0xD2: 790, 0xD3: 790, 0xD4: 1000, 0xD5: 880, 0xD6: 532,
		0xD7: 577, 0xD8: 648, 0xD9: 332, 0xDA: 332, 0xDB: 927, 0xDC: 809, 0xDE: 797, 0xE5: 695, 0xF2: 577,
	},
	"wingdings": {
		0x4A: 843, 0x4B: 843, 0x4C: 843, 0x6C: 1000, 0x6D: 952, 0x6E: 762, 0x6F: 903, 0x70: 928, 0x71: 900, 0x72: 878, 0xA1: 891, 0xA7: 461,
		0xA8: 890, 0xDF: 1000, 0xE0: 1000, 0xE8: 1000, 0xFB: 683, 0xFC: 828, 0xFD: 919, 0xFE: 925,
	},
	"wingdings 2": {
		0x4F: 479, 0x50: 787, 0x51: 919, 0x52: 925, 0x53: 919, 0x54: 919, 0xA3: 890,
	},
}

// mayHaveOpenSymbol spares other programs' files a look at the font of each letter.
func (p pdf) mayHaveOpenSymbol() bool {
	producer := orZero(p.engine.FPDF_GetMetaText(&requests.FPDF_GetMetaText{Document: p.document, Tag: "Producer"})).Value
	return strings.Contains(producer, "Office") && !strings.Contains(producer, "Microsoft")
}

// showSymbols replaces the codes of symbol fonts with the signs that they show.
func (t *textPage) showSymbols() {
	everyLetter := t.mayHaveOpenSymbol()
	for i, code := range t.characters {
		if code&^0xFF == symbolPage || everyLetter && code > ' ' && code <= unicode.MaxLatin1 {
			t.characters[i] = cmp.Or(t.symbol(i), code)
		}
	}
}

// symbol returns the sign that a character shows, or 0 if that is not known.
func (t *textPage) symbol(index int) rune {
	// A font is named like ABCDEF+Wingdings2 or SymbolMT.
	font := strings.ToLower(orZero(t.engine.FPDFText_GetFontInfo(&requests.FPDFText_GetFontInfo{TextPage: t.handle, Index: index})).FontName)
	font, code := font[strings.Index(font, "+")+1:], t.characters[index]&0xFF
	switch {
	case font == "opensymbol":
		font = t.replacedFont(index, code)
	case code == t.characters[index]:
		return 0
	default:
		font = strings.NewReplacer("-regular", "", "mt", "", " ", "", "2", " 2").Replace(font)
	}
	if font == "symbol" && code < unicode.MaxASCII {
		return cmp.Or(symbolFonts[font][code], code)
	}
	return symbolFonts[font][code]
}

// replacedFont names the font that a character in OpenSymbol is of, or returns "".
func (t *textPage) replacedFont(index int, code rune) string {
	const maxSignOverhang = 250
	object := orZero(t.engine.FPDFText_GetTextObject(&requests.FPDFText_GetTextObject{TextPage: t.handle, Index: index})).TextObject
	font := orZero(t.engine.FPDFTextObj_GetFont(&requests.FPDFTextObj_GetFont{PageObject: object})).Font
	stated := func(code rune) float64 {
		return float64(orZero(t.engine.FPDFFont_GetGlyphWidth(&requests.FPDFFont_GetGlyphWidth{Font: font, Glyph: uint32(code), FontSize: 1000})).GlyphWidth)
	}
	box, written := t.box(index), t.characters[index]
	drawn := 1000 * float64(box.Right-box.Left) / t.fontSize(index)
	// The box comes first, since two signs may have one code. It is too wide for a sign that overhangs.
	if name := fontWithWidth(code, drawn); name != "" {
		return name
	} else if width := stated(written); width <= drawn && drawn < width+maxSignOverhang && fontWithWidth(code, width) != "" {
		return fontWithWidth(code, width)
	}
	// OpenSymbol has no Latin letters. A sign that the text has both with and without symbolPage is known to the font by one code only.
	if width := stated(written ^ symbolPage); written < unicode.MaxASCII && unicode.IsLetter(written) || drawn < width+maxSignOverhang && fontWithWidth(code, width) == "symbol" {
		return "symbol"
	}
	return ""
}

func fontWithWidth(code rune, width float64) string {
	const tolerance = 1.1
	for _, name := range []string{"symbol", "wingdings", "wingdings 2"} {
		if known, ok := openSymbolWidths[name][code]; ok && math.Abs(known-width) < tolerance {
			return name
		}
	}
	return ""
}
