package workbook

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"skillgate/internal/ooxml"
)

// richText is a string of a workbook, without its phonetic guide.
type richText struct {
	// plain is what formulas see.
	plain string
	// marked has ^ before a raised run and _ before a lowered one, so that 10^6 is not 106. It is empty if there is none.
	marked string
}

var runMarks = map[string]string{"superscript": "^", "subscript": "_"}

func readRichText(item *ooxml.Node) richText {
	runs := item.All("r")
	if len(runs) == 0 {
		return richText{plain: unescapeText(item.Child("t").Content())}
	}
	var plain, marked strings.Builder
	plain.WriteString(item.Child("t").Content())
	marked.WriteString(plain.String())
	previous := ""
	for _, run := range runs {
		text, mark := run.Child("t").Content(), runMarks[run.Child("rPr", "vertAlign").Attr("val")]
		plain.WriteString(text)
		switch word := strings.TrimLeft(text, " "); {
		case text == "":
			continue
		case mark == "" && previous != "" && text[0] >= '0' && text[0] <= '9':
			text = " " + text // the digits do not belong to the exponent
		case mark != "" && mark != previous && standsApart(word):
			mark = ""
		case mark != "" && mark != previous:
			text = text[:len(text)-len(word)] + mark + word
		}
		marked.WriteString(text)
		previous = mark
	}
	if marked.Len() == plain.Len() {
		marked.Reset()
	}
	return richText{unescapeText(plain.String()), unescapeText(marked.String())}
}

// standsApart reports whether a raised run reads the same on the line, as "(a)", "®" and the "st" of 1st do.
func standsApart(run string) bool {
	return strings.Trim(run, " \r\n*†‡®™©°") == "" || run[0] == '(' || run[0] == '[' || slices.Contains([]string{"st", "nd", "rd", "th"}, strings.TrimSpace(run))
}

// escapePattern is how a cell holds a character that XML cannot, such as _x000D_.
var escapePattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[0-9A-Fa-f]{4}_`) })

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
