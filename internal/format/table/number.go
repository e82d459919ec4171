package table

import (
	"strconv"
	"strings"
	"unicode"
)

// maxDigits is how many digits a spreadsheet keeps. A longer whole number is an id.
const maxDigits = 15

// Mark is a decimal mark. The zero Mark is one that is not known.
type Mark string

// The decimal marks.
const (
	Point Mark = "."
	Comma Mark = ","
)

func (m Mark) other() Mark {
	if m == Point {
		return Comma
	}
	return Point
}

// Number is a number as it was written.
type Number struct {
	Value float64
	// Unit is "%", which Value has been divided for, or a currency sign, or "".
	Unit    string
	Grouped bool
}

// ParseNumber reads 1234.5, 1,234.50, 1 234, $5, 12%, (300) or 1e6, given the
// decimal mark. An id is no number: 007, or more than 15 digits in a row.
func ParseNumber(text string, mark Mark) (n Number, ok bool) {
	if text = strings.Map(plainRune, text); isID(text) || text != "" && text[0]|0x20 >= 'a' && text[0]|0x20 <= 'z' {
		return n, false
	}
	// In 120.- the dash stands for no cents, and is no minus.
	if whole, rest, dashed := strings.Cut(text, string(mark)+"-"); dashed && whole != "" && isDigits(whole[len(whole)-1:]) && !strings.ContainsFunc(rest, unicode.IsDigit) {
		text = whole + string(mark) + "0" + strings.TrimLeft(rest, "-")
	}
	sign := ""
	if strings.HasPrefix(text, "(") && strings.HasSuffix(text, ")") {
		text, sign = text[1:len(text)-1], "-"
	}
	for _, cut := range []func(string) (string, bool){
		func(s string) (string, bool) { return strings.CutPrefix(s, "-") },
		func(s string) (string, bool) { return cutUnit(s, &n.Unit), false },
		func(s string) (string, bool) { return strings.CutPrefix(s, "-") },
		func(s string) (string, bool) { return strings.CutSuffix(s, "-") },
	} {
		var negative bool
		if text, negative = cut(text); negative {
			sign += "-"
		}
	}
	whole, fraction, hasMark := strings.Cut(text, string(mark))
	if sign == "" && (hasMark || n.Unit != "" || len(whole) < 8) { // a longer one is a phone number
		whole = strings.TrimPrefix(whole, "+")
	}
	if strings.ContainsAny(whole, string(mark.other())+" '") {
		whole, n.Grouped = ungrouped(whole, mark), true
	}
	decimals, exponent, _ := strings.Cut(strings.ToLower(fraction), "e")
	if !isDigits(whole+decimals) || n.Grouped && whole == "" || len(whole) > 1 && whole[0] == '0' {
		// Without a mark, only an exponent with a sign is told from a code such as 12E3.
		digits, power, _ := strings.Cut(strings.ToLower(whole), "e")
		if hasMark || !isDigits(digits) || power == "" || isDigits(power) {
			return n, false
		}
	}
	if hasMark {
		whole += "." + fraction
	}
	if n.Unit == "%" && exponent == "" {
		whole += "e-2"
	}
	value, err := strconv.ParseFloat(sign+whole, 64)
	n.Value = value
	return n, err == nil
}

// plainRune maps the signs, spaces and full-width forms that numbers are typed with to ASCII.
func plainRune(r rune) rune {
	switch {
	case r < unicode.MaxASCII:
	case r == '−' || r == '–':
		return '-'
	case r == '’':
		return '\''
	case unicode.IsSpace(r):
		return ' '
	case r >= '！' && r <= '～':
		return r - '！' + '!'
	}
	return r
}

func cutUnit(text string, unit *string) string {
	rest, isPercent := strings.CutSuffix(text, "%")
	if !isPercent {
		rest = strings.TrimFunc(text, func(r rune) bool { return r == '元' || unicode.Is(unicode.Sc, r) })
	}
	if len(rest) < len(text) {
		*unit = strings.Replace(text, rest, "", 1)
	}
	return strings.TrimSpace(rest)
}

// ungrouped returns the digits of 1,234,567 or of India's 12,34,567, or "" for other groups.
func ungrouped(whole string, mark Mark) string {
	groups := strings.Split(strings.ReplaceAll(strings.ReplaceAll(whole, string(mark.other()), "'"), " ", "'"), "'")
	for i, group := range groups {
		first, inner := i == 0, i > 0 && i < len(groups)-1
		fits := len(group) == 3 || first && len(group) < 3 || inner && len(group) == 2 && strings.Contains(whole, ",")
		if !fits || !isDigits(group) {
			return ""
		}
	}
	return strings.Join(groups, "")
}

func isDigits(text string) bool {
	return text != "" && !strings.ContainsFunc(text, func(r rune) bool { return r < '0' || r > '9' })
}

// isID reports whether text is digits that a number would not keep.
func isID(text string) bool {
	return len(text) > 1 && (text[0] == '0' || len(text) > maxDigits) && isDigits(text)
}
