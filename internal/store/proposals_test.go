package store_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
)

// proposeSkill leaves an allowed proposal, with its change, in a session.
func proposeSkill(t *testing.T, s *store.Store, session agent.SessionID, person, id string) {
	require.NoError(t, s.Write(t.Context(), func(tx *store.Tx) error {
		err := tx.Exec(`INSERT INTO skill_proposals (session, person, skill_id, state, body, files, created_at, expires_at)
			VALUES ($1, $2, $3, 'allowed', '{}', '[]', $4, $4)`, session, person, id, tx.Now)
		if err != nil {
			return err
		}
		return tx.Exec(`INSERT INTO skill_changes (session, skill_id, key, was_absent, created_at) VALUES ($1, $2, $3, TRUE, $4)`,
			session, "in skill_changes", id, tx.Now)
	}))
}
