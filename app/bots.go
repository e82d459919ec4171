package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/ops/metrics"
	"skillgate/internal/platforms"
	"skillgate/internal/platforms/known"
)

// newAdapters makes the platforms that are on, and mounts their webhooks.
func (a *App) newAdapters(routes *http.ServeMux) (adapters []bots.Adapter, err error) {
	for _, platform := range platforms.All(a.config) {
		if platform.Enabled {
			adapter, err := platform.Connect(routes, a.commands)
			if err != nil {
				return nil, err
			}
			adapters = append(adapters, adapter)
		}
	}
	for _, added := range a.addedPlatforms() {
		name := added.Adapter.Platform()
		if name == known.Terminal || slices.ContainsFunc(adapters, func(other bots.Adapter) bool { return other.Platform() == name }) {
			return nil, fmt.Errorf("the platform name %q is taken", name)
		}
		if name == "" || strings.Contains(string(name), ":") {
			return nil, fmt.Errorf("a platform's name must be a word without a colon, not %q", name)
		}
		adapters = append(adapters, added.Adapter)
	}
	return adapters, nil
}

// addedPlatforms are the program's own, and the features'.
func (a *App) addedPlatforms() []feature.Platform {
	all := slices.Clone(a.added.platforms)
	for _, parts := range a.parts {
		all = append(all, parts.Platforms...)
	}
	return all
}

// rosters says who may talk to the bot on each platform.
func (a *App) rosters(c *config.Config) map[agent.Platform]bots.Roster {
	rosters := map[agent.Platform]bots.Roster{}
	for _, platform := range platforms.All(c) {
		rosters[platform.Name] = platform.Roster
	}
	for _, added := range a.addedPlatforms() {
		rosters[added.Adapter.Platform()] = added.Roster(c)
	}
	return rosters
}

// newRuntime runs every session of the adapters, or only the one that is given.
func (a *App) newRuntime(adapters []bots.Adapter, settings bots.Settings, counters *metrics.Metrics, only agent.SessionID) *bots.Runtime {
	a.meter.counters.Store(counters)
	options := bots.Options{
		Adapters: adapters, Store: a.store, Sandbox: a.sandbox, Metrics: counters, Skills: a.gate, Commands: a.commands,
		MaxSessions: a.config.Agent.MaxSessions, Only: only, Zone: a.config.Location(), LogText: a.config.Log.MessageText,
		Origins: bots.Origins{}, MaxSideTurns: a.config.Tasks.MaxPerNode,
		QueueDue: func(ctx context.Context) (err error) {
			for _, parts := range a.parts {
				if parts.QueueDue != nil {
					err = errors.Join(err, parts.QueueDue(ctx))
				}
			}
			return err
		},
	}
	for _, parts := range a.parts {
		options.Background = cmp.Or(options.Background, parts.Background)
		maps.Copy(options.Origins, parts.Origins)
		if parts.ChatGone != nil {
			options.ChatGone = append(options.ChatGone, parts.ChatGone)
		}
		if parts.Filter != nil {
			options.Filters = append(options.Filters, parts.Filter)
		}
	}
	runtime := bots.NewRuntime(options, settings)
	a.runtime.Store(runtime)
	return runtime
}

// runBots runs the runtime, and the features' work for as long as a turn could start any.
func (a *App) runBots(ctx context.Context, runtime *bots.Runtime) error {
	jobs, endJobs := context.WithCancel(context.WithoutCancel(ctx))
	var background sync.WaitGroup
	for _, parts := range a.parts {
		if parts.Work != nil {
			background.Go(func() { parts.Work(jobs) })
		}
	}
	err := runtime.Run(ctx)
	endJobs()
	background.Wait()
	return err
}
