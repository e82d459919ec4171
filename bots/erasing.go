package bots

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"skillgate/agent"
	"skillgate/internal/pace"
	"skillgate/internal/store"
)

const (
	// erasureWait is how long a command waits for its erasure. The platform's other chats wait with it.
	erasureWait = 500 * time.Millisecond
	// erasureSweepEvery is how often the store is searched for erasures that a crash, a dead node or a running turn has left.
	erasureSweepEvery = 2 * time.Second
)

func (p *platform) Recall(ctx context.Context, chat, id string) error {
	sessions, err := p.store.Recall(ctx, agent.NewSessionID(p.name, chat, ""), messageKey(p.name, id))
	for _, session := range sessions {
		p.eraser.start(session)
	}
	return err
}

// eraser finishes the store's erasures in the background, with one goroutine for each session that has any.
type eraser struct {
	store   *store.Store
	folders store.Folders

	mu sync.Mutex
	// life is the context of the goroutines. It is nil before begin, and after sweep.
	life    context.Context
	running map[agent.SessionID]*erasureRun
	group   sync.WaitGroup
}

// erasureRun is one goroutine's work. err is set when done closes.
type erasureRun struct {
	done chan struct{}
	err  error
	// again is set if more was asked for while it ran.
	again bool
}

// begin lets erasures run until ctx ends.
func (e *eraser) begin(ctx context.Context) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.life, e.running = ctx, map[agent.SessionID]*erasureRun{}
}

// sweep starts the unfinished erasures, of only one session if that is set, until ctx ends, and then waits for those that run.
func (e *eraser) sweep(ctx context.Context, only agent.SessionID) {
	for ctx.Err() == nil {
		sessions, _ := e.store.ErasingSessions(ctx) // the Runtime's own sweep logs a store that is away
		for _, session := range sessions {
			if only == "" || only == session {
				e.start(session)
			}
		}
		pace.Sleep(ctx, erasureSweepEvery)
	}
	e.mu.Lock()
	e.life = nil
	e.mu.Unlock()
	e.group.Wait()
}

// start returns nil if this process erases nothing now. The store keeps the erasure for one that does.
func (e *eraser) start(session agent.SessionID) *erasureRun {
	e.mu.Lock()
	defer e.mu.Unlock()
	if run := e.running[session]; run != nil {
		run.again = true
		return run
	}
	ctx := e.life
	if ctx == nil {
		return nil
	}
	run := &erasureRun{done: make(chan struct{}), again: true}
	e.running[session] = run
	e.group.Go(func() {
		defer close(run.done)
		for e.goesOn(session, run) {
			err := e.store.FinishErasures(ctx, session, e.folders)
			if err != nil && ctx.Err() == nil && !errors.Is(err, store.ErrOwned) && !errors.Is(err, store.ErrErasureWaits) {
				slog.Error("an erasure is not complete", "session", session, "error", err)
			}
			if !errors.Is(run.err, store.ErrFilesRemain) {
				run.err = err
			}
		}
	})
	return run
}

func (e *eraser) goesOn(session agent.SessionID, run *erasureRun) bool {
	e.mu.Lock()
	defer e.mu.Unlock()
	again := run.again
	if run.again = false; !again {
		delete(e.running, session)
	}
	return again
}

// errStillErasing means that an erasure goes on in the background.
var errStillErasing = errors.New("the erasure goes on")

// finish starts a session's erasures, and waits a moment for their end.
func (e *eraser) finish(session agent.SessionID) error {
	if run := e.start(session); run != nil {
		select {
		case <-run.done:
			return run.err
		case <-time.After(erasureWait):
		}
	}
	return errStillErasing
}
