package agent

import (
	"fmt"
	"math"
	"math/big"
	"strconv"
	"strings"
)

// Money counts billionths of the operator's currency, so sums are exact. In JSON it is a decimal number.
type Money int64

const (
	moneyUnit = 1_000_000_000
	million   = 1_000_000
)

// MoneyOf converts an amount of whole units, such as 0.25.
func MoneyOf(amount float64) Money {
	units, fraction := math.Modf(amount) // apart, so that a large amount keeps its last digits
	return Money(units)*moneyUnit + Money(math.Round(fraction*moneyUnit))
}

// String gives every digit that is not zero. Money is never negative.
func (m Money) String() string {
	return strings.TrimSuffix(strings.TrimRight(fmt.Sprintf("%d.%09d", m/moneyUnit, m%moneyUnit), "0"), ".")
}

// Rounded is for people: two to four decimals, or as many as it takes not to show a cost as zero.
func (m Money) Rounded() string {
	const step = moneyUnit / 10_000
	if m >= step {
		m = (m + step/2) / step * step
	}
	units, decimals, _ := strings.Cut(m.String(), ".")
	return units + "." + decimals + strings.Repeat("0", max(0, 2-len(decimals)))
}

// Float64 returns the amount in whole units.
func (m Money) Float64() float64 { return float64(m) / moneyUnit }

// MarshalJSON implements json.Marshaler.
func (m Money) MarshalJSON() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (m *Money) UnmarshalJSON(data []byte) error {
	if string(data) == "null" {
		return nil
	}
	amount, err := strconv.ParseFloat(string(data), 64)
	*m = MoneyOf(amount)
	return err
}

// Price is what a million tokens cost.
type Price struct {
	Input, CachedInput, Output Money
	// CacheWrite is for input that the provider writes to its cache. Nil is 1.25 times
	// Input, which is what OpenAI and Anthropic charge.
	CacheWrite *Money
}

// of returns the cost of a call, to the nearest billionth.
func (p Price) of(usage Usage) Money {
	sum := big.NewInt(million / 2)
	add := func(tokens int, price Money) {
		sum.Add(sum, new(big.Int).Mul(big.NewInt(int64(tokens)), big.NewInt(int64(price))))
	}
	cacheWrite := p.Input + p.Input/4
	if p.CacheWrite != nil {
		cacheWrite = *p.CacheWrite
	}
	add(usage.Input-usage.Cached-usage.CacheWritten, p.Input)
	add(usage.CacheWritten, cacheWrite)
	add(usage.Cached, p.CachedInput)
	add(usage.Output, p.Output)
	return Money(sum.Div(sum, big.NewInt(million)).Int64())
}

// Priced returns a reply's usage with its cost, if that is known. What the provider reports comes first.
func (a *Agent) Priced(reply Reply) Usage {
	usage := reply.Usage
	inDollars := a.Currency == "" || a.Currency == "$" || a.Currency == "US$" || strings.EqualFold(a.Currency, "USD")
	switch {
	case reply.Dollars != nil && inDollars:
		usage.Cost, usage.Priced = *reply.Dollars, true
	case reply.Price != nil:
		usage.Cost, usage.Priced = reply.Price.of(usage), true
	}
	return usage
}
