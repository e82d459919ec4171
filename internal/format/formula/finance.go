package formula

import "math"

func financeFunctions() map[string]function {
	return map[string]function{
		"PMT":  giving("vvv|vv", func(c *call) Value { return number(c.loan(1, 4).payment(c.number(2), c.number(3))) }),
		"FV":   giving("vvv|vv", func(c *call) Value { return number(c.loan(1, 4).future(c.number(2), c.number(3))) }),
		"PV":   giving("vvv|vv", presentValue),
		"IPMT": giving("vvvv|vv", func(c *call) Value { interest, _ := c.instalment(); return number(interest) }),
		"PPMT": giving("vvvv|vv", func(c *call) Value { interest, payment := c.instalment(); return number(payment - interest) }),
		"NPV":  giving("vr*r", func(c *call) Value { return number(discounted(c.number(0), c.numbers(c.args[1:]...))) }),
		"IRR":  giving("r|s", internalRate),
	}
}

// loan is a series of equal payments.
type loan struct {
	rate, periods float64
	// inAdvance says that each is made at the start of its period.
	inAdvance bool
}

// loan takes the rate from the first argument, and the rest from those at the given indexes.
func (c *call) loan(periods, inAdvance int) loan {
	l := loan{c.number(0), c.number(periods), c.number(inAdvance) != 0}
	if l.rate <= -1 {
		c.check(unknown)
	}
	return l
}

func (l loan) growth() float64 { return math.Pow(1+l.rate, l.periods) }

// annuity is what payments of 1 are worth at the end.
func (l loan) annuity() float64 {
	if l.rate == 0 {
		return l.periods
	}
	worth := (l.growth() - 1) / l.rate
	if l.inAdvance {
		worth *= 1 + l.rate
	}
	return worth
}

func (l loan) payment(present, future float64) float64 {
	return -(present*l.growth() + future) / l.annuity()
}

func (l loan) future(payment, present float64) float64 {
	return -(present*l.growth() + payment*l.annuity())
}

func presentValue(c *call) Value {
	l := c.loan(1, 4)
	return number(-(c.number(2)*l.annuity() + c.number(3)) / l.growth())
}

// instalment returns the interest in one period's payment, and that payment.
func (c *call) instalment() (interest, payment float64) {
	l, period, present := c.loan(2, 5), c.number(1), c.number(3)
	if payment = l.payment(present, c.number(4)); period < 1 || period > l.periods {
		c.check(unknown)
	}
	l.periods = period - 1
	switch interest = l.future(payment, present) * l.rate; {
	case !l.inAdvance:
		return interest, payment
	case period == 1:
		return 0, payment
	}
	return interest / (1 + l.rate), payment
}

func discounted(rate float64, flows []float64) (worth float64) {
	for i := len(flows) - 1; i >= 0; i-- {
		worth = (worth + flows[i]) / (1 + rate)
	}
	return worth
}

// internalRate is computed only where the flows change their sign once, since there can be several rates otherwise.
func internalRate(c *call) Value {
	flows := c.numbers(c.args[0])
	if guess := c.number(1); guess < 0 || guess > 1 {
		return unknown
	}
	changes, last := 0, 0.0
	for _, flow := range flows {
		if flow*last < 0 {
			changes++
		}
		if flow != 0 {
			last = flow
		}
	}
	// Excel's own search may fail outside these rates.
	low, high := -0.2, 2.0
	if changes != 1 || !(discounted(low, flows)*discounted(high, flows) < 0) || !c.Spend(len(flows)*64) {
		return unknown
	}
	for range 64 {
		if middle := (low + high) / 2; discounted(middle, flows)*last > 0 {
			low = middle
		} else {
			high = middle
		}
	}
	return number(low)
}
