package store_test

import (
	"database/sql"
	"encoding/json"
	"errors"
	"path/filepath"
	"sync"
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
	"skillgate/internal/search"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func sessionAccept(t *testing.T, s *store.Store, session agent.SessionID, text string) {
	t.Helper()
	message := store.Incoming{Key: string(session) + "/" + text, Session: session, ChatTitle: "in chats", From: agent.Speaker{ID: string(session), Name: "in chat_members"}, Text: text}
	require.NoError(t, s.Accept(t.Context(), []store.Incoming{message}, 1000, nil))
}

func sessionTurn(t *testing.T, s *store.Store, session agent.SessionID, text string) *store.Turn {
	t.Helper()
	sessionAccept(t, s, session, text)
	turn, _, err := s.NextTurn(t.Context(), session)
	require.NoError(t, err)
	require.NotNil(t, turn)
	return turn
}

// sessionFill gives a session a row in every table, and returns its turn, which waits for an approval.
func sessionFill(t *testing.T, s *store.Store, session agent.SessionID) *store.Turn {
	t.Helper()
	ctx, later := t.Context(), time.Now().Add(time.Hour)
	answer := agent.Message{Role: agent.RoleAssistant, Text: "in messages", Usage: agent.Usage{Model: "in usage", Input: 7, Output: 3}}
	require.NoError(t, sessionTurn(t, s, session, "in inbox").End(ctx, store.Ending{
		Outcome: store.Answered, Answer: &answer, Replies: []store.Outgoing{{Session: session, Markdown: "in outbox"}},
	}))
	turn := sessionTurn(t, s, session, "again")
	require.NoError(t, turn.Compact(ctx, "in summaries", 0))
	_, expectErr := s.ExpectFile(ctx, store.SentFile{Session: session, Turn: turn.ID, Path: "in sent_files"})
	require.NoError(t, expectErr)
	question := agent.Question{Call: agent.ToolCall{ID: "in approvals", Name: "in allowances"}, NeedsAdmin: true, Consent: &agent.Consent{Reason: agent.NoUndo}}
	asked := store.Approval{Session: session, TurnID: turn.ID}
	require.NoError(t, turn.AwaitApproval(ctx, store.Card{Questions: []agent.Question{question}, ExpiresAt: later}, func(id int64) []store.Outgoing {
		asked.ID = id
		return nil
	}))
	_, consentErr := s.Decide(ctx, []store.Approval{asked}, store.Answer{Decision: agent.Approved, Scope: agent.Always, Actor: string(session.Platform()) + ":" + turn.Speaker.ID})
	require.NoError(t, consentErr)
	require.NoError(t, s.ActivateSkill(ctx, session, "in activations", ""))
	require.NoError(t, s.AddAddresses(ctx, session, time.Time{}, []string{"a digest"}))
	require.NoError(t, s.Audit(ctx, agent.Caller{Session: session}, agent.ActionCall, "in audit", agent.Wording{}))
	require.NoError(t, s.RecordMove(ctx, session, session+"::in moves"))
	require.NoError(t, lua.Store{Store: s}.StartJob(ctx, lua.Job{ID: string(session), Session: session, Name: "in jobs"}, lua.JobCaps{PerSession: 1, Overall: 10}))
	require.NoError(t, s.RequestPairing(ctx, session, agent.Speaker{ID: string(session), Name: "in pairings"}, func(code string) store.Outgoing {
		return store.Outgoing{Session: session, Markdown: code}
	}))
	require.NoError(t, s.Enqueue(ctx, store.Outgoing{Session: session, File: "in outbox_files", Content: []byte("\x00\xff")}))
	require.NoError(t, accounts.Store{Store: s}.ConnectAccount(ctx, accounts.AccountRow{Session: session, Service: "in accounts", Owner: string(session)}, nil))
	require.NoError(t, accounts.Store{Store: s}.StartSignIn(ctx, accounts.SignInRow{Session: session, Service: "in sign_ins", Person: string(session), StateHash: string(session), ExpiresAt: later}, nil))
	require.NoError(t, history.Store{Store: s}.SetListening(ctx, session, "in listening"))
	require.NoError(t, history.Store{Store: s}.KeepTalk(ctx, store.Talk{Key: "talk of " + string(session), Session: session, From: turn.Speaker, Text: "in talk", SaidAt: time.Now()}, store.Outgoing{}))
	_, err := history.Store{Store: s}.ReadHistory(ctx, session, history.Page{Limit: 1})
	require.NoError(t, err)
	require.NoError(t, s.Write(ctx, func(t *store.Tx) error {
		vectors := search.Vectors{Table: "history_vectors", Column: "session", Owner: string(session)}
		return errors.Join(vectors.Put(t, "t1", "m", search.Vector{0, 255}), t.Exec(`INSERT INTO history_recalls VALUES ($1, 'in history_recalls')`, session))
	}))
	require.NoError(t, s.Write(ctx, func(t *store.Tx) error {
		return errors.Join(
			t.Exec(`INSERT INTO web_messages (session, ref, kind, body, created_at) VALUES ($1, 'r', 'said', '{"text":"in web_messages","files":[{"name":"in web_files"}]}', 1)`, session),
			t.Exec(`INSERT INTO web_files VALUES ($1, 0, $1, 1, 1, $2)`, session, []byte{0}))
	}))
	_, err = scheduler.Table{Store: s}.AddSchedule(ctx, scheduler.Schedule{Session: session, Prompt: "in schedules", NextAt: later}, 1)
	require.NoError(t, err)
	_, err = s.WriteOne(ctx, `INSERT INTO task_files (session, turn_id, place, person, path) VALUES ($1, $2, 0, '', 'in task_files')`, session, turn.ID)
	require.NoError(t, err)
	_, err = chat.Questions{Store: s}.Add(ctx, chat.Question{Session: session, Text: "in questions", ClosesAt: later}, []agent.Speaker{{ID: "7", Name: "in question_answers"}},
		func(int64) store.Outgoing { return store.Outgoing{Session: session, Markdown: "a question"} })
	require.NoError(t, err)
	require.NoError(t, s.ChooseModel(ctx, session, store.ModelChoice{Model: "in model_choices"}))
	_, err = memory.Store{Store: s}.AddNote(ctx, agent.Caller{Session: session}, memory.Note{Content: "in notes"}, 1)
	require.NoError(t, err)
	proposeSkill(t, s, session, "tg:"+string(session), "in skill_proposals")
	return turn
}

func sessionJSON(t *testing.T, s *store.Store, session agent.SessionID) string {
	t.Helper()
	record, err := s.Export(t.Context(), session)
	require.NoError(t, err)
	encoded, err := store.JoinJSON(record, record.Sections)
	require.NoError(t, err)
	return string(encoded)
}

// sessionRows counts, behind the store's back, a session's rows in each table that has such a column.
func sessionRows(t *testing.T, dir string, session agent.SessionID) map[string]int {
	t.Helper()
	db, err := sql.Open("sqlite", filepath.Join(dir, "skillgate.db"))
	require.NoError(t, err)
	defer db.Close()
	var list string
	var tables []string
	require.NoError(t, db.QueryRow(`SELECT json_group_array(m.name) FROM sqlite_master AS m, pragma_table_info(m.name) AS c
		WHERE m.type = 'table' AND c.name = 'session'`).Scan(&list))
	require.NoError(t, json.Unmarshal([]byte(list), &tables))
	require.NotEmpty(t, tables)
	counts := map[string]int{}
	for _, table := range tables {
		var count int
		require.NoError(t, db.QueryRow(`SELECT COUNT(*) FROM `+table+` WHERE session = $1`, session).Scan(&count))
		counts[table] = count
	}
	return counts
}

func TestExportAndDeletionCoverEveryTableOfTheSchema(t *testing.T) {
	dir := t.TempDir()
	s := storetest.OpenAt(t, store.Options{Dir: dir})
	sessionFill(t, s, "tg::1")
	exported := sessionJSON(t, s, "tg::1")
	for table, count := range sessionRows(t, dir, "tg::1") {
		if table == "erasures" || table == "untraced_chats" { // work to be done, and nobody's data
			continue
		}
		assert.NotZero(t, count, "sessionFill leaves out %s", table)
		if table != "turns" && table != "history_entries" && table != "addresses" && table != "history_vectors" { // the last three hold no words
			assert.Contains(t, exported, "in "+table)
		}
	}

	_, err := s.DeleteSession(t.Context(), "tg::1")
	require.NoError(t, err)
	for table, count := range sessionRows(t, dir, "tg::1") {
		assert.Zero(t, count, table)
	}
}

func TestDeletingASessionEndsItsTurnAndSparesOthers(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		ctx, empty := t.Context(), sessionJSON(t, s, "tg::1")
		turn := sessionFill(t, s, "tg::1")
		sessionFill(t, s, "tg::1::2")
		topic := sessionJSON(t, s, "tg::1::2")

		existed, err := s.DeleteSession(ctx, "tg::1")
		require.NoError(t, err)
		assert.True(t, existed)
		_, err = turn.Append(ctx, agent.Message{Role: agent.RoleAssistant, Text: "late"})
		assert.ErrorIs(t, err, store.ErrTurnEnded)
		require.NoError(t, turn.Spend(ctx, agent.Usage{Input: 1}))
		assert.JSONEq(t, empty, sessionJSON(t, s, "tg::1"))
		assert.JSONEq(t, topic, sessionJSON(t, s, "tg::1::2"))

		existed, err = s.DeleteSession(ctx, "tg::1")
		require.NoError(t, err)
		assert.False(t, existed)
		assert.Greater(t, sessionTurn(t, s, "tg::1", "anew").ID, turn.ID)
	})
}

