// Package scheduler is the group cap_scheduler: prompts that enter their
// session's inbox at set times.
package scheduler

import (
	"context"
	_ "embed"
	"errors"
	"log/slog"
	"time"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/feature/destination"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

const (
	skillID   = "cap_scheduler"
	fireBatch = 100
)

//go:embed skill.md
var document string

var pausedUnreadable = phrase.Phrase{
	En: "Schedule %d is paused: its next time cannot be worked out. Remove it and add it again.",
	Zh: "定时任务 %d 已暂停：无法计算下次运行时间。请删除后重新添加。",
}

// Options are the operator's settings.
type Options struct {
	// Zone is for schedules that name none. Nil is UTC.
	Zone *time.Location
	// MinInterval is the least time between two runs of a schedule.
	MinInterval   time.Duration
	MaxPerSession int
	// Tools fetches watched pages.
	Tools agent.Toolbox
	// Destinations checks the other chats that answers go to.
	Destinations destination.Finder
	// Skills returns the ids of the skills that a caller's new schedule gets.
	Skills func(context.Context, agent.Caller) ([]string, error)
	// Pinnable returns the ids of all the skills that it may be given.
	Pinnable func(context.Context, agent.Caller) ([]string, error)
	// Now is the clock. Nil is time.Now.
	Now func() time.Time
}

// Scheduler has no state but the store's, so any number may share one.
type Scheduler struct {
	store   Table
	options Options
}

// New returns a scheduler. Nothing fires unless fireDue is called.
func New(s *store.Store, options Options) *Scheduler {
	if options.Now == nil {
		options.Now = time.Now
	}
	options.MinInterval = max(options.MinInterval, time.Second)
	return &Scheduler{Table{s}, options}
}

// Group returns the scheduler's tools and their skill.
func (s *Scheduler) Group() capabilities.Group {
	add := capabilities.Define("scheduler_add", "Have a prompt run in this chat later. Give one of at, every and cron.", s.add).Quoting(agent.QuotesSavedTexts)
	add.Effect = s.addEffect
	return capabilities.Group{
		Name:  "cap_scheduler",
		Skill: capabilities.Skill{ID: skillID, Summary: "Set reminders and recurring tasks", Document: document, Chinese: "设置提醒和定期任务"},
		Tools: []capabilities.Tool{
			add,
			capabilities.Define("scheduler_list", "List this chat's schedules.", s.list).WithEffect(capabilities.InChat, capabilities.OutsideText).Quoting(agent.QuotesSavedTexts).OnlyReads().SafeToRepeat(),
			capabilities.Define("scheduler_remove", "Delete a schedule.", s.remove).WithEffect(capabilities.InChat, capabilities.OwnWords).SafeToRepeat(),
			capabilities.Define("scheduler_pause", "Stop a schedule until it is resumed.", s.pause).WithEffect(capabilities.InChat, capabilities.OutsideText).Quoting(agent.QuotesSavedTexts).SafeToRepeat(),
			capabilities.Define("scheduler_resume", "Let a paused schedule run again.", s.resume).WithEffect(capabilities.InChat, capabilities.OutsideText).Quoting(agent.QuotesSavedTexts).SafeToRepeat(),
		},
	}
}

// fireDue puts every due schedule into its session's inbox, once however many
// processes call it. When nothing is due it costs one indexed query.
func (s *Scheduler) fireDue(ctx context.Context) error {
	now := s.options.Now()
	for {
		batch, err := s.store.dueSchedules(ctx, now, fireBatch)
		for _, due := range batch {
			err = errors.Join(err, s.fire(ctx, due, now))
		}
		if err != nil || len(batch) < fireBatch {
			return err
		}
	}
}

func (s *Scheduler) fire(ctx context.Context, due Schedule, now time.Time) error {
	next, err := following(due, now, s.options.MinInterval)
	if err == nil {
		return s.store.FireSchedule(ctx, due, next)
	}
	// Left due, it would be found again at every call.
	slog.Error("a schedule is paused", "session", due.Session, "schedule", due.ID, "error", err)
	if paused, err := s.store.pauseSchedule(ctx, due.Session, due.ID); !paused {
		return err
	}
	return s.store.Enqueue(ctx, store.Outgoing{Session: due.Session, Markdown: pausedUnreadable.In(due.Creator.Language, due.ID)})
}
