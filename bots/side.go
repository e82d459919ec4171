package bots

import (
	"context"
	"errors"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// Why a try of a side turn ends before the turn does.
var (
	errAwaitsMessage = errors.New("the turn waits for a message")
	errRightsChanged = errors.New("the turn's settings or its speaker's rights have changed")
)

// sideSteering lets what a side turn is told join it. Such a turn may run for hours, so before
// each call it also checks that the rights with which its try began still hold.
type sideSteering struct {
	steering
}

func (s sideSteering) Pending(ctx context.Context) (bool, error) {
	t := s.run
	if t.platform.settings.Load() != t.loaded {
		return false, errRightsChanged
	}
	if admitted, err := t.platform.admission.admittedIn(ctx, t.settings, t.turn.Session, t.turn.Chat.Private, t.speaker); !admitted && err == nil {
		return false, errRightsChanged
	}
	return s.steering.Pending(ctx)
}

func (s sideSteering) Join(ctx context.Context) (*agent.Message, error) {
	// In this order, so that an awaited message which comes between the two reads is not passed over.
	awaits, err := s.run.turn.AwaitsMessage(ctx)
	if err != nil {
		return nil, err
	}
	message, err := s.steering.Join(ctx)
	if awaits && message == nil && err == nil {
		err = errAwaitsMessage
	}
	return message, err
}

// pause ends a side turn's try. The next one begins with the rights that hold then.
func (t *turnRun) pause(ctx context.Context, why error) error {
	return t.turn.Pause(ctx, t.turn.Worked+time.Since(t.startedAt), errors.Is(why, errAwaitsMessage))
}

// runSideTurn runs one try of a side turn. It takes none of the chats' slots.
func (d *dispatcher) runSideTurn(life lifetime, work store.Work) afterStep {
	releaseSlot, err := acquire(life.intake, d.sideSlots, 1)
	if err != nil {
		return exitWorker
	}
	defer releaseSlot()
	locked, unlock, err := d.store.OwnWork(life.work, work)
	if err != nil {
		d.logInterruption(life, work, err)
		return exitWorker
	}
	defer unlock()
	turn, _, err := d.store.ResumeSideTurn(locked, work)
	if turn != nil {
		err = d.resume(life, locked, turn, func() {})
	}
	if turn == nil || err != nil { // the sweep comes back to it
		d.logInterruption(life, work, err)
		return exitWorker
	}
	return checkStore
}

// Stopped is to be called after a feature's own store.Turn.Stop. It interrupts the turn at once, and removes its preview.
func (r *Runtime) Stopped(turn *store.Turn) {
	if p := r.platforms[turn.Session.Platform()]; p != nil {
		p.cleanUpStopped(turn)
	}
}

// Progressed resets the turn's count of tries, so that crashes between which it made progress do not add up to its being set aside. A
// try of a side turn calls it once.
func (turn Turn) Progressed(ctx context.Context) error {
	return turn.run.turn.AddTries(ctx, -turn.run.turn.Tries)
}

// Stored is the turn's journal.
func (turn Turn) Stored() *store.Turn { return turn.run.turn }
