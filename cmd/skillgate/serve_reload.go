package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"
	"time"

	"skillgate/bots"
	"skillgate/config"
)

// watchEvery polls rather than subscribes, which also sees through an editor's
// rename, a swapped symlink and a network volume.
const watchEvery = 500 * time.Millisecond

// reloadOnChange reloads on SIGHUP, and when the config's files have changed and come to rest.
func (a *app) reloadOnChange(ctx context.Context, runtime *bots.Runtime, hangups <-chan os.Signal) {
	files := a.config.Source.Files
	loaded := fingerprint(files)
	for previous, ticks := loaded, time.Tick(watchEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-hangups:
		case <-ticks:
			now := fingerprint(files)
			if moving := now != previous; moving || now == loaded {
				previous = now
				continue
			}
		}
		loaded = fingerprint(files)
		next, err := a.reload(runtime)
		if err != nil {
			slog.Error("config not reloaded; the last good one stays", "error", err)
		} else if !slices.Equal(files, next.Source.Files) {
			files = next.Source.Files
			loaded = fingerprint(files)
		}
	}
}

func fingerprint(files []string) string {
	var print strings.Builder
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			fmt.Fprintln(&print, file, info.Size(), info.ModTime().UnixNano())
		}
	}
	return print.String()
}

func (a *app) reload(runtime *bots.Runtime) (*config.Config, error) {
	next, err := config.Load(a.config.Source.Path)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(next.CheckPlatforms(), next.CheckModel()); err != nil {
		return nil, err
	}
	hideSecrets(slices.Concat(next.Source.Secrets, a.config.Source.Secrets))
	settings, err := a.settings(next)
	if err != nil {
		return nil, err
	}
	if err := a.configureGate(next); err != nil {
		return nil, err
	}
	runtime.Reconfigure(settings)
	slog.Info("config reloaded")
	logLevel.Set(next.Log.SlogLevel())
	if keys := a.config.RestartKeys(next); len(keys) > 0 {
		slog.Warn("these changes need a restart", "keys", strings.Join(keys, ", "))
	}
	return next, nil
}
