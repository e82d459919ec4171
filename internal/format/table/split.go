package table

import (
	"fmt"
	"maps"
	"math"
	"slices"

	"skillgate/internal/format/formula"
)

// minPageRows is the fewest rows that a printed page of a report has.
const minPageRows = 20

// Declared is a range that the file itself calls a table.
type Declared struct {
	Name string
	Area formula.Area
	// Headed says that its first row is its header, and Totalled that its last holds its totals.
	Headed, Totalled bool
}

// Split divides a grid, whose rows it takes over, into one grid for each table: those that are declared,
// and those that stand side by side or under one another. It returns at least one.
func Split(grid Grid, declared []Declared) (grids []Grid) {
	grid.Rows = slices.DeleteFunc(grid.Rows, func(row Row) bool { return row.filled() == 0 })
	slices.SortFunc(declared, func(a, b Declared) int {
		return (a.Area.From.Row-b.Area.From.Row)*formula.MaxColumns + a.Area.From.Column - b.Area.From.Column
	})
	for _, d := range declared {
		if part := grid.takeDeclared(d, declared); len(part.Rows) > 0 {
			grids = append(grids, part)
		}
	}
	hasDeclared := len(grids) > 0
	grid.Rows = slices.DeleteFunc(grid.Rows, func(row Row) bool { return row.filled() == 0 })
	var outside []Row
	for _, beside := range splitColumns(grid.Rows) {
		for _, rows := range splitRows(beside) {
			if hasDeclared && !hasBlock(rows) {
				outside = append(outside, rows...)
			} else {
				grids = append(grids, Grid{Rows: rows, Separator: grid.Separator})
			}
		}
	}
	for i := 0; i < len(grids) && len(outside) > 0; i++ {
		grids[i].notes = []string{fmt.Sprintf("cells outside the table are left out, in %s: files_read shows them", listRows(outside))}
	}
	return grids
}

// hasBlock tells a table from scattered titles and figures: it has three rows on end with two values each.
func hasBlock(rows []Row) bool {
	wide := outline(rows, 0, formula.MaxColumns)
	for i := 2; i < len(wide); i++ {
		if wide[i].Number == wide[i-2].Number+2 {
			return true
		}
	}
	return false
}

func countRows(rows []Row, test func(Row) bool) (count int) {
	for _, row := range rows {
		if test(row) {
			count++
		}
	}
	return count
}

// Area is the smallest that holds all the grid's values.
func (g Grid) Area() formula.Area {
	if len(g.Rows) == 0 {
		return formula.Area{}
	}
	area := formula.Area{From: formula.Ref{Row: g.Rows[0].Number, Column: formula.MaxColumns}, To: formula.Ref{Row: g.Rows[len(g.Rows)-1].Number}}
	for _, row := range g.Rows {
		area.From.Column, area.To.Column = min(area.From.Column, row.first()+1), max(area.To.Column, row.extent())
	}
	return area
}

// first is the index of the first value.
func (r Row) first() int {
	return slices.IndexFunc(r.Values, func(v formula.Value) bool { return v.Kind != formula.Empty })
}

// take moves the values from one index up to another into a row of their own, in the same columns.
func (r Row) take(from, to int) Row {
	to = min(to, len(r.Values))
	from = min(from, to)
	taken := Row{Number: r.Number, Hidden: r.Hidden, Level: r.Level, Values: make([]formula.Value, to)}
	if from <= r.first() {
		taken.Indent = r.Indent
	}
	copy(taken.Values[from:], r.Values[from:to])
	clear(r.Values[from:to])
	for i := from; i < min(to, len(r.Facts)); i++ {
		taken.SetFact(i, r.Facts[i])
		r.Facts[i] = Fact{}
	}
	return taken
}

