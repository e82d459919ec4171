package feishu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	larkcalendar "github.com/larksuite/oapi-sdk-go/v3/service/calendar/v4"

	"skillgate/internal/platforms/feishuapi"
)

const (
	// Feishu's limits for one question about free times.
	peoplePerQuestion = 10
	maxFreeDays       = 14

	maxFreePeople = 100
	declined      = "decline"
)

type freeArgs struct {
	People    []string `json:"people,omitempty" jsonschema:"ids (ou_…) of those beside the speaker"`
	From      string   `json:"from,omitempty" jsonschema:"a date or time; left out, now"`
	To        string   `json:"to,omitempty" jsonschema:"the last day, or a time; left out, a week on"`
	Minutes   int      `json:"minutes,omitempty" jsonschema:"the meeting's length; left out, 30"`
	Hours     string   `json:"hours,omitempty" jsonschema:"the part of each day to look at; left out, 09:00-18:00"`
	Weekends  bool     `json:"weekends,omitempty" jsonschema:"look at weekends too"`
	WithoutMe bool     `json:"without_me,omitempty" jsonschema:"the speaker need not be free"`
}

type freeResult struct {
	Timezone string   `json:"timezone"`
	People   []string `json:"people"`
	Free     []slot   `json:"free"`
	Note     string   `json:"note,omitempty"`
}

type slot struct {
	Start string `json:"start"`
	End   string `json:"end"`
}

func (c *client) freeTimes(ctx context.Context, args freeArgs) (freeResult, error) {
	name := c.meAnd
	if args.WithoutMe {
		name = c.people
	}
	people, err := name(args.People)
	if err := errors.Join(err, checkCount("people", people, maxFreePeople)); err != nil {
		return freeResult{}, err
	} else if len(people) == 0 || args.Minutes < 0 || args.Minutes > 24*60 {
		return freeResult{}, errors.New("give people, and minutes from 1 to 1440")
	}
	p, err := parsePeriod(args.From, args.To, 7, maxFreeDays, c.zone)
	if err != nil {
		return freeResult{}, err
	}
	open, err := openHours(p, args, time.Now())
	if err != nil {
		return freeResult{}, err
	}
	busy, err := c.busyTimes(ctx, people, p)
	if err != nil {
		return freeResult{}, err
	}
	slots := []slot{}
	for _, free := range without(open, busy) {
		if free.end.Sub(free.start) >= time.Duration(cmp.Or(args.Minutes, 30))*time.Minute {
			slots = append(slots, slot{moment{Time: free.start.In(c.zone)}.String(), moment{Time: free.end.In(c.zone)}.String()})
		}
	}
	return fit(len(slots), c.resultBytes(), func(n int) freeResult {
		result := freeResult{Timezone: c.zone.String(), People: people, Free: slots[:n]}
		if n < len(slots) {
			result.Note = "there are more: ask again with a later from"
		}
		return result
	}), nil
}

// openHours returns the parts of p in which a meeting could be. Weekends count if p holds
// nothing else, and so does every hour if p is a part of one day.
func openHours(p period, args freeArgs, now time.Time) (open []period, err error) {
	first, last := 9*60, 18*60
	if args.Hours != "" {
		if first, last, err = parseHours(args.Hours); err != nil {
			return nil, err
		}
	} else if p.end.Before(atClock(p.start, 24*60)) {
		first, last = 0, 24*60
	}
	if p.start.Before(now) && now.Before(p.end) {
		const step = 15 * time.Minute
		p.start = now.Add(step).Truncate(step).In(p.start.Location())
	}
	var weekends []period
	for day := atClock(p.start, 0); day.Before(p.end); day = atClock(day, 36*60) {
		hours := period{slices.MaxFunc([]time.Time{p.start, atClock(day, first)}, time.Time.Compare), slices.MinFunc([]time.Time{p.end, atClock(day, last)}, time.Time.Compare)}
		if weekend := day.Weekday() == time.Saturday || day.Weekday() == time.Sunday; !hours.start.Before(hours.end) {
			continue
		} else if weekend && !args.Weekends {
			weekends = append(weekends, hours)
		} else {
			open = append(open, hours)
		}
	}
	if len(open) == 0 {
		return weekends, nil
	}
	return open, nil
}

// parseHours reads 09:00-18:00 as minutes after midnight.
func parseHours(text string) (first, last int, err error) {
	var h1, m1, h2, m2 int
	_, err = fmt.Sscanf(strings.ReplaceAll(text, " ", ""), "%d:%d-%d:%d", &h1, &m1, &h2, &m2)
	if first, last = h1*60+m1, h2*60+m2; err != nil || min(h1, m1, m2) < 0 || max(m1, m2) > 59 || first >= last || last > 24*60 {
		return 0, 0, fmt.Errorf("hours: %.30q is not like 09:00-18:00", text)
	}
	return first, last, nil
}

// without returns what is left of open, which is in order, once busy is taken out.
func without(open, busy []period) (free []period) {
	busy = slices.SortedFunc(slices.Values(busy), func(a, b period) int { return a.start.Compare(b.start) })
	for _, rest := range open {
		for _, b := range busy {
			if b.start.Before(rest.end) && b.end.After(rest.start) && b.end.After(b.start) {
				if b.start.After(rest.start) {
					free = append(free, period{rest.start, b.start})
				}
				rest.start = b.end
			}
		}
		if rest.start.Before(rest.end) {
			free = append(free, rest)
		}
	}
	return free
}

func (c *client) busyTimes(ctx context.Context, people []string, p period) (busy []period, err error) {
	for some := range slices.Chunk(people, peoplePerQuestion) {
		answer, err := larkcalendar.New(c.config).Freebusy.Batch(ctx, larkcalendar.NewBatchFreebusyReqBuilder().UserIdType("open_id").
			Body(&larkcalendar.BatchFreebusyReqBody{
				TimeMin: new(p.start.Format(time.RFC3339)), TimeMax: new(p.end.Format(time.RFC3339)), UserIds: some, NeedRsvpStatus: new(true),
			}).Build())
		if err != nil {
			return nil, err
		}
		for _, person := range answer.Data.FreebusyLists {
			for _, item := range person.FreebusyItems {
				start, startErr := time.Parse(time.RFC3339, feishuapi.Value(item.StartTime))
				end, endErr := time.Parse(time.RFC3339, feishuapi.Value(item.EndTime))
				if err := errors.Join(startErr, endErr); err != nil {
					return nil, fmt.Errorf("a busy time cannot be read: %w", err)
				} else if feishuapi.Value(item.RsvpStatus) != declined {
					busy = append(busy, period{start, end})
				}
			}
		}
	}
	return busy, nil
}
