package app

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"skillgate/bots"
	"skillgate/config"
	"skillgate/internal/ops/logging"
)

// watchEvery polls rather than subscribes, which also sees through an editor's
// rename, a swapped symlink and a network volume.
const watchEvery = 500 * time.Millisecond

// reloader applies a changed config to a running app.
type reloader struct {
	app     *App
	runtime *bots.Runtime
	// current is the last good config, and settings what was made of it.
	current  *config.Config
	settings bots.Settings
	// lacking is a file that the last try could not read, such as a new secret that is still to come.
	lacking string
}

// watch reloads on a signal, and when the config's files differ from the
// fingerprint loaded and have come to rest.
func (r *reloader) watch(ctx context.Context, hangups <-chan os.Signal, loaded string) {
	for previous, ticks := loaded, time.Tick(watchEvery); ; {
		files := r.files()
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
		if err := r.reload(); err != nil {
			slog.Error("config not reloaded; the last good one stays", "error", err)
		} else if !slices.Equal(files, r.files()) {
			loaded = fingerprint(r.files())
		}
	}
}

func (r *reloader) files() []string {
	return append(slices.Clone(r.current.Source.Files), r.lacking)
}

func fingerprint(files []string) string {
	var print strings.Builder
	for _, file := range files {
		if info, err := os.Stat(file); err == nil {
			fmt.Fprintln(&print, file, info.Size(), info.Mode(), info.ModTime().UnixNano())
		}
	}
	return print.String()
}

func (r *reloader) reload() error {
	next, err := config.Load(r.current.Source.Path)
	if unread, ok := errors.AsType[*fs.PathError](err); ok {
		r.lacking = unread.Path
	}
	if err != nil {
		return err
	}
	r.lacking = ""
	logging.Hide(next.Source.Secrets)
	if err := r.app.sandbox.Forbid(next.Source.Files...); err != nil {
		return err
	}
	if err := r.app.added.makeServable(next); err != nil {
		return err
	}
	settings, err := r.app.settings(next)
	if err != nil {
		return err
	}
	if reflect.DeepEqual(next.LLM, r.current.LLM) { // a new client would forget its cool-downs
		settings.Agent.Model, settings.Agent.Summarizer = r.settings.Agent.Model, r.settings.Agent.Summarizer
		if reflect.DeepEqual(next.Models, r.current.Models) {
			settings.Models = r.settings.Models
		}
	}
	if err := logging.Warnings(r.app.configure(next)); err != nil {
		_, restoreErr := r.app.configure(r.current) // a feature may have applied it already
		return errors.Join(err, restoreErr)
	}
	r.runtime.Reconfigure(settings)
	for _, parts := range r.app.parts {
		if parts.Reloaded != nil {
			parts.Reloaded(next)
		}
	}
	r.current, r.settings = next, settings

	logging.Level.Set(min(logging.Level.Level(), next.Log.SlogLevel())) // either level may ask for these lines
	defer logging.Level.Set(next.Log.SlogLevel())
	if keys := r.app.config.RestartKeys(next); len(keys) > 0 {
		slog.Warn("these changes need a restart", "keys", strings.Join(keys, ", "))
	}
	slog.Info("config reloaded")
	return nil
}
