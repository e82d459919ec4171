package main

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"

	"skillgate/capabilities"
	"skillgate/capabilities/lua"
	"skillgate/capabilities/mcp"
	"skillgate/capabilities/scheduler"
	"skillgate/config"
	"skillgate/internal/sandbox"
	"skillgate/internal/store"
)

// configFlag is the value of --config, and the way from it to all that a command needs.
type configFlag string

// load reads the settings and starts logging by them.
func (path configFlag) load() (*config.Config, error) {
	c, err := config.Load(string(path))
	if err != nil {
		return nil, err
	}
	startLogging(c)
	for name, value := range c.Source.Proxy {
		if err := os.Setenv(name, value); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// with runs a command's work on an open app.
func (path configFlag) with(ctx context.Context, work func(*app) error) error {
	c, err := path.load()
	if err != nil {
		return err
	}
	a, err := openApp(ctx, c)
	if err != nil {
		return err
	}
	defer a.close()
	return work(a)
}

// withStore runs the work of a command that needs no tools.
func (path configFlag) withStore(ctx context.Context, work func(*config.Config, *store.Store) error) error {
	c, err := path.load()
	if err != nil {
		return err
	}
	db, err := openStore(ctx, c)
	if err != nil {
		return err
	}
	defer db.Close()
	return work(c, db)
}

// app is the store and the tools: all that needs neither a model nor a bot.
type app struct {
	// config is the one that the process started with.
	config    *config.Config
	store     *store.Store
	sandbox   *sandbox.Sandbox
	gate      *capabilities.Gate
	builtIn   []capabilities.Group
	lua       *lua.Runner
	scheduler *scheduler.Scheduler
	servers   *mcp.Pool
}

func storeDir(c *config.Config) string { return filepath.Join(c.DataDir, "store") }

func openStore(ctx context.Context, c *config.Config) (*store.Store, error) {
	return store.Open(ctx, store.Options{Dir: storeDir(c), PostgresURL: c.Store.PostgresURL, Zone: c.Location()})
}

func openApp(ctx context.Context, c *config.Config) (a *app, err error) {
	a = &app{config: c}
	if a.store, err = openStore(ctx, c); err != nil {
		return nil, err
	}
	if err = a.openTools(); err == nil {
		err = logWarnings(a.configureGate(c))
	}
	if err != nil {
		a.close()
		return nil, err
	}
	return a, nil
}

func (a *app) openSandbox() (err error) {
	c := a.config
	if err := os.MkdirAll(c.Skills.Dir, 0o750); err != nil {
		return fmt.Errorf("cannot create the skills folder: %w", err)
	}
	a.sandbox, err = sandbox.New(sandbox.Options{
		Dir:          c.Files.Dir,
		Forbidden:    append([]string{storeDir(c), c.Skills.Dir}, c.Source.Files...),
		MaxFileBytes: c.Files.MaxFileBytes, MaxSessionBytes: c.Files.MaxSessionBytes,
	})
	return err
}

func (a *app) close() {
	if a.servers != nil {
		a.servers.Close()
	}
	if err := a.store.Close(); err != nil {
		slog.Warn("the store was not closed cleanly", "error", err)
	}
}
