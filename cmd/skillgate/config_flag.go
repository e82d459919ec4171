package main

import (
	"context"
	"os"

	"skillgate/app"
	"skillgate/config"
	"skillgate/internal/ops"
	"skillgate/internal/ops/logging"
)

// configFlag is the value of --config, and the way from it to all that a command needs.
type configFlag string

// load reads the settings and starts logging by them.
func (path configFlag) load() (*config.Config, error) {
	c, err := config.Load(string(path))
	if err != nil {
		return nil, err
	}
	logging.Start(c)
	for name, value := range c.Source.Proxy {
		if err := os.Setenv(name, value); err != nil {
			return nil, err
		}
	}
	return c, nil
}

// with runs a command's work on an open app.
func (path configFlag) with(ctx context.Context, work func(*app.App) error) error {
	c, err := path.load()
	if err != nil {
		return err
	}
	a, err := app.Open(ctx, c)
	if err != nil {
		return err
	}
	defer a.Close()
	return work(a)
}

// withStore runs the work of a command that needs no tools.
func (path configFlag) withStore(ctx context.Context, work func(ops.Operator) error) error {
	c, err := path.load()
	if err != nil {
		return err
	}
	db, err := ops.OpenStore(ctx, c, app.StoredData()...)
	if err != nil {
		return err
	}
	defer db.Close()
	return work(ops.Operator{Config: c, Store: db})
}
