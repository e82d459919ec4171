package bots

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/internal/metrics"
	"skillgate/internal/sandbox"
	"skillgate/internal/store"
)

const (
	// sweepEvery bounds how long work waits that no commit of this process
	// announced: another process's, a dead node's, a retry, an expiry.
	sweepEvery = 500 * time.Millisecond
	// shutdownGrace lets turns and sends that are nearly done finish.
	shutdownGrace = 3 * time.Second
	// remindEvery is how often a trouble that lasts is logged.
	remindEvery = 30 * time.Second
)

// Options is what a Runtime is made of.
type Options struct {
	Adapters []Adapter
	Store    *store.Store
	Sandbox  *sandbox.Sandbox
	Metrics  *metrics.Metrics
	Skills   Skills
	// FireSchedules puts due schedules into their inboxes.
	FireSchedules func(ctx context.Context) error
	// MaxSessions is the most turns that run at once.
	MaxSessions int
	// Only, if set, is the one session that this process runs.
	Only agent.SessionID
	// Zone is that of the times that the model and the chats are told.
	Zone *time.Location
	// LogText puts what people and the model say into the log.
	LogText bool
}

// Skills is what the chat commands need of the gate.
type Skills interface {
	Skills(ctx context.Context, caller agent.Caller) ([]skills.Status, error)
	Activate(ctx context.Context, caller agent.Caller, id string) error
	Deactivate(ctx context.Context, caller agent.Caller, id string) error
}

// Settings can be replaced while the Runtime runs. A turn keeps those it started with.
type Settings struct {
	Agent     *agent.Agent
	ModelName string
	// Vision sends photos to the model.
	Vision bool
	// Transcribe, if set, turns a voice message into text.
	Transcribe func(ctx context.Context, name string, audio io.Reader) (string, error)
	Rosters    map[agent.Platform]Roster
	// Language is "en" or "zh"; anything else follows each user's own.
	Language        string
	MaxQueue        int
	ApprovalTimeout time.Duration
}

// Runtime connects adapters, the store and the agent.
type Runtime struct {
	options   Options
	store     *store.Store
	settings  atomic.Pointer[Settings]
	platforms map[agent.Platform]*platform
	lanes     lanes
	slots     *semaphore.Weighted
	suspects  *semaphore.Weighted
	senders   *semaphore.Weighted
	// running holds a context.CancelCauseFunc for the id of each turn that runs here.
	running sync.Map
	// interruptions thins out the log while the store is down, when every sweep fails every session.
	interruptions rate.Sometimes
}

// NewRuntime starts nothing yet.
func NewRuntime(options Options, settings Settings) *Runtime {
	r := &Runtime{
		options: options, store: options.Store, platforms: map[agent.Platform]*platform{},
		senders: semaphore.NewWeighted(maxSenders),
		slots:   semaphore.NewWeighted(int64(options.MaxSessions)), suspects: semaphore.NewWeighted(1),
		interruptions: rate.Sometimes{Interval: remindEvery},
	}
	for _, adapter := range options.Adapters {
		r.platforms[adapter.Platform()] = &platform{Runtime: r, adapter: adapter, name: adapter.Platform()}
	}
	r.Reconfigure(settings)
	return r
}

// Reconfigure applies from the next message and the next turn.
func (r *Runtime) Reconfigure(settings Settings) { r.settings.Store(&settings) }

// Run serves until ctx ends or an adapter stops listening. What is unfinished
// then stays in the store for the next start.
func (r *Runtime) Run(ctx context.Context) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	group, ctx := errgroup.WithContext(ctx)
	working, abort := context.WithCancel(context.WithoutCancel(ctx))
	defer abort()

	handle := func(work store.Work) <-chan struct{} { return r.start(ctx, working, work) }
	r.store.OnWork(handle)
	for name, p := range r.platforms {
		group.Go(func() error {
			defer stop()
			if err := p.adapter.Listen(ctx, p); err != nil && ctx.Err() == nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
	}
	if r.options.Only == "" {
		group.Go(func() error { return r.takeShare(ctx) })
	}
	r.sweep(ctx, handle)

	grace := time.AfterFunc(shutdownGrace, abort)
	defer grace.Stop()
	err := group.Wait()
	r.lanes.drain()
	return err
}

// start is the store.Handler. No turn begins once serving has ended, and all
// work is cut short once working has.
func (r *Runtime) start(serving, working context.Context, work store.Work) <-chan struct{} {
	if work.Kind == store.FireSchedules {
		return r.lanes.start(work, func(<-chan struct{}) afterStep { return r.fireSchedules(serving) }, nil)
	}
	p := r.platforms[work.Session.Platform()]
	if p == nil || r.options.Only != "" && r.options.Only != work.Session {
		return nil
	}
	step := func(<-chan struct{}) afterStep { return p.deliverDue(working, work) }
	if work.Kind == store.RunTurns {
		step = func(news <-chan struct{}) afterStep { return p.runNextTurn(serving, working, work, news) }
	}
	return r.lanes.start(work, step, func() bool {
		due, _ := r.store.IsDue(working, work) // after an error, the sweep asks again
		return due
	})
}

// after spares the store a query where all new work comes as news. On a shared
// store it does not: another node may have found this one's lock taken.
func (r *Runtime) after(wasLast bool) afterStep {
	if wasLast && !r.store.Shared() {
		return awaitNews
	}
	return askForMore
}

func (r *Runtime) fireSchedules(ctx context.Context) afterStep {
	if err := r.options.FireSchedules(ctx); err != nil && ctx.Err() == nil {
		slog.Debug("schedules could not be fired", "error", err)
	}
	return leaveToSweep
}

func (r *Runtime) takeShare(ctx context.Context) error {
	for {
		err := r.store.TakeShare(ctx, r.options.MaxSessions)
		if err == nil || !pause(ctx, time.Second) {
			return nil
		}
		slog.Warn("cannot join the nodes' queue yet", "error", err)
	}
}

// sweep looks for due work, and for turns that were stopped elsewhere, until ctx ends.
func (r *Runtime) sweep(ctx context.Context, handle store.Handler) {
	for failing := false; ; {
		due, err := r.store.DueWork(ctx)
		if err == nil {
			for _, work := range append(due, store.Work{Kind: store.FireSchedules}) {
				handle(work)
			}
			err = r.cancelEndedTurns(ctx)
		}
		if !pause(ctx, sweepEvery) {
			return
		}
		if err != nil && !failing {
			slog.Error("the store cannot be read; work waits for it", "error", err)
		} else if err == nil && failing {
			slog.Info("the store answers again")
		}
		failing = err != nil
	}
}

// pause reports false if ctx ended first.
func pause(ctx context.Context, length time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(length):
		return true
	}
}
