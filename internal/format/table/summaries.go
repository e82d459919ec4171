package table

import (
	"maps"
	"math"
	"slices"

	"skillgate/internal/format/formula"
)

// maxCategories is how many values a column may have for one of them to be tried as the sum of the others.
const maxCategories = 300

// doubtSummaries looks among the rows that count as data so far for those that sum up others under no known label.
func (a *audit) doubtSummaries() {
	rest := newLedger(a.data.columns)
	for _, row := range a.data.rows {
		if a.roles[row.Number] < doubtfulRow {
			rest.add(row)
		}
	}
	if len(rest.rows) < 3 {
		return
	}
	found := slices.Concat(rest.boldSummaries(), rest.runningResults(), rest.wholeCategory())
	last := len(rest.rows) - 1
	if row := rest.rows[last]; row == a.data.rows[len(a.data.rows)-1] && len(found) == 0 {
		if a.roles[row.Number] = max(a.roles[row.Number], rest.judgeLast()); a.balancesTotals(row) {
			found = append(found, row)
		}
	}
	for _, row := range found {
		a.roles[row.Number] = doubtfulRow
	}
}

// balancesTotals reports whether a row comes just after a total, and is its sum with, or its difference from, the total before.
func (a *audit) balancesTotals(row *Row) bool {
	var totals []Row
	for _, above := range slices.Backward(a.rows) {
		if above.Number >= row.Number || !a.hasFigures(above) {
			continue
		} else if a.roles[above.Number] >= doubtfulRow {
			totals = append(totals, above)
		}
		if len(totals) != 1 {
			break
		}
	}
	return len(totals) == 2 && slices.ContainsFunc(a.data.columns, func(column int) bool {
		v, x, y := math.Abs(row.Values[column].Number), totals[0].Values[column].Number, totals[1].Values[column].Number
		return v >= leastSizeable && min(math.Abs(v-math.Abs(x-y)), math.Abs(v-math.Abs(x+y))) <= centTolerance
	})
}

// judgeLast doubts a last row that is the mean of the others, or that is as large as a total of them and either close to it or set apart.
func (l *ledger) judgeLast() role {
	const leastRows, manyRows, closeShare = 3, 5, 0.1
	last := len(l.rows) - 1
	row, above := l.rows[last], l.rows[:last]
	if last < leastRows {
		return dataRow
	} else if l.meanDigits(row, 0, last) > distinctiveDigits {
		return doubtfulRow
	}
	// A total is at least half of each sum. off is how far the furthest is from it.
	off, sizeable := 0.0, false
	for i, column := range l.columns {
		v, sum := row.Values[column], l.sums[i][last]
		if _, greatest := l.bounds(column, 0, last); v.Kind != formula.Number || l.counts(column) {
			continue
		} else if v.Number <= greatest || 2*v.Number < sum || sum <= 0 {
			return dataRow
		}
		off, sizeable = max(off, math.Abs(v.Number-sum)/v.Number), sizeable || v.Number >= leastSizeable
	}
	afterGap := row.Number > above[last-1].Number+1 && above[last-1].Number-above[0].Number == last-1
	lacksText := !slices.ContainsFunc(above, func(other *Row) bool { return other.texts() <= row.texts() })
	closes := row.says(closingWords...) && !slices.ContainsFunc(above, func(other *Row) bool { return other.says(closingWords...) })
	switch {
	case !sizeable:
	case afterGap, lacksText, closes, last >= manyRows && off <= closeShare:
		return doubtfulRow
	case last >= manyRows:
		return largeRow
	}
	return dataRow
}

// counts reports whether a column numbers the rows, or has their years.
func (l *ledger) counts(column int) bool {
	for i, row := range l.rows {
		if row.Values[column].Number != l.rows[0].Values[column].Number+float64(i) {
			return false
		}
	}
	return true
}

