package scheduler

import (
	"fmt"
	"time"
	_ "time/tzdata" // zones work on a host that has none
)

// A wall time is what a clock on the wall shows, held as a time in UTC, where
// every day has 24 hours.

func loadZone(name string) (*time.Location, error) {
	zone, err := time.LoadLocation(name)
	if err != nil {
		return nil, fmt.Errorf("unknown timezone %.64q: use a name like Asia/Shanghai, Europe/Berlin or UTC", name)
	}
	return zone, nil
}

func offset(t time.Time, zone *time.Location) time.Duration {
	_, seconds := t.In(zone).Zone()
	return time.Duration(seconds) * time.Second
}

func wallTime(t time.Time, zone *time.Location) time.Time { return t.UTC().Add(offset(t, zone)) }

// instant returns the first moment at which the zone's clocks show wall or
// later. So a time that daylight saving repeats is its first occurrence, and
// one that it skips is the end of the gap. time.Date promises neither.
func instant(wall time.Time, zone *time.Location) time.Time {
	const reach = 26 * time.Hour // more than any offset
	before, after := offset(wall.Add(-reach), zone), offset(wall.Add(reach), zone)
	for _, candidate := range []time.Time{wall.Add(-before), wall.Add(-after)} {
		if wallTime(candidate, zone).Equal(wall) {
			return candidate
		}
	}
	gapEnd, _ := wall.Add(-before).In(zone).ZoneBounds()
	return gapEnd
}
