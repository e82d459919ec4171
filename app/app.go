// Package app assembles a bot from a config, and runs it. Another program imports
// it to add tool groups, platforms or a model of its own; examples/embed shows how.
package app

import (
	"context"
	"log/slog"
	"sync/atomic"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/ops"
	"skillgate/internal/ops/logging"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
)

// App is the store and the tools: all that needs neither a model nor a platform.
type App struct {
	// config is the one that the process started with.
	config  *config.Config
	added   additions
	store   *store.Store
	sandbox *sandbox.Sandbox
	gate    *capabilities.Gate
	meter   meter
	// parts are the features', and groups and commands are gathered from them.
	parts    []feature.Parts
	groups   []capabilities.Group
	commands bots.Commands
	node     func() store.Node
	// latest is the config as last reloaded.
	latest atomic.Pointer[config.Config]
	// runtime is set while platforms are served.
	runtime atomic.Pointer[bots.Runtime]
}

// Open prepares the store and the tools, for a program that calls tools itself. Run and Chat open their own.
func Open(ctx context.Context, c *config.Config, options ...Option) (a *App, err error) {
	a = &App{config: c, added: gather(options)}
	if a.store, err = ops.OpenStore(ctx, c, StoredData(a.added.features...)...); err != nil {
		return nil, err
	}
	if err = (ops.Operator{Config: c, Store: a.store}).UseFolders(ctx); err == nil {
		err = a.openFeatures()
	}
	if err == nil {
		err = a.sandbox.Forbid(ops.FolderMarkFiles(c)...)
	}
	if err == nil {
		err = logging.Warnings(a.configure(c))
	}
	if err != nil {
		a.Close()
		return nil, err
	}
	return a, nil
}

// Gate returns the gate through which every tool is reached.
func (a *App) Gate() *capabilities.Gate { return a.gate }

// OperatorIn returns the operator as a caller in a session, such as "tg::-123456". The operator reaches every tool.
func (a *App) OperatorIn(ctx context.Context, session string) (agent.Caller, error) {
	id, err := ops.Operator{Config: a.config, Store: a.store}.FindSession(ctx, session)
	operator := agent.Speaker{ID: agent.OperatorID, Admin: true, Language: a.config.Language}
	profile := chatProfiles(a.config)(id)
	return agent.Caller{Session: id, Speaker: operator, Operator: true, Private: id.Platform() == known.Terminal, Zone: profile.Zone, Model: profile.Model}, err
}

// Close closes the features and the store.
func (a *App) Close() {
	a.closeFeatures()
	if err := a.store.Close(); err != nil {
		slog.Warn("the store was not closed cleanly", "error", err)
	}
}
