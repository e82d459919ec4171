package formula

import (
	"math"
	"slices"
)

func statisticFunctions() map[string]function {
	return map[string]function{
		"SUM": over(sum), "AVERAGE": over(mean), "MIN": over(least), "MAX": over(greatest), "PRODUCT": over(product), "MEDIAN": over(median),
		"VAR": over(variance(1)), "VAR.S": over(variance(1)), "VARP": over(variance(0)), "VAR.P": over(variance(0)),
		"STDEV": over(deviation(1)), "STDEV.S": over(deviation(1)), "STDEVP": over(deviation(0)), "STDEV.P": over(deviation(0)),
		"SUMSQ":           over(func(numbers []float64) Value { return number(squares(numbers, 0)) }),
		"MODE":            giving("r", commonest),
		"MODE.SNGL":       giving("r", commonest),
		"COUNT":           giving("r*r", countNumbers),
		"COUNTA":          giving("r*r", countFilled),
		"SUBTOTAL":        giving("sr*r", subtotal),
		"SLOPE":           giving("aa", func(c *call) Value { return c.fit(0).slope() }),
		"INTERCEPT":       giving("aa", func(c *call) Value { return c.fit(0).at(0) }),
		"FORECAST":        giving("vaa", forecast),
		"FORECAST.LINEAR": giving("vaa", forecast),
		"CORREL":          giving("aa", func(c *call) Value { l := c.fit(0); return operate("/", number(l.xy), number(math.Sqrt(l.xx*l.yy))) }),
		"LARGE":           ranked(true),
		"SMALL":           ranked(false),
		"RANK":            giving("vr|v", rank),
		"RANK.EQ":         giving("vr|v", rank),
		"PERCENTILE":      giving("rv", func(c *call) Value { return percentile(c.numbers(c.args[0]), c.number(1)) }),
		"PERCENTILE.INC":  giving("rv", func(c *call) Value { return percentile(c.numbers(c.args[0]), c.number(1)) }),
		"QUARTILE":        giving("rv", quartile),
		"QUARTILE.INC":    giving("rv", quartile),
	}
}

func over(statistic func([]float64) Value) function {
	return giving("r*r", func(c *call) Value { return statistic(c.numbers(c.args...)) })
}

// sum uses Kahan's summation, which keeps a long column of cents exact.
func sum(numbers []float64) Value {
	var total, lost, largest float64
	for _, n := range numbers {
		next := total + (n - lost)
		total, lost, largest = next, (next-total)-(n-lost), max(largest, math.Abs(n))
	}
	if cancels(largest, largest+total) {
		total = 0
	}
	return number(total)
}

func mean(numbers []float64) Value { return operate("/", sum(numbers), whole(len(numbers))) }

func least(numbers []float64) Value {
	if len(numbers) == 0 {
		return number(0)
	}
	return number(slices.Min(numbers))
}

func greatest(numbers []float64) Value {
	if len(numbers) == 0 {
		return number(0)
	}
	return number(slices.Max(numbers))
}

func product(numbers []float64) Value {
	p := float64(min(len(numbers), 1))
	for _, n := range numbers {
		p *= n
	}
	return number(p)
}

func median(numbers []float64) Value { return percentile(numbers, 0.5) }

func squares(numbers []float64, centre float64) (total float64) {
	for _, n := range numbers {
		total += (n - centre) * (n - centre)
	}
	return total
}

// variance divides by the count less so many: 1 for a sample, and 0 for a whole population.
func variance(less int) func([]float64) Value {
	return func(numbers []float64) Value {
		return operate("/", number(squares(numbers, mean(numbers).Number)), whole(max(len(numbers)-less, 0)))
	}
}

func deviation(less int) func([]float64) Value {
	return func(numbers []float64) Value { return operate("^", variance(less)(numbers), number(0.5)) }
}

func commonest(c *call) Value {
	if c.args[0].isValue() {
		return unknown
	}
	numbers := c.numbers(c.args[0])
	counts, best, most := map[float64]int{}, notAvailable, 1
	for _, n := range numbers {
		counts[n]++
	}
	for _, n := range numbers {
		if counts[n] > most {
			best, most = number(n), counts[n]
		}
	}
	return best
}

