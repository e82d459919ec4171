package bots

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"skillgate/internal/pace"
	"skillgate/internal/store"
)

// A crash interrupts every running turn, but at most one of them caused it. To
// find that one, each further try of a turn runs with less company:
//
//	tries 1 and 2   beside any other turn
//	try 3           as a suspect: beside no other suspect
//	tries 4 and 5   as a suspect, and at first alone on the node
//
// After that the turn is set aside, and its chat is told.
const (
	sharedTries = 2
	maxTries    = 5
	// maxAloneTime bounds how long a suspect waits for the other turns to end, and
	// then how long it keeps new ones out. So a suspect that hangs holds up only its own chat.
	maxAloneTime = 10 * time.Second
)

// turnRunner is one try at a turn, as the dispatcher sees it.
type turnRunner interface {
	// run returns nil once the turn has ended, or waits for an approval.
	run(ctx context.Context) error
	// setAside ends the turn without running it.
	setAside(ctx context.Context) error
}

// dispatcher decides when a session's next turn may run, and counts its tries.
type dispatcher struct {
	store     *store.Store
	newRunner func(*store.Turn) turnRunner
	// slots has one place for each of the maxTurns turns that may run at once.
	slots    *semaphore.Weighted
	maxTurns int
	// backgroundSlots limits how many of them go to turns that no person began. yielding maps each session that waits for one to the
	// context.CancelFunc that ends its wait.
	backgroundSlots *semaphore.Weighted
	yielding        sync.Map
	// sideSlots has one place for each side turn that may run at once.
	sideSlots *semaphore.Weighted
	// suspectSlot has one place, so suspects run one at a time.
	suspectSlot *semaphore.Weighted
	aloneTime   time.Duration
	// running maps the id of each turn that runs on this node to its context.CancelCauseFunc.
	running sync.Map
	// interruptionLog thins out the warnings while the store is down, when every sweep fails every session.
	interruptionLog rate.Sometimes
}

func newDispatcher(db *store.Store, maxTurns int, newRunner func(*store.Turn) turnRunner) *dispatcher {
	return &dispatcher{
		store: db, newRunner: newRunner, maxTurns: maxTurns, aloneTime: maxAloneTime,
		slots: semaphore.NewWeighted(int64(maxTurns)), suspectSlot: semaphore.NewWeighted(1),
		backgroundSlots: semaphore.NewWeighted(int64(backgroundShare(maxTurns))),
		interruptionLog: rate.Sometimes{Interval: remindEvery},
	}
}

// runNextTurn runs one turn and then gives up its slot, so that a busy session starves no other.
func (d *dispatcher) runNextTurn(life lifetime, work store.Work, wakeups <-chan struct{}) afterStep {
	turn, heldUntil, err := d.claimAndRun(life, work)
	if err != nil && !errors.Is(err, store.ErrTurnEnded) {
		d.logInterruption(life, work, err)
		return exitWorker
	}
	if !heldUntil.IsZero() {
		select {
		case <-wakeups:
		case <-time.After(time.Until(heldUntil)):
		case <-life.intake.Done():
		}
	}
	return afterSuccess(d.store, turn != nil && turn.Last)
}

func (d *dispatcher) logInterruption(life lifetime, work store.Work, err error) {
	if err != nil && !errors.Is(err, store.ErrTurnEnded) && !errors.Is(err, store.ErrOwned) && life.intake.Err() == nil {
		d.interruptionLog.Do(func() {
			slog.Warn("a turn was interrupted and will go on", "session", work.Session, "error", err)
		})
	}
}

// claimAndRun takes a slot and the session's lock, and runs the session's next
// turn. If the next message asks to be held, it returns no turn and the time to wait for.
func (d *dispatcher) claimAndRun(life lifetime, work store.Work) (turn *store.Turn, heldUntil time.Time, err error) {
	releaseSlot, err := d.takeSlot(life.intake, work)
	if err != nil {
		return nil, heldUntil, err
	}
	defer releaseSlot()
	locked, unlock, err := d.store.OwnWork(life.work, work)
	if err != nil {
		return nil, heldUntil, err
	}
	defer unlock()
	if turn, heldUntil, err = d.store.NextTurn(locked, work.Session); turn == nil {
		return nil, heldUntil, err
	}
	if !turn.Resumed { // a new turn is stored with its first try counted
		return turn, heldUntil, d.runTry(life, locked, turn)
	}
	return turn, heldUntil, d.resume(life, locked, turn, releaseSlot)
}

