package formula

import (
	"cmp"
	"math"
	"strconv"
	"strings"
	"unicode"
)

// Kind says what a cell holds.
type Kind uint8

// The kinds of value. A date is a Number.
const (
	Empty Kind = iota
	Number
	Text
	Bool
	Error
	// Unknown is the value of a formula that was not computed.
	Unknown
)

// Value is what a cell holds. A Bool is the Number 0 or 1, and an Error the Text of its code.
type Value struct {
	Kind   Kind
	Number float64
	Text   string
}

// Rounded drops the noise past the 15 digits that spreadsheets keep.
func Rounded(number float64) float64 {
	if number == math.Trunc(number) {
		return number + 0 // without the sign of -0
	}
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(number, 'g', 15, 64), 64) // it was a number
	return rounded
}

// String writes the value as a cell without a format shows it.
func (v Value) String() string {
	switch size := math.Abs(v.Number); {
	case v.Kind == Bool:
		return strings.ToUpper(strconv.FormatBool(v.Number != 0))
	case v.Kind != Number:
		return v.Text
	case size >= 1e21 || size < 1e-9 && size > 0:
		return strconv.FormatFloat(v.Number, 'G', 15, 64)
	}
	return strconv.FormatFloat(Rounded(v.Number), 'f', -1, 64)
}

func (v Value) failed() bool { return v.Kind == Error || v.Kind == Unknown }

var (
	unknown      = Value{Kind: Unknown}
	divZero      = Value{Kind: Error, Text: "#DIV/0!"}
	notAvailable = Value{Kind: Error, Text: "#N/A"}
	badValue     = Value{Kind: Error, Text: "#VALUE!"}
	badNumber    = Value{Kind: Error, Text: "#NUM!"}
	badReference = Value{Kind: Error, Text: "#REF!"}
)

// maxText is how many characters a cell holds.
const maxText = 32767

func text(s string) Value {
	if len(s) > maxText {
		return unknown
	}
	return Value{Kind: Text, Text: s}
}

func whole(n int) Value { return number(float64(n)) }

func number(n float64) Value {
	if math.IsNaN(n) || math.IsInf(n, 0) {
		return unknown
	}
	return Value{Kind: Number, Number: n}
}

func boolean(b bool) Value {
	if b {
		return Value{Kind: Bool, Number: 1}
	}
	return Value{Kind: Bool}
}

// Same reports whether two known values are one, to the digits that a spreadsheet keeps.
func (v Value) Same(other Value) bool {
	return v.Kind != Unknown && v.Kind == other.Kind && v.Text == other.Text && compareNumbers(v.Number, other.Number) == 0
}

// asNumber converts a value as arithmetic does. Text whose meaning depends on the reader's locale, such as 1/2, is Unknown.
func (v Value) asNumber() Value {
	switch {
	case v.failed():
		return v
	case v.Kind != Text:
		return number(v.Number)
	case !strings.ContainsFunc(v.Text, unicode.IsNumber):
		return badValue
	}
	digits, isPercent := strings.CutSuffix(strings.Trim(v.Text, " "), "%")
	n, err := strconv.ParseFloat(digits, 64)
	if err != nil || strings.Trim(digits, "0123456789.+-eE") != "" || strings.Contains(digits, "_") || math.Abs(n) >= 1e15 {
		return unknown
	} else if isPercent {
		n /= 100
	}
	return number(n)
}

// asText converts a value as & does. Where Excel might write an exponent, it is Unknown.
func (v Value) asText() Value {
	if v.failed() {
		return v
	}
	written := v.String()
	if size := math.Abs(v.Number); size >= 1e15 || size > 0 && size < 1e-9 || v.Kind == Number && len(written) > 19 {
		return unknown
	}
	return text(written)
}

func (v Value) asBool() Value {
	switch {
	case v.failed():
		return v
	case v.Kind != Text:
		return boolean(v.Number != 0)
	case strings.EqualFold(v.Text, "true") || strings.EqualFold(v.Text, "false"):
		return unknown // these words are translated
	}
	return badValue
}

func operate(operator string, a, b Value) Value {
	switch operator[0] {
	case '<', '=', '>':
		return compare(operator, a, b)
	case '&':
		a, b = a.asText(), b.asText()
	default:
		a, b = a.asNumber(), b.asNumber()
	}
	switch x, y := a.Number, b.Number; {
	case a.failed():
		return a
	case b.failed():
		return b
	case operator == "&":
		return text(a.Text + b.Text)
	case operator == "+" && cancels(x, -y), operator == "-" && cancels(x, y):
		return number(0)
	case operator == "+":
		return number(x + y)
	case operator == "-":
		return number(x - y)
	case operator == "*":
		return number(x * y)
	case operator == "^" && x == 0 && y == 0:
		return badNumber
	case operator == "^":
		return number(math.Pow(x, y))
	case y == 0:
		return divZero
	default:
		return number(x / y)
	}
}

// cancels reports whether the difference of two numbers is only the noise of their last bits.
func cancels(x, y float64) bool { return math.Abs(x-y) <= 1e-15*math.Abs(x) && math.Abs(x) < 1e15 }

func compare(operator string, a, b Value) Value {
	switch {
	case a.failed():
		return a
	case b.failed():
		return b
	}
	a.Kind, b.Kind = cmp.Or(a.Kind, b.Kind), cmp.Or(b.Kind, a.Kind)
	if operator == "=" || operator == "<>" {
		return boolean(equal(a, b) == (operator == "="))
	}
	sign, ok := order(a, b)
	if !ok {
		return unknown
	}
	return boolean(strings.Contains(operator, "<=>"[sign+1:sign+2]))
}

func equal(a, b Value) bool {
	return a.Kind == b.Kind && strings.EqualFold(a.Text, b.Text) && compareNumbers(a.Number, b.Number) == 0
}

// order puts numbers before texts, and those before truth values. It is false for texts whose order depends on the locale.
func order(a, b Value) (sign int, ok bool) {
	if a.Kind != Text || b.Kind != Text {
		return cmp.Or(cmp.Compare(a.Kind, b.Kind), compareNumbers(a.Number, b.Number)), true
	}
	x, y := strings.ToLower(a.Text), strings.ToLower(b.Text)
	same := 0
	for same < len(x) && same < len(y) && x[same] == y[same] {
		same++
	}
	isPlain := func(s string) bool {
		return same == len(s) || s[same] == ' ' || s[same] >= '0' && s[same] <= '9' || s[same] >= 'a' && s[same] <= 'z'
	}
	return strings.Compare(x, y), isPlain(x) && isPlain(y)
}

func compareNumbers(x, y float64) int {
	if x == y || math.Abs(x-y) > 1e-13*math.Abs(x) {
		return cmp.Compare(x, y)
	}
	return cmp.Compare(Rounded(x), Rounded(y))
}
