package feishu

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"html"
	"strings"
	"time"

	"github.com/google/uuid"
	larkcalendar "github.com/larksuite/oapi-sdk-go/v3/service/calendar/v4"

	"skillgate/capabilities"
	"skillgate/internal/platforms/feishuapi"
)

type createEventArgs struct {
	Title       string   `json:"title"`
	Start       string   `json:"start" jsonschema:"such as 2030-01-31 09:00"`
	End         string   `json:"end"`
	Attendees   []string `json:"attendees,omitempty" jsonschema:"people's ids (ou_…)"`
	Description string   `json:"description,omitempty"`
	Location    string   `json:"location,omitempty"`
}

type eventResult struct {
	event
	Timezone string `json:"timezone"`
}

func (c *client) createEvent(ctx context.Context, args createEventArgs) (eventResult, error) {
	if strings.TrimSpace(args.Title) == "" {
		return eventResult{}, errors.New("title is empty")
	}
	description := html.EscapeString(args.Description) // Feishu reads it as HTML
	// The asker may change an event of the bot's, as they could one of their own.
	draft := &larkcalendar.CalendarEvent{Summary: &args.Title, Description: &description, AttendeeAbility: new("can_modify_event")}
	if c.workspace.asPerson() {
		draft.AttendeeAbility = new("can_invite_others")
	}
	if args.Location != "" {
		draft.Location = &larkcalendar.EventLocation{Name: &args.Location}
	}
	people, err := c.meAnd(args.Attendees)
	if err := errors.Join(err, c.setTimes(draft, args.Start, args.End, 0), checkCount("attendees", people, maxAttendees),
		checkLength("title", args.Title, 1000), checkLength("description", description, 40960), checkLength("location", args.Location, 512)); err != nil {
		return eventResult{}, err
	}
	calendar, err := c.ownCalendar(ctx)
	if err != nil {
		return eventResult{}, err
	}
	answer, err := larkcalendar.New(c.config).CalendarEvent.Create(ctx,
		larkcalendar.NewCreateCalendarEventReqBuilder().CalendarId(calendar).IdempotencyKey(uuid.NewString()).CalendarEvent(draft).Build())
	if err != nil {
		return eventResult{}, err
	}
	return c.invite(ctx, calendar, feishuapi.Value(answer.Data.Event), people)
}

// setTimes gives an event its start and end. Without an end it lasts for length.
func (c *client) setTimes(e *larkcalendar.CalendarEvent, start, end string, length time.Duration) error {
	first, err := parseMoment("start", start, c.zone)
	if err != nil {
		return err
	}
	last := moment{Time: first.Add(length)}
	if end != "" {
		if last, err = parseMoment("end", end, c.zone); err != nil {
			return err
		}
	}
	if first.dateOnly || last.dateOnly {
		return errors.New("start and end need a time of day, like 2030-01-31 09:00")
	} else if !last.After(first.Time) || last.After(first.AddDate(0, 0, maxEventDays)) {
		return fmt.Errorf("end must be after start, and at most %d days after", maxEventDays)
	}
	e.StartTime, e.EndTime = c.timeInfo(first.Time), c.timeInfo(last.Time)
	return nil
}

// invite adds attendees, which Feishu takes only in a call of their own, and returns the tool's result.
func (c *client) invite(ctx context.Context, calendar string, e larkcalendar.CalendarEvent, people []string) (eventResult, error) {
	result := eventResult{c.eventOf(e), c.zone.String()}
	if len(people) == 0 {
		return result, nil
	}
	body := &larkcalendar.CreateCalendarEventAttendeeReqBody{}
	for _, id := range people {
		body.Attendees = append(body.Attendees, &larkcalendar.CalendarEventAttendee{Type: new("user"), UserId: &id})
	}
	_, err := larkcalendar.New(c.config).CalendarEventAttendee.Create(ctx,
		larkcalendar.NewCreateCalendarEventAttendeeReqBuilder().CalendarId(calendar).EventId(result.ID).UserIdType("open_id").Body(body).Build())
	if err != nil {
		return eventResult{}, &capabilities.Failure{
			Message: "the event stands as shown, but inviting people failed; do not create it again, but invite them with feishu_calendar_update, or cancel it: " + err.Error(),
			Details: result,
		}
	}
	result.Invited = people
	return result, nil
}

