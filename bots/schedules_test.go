package bots

import (
	"context"
	"time"

	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
)

// Schedule is what these tests set and read of one of ann's schedules.
type Schedule struct {
	Prompt   string
	Every    time.Duration
	Paused   bool
	Failures int
}

// Scheduler is the real one. It imports this package, so scheduler_test.go fills it in from outside.
var Scheduler struct {
	Open func(*store.Store) (Origins, []func(context.Context, agent.SessionID) error)
	List func(context.Context, *store.Store, agent.SessionID) ([]Schedule, error)
	// Fire has the session's schedule come due, after adding it if there is none.
	Add, Fire func(context.Context, *store.Store, agent.SessionID, Schedule) error
}

// fire runs a schedule at once, or the one that a failure has put back.
func (r *rig) fire(schedule Schedule) {
	require.NoError(r.t, Scheduler.Fire(r.t.Context(), r.store, rigSession, schedule))
	r.settle()
}

// startSchedule has a recurring schedule come due, and does not wait for its turn.
func (r *rig) startSchedule() {
	require.NoError(r.t, Scheduler.Fire(r.t.Context(), r.store, rigSession, Schedule{Prompt: "work", Every: time.Hour}))
}

// The scheduler's limits.
const failuresThatPause, singleRunRetries = 3, 2

// PostEvent posts to a real hook. scheduler_test.go sets it too.
var PostEvent func(ctx context.Context, db *store.Store, session agent.SessionID, hook, text string) error
