package bots

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"
	"time"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/internal/confine/attachments"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/ops/metrics"
	"skillgate/internal/pace"
	"skillgate/internal/store"
)

const (
	// sweepEvery is how often the store is searched for work that no wake-up announced:
	// work queued by another process or left by a dead node, a retry, an expired approval.
	sweepEvery = 500 * time.Millisecond
	// shutdownGrace lets turns and sends that are nearly done finish.
	shutdownGrace = 3 * time.Second
	// remindEvery is how often a lasting failure is logged again.
	remindEvery = 30 * time.Second
)

// Options is what a Runtime is made of.
type Options struct {
	Adapters []Adapter
	Store    *store.Store
	Sandbox  *sandbox.Sandbox
	Metrics  *metrics.Metrics
	Skills   Skills
	Commands Commands
	// Filters see each message before it is stored. One may change it, or drop it by returning false.
	Filters []func(*Inbound) (wanted bool)
	Origins Origins
	// ChatGone is called when a chat can no longer be reached, before that is recorded. It must be safe to repeat.
	ChatGone []func(ctx context.Context, session agent.SessionID) error
	// QueueDue puts what has become due into its session's inbox.
	QueueDue func(ctx context.Context) error
	// Background may be nil.
	Background Background
	// MaxSessions is the most turns that run at once.
	MaxSessions int
	// MaxSideTurns is the most that run beside those. It is at least one.
	MaxSideTurns int
	// Only, if set, is the one session that this process runs.
	Only agent.SessionID
	// Zone is that of the times that the model and the chats are told.
	Zone *time.Location
	// LogText puts what people and the model say into the log.
	LogText bool
}

// Skills is what the chat commands and answers need of the gate.
type Skills interface {
	Skills(ctx context.Context, caller agent.Caller) ([]skills.Status, error)
	Activate(ctx context.Context, caller agent.Caller, id string) error
	Deactivate(ctx context.Context, caller agent.Caller, id string) error
	VetLinks(ctx context.Context, caller agent.Caller, markdown string) (vetted string, previewable bool)
}

// Settings can be replaced while the Runtime runs. A turn keeps those it started with.
type Settings struct {
	Agent     *agent.Agent
	ModelName string
	// Models are those that Profile and /model may name.
	Models map[string]NamedModel
	// Profile, if set, returns what a session has in place of these settings. A chat that has moved has two ids.
	Profile func(...agent.SessionID) Profile
	// zone is that of the session's profile, in the settings that sessionSettings returns.
	zone *time.Location
	// namedModel is the key in Models of the session's model, in those settings too.
	namedModel string
	// Vision sends photos to the model.
	Vision bool
	// Transcribe, if set, turns a voice message into text.
	Transcribe func(ctx context.Context, name string, audio io.Reader) (agent.Reply, error)
	// Providers are the clients other than the models whose health is shown, such as that behind Transcribe.
	Providers []agent.HealthReporter
	Rosters   map[agent.Platform]Roster
	// Language is "en" or "zh"; anything else follows each user's own.
	Language        string
	MaxQueue        int
	ApprovalTimeout time.Duration
	// TurnTimeout bounds a turn, apart from its waits for approval. Zero is no limit.
	TurnTimeout time.Duration
	// Steering lets a speaker's later messages join their running turn.
	Steering bool
}

// Runtime connects adapters, the store and the agent.
type Runtime struct {
	options      Options
	store        *store.Store
	settings     atomic.Pointer[Settings]
	platforms    map[agent.Platform]*platform
	workers      workers
	dispatcher   *dispatcher
	eraser       *eraser
	waitingSigns waitingSigns
	summaries    summaries
	// dueLog thins out the warnings of a failure that every sweep meets again.
	dueLog rate.Sometimes
}

// lifetime holds the two stages of a shutdown. Cancelling intake stops new turns.
// Cancelling work, a little later, also aborts the running turns and sends.
type lifetime struct {
	intake, work context.Context
}

// NewRuntime prepares a Runtime. Nothing runs until Run is called.
func NewRuntime(options Options, settings Settings) *Runtime {
	r := &Runtime{
		options: options, store: options.Store, platforms: map[agent.Platform]*platform{},
		dueLog: rate.Sometimes{Interval: remindEvery},
		eraser: &eraser{store: options.Store, folders: attachments.Folders{Sandbox: options.Sandbox}},
	}
	r.dispatcher = newDispatcher(r.store, options.MaxSessions, func(turn *store.Turn) turnRunner {
		return r.platforms[turn.Session.Platform()].newTurnRun(turn)
	})
	r.dispatcher.sideSlots = semaphore.NewWeighted(int64(max(1, options.MaxSideTurns)))
	sendSlots := semaphore.NewWeighted(maxSenders)
	for _, adapter := range options.Adapters {
		name := adapter.Platform()
		health := &health{platform: name, metrics: options.Metrics}
		admission := &admission{platform: name, store: r.store, traits: func() Traits { return traitsOf(adapter) }}
		admission.checker, _ = adapter.(MemberChecker)
		r.platforms[name] = &platform{
			admission: admission, profiles: profiles{r.store, admission},
			name: name, adapter: adapter, store: r.store, options: &r.options, settings: &r.settings,
			dispatcher: r.dispatcher, eraser: r.eraser, health: health, waitingSigns: &r.waitingSigns, summaries: &r.summaries,
			sender: &sender{
				adapter: adapter, store: r.store, sandbox: options.Sandbox, settings: &r.settings, health: health, chatGone: options.ChatGone,
				slots: sendSlots, suspectSlot: r.dispatcher.suspectSlot, startedAt: time.Now().Truncate(time.Millisecond), firstRetry: firstRetry,
				storeLog: rate.Sometimes{Interval: remindEvery},
			},
		}
	}
	r.Reconfigure(settings)
	return r
}

