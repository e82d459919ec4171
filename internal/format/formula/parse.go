package formula

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

// maxLength is Excel's limit, in characters.
const maxLength = 8192

// Expr is a parsed formula, or a part of one.
type Expr struct {
	// call is an operator, or a function's name in capitals.
	call     string
	args     []*Expr
	constant *Value
	array    *Array
	area     *Area
	// name is a defined name, or a reference to a table such as Sales[Amount]. sheet is written before it.
	name, sheet string
}

// The operators that join references.
const (
	spanOperator  = ":"
	unionOperator = ","
)

// operators are the binary ones, from the loosest to the tightest.
var operators = [][]string{{"=", "<>", "<", ">", "<=", ">="}, {"&"}, {"+", "-"}, {"*", "/"}, {"^"}}

type parser struct {
	tokens []token
	err    error
}

// Parse reads a formula without its leading "=".
func Parse(formula string) (*Expr, error) {
	if utf8.RuneCountInString(formula) > maxLength {
		return nil, fmt.Errorf("it is longer than %d characters", maxLength)
	}
	p := parser{tokens: slices.DeleteFunc(lex(formula), func(t token) bool { return t.kind == spaceToken })}
	expr := p.binary(0)
	if len(p.tokens) > 0 {
		p.fail()
	}
	return expr, p.err
}

// ParseStored reads a formula from a file. One that cannot be parsed has no value, but still knows what it may read.
func ParseStored(formula string) *Expr {
	expr, err := Parse(formula)
	if err == nil {
		return expr
	}
	expr = &Expr{call: "?"}
	for p := (parser{tokens: lex(formula)}); len(p.tokens) > 0; {
		switch t := p.tokens[0]; {
		case t.kind == functionToken && slices.Contains(placeBound, strings.ToUpper(strings.TrimSuffix(t.text, "("))), t.text == ":":
			return ParseStored(DataTable)
		case t.kind == symbolToken || t.kind == spaceToken || t.kind == functionToken:
			p.tokens = p.tokens[1:]
		default:
			if expr.args = append(expr.args, p.unary()); p.err != nil {
				return ParseStored(DataTable)
			}
		}
	}
	return expr
}

func (p *parser) fail() {
	switch {
	case p.err != nil:
	case len(p.tokens) == 0:
		p.err = errors.New("it ends too early")
	default:
		p.err = fmt.Errorf("%q is out of place", p.tokens[0].text)
	}
	p.tokens = nil
}

func (p *parser) at(symbols ...string) bool {
	return len(p.tokens) > 0 && p.tokens[0].kind == symbolToken && slices.Contains(symbols, p.tokens[0].text)
}

// take consumes one of the symbols, and returns it or "".
func (p *parser) take(symbols ...string) (symbol string) {
	if p.at(symbols...) {
		symbol, p.tokens = p.tokens[0].text, p.tokens[1:]
	}
	return symbol
}

func (p *parser) expect(symbol string) {
	if p.take(symbol) == "" {
		p.fail()
	}
}

func (p *parser) binary(level int) *Expr {
	if level == len(operators) {
		return p.unary()
	}
	left := p.binary(level + 1)
	for p.at(operators[level]...) {
		operator := p.take(operators[level]...)
		left = &Expr{call: operator, args: []*Expr{left, p.binary(level + 1)}}
	}
	return left
}

func (p *parser) unary() *Expr {
	switch p.take("+", "-") {
	case "+":
		return p.unary()
	case "-":
		return &Expr{call: "-", args: []*Expr{{constant: &Value{Kind: Number}}, p.unary()}}
	}
	expr := p.operand("")
	for p.take(":") != "" {
		expr = span(expr, p.operand(""))
	}
	for p.take("%") != "" {
		expr = &Expr{call: "/", args: []*Expr{expr, {constant: &Value{Kind: Number, Number: 100}}}}
	}
	return expr
}

func span(first, last *Expr) *Expr {
	a, b := first.area, last.area
	if a == nil || b == nil || b.Sheet != "" && b.Sheet != a.Sheet {
		return &Expr{call: spanOperator, args: []*Expr{first, last}}
	}
	return &Expr{area: enclosing(*a, *b)}
}

func enclosing(a, b Area) *Area {
	return &Area{
		Sheet: a.Sheet,
		From:  Ref{min(a.From.Row, b.From.Row), min(a.From.Column, b.From.Column)},
		To:    Ref{max(a.To.Row, b.To.Row), max(a.To.Column, b.To.Column)},
	}
}

