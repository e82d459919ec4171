package store_test

import (
	"context"
	"database/sql"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestAChatKeepsItsLatestTitleAndItsMembersNames(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx := t.Context()
		run := func(message store.Incoming) store.Chat {
			message.Key = fmt.Sprint(message)
			require.NoError(t, s.Accept(ctx, []store.Incoming{message}, 10, nil))
			turn, _, err := s.NextTurn(ctx, message.Session)
			require.NoError(t, err)
			resumed, err := s.OpenTurn(ctx, message.Session)
			require.NoError(t, err)
			assert.Equal(t, turn.Chat, resumed.Chat)
			require.NoError(t, turn.End(ctx, store.Ending{Outcome: store.Answered}))
			return turn.Chat
		}
		ann, bo := agent.Speaker{ID: "1", Name: "Ann"}, agent.Speaker{ID: "2", Name: "Bo"}
		run(store.Incoming{Session: "tg::-5", From: agent.Speaker{ID: "1", Name: "A"}, ChatTitle: "Old"})
		run(store.Incoming{Session: "tg::-5", From: ann, ChatTitle: "Sales"})
		run(store.Incoming{Session: "tg::-5", From: bo})
		assert.Equal(t, store.Chat{Title: "Sales"}, run(store.Incoming{Session: "tg::-5", From: agent.Speaker{ID: "2"}}))
		members, err := s.Members(ctx, "tg::-5")
		require.NoError(t, err)
		assert.Equal(t, []agent.Speaker{ann, bo}, members)

		run(store.Incoming{Session: "tg::1", From: ann, At: store.Address{Chat: "1", Private: true}})
		assert.Equal(t, store.Chat{Title: "Ann", Private: true}, run(store.Incoming{Session: "tg::1", From: ann, Origin: "schedules"}))

		namesake := agent.Speaker{ID: "3", Name: "Ann"}
		run(store.Incoming{Session: "tg::1", From: namesake, At: store.Address{Chat: "1", Private: true}})
		members, err = s.Members(ctx, "tg::1")
		require.NoError(t, err)
		assert.Equal(t, []agent.Speaker{ann, namesake}, members)
	})
}

func openRaw(t testing.TB, dir string) *sql.DB {
	db, err := sql.Open("sqlite", filepath.Join(dir, "skillgate.db"))
	require.NoError(t, err)
	t.Cleanup(func() { db.Close() })
	return db
}

func TestEveryTableFindsASessionByIndex(t *testing.T) {
	dir := t.TempDir()
	storetest.OpenAt(t, store.Options{Dir: dir})
	var unindexed string
	require.NoError(t, openRaw(t, dir).QueryRow(`
		SELECT json_group_array(m.name) FROM sqlite_master AS m, pragma_table_info(m.name) AS c
		WHERE m.type = 'table' AND c.name = 'session' AND NOT EXISTS (
			SELECT 1 FROM pragma_index_list(m.name) AS i, pragma_index_info(i.name) AS part
			WHERE NOT i.partial AND part.seqno = 0 AND part.name = 'session')`).Scan(&unindexed))
	assert.Equal(t, "[]", unindexed)
}

// seedTurns gives 1,000 sessions an equal share of the turns, each with its messages, inbox and outbox rows.
func seedTurns(t testing.TB, dir string, turns int) {
	_, err := openRaw(t, dir).Exec(fmt.Sprintf(`
		PRAGMA synchronous = OFF; PRAGMA cache_size = -500000;
		WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < %d)
		INSERT INTO turns (session, speaker, started_at, ended_at) SELECT 'tg::' || (i %% 1000), '{}', i, i FROM n;
		INSERT INTO messages (session, turn_id, body, created_at) SELECT session, id, '{}', id FROM turns;
		INSERT INTO inbox (key, session, body, sent_at, accepted_at, done_at) SELECT id, session, '{}', id, id, id FROM turns;
		INSERT INTO outbox (key, session, body, queued_at, done_at) SELECT id, session, '{}', id, id FROM turns;
		INSERT INTO chats (session, title, private, turns, last_turn_at) SELECT session, '', TRUE, COUNT(*), MAX(id) FROM turns GROUP BY session`, turns))
	require.NoError(t, err)
}

func BenchmarkSessions(b *testing.B) {
	for _, turns := range []int{100_000, 1_000_000} {
		dir := b.TempDir()
		s := storetest.OpenAt(b, store.Options{Dir: dir})
		seedTurns(b, dir, turns)
		b.Run(fmt.Sprint("list/turns=", turns), func(b *testing.B) {
			for b.Loop() {
				sessions, err := s.Sessions(b.Context())
				require.NoError(b, err)
				require.Len(b, sessions, 1000)
			}
		})
		b.Run(fmt.Sprint("delete a new one/turns=", turns), func(b *testing.B) {
			for b.Loop() {
				require.NoError(b, s.ActivateSkill(b.Context(), "tg::new", "skill", ""))
				_, err := s.DeleteSession(b.Context(), "tg::new")
				require.NoError(b, err)
			}
		})
	}
}

func TestAWriteWaitsForAnotherProgramsLockUntilItIsCancelled(t *testing.T) {
	dir := t.TempDir()
	s := storetest.OpenAt(t, store.Options{Dir: dir})
	other, err := openRaw(t, dir).Conn(t.Context())
	require.NoError(t, err)
	defer other.Close()
	_, err = other.ExecContext(t.Context(), `BEGIN IMMEDIATE`)
	require.NoError(t, err)

	patient := make(chan error, 1)
	go func() { patient <- s.ActivateSkill(t.Context(), "tg::1", "patient", "") }()
	short, cancel := context.WithTimeout(t.Context(), 300*time.Millisecond)
	defer cancel()
	require.Error(t, s.ActivateSkill(short, "tg::1", "cancelled", ""))

	_, err = other.ExecContext(t.Context(), `COMMIT`)
	require.NoError(t, err)
	require.NoError(t, <-patient, "it would have given up, had the cancelled write taken the whole wait")
}
