package table

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"skillgate/internal/format/formula"
	"skillgate/internal/text/lazyregexp"
)

// stampPattern matches a day, a time, its seconds, and an offset's sign, hours and minutes or else a zone's name.
var stampPattern = lazyregexp.New(`^(\d{4}[-/.]\d\d[-/.]\d\d)[T ](\d\d:\d\d)(:\d\d(?:\.\d+)?)? ?(?:(?:UTC|GMT)?([-+])(\d\d?):?(\d\d)?(?: [A-Z]{3,5})?|([A-Z]{1,5}|[A-Z]\w+/[\w/]+))?$`)

// Stamp is a time as programs write it, such as 2024-01-31T09:00:00.5+01:00.
type Stamp struct {
	// Clock is the time as it is written, as if that were in UTC.
	Clock time.Time
	// Zone is an offset such as +01:00, a name such as CST, which may stand for several, or "".
	Zone   string
	offset time.Duration
	// text has seconds, so that its first 19 characters are the clock, and an offset in the one form that SQLite reads.
	text string
}

// ParseStamp reads a day that starts with its year, a time, and perhaps a zone.
func ParseStamp(text string) (Stamp, bool) {
	parts := stampPattern().FindStringSubmatch(text)
	if parts == nil || parts[7] == "AM" || parts[7] == "PM" {
		return Stamp{}, false
	}
	day := text[:4] + "-" + text[5:7] + "-" + text[8:10]
	hour := parts[2] + cmp.Or(parts[3], ":00")
	clock, err := time.Parse(time.DateTime, day+" "+hour)
	written := day + text[len(day):len(day)+1] + hour
	s := Stamp{Clock: clock, Zone: parts[7], text: strings.TrimSpace(written + " " + parts[7])}
	if sign, hours, minutes := parts[4], parts[5], cmp.Or(parts[6], "00"); sign != "" {
		s.Zone = fmt.Sprintf("%s%02s:%s", sign, hours, minutes)
		s.offset, _ = time.ParseDuration(sign + hours + "h" + minutes + "m") // these are digits
		s.text = written + s.Zone
	} else if s.Zone == "Z" || s.Zone == "UTC" || s.Zone == "GMT" {
		s.Zone, s.text = "+00:00", written+"Z"
	}
	return s, err == nil
}

func (s Stamp) hasOffset() bool { return strings.Contains(s.Zone, ":") }

// HasNamedZone reports whether its zone is a name, such as EST, which SQLite cannot read.
func (s Stamp) HasNamedZone() bool { return s.Zone != "" && !s.hasOffset() }

// Compare orders two stamps as moments if both have an offset, and otherwise by their clocks.
func (s Stamp) Compare(other Stamp) int {
	if s.hasOffset() && other.hasOffset() {
		return s.Clock.Add(-s.offset).Compare(other.Clock.Add(-other.offset))
	}
	return s.Clock.Compare(other.Clock)
}

// reviewStamps readies a column of texts that are mostly stamps for SQLite, and reports whether it is one.
func (t *Table) reviewStamps(i int) bool {
	stamps, others := map[int]Stamp{}, 0
	for r, row := range t.Rows {
		if s, ok := ParseStamp(row.Values[i].Text); ok {
			stamps[r] = s
		} else if row.Values[i].Kind != formula.Empty && !isPlaceholder(row.Values[i].Text) {
			if others++; others > headerRows && len(stamps) == 0 {
				return false
			}
		}
	}
	if len(stamps) == 0 || len(stamps) < others {
		return false
	}
	column, first := &t.Columns[i], -1
	for r := range t.Rows {
		v := &t.Rows[r].Values[i]
		s, ok := stamps[r]
		if v.Kind == formula.Empty || isPlaceholder(v.Text) {
			*v = formula.Value{}
			continue
		} else if ok {
			v.Text, column.Zoned = s.text, column.Zoned || s.Zone != "" && s.Zone != "+00:00"
		}
		if first < 0 {
			first = r
		}
		if model, isStamp := stamps[first]; !column.Unordered && (ok != isStamp || s.Zone != model.Zone && (!s.hasOffset() || !model.hasOffset())) {
			column.Unordered = true
			column.Note = fmt.Sprintf("%s and %s are not times of one known zone: give them offsets with replace() and compare their unixepoch(), or %s to compare them as they are written",
				quote(&t.Rows[first], i), quote(&t.Rows[r], i), passAccept(column.Name))
		}
	}
	return true
}
