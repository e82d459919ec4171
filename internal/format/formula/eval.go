package formula

import (
	"cmp"
	"math"
	"strconv"
	"strings"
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
	unknown = Value{Kind: Unknown}
	divZero = Value{Kind: Error, Text: "#DIV/0!"}
)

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

// Cells is the workbook as one formula sees it. An Area without a Sheet is on the formula's own.
type Cells interface {
	// Values returns an area's cells, row by row. It may leave out empty rows at the end.
	Values(Area) ([]Value, bool)
	// Named returns the area of a defined name or of a reference to a table.
	Named(name string) (Area, bool)
	// Defined returns the formula that a name stands for, or nil.
	Defined(name string) *Expr
}

// withinName is the workbook as the formula of a name sees it. Names of other formulas are not followed from there, so none can loop.
type withinName struct{ Cells }

func (withinName) Defined(string) *Expr { return nil }

// meaning returns the formula behind a name that is no reference, or nil.
func (e *Expr) meaning(cells Cells) *Expr {
	if e.name == "" {
		return nil
	}
	return cells.Defined(e.name)
}

func (e *Expr) reference(cells Cells) (Area, bool) {
	switch {
	case e.area != nil:
		return *e.area, true
	case e.name != "":
		return cells.Named(e.name)
	}
	return Area{}, false
}

// Area returns the cells that the formula names, if that is all that it does.
func (e *Expr) Area() (Area, bool) {
	if e.area == nil {
		return Area{}, false
	}
	return *e.area, true
}

// IsDate reports whether the formula is known to give a date, given which cells hold one.
func (e *Expr) IsDate(holdsDate func(Area) bool) bool {
	switch e.call {
	case "":
		return e.area != nil && holdsDate(*e.area)
	case "TODAY", "DATE", "EDATE", "EOMONTH", "WORKDAY":
		return true
	case "MIN", "MAX":
		return len(e.args) > 0 && e.args[0].IsDate(holdsDate)
	case "+":
		return e.args[0].IsDate(holdsDate) != e.args[1].IsDate(holdsDate)
	case "-": // a function on the right may give a date too, and the difference be days
		return e.args[1].call == "" && e.args[0].IsDate(holdsDate) && !e.args[1].IsDate(holdsDate)
	}
	return false
}

// Reads reports whether the formula may read an area for which test is true.
func (e *Expr) Reads(cells Cells, test func(Area) bool) bool {
	if area, ok := e.reference(cells); ok {
		return test(area)
	}
	if meaning := e.meaning(cells); meaning != nil {
		return meaning.Reads(withinName{cells}, test)
	}
	for _, arg := range e.args {
		if arg.Reads(cells, test) {
			return true
		}
	}
	return e.constant == nil && (e.call == "" || e.call == "INDIRECT" || e.call == "OFFSET")
}

// Eval computes the formula, or gives Unknown.
func (e *Expr) Eval(cells Cells) Value {
	if result := e.value(cells); result.Kind != Empty {
		return result
	}
	return number(0)
}

func (e *Expr) value(cells Cells) Value {
	if e.constant != nil {
		return *e.constant
	}
	if area, ok := e.reference(cells); ok && area.From == area.To {
		if values, ok := cells.Values(area); ok {
			return at(values, 0)
		}
	}
	if meaning := e.meaning(cells); meaning != nil {
		return meaning.value(withinName{cells})
	}
	return call{cells, e.args}.run(e.call)
}

func at(values []Value, index int) Value {
	if index < len(values) {
		return values[index]
	}
	return Value{}
}

func operate(operator string, a, b Value) Value {
	switch {
	case a.failed():
		return a
	case b.failed():
		return b
	case operator == "&":
		return Value{Kind: Text, Text: a.String() + b.String()}
	case strings.ContainsAny(operator, "<=>"):
		return compare(operator, a, b)
	case a.Kind == Text || b.Kind == Text:
		return unknown // whether text counts as a number depends on the reader's locale
	}
	switch x, y := a.Number, b.Number; {
	case operator == "+" && Rounded(x) == Rounded(-y), operator == "-" && Rounded(x) == Rounded(y):
		return number(0)
	case operator == "+":
		return number(x + y)
	case operator == "-":
		return number(x - y)
	case operator == "*":
		return number(x * y)
	case operator == "^":
		return number(math.Pow(x, y))
	case y == 0:
		return divZero
	default:
		return number(x / y)
	}
}

func compare(operator string, a, b Value) Value {
	a.Kind, b.Kind = cmp.Or(a.Kind, b.Kind), cmp.Or(b.Kind, a.Kind)
	if a.Kind == Text && b.Kind == Text && operator != "=" && operator != "<>" {
		return unknown // the order of texts depends on the locale too
	}
	order := cmp.Or(cmp.Compare(a.Kind, b.Kind), cmp.Compare(Rounded(a.Number), Rounded(b.Number)))
	if order == 0 && !strings.EqualFold(a.Text, b.Text) {
		order = 1
	}
	return boolean(strings.Contains(operator, [...]string{"<", "=", ">"}[order+1]))
}
