package store_test

import (
	"database/sql"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities/accounts"
	"skillgate/capabilities/chat"
	"skillgate/capabilities/history"
	"skillgate/capabilities/lua"
	"skillgate/capabilities/memory"
	"skillgate/capabilities/scheduler"
	"skillgate/internal/confine/attachments"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

// namesNobody lists the tables that erasing a person need not reach, and why.
var namesNobody = map[string]string{
	"goose_db_version": "the schema's version",
	"owners":           "names of locks, which are pruned",
	"nodes":            "host names and versions",
	"folder_marks":     "random marks",
	"spending":         "everyone's totals",
	"budget_warnings":  "periods and budgets",
	"erasures":         "ids of rows, until those are deleted",
	"untraced_chats":   "sessions of an earlier release, which go with the session",
	"addresses":        "digests of a chat's web addresses",
	"delivered_files":  "digests of contents, with no chat or person",
	"history_vectors":  "go with their entries, and with the session",
	"history_recalls":  "ids of sessions, which go with the one that read",
	"libraries":        "the operator's documents", "library_files": "the same", "library_passages": "the same", "library_terms": "the same", "library_vectors": "the same",
	"history_terms": "digests, which go with history_entries",
}

// dumpTables returns every row of every table as text, read behind the store's back.
func dumpTables(t *testing.T, options store.Options) map[string][]string {
	t.Helper()
	driver, address, list := "pgx", options.PostgresURL, `SELECT tablename FROM pg_tables WHERE schemaname = 'public' AND tablename NOT LIKE 'river%'`
	if address == "" {
		driver, address = "sqlite", filepath.Join(options.Dir, "skillgate.db")
		list = `SELECT name FROM pragma_table_list WHERE type IN ('table', 'virtual') AND name NOT LIKE 'sqlite%'`
	}
	db, err := sql.Open(driver, address)
	require.NoError(t, err)
	defer db.Close()
	read := func(query string) (lines []string) {
		rows, err := db.Query(query)
		require.NoError(t, err)
		defer rows.Close()
		columns, err := rows.Columns()
		require.NoError(t, err)
		for rows.Next() {
			values, places := make([]string, len(columns)), make([]any, len(columns))
			for i := range places {
				places[i] = new(sql.NullString)
			}
			require.NoError(t, rows.Scan(places...))
			for i, name := range columns {
				if values[i] = places[i].(*sql.NullString).String; name == "key" || strings.HasSuffix(name, "_at") {
					values[i] = "" // keys stay, and a time may hold any digits
				}
			}
			lines = append(lines, strings.Join(values, " "))
		}
		require.NoError(t, rows.Err())
		return lines
	}
	dump := map[string][]string{}
	for _, table := range read(list) {
		dump[table] = read(`SELECT * FROM ` + table)
	}
	return dump
}

// livePerson leaves a person's id, or the word, in every table: in their private chat, and in a group.
func livePerson(d desk, private agent.SessionID, who agent.Speaker, word string) {
	t, ctx, later := d.t, d.t.Context(), time.Now().Add(time.Hour)
	person := string(private.Platform()) + ":" + who.ID
	require.NoError(t, d.RequestPairing(ctx, private, who, func(string) store.Outgoing { return store.Outgoing{Session: private, Markdown: word} }))
	require.NoError(t, accounts.Store{Store: d.Store}.ConnectAccount(ctx, accounts.AccountRow{Session: private, Service: word, Owner: person}, nil))
	require.NoError(t, accounts.Store{Store: d.Store}.StartSignIn(ctx, accounts.SignInRow{Session: private, Service: "other", Person: person, StateHash: word, ExpiresAt: later}, nil))
	require.NoError(t, d.ActivateSkill(ctx, private, "cap_files", ""))
	require.NoError(t, d.RecordMove(ctx, private, private+"0"))
	require.NoError(t, history.Store{Store: d.Store}.SetListening(ctx, private, history.ListenOn))
	require.NoError(t, d.Enqueue(ctx, store.Outgoing{Session: agent.NewSessionID(private.Platform(), "admin", ""), Markdown: "`" + who.Name + " (" + who.ID + ")` asks to be let in"}))
	_, err := memory.Store{Store: d.Store}.AddNote(ctx, agent.Caller{Session: private, Speaker: who, Private: true}, memory.Note{Content: "own " + word, Personal: true}, 10)
	require.NoError(t, err)
	_, err = d.WriteOne(ctx, `INSERT INTO console_passes (hash, kind, person, expires_at) VALUES ($1, 'cookie', $2, $3)`, word, person, later)
	require.NoError(t, err)
	_, err = d.WriteOne(ctx, `INSERT INTO task_files (session, turn_id, place, person, path) VALUES ($1, 0, 0, $2, $3)`, private, person, word)
	require.NoError(t, err)
	_, err = d.WriteOne(ctx, `INSERT INTO web_messages (session, ref, kind, body, created_at) VALUES ($1, 'r', 'said', $2, 1)`, private, `{"text":"`+word+`"}`)
	require.NoError(t, err)
	_, err = d.WriteOne(ctx, `INSERT INTO web_files (ref, chunk, session, size, created_at) VALUES ($1, 0, $2, 0, 1)`, word, private)
	require.NoError(t, err)
	require.NoError(t, d.ChooseModel(ctx, d.session, store.ModelChoice{Model: "smart", By: who.ID}))
	proposeSkill(t, d.Store, private, person, word)
	for _, d := range []desk{d.in(private), d} {
		d.accept(store.Incoming{Key: word + string(d.session), Session: d.session, From: who, Text: word, At: store.Address{Private: d.session == private}})
		turn := d.next()
		d.append(turn, agent.Message{Role: agent.RoleUser, Text: word})
		call := agent.ToolCall{ID: "call of " + word, Name: "memory_store", Arguments: `{"content":" note of ` + word + `"}`}
		d.append(turn, agent.Message{Role: agent.RoleAssistant, Calls: []agent.ToolCall{call}, Usage: agent.Usage{Model: "m", Input: 5}})
		_, err := memory.Store{Store: d.Store}.AddNote(ctx, agent.Caller{Session: d.session, Speaker: who}, memory.Note{Content: "note of " + word}, 10)
		require.NoError(t, err)
		_, err = d.ExpectFile(ctx, store.SentFile{Session: d.session, Turn: turn.ID, Path: word})
		require.NoError(t, err)
		require.NoError(t, d.Audit(ctx, agent.Caller{Session: d.session, Speaker: who}, agent.ActionCall, call.Name, agent.Wording{}))
		require.NoError(t, d.Enqueue(ctx, store.Outgoing{Session: d.session, File: "f", Content: []byte(word), Origin: store.Origin{Turn: turn.ID, Speaker: who.ID}}))
		consent := agent.Question{Call: agent.ToolCall{ID: call.ID, Name: call.Name}, Consent: &agent.Consent{Reason: agent.NoUndo}}
		_, err = d.Decide(ctx, d.show(turn, time.Hour, consent), store.Answer{Decision: agent.Approved, Scope: agent.Always, Actor: person})
		require.NoError(t, err)
		turn = d.next()
		if d.session == private {
			require.NoError(t, turn.Compact(ctx, word, 0))
		}
		d.end(turn, "about "+word)

		_, err = scheduler.Table{Store: d.Store}.AddSchedule(ctx, scheduler.Schedule{Session: d.session, Creator: who, Prompt: word, NextAt: later}, 10)
		require.NoError(t, err)
		_, err = chat.Questions{Store: d.Store}.Add(ctx, chat.Question{Session: d.session, Asker: who, Text: word + "?", ClosesAt: later}, []agent.Speaker{who},
			func(int64) store.Outgoing { return store.Outgoing{Session: d.session, Markdown: "a question"} })
		require.NoError(t, err)
		require.NoError(t, lua.Store{Store: d.Store}.StartJob(ctx, lua.Job{ID: word + string(d.session), Session: d.session, Person: person, Name: word}, lua.JobCaps{PerSession: 9, PerPerson: 9, Overall: 9}))
		d.readAll()
	}
	d.keep(who, "talk of "+word, time.Now())
}

// folders are empty.
func (d desk) folders() attachments.Folders {
	box, err := sandbox.New(sandbox.Options{Dir: filepath.Join(d.t.TempDir(), "{session}")})
	require.NoError(d.t, err)
	return attachments.Folders{Sandbox: box}
}

// finish carries out the erasure that a step has begun.
func (d desk) finish(begun error) {
	require.NoError(d.t, begun)
	require.NoError(d.t, d.FinishErasures(d.t.Context(), d.session, d.folders()))
}

func (d desk) erase(person store.Person) {
	require.NoError(d.t, d.ErasePerson(d.t.Context(), person, d.folders(), "console"))
}

func (d desk) exportPerson(person store.Person) string {
	held, err := d.PersonData(d.t.Context(), person)
	require.NoError(d.t, err)
	record, err := d.ExportPerson(d.t.Context(), held)
	require.NoError(d.t, err)
	encoded, err := store.JoinJSON(record, record.Sections)
	require.NoError(d.t, err)
	return string(encoded)
}

func TestErasingAPersonCoversEveryTableOfTheSchema(t *testing.T) {
	t.Parallel()
	storetest.EachPlace(t, func(t *testing.T, options store.Options) {
		d := desk{storetest.OpenAt(t, options), t, "feishu::oc_group"}
		gone, stays := agent.Speaker{ID: "ou_gone", Name: "Gonzo"}, agent.Speaker{ID: "ou_stays", Name: "Stacy"}
		person, other := store.Person{Platform: known.Feishu, ID: gone.ID}, store.Person{Platform: known.Feishu, ID: stays.ID}
		namesake := store.Person{Platform: "other", ID: "ou_go"}
		livePerson(d, "feishu::oc_stacys", stays, "otter")
		livePerson(d, "feishu::oc_gones", gone, "zebra")
		livePerson(d.in("other::oc_group"), "other::ou_go", agent.Speaker{ID: namesake.ID}, "heron")
		require.NoError(t, accounts.Store{Store: d.Store}.ConnectAccount(t.Context(), accounts.AccountRow{Session: "feishu::oc_gones", Service: "shared", Owner: "bot"}, nil))
		d.beginAs(gone, "zebra runs")
		d.accept(store.Incoming{Key: "waits", Session: d.session, From: gone, Text: "zebra waits"}, d.message(stays.ID, "otter waits"))
		theirs := func(row string) bool {
			return slices.ContainsFunc([]string{"ou_gone", "oc_gones", "Gonzo", "zebra"}, func(mark string) bool { return strings.Contains(row, mark) })
		}

		before, exported := dumpTables(t, options), d.exportPerson(person)
		for table, rows := range before {
			assert.True(t, slices.ContainsFunc(rows, theirs) || namesNobody[table] != "",
				"have livePerson fill %s and ErasePerson cover it, or list it in namesNobody", table)
		}
		for _, want := range []string{"talk of zebra", "about zebra", "own zebra", `"notes":["note of zebra"]`, `"prompt":"zebra"`, `"service":"zebra"`, `"name":"zebra"`, `"input_tokens":5`} {
			assert.Contains(t, exported, want)
		}
		assert.NotContains(t, exported, "otter")
		assert.NotContains(t, exported, "heron")
		others := []string{d.exportPerson(other), d.exportPerson(namesake)}
		for _, who := range []store.Person{person, other, namesake} {
			everywhere, err := d.PersonData(t.Context(), who)
			require.NoError(t, err)
			inTheirChats, err := d.PersonSummary(t.Context(), who)
			require.NoError(t, err)
			assert.Equal(t, everywhere.PersonSummary, inTheirChats)
			assert.Equal(t, 3, inTheirChats.Counts[0].N, "notes")
		}

		d.erase(person)

		after := dumpTables(t, options)
		for _, table := range slices.Sorted(maps.Keys(after)) {
			assert.Empty(t, slices.DeleteFunc(slices.Clone(after[table]), func(row string) bool { return !theirs(row) }), table)
		}
		for _, table := range []string{"usage", "spending", "inbox", "outbox"} {
			assert.Len(t, after[table], len(before[table]), table)
		}
		assert.Len(t, after["audit"], len(before["audit"])+1)
		assert.Len(t, after["accounts"], len(before["accounts"])-1, "the bot's own stays")
		assert.Equal(t, others, []string{d.exportPerson(other), d.exportPerson(namesake)})
		assert.Empty(t, d.find("zebra"))
		held, err := d.PersonData(t.Context(), person)
		require.NoError(t, err)
		assert.True(t, held.Empty())

		d.accept(store.Incoming{Key: "zebra" + string(d.session), Session: d.session, From: gone, Text: "redelivered"})
		assert.Equal(t, [][]string{{"otter waits"}}, d.drain())
	})
}

func TestErasedWordsLeaveSQLitesFiles(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	d := desk{storetest.OpenAt(t, store.Options{Dir: dir}), t, "tg::-1"}
	d.end(d.beginAs(ann, strings.Repeat("zebra ", 1000)), "zebra")
	d.keep(ann, "zebra", time.Now())
	d.end(d.beginAs(bo, "otter"), "yes")
	require.Len(t, d.find("zebra"), 3)

	d.erase(store.Person{Platform: known.Telegram, ID: ann.ID})

	var stored []byte
	for _, name := range []string{"skillgate.db", "skillgate.db-wal"} {
		content, err := os.ReadFile(filepath.Join(dir, name))
		require.NoError(t, err)
		stored = append(stored, content...)
	}
	assert.Positive(t, strings.Count(string(stored), "otter"))
	assert.Zero(t, strings.Count(string(stored), "zebra"))
}

func TestAGroupsIDErasesOnlyWhatWasWrittenUnderIt(t *testing.T) {
	d := desk{storetest.Open(t), t, "tg::-1"}
	d.end(d.beginAs(agent.Speaker{ID: "-1"}, "as the group"), "one")
	d.end(d.beginAs(bo, "as myself"), "two")
	d.erase(store.Person{Platform: known.Telegram, ID: "-1"})
	assert.Equal(t, []string{"as myself", "two"}, d.readAll())
}

// summarise replaces all earlier turns by a summary, in a turn of Bo's.
func (d desk) summarise(summary string) {
	turn := d.beginAs(bo, "go on")
	require.NoError(d.t, turn.Compact(d.t.Context(), summary, d.history(turn).Current[0].ID-1))
	d.end(turn, "ok")
}

// seen returns the summary and the earlier texts that the next turn has.
func (d desk) seen() (string, string) {
	turn := d.beginAs(bo, "look")
	defer func() {
		require.NoError(d.t, turn.End(d.t.Context(), store.Ending{Outcome: store.Failed, Withhold: true}))
	}()
	return d.history(turn).Summary, fmt.Sprint(d.past(turn))
}

func TestOnlyASummaryThatDrewOnErasedWordsIsRemadeAndNotFromBeforeNew(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx, cy, di := t.Context(), agent.Speaker{ID: "3"}, agent.Speaker{ID: "4"}
		d = d.in("tg::-1")
		d.end(d.beginAs(cy, "cleared"), "ok")
		d.end(d.beginAs(bo, "cleared"), "ok")
		_, err := d.Reset(ctx, d.session)
		require.NoError(t, err)
		d.end(d.beginAs(ann, "zebra"), "ok")
		d.end(d.beginAs(bo, "otter"), "ok")
		d.summarise("zebra and otter")
		d.end(d.beginAs(di, "recent"), "ok")

		d.erase(store.Person{Platform: known.Telegram, ID: cy.ID})
		d.erase(store.Person{Platform: known.Telegram, ID: di.ID})
		summary, _ := d.seen()
		assert.Equal(t, "zebra and otter", summary)

		running := d.beginAs(bo, "meanwhile")
		through := d.history(running).Current[0].ID - 1
		_, err = d.WriteOne(ctx, `UPDATE turns SET started_at = 1 WHERE id = $1`, running.ID) // too old to be waited for
		require.NoError(t, err)
		d.erase(store.Person{Platform: known.Telegram, ID: ann.ID})
		require.NoError(t, running.Compact(ctx, "zebra again", through))
		d.end(running, "ok")
		summary, past := d.seen()
		assert.Empty(t, summary)
		assert.Contains(t, past, "otter")
		assert.NotRegexp(t, "zebra|cleared|recent", past)

		d.summarise("otter alone")
		summary, _ = d.seen()
		assert.Equal(t, "otter alone", summary)
	})
}

