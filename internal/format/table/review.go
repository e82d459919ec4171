package table

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/width"

	"skillgate/internal/format/formula"
	"skillgate/internal/text/lazyregexp"
	"skillgate/internal/text/plaintext"
)

// maxListedValues is how many values, or spellings of one, a note names.
const maxListedValues = 5

// review finds what could make a result over the rows that are left wrong.
func (t *Table) review() {
	count := len(t.Columns)
	for i := range count {
		switch t.Columns[i].Type {
		case Numbers:
			t.reviewNumbers(i)
			t.reviewUnits(i)
		case Dates:
			t.reviewDates(i)
		case Texts:
			if !t.reviewStamps(i) {
				t.reviewSpellings(i)
				t.reviewOrder(i)
			}
		}
		if r := slices.IndexFunc(t.Rows, func(row Row) bool { return row.Values[i].Kind == formula.Unknown }); r >= 0 {
			t.Columns[i].Ambiguity = fmt.Sprintf("row %d has a formula whose value is not in the file: compute it in SQL from the other columns, "+
				"or have office_convert save the file as .xlsx, which computes it", t.Rows[r].Number)
		}
	}
	for i := range count {
		if t.Columns[i].Type == Texts {
			t.reviewUnitColumn(i)
		}
	}
	t.reviewGaps()
	t.markRows("hidden_row", "that the sheet hides, as a filter does,", func(row Row) bool { return row.Hidden })
	t.markRows("struck_row", "with a cell that is struck out", func(row Row) bool {
		return slices.ContainsFunc(row.Facts, func(fact Fact) bool { return fact.Struck })
	})
}

// addColumn adds one that the file does not have, and returns its name.
func (t *Table) addColumn(name string, kind Type, value func(Row) formula.Value) string {
	name = t.names.Take(name)
	t.Columns = append(t.Columns, Column{Name: name, Type: kind})
	for i, row := range t.Rows {
		t.Rows[i].Values = append(t.Rows[i].Values, value(row))
	}
	return name
}

// markRows adds a column that is 1 for the rows that a person may not count, if there are any.
func (t *Table) markRows(column, which string, isMarked func(Row) bool) {
	var marked []Row
	for _, row := range t.Rows {
		if isMarked(row) {
			marked = append(marked, row)
		}
	}
	if len(marked) == 0 {
		return
	}
	name := t.addColumn(column, Numbers, func(row Row) formula.Value {
		if isMarked(row) {
			return formula.Value{Kind: formula.Number, Number: 1}
		}
		return formula.Value{Kind: formula.Number}
	})
	t.note("%d row(s) %s are counted too: %s; WHERE %s = 0 leaves them out", len(marked), which, listRows(marked), name)
}

// accept waives the doubts about the named columns.
func (t *Table) accept(names []string) {
	for i := range t.Columns {
		column := &t.Columns[i]
		if !slices.ContainsFunc(names, func(name string) bool { return strings.EqualFold(name, column.Name) }) {
			continue
		}
		if column.Mixed != nil && column.Mixed.InFile {
			column.Mixed = nil
		}
		if odd := t.nonNumbers(i); column.Type == Numbers && len(odd) > 0 {
			column.Note = fmt.Sprintf("%d value(s) that are not numbers are left out, such as %s", len(odd), quote(odd[0], i))
			for _, row := range odd {
				row.Values[i] = formula.Value{}
			}
		}
		column.Unordered, column.Shortened = column.Unordered && column.Type == Dates, ""
	}
}

func (t *Table) nonNumbers(i int) (rows []*Row) {
	for r, row := range t.Rows {
		if kind := row.Values[i].Kind; kind == formula.Text || kind == formula.Error || kind == formula.Bool {
			rows = append(rows, &t.Rows[r])
		}
	}
	return rows
}

// reviewNumbers looks for text among numbers. SQLite would add "5 or 6" as 5 and "five" as 0, and rank both above any number.
func (t *Table) reviewNumbers(i int) {
	odd := t.nonNumbers(i)
	if len(odd) == 0 {
		return
	}
	var examples []string
	for _, row := range odd[:min(len(odd), maxListedValues)] {
		examples = append(examples, quote(row, i))
	}
	t.Columns[i].Unordered = true
	t.Columns[i].Note = fmt.Sprintf("%d value(s) are not numbers, such as %s: give them their numbers with CASE and typeof(), or %s to leave them out",
		len(odd), strings.Join(examples, ", "), passAccept(t.Columns[i].Name))
}

func passAccept(column string) string { return fmt.Sprintf("pass accept_columns [%q]", column) }

