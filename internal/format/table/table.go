// Package table reads tables as people save them: it finds the header under a
// title, reads numbers and dates however they are spelled, and leaves out totals.
// What it had to decide goes into notes, and what it cannot decide into an Ambiguity.
package table

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"

	"skillgate/internal/format/formula"
	"skillgate/internal/text/plaintext"
)

const (
	// headerRows is how many rows at the top are looked at to find the header.
	headerRows = 60
	// maxNoteRows is the most rows of a block that is taken for a title or a footer.
	maxNoteRows = 10
	// maxUnitBytes allows for "(EUR 000)" and "（万元）".
	maxUnitBytes = 12
	// A table's title is taken from so many rows, and cut to so many letters.
	titleRows, maxTitleRunes = 2, 120
)

// ErrEmpty is a grid without a value.
var ErrEmpty = errors.New("it is empty")

// Options settle what a file leaves open.
type Options struct {
	Decimal Mark
	Dates   DateOrder
	// KeepTotals keeps the rows that sum up others.
	KeepTotals bool
	// Doubtful says what to do with rows that may be either totals or data.
	Doubtful Ruling
	// Accepted names the columns whose doubts are waived: texts among numbers are left out,
	// other texts compare by their letters, shortened numbers are exact, and a column of units is not theirs.
	Accepted []string
	// Labelled leaves the first column as it is written.
	Labelled bool
}

// Table has a value for each column in each row. A date is Text, as in 2024-02-01.
type Table struct {
	Columns []Column
	Rows    []Row
	// Title is the table's name in the file, or the text above its header.
	Title string
	Notes []string
	// Ambiguity names rows that may be totals, and which are kept. Until it is ruled on, no sum can be trusted.
	Ambiguity string

	names Names
}

// Type is what a column mostly holds.
type Type string

// The types.
const (
	Numbers Type = "number"
	Dates   Type = "date"
	Texts   Type = "text"
)

// Column is one column of a table.
type Column struct {
	Name string
	Type Type
	// Unit is the currency, measure or percent sign of its numbers, unless those are Mixed.
	Unit  string
	Mixed *MixedUnits
	// Note says what may make a sum or an order over the column wrong.
	Note string
	// Unordered says that the Note is of values that would spoil a comparison or a sum.
	Unordered bool
	// Zoned says that it holds times of a zone other than UTC.
	Zoned bool
	// Shortened says why its numbers, if they are ids, cannot be told apart.
	Shortened string
	// Folded says that its texts are to be compared by Fold.
	Folded bool
	// Ambiguity says why its values, which are left as text, cannot be computed with.
	Ambiguity string
}

// Read finds the table in a grid, whose rows it takes over.
func Read(grid Grid, options Options) (*Table, error) {
	rows := slices.DeleteFunc(grid.Rows, func(row Row) bool { return row.filled() == 0 })
	if len(rows) == 0 {
		return nil, ErrEmpty
	}
	t := &Table{Rows: rows[1:], Title: grid.title, names: Names{}}
	header := rows[0]
	if !grid.headed {
		header = t.cutHeader(rows)
		t.dropAside(header, grid.Separator)
	}
	t.Notes = append(t.Notes, grid.notes...)
	if err := t.nameColumns(header, grid.Separator); err != nil {
		return nil, err
	}
	t.typeColumns(grid.Separator, options)
	if !options.KeepTotals {
		t.dropTotals(options.Doubtful)
	}
	t.review()
	t.accept(options.Accepted)
	return t, nil
}

// cutHeader returns the header, and keeps only the rows between it and any remarks.
func (t *Table) cutHeader(rows []Row) Row {
	first, twoRows := twoRowHeader(rows, findHeader(rows))
	header := rows[first]
	if t.Rows = rows[first+1:]; first > 0 {
		t.Title = cmp.Or(t.Title, title(rows[:first]))
		t.note("row %d is the header, and the %d above it are left out", header.Number, first)
	}
	t.dropPrinted()
	if twoRows && len(t.Rows) > 0 && t.Rows[0].Number == header.Number+1 {
		header, t.Rows = joinHeader(header, t.Rows[0]), t.Rows[1:]
		t.note("row %d is the header's second row", header.Number)
	} else if len(t.Rows) > 0 && isData(header, t.Rows[0]) {
		t.Rows, t.Notes = rows[first:], nil
		t.note("row %d, where the table starts, looks like data, so the columns are named by letters", header.Number)
		header = Row{Values: make([]formula.Value, len(header.Values))}
	}
	if len(t.Rows) > 1 && isUnits(t.Rows[0], t.Rows[1]) {
		t.note("row %d has only units, and is left out", t.Rows[0].Number)
		t.Rows = t.Rows[1:]
	}
	t.dropFooter(header)
	return header
}

// dropAside leaves out a few cells that stand to the right of the table, past an empty column and under no heading, such as its sum.
func (t *Table) dropAside(header Row, separator rune) {
	gap := header.extent()
	isWider := func(row Row) bool { return row.extent() > gap }
	count := countRows(t.Rows, isWider)
	// In CSV, fields past the header's last come from a separator within a value.
	if separator != 0 && len(header.Values) == gap || header.filled() < 2 || count == 0 || count > maxNoteRows ||
		slices.ContainsFunc(t.Rows, func(row Row) bool { return row.at(gap).Kind != formula.Empty }) {
		return
	}
	var aside []Row
	for _, row := range t.Rows {
		if isWider(row) {
			aside = append(aside, row.take(gap, len(row.Values)))
		}
	}
	t.Rows = slices.DeleteFunc(t.Rows, func(row Row) bool { return row.filled() == 0 })
	t.note("cells beside the table are left out, in %s: files_read shows them", listRows(aside))
}

