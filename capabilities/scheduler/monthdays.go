package scheduler

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/robfig/cron/v3"
)

const (
	dayField, weekdayField = 2, 4
	// anyDay is the bit by which the cron library marks a field that is *.
	anyDay   = 1 << 63
	allHours = 1<<24 - 1
	// searchYears is how far ahead a run is looked for, as in the library.
	searchYears = 5
)

// dayTest reports whether a rule runs on a date.
type dayTest func(date time.Time) bool

// cronRule adds to the cron library the days that depend on the month, such as its last
// day or its third Friday. The library alone still reads every rule that has none.
type cronRule struct {
	cron.Schedule
	// eitherDay is set if both day fields are, of which a date then needs to match only one.
	eitherDay bool
	everyHour bool
}

// parseRule takes the fields in lower case.
func parseRule(fields []string) (cronRule, error) {
	var days, weekdays []dayTest
	if len(fields) == 5 {
		fields[dayField], days = cutDayTests(fields[dayField], dayOfMonth)
		fields[weekdayField], weekdays = cutDayTests(fields[weekdayField], weekdayOfMonth)
	}
	schedule, err := cron.ParseStandard(strings.Join(fields, " "))
	if err != nil {
		return cronRule{}, err
	}
	spec, isSpec := schedule.(*cron.SpecSchedule)
	if !isSpec {
		return cronRule{Schedule: schedule}, nil
	}
	byDay, byWeekday := spec.Dom&anyDay == 0, spec.Dow&anyDay == 0
	rule := cronRule{spec, (byDay || len(days) > 0) && (byWeekday || len(weekdays) > 0), spec.Hour&allHours == allHours}
	if tests := slices.Concat(days, weekdays); len(tests) > 0 {
		daily := *spec
		daily.Dom, daily.Dow = ^uint64(0), ^uint64(0)
		rule.Schedule = onDays{&daily, append(tests, func(date time.Time) bool {
			return byDay && spec.Dom&(1<<date.Day()) != 0 || byWeekday && spec.Dow&(1<<date.Weekday()) != 0
		})}
	}
	return rule, nil
}

// cutDayTests takes the items that parse knows out of a field, and leaves the rest to the library.
func cutDayTests(field string, parse func(item string) dayTest) (rest string, tests []dayTest) {
	var others []string
	for item := range strings.SplitSeq(field, ",") {
		if test := parse(item); test != nil {
			tests = append(tests, test)
		} else {
			others = append(others, item)
		}
	}
	return cmp.Or(strings.Join(others, ","), "*"), tests
}

func lastDay(date time.Time) int {
	return time.Date(date.Year(), date.Month()+1, 0, 0, 0, 0, 0, time.UTC).Day()
}

// dayOfMonth reads L, L-2, LW and 15W, or returns nil.
func dayOfMonth(item string) dayTest {
	if item == "l" {
		item = "l-0"
	}
	if text, found := strings.CutPrefix(item, "l-"); found {
		if before, ok := numberWithin(text, 0, 30); ok {
			return func(date time.Time) bool { return date.Day() == lastDay(date)-before }
		}
	}
	if item == "lw" {
		return func(date time.Time) bool { return date.Day() == nearestWorkday(date, lastDay(date)) }
	}
	if text, found := strings.CutSuffix(item, "w"); found {
		if day, ok := numberWithin(text, 1, 31); ok {
			return func(date time.Time) bool { return day <= lastDay(date) && date.Day() == nearestWorkday(date, day) }
		}
	}
	return nil
}

// nearestWorkday returns the day from Monday to Friday that is nearest to a day of the date's month, and within it.
func nearestWorkday(date time.Time, day int) int {
	switch weekday := date.AddDate(0, 0, day-date.Day()).Weekday(); {
	case weekday == time.Saturday && day == 1:
		return day + 2
	case weekday == time.Saturday:
		return day - 1
	case weekday == time.Sunday && day == lastDay(date):
		return day - 2
	case weekday == time.Sunday:
		return day + 1
	}
	return day
}

// weekdayOfMonth reads 5#3 and 5L, also with a name as in fri#3, or returns nil.
func weekdayOfMonth(item string) dayTest {
	name, count, isCounted := strings.Cut(item, "#")
	isLast := isCounted && count == "l"
	if !isCounted {
		name, isLast = strings.CutSuffix(item, "l")
	}
	number, isWeekday := numberWithin(name, 0, 7)
	if !isWeekday {
		number = slices.Index([]string{"sun", "mon", "tue", "wed", "thu", "fri", "sat"}, name)
	}
	weekday := time.Weekday(number % 7)
	switch nth, ok := numberWithin(count, 1, 5); {
	case number < 0:
	case isLast:
		return func(date time.Time) bool { return date.Weekday() == weekday && date.Day()+7 > lastDay(date) }
	case ok:
		return func(date time.Time) bool { return date.Weekday() == weekday && (date.Day()+6)/7 == nth }
	}
	return nil
}

func numberWithin(text string, least, most int) (int, bool) {
	number, err := strconv.Atoi(text)
	return number, err == nil && least <= number && number <= most
}

// onDays keeps those runs of a daily schedule whose date passes any of the tests.
type onDays struct {
	daily cron.Schedule
	tests []dayTest
}

// Next takes a wall time.
func (o onDays) Next(after time.Time) time.Time {
	limit := after.Year() + searchYears
	for run := o.daily.Next(after); !run.IsZero() && run.Year() <= limit; run = o.daily.Next(run.Truncate(day).Add(day - time.Second)) {
		if slices.ContainsFunc(o.tests, func(test dayTest) bool { return test(run) }) {
			return run
		}
	}
	return time.Time{}
}
