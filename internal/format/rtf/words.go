package rtf

import (
	"strings"
	"unicode"

	"skillgate/internal/format/flow"
	"skillgate/internal/format/notation"
)

var signs = map[string]string{
	"tab": "\t", "line": "\n", "emdash": "—", "endash": "–", "emspace": " ", "enspace": " ", "qmspace": " ", "bullet": "•",
	"lquote": "‘", "rquote": "’", "ldblquote": "“", "rdblquote": "”", "nestcell": "\t", "nestrow": "\n",
}

// codePages are those of the fonts' character sets.
var codePages = map[int]int{
	0: 1252, 2: 1252, 77: 10000, 78: 10001, 79: 10003, 80: 10008, 81: 10002, 89: 10007, 128: 932, 129: 949, 134: 936, 136: 950, 161: 1253, 162: 1254, 163: 1258,
	177: 1255, 178: 1256, 186: 1257, 204: 1251, 222: 874, 238: 1250,
}

// field is one of Word's fields, with its answer if it belongs to a form.
type field struct {
	flow.Field
	kind, answer, preset int
	choices              []string
	hasResult            bool
}

// word applies a control word. One without a number has the value 1.
func (r *reader) word(word string, value int) {
	if sign, isSign := signs[word]; isSign {
		r.write(sign)
	} else if !r.setting(word, value) && !r.structure(word, value) && !r.fieldPart(word, value) {
		r.destination(word)
	}
}

func (r *reader) setting(word string, value int) bool {
	switch word {
	case "u":
		r.unicode(rune(uint16(value)))
	case "uc":
		r.fallback = value
	case "ansicpg":
		r.codePage = value
	case "mac":
		r.codePage = 10000
	case "pc":
		r.codePage = 437
	case "pca":
		r.codePage = 850
	case "deff":
		r.defaultFont, r.font = value, value
	case "f":
		r.font = value
	case "fcharset":
		r.fonts[r.font] = font{codePage: codePages[value]}
	case "cpg":
		r.fonts[r.font] = font{codePage: value}
	case "plain":
		r.style, r.font = flow.Style{Link: r.style.Link}, r.defaultFont
	case "super", "sub", "nosupersub":
		r.style.Raised, r.style.Lowered = word == "super" && value != 0, word == "sub" && value != 0
	case "up", "dn":
		r.style.Raised, r.style.Lowered = word == "up" && value >= flow.MinShift, word == "dn" && value >= flow.MinShift
	case "strike", "striked":
		r.style.Struck = value != 0
	case "v":
		r.style.Hidden = value != 0
	case "deleted":
		r.style.Deleted = value != 0
	default:
		return false
	}
	return true
}

func (r *reader) structure(word string, value int) bool {
	switch word {
	case "pard":
		r.layout, r.inTable = flow.Layout{}, false
	case "outlinelevel":
		r.layout.Heading = (value + 1) % 10 // the last level is body text
	case "ilvl":
		r.layout.Depth = value
	case "intbl":
		r.inTable = true
	case "par", "sect", "page", "cell":
		if r.captured != nil {
			break
		}
		layout := r.layout
		if layout.Marker, r.marker = r.marker, ""; word == "cell" {
			r.out.EndCell(layout)
		} else {
			r.out.EndParagraph(layout, r.inTable)
		}
	case "trowd":
		r.edges = []int{0}
	case "cellx":
		r.edges = append(r.edges, value)
	case "row":
		r.out.EndRow(r.edges[:min(len(r.edges), maxColumns)])
	default:
		return false
	}
	return true
}

// maxColumns is twice Word's limit.
const maxColumns = 128

// capture collects the group's text, and hands it over at the group's end.
func (r *reader) capture(done func(text string)) {
	text := &strings.Builder{}
	r.captured, r.atEnd = text, func() { done(strings.TrimSpace(text.String())) }
}