// resume counts and runs a further try of a turn.
func (d *dispatcher) resume(life lifetime, locked context.Context, turn *store.Turn, releaseSlot func()) error {
	if turn.Tries >= maxTries {
		return d.newRunner(turn).setAside(locked)
	}
	if turn.Tries >= sharedTries {
		releaseSlot() // other chats use it while this turn waits for the suspects before it
		endIsolation, err := d.isolate(life.intake, turn.Tries > sharedTries)
		if err != nil {
			return err
		}
		defer endIsolation()
		if turn.Side { // it may run for hours, which no other suspect can wait
			time.AfterFunc(d.aloneTime, endIsolation)
		}
		slog.Warn("a turn keeps being cut short, and runs as a suspect", "session", turn.Session, "turn", turn.ID, "try", turn.Tries+1)
	}
	if err := turn.AddTries(locked, 1); err != nil {
		return err
	}
	return d.runTry(life, locked, turn)
}

// isolate waits until no other suspect runs, and then takes a slot. To run alone
// it also takes all the other slots, for aloneTime at most.
func (d *dispatcher) isolate(ctx context.Context, alone bool) (end func(), err error) {
	releaseSuspect, err := acquire(ctx, d.suspectSlot, 1)
	if err != nil {
		return nil, err
	}
	releaseSlot, err := acquire(ctx, d.slots, 1)
	if err != nil {
		releaseSuspect()
		return nil, err
	}
	releaseOthers := func() {}
	if alone {
		waiting, cancel := context.WithTimeout(ctx, d.aloneTime)
		defer cancel()
		if release, err := acquire(waiting, d.slots, d.maxTurns-1); err == nil {
			releaseOthers = release
			time.AfterFunc(d.aloneTime, release)
		}
	}
	end = func() { releaseOthers(); releaseSlot(); releaseSuspect() }
	if ctx.Err() != nil {
		end()
		return nil, ctx.Err()
	}
	return end, nil
}

// acquire waits for n places. release may be called more than once.
func acquire(ctx context.Context, places *semaphore.Weighted, n int) (release func(), err error) {
	if err := places.Acquire(ctx, int64(n)); err != nil {
		return nil, err
	}
	return sync.OnceFunc(func() { places.Release(int64(n)) }), nil
}

// runTry runs a turn whose try has been counted. The try is taken back if it was
// interrupted by a shutdown, a lost lock or an outage of the store, since those are not the turn's fault.
func (d *dispatcher) runTry(life lifetime, locked context.Context, turn *store.Turn) error {
	ctx, cancel := context.WithCancelCause(locked)
	defer cancel(nil)
	d.running.Store(turn.ID, cancel)
	defer d.running.Delete(turn.ID)

	err := d.newRunner(turn).run(ctx)
	if err == nil || errors.Is(err, store.ErrTurnEnded) || errors.Is(context.Cause(ctx), store.ErrTurnEnded) {
		return nil
	}
	// An empty write tells the two apart. If it works, the failure is the turn's own and must count.
	if turn.AddTries(ctx, 0) != nil {
		takeBackTry(life.work, turn)
	}
	return err
}

// takeBackTry retries until the store is back. It takes no lock, because the turn
// may be running on another node by then, and additions to a count can happen in any order.
func takeBackTry(work context.Context, turn *store.Turn) {
	ctx, cancel := forLastWrite(work, work)
	defer cancel()
	for {
		err := turn.AddTries(ctx, -1)
		if err == nil || errors.Is(err, store.ErrTurnEnded) || !pace.Sleep(work, sweepEvery) {
			return
		}
	}
}

// forLastWrite returns a context with the values of parent that ends a second after work
// does. That is time enough for a write, and a store that is blocked cannot hold up a shutdown.
func forLastWrite(parent, work context.Context) (context.Context, context.CancelFunc) {
	ctx, cancel := context.WithCancel(context.WithoutCancel(parent))
	stop := context.AfterFunc(work, func() { time.AfterFunc(time.Second, cancel) })
	return ctx, func() {
		stop()
		cancel()
	}
}

// cancel interrupts a turn that has been ended in the store, and reports whether it was running on this node.
func (d *dispatcher) cancel(turnID int64) bool {
	cancel, running := d.running.Load(turnID)
	if running {
		cancel.(context.CancelCauseFunc)(store.ErrTurnEnded)
	}
	return running
}

// cancelEndedTurns interrupts the turns that another node or process has ended.
func (d *dispatcher) cancelEndedTurns(ctx context.Context) error {
	var running []int64
	for id := range d.running.Range {
		running = append(running, id.(int64))
	}
	if len(running) == 0 {
		return nil
	}
	open, err := d.store.OpenTurnIDs(ctx)
	if err != nil {
		return err
	}
	for _, id := range running {
		if !slices.Contains(open, id) {
			d.cancel(id)
		}
	}
	return nil
}
