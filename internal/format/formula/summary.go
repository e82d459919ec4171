package formula

import (
	"slices"
	"strings"
)

// Summary says how a formula sums up other cells.
type Summary uint8

// The kinds of summary, from the weakest evidence of a total to the strongest.
const (
	NoSummary Summary = iota
	// FromSum computes something else from a Sum, such as the sum with tax.
	FromSum
	// Derived is a statistic, such as an average, or cells that are added or subtracted one by one.
	Derived
	// Sum is the sum of a range.
	Sum
)

var statistics = strings.Fields("AVERAGE MEDIAN MIN MAX COUNT COUNTA SUMIF SUMIFS AVERAGEIF SUMPRODUCT STDEV STDEV.S STDEV.P " +
	"AVERAGEIFS COUNTIF COUNTIFS COUNTBLANK MINIFS MAXIFS LARGE SMALL MODE PERCENTILE QUARTILE VAR") //nolint:misspell // AVERAGEIFS is a function

// Summarises reports whether a formula does nothing but sum up areas for which within is true.
func (e *Expr) Summarises(cells Cells, within func(Area) bool) Summary {
	isWithin := func(arg *Expr) bool {
		area, ok := arg.Reference(cells)
		return ok && within(area)
	}
	isTerm := func(arg *Expr) bool { return isWithin(arg) || arg.Summarises(cells, within) >= Derived }
	allTerms := func(args []*Expr) bool {
		return len(args) > 0 && !slices.ContainsFunc(args, func(arg *Expr) bool { return !isTerm(arg) })
	}
	switch {
	case len(e.args) == 0:
	case e.call == "ROUND" || e.call == "IFERROR":
		return e.args[0].Summarises(cells, within)
	case e.call == "SUM" && allTerms(e.args), e.call == "SUBTOTAL" && allTerms(e.args[1:]), e.call == "AGGREGATE" && slices.ContainsFunc(e.args, isWithin):
		return Sum
	case (e.call == "+" || e.call == "-") && allTerms(e.args), slices.Contains(statistics, e.call) && e.holdsRange(cells, within):
		return Derived
	case e.holdsSum(isWithin):
		return FromSum
	}
	return NoSummary
}

func (e *Expr) holdsRange(cells Cells, within func(Area) bool) bool {
	return slices.ContainsFunc(e.args, func(arg *Expr) bool {
		area, ok := arg.Reference(cells)
		return ok && area.From != area.To && within(area) || !ok && arg.holdsRange(cells, within)
	})
}

func (e *Expr) holdsSum(isWithin func(*Expr) bool) bool {
	return slices.ContainsFunc(e.args, func(arg *Expr) bool {
		return (e.call == "SUM" || e.call == "SUBTOTAL") && isWithin(arg) || arg.holdsSum(isWithin)
	})
}

// Summed returns the ranges that a formula adds up, or of which it takes a statistic.
func (e *Expr) Summed() (areas []Area) {
	for _, arg := range e.args {
		if arg.area != nil && (e.call == "SUM" || e.call == "SUBTOTAL" || slices.Contains(statistics, e.call)) {
			areas = append(areas, *arg.area)
		}
		areas = append(areas, arg.Summed()...)
	}
	return areas
}
