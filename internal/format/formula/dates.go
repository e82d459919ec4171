package formula

import (
	"math"
	"slices"
	"strings"
	"time"
)

const (
	secondsPerDay = 24 * 60 * 60
	// lastDay is the number of 9999-12-31, and firstTrueDay that of 1900-03-01, which in Excel follows a 29 February.
	lastDay, firstTrueDay = 2958465, 61
	// maxWorkdays bounds the days that are counted one by one.
	maxWorkdays = 40_000
)

func dateFunctions() map[string]function {
	return map[string]function{
		"DATE":        giving("vvv", date),
		"TIME":        giving("vvv", clock),
		"DATEVALUE":   giving("v", dateValue),
		"YEAR":        datePart(1900, time.Time.Year),
		"MONTH":       datePart(1, func(t time.Time) int { return int(t.Month()) }),
		"DAY":         datePart(0, time.Time.Day),
		"HOUR":        giving("v", func(c *call) Value { return whole(c.time(0).Hour()) }),
		"MINUTE":      giving("v", func(c *call) Value { return whole(c.time(0).Minute()) }),
		"SECOND":      giving("v", func(c *call) Value { return whole(c.time(0).Second()) }),
		"WEEKDAY":     giving("v|v", weekday),
		"WEEKNUM":     giving("s|s", weekNumber),
		"ISOWEEKNUM":  giving("v", func(c *call) Value { _, week := c.day(0).ISOWeek(); return whole(week) }),
		"DAYS":        giving("vv", func(c *call) Value { return whole(daysBetween(c.day(1), c.day(0))) }),
		"DATEDIF":     giving("vvv", dateDifference),
		"EDATE":       giving("ss", func(c *call) Value { return c.serial(addMonths(c.strict().day(0), c.whole(1))) }),
		"EOMONTH":     giving("ss", func(c *call) Value { return c.serial(endOfMonth(c.strict().day(0), c.whole(1))) }),
		"WORKDAY":     giving("ss|r", workday),
		"NETWORKDAYS": giving("ss|r", networkDays),
	}
}

// calendar converts between days and their numbers.
type calendar struct{ from1904 bool }

func (c calendar) epoch() time.Time {
	if c.from1904 {
		return dayOf(1904, 1, 1)
	}
	return dayOf(1899, 12, 30)
}

func (c calendar) time(serial float64) (time.Time, bool) {
	if serial < 0 || serial >= lastDay+1 {
		return time.Time{}, false
	}
	return time.Unix(c.epoch().Unix()+int64(math.Round(serial*secondsPerDay)), 0).UTC(), true
}

func dayOf(year, month, day int) time.Time {
	return time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC)
}

func daysBetween(from, to time.Time) int { return int((to.Unix() - from.Unix()) / secondsPerDay) }

func endOfMonth(t time.Time, later int) time.Time { return dayOf(t.Year(), int(t.Month())+later+1, 0) }

func addMonths(t time.Time, months int) time.Time {
	end := endOfMonth(t, months)
	return dayOf(end.Year(), int(end.Month()), min(t.Day(), end.Day()))
}

// time returns an argument with its time of day. Of texts, it knows those such as 2024-03-31.
func (c *call) time(i int) time.Time {
	if t, err := time.Parse(time.DateOnly, c.arg(i).Text); err == nil {
		return t
	}
	t, ok := calendar{c.From1904()}.time(c.number(i))
	if !ok {
		c.check(badNumber)
	}
	return t
}

// day returns an argument without its time of day. One before March 1900, where Excel's calendar is wrong, gives Unknown.
func (c *call) day(i int) time.Time {
	t := c.time(i)
	if c.check(c.serial(t)); c.arg(i).Kind == Number && c.serial(t).Number > c.arg(i).Number {
		c.check(unknown) // just before midnight, some functions round and others do not
	}
	return dayOf(t.Year(), int(t.Month()), t.Day())
}

func (c *call) serial(t time.Time) Value {
	days := daysBetween(calendar{c.From1904()}.epoch(), t)
	if days < 0 || t.Year() > 9999 || days < firstTrueDay && !c.From1904() {
		return unknown
	}
	return whole(days)
}

// datePart gives ofZero for the day 0 of an empty cell.
func datePart(ofZero int, part func(time.Time) int) function {
	return giving("v", func(c *call) Value {
		if n := c.arg(0).asNumber(); n.Kind == Number && n.Number >= 0 && n.Number < 1 && !c.From1904() {
			return whole(ofZero)
		}
		return whole(part(c.day(0)))
	})
}

