package table

import (
	"strconv"
	"strings"
	"time"

	"skillgate/internal/text/lazyregexp"
)

// DateOrder says how to read 01/02/2024. The zero DateOrder is one that is not known.
type DateOrder string

// The orders.
const (
	DayFirst   DateOrder = "dmy"
	MonthFirst DateOrder = "mdy"
)

var datePattern = lazyregexp.New(`^(\d{4}|\d\d?)[-/.年년] ?(\d\d?)[-/.月월] ?(\d{4}|\d\d?)[.日일]?(?:(?:,? |T)(\d\d?):(\d\d)(?::(\d\d))?(?:[ \x{202F}]?([AaPp])[Mm])?)?$`)

// lastShortYear is the last year that two digits stand for.
const lastShortYear = 2049

// hasShortYear reports whether text is like 1/5/24, which may also start with its year.
func hasShortYear(text string) bool {
	parts := datePattern().FindStringSubmatch(text)
	return parts != nil && len(parts[1]) < 4 && len(parts[3]) == 2
}

// ParseDate reads a day, and perhaps a time. One that starts with a four-digit
// year or names its month needs no order.
func ParseDate(text string, order DateOrder) (time.Time, bool) {
	if len(text) < len("1/2/24") || len(text) > len("September 30, 2024 00:00") || !isDigits(text[len(text)-1:]) && !isDigits(text[:1]) {
		return time.Time{}, false
	}
	parts := datePattern().FindStringSubmatch(text)
	if parts == nil {
		for _, layout := range []string{"2 Jan 2006", "2-Jan-2006", "2-Jan-06", "2 January 2006", "Jan 2, 2006", "January 2, 2006"} {
			if day, err := time.Parse(layout, text); err == nil {
				return day, true
			}
		}
		return time.Time{}, false
	}
	var n [6]int
	for i := range n {
		n[i], _ = strconv.Atoi(parts[i+1]) // an absent part is 0
	}
	if len(parts[1]) < 4 && len(parts[3]) == 2 {
		if n[2] += 2000; n[2] > lastShortYear {
			n[2] -= 100
		}
	}
	switch {
	case len(parts[1]) == 4:
	case order == DayFirst:
		n[0], n[2] = n[2], n[0]
	case order == MonthFirst:
		n[0], n[1], n[2] = n[2], n[0], n[1]
	default:
		return time.Time{}, false
	}
	if half := strings.ToLower(parts[7]); half == "a" {
		n[3] %= 12
	} else if half == "p" {
		n[3] = n[3]%12 + 12
	}
	day := time.Date(n[0], time.Month(n[1]), n[2], n[3], n[4], n[5], 0, time.UTC)
	return day, int(day.Month()) == n[1] && day.Day() == n[2] && day.Minute() == n[4] && day.Year() > 1900
}
