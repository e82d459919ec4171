package bots

import (
	"context"

	"skillgate/internal/store"
)

// backgroundShare is how many of the slots the turns that no person began may hold or wait for.
// The others stay free, so that a person is answered at once however many such turns are due.
func backgroundShare(slots int) int { return max(1, slots-max(1, slots/8)) }

// takeSlot waits for a slot. Background work first waits for its share, until hurry is called for its session.
func (d *dispatcher) takeSlot(ctx context.Context, work store.Work) (release func(), err error) {
	releaseShare := func() {}
	if work.Background {
		waiting, hurry := context.WithCancel(ctx)
		d.yielding.Store(work.Session, hurry)
		if release, err := acquire(waiting, d.backgroundSlots, 1); err == nil {
			releaseShare = release
		}
		d.yielding.Delete(work.Session)
		hurry()
	}
	releaseSlot, err := acquire(ctx, d.slots, 1)
	if err != nil {
		releaseShare()
		return nil, err
	}
	return func() { releaseSlot(); releaseShare() }, nil
}

// hurry ends the wait of a session's background turn for a background slot, because a person's message is queued behind it.
func (d *dispatcher) hurry(work store.Work) {
	if hurry, yields := d.yielding.Load(work.Session); yields {
		hurry.(context.CancelFunc)()
	}
}
