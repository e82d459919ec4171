package scheduler

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func moment(t *testing.T, text string) time.Time {
	parsed, err := time.Parse(time.RFC3339, text)
	require.NoError(t, err)
	return parsed
}

func planAt(t *testing.T, now string, args addArgs) (Schedule, error) {
	shanghai, err := loadZone("Asia/Shanghai")
	require.NoError(t, err)
	args.Prompt = "p"
	return New(nil, Options{Zone: shanghai, MinInterval: 10 * time.Minute}).plan(args, moment(t, now), nil)
}

func TestTheFirstRun(t *testing.T) {
	for args, want := range map[addArgs]string{
		{At: "2030-01-02T09:00:00Z"}:                        "2030-01-02T17:00:00+08:00",
		{At: "2030-01-02t09:00+01:00"}:                      "2030-01-02T16:00:00+08:00",
		{At: " 2030-01-02 09:00 "}:                          "2030-01-02T09:00:00+08:00",
		{At: "2030-01-02T09:00:30", Timezone: "Local"}:      "2030-01-02T09:00:30+08:00",
		{At: "12:01"}:                                       "2030-01-01T12:01:00+08:00",
		{At: "9:00"}:                                        "2030-01-02T09:00:00+08:00",
		{At: "2030-03-31 02:30", Timezone: "Europe/Berlin"}: "2030-03-31T03:00:00+02:00",
		{At: "2030-10-27 02:30", Timezone: "Europe/Berlin"}: "2030-10-27T02:30:00+02:00",
		{Every: "10m"}:                                      "2030-01-01T12:10:00+08:00",
		{Every: "1D 12h"}:                                   "2030-01-03T00:00:00+08:00",
		{Every: "7d"}:                                       "2030-01-08T12:00:00+08:00",
		{Cron: "*/10 * * * *"}:                              "2030-01-01T12:10:00+08:00",
		{Cron: "0 9 * * *", Timezone: "Asia/Kathmandu"}:     "2030-01-02T09:00:00+05:45",
		{Cron: "0 9 * * MON"}:                               "2030-01-07T09:00:00+08:00",
		{Cron: "0 9 * * 7"}:                                 "2030-01-06T09:00:00+08:00",
		{Cron: "0 9 * * 6-7"}:                               "2030-01-05T09:00:00+08:00",
		{Cron: "0 0 29 2 *"}:                                "2032-02-29T00:00:00+08:00",
		{Cron: "@Daily"}:                                    "2030-01-02T00:00:00+08:00",
	} {
		schedule, err := planAt(t, "2030-01-01T12:00:00+08:00", args)
		require.NoError(t, err, args)
		assert.Equal(t, want, describe(schedule).NextRun, args)
	}
}

func TestABadTimeIsExplained(t *testing.T) {
	for args, want := range map[addArgs]string{
		{}:                                   "exactly one",
		{At: "13:00", Every: "1h"}:           "exactly one",
		{At: "tomorrow"}:                     "at must be",
		{At: "2030-02-30 09:00"}:             "at must be",
		{At: "2030-01-01 11:59"}:             "it is now 2030-01-01T12:00:00+08:00 in Asia/Shanghai",
		{At: "13:00", Timezone: "Beijing"}:   "unknown timezone",
		{Every: "60"}:                        "every must be",
		{Every: "d"}:                         "every must be",
		{Every: "-1h"}:                       "every must be",
		{Every: "999999d"}:                   "at most 366d",
		{Every: "0"}:                         "at least 10m0s apart",
		{Every: "9m"}:                        "at least 10m0s apart",
		{Cron: "*/11 * * * *"}:               "at least 10m0s apart", // from :55 to :00
		{Cron: "0,55 0,23 1,31 * *"}:         "at least 10m0s apart", // only across some months' ends
		{Cron: "0 0 9 * * *"}:                "five fields",
		{Cron: "0 25 * * *"}:                 "above maximum",
		{Cron: "@every 1s"}:                  "an interval goes in every",
		{Cron: "TZ=UTC"}:                     "a zone in timezone",
		{Cron: "0 0 30 2 *"}:                 "never comes",
		{Cron: strings.Repeat("1,", 999999)}: "five fields",
	} {
		_, err := planAt(t, "2030-01-01T12:00:00+08:00", args)
		assert.ErrorContains(t, err, want)
	}
}