// story collects the group's blocks, and hands them over at the group's end.
func (r *reader) story(done func(blocks []flow.Block)) {
	out, marker := &flow.Builder{}, r.marker
	r.out, r.captured, r.style, r.inTable, r.marker = out, nil, flow.Style{}, false, ""
	r.atEnd = func() {
		r.marker = marker
		done(out.Blocks())
	}
	r.stories++
	r.skipped = r.stories > maxStories
}

func (r *reader) mark(kind flow.Kind, text string) {
	if r.skipped = true; !r.style.Deleted && r.captured == nil {
		r.out.Mark(kind, text)
	}
}

func (r *reader) aside(kind flow.Kind) {
	r.story(func(blocks []flow.Block) { r.out.Mark(kind, r.author, blocks...) })
}

// destination starts a group that is not the document's own text.
func (r *reader) destination(word string) {
	switch word {
	case "fonttbl":
		r.inFonts = true
	case "header", "headerl", "headerr", "headerf":
		r.aside(flow.Header)
	case "footer", "footerl", "footerr", "footerf":
		r.aside(flow.Footer)
	case "footnote":
		r.aside(flow.Footnote)
	case "annotation":
		r.aside(flow.Comment)
	case "atnauthor":
		r.capture(func(text string) { r.author = text })
	case "shptxt", "dptxbxtext":
		r.story(func(blocks []flow.Block) { r.textBoxes = append(r.textBoxes, blocks...) })
	case "listtext", "pntext":
		r.capture(func(text string) {
			if r.marker = "-"; len([]rune(text)) > 1 || strings.ContainsFunc(text, unicode.IsDigit) {
				r.marker = text
			}
		})
	case "pict":
		r.mark(flow.Picture, "")
	case "objdata":
		r.mark(flow.Unread, "Embedded object")
	case "mmath":
		r.mark(flow.Unread, "Equation")
	case "sn":
		r.capture(func(name string) {
			if r.skipped = true; name == "pib" {
				r.mark(flow.Picture, "")
			}
		})
	case "shppict", "shpinst", "do", "nesttableprops", "formfield": // optional, but what they hold counts
	case "colortbl", "stylesheet", "info", "nonshppict", "shprslt", "nonesttables", "upr", "xe", "tc", "sv", "pn",
		"listtable", "listoverridetable", "revtbl", "ftnsep", "ftnsepc", "aftnsep", "aftnsepc":
		r.skipped = true
	default:
		r.skipped = r.optional && word != "cs"
	}
}

func (r *reader) fieldPart(word string, value int) bool {
	const asDefault = 25
	f := r.field
	switch {
	case word == "field":
		f = &field{answer: asDefault}
		r.field, r.atEnd = f, func() {
			if f.answer == asDefault {
				f.answer = f.preset
			}
			r.endField(f)
		}
	case f == nil:
		return false
	case word == "fldinst":
		r.capture(func(text string) {
			if f.Field = flow.ParseField(text); text == "FORMCHECKBOX" { // unless its answer comes too
				f.Unread = "Tick box whose answer is not in the file"
			}
		})
	case word == "fldrslt":
		r.style.Link, f.hasResult = f.Link, f.Text == ""
		r.skipped = !f.hasResult
	case word == "fftype":
		f.kind = value
	case word == "ffres":
		f.answer = value
	case word == "ffdefres":
		f.preset = value
	case word == "ffl":
		r.capture(func(text string) { f.choices = append(f.choices, text) })
	default:
		return false
	}
	return true
}

func (r *reader) endField(f *field) {
	const checkBox, dropDown = 1, 2
	switch {
	case r.skipped || r.captured != nil:
	case f.kind == checkBox:
		r.write(notation.Box(f.answer != 0))
	case f.kind == dropDown && f.answer >= 0 && f.answer < len(f.choices):
		r.write(notation.Chosen(f.choices[f.answer]))
	case f.Unread != "":
		r.out.Mark(flow.Unread, f.Unread)
	case !f.hasResult:
		style := r.style
		style.Font = f.Font
		r.out.Write(style, f.Text)
	}
}
