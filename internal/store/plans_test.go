package store_test

import (
	"context"
	"database/sql"
	"path/filepath"
	"regexp"
	"slices"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/app"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/store"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/storetest"
)

// growingTables get rows for as long as a chat is used.
const growingTables = `inbox|outbox|turns|messages|talk|approvals|audit|usage|addresses|history_entries|history_vectors|sent_files`

// smallTables may be scanned: they hold the config's entries, or work that is soon done and deleted.
var smallTables = []string{"libraries", "erasures", "untraced_chats", "jobs", "questions", "task_files", "skill_proposals"}

// These match the steps of a plan that read all of a session's rows, and a whole table. Each names the index last.
var (
	readsWholeChat = regexp.MustCompile(`^SEARCH (?:` + growingTables + `) USING (?:COVERING )?INDEX (\w+) \(session=\?\)|AUTOMATIC|ANY\(`)
	scan           = regexp.MustCompile(`^SCAN (\w+)(?: USING (?:COVERING )?INDEX (\w+))?`)
)

// wantsNewest matches a statement that reads a session's rows from the newest, and stops at the first that will do.
var wantsNewest = regexp.MustCompile(`MAX\(id\)(, 0\))? FROM \w+ WHERE session = \$1( AND NOT withheld)?(\)|$)|ORDER BY id DESC LIMIT 1\b`)

func TestNoStatementOfATurnOrASweepReadsAChatsWholePast(t *testing.T) {
	b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{})
	dir := filepath.Join(b.Dir, "data", "store")
	seeded := storetest.OpenAt(t, store.Options{Dir: dir})
	storetest.Seed(t, seeded, storetest.Past{Session: agent.SessionID(b.Session(b.PrivateChat(b.Admin))), Speaker: agent.Speaker{ID: b.Admin}, Turns: 4400})
	storetest.Seed(t, seeded, storetest.Past{Session: agent.SessionID(b.Session(b.Group(1))), Speaker: agent.Speaker{ID: b.Admin}, Turns: 100, Talk: 30_000})
	for n := range 100 { // with statistics, SQLite rightly scans a table of two rows
		storetest.Seed(t, seeded, storetest.Past{Session: agent.SessionID(b.Session(b.User(100 + n))), Speaker: agent.Speaker{ID: b.User(100 + n)}, Turns: 1})
	}
	bare := storetest.Open(t)
	store.WalkHotPaths(t, bare)
	statements := slices.Compact(slices.Sorted(slices.Values(append(bare.Statements(), statementsOfChats(t, b)...))))
	require.Greater(t, len(statements), 40)

	db, err := sql.Open("sqlite", filepath.Join(dir, "skillgate.db"))
	require.NoError(t, err)
	defer db.Close()
	db.SetMaxOpenConns(1)
	// A partial index holds only the few rows that are still to be dealt with.
	partial := lastColumn(t, db, `SELECT name FROM sqlite_schema WHERE type = 'index' AND sql LIKE '% WHERE %'`)
	tables := lastColumn(t, db, `SELECT name FROM sqlite_schema WHERE type = 'table'`)
	for _, statistics := range []string{"without statistics", "after ANALYZE"} {
		for _, statement := range statements {
			plan := lastColumn(t, db, "EXPLAIN QUERY PLAN "+statement, make([]any, 24)...)
			for _, step := range plan {
				if match := readsWholeChat.FindStringSubmatch(step); match != nil && !slices.Contains(partial, match[1]) && !wantsNewest.MatchString(statement) {
					assert.Fail(t, statistics+": "+step, statement)
				}
				if match := scan.FindStringSubmatch(step); match != nil && slices.Contains(tables, match[1]) && !slices.Contains(partial, match[2]) && !slices.Contains(smallTables, match[1]) {
					assert.Fail(t, statistics+": "+step, statement)
				}
			}
		}
		_, err = db.ExecContext(t.Context(), `ANALYZE`)
		require.NoError(t, err)
	}
}

// statementsOfChats runs the bot through plain turns, calls, a task, talk, /new and its sweeps, and returns all the SQL of that.
func statementsOfChats(t *testing.T, b *bottest.Bot) []string {
	c, err := config.Load(filepath.Join(b.Dir, "skillgate.yaml"))
	require.NoError(t, err)
	var served atomic.Pointer[store.Store]
	var sweeps atomic.Int32
	var swept fake.Signal
	watcher := feature.Feature{Name: "watcher", Open: func(host *feature.Host) (feature.Parts, error) {
		served.Store(host.Store)
		return feature.Parts{QueueDue: func(context.Context) error {
			sweeps.Add(1)
			swept.Notify()
			return nil
		}}, nil
	}}
	ctx, stop := context.WithCancel(t.Context())
	stopped := make(chan error)
	go func() { stopped <- app.Run(ctx, c, app.WithFeature(watcher)) }()
	defer func() {
		stop()
		assert.NoError(t, <-stopped)
	}()
	for _, say := range []func(user, text string) fake.Message{b.Private, b.InGroup} {
		b.Post(fake.Message{Chat: b.Group(1), User: b.Member, Text: "See https://example.org/menu"})
		b.Ask(say(b.Admin, "hello"), "echo: ")
		b.Ask(say(b.Admin, `call activate_skill {"skill_id":"cap_files"}`+"\n"+`call files_write {"path":"a.txt","content":"a"}`+"\n"+`call files_send {"path":"a.txt"}`), "done: ")
		b.Ask(say(b.Admin, `call activate_skill {"skill_id":"cap_scheduler"}`+"\n"+`call scheduler_add {"prompt":"ring","at":"1s"}`), "echo: ")
		b.Ask(say(b.Admin, `call activate_skill {"skill_id":"cap_tasks"}`+"\n"+`call task_each {"glob":"a.txt","instruction":"Read","columns":["a"],"save_as":"a.csv"}`), "one row a file")
		for _, command := range []string{"/status", "/stop", "/new"} {
			b.Ask(say(b.Admin, command), "")
		}
		b.Ask(say(b.Admin, "hello again"), "echo: ")
	}
	seen := sweeps.Load()
	bottest.Await(t, &swept, "a whole sweep", func() bool { return sweeps.Load() >= seen+2 })
	return served.Load().Statements()
}

func lastColumn(t *testing.T, db *sql.DB, query string, args ...any) (values []string) {
	rows, err := db.QueryContext(t.Context(), query, args...)
	require.NoError(t, err, query)
	defer rows.Close()
	columns, err := rows.Columns()
	require.NoError(t, err)
	for rows.Next() {
		var value string
		require.NoError(t, rows.Scan(slices.Repeat([]any{&value}, len(columns))...))
		values = append(values, value)
	}
	require.NoError(t, rows.Err())
	return values
}
