package table

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"skillgate/internal/format/formula"
)

const (
	// centTolerance allows for a total that was rounded to cents.
	centTolerance = 0.0051
	// nearShare is how far off a total of rounded figures may be, as a share of itself.
	nearShare = 0.005
	// roughShare is how far off a last row may be, and still be taken for a total that someone mistyped or left stale.
	roughShare = 0.025
	// distinctiveDigits is how many digits make it unlikely that a number equals a sum by chance.
	distinctiveDigits = 3
	// leastSizeable is above the counts, such as 1 + 1 = 2, that add up by chance all the time.
	leastSizeable = 20
)

// ledger gives the sums of any run of the rows that were added to it.
type ledger struct {
	columns []int
	rows    []*Row
	// sums holds for each column the sum of its first 0, 1, 2, ... rows.
	sums [][]float64
}

func newLedger(columns []int) *ledger {
	l := &ledger{columns: columns}
	for range columns {
		l.sums = append(l.sums, []float64{0})
	}
	return l
}

func (l *ledger) add(row *Row) {
	for i, column := range l.columns {
		l.sums[i] = append(l.sums[i], l.sums[i][len(l.rows)]+row.Values[column].Number)
	}
	l.rows = append(l.rows, row)
}

// fit is how a row's numbers compare with the sums of the ledger's rows from one index up to another.
type fit struct {
	from, to int
	// These count the columns. One where both are zero tells nothing, and is not counted.
	equal, near, different int
	// distinctive says that a number which is equal or near has too many digits to be so by chance.
	distinctive bool
	// sizeable says that a number which is equal is more than a small count.
	sizeable bool
}

func (l *ledger) fit(row *Row, from, to int) fit {
	f := fit{from: from, to: to}
	for i, column := range l.columns {
		v, sum := row.Values[column], l.sums[i][to]-l.sums[i][from]
		size, noise := math.Abs(v.Number), 1e-12*(math.Abs(l.sums[i][to])+math.Abs(l.sums[i][from]))
		switch off := math.Abs(v.Number - sum); {
		case v.Kind != formula.Number || size == 0 && off <= noise:
			continue
		case off <= min(centTolerance, size*nearShare)+noise:
			f.equal, f.sizeable = f.equal+1, f.sizeable || size >= leastSizeable
		case off <= size*nearShare:
			f.near++
		default:
			f.different++
			continue
		}
		f.distinctive = f.distinctive || significantDigits(size) >= distinctiveDigits
	}
	return f
}

func significantDigits(number float64) int {
	digits, _, _ := strings.Cut(strconv.FormatFloat(math.Abs(number), 'e', 12, 64), "e")
	return len(strings.TrimRight(digits, "0")) - len(".")
}

func (f fit) rows() int { return f.to - f.from }

// exact reports whether every number of the row is its column's sum.
func (f fit) exact() bool { return f.equal > 0 && f.near+f.different == 0 }

// convincing reports whether chance is a poor explanation of an exact fit.
func (f fit) convincing() bool { return f.exact() && f.rows() > 1 && (f.distinctive || f.equal > 2) }

func (f fit) better(other fit) bool {
	return f.equal > other.equal || f.equal == other.equal && f.near > other.near
}

// compare counts the row's numbers that are less than the greatest of the run's, and those that lie outside
// the run's range. The first cannot be sums of positive figures, and the second can be no average or rate.
func (l *ledger) compare(row *Row, from, to int) (smaller, outside int) {
	for _, column := range l.columns {
		least, greatest := l.bounds(column, from, to)
		v := row.Values[column]
		if v.Kind == formula.Number && v.Number < greatest {
			smaller++
		}
		if v.Kind == formula.Number && (v.Number < least || v.Number > greatest) {
			outside++
		}
	}
	return smaller, outside
}

// addsUp reports whether some of the row's numbers are their columns' sums, and the rest could be averages or rates, which lie within the range of their rows.
func (l *ledger) addsUp(row *Row, f fit) bool {
	if f.equal == 0 {
		return false
	}
	_, outside := l.compare(row, max(f.from, f.to-maxStarts), f.to)
	return outside <= f.equal+f.near
}

// resemblesTotal reports whether the last row is roughly the sum of the others, or is just that of all but the latest few.
func (l *ledger) resemblesTotal() bool {
	const leastRows, mostAdded = 3, 3
	last := len(l.rows) - 1
	for to := last - 1; to >= max(leastRows, last-mostAdded); to-- {
		if f := l.fit(l.rows[last], 0, to); f.exact() && f.distinctive {
			return true
		}
	}
	sizeable := false
	for i := 0; i < len(l.columns) && last >= leastRows; i++ {
		v := l.rows[last].Values[l.columns[i]]
		if v.Kind == formula.Number && math.Abs(v.Number-l.sums[i][last]) > math.Abs(v.Number)*roughShare {
			return false
		}
		sizeable = sizeable || math.Abs(v.Number) >= leastSizeable
	}
	return sizeable
}

// isStatistic reports whether a number of the row is the least, the greatest, the median or the count of its column so far.
func (l *ledger) isStatistic(row *Row) bool {
	return slices.ContainsFunc(l.columns, func(column int) bool {
		var numbers []float64
		for _, other := range l.rows {
			if v := other.Values[column]; v.Kind == formula.Number {
				numbers = append(numbers, v.Number)
			}
		}
		slices.Sort(numbers)
		n := len(numbers)
		return n > 0 && slices.Contains([]float64{numbers[0], numbers[n-1], (numbers[n/2] + numbers[(n-1)/2]) / 2, float64(n)}, row.Values[column].Number)
	})
}

func (l *ledger) bounds(column, from, to int) (least, greatest float64) {
	least, greatest = math.Inf(1), math.Inf(-1)
	for _, row := range l.rows[from:to] {
		if v := row.Values[column]; v.Kind == formula.Number {
			least, greatest = min(least, v.Number), max(greatest, v.Number)
		}
	}
	return least, greatest
}

// isMean reports whether a number of the row is the mean of its column in a run of rows, as it may have been rounded.
func (l *ledger) isMean(row *Row, from, to int) bool {
	return slices.ContainsFunc(l.columns, func(column int) bool { return l.hasMean(row, column, from, to) })
}

func (l *ledger) hasMean(row *Row, column, from, to int) bool {
	count, sum := 0.0, 0.0
	for _, other := range l.rows[from:to] {
		if v := other.Values[column]; v.Kind == formula.Number {
			count, sum = count+1, sum+v.Number
		}
	}
	v := row.Values[column]
	_, decimals, _ := strings.Cut(v.String(), ".")
	return v.Kind == formula.Number && math.Abs(v.Number-sum/count) <= 0.51*math.Pow10(-len(decimals))
}

// meanDigits counts the digits of a row whose numbers are all means, and is 0 for any other. A single digit, or the mean of equal numbers, tells nothing.
func (l *ledger) meanDigits(row *Row, from, to int) (digits int) {
	for _, column := range l.columns {
		if v := row.Values[column]; v.Kind != formula.Number {
			continue
		} else if !l.hasMean(row, column, from, to) {
			return 0
		} else if least, greatest := l.bounds(column, from, to); least < greatest && significantDigits(v.Number) > 1 {
			digits += significantDigits(v.Number)
		}
	}
	return digits
}
