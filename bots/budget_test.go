package bots

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

// cappedRig has a model that stays quiet, and spends a speaker's budget in two calls.
func cappedRig(t *testing.T, db *store.Store) *rig {
	r := newRig(t, db)
	r.settings.Agent.Budget.User = 200
	r.answer = func(context.Context, agent.Request) (agent.Reply, error) {
		return agent.Reply{Message: agent.Message{Text: noReply, Usage: agent.Usage{Model: "m", Input: 100}}}, nil
	}
	return r.start()
}

func (r *rig) count(want string) int {
	return len(slices.DeleteFunc(r.texts(), func(text string) bool { return !strings.Contains(text, want) }))
}

func TestSchedulesPastACapAreSkippedAndTheChatAndAdminsAreToldOnce(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := cappedRig(t, db)
		for range 3 + failuresThatPause {
			r.fire(Schedule{Prompt: "Watch", Every: time.Minute})
		}
		assert.Len(t, r.requests, 2)
		assert.Len(t, r.texts(), 2)
		assert.Contains(t, r.expect("schedules are skipped").text, "budget.user_daily_tokens")
		assert.Equal(t, "boss", r.expect("`ann` has reached `budget.user_daily_tokens` (200)").To.Chat)
		schedules, err := Scheduler.List(t.Context(), db, rigSession)
		require.NoError(t, err)
		assert.False(t, schedules[0].Paused, "it runs again tomorrow")

		r.fire(Schedule{}) // as a single run, whose text is not lost
		r.expect("could not carry it out: Watch")
		for range 2 {
			r.say("ann", "hello?")
			r.settle()
		}
		assert.Equal(t, 3, r.count("You have used up"), "a person who writes always gets an answer")
		assert.Equal(t, 1, r.count("has reached"))
	})
}

func TestAdminsElsewhereAreNotToldWhoReachedACap(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	r.settings.Rosters["other"] = Roster{Admins: []string{"chief"}}
	r.settings.Agent.Budget.User = 1
	r.start()
	r.say("ann", "hello")
	r.expect("hello")
	r.say("ann", "again")
	r.expect("`ann` has reached")
	elsewhere, err := r.store.Export(t.Context(), "other::chief")
	require.NoError(t, err)
	exported, err := json.Marshal(elsewhere)
	require.NoError(t, err)
	assert.Contains(t, string(exported), "Someone on `test` has reached")
}

func TestEachHookHasACapOfItsOwn(t *testing.T) {
	r := cappedRig(t, storetest.Open(t))
	for _, name := range []string{"ci", "ci", "ci", "ci", "ci", "alerts"} {
		require.NoError(t, PostEvent(t.Context(), r.store, rigSession, name, "x"))
		r.settle()
	}
	assert.Len(t, r.requests, 3)
	assert.Len(t, r.texts(), 2)
	assert.Contains(t, r.expect("its events are skipped").text, "budget.user_daily_tokens")
	r.expect("`hook ci` has reached")
}

func TestAFlaggedScheduleIsPausedAtOnce(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	r.answer = func(context.Context, agent.Request) (agent.Reply, error) {
		return agent.Reply{}, &agent.ModelError{Kind: agent.FailureRejected, Flagged: true, Cause: errors.New("bio_policy")}
	}
	r.start().fire(Schedule{Prompt: "Watch", Every: time.Minute})
	r.expect("usage policy")
	schedules, err := Scheduler.List(t.Context(), r.store, rigSession)
	require.NoError(t, err)
	assert.True(t, schedules[0].Paused)
	assert.Len(t, r.requests, 1)
}

func TestTheModelIsToldOfMessagesThatAFullQueueDropped(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := newRig(t, db).start()
		var forwarded []Inbound
		for i := range 100 {
			forwarded = append(forwarded, r.inbound("ann", fmt.Sprint("m", i)))
		}
		require.NoError(t, r.receiver().Accept(t.Context(), append(forwarded, forwarded[99])...))
		r.settle()
		r.say("ann", "sum up")
		r.expect("sum up")
		assert.Contains(t, fmt.Sprint(r.lastRequest().Messages), "; 50 later messages were dropped")
	})
}

func TestAnEmptyLastReplyLosesNoTextAndNamesItsCause(t *testing.T) {
	for want, test := range map[string]struct {
		beside string
		last   agent.Reply
	}{
		"Saved. It is 42.":    {beside: "Saved. It is 42."},
		"an empty answer":     {},
		"`max_output_tokens`": {last: agent.Reply{Cut: true}},
	} {
		r := newRig(t, storetest.Open(t))
		r.answer = func(_ context.Context, request agent.Request) (agent.Reply, error) {
			if lastMessage(request).Role == agent.RoleUser {
				return callReply(test.beside, "{}"), nil
			}
			return test.last, nil
		}
		r.start().say("ann", "go")
		r.settle()
		require.Len(t, r.texts(), 1)
		assert.Contains(t, r.texts()[0], want)
	}
}
