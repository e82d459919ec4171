package bots_test

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"net/http/httptest"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/capabilities/hooks"
	"skillgate/capabilities/scheduler"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/store"
)

func openHooks(db *store.Store, all map[string]config.Hook) feature.Parts {
	parts, _ := hooks.Feature().Open(&feature.Host{Store: db, Config: &config.Config{Hooks: all, Agent: config.Agent{MaxQueue: 50}}}) // it cannot fail
	return parts
}

func init() {
	bots.PostEvent = func(ctx context.Context, db *store.Store, session agent.SessionID, hook, text string) error {
		request, answer := httptest.NewRequestWithContext(ctx, http.MethodPost, "/hooks/"+hook, strings.NewReader(text)), httptest.NewRecorder()
		request.SetPathValue("name", hook)
		request.Header.Set("Authorization", "Bearer secret")
		openHooks(db, map[string]config.Hook{hook: {Secret: "secret", Session: string(session), PerMinute: 1}}).Routes[hooks.Route].ServeHTTP(answer, request)
		if answer.Code != http.StatusAccepted {
			return errors.New(answer.Body.String())
		}
		return nil
	}
	s := &bots.Scheduler
	s.Open = func(db *store.Store) (bots.Origins, []func(context.Context, agent.SessionID) error) {
		origins := scheduler.New(db, scheduler.Options{}).Origins()
		maps.Copy(origins, openHooks(db, nil).Origins)
		return origins, []func(context.Context, agent.SessionID) error{scheduler.Table{Store: db}.PauseSchedules}
	}
	s.List = func(ctx context.Context, db *store.Store, session agent.SessionID) (listed []bots.Schedule, err error) {
		all, err := scheduler.Table{Store: db}.Schedules(ctx, session)
		for _, one := range all {
			listed = append(listed, bots.Schedule{Prompt: one.Prompt, Every: one.Every, Paused: one.Paused, Failures: one.Failures})
		}
		return listed, err
	}
	s.Add = func(ctx context.Context, db *store.Store, session agent.SessionID, one bots.Schedule) error {
		added := scheduler.Schedule{Session: session, Creator: agent.Speaker{ID: "ann"}, Prompt: one.Prompt, Every: one.Every, NextAt: time.UnixMilli(1)}
		_, err := scheduler.Table{Store: db}.AddSchedule(ctx, added, 1)
		return err
	}
	s.Fire = func(ctx context.Context, db *store.Store, session agent.SessionID, one bots.Schedule) error {
		table := scheduler.Table{Store: db}
		addErr := s.Add(ctx, db, session, one) // it is refused if there is one already
		all, err := table.Schedules(ctx, session)
		if len(all) == 0 {
			return errors.Join(addErr, err)
		}
		var next time.Time
		if one.Every > 0 {
			next = all[0].NextAt.Add(one.Every)
		}
		return table.FireSchedule(ctx, all[0], next)
	}
}
