package chart

import (
	"math"
	"slices"
	"strconv"
	"strings"
)

// tickCount is about how many steps an axis has.
const tickCount = 6

// scale is an axis with round steps.
type scale struct {
	low, step float64
	steps     int
}

// newScale covers the values. It starts at zero for bars, and wherever little room is lost by that.
func newScale(values []float64, fromZero bool) scale {
	low, high := slices.Min(values), slices.Max(values)
	if fromZero || low < high*0.4 || high-low <= math.Abs(high)*1e-9 {
		low, high = min(low, 0), max(high, 0)
	}
	if low == high {
		high = 1
	}
	rough := (high - low) / tickCount
	step := math.Pow(10, math.Floor(math.Log10(rough)))
	for _, factor := range []float64{1, 2, 5, 10} {
		if factor*step >= rough*0.8 {
			step *= factor
			break
		}
	}
	first := math.Floor(low/step + 1e-9)
	return scale{first * step, step, max(int(math.Ceil(high/step-1e-9)-first), 1)}
}

func (s scale) tick(i int) float64 { return (math.Round(s.low/s.step) + float64(i)) * s.step }

// place returns where a value lies on a line between two positions.
func (s scale) place(value, from, to float64) float64 {
	return from + (to-from)*(value-s.low)/(s.step*float64(s.steps))
}

func (s scale) labels(unit string) (labels []string) {
	for i := range s.steps + 1 {
		labels = append(labels, spell(s.tick(i), 12, unit))
	}
	return labels
}

// spell writes a number with its thousands grouped, rounded to some significant digits but never past the point.
func spell(value float64, digits int, unit string) string {
	if unit == "%" {
		value *= 100
	}
	size, decimals := math.Abs(value), 0
	if size > 0 {
		decimals = max(digits-1-int(math.Floor(math.Log10(size))), 0)
	}
	text, fraction, _ := strings.Cut(strconv.FormatFloat(size, 'f', decimals, 64), ".")
	for i := len(text) - 3; i > 0; i -= 3 {
		text = text[:i] + "," + text[i:]
	}
	text = strings.TrimSuffix(text+"."+strings.TrimRight(fraction, "0"), ".")
	if size >= 1e15 || size > 0 && size < 1e-6 {
		text = strconv.FormatFloat(size, 'g', 4, 64)
	}
	if unit == "%" || unit == "元" {
		text += unit
	} else {
		text = unit + text
	}
	if value < 0 {
		return "-" + text
	}
	return text
}

// valueLabel is what is written at a bar or a point.
func (c Chart) valueLabel(value float64) string {
	if math.Abs(value) >= 1000 {
		return spell(value, 6, c.Unit)
	}
	return spell(value, 5, c.Unit)
}

func (c Chart) valueLabels() (labels []string) {
	for _, value := range c.values() {
		labels = append(labels, c.valueLabel(value))
	}
	return labels
}
