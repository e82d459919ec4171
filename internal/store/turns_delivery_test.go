package store_test

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestATurnRemembersItsLostAnswerAfterTheOutboxIsPruned(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		for _, kind := range []string{"answer", "question"} {
			turn := sessionTurn(t, s, "tg::1", kind)
			message := store.Outgoing{Session: "tg::1", Kind: kind, Markdown: `"kind":"answer"`, Origin: store.Origin{Turn: turn.ID, Speaker: "1"}}
			require.NoError(t, turn.End(ctx, store.Ending{Outcome: store.Answered, Replies: []store.Outgoing{message}}))
		}
		states := func() []store.DeliveryState {
			page, err := s.TurnsBefore(ctx, "tg::1", 0, 10)
			require.NoError(t, err)
			return []store.DeliveryState{page.Turns[0].Delivery, page.Turns[1].Delivery}
		}
		assert.Equal(t, []store.DeliveryState{store.Sending, store.Delivered}, states())
		why := agent.Wording{En: "it was dropped", Zh: "已丢弃"}
		_, err := s.DropWaiting(ctx, "tg::1", "", why)
		require.NoError(t, err)
		assert.Equal(t, []store.DeliveryState{store.Lost, store.Delivered}, states())

		require.NoError(t, s.Prune(ctx, time.Now().Add(time.Hour)))
		assert.Equal(t, []store.DeliveryState{store.Lost, store.Delivered}, states())
		page, err := s.TurnsBefore(ctx, "tg::1", 0, 10)
		require.NoError(t, err)
		assert.Empty(t, page.Undelivered)
		assert.Equal(t, why, page.Turns[0].Loss)
	})
}
