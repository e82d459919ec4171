package bots

import (
	"context"
	"errors"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

// dispatchRig is a dispatcher on a real store, whose turns end when the test says so.
type dispatchRig struct {
	*dispatcher
	t       *testing.T
	life    lifetime
	started chan *heldTurn
}

type heldTurn struct {
	*store.Turn
	started chan<- *heldTurn
	// result makes the try return. With nil the turn ends first.
	result chan error
	aside  bool
}

func (h *heldTurn) run(ctx context.Context) error {
	h.started <- h
	select {
	case <-ctx.Done():
		return ctx.Err()
	case err := <-h.result:
		if err != nil {
			return err
		}
		return h.End(ctx, store.Ending{Outcome: store.Answered})
	}
}

func (h *heldTurn) setAside(ctx context.Context) error {
	h.aside = true
	h.started <- h
	return h.End(ctx, store.Ending{Outcome: store.SetAside})
}

func newDispatchRig(t *testing.T, db *store.Store, maxTurns int) *dispatchRig {
	r := &dispatchRig{t: t, life: lifetime{t.Context(), t.Context()}, started: make(chan *heldTurn, 10)}
	r.dispatcher = newDispatcher(db, maxTurns, func(turn *store.Turn) turnRunner {
		return &heldTurn{Turn: turn, started: r.started, result: make(chan error, 1)}
	})
	r.aloneTime = time.Hour
	return r
}

// queue stores a message. With crashes, its turn has been interrupted that often already.
func (r *dispatchRig) queue(session agent.SessionID, crashes int) {
	require.NoError(r.t, r.store.Accept(r.t.Context(), []store.Incoming{{Key: string(session), Session: session}}, 10, nil))
	if crashes > 0 {
		turn, _, err := r.store.NextTurn(r.t.Context(), session)
		require.NoError(r.t, err)
		require.NoError(r.t, turn.AddTries(r.t.Context(), crashes-1))
	}
}

func (r *dispatchRig) dispatch(session agent.SessionID) <-chan afterStep {
	next, life := make(chan afterStep, 1), r.life
	go func() { next <- r.runNextTurn(life, store.Work{Kind: store.RunTurns, Session: session}, nil) }()
	return next
}

func (r *dispatchRig) noneStarts() {
	select {
	case turn := <-r.started:
		r.t.Fatalf("a turn of %s has started", turn.Session)
	case <-time.After(100 * time.Millisecond):
	}
}

func (r *dispatchRig) tries(session agent.SessionID) int {
	turn, err := r.store.OpenTurn(r.t.Context(), session)
	require.NoError(r.t, err)
	return turn.Tries
}

func TestATurnWaitsForAFreeSlot(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := newDispatchRig(t, db, 1)
		r.queue("x::a", 0)
		r.queue("x::b", 0)
		r.dispatch("x::a")
		first := <-r.started
		done := r.dispatch("x::b")
		r.noneStarts()

		first.result <- nil
		(<-r.started).result <- nil
		assert.NotEqual(t, exitWorker, <-done)
	})
}

func TestATurnsOwnFailuresCountUntilItIsSetAside(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := newDispatchRig(t, db, 4)
		r.queue("x::a", 0)
		for try := 1; try <= maxTries; try++ {
			done := r.dispatch("x::a")
			(<-r.started).result <- errors.New("broken")
			assert.Equal(t, exitWorker, <-done)
			assert.Equal(t, try, r.tries("x::a"))
		}
		<-r.dispatch("x::a")
		assert.True(t, (<-r.started).aside)
	})
}

func TestAShutdownTakesItsTryBack(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := newDispatchRig(t, db, 4)
		ctx, shutDown := context.WithCancel(t.Context())
		r.life = lifetime{ctx, ctx}
		r.queue("x::a", 1)
		done := r.dispatch("x::a")
		<-r.started
		assert.Equal(t, 2, r.tries("x::a"))
		shutDown()
		<-done
		assert.Equal(t, 1, r.tries("x::a"))
	})
}

func TestSuspectsRunOneAtATimeBesideOtherTurns(t *testing.T) {
	r := newDispatchRig(t, storetest.Open(t), 2)
	r.queue("x::suspect", sharedTries)
	r.queue("x::second-suspect", sharedTries)
	r.queue("x::other", 0)
	r.dispatch("x::suspect")
	first := <-r.started
	second := r.dispatch("x::second-suspect")
	r.noneStarts()

	done := r.dispatch("x::other")
	other := <-r.started
	assert.EqualValues(t, "x::other", other.Session)
	other.result <- nil
	<-done

	first.result <- nil
	(<-r.started).result <- nil
	<-second
}

func TestASuspectRunsAloneButOnlyForAWhile(t *testing.T) {
	for _, aloneTime := range []time.Duration{time.Hour, 10 * time.Millisecond} {
		r := newDispatchRig(t, storetest.Open(t), 4)
		r.aloneTime = aloneTime
		r.queue("x::suspect", sharedTries+1)
		r.queue("x::other", 0)
		r.dispatch("x::suspect")
		suspect := <-r.started
		done := r.dispatch("x::other")
		if aloneTime == time.Hour {
			r.noneStarts()
			suspect.result <- nil
		}
		(<-r.started).result <- nil
		<-done
	}
}

func TestATurnThatWasStoppedElsewhereIsInterrupted(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := newDispatchRig(t, db, 4)
		r.queue("x::a", 0)
		done := r.dispatch("x::a")
		turn := <-r.started
		require.NoError(t, turn.Stop(t.Context(), "test:boss"))
		require.NoError(t, r.cancelEndedTurns(t.Context()))
		assert.NotEqual(t, exitWorker, <-done, "the session goes on with its next message")
		assert.False(t, r.cancel(turn.ID))
	})
}

func TestAWakeUpDuringAStepLeadsToAnotherStepAndNoSecondWorker(t *testing.T) {
	var pool workers
	var steps atomic.Int32
	work, inStep, proceed := store.Work{Kind: store.RunTurns, Session: "x::a"}, make(chan struct{}), make(chan struct{})
	step := func(<-chan struct{}) afterStep {
		if steps.Add(1) == 1 {
			close(inStep)
			<-proceed
		}
		return checkWakeups
	}
	due := func() bool { return true }
	done := pool.start(work, step, due)
	<-inStep
	assert.Nil(t, pool.start(work, step, due))
	close(proceed)
	<-done
	assert.EqualValues(t, 2, steps.Load())

	pool.close()
	assert.Nil(t, pool.start(work, step, due))
}
