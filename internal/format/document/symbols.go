package document

import (
	"strings"
	"unicode"
)

// A symbol font draws its own signs for ordinary codes: in Symbol, "5 mg" shows as 5 μg.
// Office stores such a code as it is, or with symbolPage added.
const symbolPage = 0xF000

const unknownSymbol = "[Symbol]"

// symbolFonts maps the codes that carry meaning in text and forms, by the font's name in lower case.
var symbolFonts = map[string]map[rune]rune{
	"symbol": pairs(
		"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz\"$-@^\u00a2\u00a3\u00a5\u00ab\u00ac\u00ad\u00ae\u00af\u00b0\u00b1\u00b2\u00b3\u00b4\u00b5\u00b6\u00b7\u00b8\u00b9\u00ba\u00bb\u00d2\u00d3\u00d4\u00d5\u00d6\u00d7\u00de\u00e5\u00f2*\\\u00a4\u00bc\u00c4\u00c5\u00c6\u00c7\u00c8\u00cc\u00cd\u00ce\u00cf\u00d0\u00d1\u00d8\u00d9\u00da\u00db\u00dc",
		"ΑΒΧΔΕΦΓΗΙϑΚΛΜΝΟΠΘΡΣΤΥςΩΞΨΖαβχδεφγηιϕκλμνοπθρστυϖωξψζ∀∃−≅⊥′≤∞↔←↑→↓°±″≥×∝∂•÷≠≡≈®©™∏√⋅⇒∑∫∗∴⁄…⊗⊕∅∩∪⊂⊆∈∉∠∇¬∧∨⇔⇐"),
	"wingdings":   pairs("JKLlmnopqrx\u00a1\u00a4\u00a7\u00a8\u00df\u00e0\u00e8\u00fb\u00fc\u00fd\u00fe", "☺😐☹●○■☐☐☐☐☒○◉▪☐←→→✗✓☒☑"),
	"wingdings 2": pairs("OPQRST\u00a3", "✗✓☒☑☒☒☐"),
	"wingdings 3": {},
	"webdings":    pairs("acr", "✓☐✗"),
}

func pairs(codes, signs string) map[rune]rune {
	table, shown := map[rune]rune{}, []rune(signs)
	for i, code := range []rune(codes) {
		table[code] = shown[i]
	}
	return table
}

// inFont returns what a text shows in a font. A sign that is not known is named as one.
func inFont(font, text string) string {
	font = strings.ToLower(font)
	signs, isSymbolic := symbolFonts[font]
	if !isSymbolic {
		return text
	}
	var shown strings.Builder
	for _, code := range text {
		if code&^0xFF == symbolPage {
			code -= symbolPage
		}
		switch sign, known := signs[code]; {
		case known:
			shown.WriteRune(sign)
		case code > unicode.MaxLatin1 || unicode.IsSpace(code) || font == "symbol" && code < unicode.MaxASCII:
			shown.WriteRune(code)
		default:
			shown.WriteString(unknownSymbol)
		}
	}
	return shown.String()
}

// withSymbols applies a font only to the codes that are marked as symbols.
func withSymbols(font, text string) string {
	var shown strings.Builder
	for _, code := range text {
		if code&^0xFF == symbolPage {
			shown.WriteString(inFont(font, string(code)))
		} else {
			shown.WriteRune(code)
		}
	}
	return shown.String()
}
