package store_test

import (
	"database/sql"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/capabilities/history"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestAnUpgradeIndexesOnlyWhatTheModelCouldStillSee(t *testing.T) {
	dir := t.TempDir()
	db, err := sql.Open("sqlite", filepath.Join(dir, "skillgate.db"))
	require.NoError(t, err)
	defer db.Close()
	for _, name := range []string{"00001_core", "00002_notes", "00003_jobs"} {
		script, err := os.ReadFile("migrations/" + name + ".sql")
		require.NoError(t, err)
		_, err = db.Exec(strings.NewReplacer("{{id}}", "INTEGER PRIMARY KEY AUTOINCREMENT", "{{json}}", "TEXT").Replace(string(script)))
		require.NoError(t, err)
	}
	_, err = db.Exec(`
		CREATE TABLE goose_db_version (id INTEGER PRIMARY KEY AUTOINCREMENT, version_id INTEGER, is_applied INTEGER, tstamp TIMESTAMP DEFAULT (datetime('now')));
		INSERT INTO goose_db_version (version_id, is_applied) VALUES (0, 1), (1, 1), (2, 1), (3, 1);
		INSERT INTO turns (id, session, speaker, started_at, ended_at) VALUES (1, 'tg::1', '{"id":"1"}', 1, 1), (2, 'tg::1', '{"id":"1"}', 2, 2),
			(3, 'tg::-5', '{"id":"2"}', 3, 3);
		INSERT INTO messages (id, session, turn_id, body, created_at) VALUES
			(1, 'tg::1', 1, '{"role":"user","text":"x cleared"}', 1), (2, 'tg::1', 2, '{"role":"user","text":"x visible"}', 2);
		INSERT INTO summaries (session, summary, through) VALUES ('tg::1', '', 1)`)
	require.NoError(t, err)

	s, err := store.Open(t.Context(), store.Options{Dir: dir, Data: storetest.Data})
	require.NoError(t, err)
	defer s.Close()
	held, err := s.PersonSummary(t.Context(), store.Person{Platform: "tg", ID: "2"})
	require.NoError(t, err)
	assert.Equal(t, []store.Selection{{Session: "tg::-5", Turns: []int64{3}}}, held.Selections, "a turn from before the upgrade is counted")
	_, err = s.Reset(t.Context(), "tg::1")
	require.NoError(t, err)
	hits, err := history.Store{Store: s}.SearchHistory(t.Context(), "tg::1", history.Search{Words: "x", Limit: 10})
	require.NoError(t, err)
	require.Len(t, hits, 1)
	assert.Equal(t, "x visible", hits[0].Text)
	read, err := history.Store{Store: s}.ReadHistory(t.Context(), "tg::1", history.Page{Limit: 10})
	require.NoError(t, err)
	assert.Equal(t, hits, read)
}
