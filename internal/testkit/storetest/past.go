package storetest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
)

// Past is what a chat has behind it.
type Past struct {
	Session agent.SessionID
	Speaker agent.Speaker
	// Turns were answered and delivered, ten minutes apart. All but the last ten are summarized.
	Turns int
	// Talk counts a group's kept messages.
	Talk int
}

// Seed writes a past into a session that has none. It takes a few statements, where the store's own methods would take minutes.
func Seed(t testing.TB, s *store.Store, past Past) {
	t.Helper()
	const (
		series = `WITH RECURSIVE series (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM series WHERE n < $2) `
		turns  = ` FROM turns WHERE session = $1`
	)
	session, person, speaker := past.Session, agent.PersonOf(past.Session, past.Speaker), store.AsJSON(past.Speaker)
	question := agent.Message{Role: agent.RoleUser, Text: "When is the invoice for order NUMBER due, and who signs it?"}
	answer := agent.Message{Role: agent.RoleAssistant, Text: "Order NUMBER is due on Friday, and the treasurer signs it.", Usage: agent.Usage{Model: "test-model", Input: 500, Output: 20}}
	talk := store.Talk{From: past.Speaker, Text: "Has anyone seen the parcel with label NUMBER in the kitchen?"}
	require.NoError(t, s.Write(t.Context(), func(tx *store.Tx) (err error) {
		exec := func(query string, args ...any) {
			if err == nil {
				err = tx.Exec(query, append([]any{session}, args...)...)
			}
		}
		exec(series+`INSERT INTO turns (session, speaker, outcome, started_at, ended_at)
			SELECT $1, $3, 'answered', at, at + 1 FROM (SELECT $4 - CAST($2 - n + 1 AS BIGINT) * 600000 AS at FROM series) AS times`, past.Turns, speaker, tx.Now)
		exec(`INSERT INTO inbox (key, session, body, sent_at, turn_id, accepted_at, done_at) SELECT 'past:' || id, session, $2, started_at, id, started_at, ended_at`+turns,
			store.AsJSON(store.Incoming{From: past.Speaker, Text: question.Text}))
		exec(`INSERT INTO outbox (key, session, body, turn_id, queued_at, done_at) SELECT 'past:' || id, session, $2, id, ended_at, ended_at`+turns,
			store.AsJSON(store.Outgoing{Markdown: answer.Text}))
		exec(`INSERT INTO messages (session, turn_id, body, created_at) SELECT session, id, replace(body, 'NUMBER', CAST(id AS TEXT)), started_at
			FROM turns, (SELECT 1 AS place, CAST($2 AS TEXT) AS body UNION ALL SELECT 2, $3) AS bodies WHERE session = $1 ORDER BY id, place`, store.AsJSON(question), store.AsJSON(answer))
		exec(`INSERT INTO audit (session, actor, action, subject, detail, created_at) SELECT session, $2, 'activate', 'cap_files', '', started_at`+turns+` AND id % 10 = 0`, person)
		exec(`INSERT INTO approvals (session, turn_id, call_id, tool, forwarded, decision, expires_at) SELECT session, id, 'c', 'web_fetch', FALSE, 'approved', ended_at` + turns + ` AND id % 10 = 0`)
		exec(`INSERT INTO summaries (session, summary, through) SELECT session, 'They spoke of invoices.', id FROM messages WHERE session = $1 ORDER BY id DESC LIMIT 1 OFFSET 20`)
		exec(`INSERT INTO chats (session, title, private, turns, last_turn_at) VALUES ($1, $2, $3, $4, $5)`, past.Speaker.Name, past.Talk == 0, past.Turns, tx.Now)
		exec(`INSERT INTO chat_members (session, person, name) VALUES ($1, $2, $3)`, person, past.Speaker.Name)
		for ago := range past.Turns/144 + 1 {
			day := tx.Now.AddDate(0, 0, -ago).UTC().Format(time.DateOnly)
			exec(`INSERT INTO usage (session, day, person, model, calls, estimated, input_tokens, output_tokens) VALUES ($1, $2, $3, 'test-model', 144, 0, 72000, 2880)`,
				day, person)
			if err == nil {
				err = tx.Exec(`INSERT INTO spending (day, slot, tokens, calls, priced, cost) VALUES ($1, 0, 74880, 144, 0, 0) ON CONFLICT DO NOTHING`, day)
			}
		}
		if past.Talk > 0 {
			exec(series+`INSERT INTO talk (session, key, person, body, said_at)
				SELECT $1, $1 || ':' || n, $3, replace($4, 'NUMBER', CAST(n AS TEXT)), $5 - CAST($2 - n + 1 AS BIGINT) * 60000 FROM series`, past.Talk, person, store.AsJSON(talk), tx.Now)
			exec(`INSERT INTO inbox (key, session, body, sent_at, accepted_at, done_at) SELECT 'talk:' || key, session, '{}', 0, said_at, said_at FROM talk WHERE session = $1`)
			exec(`INSERT INTO listening (session, choice) VALUES ($1, 'on')`)
		}
		return err
	}))
}
