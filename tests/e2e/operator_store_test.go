package e2e

import (
	"database/sql"
	"net/http/httptest"
	"os"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/storetest"
)

func operatorRemembers(t *testing.T, b *bottest.Bot, question string) (history string) {
	t.Helper()
	b.Ask(b.Private(b.Admin, question), "echo: "+question)
	requests := b.Model.Requests()
	return string(requests[len(requests)-1].Body)
}

func TestABackupTakenWhileServingCanBeRestored(t *testing.T) {
	t.Parallel()
	b := operatorBot(t, bottest.Extra{})
	assert.Contains(t, operatorRefused(t, b.Home, "store", "backup", "saved.db"), "no SQLite store")
	b.Up().Ask(b.Private(b.Admin, "before the backup"), "echo")

	b.MustRun("store", "backup", "saved.db")
	b.Post(b.Private(b.Admin, "after the backup"))
	b.Expect(b.Admin, "echo: after")
	assert.Contains(t, operatorRefused(t, b.Home, "store", "backup", "saved.db"), "exists")
	assert.Contains(t, operatorRefused(t, b.Home, "store", "backup", "nowhere/saved.db"), "no such file")

	b.Process.Stop()
	require.NoError(t, os.Rename(b.Dir+"/data/store", b.Dir+"/data/store.old"))
	b.Write("data/store/skillgate.db", b.Read("saved.db"))
	history := operatorRemembers(t, b.Up(), "and now")
	assert.Contains(t, history, "before the backup")
	assert.NotContains(t, history, "echo: after the backup")
}

func TestAStoreMovesToPostgreSQL(t *testing.T) {
	t.Parallel()
	target := storetest.PostgresURL(t)
	b := operatorBot(t, bottest.Extra{})
	assert.Contains(t, operatorRefused(t, b.Home, "store", "copy", "--to", target), "no SQLite store")
	assert.NoDirExists(t, b.Dir+"/data")
	b.Up().Ask(b.Private(b.Admin, operatorOpenFiles+"said on SQLite"), "done")
	assert.Contains(t, operatorRefused(t, b.Home, "store", "copy", "--to", target), "serve is running")
	b.Process.Stop()

	b.Configure(bottest.Extra{Sections: "store:\n  postgres_url: " + target})
	assert.Contains(t, b.MustRun("store", "copy"), "Copied")
	assert.Contains(t, operatorRefused(t, b.Home, "store", "copy"), "not empty")
	assert.Contains(t, operatorRefused(t, b.Home, "store", "backup", "saved.db"), "pg_dump")

	require.NoError(t, os.RemoveAll(b.Dir+"/data/store"))
	history := operatorRemembers(t, b.Up(), "and now")
	assert.Contains(t, history, "said on SQLite")
	assert.Contains(t, history, "files_write")
	assert.Regexp(t, `\ntotal[ *]+3 `, b.MustRun("usage"))
	assert.Contains(t, b.MustRun("sessions", "show", b.Session(b.Admin)), "2 turn(s)")
	assert.Contains(t, b.MustRun("audit"), "cap_files")
}

func TestAFailedCopyNeverShowsThePassword(t *testing.T) {
	t.Parallel()
	notPostgres := httptest.NewServer(nil)
	defer notPostgres.Close()
	host := notPostgres.Listener.Addr().String()
	home := bottest.NewHome(t)
	home.MustRun("sessions", "list")
	assert.Contains(t, operatorRefused(t, home, "store", "copy"), "--to URL")

	for _, test := range []struct {
		args []string
		want string
	}{
		{[]string{"--to", "postgres://ann:hunter22@" + host + "/db?sslmode=require"}, "cannot open the PostgreSQL store"},
		{[]string{"--to", "postgres://ann:hunter22@" + host + "/db?sslmode=wrong"}, "cannot be read"},
		{[]string{"--to", "postgres://ann:hunter22%zz@" + host + "/db"}, "percent-encoded"},
		{[]string{"--to", "postgres://" + host + "/hunter22@" + host + "/db"}, "percent-encoded"},
		{[]string{"--to", "mysql://ann:hunter22@" + host + "/db"}, "postgres://"},
		{[]string{"postgres://ann:hunter22@" + host + "/db?sslmode=require"}, "cannot open the PostgreSQL store"},
	} {
		complaint := operatorRefused(t, home, append([]string{"store", "copy"}, test.args...)...)
		assert.Contains(t, complaint, test.want)
		assert.NotContains(t, complaint, "hunter22")
	}
}

func TestAStoreFromANewerVersionIsRefused(t *testing.T) {
	t.Parallel()
	const newer = `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`
	refused := func(t *testing.T, b *bottest.Bot) {
		for _, command := range []string{"serve", "audit"} {
			assert.Regexp(t, `a newer Skillgate wrote it \(format 9999.*upgrade Skillgate`, operatorRefused(t, b.Home, command))
		}
	}
	t.Run("sqlite", func(t *testing.T) {
		b := operatorBot(t, bottest.Extra{})
		b.MustRun("audit")
		db, err := sql.Open("sqlite", b.Dir+"/data/store/skillgate.db")
		require.NoError(t, err)
		defer db.Close()
		_, err = db.Exec(newer)
		require.NoError(t, err)
		refused(t, b)
	})
	t.Run("postgres", func(t *testing.T) {
		url := storetest.PostgresURL(t)
		b := operatorBot(t, bottest.Extra{Sections: "store:\n  postgres_url: " + url})
		b.MustRun("audit")
		storetest.Exec(t, url, newer)
		refused(t, b)
	})
}
