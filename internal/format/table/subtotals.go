package table

import (
	"math"
	"slices"
	"strings"

	"skillgate/internal/format/formula"
)

const (
	// maxRunRows is how many rows beside a lone subtotal are tried as its own.
	maxRunRows = 100
	// maxChargeRows is how many rows, such as a discount, freight and two taxes, may stand between a net total and the gross one.
	maxChargeRows = 4
	// maxRareGaps is how many rows may have an empty cell, if that is to set them apart.
	maxRareGaps = 2
)

// doubtLoneSubtotals finds a row in mid-table that adds up its neighbours, and that its words or its layout also set apart from them.
// Either alone is chance. The rows that a total counts are data.
func (a *audit) doubtLoneSubtotals() {
	rows := a.data.rows
	headings := map[string]bool{}
	for _, row := range a.rows {
		if row.filled() == 1 && len(row.Values) > 1 && row.allWords() && row.has(formula.Text) {
			headings[Fold(row.Values[row.first()].Text)] = true
		}
	}
	// A column of optional remarks has many empty cells, and round numbers often add up by chance.
	rareGaps := a.data.rareGaps()
	for _, isMarked := range []func(i int) bool{
		func(i int) bool { return rows[i].hintsAtTotal() },
		func(i int) bool { return len(headings) > 0 && headings[Fold(rows[i].Values[rows[i].first()].Text)] },
		func(i int) bool { return i > 0 && slices.Contains(rareGaps, i) },
		func(i int) bool {
			return i > 0 && rows[i].texts() < rows[i-1].texts() && rows[i].hasDistinctiveNumber()
		},
		func(i int) bool { return len(rows)-i <= maxChargeRows+2 && a.data.precedesTax(i) },
		func(i int) bool { f := a.data.fit(rows[i], 0, i); return f.convincing() && f.equal > 2 },
	} {
		var marked []int
		for i := 0; i < len(rows) && len(marked) <= maxNoteRows; i++ {
			if isMarked(i) {
				marked = append(marked, i)
			}
		}
		// A mark that many rows have sets none apart.
		if len(marked) > maxNoteRows {
			continue
		}
		borders := slices.Concat([]int{-1}, marked, []int{len(rows)})
		for n, i := range marked {
			if number := rows[i].Number; !a.counted[number] && a.data.sumsRunBeside(i, borders[n]+1, borders[n+2]) {
				a.roles[number] = doubtfulRow
			}
		}
	}
}

// rareGaps returns the indexes of the rows that have no text in a column where nearly all others have one.
func (l *ledger) rareGaps() (rare []int) {
	for column := 0; len(l.rows) > maxRareGaps && column < len(l.rows[0].Values); column++ {
		var gaps []int
		for i := 0; i < len(l.rows) && len(gaps) <= maxRareGaps; i++ {
			if l.rows[i].at(column).Kind != formula.Text {
				gaps = append(gaps, i)
			}
		}
		if len(gaps) <= maxRareGaps {
			rare = append(rare, gaps...)
		}
	}
	return rare
}

func (r Row) hasDistinctiveNumber() bool {
	return slices.ContainsFunc(r.Values, func(v formula.Value) bool {
		return v.Kind == formula.Number && significantDigits(v.Number) >= distinctiveDigits
	})
}

// sumsRunBeside reports whether a row is the sum of several just above it or just below it, from one index up to another.
func (l *ledger) sumsRunBeside(i, from, to int) bool {
	sums := func(from, to int) bool {
		f := l.fit(l.rows[i], from, to)
		return f.rows() > 1 && f.sizeable && (f.exact() || f.distinctive && l.addsUp(l.rows[i], f))
	}
	for n := 2; n <= maxRunRows; n++ {
		if i-n >= from && sums(i-n, i) || i+n < to && sums(i+1, i+1+n) {
			return true
		}
	}
	return sums(from, i)
}

// precedesTax reports whether a row is as large as all above it, and one of the next is called a tax, or is the last and a tax's share of it.
func (l *ledger) precedesTax(i int) bool {
	const leastRate, greatestRate = 3, 27
	after := l.rows[i+1:]
	if len(after) == 0 || l.fit(l.rows[i], 0, i).equal == 0 {
		return false
	}
	return slices.ContainsFunc(after, (*Row).mentionsTax) || len(after) == 1 && slices.ContainsFunc(l.columns, func(column int) bool {
		net, tax := l.rows[i].Values[column].Number, after[0].Values[column].Number
		rate := math.Round(100 * tax / net)
		return net >= leastSizeable && rate >= leastRate && rate <= greatestRate && math.Abs(net*rate/100-tax) <= centTolerance
	})
}

// doubtCharges finds a tax, and the few rows with it, between a total and the next or the end. A sum may be meant with them or without.
func (a *audit) doubtCharges() {
	for i := range a.rows {
		if a.roles[a.rows[i].Number] < doubtfulRow {
			continue
		}
		charges, next := newLedger(a.data.columns), i+1
		for ; next < len(a.rows) && a.roles[a.rows[next].Number] < doubtfulRow && len(charges.rows) <= maxChargeRows; next++ {
			if a.hasFigures(a.rows[next]) {
				charges.add(&a.rows[next])
			}
		}
		count := len(charges.rows)
		// Rows with a total of their own are a group like any other.
		if count > maxChargeRows || next < len(a.rows) && charges.fit(&a.rows[next], 0, count).equal > 0 {
			continue
		}
		if slices.ContainsFunc(charges.rows, (*Row).mentionsTax) || count == 1 && next == len(a.rows) && a.isTaxed(&a.rows[i]) {
			for _, row := range charges.rows {
				a.roles[row.Number] = doubtfulRow
			}
		}
	}
}

// isTaxed reports whether a row is the last but one of the data, and the last is its tax.
func (a *audit) isTaxed(row *Row) bool {
	i := len(a.data.rows) - 2
	return i >= 0 && a.data.rows[i] == row && a.data.precedesTax(i)
}

// hintsAtTotal reports whether a row has a total's label, a word that is built on one, or the name of a part of the year.
func (r Row) hintsAtTotal() bool {
	return slices.ContainsFunc(r.Values, func(v formula.Value) bool {
		words := labelWords(v)
		return slices.ContainsFunc(words, func(word string) bool {
			return slices.Contains(totalWords, word) || slices.Contains(sumWords, word) || slices.Contains(periodWords, word) ||
				slices.ContainsFunc(totalSuffixes, func(suffix string) bool { return strings.HasSuffix(word, suffix) }) ||
				slices.ContainsFunc(totalStems, func(stem string) bool { return strings.Contains(word, stem) })
		}) || len(words) > 1 && isOnlyTotal(v.Text)
	})
}

func (r Row) mentionsTax() bool {
	return slices.ContainsFunc(r.Values, func(v formula.Value) bool {
		return slices.ContainsFunc(labelWords(v), func(word string) bool {
			return slices.Contains(taxWords, strings.TrimRight(word, "0123456789")) || strings.ContainsAny(word, "税稅") || strings.HasSuffix(word, "steuer")
		})
	})
}
