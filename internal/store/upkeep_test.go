package store_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities/memory"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestPruningTakesOnlyOldFinishedMessages(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		sessionFill(t, s, "tg::1") // only the second of three inbox rows is open
		delivery, _, err := s.NextDelivery(ctx, "tg::1")
		require.NoError(t, err)
		delivery.Done = true // and now one of two outbox rows
		require.NoError(t, s.SaveDelivery(ctx, delivery))
		before, err := s.Export(ctx, "tg::1")
		require.NoError(t, err)

		require.NoError(t, s.Prune(ctx, time.Now().Add(-time.Hour)))
		after, err := s.Export(ctx, "tg::1")
		require.NoError(t, err)
		assert.Equal(t, before, after)

		require.NoError(t, s.Prune(ctx, time.Now().Add(time.Hour)))
		after, err = s.Export(ctx, "tg::1")
		require.NoError(t, err)
		before.Inbox, before.Outbox = before.Inbox[1:2], before.Outbox[1:]
		assert.Equal(t, before, after)
	})
}

func TestPruningGoesOnPastOneBatch(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		flood := make([]store.Incoming, 1001)
		for i := range flood {
			flood[i] = store.Incoming{Key: fmt.Sprint(i), Session: "cli::flood"}
		}
		// With no room to wait, each is finished at once.
		require.NoError(t, s.Accept(t.Context(), flood, 0, func(m store.Incoming) store.Outgoing { return store.Outgoing{Session: m.Session} }))

		require.NoError(t, s.Prune(t.Context(), time.Now().Add(time.Hour)))
		record, err := s.Export(t.Context(), "cli::flood")
		require.NoError(t, err)
		assert.Empty(t, record.Inbox)
	})
}

func TestABackupIsAStoreOfItsOwnAndReplacesNoFile(t *testing.T) {
	s, dir := storetest.Open(t), filepath.Join(t.TempDir(), "it's here?")
	require.NoError(t, os.Mkdir(dir, 0o700))
	path := filepath.Join(dir, "skillgate.db")
	sessionFill(t, s, "tg::1")
	saved := sessionJSON(t, s, "tg::1")

	require.NoError(t, s.Backup(t.Context(), path))
	_, err := s.DeleteSession(t.Context(), "tg::1")
	require.NoError(t, err)
	assert.ErrorIs(t, s.Backup(t.Context(), path), os.ErrExist)

	info, err := os.Stat(path)
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())
	assert.JSONEq(t, saved, sessionJSON(t, storetest.OpenAt(t, store.Options{Dir: dir}), "tg::1"))
}

func TestACopyKeepsEveryRowAndNeverReusesAnID(t *testing.T) {
	ctx, source := t.Context(), storetest.Open(t)
	target := storetest.OpenAt(t, store.Options{PostgresURL: storetest.PostgresURL(t)})
	open := sessionFill(t, source, "tg::1")
	deleted := sessionFill(t, source, "tg::2")
	_, err := source.DeleteSession(ctx, "tg::2")
	require.NoError(t, err)

	rows, err := source.CopyTo(ctx, target)
	require.NoError(t, err)
	assert.EqualValues(t, 45, rows)
	assert.JSONEq(t, sessionJSON(t, source, "tg::1"), sessionJSON(t, target, "tg::1"))
	assert.Greater(t, sessionTurn(t, target, "tg::3", "hello").ID, deleted.ID)
	resumed, err := target.OpenTurn(ctx, "tg::1")
	require.NoError(t, err)
	assert.Equal(t, open.ID, resumed.ID)
}

func TestACopyIntoAStoreInUseChangesNothing(t *testing.T) {
	ctx, source := t.Context(), storetest.Open(t)
	target := storetest.OpenAt(t, store.Options{PostgresURL: storetest.PostgresURL(t)})
	sessionFill(t, source, "tg::1")
	_, err := memory.Store{Store: target}.AddNote(ctx, agent.Caller{Session: "tg::2"}, memory.Note{Content: "mine"}, 1)
	require.NoError(t, err)

	_, err = source.CopyTo(ctx, target)
	assert.ErrorContains(t, err, "not empty")
	sessions, err := target.Sessions(ctx)
	require.NoError(t, err)
	assert.Equal(t, []store.SessionInfo{{ID: agent.SessionID("tg::2")}}, sessions)
}
