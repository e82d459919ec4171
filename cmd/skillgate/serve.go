package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"os"
	"os/signal"
	"syscall"
	"time"

	"golang.org/x/sync/errgroup"

	"skillgate/internal/metrics"
	"skillgate/internal/store"
)

const (
	firstPruneAfter = time.Minute
	pruneEvery      = time.Hour
	// serveLock is held by the one process that serves from a SQLite store.
	serveLock = "serve"
)

type serveCommand struct{}

func (serveCommand) Run(ctx context.Context, path configFlag) error {
	hangups := make(chan os.Signal, 1)
	signal.Notify(hangups, syscall.SIGHUP)
	c, err := path.load()
	if err != nil {
		return err
	}
	loaded := fingerprint(c.Source.Files) // now, so that an edit during a slow start is seen
	if err := errors.Join(c.CheckPlatforms(), c.CheckModel()); err != nil {
		return err
	}
	logLevel.Set(c.Log.SlogLevel())
	a, err := openApp(ctx, c)
	if err != nil {
		return err
	}
	defer a.close()
	release, err := a.keepServeOut(ctx)
	if err != nil {
		return err
	}
	defer release()
	return a.serve(ctx, hangups, loaded)
}

// keepServeOut makes this the only serving process of a SQLite store.
func (a *app) keepServeOut(ctx context.Context) (release func(), err error) {
	if a.store.Shared() {
		return func() {}, nil
	}
	_, release, err = a.store.Own(ctx, serveLock)
	if errors.Is(err, store.ErrOwned) {
		err = fmt.Errorf("another skillgate serve is already running on %s: stop it first (several nodes need store.postgres_url)", a.config.DataDir)
	}
	return release, err
}

func (a *app) serve(ctx context.Context, hangups <-chan os.Signal, loaded string) error {
	public, counters := http.NewServeMux(), metrics.New()
	adapters, err := newAdapters(a.config, public)
	if err != nil {
		return err
	}
	settings, err := a.settings(a.config)
	if err != nil {
		return err
	}
	runtime := a.newRuntime(adapters, settings, counters, "")
	reloads := reloader{app: a, runtime: runtime, current: a.config, settings: settings}
	slog.Info("starting", "version", buildVersion(), "model", a.config.LLM.Model, "data_dir", a.config.DataDir)
	group, ctx := errgroup.WithContext(ctx)
	if err := a.serveHTTP(ctx, group, public, runtime, counters); err != nil {
		return err
	}
	group.Go(func() error { return a.runBots(ctx, runtime) })
	group.Go(func() error { reloads.watch(ctx, hangups, loaded); return nil })
	group.Go(func() error { a.prune(ctx); return nil })
	if err := group.Wait(); err != nil {
		return err
	}
	slog.Info("stopped")
	return nil
}

func (a *app) prune(ctx context.Context) {
	for wait := firstPruneAfter; ; wait = pruneEvery {
		select {
		case <-ctx.Done():
			return
		case <-time.After(wait):
		}
		if err := a.store.Prune(ctx, time.Now().Add(-a.config.Store.Retention)); err != nil && ctx.Err() == nil {
			slog.Warn("finished messages were not pruned", "error", err)
		}
	}
}
