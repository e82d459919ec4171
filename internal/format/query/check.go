package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/table"
)

const askAboutRows = `: look at them, ask if you cannot tell, and pass doubtful_rows "drop" or "keep"`

// check refuses a statement whose result over a table could be wrong. Otherwise it
// returns what the model must know about the table, and about the columns that the statement names.
func check(s statement, p part) (notes []string, err error) {
	if p.refusal != nil {
		return nil, p.refusal
	}
	for _, note := range p.Notes {
		notes = append(notes, p.name+": "+note)
	}
	for i, column := range p.Columns {
		named := s.mentions(column.Name)
		if named {
			if err := checkColumn(s, p.Table, i); err != nil {
				return nil, fmt.Errorf("the column %s %w", quoted(column.Name), err)
			}
		}
		switch {
		case column.Ambiguity != "" && s.hasStar:
			notes = append(notes, fmt.Sprintf("%s.%s is left as text: %s", p.name, column.Name, column.Ambiguity))
		case column.Note != "" && named:
			notes = append(notes, fmt.Sprintf("%s.%s: %s", p.name, column.Name, column.Note))
		}
	}
	switch {
	case p.Ambiguity != "" && s.computes:
		return nil, errors.New(p.Ambiguity + askAboutRows + "; a plain SELECT * lists them")
	case p.Ambiguity != "":
		notes = append(notes, p.name+": "+p.Ambiguity)
	}
	return notes, nil
}

// checkColumn returns an error that goes on from the column's name.
func checkColumn(s statement, t *table.Table, i int) error {
	column := t.Columns[i]
	uses := s.uses[strings.ToLower(column.Name)]
	// A statement with one of these words has seen to the odd values.
	guarded := s.mentionsAny("typeof", "glob") || column.Type == table.Texts && s.mentionsAny("cast", "substr", "replace")
	switch {
	case column.Ambiguity != "":
		return fmt.Errorf("is ambiguous: %s", column.Ambiguity)
	case column.Mixed != nil && !separatesUnits(s, column.Mixed, uses):
		return fmt.Errorf("cannot be used alone, since %s", column.Mixed)
	case !guarded && column.Unordered && (uses&ranked != 0 || uses != 0 && column.Type == table.Numbers):
		return fmt.Errorf("would give a wrong result, since %s", column.Note)
	case column.Type != table.Numbers && uses&(summed|multiplied) != 0:
		if r := slices.IndexFunc(t.Rows, func(row table.Row) bool { return row.Values[i].Kind != formula.Empty }); r >= 0 {
			return fmt.Errorf("does not hold numbers, but text such as %.40q: make numbers of it first, as with replace(), cast() or unixepoch()", t.Rows[r].Values[i].String())
		}
	case !s.mentionsAny("replace", "strftime"):
		for _, text := range s.texts[strings.ToLower(column.Name)] {
			if written := asStored(text, t, i); written != "" {
				return fmt.Errorf("holds its values in a form that never equals %.40q: write %s", text, written)
			}
		}
	}
	return nil
}

// asStored rewrites a statement's text that is an amount or a day in another form than the column's. Otherwise it returns "".
func asStored(text string, t *table.Table, i int) string {
	const compactDay = "20060102"
	column := t.Columns[i]
	if n, ok := table.ParseQuantity(text, table.Point); ok && column.Unit != "" && n.Unit == column.Unit {
		return fmt.Sprint(n.Value)
	}
	day, isDay := table.ParseDate(text, table.DayFirst)
	if !isDay {
		day, isDay = table.ParseDate(text, table.MonthFirst)
	}
	isOther := func(row table.Row) bool {
		_, err := time.Parse(compactDay, row.Values[i].String())
		return err != nil && row.Values[i].Kind != formula.Empty
	}
	switch {
	case isDay && column.Type == table.Dates && !strings.HasPrefix(text, day.Format(time.DateOnly)):
		return "it as 'YYYY-MM-DD'"
	case isDay && column.Type == table.Numbers && !slices.ContainsFunc(t.Rows, isOther):
		return day.Format(compactDay)
	}
	return ""
}

// separatesUnits reports whether each number in the result has one unit, and that can be told.
func separatesUnits(s statement, mixed *table.MixedUnits, uses use) bool {
	switch {
	case uses == multiplied && mixed.Measures:
		return true
	case uses == 0:
		return mixed.InFile || s.hasStar || s.mentions(mixed.Column)
	}
	return s.mentions(mixed.Column) && (!s.mentionsAny("sum", "total", "avg", "min", "max") || s.mentionsAny("group", "where", "case", "iif", "partition", "join"))
}
