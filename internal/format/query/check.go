package query

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/table"
	"skillgate/internal/text/lazyregexp"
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
		case column.Shortened != "" && s.tellsApart(column.Name):
			return nil, fmt.Errorf("the column %s would give a wrong result, since %s", quoted(column.Name), column.Shortened)
		case column.Shortened != "" && (named || s.hasStar):
			notes = append(notes, fmt.Sprintf("%s.%s: %s", p.name, column.Name, column.Shortened))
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
	first := firstValue(t, i)
	stamp, _ := table.ParseStamp(first.Text)
	switch {
	case column.Ambiguity != "":
		return fmt.Errorf("is ambiguous: %s", column.Ambiguity)
	case uses&tested != 0 && first.Kind != formula.Empty && column.Type == table.Texts && !slices.ContainsFunc(t.Rows, func(row table.Row) bool { return hasDigit(row.Values[i]) }):
		return fmt.Errorf("holds text such as %.40q, which is neither true nor false: compare it with such a text", first.String())
	case uses&dated != 0 && first.Kind != formula.Empty && column.Type != table.Dates && !isoStart().MatchString(first.String()) && !s.mentionsAny("unixepoch", "auto"):
		return fmt.Errorf("holds values such as %.40q, which functions of dates cannot read: make 'YYYY-MM-DD' of them with substr(), under another name, or add 'unixepoch' for seconds", first.String())
	case uses&dated != 0 && stamp.HasNamedZone():
		return fmt.Errorf("holds times such as %.40q, whose zone functions of dates cannot read: "+
			"give them substr(%s, 1, 19) for the time as it is written, or an offset with replace()", first.String(), quoted(column.Name))
	case uses&clocked != 0 && column.Zoned && !s.mentionsAny("utc", "%s"):
		return fmt.Errorf("holds times such as %.40q, whose day and hour date() and strftime() would change: "+
			"give them substr(%s, 1, 19) for the time as it is written, or add the modifier 'utc' for that in UTC", first.String(), quoted(column.Name))
	case column.Mixed != nil && !separatesUnits(s, column.Mixed, uses):
		return fmt.Errorf("cannot be used alone, since %s", column.Mixed)
	case !guarded && column.Unordered && (uses&ranked != 0 || uses != 0 && column.Type == table.Numbers):
		return fmt.Errorf("would give a wrong result, since %s", column.Note)
	case column.Type != table.Numbers && uses&(summed|multiplied) != 0:
		if first.Kind != formula.Empty {
			return fmt.Errorf("does not hold numbers, but text such as %.40q: make numbers of it first, as with replace(), cast() or unixepoch()", first.String())
		}
	case !s.mentionsAny("replace", "strftime", "unixepoch"):
		for _, text := range s.texts[strings.ToLower(column.Name)] {
			if uses&dated != 0 && strings.Contains(text, "%") { // it is a pattern for what date() gives
				continue
			}
			if written := asStored(text, t, i); written != "" {
				return fmt.Errorf("holds its values in a form that never equals %.40q: write %s", text, written)
			}
		}
	}
	return nil
}

// isoStart matches the days and times that SQLite reads.
var isoStart = lazyregexp.New(`^(\d{4}-\d\d-\d\d|\d\d:\d\d)`)

func firstValue(t *table.Table, i int) formula.Value {
	if r := slices.IndexFunc(t.Rows, func(row table.Row) bool { return row.Values[i].Kind != formula.Empty }); r >= 0 {
		return t.Rows[r].Values[i]
	}
	return formula.Value{}
}

func hasDigit(v formula.Value) bool { return strings.ContainsFunc(v.String(), unicode.IsDigit) }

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
	_, hasStamps := table.ParseStamp(firstValue(t, i).Text)
	switch {
	case isDay && (column.Type == table.Dates || hasStamps) && !strings.HasPrefix(text, day.Format(time.DateOnly)):
		return "it as 'YYYY-MM-DD'"
	case hasStamps && strings.Contains(text, "%") && !anyHolds(t, i, strings.TrimPrefix(zoneInPattern().FindString(strings.ToUpper(text)+"\n"), "%")):
		return fmt.Sprintf("its time and zone as in %q", firstValue(t, i).Text)
	case isDay && column.Type == table.Numbers && !slices.ContainsFunc(t.Rows, isOther):
		return day.Format(compactDay)
	case isDay && column.Type == table.Numbers && firstValue(t, i).Number > 1e9:
		return "it with unixepoch(), times 1000 if the column counts milliseconds"
	}
	return ""
}

// zoneInPattern matches where a pattern of LIKE names a zone, which reading may have spelled anew, and put seconds before.
var zoneInPattern = lazyregexp.New(`\d\d:\d\d ?[A-Z+-]+|[A-Z]{3,}|[+-]\d{4}| [+-]\d\d|%[+-]\d\d\n`)

// anyHolds reports whether a column has a value with some text in it. A line break stands for the value's end.
func anyHolds(t *table.Table, i int, upperCase string) bool {
	return slices.ContainsFunc(t.Rows, func(row table.Row) bool { return strings.Contains(strings.ToUpper(row.Values[i].Text)+"\n", upperCase) })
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
