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

func TestASideTurnRunsBesideTheQueueAndWaitsForAMessage(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, work := t.Context(), store.Work{Kind: store.RunSideTurn, Session: "tg::1"}
		message := func(key string) store.Incoming {
			return store.Incoming{Key: key, Session: work.Session, From: agent.Speaker{ID: "1"}, Text: key, Origin: "errands"}
		}
		tell := func(key string) (told bool) {
			require.NoError(t, s.Write(ctx, func(tx *store.Tx) (err error) { told, err = tx.TellAwaited(work.Turn, message(key)); return err }))
			return told
		}
		due := func() []store.Work {
			due, err := s.DueWork(ctx)
			require.NoError(t, err)
			return due
		}
		require.NoError(t, s.Write(ctx, func(tx *store.Tx) (err error) {
			if work.Turn, err = tx.BeginSideTurn(message("goal"), 0, nil); err != nil {
				return err
			}
			return tx.AwaitMessage(work.Turn, time.Now().Add(48*time.Hour))
		}))
		side, _, err := s.ResumeSideTurn(ctx, work)
		require.NoError(t, err)

		chat := sessionTurn(t, s, work.Session, "hello")
		assert.False(t, chat.Side)
		for _, turn := range []*store.Turn{side, chat, side} {
			_, err := turn.Append(ctx, agent.Message{Role: agent.RoleUser, Text: "words"})
			require.NoError(t, err)
		}
		for turn, own := range map[*store.Turn]int{side: 2, chat: 1} {
			history, err := turn.History(ctx)
			require.NoError(t, err)
			assert.Len(t, history.Current, own)
			assert.Empty(t, history.Earlier)
		}
		require.NoError(t, chat.End(ctx, store.Ending{Outcome: store.Answered}))

		require.NoError(t, side.Pause(ctx, time.Minute, true))
		assert.Empty(t, due())
		assert.True(t, tell("answers"))
		assert.Equal(t, []store.Work{{Kind: work.Kind, Session: work.Session, Turn: work.Turn, Background: true}}, due())
		side, _, err = s.ResumeSideTurn(ctx, work)
		require.NoError(t, err)
		unread, err := side.Joinable(ctx)
		require.NoError(t, err)
		require.Len(t, unread, 1)
		assert.Equal(t, "answers", unread[0].Text)
		assert.Equal(t, time.Minute, side.Worked)

		require.NoError(t, side.Stop(ctx, "tg:1"))
		assert.False(t, tell("late"))
		assert.Empty(t, due())
	})
}