// eventRef is how a tool is told which event is meant.
type eventRef struct {
	EventID string `json:"event_id" jsonschema:"its id or link"`
}

// findEvent returns the event and the calendar that it is on.
func (c *client) findEvent(ctx context.Context, ref eventRef) (calendar string, e larkcalendar.CalendarEvent, err error) {
	id := strings.TrimSpace(ref.EventID)
	if address, isLink := findAddress(id); isLink && address.Query().Has("key") {
		id = address.Query().Get("key") + "_" + cmp.Or(address.Query().Get("originalTime"), "0")
	}
	if !idPattern().MatchString(id) {
		return "", e, errors.New("event_id must be an id or a link that a calendar tool has given")
	}
	if calendar, err = c.ownCalendar(ctx); err != nil {
		return "", e, err
	}
	answer, err := larkcalendar.New(c.config).CalendarEvent.Get(ctx, larkcalendar.NewGetCalendarEventReqBuilder().CalendarId(calendar).EventId(id).Build())
	if err != nil {
		return "", e, err
	}
	e = feishuapi.Value(answer.Data.Event)
	e.EventId = &id
	return calendar, e, nil
}

type updateEventArgs struct {
	eventRef
	Start  string   `json:"start,omitempty"`
	End    string   `json:"end,omitempty" jsonschema:"left out, the event keeps its length"`
	Title  string   `json:"title,omitempty"`
	Invite []string `json:"invite,omitempty" jsonschema:"people's ids (ou_…)"`
}

func (c *client) updateEvent(ctx context.Context, args updateEventArgs) (eventResult, error) {
	changes := args.Start+args.End+args.Title != ""
	if !changes && len(args.Invite) == 0 {
		return eventResult{}, errors.New("give start, end, title or invite")
	}
	people, err := c.people(args.Invite)
	if err := errors.Join(err, checkCount("invite", people, maxAttendees), checkLength("title", args.Title, 1000)); err != nil {
		return eventResult{}, err
	}
	calendar, e, err := c.findEvent(ctx, args.eventRef)
	if err == nil && changes {
		err = c.changeEvent(ctx, calendar, &e, args)
	}
	if err != nil {
		return eventResult{}, err
	}
	return c.invite(ctx, calendar, e, people)
}

func (c *client) changeEvent(ctx context.Context, calendar string, e *larkcalendar.CalendarEvent, args updateEventArgs) error {
	patch := &larkcalendar.CalendarEvent{NeedNotification: new(true)}
	if args.Title != "" {
		patch.Summary = &args.Title
	}
	if start := c.timeOf(e.StartTime); args.Start+args.End != "" { // Feishu ignores a start or an end that comes alone
		if err := c.setTimes(patch, cmp.Or(args.Start, start.Format(time.RFC3339)), args.End, c.timeOf(e.EndTime).Sub(start.Time)); err != nil {
			return err
		}
	}
	answer, err := larkcalendar.New(c.config).CalendarEvent.Patch(ctx,
		larkcalendar.NewPatchCalendarEventReqBuilder().CalendarId(calendar).EventId(*e.EventId).CalendarEvent(patch).Build())
	if err != nil {
		return err
	}
	// Someone who is only invited may be answered with the event as it was.
	now := feishuapi.Value(answer.Data.Event)
	if patch.StartTime != nil && now.StartTime != nil && !c.timeOf(now.StartTime).Equal(c.timeOf(patch.StartTime).Time) {
		return errors.New("the event was not moved: only its organiser can move it")
	}
	e.Summary, e.StartTime, e.EndTime = cmp.Or(now.Summary, e.Summary), cmp.Or(now.StartTime, e.StartTime), cmp.Or(now.EndTime, e.EndTime)
	return nil
}

type cancelled struct {
	Cancelled event `json:"cancelled"`
}

func (c *client) cancelEvent(ctx context.Context, ref eventRef) (cancelled, error) {
	calendar, e, err := c.findEvent(ctx, ref)
	if err == nil && feishuapi.Value(e.Status) != "cancelled" {
		_, err = larkcalendar.New(c.config).CalendarEvent.Delete(ctx, larkcalendar.NewDeleteCalendarEventReqBuilder().CalendarId(calendar).EventId(*e.EventId).Build())
	}
	return cancelled{c.eventOf(e)}, err
}
