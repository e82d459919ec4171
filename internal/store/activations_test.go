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

func TestASideTurnThatWaitsKeepsNoSkillOfTheChatOpen(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		const group agent.SessionID = "tg::-1"
		require.NoError(t, db.ActivateSkill(t.Context(), group, "cap_web", "call"))
		require.NoError(t, db.Write(t.Context(), func(tx *store.Tx) error {
			id, err := tx.BeginSideTurn(store.Incoming{Key: "task", Session: group, From: agent.Speaker{ID: "1"}, Origin: "tasks"}, 0, nil)
			require.NoError(t, err)
			return tx.Exec(`UPDATE turns SET wait_until = $2 WHERE id = $1`, id, tx.Now.Add(time.Hour))
		}))
		closed, err := db.CloseIdleSkill(t.Context(), group, "cap_web")
		require.NoError(t, err)
		assert.True(t, closed)
	})
}
