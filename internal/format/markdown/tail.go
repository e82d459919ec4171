package markdown

import (
	"strings"
	"unicode/utf8"
)

// Tail returns about the last size characters of a source, for a preview whose cost must
// not grow with the answer. It starts at a line where it can, and repeats the opening
// of the code block or the header of the table that the cut falls into.
func Tail(source string, size int) string {
	cut := len(source)
	for n := 0; n < size && cut > 0; n++ {
		_, width := utf8.DecodeLastRuneInString(source[:cut])
		cut -= width
	}
	if cut == 0 {
		return source
	}
	if next := strings.IndexByte(source[cut:], '\n'); next >= 0 && next < size/2 {
		cut += next + 1
	}
	var fence, tableHeader, previous string
	for line := range strings.Lines(source[:strings.LastIndexByte(source[:cut], '\n')+1]) {
		switch text := strings.TrimSpace(line); {
		case fence != "":
			if strings.HasPrefix(text, strings.TrimSpace(fence)[:3]) {
				fence = ""
			}
		case strings.HasPrefix(text, "```") || strings.HasPrefix(text, "~~~"):
			fence, tableHeader = line, ""
		case text == "":
			tableHeader = ""
		case tableHeader == "" && strings.Contains(text, "|") && strings.Trim(text, "|-: ") == "":
			tableHeader = previous + line
		}
		previous = line
	}
	if opening := fence + tableHeader; len(opening) <= size {
		return opening + source[cut:]
	}
	return source[cut:]
}