func TestErasingTalkEmptiesTheResultsThatQuotedIt(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		d.keep(ann, "zebra", time.Now())
		turn := d.beginAs(bo, "search")
		d.append(turn, agent.Message{Role: agent.RoleAssistant, Calls: []agent.ToolCall{{ID: "1", Name: "history_search"}, {ID: "2", Name: "files_read"}}})
		d.append(turn, agent.Message{Role: agent.RoleTool, CallID: "1", Text: `{"ok":true,"hits":"zebra"}`})
		d.append(turn, agent.Message{Role: agent.RoleTool, CallID: "2", Text: `{"ok":true,"content":"otter"}`})
		d.end(turn, "found it")
		d.summarise("a search found zebra")

		d.finish(history.Store{Store: d.Store}.StopListening(t.Context(), d.session))
		summary, past := d.seen()
		assert.NotContains(t, summary+past, "zebra")
		assert.Regexp(t, `"erased".*otter.*found it`, past)
	})
}

func TestRetentionPrunesOnlyWhatIsOlder(t *testing.T) {
	t.Parallel()
	storetest.EachPlace(t, func(t *testing.T, options store.Options) {
		d := desk{storetest.OpenAt(t, options), t, "tg::-1"}
		d.keep(ann, "zebra talk", time.Now().Add(-2*time.Hour))
		d.end(d.beginAs(ann, "zebra"), "zebra too")
		delivery, _, err := d.NextDelivery(t.Context(), d.session)
		for ; err == nil && delivery.ID != 0; delivery, _, err = d.NextDelivery(t.Context(), d.session) {
			delivery.Done = true
			require.NoError(t, d.SaveDelivery(t.Context(), delivery))
		}
		require.NoError(t, err)
		d.tamper(options, `UPDATE turns SET ended_at = 1; UPDATE inbox SET done_at = 1; UPDATE outbox SET done_at = 1`)
		d.keep(bo, "otter talk", time.Now())
		d.end(d.beginAs(bo, "otter"), "otter too")
		d.summarise("zebra and otter")
		require.Len(t, d.find("zebra"), 3)

		require.NoError(t, d.PruneHistory(t.Context(), time.Now().Add(-time.Hour)))
		assert.NotContains(t, fmt.Sprint(dumpTables(t, options)), "zebra")
		assert.Len(t, d.find("otter"), 3)
		_, past := d.seen()
		assert.Contains(t, past, "otter too")
	})
}