// title joins the texts of the rows that are nearest to the header.
func title(above []Row) string {
	var texts []string
	for _, row := range above[max(len(above)-titleRows, 0):] {
		for _, v := range row.Values {
			texts = append(texts, v.String())
		}
	}
	return plaintext.Cut(plaintext.OneLine(strings.Join(texts, " ")), maxTitleRunes)
}

func (t *Table) note(format string, args ...any) {
	t.Notes = append(t.Notes, fmt.Sprintf(format, args...))
}

func (r Row) filled() (count int) {
	for _, v := range r.Values {
		if v.Kind != formula.Empty {
			count++
		}
	}
	return count
}

// extent is the number of the last column that has a value.
func (r Row) extent() int {
	n := len(r.Values)
	for n > 0 && r.Values[n-1].Kind == formula.Empty {
		n--
	}
	return n
}

func (r Row) allWords() bool { return !slices.ContainsFunc(r.Values, isFigure) }

// isFigure reports whether a value reads as a number or a date.
func isFigure(v formula.Value) bool {
	if v.Kind == formula.Number || !strings.ContainsFunc(v.Text, unicode.IsDigit) {
		return v.Kind == formula.Number
	}
	_, withPoint := ParseQuantity(v.Text, Point)
	_, withComma := ParseQuantity(v.Text, Comma)
	_, isDate := ParseDate(v.Text, "")
	return withPoint || withComma || isDate
}

func median(rows []Row, measure func(Row) int) int {
	measures := make([]int, len(rows))
	for i, row := range rows {
		measures[i] = measure(row)
	}
	slices.Sort(measures)
	return measures[len(measures)/2]
}

// isData reports whether a would-be header has numbers just where the next row
// has. Years, and numbers that count up as months do, can be headings.
func isData(header, next Row) bool {
	found, last := false, math.NaN()
	for i, v := range header.Values[:min(len(header.Values), len(next.Values))] {
		if isFigure(v) != isFigure(next.Values[i]) {
			return false
		}
		if n, ok := ParseNumber(v.String(), Point); ok {
			found = !isYear(v) && n.Value != last+1 || found && n.Value != last+1
			last = n.Value
		}
	}
	return found
}

// isUnits reports whether a row has nothing but short words above the next row's figures, and no label of its own.
func isUnits(row, next Row) bool {
	named := false
	for i, v := range row.Values {
		if v.Kind != formula.Empty && (v.Kind != formula.Text || len(v.Text) > maxUnitBytes || isFigure(v) || !isFigure(next.at(i))) {
			return false
		}
		named = named || v.Kind == formula.Text && !isPlaceholder(v.Text)
	}
	return named && row.at(0).Kind == formula.Empty && next.at(0).Kind != formula.Empty
}

// dropFooter leaves out repeated headers, and remarks below the table.
func (t *Table) dropFooter(header Row) {
	count := len(t.Rows)
	if header.filled() > 1 {
		t.Rows = slices.DeleteFunc(t.Rows, func(row Row) bool { return slices.Equal(row.Values[:row.extent()], header.Values[:header.extent()]) })
	}
	if count > len(t.Rows) {
		t.note("%d row(s) that repeat the header are left out", count-len(t.Rows))
	}
	for i := len(t.Rows) - 1; i > 0 && i >= len(t.Rows)-maxNoteRows && header.filled() > 1 && t.Rows[i].filled() == 1 && t.Rows[i].allWords(); i-- {
		if t.Rows[i].Number > t.Rows[i-1].Number+1 && t.Rows[i-1].filled() > 1 {
			t.note("the remarks from row %d on are left out", t.Rows[i].Number)
			t.Rows = t.Rows[:i]
			return
		}
	}
}

// nameColumns gives each column with a heading or a value a name of its own, and drops the others.
func (t *Table) nameColumns(header Row, separator rune) error {
	used := map[int]bool{}
	for _, row := range append([]Row{header}, t.Rows...) {
		if separator != 0 && row.extent() > len(header.Values) {
			return fmt.Errorf("row %d has %d fields, but the header has %d: a value with %q in it, such as a number, must be in quotation marks",
				row.Number, row.extent(), len(header.Values), separator)
		}
		for i, v := range row.Values {
			if v.Kind != formula.Empty && !used[i] {
				used[i] = true
			}
		}
	}
	kept := slices.Sorted(maps.Keys(used))
	for _, i := range kept {
		heading := plaintext.OneLine(header.at(i).String())
		t.Columns = append(t.Columns, Column{Name: t.names.Take(cmp.Or(heading, formula.ColumnName(i+1))), Type: Texts})
	}
	for n, row := range t.Rows {
		values := slices.Grow(row.Values[:0], len(kept))
		for _, i := range kept {
			values = append(values, row.at(i))
		}
		t.Rows[n].Values, t.Rows[n].Facts = values, nil
		for column, i := range kept {
			t.Rows[n].SetFact(column, row.fact(i))
		}
	}
	return nil
}

func (r Row) at(column int) formula.Value {
	if column < len(r.Values) {
		return r.Values[column]
	}
	return formula.Value{}
}

// Names hands out names that differ in more than letter case.
type Names map[string]bool

// Take returns the name, with _2, _3 and so on added if it is taken.
func (n Names) Take(name string) string {
	free := name
	for i := 2; n[strings.ToLower(free)]; i++ {
		free = fmt.Sprintf("%s_%d", name, i)
	}
	n[strings.ToLower(free)] = true
	return free
}
