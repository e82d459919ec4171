package store_test

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
)

func (d desk) event(id string) store.Incoming {
	return store.Incoming{Key: "hook:ci:" + id, Session: d.session, From: agent.OutsiderSpeaker("hook", "ci"), Text: id, Origin: "hooks", OwnHistory: true}
}

func TestWhatAHookQueuedIsSentLastAndHasItsOwnLimit(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx, post := t.Context(), d.reply("relayed")
		post.Origin.Speaker = agent.OutsiderSpeaker("hook", "ci").ID
		require.NoError(t, d.AcceptEvent(ctx, d.event("1"), "hook:ci:", 1, post))
		turn, _, err := d.NextTurn(ctx, d.session)
		require.NoError(t, err)
		require.NoError(t, turn.End(ctx, store.Ending{Outcome: store.Answered}))
		require.ErrorIs(t, d.AcceptEvent(ctx, d.event("2"), "hook:ci:", 1, post), store.ErrTooManyEvents, "its post still waits")

		require.NoError(t, d.Handled(ctx, "tg:command", d.reply("for a person"), 1))
		next, _, err := d.NextDelivery(ctx, d.session)
		require.NoError(t, err)
		assert.Equal(t, "for a person", next.Markdown)
	})
}

func TestAnEventsTurnResumesWithItsOwnMessagesAndOldOnesAreTrimmed(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx := t.Context()
		require.NoError(t, d.begin("hello").End(ctx, d.answer("hi")))
		for n := range 3 {
			require.NoError(t, d.AcceptEvent(ctx, d.event(fmt.Sprint(n)), "hook:ci:", 1))
			turn, _, err := d.NextTurn(ctx, d.session)
			require.NoError(t, err)
			for range 80 {
				_, err := turn.Append(ctx, agent.Message{Role: agent.RoleUser, Text: "payload"})
				require.NoError(t, err)
			}
			history := d.history(turn)
			assert.Empty(t, history.Earlier)
			assert.Len(t, history.Current, 80)
			require.NoError(t, turn.End(ctx, store.Ending{Outcome: store.Answered, Record: []agent.Message{{Role: agent.RoleUser, Text: "posted"}}}))
		}
		turns, err := d.Transcript(ctx, d.session)
		require.NoError(t, err)
		assert.Len(t, turns[1].Messages, 40+1)
		assert.Equal(t, []string{"hello", "hi", "posted", "posted", "posted"}, d.past(d.begin("and?")))
	})
}

func TestTheInboxRowsOfReleasesKeepTheirOrigins(t *testing.T) {
	var run, event store.Incoming
	const scheduled = `{"text":"wake me","schedule_id":7,"prompt_by":"model","single_run":{"prompt":"wake me"},"skills":["cap_web"]}`
	require.NoError(t, json.Unmarshal([]byte(scheduled), &run))
	assert.Equal(t, store.Incoming{Text: "wake me", Skills: []string{"cap_web"}, Origin: "schedules", Detail: []byte(scheduled)}, run)
	require.NoError(t, json.Unmarshal([]byte(`{"text":"red","event":{"hook":"ci"}}`), &event))
	assert.Equal(t, store.Incoming{Text: "red", Origin: "hooks", Detail: []byte(`{"hook":"ci"}`), OwnHistory: true}, event)
}