func (p *parser) operand(sheet string) *Expr {
	switch p.take("(", "{") {
	case "(":
		defer p.expect(")")
		inner := p.binary(0)
		for p.take(",") != "" {
			inner = &Expr{call: unionOperator, args: []*Expr{inner, p.binary(0)}}
		}
		return inner
	case "{":
		defer p.expect("}")
		return &Expr{array: p.array()}
	}
	if len(p.tokens) == 0 || p.tokens[0].kind == symbolToken {
		p.fail()
		return &Expr{}
	}
	t := p.tokens[0]
	p.tokens = p.tokens[1:]
	switch t.kind {
	case sheetToken:
		return p.operand(unquote(strings.TrimSuffix(t.text, "!"), "'"))
	case textToken:
		return &Expr{constant: &Value{Kind: Text, Text: unquote(t.text, `"`)}}
	case errorToken:
		if t.text == badReference.Text && len(p.tokens) > 0 && (p.tokens[0].kind == cellToken || p.tokens[0].kind == rangeToken) {
			p.tokens = p.tokens[1:] // a cell of a sheet that was deleted
		}
		return &Expr{constant: &Value{Kind: Error, Text: t.text}}
	case numberToken:
		number, _ := strconv.ParseFloat(t.text, 64) // the pattern has checked it
		return &Expr{constant: &Value{Kind: Number, Number: number}}
	case cellToken:
		at, _ := ParseRef(t.text)
		return &Expr{area: &Area{sheet, at, at}}
	case rangeToken:
		return wholeLines(sheet, t.text)
	case functionToken:
		return p.function(strings.TrimPrefix(strings.TrimPrefix(strings.ToUpper(strings.TrimSuffix(t.text, "(")), "_XLFN."), "_XLWS."))
	}
	if upper := strings.ToUpper(t.text); upper == "TRUE" || upper == "FALSE" {
		return &Expr{constant: new(boolean(upper == "TRUE"))}
	}
	return &Expr{name: t.text, sheet: sheet}
}

// array reads the inside of {1,2;3,4}.
func (p *parser) array() *Array {
	var values []Value
	rows := 1
	for separator := ","; separator != ""; separator = p.take(",", ";") {
		negative, item := p.take("-") != "", p.operand("").constant
		if item == nil {
			p.fail()
			return nil
		} else if negative {
			item.Number = -item.Number
		}
		if values = append(values, *item); separator == ";" {
			rows++
		}
	}
	if len(values)%rows != 0 {
		p.fail()
	}
	return filled(Ref{rows, len(values) / rows}, values)
}

func wholeLines(sheet, text string) *Expr {
	first, last, _ := strings.Cut(text, ":")
	from, _ := parseAnchor(first)
	to, _ := parseAnchor(last)
	if from.Row == 0 {
		from.Row, to.Row = 1, MaxRows
	} else {
		from.Column, to.Column = 1, MaxColumns
	}
	return span(&Expr{area: &Area{sheet, from.Ref, from.Ref}}, &Expr{area: &Area{sheet, to.Ref, to.Ref}})
}

func (p *parser) function(name string) *Expr {
	call := &Expr{call: name}
	for more := !p.at(")"); more; more = p.take(",") != "" {
		if p.at(",", ")") {
			call.args = append(call.args, &Expr{constant: &Value{}})
		} else {
			call.args = append(call.args, p.binary(0))
		}
	}
	p.expect(")")
	return call
}

func unquote(text, quote string) string {
	if !strings.HasPrefix(text, quote) {
		return text
	}
	return strings.ReplaceAll(text[1:len(text)-1], quote+quote, quote)
}

// ParseRange reads cells of no particular sheet: B2, B2:C9, whole columns such as B or B:D, or whole rows such as 2 or 2:9.
func ParseRange(text string) (Area, bool) {
	if text = strings.TrimSpace(text); !strings.Contains(text, ":") {
		text += ":" + text
	}
	expr, err := Parse(text)
	if err != nil || expr.area == nil {
		return Area{}, false
	}
	return *expr.area, expr.area.Sheet == "" && expr.area.From.Row > 0 && expr.area.From.Column > 0 && expr.area.To.Row <= MaxRows && expr.area.To.Column <= MaxColumns
}
