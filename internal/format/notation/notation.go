// Package notation writes on one line what a page shows by position: 10^6, H_2O and 1/2.
//
// Whether such a part needs brackets depends on its neighbours, which a reader often does
// not know yet. So it marks the parts as it meets them, and calls Resolve on the finished text.
package notation

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"skillgate/internal/text/lazyregexp"
)

// The marks are noncharacters, which Unicode keeps for a program's own use.
const (
	RaisedStart   = "\uFDD0"
	RaisedEnd     = "\uFDD1"
	LoweredStart  = "\uFDD2"
	LoweredEnd    = "\uFDD3"
	fractionStart = "\uFDD4"
	fractionEnd   = "\uFDD5"
	// markPrefix is the first two bytes of every mark.
	markPrefix = "\xef\xb7"
)

// Raised marks a superscript.
func Raised(text string) string { return marked(RaisedStart, text, RaisedEnd) }

// Lowered marks a subscript.
func Lowered(text string) string { return marked(LoweredStart, text, LoweredEnd) }

func marked(start, text, end string) string {
	if text == "" {
		return ""
	}
	return start + text + end
}

// Fraction marks one expression over another.
func Fraction(numerator, denominator string) string {
	return fractionStart + Group(numerator) + "/" + Group(denominator) + fractionEnd
}

// Root writes a square root, or one of another degree.
func Root(degree, radicand string) string {
	if degree = strings.TrimSpace(degree); degree == "" {
		return "√(" + radicand + ")"
	}
	return "(" + radicand + ")" + Raised(Fraction("1", degree))
}

// Base brackets what a script applies to, if that is a sum or the like.
func Base(expression string) string {
	if resolved := Resolve(expression); utf8.RuneCountInString(resolved) > 1 && strings.ContainsAny(resolved, "+-−/^") {
		return Group(expression)
	}
	return expression
}

// Visible puts spaces for the invisible operators that apply a function and that multiply.
func Visible(expression string) string {
	return strings.ReplaceAll(strings.ReplaceAll(expression, "\u2061", " "), "\u2062", " ")
}

// Box writes a tick box or a radio button.
func Box(ticked bool) string {
	if ticked {
		return "☒"
	}
	return "☐"
}

// Struck marks text that is struck out, unless it is blank.
func Struck(text string) string {
	if strings.TrimSpace(text) == "" {
		return text
	}
	return "~~" + text + "~~"
}

// Chosen writes the answer in a form's list.
func Chosen(item string) string { return "[Chosen: " + item + "]" }

// Group puts an expression in brackets, unless it is one number, one word or in brackets already.
func Group(expression string) string {
	expression = strings.TrimSpace(Resolve(expression))
	isWord := !strings.ContainsFunc(expression, func(r rune) bool { return !unicode.IsLetter(r) })
	if isWord || isNumber(expression) || isBracketed(expression) {
		return expression
	}
	return "(" + expression + ")"
}

var (
	number = lazyregexp.New(`^\d+(\.\d+)?$`)
	// typedFraction is a raised number, a slash and a lowered number.
	typedFraction = lazyregexp.New(RaisedStart + `(\d+)` + RaisedEnd + `[/⁄]` + LoweredStart + `(\d+)` + LoweredEnd)
)

func isNumber(text string) bool { return number().MatchString(text) }

func isBracketed(text string) bool {
	depth := 0
	for i, r := range text {
		switch r {
		case '(', '[':
			depth++
		case ')', ']':
			depth--
		}
		if depth == 0 {
			return i > 0 && i == len(text)-1
		}
	}
	return false
}

// Resolve replaces the marks in a text. Neighbouring parts at one height become one.
func Resolve(text string) string {
	if !strings.Contains(text, markPrefix) {
		return text
	}
	text = strings.ReplaceAll(strings.ReplaceAll(text, RaisedEnd+RaisedStart, ""), LoweredEnd+LoweredStart, "")
	text = typedFraction().ReplaceAllString(text, fractionStart+"$1/$2"+fractionEnd)
	var done []byte
	var starts []int // where in done each open part begins
	for i, r := range text {
		switch mark := string(r); mark {
		case RaisedStart, LoweredStart, fractionStart:
			starts = append(starts, len(done))
		case RaisedEnd, LoweredEnd, fractionEnd:
			if len(starts) > 0 {
				start := starts[len(starts)-1]
				p := part{text: string(done[start:])}
				p.before, _ = utf8.DecodeLastRune(done[:start])
				p.after, _ = utf8.DecodeRuneInString(text[i+len(mark):])
				done, starts = append(done[:start], p.written(mark)...), starts[:len(starts)-1]
			}
		default:
			done = utf8.AppendRune(done, r)
		}
	}
	return string(done)
}

// part is a marked text with the characters beside it, which are utf8.RuneError at an end.
type part struct {
	text          string
	before, after rune
}

func (p part) written(endMark string) string {
	switch endMark {
	case RaisedEnd:
		return p.script("^")
	case LoweredEnd:
		return p.script("_")
	}
	if isAlphanumeric(p.after) || strings.ContainsRune("(√"+RaisedStart+fractionStart, p.after) || strings.ContainsRune("/÷", p.before) {
		return "(" + p.text + ")"
	} else if isAlphanumeric(p.before) {
		return " " + p.text // one and a half is not 11/2
	}
	return p.text
}

func (p part) script(sign string) string {
	text := strings.TrimSpace(p.text)
	left, right, _ := strings.Cut(p.text, text)
	last, _ := utf8.DecodeLastRuneInString(text)
	isOrdinal := unicode.IsDigit(p.before) && (text == "st" || text == "nd" || text == "rd" || text == "th")
	isSmallPrint := (p.before == utf8.RuneError || p.before == '\n') && strings.Contains(text, " ")
	isSign := strings.Trim(text, "®™©℠°*†‡$€£¥%′'.,") == ""
	runsOn := right == "" && (unicode.IsDigit(last) && unicode.IsDigit(p.after) || unicode.IsLetter(last) && unicode.IsLetter(p.after))
	switch {
	case isOrdinal || isSmallPrint || isSign:
		return p.text
	case strings.HasPrefix(text, "[") || isBracketed(text): // a footnote's mark, or a link
	case runsOn || utf8.RuneCountInString(text) > 1 && !isNumber(strings.TrimLeft(text, "+-−–")):
		text = "(" + text + ")"
	}
	return left + sign + text + right
}

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
