package bots

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/semaphore"

	"skillgate/internal/store"
)

// A crash cuts short every turn that was running, but one at most has caused it.
// So after sharedTries a turn is a suspect, and suspects run one at a time. One
// that is cut short even so has the node to itself until maxTries, where it is set aside.
const (
	sharedTries = 2
	maxTries    = 5
)

// runNextTurn runs one turn and then gives up its slot, so that a busy session starves no other.
func (p *platform) runNextTurn(serving, working context.Context, work store.Work, news <-chan struct{}) afterStep {
	turn, heldUntil, err := p.claimAndRun(serving, working, work)
	if err != nil && !errors.Is(err, store.ErrTurnEnded) {
		if !errors.Is(err, store.ErrOwned) && serving.Err() == nil {
			p.interruptions.Do(func() {
				slog.Warn("a turn was interrupted and will go on", "session", work.Session, "error", err)
			})
		}
		return leaveToSweep
	}
	if !heldUntil.IsZero() {
		select {
		case <-news:
		case <-time.After(time.Until(heldUntil)):
		case <-serving.Done():
		}
	}
	return p.after(turn != nil && turn.Last)
}

func (p *platform) claimAndRun(serving, working context.Context, work store.Work) (turn *store.Turn, heldUntil time.Time, err error) {
	leave, err := take(serving, p.slots, 1)
	defer func() { leave() }()
	if err != nil {
		return nil, heldUntil, err
	}
	ctx, release, err := p.store.OwnWork(working, work)
	if err != nil {
		return nil, heldUntil, err
	}
	defer release()
	if turn, heldUntil, err = p.store.NextTurn(ctx, work.Session); turn == nil {
		return nil, heldUntil, err
	}
	if !turn.Resumed {
		return turn, heldUntil, p.runCounted(working, ctx, turn)
	}
	if turn.Tries >= maxTries {
		return turn, heldUntil, p.newTurnRun(turn).setAside(ctx)
	}
	if turn.Tries >= sharedTries {
		leave()
		if leave, err = p.isolate(serving, turn.Tries > sharedTries); err != nil {
			return turn, heldUntil, err
		}
		slog.Warn("a turn keeps being cut short, and runs as a suspect", "session", turn.Session, "turn", turn.ID, "try", turn.Tries+1)
	}
	if err := turn.AddTries(ctx, 1); err != nil {
		return turn, heldUntil, err
	}
	return turn, heldUntil, p.runCounted(working, ctx, turn)
}

// isolate waits until no other suspect runs, and then for a slot, or for all of them.
func (r *Runtime) isolate(ctx context.Context, wholeNode bool) (leave func(), err error) {
	slots := 1
	if wholeNode {
		slots = r.options.MaxSessions
	}
	leaveSuspects, err := take(ctx, r.suspects, 1)
	if err != nil {
		return leaveSuspects, err
	}
	leaveSlots, err := take(ctx, r.slots, slots)
	return func() { leaveSlots(); leaveSuspects() }, err
}

// take waits for places. leave gives back what was taken, and is to be called also after an error.
func take(ctx context.Context, places *semaphore.Weighted, n int) (leave func(), err error) {
	if err := places.Acquire(ctx, int64(n)); err != nil {
		return func() {}, err
	}
	return func() { places.Release(int64(n)) }, nil
}

// runCounted runs a turn whose try has been counted, and takes that back if it
// was cut short by a shutdown, a lost lock or an outage of the store.
func (p *platform) runCounted(working, owned context.Context, turn *store.Turn) error {
	ctx, cancel := context.WithCancelCause(owned)
	defer cancel(nil)
	p.running.Store(turn.ID, cancel)
	defer p.running.Delete(turn.ID)

	err := p.newTurnRun(turn).run(ctx)
	if err == nil || errors.Is(err, store.ErrTurnEnded) || errors.Is(context.Cause(ctx), store.ErrTurnEnded) {
		return nil
	}
	// If the store can be written, the failure is the turn's own, and would otherwise repeat for ever.
	if turn.AddTries(ctx, 0) != nil {
		takeBackTry(working, turn)
	}
	return err
}

// takeBackTry waits out an outage of the store. It needs no lock, as the turn may
// have moved to another node by then: a count comes out the same in any order.
func takeBackTry(working context.Context, turn *store.Turn) {
	for {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(working), shutdownGrace)
		err := turn.AddTries(ctx, -1)
		cancel()
		if err == nil || errors.Is(err, store.ErrTurnEnded) || !pause(working, sweepEvery) {
			return
		}
	}
}

// stopped follows the commit that has ended a turn from outside.
func (r *Runtime) stopped(turn *store.Turn) {
	r.cancelTurn(turn.ID)
	r.noteEnd(turn, store.Stopped)
}

func (r *Runtime) cancelTurn(id int64) {
	if cancel, here := r.running.Load(id); here {
		cancel.(context.CancelCauseFunc)(store.ErrTurnEnded)
	}
}

// cancelEndedTurns cuts short the turns that another node or process has ended.
func (r *Runtime) cancelEndedTurns(ctx context.Context) error {
	var running []int64
	for id := range r.running.Range {
		running = append(running, id.(int64))
	}
	if len(running) == 0 {
		return nil
	}
	open, err := r.store.OpenTurnIDs(ctx)
	for _, id := range running {
		if err == nil && !slices.Contains(open, id) {
			r.cancelTurn(id)
		}
	}
	return err
}

func (r *Runtime) noteEnd(turn *store.Turn, outcome store.Outcome, attributes ...any) {
	took := time.Since(turn.StartedAt)
	r.options.Metrics.TurnEnded(turn.Session.Platform(), outcome, took)
	slog.Info("turn ended", append([]any{"session", turn.Session, "turn", turn.ID, "outcome", outcome, "ms", took.Milliseconds()}, attributes...)...)
}