func TestADeletionThatMeetsTheStartOfATurnLeavesTheSessionUsable(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		for range 40 {
			sessionAccept(t, s, "tg::1", "hello")
			var both sync.WaitGroup
			both.Go(func() {
				_, _, err := s.NextTurn(t.Context(), "tg::1")
				assert.NoError(t, err)
			})
			_, err := s.DeleteSession(t.Context(), "tg::1")
			both.Wait()
			require.NoError(t, err)
			left, err := s.HasSession(t.Context(), "tg::1")
			require.NoError(t, err)
			require.False(t, left)
		}
	})
}

func TestSessionsAreListedLatestFirstWhateverTheyHold(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		sessionAccept(t, s, "feishu::waiting", "hello")
		require.NoError(t, s.Enqueue(t.Context(), store.Outgoing{Session: "cli::told", Markdown: "hello"}))
		turn := sessionFill(t, s, "tg::1")

		sessions, err := s.Sessions(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []store.SessionInfo{
			{ID: "tg::1", Chat: store.Chat{Title: "in chats"}, Turns: 2, Tokens: 10, LastTurn: time.UnixMilli(turn.StartedAt.UnixMilli())}, {ID: "cli::told"}, {ID: "feishu::waiting"},
		}, sessions)
	})
}

func TestATranscriptReachesBackPastAReset(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		sessionFill(t, s, "tg::1")
		_, err := s.Reset(t.Context(), "tg::1")
		require.NoError(t, err)

		turns, err := s.Transcript(t.Context(), "tg::1")
		require.NoError(t, err)
		require.Len(t, turns, 2)
		require.Len(t, turns[0].Messages, 1)
		assert.Equal(t, "in messages", turns[0].Messages[0].Text)
		assert.Equal(t, []store.Outcome{store.Answered, store.Stopped}, []store.Outcome{turns[0].Outcome, turns[1].Outcome})
	})
}
