package formula

import (
	"fmt"
	"maps"
	"math"
	"strings"
	"sync"
)

// computedCost is how much more it takes to compute a value than to look at one.
const computedCost = 10

// parameter says what a function takes in one place. It is a letter of the function's signature.
type parameter byte

const (
	// valueParameter takes one value. Given an array, the function is called for each of its values.
	valueParameter parameter = 'v'
	// singleParameter takes one value, and gives Unknown for an array.
	singleParameter parameter = 's'
	// rangeParameter takes a reference or an array.
	rangeParameter parameter = 'r'
	// arrayParameter is a rangeParameter whose argument is always computed as an array.
	arrayParameter parameter = 'a'
)

// function is an operator or a function. One of value, reference and choose is set.
type function struct {
	// required, optional and repeated are its parameters, in that order.
	required, optional, repeated string

	value     func(*call) Value
	reference func(*call) operand
	// choose returns the index of the argument that the first one selects, or else 0 and the result.
	choose func(selector Value, count int) (int, Value)
}

// signed reads a signature such as "vr|v" or "r|*rv": optional parameters follow the bar, and repeated ones the star.
func signed(signature string) (f function) {
	signature, f.repeated, _ = strings.Cut(signature, "*")
	f.required, f.optional, _ = strings.Cut(signature, "|")
	return f
}

func giving(signature string, value func(*call) Value) function {
	f := signed(signature)
	f.value = value
	return f
}

func referring(signature string, reference func(*call) operand) function {
	f := signed(signature)
	f.reference = reference
	return f
}

var (
	known     map[string]function
	knownOnce sync.Once
)

// functions returns those that are computed, by name. TODAY, NOW and RAND are not: their values would be stale at once.
func functions() map[string]function {
	knownOnce.Do(func() {
		known = logicFunctions()
		for _, group := range []map[string]function{
			mathFunctions(), statisticFunctions(), conditionalFunctions(), lookupFunctions(), textFunctions(), dateFunctions(), financeFunctions(),
		} {
			maps.Copy(known, group)
		}
		for _, level := range operators {
			for _, operator := range level {
				known[operator] = giving("vv", func(c *call) Value { return operate(operator, c.args[0].value, c.args[1].value) })
			}
		}
	})
	return known
}

func (f function) takes(count int) bool {
	more := count - len(f.required) - len(f.optional)
	return count >= len(f.required) && (more <= 0 || f.repeated != "" && more%len(f.repeated) == 0)
}

// checkArguments refuses a call with too few. One with more than its signature has may be a form that is not computed here.
func (e *Expr) checkArguments() error {
	if needed := len(functions()[e.call].required); len(e.args) < needed {
		return fmt.Errorf("%s needs at least %d argument(s)", e.call, needed)
	}
	for _, arg := range e.args {
		if err := arg.checkArguments(); err != nil {
			return err
		}
	}
	return nil
}

func (f function) parameter(index int) parameter {
	if index < len(f.required) {
		return parameter(f.required[index])
	} else if index -= len(f.required); index < len(f.optional) {
		return parameter(f.optional[index])
	}
	return parameter(f.repeated[(index-len(f.optional))%len(f.repeated)])
}

func (f function) run(s scope, args []operand) (result operand) {
	c := &call{scope: s, args: args}
	switch {
	case f.value != nil:
		result.value = f.value(c)
	case f.reference != nil:
		result = f.reference(c)
	default:
		index, instead := f.choose(args[0].value, len(args))
		if result.value = instead; index > 0 {
			result = args[index]
		}
	}
	if c.failure.failed() {
		return operand{value: c.failure}
	}
	return result
}

// call is one use of a function. The first argument that fails to convert decides the result, so a function need not check each.
type call struct {
	scope
	args    []operand
	failure Value
}

// check notes a value that is an error or Unknown, and returns it.
func (c *call) check(v Value) Value {
	if v.failed() && !c.failure.failed() {
		c.failure = v
	}
	return v
}

// given reports whether an argument is there, and not left empty.
func (c *call) given(i int) bool {
	return i < len(c.args) && (!c.args[i].isValue() || c.args[i].value.Kind != Empty)
}

// arg returns an argument as it is, or an Empty value if it is absent.
func (c *call) arg(i int) Value {
	if i >= len(c.args) {
		return Value{}
	}
	return c.args[i].value
}

func (c *call) number(i int) float64 { return c.check(c.arg(i).asNumber()).Number }

func (c *call) numberOr(i int, absent float64) float64 {
	if i >= len(c.args) {
		return absent
	}
	return c.number(i)
}

// whole returns a number without its fraction. One too large for any count gives Unknown.
func (c *call) whole(i int) int {
	n := Rounded(c.number(i))
	if math.Abs(n) > math.MaxInt32 {
		c.check(unknown)
		return 0
	}
	return int(n)
}

func (c *call) wholeOr(i, absent int) int {
	if i >= len(c.args) {
		return absent
	}
	return c.whole(i)
}

func (c *call) text(i int) string {
	if v := c.check(c.arg(i).asText()); v.Kind == Text {
		return v.Text
	}
	return ""
}

func (c *call) flag(i int) bool { return c.check(c.arg(i).asBool()).Number != 0 }

// block returns an argument that must be one reference or array.
func (c *call) block(i int) operand {
	if c.args[i].union != nil {
		c.check(unknown)
	} else if c.args[i].isValue() {
		c.check(c.args[i].value)
	}
	return c.args[i]
}

// list returns an operand's values, row by row. Unless all is set, it may leave out empty ones.
func (c *call) list(o operand, all bool) (values []Value) {
	if o.union != nil {
		for _, part := range o.union {
			values = append(values, c.list(part, all)...)
		}
		return values
	}
	switch a := c.values(o); {
	case a.Stored == a.Size || a.rest.Kind == Empty && !all:
		return a.Values
	case a.Size.count() > maxArray || !c.Spend(a.Size.count()):
		return []Value{c.check(unknown)}
	default:
		return build(a.Size, a.at).Values
	}
}

// numbers returns those of some arguments. A truth value or a text counts where it is typed, but not in a range.
func (c *call) numbers(args ...operand) (numbers []float64) {
	for _, arg := range args {
		if arg.isValue() {
			numbers = append(numbers, c.check(arg.value.asNumber()).Number)
			continue
		}
		for _, v := range c.list(arg, false) {
			if c.check(v).Kind == Number {
				numbers = append(numbers, v.Number)
			}
		}
	}
	return numbers
}
