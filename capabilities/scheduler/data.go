package scheduler

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/feature/receipt"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

var data = store.Data{
	Tables: []store.Table{{Name: "schedules"}},
	Title:  phrase.Phrase{En: "Schedules", Zh: "定时任务"}, Unit: "schedule(s)",
	ExportSession: func(q store.Queries, session agent.SessionID) (store.Sections, error) {
		all, err := schedulesWhere(q, `session = $1 AND removed_at = 0`, string(session))
		return export(all, false), err
	},
	ExportPerson: func(q store.Queries, h store.PersonSummary) (store.Sections, error) {
		theirs, err := schedulesOf(q, h, h.Person.Everywhere())
		return export(theirs, true), err
	},
	Count: func(q store.Queries, h store.PersonSummary, in store.Scope) (int, error) {
		theirs, err := schedulesOf(q, h, in)
		return len(theirs), err
	},
	Texts: func(q store.Queries, session agent.SessionID, person string) (texts []store.Text, err error) {
		all, err := schedulesWhere(q, `session = $1`, string(session))
		for _, schedule := range all {
			goes := agent.PersonOf(session, schedule.Creator) == person
			texts = append(texts, store.Text{Text: schedule.Prompt, Goes: goes}, store.Text{Text: schedule.Watch, Goes: goes})
		}
		return texts, err
	},
	ErasePerson: func(ctx context.Context, s *store.Store, f store.PersonData) error {
		theirs, err := schedulesOf(s.Browse(ctx), f.PersonSummary, f.Person.Everywhere())
		for i := 0; err == nil && i < len(theirs); i++ {
			_, err = s.WriteOne(ctx, `DELETE FROM schedules WHERE id = $1`, theirs[i].ID)
		}
		return err
	},
	None: phrase.Phrase{En: "None. Ask the bot for a reminder.", Zh: "暂无。可以让机器人设置提醒。"},
	List: func(ctx context.Context, s *store.Store, reader agent.Caller) (items []store.Item, err error) {
		all, err := Table{s}.Schedules(ctx, reader.Session)
		for _, schedule := range all {
			items = append(items, store.Item{Text: schedule.Prompt, Detail: summary(schedule, reader.Speaker.Language)})
		}
		return items, err
	},
	Prune: func(ctx context.Context, s *store.Store, now time.Time) error {
		return s.WriteLazily(ctx, func(t *store.Tx) error {
			return t.Exec(`DELETE FROM schedules WHERE removed_at > 0 AND removed_at < $1`, now.Add(-receipt.Lifetime))
		})
	},
}

// summary says in plain text when a schedule runs, and whose it is.
func summary(s Schedule, language string) string {
	state := runsNext.In(language, nextRun(s))
	if s.Paused {
		state = isPaused.In(language)
	}
	return strings.Join([]string{cmp.Or(s.Cron, rhythm(s, language)), state, cmp.Or(s.Creator.Name, s.Creator.ID)}, " · ")
}

func schedulesWhere(q store.Queries, condition, arg string) ([]Schedule, error) {
	return store.Collect(q, scheduleFields, `SELECT `+scheduleColumns+` FROM schedules WHERE `+condition+` ORDER BY id`, arg)
}

// schedulesOf returns those that a person made, and all in their private chats.
func schedulesOf(q store.Queries, h store.PersonSummary, in store.Scope) ([]Schedule, error) {
	all, err := schedulesWhere(q, in.Sessions, in.Arg)
	return slices.DeleteFunc(all, func(s Schedule) bool {
		return agent.PersonOf(s.Session, s.Creator) != h.Person.String() && !h.IsPrivate(s.Session)
	}), err
}

func export(schedules []Schedule, withSession bool) store.Sections {
	type record struct {
		Session agent.SessionID `json:"session,omitempty"`
		ID      int64           `json:"id"`
		Schedule
		NextAt time.Time `json:"next_at"`
		Paused bool      `json:"paused"`
	}
	records := make([]record, len(schedules))
	for i, schedule := range schedules {
		if records[i] = (record{ID: schedule.ID, Schedule: schedule, NextAt: schedule.NextAt, Paused: schedule.Paused}); withSession {
			records[i].Session = schedule.Session
		}
	}
	return store.Sections{"schedules": records}
}