func date(c *call) Value {
	year, month, day := c.whole(0), c.whole(1), c.whole(2)
	if year < 0 || year > 9999 {
		return badNumber
	} else if year < 1900 {
		year += 1900
	}
	if c.serial(dayOf(year, month, 1)).failed() || max(day, -day, month, -month) > math.MaxInt16 || min(c.number(1)-float64(month), c.number(2)-float64(day)) < -1e-9 {
		return unknown
	}
	return c.serial(dayOf(year, month, day))
}

func clock(c *call) Value {
	hours, minutes, seconds := c.whole(0), c.whole(1), c.whole(2)
	total := hours*3600 + minutes*60 + seconds
	if total < 0 || max(hours, minutes, seconds) > math.MaxInt16 {
		return badNumber
	}
	return number(float64(total%secondsPerDay) / secondsPerDay)
}

func dateValue(c *call) Value {
	if t, err := time.Parse("2006-1-2", strings.ReplaceAll(c.text(0), "/", "-")); err == nil {
		return c.serial(t)
	}
	return unknown
}

// weekStart returns the first day of the week for a code of WEEKDAY or WEEKNUM.
func (c *call) weekStart(code int) int {
	switch {
	case code == 1 || code == 2:
		return code - 1
	case code < 11 || code > 17:
		c.check(badNumber)
	}
	return (code - 10) % 7
}

func weekday(c *call) Value {
	day, code := int(c.time(0).Weekday()), c.wholeOr(1, 1)
	if code == 3 {
		return whole((day + 6) % 7)
	}
	return whole((day-c.weekStart(code)+7)%7 + 1)
}

func weekNumber(c *call) Value {
	day, code := c.strict().day(0), c.wholeOr(1, 1)
	if _, week := day.ISOWeek(); code == 21 {
		return whole(week)
	} else if day.Year() == 1900 || code == 0 {
		return unknown
	}
	before := (int(dayOf(day.Year(), 1, 1).Weekday()) - c.weekStart(code) + 7) % 7
	return whole((day.YearDay()-1+before)/7 + 1)
}

func dateDifference(c *call) Value {
	from, to, unit := c.day(0), c.day(1), strings.ToUpper(c.text(2))
	months := (to.Year()-from.Year())*12 + int(to.Month()-from.Month())
	if to.Day() < from.Day() {
		months--
	}
	switch {
	case to.Before(from):
		return badNumber
	case unit == "D":
		return whole(daysBetween(from, to))
	case unit == "M":
		return whole(months)
	case unit == "Y":
		return whole(months / 12)
	case unit == "YM":
		return whole(months % 12)
	}
	return unknown
}

// workdays returns the test for a day that is no weekend, and none of the holidays in the third argument.
func (c *call) workdays() func(time.Time) bool {
	var holidays []float64
	if c.given(2) {
		if slices.ContainsFunc(c.list(c.args[2], false), func(v Value) bool { return v.Kind == Text || v.Kind == Bool }) {
			c.check(unknown)
		}
		holidays = c.numbers(c.args[2])
	}
	return func(t time.Time) bool {
		if !c.Spend(computedCost + len(holidays)) {
			c.check(unknown)
		}
		serial := c.serial(t).Number
		return t.Weekday() != time.Saturday && t.Weekday() != time.Sunday && !slices.ContainsFunc(holidays, func(day float64) bool { return math.Floor(day) == serial })
	}
}

func workday(c *call) Value {
	day, count, works := c.strict().day(0), c.whole(1), c.workdays()
	step := max(min(count, 1), -1)
	if count*step > maxWorkdays || c.number(1) < float64(count) {
		return unknown
	}
	for count != 0 && !c.failure.failed() {
		if day = day.AddDate(0, 0, step); works(day) {
			count -= step
		}
	}
	return c.serial(day)
}

func networkDays(c *call) Value {
	from, to, works := c.strict().day(0), c.day(1), c.workdays()
	count, sign := 0, 1
	if to.Before(from) {
		from, to, sign = to, from, -1
	}
	if daysBetween(from, to) > maxWorkdays {
		return unknown
	}
	for ; !from.After(to) && !c.failure.failed(); from = from.AddDate(0, 0, 1) {
		if works(from) {
			count += sign
		}
	}
	return whole(count)
}