// takeDeclared moves a table out of the grid, with the columns and rows that adjoin it: not every program extends a table as it adds them.
func (g Grid) takeDeclared(d Declared, all []Declared) Grid {
	part, area := Grid{title: d.Name, headed: d.Headed}, d.Area
	isFree := func(cells formula.Area) bool {
		return !slices.ContainsFunc(all, func(other Declared) bool { return other != d && other.Area.Overlaps(cells) })
	}
	first, _ := slices.BinarySearchFunc(g.Rows, area.From.Row, func(row Row, number int) int { return row.Number - number })
	if first == len(g.Rows) || area.From.Column < 1 || area.To.Column < area.From.Column {
		return part
	}
	adjoins := func(column int) bool {
		at := formula.Ref{Row: area.From.Row, Column: column}
		return column > 0 && g.Rows[first].at(column-1).Kind != formula.Empty && isFree(formula.Area{From: at, To: at})
	}
	for adjoins(area.From.Column - 1) {
		area.From.Column--
	}
	for adjoins(area.To.Column + 1) {
		area.To.Column++
	}
	for _, row := range g.Rows[first:] {
		if row.Number > area.To.Row {
			below := area
			below.From.Row, below.To.Row = row.Number, row.Number
			cells := Row{Values: row.Values[min(area.From.Column-1, len(row.Values)):min(area.To.Column, len(row.Values))]}
			if row.Number > area.To.Row+1 || !isFree(below) || cells.allWords() && cells.filled() < 2 {
				break
			}
			area.To.Row++
		}
		taken := row.take(area.From.Column-1, area.To.Column)
		if taken.filled() == 0 {
			continue
		}
		if d.Totalled && row.Number == d.Area.To.Row {
			taken.SetFact(taken.first(), Fact{Summary: formula.Sum})
		}
		part.Rows = append(part.Rows, taken)
	}
	return part
}

// splitColumns divides rows at each empty column that has a table of its own on either side.
func splitColumns(rows []Row) [][]Row {
	if parts := splitAdjoining(rows); parts != nil {
		return parts
	}
	used := map[int]bool{}
	for _, row := range rows {
		for i, v := range row.Values {
			if v.Kind != formula.Empty && !used[i] {
				used[i] = true
			}
		}
	}
	var parts [][]Row
	columns, from := slices.Sorted(maps.Keys(used)), 0
	for i := 1; i < len(columns); i++ {
		end := i
		for end+1 < len(columns) && columns[i] > columns[i-1]+1 && columns[end+1] == columns[end]+1 {
			end++
		}
		if end == i || !standApart(outline(rows, from, columns[i]), outline(rows, columns[i], columns[end]+1)) {
			continue
		}
		var left []Row
		for _, row := range rows {
			if taken := row.take(from, columns[i]); taken.filled() > 0 {
				left = append(left, taken)
			}
		}
		parts, from = append(parts, left), columns[i]
	}
	return append(parts, slices.DeleteFunc(rows, func(row Row) bool { return row.filled() == 0 }))
}

// splitAdjoining divides rows whose whole header stands several times side by side, with no column between. Otherwise it returns nil.
func splitAdjoining(rows []Row) (parts [][]Row) {
	at := slices.IndexFunc(rows[:min(len(rows), maxNoteRows)], func(row Row) bool { return row.filled() > 3 })
	if at < 0 || !rows[at].allWords() || slices.ContainsFunc(rows[:at], func(row Row) bool { return row.filled() > 1 }) {
		return nil
	}
	from, to := rows[at].first(), rows[at].extent()
	header := rows[at].Values[from:to]
	width := slices.Index(header[1:], header[0]) + 1
	if width < 2 || len(header)%width != 0 || rows[at].filled() < len(header) || !slices.Equal(header[width:], header[:len(header)-width]) ||
		slices.ContainsFunc(rows[at:], func(row Row) bool { return row.first() < from || row.extent() > to }) {
		return nil
	}
	for ; from < to; from += width {
		var part []Row
		for _, row := range rows {
			if taken := row.take(from, from+width); taken.filled() > 0 {
				part = append(part, taken)
			}
		}
		parts = append(parts, part)
	}
	return parts
}

// outline returns the rows that have two values or more between two indexes, cut to those columns.
func outline(rows []Row, from, to int) (cut []Row) {
	for _, row := range rows {
		if row.Values = row.Values[min(from, len(row.Values)):min(to, len(row.Values))]; row.filled() > 1 {
			cut = append(cut, row)
		}
	}
	return cut
}

// standApart tells two tables from one with a column for spacing. The right one has labels of its own
// and no holes, and it repeats a heading of the left one or covers other rows.
func standApart(left, right []Row) bool {
	if len(left) < 3 || len(right) < 3 {
		return false
	}
	last := right[len(right)-1]
	labelled := countRows(right[1:], func(row Row) bool {
		label := row.Values[0]
		_, isDate := ParseDate(label.Text, "")
		return label.Kind == formula.Text && !isPlaceholder(label.Text) && (isDate || !isFigure(label)) && !row.allWords()
	})
	if 2*labelled < len(right) || last.Number-right[0].Number > len(right)+1 {
		return false
	}
	repeats := slices.Contains(left[0].Values, right[0].Values[0])
	return repeats || right[0].Number != left[0].Number || last.Number != left[len(left)-1].Number
}

