package scheduler

import (
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestDaysThatDependOnTheMonth(t *testing.T) {
	for rule, want := range map[string]string{
		"0 15 * * 5#3":     "01-18 02-15 03-15 04-19",
		"0 15 ? * FRI#3":   "01-18 02-15 03-15 04-19",
		"0 15 * * 7#1,1#5": "01-06 02-03 03-03 04-07 04-29",
		"0 15 * * 5L":      "01-25 02-22 03-29",
		"0 15 L * *":       "01-31 02-28 03-31 04-30",
		"0 15 15,L 2 *":    "02-15 02-28 02-15",
		"0 0,23 L-1 * *":   "01-30 01-30 02-27",
		"0 15 LW * *":      "01-31 02-28 03-29",
		"0 15 1W 6,9 *":    "06-03 09-02",
		"0 15 L 1 1":       "01-07 01-14 01-21 01-28 01-31",
		// Stored rules keep their meaning.
		"0 15 15-21 * 5": "01-04 01-11 01-15 01-16",
		"0 15 */10 * 5":  "01-04 01-11 01-18 01-21",
	} {
		c, err := parseCron(rule, time.UTC)
		require.NoError(t, err, rule)
		var got []string
		for run := moment(t, "2030-01-02T00:00:00Z"); len(got) < len(strings.Fields(want)); got = append(got, run.Format("01-02")) {
			run, err = c.next(run)
			require.NoError(t, err, rule)
		}
		assert.Equal(t, want, strings.Join(got, " "), rule)
	}
	for rule, want := range map[string]string{"0 9 * * 5#6": "5#3", "0 9 * * 8#1": "5#3", "0 9 * * L": "5#3", "0 9 31W 2 *": "never comes"} {
		_, err := planAt(t, "2030-01-01T12:00:00+08:00", addArgs{Cron: rule})
		assert.ErrorContains(t, err, want, rule)
	}
}

func TestTheResultSaysThatEitherDayFieldSuffices(t *testing.T) {
	for rule, both := range map[string]bool{"0 15 15-21 * 5": true, "0 15 L * 5#3": true, "0 15 * * 5#3": false, "0 15 1 * ?": false, "@weekly": false} {
		schedule, err := planAt(t, "2030-01-01T12:00:00+08:00", addArgs{Cron: rule})
		require.NoError(t, err)
		assert.Equal(t, both, strings.Contains(describe(schedule).Note, "either"), rule)
	}
}
