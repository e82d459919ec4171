package formula

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// call is one use of an operator or a function.
type call struct {
	cells Cells
	args  []*Expr
}

func (c call) run(name string) Value {
	count := len(c.args)
	switch name {
	case "+", "-", "*", "/", "^", "&", "=", "<>", "<", ">", "<=", ">=":
		return operate(name, c.value(0), c.value(1))
	case "SUM", "AVERAGE", "MIN", "MAX", "COUNT", "COUNTA", "AND", "OR":
		return aggregate(name, c.flattened())
	case "SUMIF", "AVERAGEIF":
		if count == 2 || count == 3 {
			return c.aggregateIf(strings.TrimSuffix(name, "IF"), c.args[(count-2)*2], c.args[:2])
		}
	case "SUMIFS", "AVERAGEIFS", "MINIFS", "MAXIFS": //nolint:misspell // a function's name
		if count >= 3 && count%2 == 1 {
			return c.aggregateIf(strings.TrimSuffix(name, "IFS"), c.args[0], c.args[1:])
		}
	case "COUNTIF", "COUNTIFS":
		if count >= 2 && count%2 == 0 {
			return c.aggregateIf("COUNTA", c.args[0], c.args)
		}
	case "IF":
		return c.choose()
	case "IFERROR":
		if first := c.value(0); first.Kind != Error {
			return first
		}
		return c.value(1)
	case "NOT":
		return operate("=", operate("+", c.value(0), Value{}), Value{})
	case "ABS":
		result := operate("+", c.value(0), Value{})
		result.Number = math.Abs(result.Number)
		return result
	case "ROUND":
		scale := operate("^", number(10), c.value(1))
		scaled := operate("*", c.value(0), scale)
		scaled.Number = math.Round(Rounded(scaled.Number))
		return operate("/", scaled, scale)
	case "VLOOKUP":
		return c.lookUp()
	}
	return unknown
}

func (c call) value(index int) Value {
	if index >= len(c.args) {
		return unknown
	}
	return c.args[index].value(c.cells)
}

// block returns the values of an argument that is a reference, and its size.
func (c call) block(arg *Expr) (values []Value, size Ref, ok bool) {
	area, ok := arg.reference(c.cells)
	if ok {
		values, ok = c.cells.Values(area)
	}
	return values, Ref{area.To.Row - area.From.Row + 1, area.To.Column - area.From.Column + 1}, ok
}

func (c call) flattened() (all []Value) {
	for i, arg := range c.args {
		values, _, ok := c.block(arg)
		if !ok {
			if values = []Value{c.value(i)}; values[0].Kind == Text {
				values[0] = unknown
			} else if values[0].Kind == Bool {
				values[0].Kind = Number // it counts here, unlike one in a cell
			}
		}
		all = append(all, values...)
	}
	return all
}

func aggregate(name string, values []Value) Value {
	var numbers []float64
	var sum, lost float64
	for _, v := range values {
		switch {
		case v.Kind == Unknown, v.Kind == Error && !strings.HasPrefix(name, "COUNT"):
			return v
		case v.Kind == Number, name == "COUNTA" && v.Kind != Empty, v.Kind == Bool && (name == "AND" || name == "OR"):
			// Kahan's summation keeps a long column of cents exact.
			next := sum + (v.Number - lost)
			numbers, sum, lost = append(numbers, v.Number), next, (next-sum)-(v.Number-lost)
		}
	}
	switch {
	case name == "SUM":
		return number(sum)
	case name == "AVERAGE":
		return operate("/", number(sum), number(float64(len(numbers))))
	case strings.HasPrefix(name, "COUNT"):
		return number(float64(len(numbers)))
	case len(numbers) == 0 && (name == "AND" || name == "OR"):
		return unknown
	case len(numbers) == 0:
		return number(0)
	case name == "AND":
		return boolean(!slices.Contains(numbers, 0))
	case name == "OR":
		return boolean(slices.Min(numbers) != 0 || slices.Max(numbers) != 0)
	case name == "MIN":
		return number(slices.Min(numbers))
	}
	return number(slices.Max(numbers))
}

// aggregateIf takes the cells of target that meet all conditions, each a range and a criterion.
func (c call) aggregateIf(name string, target *Expr, conditions []*Expr) Value {
	values, size, ok := c.block(target)
	values = slices.Clone(values)
	for pair := range slices.Chunk(conditions, 2) {
		tested, testedSize, testedOK := c.block(pair[0])
		operator, wanted := criterion(pair[1].value(c.cells))
		if !ok || !testedOK || size != testedSize || wanted.Kind == Unknown {
			return unknown
		}
		for i := range values {
			switch v := at(tested, i); {
			case v.Kind == Unknown, v.Kind == Text && wanted.Kind == Number && strings.Trim(v.Text, "0123456789.- ") == "":
				return unknown
			case v.Kind != wanted.Kind || compare(operator, v, wanted).Number == 0:
				values[i] = Value{}
			}
		}
	}
	return aggregate(name, values)
}

// criterion reads one such as "North" or ">=10". Wildcards, dates in text and
// criteria that empty cells meet give Unknown.
func criterion(given Value) (operator string, wanted Value) {
	if given.Kind == Number {
		return "=", given
	}
	text := strings.TrimLeft(given.Text, "<=>")
	if operator = strings.TrimSuffix(given.Text, text); operator == "" {
		operator = "="
	}
	n, err := strconv.ParseFloat(text, 64)
	switch {
	case given.Kind != Text || !slices.Contains([]string{"=", "<", ">", "<=", ">="}, operator):
	case err == nil:
		return operator, number(n)
	case operator == "=" && text != "" && !strings.ContainsAny(text, "*?~") && !strings.ContainsAny(text[:1], "0123456789$#") &&
		!strings.EqualFold(text, "true") && !strings.EqualFold(text, "false"):
		return operator, Value{Kind: Text, Text: text}
	}
	return "", unknown
}

func (c call) choose() Value {
	switch condition := operate("+", c.value(0), Value{}); {
	case condition.failed():
		return condition
	case condition.Number != 0:
		return c.value(1)
	case len(c.args) == 2:
		return boolean(false)
	}
	return c.value(2)
}

// lookUp is VLOOKUP for an exact match.
func (c call) lookUp() Value {
	key, column, sorted := c.value(0), int(c.value(2).Number), c.value(3)
	if sorted.failed() || sorted.Kind == Text || sorted.Number != 0 || key.failed() || key.Kind == Empty || strings.ContainsAny(key.Text, "*?~") {
		return unknown
	}
	values, size, ok := c.block(c.args[1])
	if !ok || column < 1 || column > size.Column {
		return unknown
	}
	for row := range slices.Chunk(values, size.Column) {
		if row[0].Kind == Unknown {
			return unknown
		} else if row[0].Kind == key.Kind && compare("=", row[0], key).Number != 0 {
			return at(row, column-1)
		}
	}
	return Value{Kind: Error, Text: "#N/A"}
}