func percentile(numbers []float64, share float64) Value {
	if len(numbers) == 0 || share < 0 || share > 1 {
		return badNumber
	}
	slices.Sort(numbers)
	index, fraction := math.Modf(share * float64(len(numbers)-1))
	below, above := numbers[int(index)], numbers[min(int(index)+1, len(numbers)-1)]
	return number(below + fraction*(above-below))
}

func quartile(c *call) Value { return percentile(c.numbers(c.args[0]), math.Floor(c.number(1))/4) }

func (c *call) count(test func(v Value, isTyped bool) bool) Value {
	count := 0
	for _, arg := range c.args {
		for _, v := range c.list(arg, false) {
			if v.Kind == Unknown || arg.isValue() && v.Kind == Empty {
				return unknown
			} else if test(v, arg.isValue()) {
				count++
			}
		}
	}
	return whole(count)
}

func countFilled(c *call) Value {
	return c.count(func(v Value, _ bool) bool { return v.Kind != Empty })
}

func countNumbers(c *call) Value {
	return c.count(func(v Value, isTyped bool) bool {
		if isTyped {
			if v = v.asNumber(); v.Kind == Unknown {
				c.check(v)
			}
		}
		return v.Kind == Number
	})
}

// subtotals are the functions that SUBTOTAL numbers from 1 on, or from 101 on to pass over rows that were hidden by hand.
var subtotals = []string{"AVERAGE", "COUNT", "COUNTA", "MAX", "MIN", "PRODUCT", "STDEV", "STDEVP", "SUM", "VAR", "VARP"}

func subtotal(c *call) Value {
	code := c.whole(0)
	if code < 1 || code > 111 || code%100 < 1 || code%100 > len(subtotals) {
		return badValue
	}
	var counted []operand
	for i := 1; i < len(c.args); i++ {
		area := c.block(i).area
		if area == nil {
			return unknown
		}
		values, ok := c.Subtotalled(*area, code < 100)
		if !ok {
			return unknown
		}
		counted = append(counted, operand{array: filled(Ref{len(values), 1}, values)})
	}
	return functions()[subtotals[code%100-1]].run(c.scope, counted).value
}

func ranked(fromTop bool) function {
	return giving("rv", func(c *call) Value {
		numbers, place := c.numbers(c.args[0]), c.number(1)
		switch {
		case place != math.Trunc(place) || !c.Spend(len(numbers)*computedCost):
			return unknown
		case place < 1 || place > float64(len(numbers)):
			return badNumber
		}
		if slices.Sort(numbers); fromTop {
			slices.Reverse(numbers)
		}
		return number(numbers[int(place)-1])
	})
}

func rank(c *call) Value {
	n, numbers, rising := c.number(0), c.numbers(c.args[1]), c.flag(2)
	place := 1
	for _, other := range numbers {
		if other != n && compareNumbers(other, n) == 0 {
			return unknown // the last bits would decide
		} else if other != n && (other < n) == rising {
			place++
		}
	}
	if !slices.Contains(numbers, n) {
		return notAvailable
	}
	return whole(place)
}

// trend is the straight line through points: their means, and the sums of the products of their distances from those.
type trend struct{ x, y, xx, xy, yy float64 }

// fit takes the y values from one argument, and the x values from the next.
func (c *call) fit(i int) (l trend) {
	yValues, xValues := c.list(c.block(i), true), c.list(c.block(i+1), true)
	if len(xValues) != len(yValues) || len(xValues) < 2 {
		c.check(unknown)
		return l
	}
	var xs, ys []float64
	for n := range xValues {
		if y, x := c.check(yValues[n]), c.check(xValues[n]); x.Kind == Number && y.Kind == Number {
			xs, ys = append(xs, x.Number), append(ys, y.Number)
		}
	}
	l.x, l.y = mean(xs).Number, mean(ys).Number
	l.xx, l.yy = squares(xs, l.x), squares(ys, l.y)
	for n := range xs {
		l.xy += (xs[n] - l.x) * (ys[n] - l.y)
	}
	return l
}

func (l trend) slope() Value { return operate("/", number(l.xy), number(l.xx)) }

func (l trend) at(x float64) Value {
	return operate("+", number(l.y), operate("*", l.slope(), number(x-l.x)))
}

func forecast(c *call) Value {
	x := c.number(0)
	return c.fit(1).at(x)
}
