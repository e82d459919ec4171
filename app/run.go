package app

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"runtime/debug"
	"time"

	"golang.org/x/sync/errgroup"

	"skillgate/config"
	"skillgate/internal/ops"
	"skillgate/internal/ops/build"
	"skillgate/internal/ops/logging"
	"skillgate/internal/ops/metrics"
	"skillgate/internal/pace"
	"skillgate/internal/released"
	"skillgate/internal/store"
)

const (
	firstPruneAfter = time.Minute
	pruneEvery      = time.Hour
)

// Run answers on every platform until ctx ends, and applies changes of the config's
// files as they are saved. What is unfinished at the end goes on at the next start.
func Run(ctx context.Context, c *config.Config, options ...Option) error {
	loaded := fingerprint(c.Source.Files) // now, so that an edit during a slow start is seen
	if err := gather(options).makeServable(c); err != nil {
		return err
	}
	logging.Level.Set(c.Log.SlogLevel())
	a, err := Open(ctx, c, options...)
	if err != nil {
		return err
	}
	defer a.Close()
	release, err := a.keepServeOut(ctx)
	if err != nil {
		return err
	}
	defer release()
	return a.serve(ctx, loaded)
}

// keepServeOut makes this the only serving process of a SQLite store.
func (a *App) keepServeOut(ctx context.Context) (release func(), err error) {
	if a.store.Shared() {
		return func() {}, nil
	}
	_, release, err = a.store.Own(ctx, ops.ServeLock)
	if errors.Is(err, store.ErrOwned) {
		err = fmt.Errorf("another skillgate serve is already running on %s: stop it first (several nodes need store.postgres_url)", a.config.DataDir)
	}
	return release, err
}

func (a *App) serve(ctx context.Context, loaded string) error {
	if err := released.Mark(ctx, a.store, a.gate, a.sandbox); err != nil {
		return err
	}
	public, counters := http.NewServeMux(), metrics.New()
	for _, parts := range a.parts {
		for pattern, handler := range parts.Routes {
			public.Handle(pattern, handler)
		}
	}
	adapters, err := a.newAdapters(public)
	if err != nil {
		return err
	}
	settings, err := a.settings(a.config)
	if err != nil {
		return err
	}
	runtime := a.newRuntime(adapters, settings, counters, "")
	reloads := reloader{app: a, runtime: runtime, current: a.config, settings: settings}
	slog.Info("starting", "version", build.Version(), "model", a.config.LLM.Model, "data_dir", a.config.DataDir)
	group, ctx := errgroup.WithContext(ctx)
	if err := a.serveHTTP(ctx, group, public, runtime, counters); err != nil {
		return err
	}
	for _, parts := range a.parts {
		for _, l := range parts.Listeners {
			if err := listen(ctx, group, l); err != nil {
				return err
			}
		}
		if parts.Upkeep != nil {
			group.Go(func() error { parts.Upkeep(ctx); return nil })
		}
	}
	if a.store.Shared() {
		group.Go(func() error { a.reportNode(ctx, a.node); return nil })
	}
	debug.FreeOSMemory() // a quiet bot would otherwise keep the garbage of its start
	group.Go(func() error { return a.runBots(ctx, runtime) })
	group.Go(func() error { reloads.watch(ctx, a.added.reloads, loaded); return nil })
	group.Go(func() error {
		return ops.Operator{Config: a.config, Store: a.store}.WatchFolders(ctx, ops.NodeReportEvery)
	})
	group.Go(func() error { a.prune(ctx); return nil })
	group.Go(func() error { a.applyRetention(ctx); return nil })
	if err := group.Wait(); err != nil {
		return err
	}
	slog.Info("stopped")
	return nil
}

func (a *App) prune(ctx context.Context) {
	for wait := firstPruneAfter; pace.Sleep(ctx, wait); wait = pruneEvery {
		if err := a.store.Prune(ctx, time.Now().Add(-a.config.Store.Retention)); err != nil && ctx.Err() == nil {
			slog.Warn("finished messages were not pruned", "error", err)
		}
	}
}
