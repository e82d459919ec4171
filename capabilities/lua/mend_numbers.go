package lua

import (
	"math"
	"strconv"
	"strings"

	glua "github.com/yuin/gopher-lua"
)

// readNumber converts a value as Lua does. The interpreter reads text as Go source, where "010" is 8 and "1_0" is 10.
func readNumber(value glua.LValue) (glua.LNumber, bool) {
	text, isText := value.(glua.LString)
	if !isText {
		number, isNumber := value.(glua.LNumber)
		return number, isNumber
	}
	digits := strings.ToLower(strings.TrimSpace(string(text)))
	if strings.Contains(digits, "x") && !strings.Contains(digits, "p") {
		digits += "p0" // Go reads a hexadecimal float only with its exponent
	}
	number, err := strconv.ParseFloat(digits, 64)
	return glua.LNumber(number), err == nil && !strings.ContainsAny(digits, "_n") // not Go's 1_0, Inf or NaN
}

func checkNumber(state *glua.LState, position int) glua.LNumber {
	number, isNumber := readNumber(state.Get(position))
	if !isNumber {
		state.TypeError(position, glua.LTNumber)
	}
	return number
}

func toNumber(state *glua.LState, original glua.LGFunction) int {
	if state.Get(2) != glua.LNil {
		return original(state)
	}
	if number, isNumber := readNumber(state.CheckAny(1)); isNumber {
		return give(state, number)
	}
	return give(state, glua.LNil)
}

// mendCoercion makes operators and the math functions convert text to numbers through readNumber.
func mendCoercion(state *glua.LState) {
	metatable := state.NewTable()
	metatable.RawSetString("__index", state.GetGlobal("string"))
	for event, operate := range map[string]func(a, b float64) float64{
		"__add": func(a, b float64) float64 { return a + b },
		"__sub": func(a, b float64) float64 { return a - b },
		"__mul": func(a, b float64) float64 { return a * b },
		"__div": func(a, b float64) float64 { return a / b },
		"__mod": func(a, b float64) float64 { return a - math.Floor(a/b)*b },
		"__unm": func(a, _ float64) float64 { return -a },
		"__pow": math.Pow,
	} {
		metatable.RawSetString(event, state.NewFunction(textOperator(event, operate)))
	}
	state.SetMetatable(glua.LString(""), metatable)

	state.GetGlobal("math").(*glua.LTable).ForEach(func(_, value glua.LValue) {
		function, isFunction := value.(*glua.LFunction)
		if !isFunction {
			return
		}
		original := function.GFunction
		function.GFunction = func(state *glua.LState) int {
			for position := 1; position <= state.GetTop(); position++ {
				if state.Get(position).Type() == glua.LTString {
					state.Replace(position, checkNumber(state, position))
				}
			}
			return original(state)
		}
	})
}

// textOperator is a metamethod of strings. It gives way to that of a table on its right.
func textOperator(event string, operate func(a, b float64) float64) glua.LGFunction {
	return func(state *glua.LState) int {
		left, right := state.Get(1), state.Get(state.GetTop())
		if method := state.GetMetaField(right, event); right.Type() == glua.LTTable && method != glua.LNil {
			state.Insert(method, 1)
			state.Call(2, 1)
			return 1
		}
		var operands [2]float64
		for i, value := range []glua.LValue{left, right} {
			number, isNumber := readNumber(value)
			if !isNumber {
				state.RaiseError("attempt to perform arithmetic on a %s value (%.40q)", value.Type(), value.String())
			}
			operands[i] = float64(number)
		}
		return give(state, glua.LNumber(operate(operands[0], operands[1])))
	}
}
