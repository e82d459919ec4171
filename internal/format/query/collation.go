package query

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"modernc.org/sqlite"

	"skillgate/internal/format/table"
)

// registerCollations adds FOLD and DAY to SQLite, and letter case beyond ASCII. It is called in the job's process only.
var registerCollations = sync.OnceValue(func() error {
	folded := map[string]string{}
	fold := func(text string) string {
		key, ok := folded[text]
		if !ok {
			key = table.Fold(text)
			folded[strings.Clone(text)] = strings.Clone(key)
		}
		return key
	}
	stamps := map[string]*table.Stamp{}
	stamp := func(text string) *table.Stamp {
		known, ok := stamps[text]
		if !ok {
			text = strings.Clone(text)
			if s, isStamp := table.ParseStamp(text); isStamp {
				known = &s
			}
			stamps[text] = known
		}
		return known
	}
	return errors.Join(
		registerCase(),
		sqlite.RegisterCollationUtf8("FOLD", func(a, b string) int { return strings.Compare(fold(a), fold(b)) }),
		sqlite.RegisterCollationUtf8("DAY", func(a, b string) int { return compareDays(a, b, stamp) }))
})

// compareDays has a day equal each of its times, so that BETWEEN two days takes in all of the last.
// Times that are written in different forms or zones compare as stamps.
func compareDays(a, b string, stamp func(string) *table.Stamp) int {
	const day = len(time.DateOnly)
	if min(len(a), len(b)) == day {
		return strings.Compare(a[:day], b[:day])
	}
	if areAlike := len(a) == len(time.DateTime) && len(b) == len(a) && a[day] == b[day] && a[16] == ':' && b[16] == ':'; !areAlike {
		if x, y := stamp(a), stamp(b); x != nil && y != nil {
			return x.Compare(*y)
		}
	}
	return strings.Compare(a, b)
}

// foldMatched has columns of words match a statement's texts, and other tables, in any spelling.
// Other statements are spared the cost, unless a column has several spellings of its own.
func foldMatched(s statement, t *table.Table) {
	if len(s.texts) == 0 && !s.mentionsAny("join", "in", "where") {
		return
	}
	for i, column := range t.Columns {
		if column.Type == table.Texts && s.mentions(column.Name) && !slices.ContainsFunc(t.Rows, func(row table.Row) bool { return hasDigit(row.Values[i]) }) {
			t.Columns[i].Folded = true
		}
	}
}

// unifySpellings gives each value of a folded column its first spelling, since what lower() or trim() returns has no collation.
func unifySpellings(s statement, t *table.Table) {
	if !s.mentionsAny("lower", "upper", "trim", "coalesce", "ifnull") || !s.mentionsAny("group", "distinct", "partition") || s.mentions("binary") {
		return
	}
	for i, column := range t.Columns {
		if !column.Folded || !s.mentions(column.Name) {
			continue
		}
		spellings := map[string]string{}
		for _, row := range t.Rows {
			key := table.Fold(row.Values[i].Text)
			spellings[key] = cmp.Or(spellings[key], row.Values[i].Text)
			row.Values[i].Text = spellings[key]
		}
	}
}

// collation returns the clause that says how a column's texts compare, or "".
func collation(t *table.Table, column int) string {
	// Timestamps with a zone or a fraction of a second are left as text, but start with their day too.
	isOther := func(row table.Row) bool {
		text := row.Values[column].Text
		if len(text) <= len(time.DateOnly) {
			return text != ""
		}
		_, err := time.Parse(time.DateOnly, text[:len(time.DateOnly)])
		return err != nil
	}
	switch c := t.Columns[column]; {
	case c.Folded:
		return " COLLATE FOLD"
	case c.Type == table.Dates, c.Type == table.Texts && !slices.ContainsFunc(t.Rows, isOther):
		return " COLLATE DAY"
	}
	return ""
}
