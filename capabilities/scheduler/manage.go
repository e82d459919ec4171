package scheduler

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/internal/text/plaintext"
)

const maxShownPrompt = 300 // characters, so that a full list fits in a result

type scheduleID struct {
	ID int64 `json:"schedule_id"`
}

// entry is a schedule as the tools show it.
type entry struct {
	scheduleID
	Prompt   string          `json:"prompt"`
	Every    string          `json:"every,omitempty"`
	Cron     string          `json:"cron,omitempty"`
	Watch    string          `json:"watch,omitempty"`
	To       agent.SessionID `json:"to,omitempty"`
	Timezone string          `json:"timezone"`
	// NextRun is in the schedule's zone, and absent while it is paused.
	NextRun  string `json:"next_run,omitempty"`
	Weekday  string `json:"next_weekday,omitempty"`
	Paused   bool   `json:"paused,omitempty"`
	Failures int    `json:"failures,omitempty"`
	Creator  string `json:"creator,omitempty"`
	Note     string `json:"note,omitempty"`
}

type listing struct {
	Schedules []entry `json:"schedules"`
}

func describe(schedule Schedule) entry {
	e := entry{
		scheduleID: scheduleID{schedule.ID}, Prompt: plaintext.Clip(schedule.Prompt, maxShownPrompt),
		Cron: schedule.Cron, Watch: schedule.Watch, To: schedule.To, Timezone: schedule.Timezone, Paused: schedule.Paused, Failures: schedule.Failures,
		Creator: cmp.Or(schedule.Creator.Name, schedule.Creator.ID), Note: cronNote(schedule.Cron),
	}
	if schedule.Every > 0 {
		e.Every = schedule.Every.String()
	}
	if zone, err := loadZone(schedule.Timezone); err == nil && !schedule.Paused {
		next := schedule.NextAt.In(zone)
		e.NextRun, e.Weekday = next.Format(time.RFC3339), next.Weekday().String()
	}
	return e
}

func (s *Scheduler) list(ctx context.Context, caller agent.Caller, _ struct{}) (listing, error) {
	schedules, err := s.store.Schedules(ctx, caller.Session)
	entries := make([]entry, len(schedules))
	for i, schedule := range schedules {
		entries[i] = describe(schedule)
	}
	return listing{entries}, withoutCause(err)
}

func (s *Scheduler) remove(ctx context.Context, caller agent.Caller, args scheduleID) (scheduleID, error) {
	schedule, err := s.changeable(ctx, caller, args.ID)
	if err != nil {
		return args, err
	}
	_, err = s.store.removeSchedule(ctx, caller.Session, args.ID, receipts(caller, scheduleRemoved, schedule, "restore")...)
	return args, withoutCause(err)
}

func (s *Scheduler) pause(ctx context.Context, caller agent.Caller, args scheduleID) (entry, error) {
	schedule, err := s.changeable(ctx, caller, args.ID)
	if err != nil {
		return entry{}, err
	}
	if schedule.Paused, err = s.store.pauseSchedule(ctx, caller.Session, args.ID, receipts(caller, schedulePaused, schedule, "resume")...); err == nil && !schedule.Paused {
		return entry{}, notFound(args.ID)
	}
	return describe(schedule), withoutCause(err)
}

// resume skips the runs of the pause, except that a single run is made up at once.
func (s *Scheduler) resume(ctx context.Context, caller agent.Caller, args scheduleID) (entry, error) {
	schedule, err := s.changeable(ctx, caller, args.ID)
	if err != nil || !schedule.Paused {
		return describe(schedule), err
	}
	if now := s.options.Now(); !schedule.NextAt.After(now) {
		next, err := following(schedule, now, s.options.MinInterval)
		if err != nil {
			return entry{}, err
		}
		if schedule.NextAt = next; next.IsZero() {
			schedule.NextAt = now
		}
	}
	schedule.Paused, schedule.Failures = false, 0
	_, err = s.store.resumeSchedule(ctx, caller.Session, args.ID, schedule.NextAt, receipts(caller, scheduleResumed, schedule, "pause")...)
	return describe(schedule), withoutCause(err)
}

// mayChange keeps other members from a schedule, since it runs with its creator's rights.
func mayChange(caller agent.Caller, schedule Schedule) bool {
	return schedule.Creator.ID == caller.Speaker.ID || caller.Speaker.Admin || caller.Operator
}

// changeable returns a schedule of the caller's session that the caller may change.
func (s *Scheduler) changeable(ctx context.Context, caller agent.Caller, id int64) (Schedule, error) {
	schedules, err := s.store.Schedules(ctx, caller.Session)
	if err != nil {
		return Schedule{}, withoutCause(err)
	}
	i := slices.IndexFunc(schedules, func(schedule Schedule) bool { return schedule.ID == id })
	if i < 0 {
		return Schedule{}, notFound(id)
	}
	if !mayChange(caller, schedules[i]) {
		return Schedule{}, fmt.Errorf("only its creator or an admin may change schedule %d", id)
	}
	return schedules[i], nil
}

func notFound(id int64) error {
	return fmt.Errorf("this chat has no schedule %d: scheduler_list shows the ids", id)
}

// withoutCause logs a failure of the store, whose text may name its host or file.
func withoutCause(err error) error {
	if err != nil {
		slog.Error("schedules cannot be reached", "error", err)
		err = errors.New("the schedules cannot be reached for now; check with scheduler_list later")
	}
	return err
}