// boldSummaries returns the few rows that are bold throughout: all of them if the table ends with one, or else those that add up their neighbours.
func (l *ledger) boldSummaries() (found []*Row) {
	bold := []int{-1}
	for i, row := range l.rows {
		if row.isBold() {
			bold = append(bold, i)
		}
	}
	if 2*(len(bold)-1) >= len(l.rows) {
		return nil
	}
	endsBold := bold[len(bold)-1] == len(l.rows)-1
	bold = append(bold, len(l.rows))
	for n := 1; n < len(bold)-1; n++ {
		row := l.rows[bold[n]]
		if endsBold || l.addsUp(row, l.fit(row, bold[n-1]+1, bold[n])) || l.addsUp(row, l.fit(row, bold[n]+1, bold[n+1])) {
			found = append(found, row)
		}
	}
	return found
}

func (r Row) isBold() bool {
	for i, v := range r.Values {
		if v.Kind != formula.Empty && !r.fact(i).Bold {
			return false
		}
	}
	return true
}

// runningResults returns the rows of a statement that each carry on from the one before, as gross profit and net profit do:
// each is the former, plus or minus the rows between them. The first row is the start, and the last must be a result.
func (l *ledger) runningResults() []*Row {
	const maxLines, maxColumns = 60, 2
	if len(l.rows) > maxLines || slices.ContainsFunc(l.rows, func(row *Row) bool { return row.texts() == 0 }) {
		return nil
	}
	for i, column := range l.columns[:min(len(l.columns), maxColumns)] {
		var results []*Row
		former, digits := 0, 0
		for at := 2; at < len(l.rows); at++ {
			start, value, between := l.rows[former].Values[column].Number, l.rows[at].Values[column].Number, l.sums[i][at]-l.sums[i][former+1]
			if math.Abs(between) >= leastSizeable && math.Abs(value) >= leastSizeable && math.Abs(math.Abs(value-start)-math.Abs(between)) <= centTolerance {
				results, former, digits = append(results, l.rows[at]), at, digits+significantDigits(value)
			}
		}
		// Running counts and round figures meet by chance, so the results must have enough digits between them.
		if former == len(l.rows)-1 && digits > distinctiveDigits && !l.counts(column) && !isYear(l.rows[former].Values[column]) {
			return results
		}
	}
	return nil
}

// wholeCategory returns the rows of a value, such as "Both" beside "Male" and "Female", that together equal all the other rows. Each value has as many.
func (l *ledger) wholeCategory() []*Row {
	for column := range min(len(l.rows[0].Values), maxGroupColumns) {
		groups := map[string][]*Row{}
		for i := 0; i < len(l.rows) && len(groups) <= maxCategories; i++ {
			name := l.rows[i].Values[column].Text
			groups[name] = append(groups[name], l.rows[i])
		}
		if len(groups) < 3 || len(groups) > maxCategories {
			continue
		}
		for _, name := range slices.Sorted(maps.Keys(groups)) {
			if rows := groups[name]; len(rows)*len(groups) == len(l.rows) && len(l.rows) > 3 && l.isHalf(rows) {
				return rows
			}
		}
	}
	return nil
}

// isHalf reports whether some rows make up half of the sum in at least every other column, with too many digits for chance.
func (l *ledger) isHalf(rows []*Row) bool {
	halves, columns := 0, 0
	for i, column := range l.columns {
		sum, digits := 0.0, 0
		for _, row := range rows[:min(len(rows), maxNoteRows)] {
			digits = max(digits, significantDigits(row.Values[column].Number))
		}
		for _, row := range rows {
			sum += row.Values[column].Number
		}
		// Each of several figures may have been rounded.
		tolerance := min(centTolerance+float64(len(rows)-1), math.Abs(sum)/1e4)
		if digits >= distinctiveDigits && math.Abs(2*sum-l.sums[i][len(l.rows)]) < tolerance {
			halves++
		} else if isYear(rows[0].Values[column]) {
			continue
		}
		columns++
	}
	return halves > 0 && 2*halves >= columns
}
