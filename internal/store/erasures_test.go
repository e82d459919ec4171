package store_test

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities/history"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestAnErasureHidesAtOnceAndIsFinishedByAnotherProcess(t *testing.T) {
	t.Parallel()
	storetest.EachPlace(t, func(t *testing.T, options store.Options) {
		ctx, d := t.Context(), desk{storetest.OpenAt(t, options), t, "tg::-1"}
		d.keep(ann, "zebra", time.Now())
		require.Len(t, d.find("zebra"), 1)
		d.tamper(options, `
			WITH RECURSIVE numbers (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM numbers WHERE n < 2100)
			INSERT INTO talk (key, session, person, body, said_at, shown) SELECT 'k' || n, 'tg::-1', 'tg:1', '{"text":"zebra"}', n, TRUE FROM numbers`)

		require.NoError(t, history.Store{Store: d.Store}.StopListening(ctx, d.session))
		require.NoError(t, history.Store{Store: d.Store}.SetListening(ctx, d.session, history.ListenOn))
		d.keep(bo, "otter", time.Now())
		assert.Equal(t, []string{"otter"}, d.readAll())
		assert.Empty(t, d.find("zebra"))
		shown, err := history.Store{Store: d.Store}.ShownTalk(ctx, d.session, 1, 1000)
		require.NoError(t, err)
		assert.Empty(t, shown)
		d.accept(d.message("42", "waits"))
		assert.Nil(t, d.next(), "results may still quote the talk")

		cut, cancel := context.WithCancel(ctx)
		cancel()
		require.Error(t, d.FinishErasures(cut, d.session, d.folders()))
		next := desk{storetest.OpenAt(t, options), t, d.session}
		sessions, err := next.ErasingSessions(ctx)
		assert.Equal(t, []agent.SessionID{d.session}, sessions)
		next.finish(err)

		dump := dumpTables(t, options)
		assert.NotContains(t, fmt.Sprint(dump), "zebra")
		assert.Empty(t, dump["erasures"])
		assert.Equal(t, []string{"otter"}, d.readAll())
		assert.NotNil(t, d.next())
	})
}

func TestAResultIsErasedByWhatItsToolDeclaredAndNotByItsName(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		d.keep(ann, "zebra", time.Now())
		turn := d.beginAs(bo, "search")
		for _, result := range []struct {
			tool, text string
			quotes     agent.Quotes
		}{
			{"archive_lookup", "zebra", agent.QuotesHistory},
			{"cap_history_search", "zebra", ""}, // of a release, beside an MCP server named history
			{"history_search", "otter", agent.QuotesNothing},
		} {
			d.append(turn, agent.Message{Role: agent.RoleAssistant, Calls: []agent.ToolCall{{ID: "1", Name: result.tool}}})
			d.append(turn, agent.Message{Role: agent.RoleTool, CallID: "1", Text: result.text, Quotes: result.quotes})
		}
		d.end(turn, "done")

		d.finish(history.Store{Store: d.Store}.StopListening(t.Context(), d.session))
		_, past := d.seen()
		assert.NotContains(t, past, "zebra")
		assert.Contains(t, past, "otter")
	})
}

func TestAnErasureAlsoReachesTheAnswerOfATurnThatWasRunning(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		talk := d.keep(ann, "the zebra is in the garden", time.Now())
		running := d.beginAs(bo, "what was said?")
		_, err := d.Recall(t.Context(), d.session, talk.Key)
		require.NoError(t, err)
		require.ErrorIs(t, d.FinishErasures(t.Context(), d.session, d.folders()), store.ErrErasureWaits)
		d.end(running, "Ann said: the zebra is in the garden.")

		d.finish(nil)
		assert.Equal(t, []string{"what was said?", "Ann said: [erased]."}, d.readAll())
		assert.Contains(t, d.outbox(), "Ann said: [erased].", "it is still sent")
	})
}

func TestAQuoteInAThreadGoesByTheNameAsItIsShownUnlessAnotherMemberHasThat(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		group, thread := d.in("tg::-1"), d.in("tg::-1::5")
		for _, who := range []agent.Speaker{{ID: "71", Name: "Alex"}, {ID: "72", Name: "Alex"}, {ID: "73", Name: "Kim  [HR]"}} {
			group.end(group.beginAs(who, "hello from "+who.ID), "hello")
		}
		thread.end(thread.beginAs(bo, `[in reply to Alex: "an otter of the second"]`), "Alex is right")
		thread.end(thread.beginAs(bo, `[in reply to Kim (HR): "a zebra in the garden"]`), "It says: a zebra in the garden.")
		d.erase(store.Person{Platform: "tg", ID: "71"})
		d.erase(store.Person{Platform: "tg", ID: "73"})
		left := strings.Join(thread.past(thread.beginAs(bo, "and now?")), "\n")
		assert.Contains(t, left, "an otter of the second")
		assert.Contains(t, left, "Alex is right")
		assert.NotContains(t, left, "zebra")
	})
}

func TestARecalledMessageGetsNoTurn(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		d.end(d.beginAs(bo, "hello"), "hello")
		waiting, late := d.message("42", "waiting"), d.message("42", "overtaken by its recall")
		d.accept(waiting, d.message("42", "stays"))
		for _, message := range []store.Incoming{waiting, late} {
			_, err := d.Recall(t.Context(), d.session, message.Key)
			require.NoError(t, err)
		}
		d.accept(waiting, late)
		assert.Equal(t, [][]string{{"stays"}}, d.drain())
	})
}

func TestFilesThatAReleaseSavedAreTracedThroughItsMoves(t *testing.T) {
	t.Parallel()
	storetest.EachPlace(t, func(t *testing.T, options store.Options) {
		d := desk{storetest.OpenAt(t, options), t, "tg::-1"}
		folders := d.folders()
		write := func(path string) {
			_, err := folders.Sandbox.For(d.session).Write(path, strings.NewReader(path))
			require.NoError(t, err)
		}
		d.end(d.beginAs(ann, "[file saved as attachments/1-1-a.txt]"), "ok")
		turn := d.beginAs(bo, "file it; it was saved as attachments/1-2-claimed.txt")
		for _, move := range []string{`"from":"attachments/1-1-a.txt","to":"in/a.txt"`, `"from":"in","to":"out"`} {
			d.append(turn, agent.Message{Role: agent.RoleAssistant, Calls: []agent.ToolCall{{ID: "1", Name: "files_move"}}})
			d.append(turn, agent.Message{Role: agent.RoleTool, CallID: "1", Text: `{"ok":true,` + move + `}`})
		}
		d.end(turn, "ok")
		for _, path := range []string{"out/a.txt", "attachments/1-2-claimed.txt", "attachments/7-1-pruned.txt", "attachments/2027-01-minutes.md", "attachments/2027-1-minutes.md"} {
			write(path)
		}
		d.tamper(options, `INSERT INTO untraced_chats (session, last_turn) VALUES ('tg::-1', 9)`)

		require.NoError(t, d.Prepare(t.Context(), d.session, folders))
		files, err := d.SentFiles(t.Context(), d.session)
		require.NoError(t, err)
		require.Len(t, files, 2)
		assert.Equal(t, []string{"tg:" + ann.ID, "", "attachments/7-1-pruned.txt"}, []string{files[0].Person, files[1].Person, files[1].Path})
		located, err := folders.Locate(t.Context(), d.session, files[:1])
		require.NoError(t, err)
		assert.Equal(t, []string{"out/a.txt"}, located)
	})
}