// The oracle watches a clock minute by minute around a change of offset. A rule
// is due when the clock first shows, or has jumped past, a time that it names.
// A rule for every hour is also due when the clock shows such a time again.
func TestCronFiresOncePerWallTimeInEveryZone(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	zones := strings.Fields(`America/New_York America/Santiago America/Havana America/St_Johns America/Nuuk Europe/Berlin
		Europe/Dublin Africa/Cairo Africa/Casablanca Australia/Lord_Howe Pacific/Chatham Antarctica/Troll Asia/Shanghai UTC`)
	for range 300 {
		zone, err := loadZone(zones[random.IntN(len(zones))])
		require.NoError(t, err)
		change := time.Date(2024+random.IntN(12), time.Month(1+random.IntN(12)), 1, 0, 0, 0, 0, zone)
		if _, end := change.ZoneBounds(); !end.IsZero() {
			change = end
		}
		start, end := change.Add(-30*time.Hour), change.Add(30*time.Hour)
		minute, step := random.IntN(60), 1+random.IntN(60)
		firstHour := random.IntN(4)
		lastHour := []int{firstHour, 3, 23}[random.IntN(3)]
		rule := fmt.Sprintf("%d/%d %d-%d * * *", minute, step, firstHour, lastHour)

		shows := func(at time.Time) time.Time {
			at = at.In(zone)
			return time.Date(at.Year(), at.Month(), at.Day(), at.Hour(), at.Minute(), 0, 0, time.UTC)
		}
		var want, got []int64
		for at, seen := start, shows(start); at.Before(end); at = at.Add(time.Minute) {
			shown := shows(at).Minute()
			due := firstHour == 0 && lastHour == 23 && at.After(start) && shown >= minute && (shown-minute)%step == 0
			for seen.Before(shows(at)) {
				seen = seen.Add(time.Minute)
				due = due || seen.Minute() >= minute && (seen.Minute()-minute)%step == 0 && firstHour <= seen.Hour() && seen.Hour() <= lastHour
			}
			if due {
				want = append(want, at.Unix())
			}
		}

		c, err := parseCron(rule, zone)
		require.NoError(t, err)
		for now := start; ; {
			next, err := c.next(now)
			require.NoError(t, err)
			if !next.Before(end) {
				break
			}
			got = append(got, next.Unix())
			again, _ := c.next(now.Add(time.Duration(random.Int64N(int64(next.Sub(now))))))
			require.True(t, again.Equal(next), "asking at any time in between gives the same run")
			now = next
		}
		require.NotEmpty(t, want)
		require.Equal(t, want, got, "%s in %s around %s", rule, zone, change)
	}
}

func TestARaisedMinimumSlowsOldSchedulesButSkipsNoShortDay(t *testing.T) {
	due := moment(t, "2030-03-30T09:00:00+01:00")
	for _, c := range []struct {
		schedule    Schedule
		least, want time.Duration
	}{
		{Schedule{Every: time.Minute}, time.Hour, time.Hour},
		{Schedule{Cron: "* * * * *"}, time.Hour, time.Hour},
		{Schedule{Cron: "0 9 * * *"}, day, 23 * time.Hour},
	} {
		c.schedule.NextAt, c.schedule.Timezone = due, "Europe/Berlin"
		next, err := following(c.schedule, due.Add(time.Second), c.least)
		require.NoError(t, err)
		assert.Equal(t, c.want, next.Sub(due))
	}
}
