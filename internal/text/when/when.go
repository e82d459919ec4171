// Package when reads times and intervals as a model writes them.
package when

import (
	"cmp"
	"errors"
	"strings"
	"time"
)

const (
	day      = 24 * time.Hour
	maxEvery = 366 * day
)

// ParseAt reads RFC 3339, a local date and time, the next such time of day, or a delay.
func ParseAt(text string, now time.Time, zone *time.Location) (time.Time, error) {
	if delay, err := ParseEvery(strings.TrimPrefix(text, "in ")); err == nil {
		return now.Add(delay), nil
	}
	text = strings.Replace(strings.ToUpper(text), " ", "T", 1)
	for _, layout := range []string{"15:04:05", "15:04"} {
		if at, err := time.Parse("2006-01-02T"+layout+"Z07:00", text); err == nil {
			return at, nil
		}
		if wall, err := time.Parse("2006-01-02T"+layout, text); err == nil {
			return Instant(wall, zone), nil
		}
		if wall, err := time.Parse("2006-01-02T"+layout, now.In(zone).Format("2006-01-02T")+text); err == nil {
			if today := Instant(wall, zone); today.After(now) {
				return today, nil
			}
			return Instant(wall.Add(day), zone), nil
		}
	}
	return time.Time{}, errors.New("at must be a real time, like 2030-01-31 09:00, 2030-01-31T09:00:00+08:00 or 09:00, or a delay like 10m")
}

// ParseEvery reads a Go duration, which may start with days: "1d12h".
func ParseEvery(text string) (time.Duration, error) {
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

// Offset is how far the zone's clocks are ahead of UTC at a moment.
func Offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

// WallTime is what the zone's clocks show at a moment, held as a time in UTC, where every day has 24 hours.
func WallTime(t time.Time, zone *time.Location) time.Time { return t.UTC().Add(Offset(t, zone)) }

// Instant returns the first moment at which the zone's clocks show wall or
// later. So a time that daylight saving repeats is its first occurrence, and
// one that it skips is the end of the gap. time.Date promises neither.
func Instant(wall time.Time, zone *time.Location) time.Time {
	const reach = 26 * time.Hour // more than any offset
	before, after := Offset(wall.Add(-reach), zone), Offset(wall.Add(reach), zone)
	for _, candidate := range []time.Time{wall.Add(-before), wall.Add(-after)} {
		if WallTime(candidate, zone).Equal(wall) {
			return candidate
		}
	}
	gapEnd, _ := wall.Add(-before).In(zone).ZoneBounds()
	return gapEnd
}