// splitRows divides rows where a new header follows a table's figures.
func splitRows(rows []Row) (parts [][]Row) {
	var header Row
	from, figures := 0, 0
	for i, row := range rows {
		if row.filled() < 2 {
			continue
		}
		if !isHeading(rows[i:], header) {
			if header.Number > 0 && !row.allWords() {
				figures++
			}
			continue
		}
		repeated := slices.Equal(row.Values[:row.extent()], header.Values[:header.extent()])
		// One row under a header is as likely to be a title's second line, unless that header is as wide as a table.
		start, ok := tableStart(rows[:i+1], repeated, !repeated && namesFigures(row, rows[i+1]))
		if !ok && repeated && startsAnew(rows[from:i], rows[i:]) {
			start, ok = i, true
		}
		if ok && start > from && (figures > 1 || figures == 1 && (repeated || header.filled() > 2)) {
			parts, from = append(parts, rows[from:start:start]), start
		} else if figures > 1 {
			continue
		}
		header, figures = row, 0
	}
	return append(parts, rows[from:])
}

// startsAnew tells a second table under the same header from the next page of one. It stands
// apart from rows that would fill no page, or it goes through the same labels again.
func startsAnew(above, below []Row) bool {
	header, last := below[0], above[len(above)-1]
	if len(above) < minPageRows && header.Number-last.Number > below[1].Number-header.Number {
		return true
	}
	labels := map[formula.Value]bool{}
	for _, row := range above {
		label := row.at(header.first())
		if labels[label] {
			return false
		}
		labels[label] = true
	}
	next := below[1:min(len(below), len(above))]
	return len(next) > 1 && 2*countRows(next, func(row Row) bool { return labels[row.at(header.first())] }) > len(next)
}

// isHeading reports whether the first row has a word above each figure of the row below it. A year
// counts as a word in the first header, and where the former header has one.
func isHeading(rows []Row, former Row) bool {
	row := rows[0]
	for i, v := range row.Values {
		if isFigure(v) && (i == row.first() || !isYear(v) || former.Number > 0 && !isYear(former.at(i))) {
			return false
		}
	}
	// A row of units, or a section's name, may come between.
	for _, next := range rows[1:min(len(rows), 3)] {
		if !next.allWords() {
			for i, v := range next.Values {
				if heading := row.at(i); i > next.first() && isFigure(v) && (heading.Kind == formula.Empty || isPlaceholder(heading.Text)) {
					return false
				}
			}
			return true
		}
	}
	return false
}

// namesFigures reports whether a row has different words above several figures, unlike a row that says "pending".
func namesFigures(row, next Row) bool {
	headings := map[string]bool{}
	for i, v := range next.Values {
		if i > next.first() && isFigure(v) {
			headings[row.at(i).Text] = true
		}
	}
	return len(headings) > 1
}

func isYear(v formula.Value) bool {
	n, ok := ParseNumber(v.String(), Point)
	return ok && n.Value == math.Trunc(n.Value) && n.Value > 1900 && n.Value < 2100
}

// tableStart returns where the table whose header is the last row begins, with its title. It is false if nothing
// sets it apart from the rows above: a header that is merely repeated, as on each page of a report, starts no table.
func tableStart(rows []Row, repeated, certain bool) (start int, ok bool) {
	header := len(rows) - 1
	title := header
	for title > 1 && header-title < maxNoteRows {
		above := rows[title-1]
		if above.filled() >= rows[header].filled() || !above.allWords() && (above.filled() > 1 || !isYear(above.Values[above.first()])) {
			break
		}
		title--
	}
	if title < 2 {
		return 0, false
	}
	if label, _ := rows[title-1].label(); label == onlyTotal || repeated {
		return title, label == onlyTotal || title < header
	}
	usualStep := rows[title-1].Number - rows[title-2].Number
	for start = title; start <= header; start++ {
		if rows[start].Number-rows[start-1].Number > min(usualStep, rows[1].Number-rows[0].Number) {
			return start, true
		}
	}
	return title, certain
}
