package app

import (
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/config"
	"skillgate/internal/metrics"
	"skillgate/internal/platforms"
)

// newAdapters makes the platforms that are on, and mounts their webhooks.
func (a *App) newAdapters(routes *http.ServeMux) (adapters []bots.Adapter, err error) {
	for _, platform := range platforms.All(a.config) {
		if platform.Enabled {
			adapter, err := platform.Connect(routes)
			if err != nil {
				return nil, err
			}
			adapters = append(adapters, adapter)
		}
	}
	for _, added := range a.added.platforms {
		name := added.adapter.Platform()
		if name == agent.Terminal || slices.ContainsFunc(adapters, func(other bots.Adapter) bool { return other.Platform() == name }) {
			return nil, fmt.Errorf("the platform name %q is taken", name)
		}
		if name == "" || strings.Contains(string(name), ":") {
			return nil, fmt.Errorf("a platform's name must be a word without a colon, not %q", name)
		}
		adapters = append(adapters, added.adapter)
	}
	return adapters, nil
}

// rosters says who may talk to the bot on each platform.
func (a *App) rosters(c *config.Config) map[agent.Platform]bots.Roster {
	rosters := map[agent.Platform]bots.Roster{}
	for _, platform := range platforms.All(c) {
		rosters[platform.Name] = platform.Roster
	}
	for _, added := range a.added.platforms {
		rosters[added.adapter.Platform()] = added.roster
	}
	return rosters
}

// newRuntime runs every session of the adapters, or only the one that is given.
func (a *App) newRuntime(adapters []bots.Adapter, settings bots.Settings, counters *metrics.Metrics, only agent.SessionID) *bots.Runtime {
	return bots.NewRuntime(bots.Options{
		Adapters: adapters, Store: a.store, Sandbox: a.sandbox, Metrics: counters, Skills: a.gate, Accounts: a.accounts,
		FireSchedules: a.scheduler.FireDue, ResumeSchedule: a.scheduler.Resume, MaxSessions: a.config.Agent.MaxSessions, Only: only,
		Zone: a.config.Location(), LogText: a.config.Log.MessageText, Undo: a.fileOptions().Undo,
	}, settings)
}

// runBots runs the runtime, and Lua's jobs and the open sign-ins for as long as a turn could start one.
func (a *App) runBots(ctx context.Context, runtime *bots.Runtime) error {
	a.runtime.Store(runtime)
	jobs, endJobs := context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	background.Go(func() { a.lua.Run(jobs) })
	background.Go(func() { a.accounts.Run(jobs) })
	err := runtime.Run(ctx)
	endJobs()
	background.Wait()
	return err
}
