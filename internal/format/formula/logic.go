package formula

import "slices"

func logicFunctions() map[string]function {
	return map[string]function{
		"IF":        {required: "vv", optional: "v", choose: chooseIf},
		"CHOOSE":    {required: "vv", repeated: "v", choose: chooseByIndex},
		"IFERROR":   replacing(func(v Value) bool { return v.Kind == Error }),
		"IFNA":      replacing(func(v Value) bool { return v == notAvailable }),
		"IFS":       giving("vv*vv", firstTrue),
		"SWITCH":    giving("vvv*v", firstEqual),
		"AND":       combining(func(trues, all int) bool { return trues == all }),
		"OR":        combining(func(trues, _ int) bool { return trues > 0 }),
		"XOR":       combining(func(trues, _ int) bool { return trues%2 == 1 }),
		"NOT":       giving("v", func(c *call) Value { return boolean(!c.flag(0)) }),
		"TRUE":      giving("", func(*call) Value { return boolean(true) }),
		"FALSE":     giving("", func(*call) Value { return boolean(false) }),
		"NA":        giving("", func(*call) Value { return notAvailable }),
		"ISBLANK":   asking(func(v Value) bool { return v.Kind == Empty }),
		"ISNUMBER":  asking(func(v Value) bool { return v.Kind == Number }),
		"ISTEXT":    asking(func(v Value) bool { return v.Kind == Text }),
		"ISNONTEXT": asking(func(v Value) bool { return v.Kind != Text }),
		"ISLOGICAL": asking(func(v Value) bool { return v.Kind == Bool }),
		"ISERROR":   asking(func(v Value) bool { return v.Kind == Error }),
		"ISERR":     asking(func(v Value) bool { return v.Kind == Error && v != notAvailable }),
		"ISNA":      asking(func(v Value) bool { return v == notAvailable }),
		"ISEVEN":    giving("s", func(c *call) Value { return boolean(c.strict().whole(0)%2 == 0) }),
		"ISODD":     giving("s", func(c *call) Value { return boolean(c.strict().whole(0)%2 != 0) }),
		"N":         giving("r", func(c *call) Value { return number(c.only().Number) }),
		"T":         giving("r", func(c *call) Value { return text(c.only().Text) }),
	}
}

// strict refuses truth values, as the functions that came from Excel's Analysis ToolPak do.
func (c *call) strict() *call {
	for _, arg := range c.args {
		if c.check(arg.value).Kind == Bool {
			c.check(badValue)
		}
	}
	return c
}

// only returns the one value of the first argument.
func (c *call) only() Value {
	if c.args[0].size().count() > 1 {
		return c.check(unknown)
	}
	return c.check(c.first(c.args[0]))
}

func chooseIf(selector Value, count int) (int, Value) {
	switch condition := selector.asBool(); {
	case condition.failed(), condition.Number == 0 && count == 2:
		return 0, condition
	case condition.Number == 0:
		return 2, Value{}
	}
	return 1, Value{}
}

func chooseByIndex(selector Value, count int) (int, Value) {
	index := selector.asNumber()
	if index.failed() {
		return 0, index
	} else if index.Number < 1 || index.Number >= float64(count) {
		return 0, badValue
	}
	return int(index.Number), Value{}
}

func replacing(test func(Value) bool) function {
	return function{required: "vv", choose: func(v Value, _ int) (int, Value) {
		if test(v) {
			return 1, Value{}
		}
		return 0, v
	}}
}

func asking(test func(Value) bool) function {
	return giving("v", func(c *call) Value {
		if c.arg(0).Kind == Unknown {
			return unknown
		}
		return boolean(test(c.arg(0)))
	})
}

func combining(test func(trues, all int) bool) function {
	return giving("r*r", func(c *call) Value {
		trues, all := 0, 0
		for _, arg := range c.args {
			if arg.isValue() && (arg.value.Kind == Text || arg.value.Kind == Empty) {
				c.check(unknown)
			}
			for _, v := range c.list(arg, false) {
				if c.check(v).Kind == Number || v.Kind == Bool {
					trues, all = trues+int(v.asBool().Number), all+1
				}
			}
		}
		if all == 0 {
			return badValue
		}
		return boolean(test(trues, all))
	})
}

func firstTrue(c *call) Value {
	for i := 0; i < len(c.args); i += 2 {
		if c.flag(i) {
			return c.arg(i + 1)
		}
	}
	return notAvailable
}

func firstEqual(c *call) Value {
	key := c.check(c.arg(0))
	for pair := range slices.Chunk(c.args[1:], 2) {
		switch {
		case len(pair) == 1:
			return pair[0].value
		case key.Kind == Empty || pair[0].value.Kind == Empty:
			return unknown
		case equal(key, c.check(pair[0].value)):
			return pair[1].value
		}
	}
	return notAvailable
}
