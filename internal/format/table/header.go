package table

import (
	"slices"
	"strings"

	"skillgate/internal/format/formula"
)

// findHeader returns the index of the first row that is about as full as the table's rows.
// Pairs such as "Exported, 2024-01-01" are passed over if a row of words follows them.
func findHeader(rows []Row) int {
	rows = rows[:min(len(rows), headerRows)]
	usual := median(rows, Row.filled)
	first := slices.IndexFunc(rows, func(row Row) bool { return row.filled() > usual/2 })
	for i := first + 1; i < min(len(rows)-1, first+maxNoteRows); i++ {
		above, row := rows[first:i], rows[i]
		wider := !slices.ContainsFunc(above, func(other Row) bool { return other.filled() > 2 || other.filled() >= row.filled() })
		apart := row.Number > rows[i-1].Number+1 && rows[i+1].Number == row.Number+1 && !rows[i+1].allWords() && row.filled() >= rows[first].filled()
		// A header with figures below it has begun the table already.
		begun := len(above) > 1 && above[0].allWords() && !above[1].allWords() && (above[0].filled() > 2 || len(rows)-i <= len(above))
		if row.allWords() && !begun && (apart || wider && row.filled() >= usual && !rows[i+1].allWords()) {
			first = i
		}
	}
	return first
}

// twoRowHeader reports whether the header at the index is one of two rows, such as "Q1" over
// "Plan" and "Actual", and gives the index of the upper one.
func twoRowHeader(rows []Row, header int) (upper int, ok bool) {
	adjoins := func(i int) bool { return rows[i+1].Number == rows[i].Number+1 }
	if header+2 < len(rows) && adjoins(header) && rows[header+1].allWords() {
		// Figures that have no heading in this row have one in the next.
		for i, v := range rows[header+1].Values {
			if i > 0 && v.Kind == formula.Text && !isPlaceholder(v.Text) && rows[header].at(i).Kind == formula.Empty && isFigure(rows[header+2].at(i)) {
				return header, true
			}
		}
	}
	if header > 0 && adjoins(header-1) && rows[header-1].filled() > 1 {
		// Headings that repeat are told apart by the row above.
		joined := joinHeader(rows[header-1], rows[header]).Values
		for i, v := range rows[header].Values {
			if v.Kind != formula.Empty && joined[slices.Index(rows[header].Values, v)] != joined[i] {
				return header - 1, true
			}
		}
	}
	return header, false
}

// joinHeader puts each upper heading before the lower ones that it spans.
func joinHeader(upper, lower Row) Row {
	joined := Row{Number: lower.Number, Values: make([]formula.Value, max(len(upper.Values), len(lower.Values)))}
	group := ""
	for i := range joined.Values {
		above, below := upper.at(i).String(), lower.at(i).String()
		if above != "" || below == "" {
			group = above
		}
		joined.Values[i] = TextValue(strings.Join(slices.Compact([]string{group, below}), " "))
	}
	return joined
}