// Reconfigure applies from the next message and the next turn.
func (r *Runtime) Reconfigure(settings Settings) { r.settings.Store(&settings) }

// Readiness says for each platform what keeps it from receiving or sending, or nil.
func (r *Runtime) Readiness() map[agent.Platform]error {
	readiness := map[agent.Platform]error{}
	for name, p := range r.platforms {
		readiness[name] = p.health.problem()
	}
	return readiness
}

// Run serves until ctx ends or an adapter stops listening. What is unfinished
// then stays in the store for the next start.
func (r *Runtime) Run(ctx context.Context) error {
	intake, stopIntake := context.WithCancel(ctx)
	defer stopIntake()
	group, intake := errgroup.WithContext(intake)
	work, abortWork := context.WithCancel(context.WithoutCancel(intake))
	defer abortWork()

	handle := func(due store.Work) <-chan struct{} { return r.startWorker(lifetime{intake, work}, due) }
	r.store.OnWork(handle)
	r.store.KeepWork(func(due store.Work) bool { return intake.Err() == nil && r.hasRoom(due) })
	r.eraser.begin(intake)
	group.Go(func() error { r.eraser.sweep(intake, r.options.Only); return nil })
	for name, p := range r.platforms {
		group.Go(func() error {
			defer stopIntake()
			if err := p.adapter.Listen(intake, p); err != nil && intake.Err() == nil {
				return fmt.Errorf("%s: %w", name, err)
			}
			return nil
		})
	}
	if r.options.Only == "" {
		group.Go(func() error { r.joinSharedQueue(intake); return nil })
	}
	r.sweep(intake, handle)

	grace := time.AfterFunc(shutdownGrace, abortWork)
	defer grace.Stop()
	err := group.Wait()
	r.workers.close()
	if r.options.Only != "" {
		r.summaries.close(soleSessionGrace)
	} else {
		r.summaries.close(0)
	}
	return err
}

// runs reports whether this process may work on a session.
func (r *Runtime) runs(session agent.SessionID) bool {
	return r.platforms[session.Platform()] != nil && (r.options.Only == "" || r.options.Only == session)
}

// hasRoom reports whether this node could start this work at once.
func (r *Runtime) hasRoom(work store.Work) bool {
	// No other node runs the session of a process that has only one.
	return r.runs(work.Session) && (work.Kind != store.RunTurns || r.options.Only != "" || r.workers.turnCount() < r.options.MaxSessions)
}

// startWorker starts or wakes the worker for some work. It ignores sessions that this process does not run.
func (r *Runtime) startWorker(life lifetime, work store.Work) <-chan struct{} {
	if work.Kind == store.QueueDue {
		return r.workers.start(work, func(<-chan struct{}) afterStep { return r.queueDue(life.intake) }, nil)
	}
	if !r.runs(work.Session) {
		return nil
	}
	p := r.platforms[work.Session.Platform()]
	step := func(<-chan struct{}) afterStep { return p.sender.deliverNext(life.work, work) }
	switch work.Kind {
	case store.RunTurns:
		if !work.Background {
			r.dispatcher.hurry(work)
		}
		step = func(wakeups <-chan struct{}) afterStep { return r.dispatcher.runNextTurn(life, work, wakeups) }
	case store.RunSideTurn:
		step = func(<-chan struct{}) afterStep { return r.dispatcher.runSideTurn(life, work) }
	default:
	}
	return r.workers.start(store.Work{Kind: work.Kind, Session: work.Session, Turn: work.Turn}, step, func() bool {
		due, _ := r.store.IsDue(life.work, work) // after an error the sweep asks again, and logs it
		return due
	})
}

func (r *Runtime) queueDue(ctx context.Context) afterStep {
	if err := r.options.QueueDue(ctx); err != nil && ctx.Err() == nil {
		r.dueLog.Do(func() { slog.Warn("what is due could not be queued, and will be tried again", "error", err) })
	}
	return exitWorker
}

// joinSharedQueue takes this node's share of the wake-ups on PostgreSQL, until ctx ends.
func (r *Runtime) joinSharedQueue(ctx context.Context) {
	for {
		err := r.store.TakeShare(ctx, r.options.MaxSessions)
		if err == nil || !pace.Sleep(ctx, time.Second) {
			return
		}
		slog.Warn("cannot join the nodes' queue yet", "error", err)
	}
}

// sweep looks for due work, and for turns that were stopped elsewhere, until ctx ends.
func (r *Runtime) sweep(ctx context.Context, handle store.Handler) {
	for failing := false; ; {
		due, err := r.store.UnownedWork(ctx)
		if err == nil {
			for _, work := range append(due, store.Work{Kind: store.QueueDue}) {
				handle(work)
			}
			r.waitingSigns.markDue(ctx, r.store)
			err = r.dispatcher.cancelEndedTurns(ctx)
		}
		if !pace.Sleep(ctx, sweepEvery) {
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
