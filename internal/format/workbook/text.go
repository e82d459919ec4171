package workbook

import (
	"strconv"
	"strings"

	"skillgate/internal/format/notation"
	"skillgate/internal/format/ooxml"
	"skillgate/internal/text/lazyregexp"
)

// richText is a string of a workbook, without its phonetic guide.
type richText struct {
	// plain is what formulas see.
	plain string
	// marked has ^ before a raised run and _ before a lowered one, so that 10^6 is not 106, and ~~ around one that is struck out. It is empty if there is none.
	marked string
}

func readRichText(item *ooxml.Node) richText {
	runs := item.All("r")
	if len(runs) == 0 {
		return richText{plain: unescapeText(item.Child("t").Content())}
	}
	var plain, marked strings.Builder
	plain.WriteString(item.Child("t").Content())
	marked.WriteString(plain.String())
	for _, run := range runs {
		text := run.Child("t").Content()
		plain.WriteString(text)
		switch run.Child("rPr", "vertAlign").Attr("val") {
		case "superscript":
			// A footnote's "(a)" reads the same on the line, and is often part of a column's name.
			if word := strings.TrimSpace(text); !strings.HasPrefix(word, "(") && !strings.HasPrefix(word, "[") {
				text = notation.Raised(text)
			}
		case "subscript":
			text = notation.Lowered(text)
		}
		if isStruck(run.Child("rPr")) {
			text = notation.Struck(text)
		}
		marked.WriteString(text)
	}
	if marked.Len() == plain.Len() {
		marked.Reset()
	}
	return richText{unescapeText(plain.String()), unescapeText(notation.Resolve(strings.ReplaceAll(marked.String(), "~~~~", "")))}
}

// escapePattern is how a cell holds a character that XML cannot, such as _x000D_.
var escapePattern = lazyregexp.New(`_x[0-9A-Fa-f]{4}_`)

func unescapeText(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escapePattern().ReplaceAllStringFunc(text, func(escape string) string {
		code, _ := strconv.ParseUint(escape[2:6], 16, 16) // the pattern has checked it
		return string(rune(code))
	})
}

func escapeText(text string) string {
	if strings.Contains(text, "_x") {
		text = escapePattern().ReplaceAllString(text, "_x005F$0")
	}
	return ooxml.Escape(text)
}
