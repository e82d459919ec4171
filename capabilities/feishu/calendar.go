package feishu

import (
	"context"
	"errors"
	"slices"
	"strconv"
	"time"

	larkcalendar "github.com/larksuite/oapi-sdk-go/v3/service/calendar/v4"

	"skillgate/capabilities"
	"skillgate/internal/platforms/feishuapi"
)

const (
	maxAgendaDays = 39
	maxAttendees  = 200
	maxEventDays  = 366
)

func (w *workspaceTools) calendarTools() []capabilities.Tool {
	return []capabilities.Tool{
		define(w, "feishu_calendar_agenda", "List the speaker's events.", (*client).agenda).OnlyReads().SafeToRepeat(),
		define(w, "feishu_calendar_free", "Find the times at which the speaker and other people are all free.", (*client).freeTimes).OnlyReads().SafeToRepeat(),
		define(w, "feishu_calendar_create", "Create an event, and invite the speaker and other people.", (*client).createEvent),
		define(w, "feishu_calendar_update", "Move an event, rename it, or invite more people. Attendees are told.", (*client).updateEvent),
		define(w, "feishu_calendar_cancel", "Cancel an event. Attendees are told.", (*client).cancelEvent),
	}
}

// event is as results show it.
type event struct {
	ID        string   `json:"event_id"`
	Title     string   `json:"title"`
	Start     string   `json:"start"`
	End       string   `json:"end"`
	Location  string   `json:"location,omitempty"`
	Organizer string   `json:"organizer,omitempty"`
	Invited   []string `json:"invited,omitempty"`
	URL       string   `json:"url,omitempty"`
}

// timeOf reads an event's start or end, which is a date or in seconds.
func (c *client) timeOf(info *larkcalendar.TimeInfo) moment {
	if date := feishuapi.Value(feishuapi.Value(info).Date); date != "" {
		day, _ := time.ParseInLocation(time.DateOnly, date, c.zone)
		return moment{day, true}
	}
	seconds, _ := strconv.ParseInt(feishuapi.Value(feishuapi.Value(info).Timestamp), 10, 64)
	return moment{Time: time.Unix(seconds, 0).In(c.zone)}
}

func (c *client) timeInfo(t time.Time) *larkcalendar.TimeInfo {
	info := &larkcalendar.TimeInfo{Timestamp: new(strconv.FormatInt(t.Unix(), 10))}
	if c.zone != time.Local { // which has no name that Feishu knows
		info.Timezone = new(c.zone.String())
	}
	return info
}

func (c *client) eventOf(e larkcalendar.CalendarEvent) event {
	start, end := c.timeOf(e.StartTime), c.timeOf(e.EndTime)
	if end.dateOnly && end.After(start.Time) { // Feishu gives the day after an all-day event's last
		end.Time = end.AddDate(0, 0, -1)
	}
	return event{
		ID: feishuapi.Value(e.EventId), Title: feishuapi.Value(e.Summary), Start: start.String(), End: end.String(),
		Location: feishuapi.Value(feishuapi.Value(e.Location).Name), Organizer: feishuapi.Value(feishuapi.Value(e.EventOrganizer).DisplayName),
		URL: feishuapi.Value(e.AppLink),
	}
}

// ownCalendar returns the id of the speaker's calendar, or of the bot's.
func (c *client) ownCalendar(ctx context.Context) (string, error) {
	answer, err := larkcalendar.New(c.config).Calendar.Primary(ctx, larkcalendar.NewPrimaryCalendarReqBuilder().Build())
	if err != nil {
		return "", err
	} else if len(answer.Data.Calendars) == 0 {
		return "", errors.New("this account has no calendar")
	}
	return feishuapi.Value(feishuapi.Value(answer.Data.Calendars[0].Calendar).CalendarId), nil
}

type agendaArgs struct {
	From   string `json:"from,omitempty" jsonschema:"a date or time; left out, today"`
	To     string `json:"to,omitempty" jsonschema:"the last day, or a time; left out, the day of from"`
	Offset int    `json:"offset,omitempty" jsonschema:"the next_offset of the previous part"`
}

type agendaResult struct {
	Timezone   string  `json:"timezone"`
	NextOffset int     `json:"next_offset,omitempty"`
	Source     string  `json:"source"`
	Events     []event `json:"events"`
}

func (c *client) agenda(ctx context.Context, args agendaArgs) (agendaResult, error) {
	p, err := parsePeriod(args.From, args.To, 1, maxAgendaDays, c.zone)
	if err != nil {
		return agendaResult{}, err
	}
	calendar, err := c.ownCalendar(ctx)
	if err != nil {
		return agendaResult{}, err
	}
	instances := follow(func(string) (page[larkcalendar.Instance], error) { // it has one page
		answer, err := larkcalendar.New(c.config).CalendarEvent.InstanceView(ctx, larkcalendar.NewInstanceViewCalendarEventReqBuilder().CalendarId(calendar).
			StartTime(strconv.FormatInt(p.start.Unix(), 10)).EndTime(strconv.FormatInt(p.end.Unix(), 10)).Build())
		if err != nil {
			return page[larkcalendar.Instance]{}, err
		}
		items := slices.DeleteFunc(answer.Data.Items, func(i *larkcalendar.Instance) bool {
			return feishuapi.Value(i.Status) == "cancelled" || feishuapi.Value(i.SelfRsvpStatus) == declined
		})
		slices.SortStableFunc(items, func(a, b *larkcalendar.Instance) int {
			return c.timeOf(a.StartTime).Compare(c.timeOf(b.StartTime).Time)
		})
		return page[larkcalendar.Instance]{items: items}, nil
	})
	events := mapped(instances, func(i larkcalendar.Instance) event {
		return c.eventOf(larkcalendar.CalendarEvent{
			EventId: i.EventId, Summary: i.Summary, StartTime: i.StartTime, EndTime: i.EndTime, Location: i.Location, EventOrganizer: i.EventOrganizer, AppLink: i.AppLink,
		})
	})
	return listPart(events, args.Offset, c.resultBytes(), func(part []event, next int) agendaResult {
		return agendaResult{Timezone: c.zone.String(), NextOffset: next, Source: outsiders, Events: part}
	})
}
