package scheduler

import (
	"cmp"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"time"
)

const (
	day      = 24 * time.Hour
	maxEvery = 366 * day
	// cronSample is how many runs of a cron rule are checked against the minimum interval.
	cronSample = 1000
)

// parseAt reads RFC 3339, a local date and time, the next such time of day, or a delay.
func parseAt(text string, now time.Time, zone *time.Location) (time.Time, error) {
	if delay, err := parseEvery(strings.TrimPrefix(text, "in ")); err == nil {
		return now.Add(delay), nil
	}
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range []string{"15:04:05", "15:04"} {
		if at, err := time.Parse("2006-01-02T"+layout+"Z07:00", text); err == nil {
			return at, nil
		}
		if wall, err := time.Parse("2006-01-02T"+layout, text); err == nil {
			return instant(wall, zone), nil
		}
		if wall, err := time.Parse("2006-01-02T"+layout, now.In(zone).Format("2006-01-02T")+text); err == nil {
			if today := instant(wall, zone); today.After(now) {
				return today, nil
			}
			return instant(wall.Add(day), zone), nil
		}
	}
	return time.Time{}, errors.New("at must be a real time, like 2030-01-31 09:00, 2030-01-31T09:00:00+08:00 or 09:00, or a delay like 10m")
}

// parseEvery reads a Go duration, which may start with days: "1d12h".
func parseEvery(text string) (time.Duration, error) {
	days, rest, hasDays := strings.Cut(strings.ToLower(strings.ReplaceAll(text, " ", "")), "d")
	if !hasDays {
		days, rest = "0", days
	}
	hourPerDay, daysErr := time.ParseDuration(days + "h")
	every, restErr := time.ParseDuration(cmp.Or(rest, "0"))
	if daysErr != nil || restErr != nil || hourPerDay < 0 || every < 0 {
		return 0, errors.New("every must be a duration like 30m, 2h, 1h30m or 7d")
	}
	if hourPerDay > maxEvery/24 || every > maxEvery-24*hourPerDay {
		return 0, errors.New("every may be at most 366d")
	}
	return (24*hourPerDay + every).Truncate(time.Millisecond), nil // as exact as the store
}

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
	for wall := c.rule.Next(wallTime(after, c.zone)); !wall.IsZero(); wall = c.rule.Next(wall) {
		if run := instant(wall, c.zone); run.After(after) {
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
		shift := offset(start.Add(time.Nanosecond), c.zone)
		wall := c.rule.Next(start.UTC().Add(shift))
		if again := wall.Add(-shift); !wall.IsZero() && again.Before(run) && offset(again, c.zone) == shift {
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
	run := c.rule.Next(wallTime(now, c.zone))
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
