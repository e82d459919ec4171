package scheduler

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"

	"skillgate/internal/text/when"
)

const (
	day = 24 * time.Hour
	// cronSample is how many runs of a cron rule are checked against the minimum interval.
	cronSample = 1000
)

// calendar is a cron rule, read on a zone's wall clock.
type calendar struct {
	rule cronRule
	zone *time.Location
}

func parseCron(text string, zone *time.Location) (calendar, error) {
	const hint = "cron must have five fields (minute hour day month weekday) like 0 9 * * 1-5, 0 9 L * * or 0 9 * * 5#3, or be like @daily"
	fields := strings.Fields(strings.ToLower(text))
	if len(fields) == 0 || fields[0] == "@every" || strings.Contains(text, "=") || len(text) > 500 {
		return calendar{}, errors.New(hint + "; an interval goes in every, and a zone in timezone")
	}
	if len(fields) == 5 { // the library knows Sunday only as 0
		fields[4] = regexp.MustCompile(`-7(,|$)`).ReplaceAllString(fields[4], "-6,0$1")
		fields[4] = regexp.MustCompile(`(^|,)7(,|$)`).ReplaceAllString(fields[4], "${1}0$2")
	}
	rule, err := parseRule(fields)
	if err != nil {
		return calendar{}, fmt.Errorf("%s: %w", hint, err)
	}
	return calendar{rule, zone}, nil
}

// cronNote warns of a rule that sets both day fields, which is often meant as "both" and never is.
func cronNote(text string) string {
	if c, err := parseCron(text, time.UTC); err != nil || !c.rule.eitherDay {
		return ""
	}
	return "day and weekday are both set, so it runs when either matches; for a day like the third Friday, use * as day and 5#3 as weekday"
}

// next returns the first run after the given time.
func (c calendar) next(after time.Time) (time.Time, error) {
	for wall := c.rule.Next(when.WallTime(after, c.zone)); !wall.IsZero(); wall = c.rule.Next(wall) {
		if run := when.Instant(wall, c.zone); run.After(after) {
			return c.repeatedBefore(run, after), nil
		}
	}
	return time.Time{}, errors.New("cron names a date that never comes")
}

// repeatedBefore returns an earlier run in the hour that daylight saving repeats, or else run.
// Only a rule for every hour has one: it names a rhythm, and no time of day.
func (c calendar) repeatedBefore(run, after time.Time) time.Time {
	if !c.rule.everyHour {
		return run
	}
	starts := []time.Time{after}
	if _, change := after.In(c.zone).ZoneBounds(); !change.IsZero() && change.Before(run) {
		starts = append(starts, change.Add(-time.Nanosecond))
	}
	for _, start := range starts {
		shift := when.Offset(start.Add(time.Nanosecond), c.zone)
		wall := c.rule.Next(start.UTC().Add(shift))
		if again := wall.Add(-shift); !wall.IsZero() && again.Before(run) && when.Offset(again, c.zone) == shift {
			run = again
		}
	}
	return run
}

// tooOften reports whether two coming runs are closer on the clock than least.
func (c calendar) tooOften(now time.Time, least time.Duration) bool {
	if least <= time.Minute {
		return false
	}
	run := c.rule.Next(when.WallTime(now, c.zone))
	for range cronSample {
		next := c.rule.Next(run)
		if next.IsZero() {
			break
		}
		if next.Sub(run) < least {
			return true
		}
		run = next
	}
	return false
}

// following returns the first run after now of a schedule that is due, which
// skips all that were missed, or zero for one that runs once. A schedule from
// before the minimum interval was raised is slowed down to it.
func following(due Schedule, now time.Time, least time.Duration) (time.Time, error) {
	if due.Every > 0 {
		every := max(due.Every, least)
		return now.Add(every - now.Sub(due.NextAt)%every), nil
	}
	if due.Cron == "" {
		return time.Time{}, nil
	}
	zone, err := loadZone(due.Timezone)
	if err != nil {
		return time.Time{}, err
	}
	c, err := parseCron(due.Cron, zone)
	if err != nil {
		return time.Time{}, err
	}
	if earliest := due.NextAt.Add(least - time.Second); earliest.After(now) && c.tooOften(now, least) {
		now = earliest
	}
	return c.next(now)
}
