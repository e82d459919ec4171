package scheduler

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/text/when"
)

const maxPromptBytes = 8000

type addArgs struct {
	Prompt   string `json:"prompt" jsonschema:"the task, clear without this conversation"`
	At       string `json:"at,omitempty" jsonschema:"once: 2030-01-31 09:00, 09:00 for the next such time, or a delay like 10m"`
	Every    string `json:"every,omitempty" jsonschema:"an interval from now, like 30m, 2h or 1d"`
	Cron     string `json:"cron,omitempty" jsonschema:"times on the clock, like 0 9 * * 1-5"`
	Timezone string `json:"timezone,omitempty" jsonschema:"like Asia/Shanghai; only if the user's differs"`
	Watch    string `json:"watch,omitempty" jsonschema:"a web address: run only when that page has changed"`
	To       string `json:"to,omitempty" jsonschema:"another chat's session id: post the answers there"`
}

// addEffect judges a watched address as a fetch, and has a destination confirmed.
func (s *Scheduler) addEffect(ctx context.Context, _ agent.Caller, arguments json.RawMessage) capabilities.Effect {
	var args addArgs
	_ = capabilities.DecodeArguments(arguments, &args) // the call itself fails on the same error
	effect := capabilities.Effect{Kind: capabilities.InChat, Yields: capabilities.OwnWords}
	if address := strings.TrimSpace(args.Watch); address != "" {
		effect = capabilities.Effect{Kind: capabilities.Fetches, Address: address}
	}
	if args.To != "" {
		effect.Confirm = func(caller agent.Caller) (capabilities.Confirmation, error) {
			_, shown, err := s.confirmDestination(ctx, caller, args)
			return shown, err
		}
	}
	return effect
}

func (s *Scheduler) add(ctx context.Context, caller agent.Caller, args addArgs) (entry, error) {
	now := s.options.Now()
	schedule, err := s.plan(args, now, caller.Zone)
	if err != nil {
		return entry{}, err
	}
	// A scheduled turn could otherwise chain single runs at any rate.
	if caller.Origin.Unattended && args.At != "" && schedule.NextAt.Sub(now) < s.options.MinInterval {
		return entry{}, fmt.Errorf("a scheduled task may schedule another no sooner than %s from now", s.options.MinInterval)
	}
	if args.To != "" {
		to, shown, err := s.confirmDestination(ctx, caller, args)
		if err := cmp.Or(err, shown.Check(ctx)); err != nil {
			return entry{}, err
		}
		schedule.To = to
	}
	schedule.Session, schedule.Creator, schedule.PromptBy = caller.Session, caller.Speaker, promptAuthor(caller)
	if schedule.Skills, err = s.options.Skills(ctx, caller); err != nil {
		return entry{}, withoutCause(err)
	}
	var unread error
	var leftOut string
	if schedule.Watch != "" {
		if pinnable, err := s.options.Pinnable(ctx, caller); !slices.Contains(pinnable, fetchSkill) {
			return entry{}, cmp.Or(withoutCause(err), errMayNotWatch)
		}
		if schedule.page.String, leftOut, unread = readPage(ctx, s.options.Tools, caller, schedule.Watch); errors.Is(unread, errMayNotWatch) || errors.Is(unread, errPicture) {
			return entry{}, unread
		}
		schedule.page.Valid = unread == nil
	}
	schedule.ID, err = s.store.AddSchedule(ctx, schedule, s.options.MaxPerSession, receipts(caller, scheduleAdded, schedule, "remove")...)
	if errors.Is(err, errTooManySchedules) {
		return entry{}, fmt.Errorf("this chat may have %d schedules, and is full: scheduler_remove one first", s.options.MaxPerSession)
	}
	added := describe(schedule)
	if unread != nil {
		added.Note = strings.TrimSpace(added.Note + " The page cannot be read now, so tell the user; each run tries again: " + unread.Error())
	} else if leftOut != "" {
		added.Note = strings.TrimSpace(added.Note + " A watch runs no scripts and sees only text, so tell the user that it may miss the change. Left out: " + leftOut)
	}
	return added, withoutCause(err)
}

// plan checks the arguments, and works out the first run. local is the chat's own zone, or nil.
func (s *Scheduler) plan(args addArgs, now time.Time, local *time.Location) (schedule Schedule, err error) {
	schedule.Prompt = strings.TrimSpace(args.Prompt)
	if schedule.Prompt == "" || len(schedule.Prompt) > maxPromptBytes {
		return schedule, fmt.Errorf("prompt must have between 1 and %d bytes", maxPromptBytes)
	}
	schedule.Watch, schedule.StartsSmall = strings.TrimSpace(args.Watch), true
	if schedule.Watch != "" {
		address, err := url.Parse(schedule.Watch)
		if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" || strings.TrimSpace(args.At) != "" {
			return schedule, errors.New("watch must be a whole http or https address, and goes with every or cron")
		}
	}
	schedule.Timezone = strings.TrimSpace(args.Timezone)
	if schedule.Timezone == "" || strings.EqualFold(schedule.Timezone, "local") {
		schedule.Timezone = cmp.Or(local, s.options.Zone).String()
	}
	zone, err := loadZone(schedule.Timezone)
	if err != nil {
		return schedule, err
	}
	switch at, every, cron := strings.TrimSpace(args.At), strings.TrimSpace(args.Every), strings.TrimSpace(args.Cron); {
	case at != "" && every+cron == "":
		if schedule.NextAt, err = when.ParseAt(at, now, zone); err == nil && !schedule.NextAt.After(now) {
			err = fmt.Errorf("at is in the past: it is now %s in %s", now.In(zone).Format(time.RFC3339), zone)
		}
	case every != "" && at+cron == "":
		if schedule.Every, err = when.ParseEvery(every); err == nil && schedule.Every < s.options.MinInterval {
			err = s.tooOften()
		}
		schedule.NextAt = now.Add(schedule.Every)
	case cron != "" && at+every == "":
		schedule.Cron = cron
		schedule.NextAt, err = s.firstOfCron(cron, now, zone)
	default:
		err = errors.New("give exactly one of at, every and cron")
	}
	return schedule, err
}

func (s *Scheduler) firstOfCron(rule string, now time.Time, zone *time.Location) (time.Time, error) {
	c, err := parseCron(rule, zone)
	if err != nil {
		return time.Time{}, err
	}
	if c.tooOften(now, s.options.MinInterval) {
		return time.Time{}, s.tooOften()
	}
	return c.next(now)
}

func (s *Scheduler) tooOften() error {
	return fmt.Errorf("that is too often: runs must be at least %s apart", s.options.MinInterval)
}
