package formula

import (
	"cmp"
	"math"
)

func mathFunctions() map[string]function {
	return map[string]function{
		"ABS": unary(math.Abs), "SQRT": unary(math.Sqrt), "EXP": unary(math.Exp), "LN": unary(math.Log), "LOG10": unary(math.Log10),
		"SIN": unary(math.Sin), "COS": unary(math.Cos), "TAN": unary(tangent), "ASIN": unary(math.Asin), "ACOS": unary(math.Acos), "ATAN": unary(math.Atan),
		"INT":          unary(func(x float64) float64 { return math.Floor(Rounded(x)) }),
		"SIGN":         unary(func(x float64) float64 { return float64(cmp.Compare(x, 0)) }),
		"RADIANS":      unary(func(x float64) float64 { return x * math.Pi / 180 }),
		"DEGREES":      unary(func(x float64) float64 { return x * 180 / math.Pi }),
		"EVEN":         unary(func(x float64) float64 { return away(x/2) * 2 }),
		"ODD":          unary(func(x float64) float64 { return math.Copysign(math.Ceil((math.Abs(x)+1)/2)*2-1, x) }),
		"PI":           giving("", func(*call) Value { return number(math.Pi) }),
		"POWER":        giving("vv", func(c *call) Value { return operate("^", c.arg(0), c.arg(1)) }),
		"LOG":          giving("v|v", logarithm),
		"ATAN2":        giving("vv", angle),
		"MOD":          giving("vv", remainder),
		"QUOTIENT":     giving("ss", quotient),
		"ROUND":        rounding("vv", math.Round),
		"ROUNDUP":      rounding("vv", away),
		"ROUNDDOWN":    rounding("vv", math.Trunc),
		"TRUNC":        rounding("v|v", math.Trunc),
		"MROUND":       giving("ss", nearestMultiple),
		"CEILING":      toMultiple(math.Ceil, number(0)),
		"FLOOR":        toMultiple(math.Floor, divZero),
		"CEILING.MATH": toMultipleBySign(math.Ceil, math.Floor),
		"FLOOR.MATH":   toMultipleBySign(math.Floor, math.Ceil),
		"SUMPRODUCT":   giving("a*a", sumProduct),
	}
}

func unary(f func(float64) float64) function {
	return giving("v", func(c *call) Value {
		n := f(c.number(0))
		if math.IsNaN(n) || math.IsInf(n, -1) {
			return badNumber
		}
		return number(n)
	})
}

// tangent has no value near its poles, where programs differ.
func tangent(x float64) float64 {
	if math.Abs(math.Cos(x)) < 1e-6 {
		return math.Inf(1)
	}
	return math.Tan(x)
}

// away rounds away from zero.
func away(x float64) float64 { return math.Copysign(math.Ceil(math.Abs(x)), x) }

// roundTo rounds the number as it is written in 15 digits, so that 2.675 goes up.
func roundTo(x float64, places int, round func(float64) float64) float64 {
	scale := math.Pow10(max(places, -places))
	switch {
	case places < 0:
		return round(Rounded(x/scale)) * scale
	case math.Abs(x*scale) >= 1e15:
		return x
	}
	return round(Rounded(x*scale)) / scale
}

func rounding(signature string, round func(float64) float64) function {
	return giving(signature, func(c *call) Value { return number(roundTo(c.number(0), c.whole(1), round)) })
}

func logarithm(c *call) Value {
	x, base := c.number(0), c.numberOr(1, 10)
	if x <= 0 || base <= 0 {
		return badNumber
	}
	return operate("/", number(math.Log(x)), number(math.Log(base)))
}

func angle(c *call) Value {
	x, y := c.number(0), c.number(1)
	if x == 0 && y == 0 {
		return divZero
	}
	return number(math.Atan2(y, x))
}

func remainder(c *call) Value {
	x, divisor := c.number(0), c.number(1)
	if divisor == 0 {
		return divZero
	}
	rest := math.Mod(x, divisor)
	if rest != 0 && (rest < 0) != (divisor < 0) {
		rest += divisor
	}
	if math.Abs(x/divisor) > 1e12 || math.Abs(rest/divisor) > 1-1e-9 { // programs differ at these edges
		return unknown
	}
	return number(rest)
}

func quotient(c *call) Value {
	q := operate("/", c.strict().arg(0), c.arg(1))
	q.Number = math.Trunc(q.Number)
	return q
}

func nearestMultiple(c *call) Value {
	switch x, step := c.strict().number(0), c.number(1); {
	case !c.given(0) || !c.given(1):
		return unknown
	case step == 0:
		return number(0)
	case x*step < 0:
		return badNumber
	case step != math.Trunc(step) && math.Mod(Rounded(x/step), 1) == 0.5: // Excel leaves open which way this goes
		return unknown
	default:
		return number(math.Round(Rounded(x/step)) * step)
	}
}

func toMultiple(round func(float64) float64, ofZero Value) function {
	return giving("vv", func(c *call) Value {
		switch x, step := c.number(0), c.number(1); {
		case x == 0:
			return number(0)
		case step == 0:
			return ofZero
		case x > 0 && step < 0:
			return badNumber
		default:
			return number(round(Rounded(x/step)) * step)
		}
	})
}

// toMultipleBySign rounds a negative number the other way if the third argument says so.
func toMultipleBySign(usual, other func(float64) float64) function {
	return giving("v|vv", func(c *call) Value {
		x, step, round := c.number(0), math.Abs(c.numberOr(1, 1)), usual
		if step == 0 && c.given(1) {
			return number(0)
		} else if c.number(2) != 0 && x < 0 {
			round = other
		}
		return number(round(Rounded(x/step)) * step)
	})
}

func sumProduct(c *call) Value {
	var arrays []*Array
	var stored Ref
	for i := range c.args {
		a := c.values(c.block(i))
		if arrays, stored = append(arrays, a), stored.atLeast(a.Stored); a.Size.count() == 1 && a.at(0, 0).Kind != Number {
			return unknown
		}
	}
	size := arrays[0].Size
	product := func(row, column int) float64 {
		p := 1.0
		for _, a := range arrays {
			if v := c.check(a.at(row, column)); v.Kind == Number {
				p *= v.Number
			} else {
				p = 0
			}
		}
		return p
	}
	for _, a := range arrays {
		if a.Size != size {
			return badValue
		}
	}
	var terms []float64
	for i := range stored.count() {
		terms = append(terms, product(i/stored.Column, i%stored.Column))
	}
	if rest := size.count() - stored.count(); rest > 0 {
		terms = append(terms, float64(rest)*product(size.Row-1, size.Column-1))
	}
	return sum(terms)
}