// reviewDates gives all of a column's dates one form: with their times, unless all are at midnight.
func (t *Table) reviewDates(i int) {
	const midnight = " 00:00:00"
	column, timed := &t.Columns[i], false
	var dates []*formula.Value
	for _, row := range t.Rows {
		v := &row.Values[i]
		switch _, err := time.Parse(time.DateTime, v.Text); {
		case err == nil: // as readDates wrote it
			dates, timed = append(dates, v), timed || !strings.HasSuffix(v.Text, midnight)
		case isPlaceholder(v.Text):
			*v = formula.Value{}
		case v.Kind != formula.Empty && !column.Unordered:
			column.Unordered = true
			column.Note = fmt.Sprintf("%s is not a date: keep to %q GLOB '[12]???-*'", quote(&row, i), column.Name)
		}
	}
	for _, v := range dates {
		if !timed {
			v.Text = strings.TrimSuffix(v.Text, midnight)
		}
	}
}

var (
	// leadingNumber matches the start of 9:15, 5 boxes or 1.2k, and of 2024-9 or 2024年9月 with the year.
	leadingNumber = lazyregexp.New(`^(?:(?:19|20)\d\d[-/.年])?\d+`)
	// yearLast matches a date in a form that ParseDate lacks, such as 1. März 2024, Q1 2024 or Monday, May 6, 2024.
	yearLast = lazyregexp.New(`(?i)^(?:\d\d?\b|[qh]\d\b|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|mon|tue|wed|thu|fri|sat|sun)\pL{0,6}\b).{0,20}\b(?:19|20)\d\d\b`)
	// shortMonth matches Jan-24 and Q1 '24.
	shortMonth = lazyregexp.New(`(?i)^(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec|q[1-4])[-./ ']{1,2}\d\d?$`)
)

// reviewOrder finds a column of texts that stand for dates, times or amounts, and would be sorted by their letters.
func (t *Table) reviewOrder(i int) {
	var odd *Row
	length := 0
	for r, row := range t.Rows {
		text := row.Values[i].Text
		if text == "" || isPlaceholder(text) {
			continue
		}
		number, isDate := leadingNumber().FindString(text), yearLast().MatchString(text) || shortMonth().MatchString(text)
		if number == "" && !isDate {
			return
		} else if length = cmp.Or(length, len(number)); isDate || len(number) != length {
			odd = cmp.Or(odd, &t.Rows[r])
		}
	}
	if column := &t.Columns[i]; odd != nil && !column.Unordered {
		column.Unordered = true
		column.Note = fmt.Sprintf("values such as %s are text, and compare letter by letter, so 10 comes before 9: convert them with cast() or substr(), or %s if that order is meant",
			quote(odd, i), passAccept(column.Name))
	}
}

// reviewGaps finds a first column that may name each group only in its first row.
func (t *Table) reviewGaps() {
	isGap := func(row Row) bool {
		return row.Values[0].Kind == formula.Empty || slices.Contains([]string{"〃", `"`, "同上", "ditto"}, row.Values[0].Text)
	}
	if r := slices.IndexFunc(t.Rows, isGap); r > 0 && t.Columns[0].Type != Numbers && t.Columns[0].Note == "" {
		t.Columns[0].Note = fmt.Sprintf("%d row(s), from row %d on, have no value of their own here: if they go on from the row above, a filter or a group by this column misses them",
			countRows(t.Rows, isGap), t.Rows[r].Number)
	}
}

// Fold makes texts equal that differ only in letter case, in the width of their letters, in spacing, in invisible marks or in a final full stop.
func Fold(text string) string {
	text = strings.Map(func(r rune) rune {
		if r > unicode.MaxASCII && unicode.Is(unicode.Cf, r) {
			return -1
		}
		return r
	}, text)
	text = plaintext.OneLine(strings.ToLower(norm.NFC.String(width.Fold.String(strings.TrimRight(text, ".。")))))
	// A Chinese name of two characters is often spread out to the width of three.
	if !strings.ContainsFunc(text, func(r rune) bool { return r != ' ' && !unicode.Is(unicode.Han, r) }) {
		return strings.ReplaceAll(text, " ", "")
	}
	return text
}

// reviewSpellings finds values such as East and EAST. They count as one, unless they have digits, as codes do.
func (t *Table) reviewSpellings(i int) {
	spellings, seen := map[string][]string{}, map[string]bool{}
	var varied []string
	for _, row := range t.Rows {
		if text := row.Values[i].Text; text != "" && len(text) <= maxLabelBytes && !seen[text] {
			key := Fold(text)
			if seen[text], spellings[key] = true, append(spellings[key], text); len(spellings[key]) == 2 {
				varied = append(varied, key)
			}
		}
	}
	if len(varied) == 0 {
		return
	}
	var lists []string
	for _, key := range varied[:min(len(varied), maxListedValues)] {
		lists = append(lists, strings.Join(spellings[key][:min(len(spellings[key]), maxListedValues)], " / "))
	}
	column, outcome := &t.Columns[i], "each counts as one value, unless you write COLLATE BINARY"
	if column.Folded = !slices.ContainsFunc(varied, func(key string) bool { return strings.ContainsFunc(key, unicode.IsDigit) }); !column.Folded {
		outcome = "they may be codes, and count as different unless you write COLLATE FOLD"
	}
	column.Note = cmp.Or(column.Note, fmt.Sprintf("%d value(s) are spelled in several ways (%s): %s", len(varied), strings.Join(lists, "; "), outcome))
}
