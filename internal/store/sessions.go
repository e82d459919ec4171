package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"skillgate/agent"
)

// SessionInfo is a line in the list of sessions.
type SessionInfo struct {
	ID agent.SessionID `json:"id"`
	Chat
	Turns  int64 `json:"turns"`
	Tokens int64 `json:"tokens"`
	// LastTurn is zero for a session that has had none.
	LastTurn time.Time `json:"last_turn,omitzero"`
}

// Sessions lists all sessions that have stored anything, the latest first.
func (s *Store) Sessions(ctx context.Context) ([]SessionInfo, error) {
	known := `SELECT session FROM chats`
	for _, table := range s.tables(Table.hasSession) {
		if !slices.Contains([]string{"chats", "turns", "messages", "approvals"}, table.Name) { // these imply a row in chats
			known += ` UNION ` + sessionsIn(table.Name)
		}
	}
	return Collect(s.Browse(ctx), func(i *SessionInfo) []any {
		return []any{&i.ID, &i.Title, &i.Private, &i.Turns, &i.Tokens, AsTime(&i.LastTurn)}
	}, `
		SELECT session, COALESCE(title, ''), COALESCE(private, FALSE), COALESCE(turns, 0),
			(SELECT COALESCE(SUM(input_tokens + output_tokens), 0) FROM usage WHERE usage.session = known.session),
			COALESCE(last_turn_at, 0) AS last_turn
		FROM (`+known+`) AS known LEFT JOIN chats USING (session) ORDER BY last_turn DESC, session`)
}

// sessionsIn selects a table's distinct sessions with one index lookup each, however many rows they have.
func sessionsIn(table string) string {
	return `SELECT session FROM (WITH RECURSIVE walk (session) AS (
		SELECT MIN(session) FROM ` + table + ` UNION ALL
		SELECT (SELECT MIN(session) FROM ` + table + ` WHERE session > walk.session) FROM walk WHERE session IS NOT NULL
	) SELECT session FROM walk) AS walked WHERE session <> ''`
}

// HasSession reports whether Sessions would list this one.
func (s *Store) HasSession(ctx context.Context, session agent.SessionID) (bool, error) {
	for _, table := range s.tables(Table.hasSession) {
		if has, err := Found(s.Read(ctx).Row(`SELECT 1 FROM `+table.Name+` WHERE session = $1 LIMIT 1`, session).Scan(new(int))); has || err != nil {
			return has, err
		}
	}
	return false, nil
}

// TurnRecord is a past or open turn with all its messages.
type TurnRecord struct {
	ID        int64           `json:"id"`
	Speaker   agent.Speaker   `json:"speaker"`
	Outcome   Outcome         `json:"outcome"`
	Cause     string          `json:"cause,omitempty"`
	Input     int64           `json:"input_tokens"`
	Output    int64           `json:"output_tokens"`
	StartedAt time.Time       `json:"started_at"`
	EndedAt   time.Time       `json:"ended_at,omitzero"`
	Messages  []MessageRecord `json:"messages"`
}

// MessageRecord is a stored message.
type MessageRecord struct {
	agent.Message
	Time time.Time `json:"time"`
	// Withheld is set when the turn is left out of later requests: a provider refused it, or it was quiet.
	Withheld bool `json:"withheld,omitempty"`
}

// Transcript returns all of a session's turns, also those before a /new or a compaction.
func (s *Store) Transcript(ctx context.Context, session agent.SessionID) ([]TurnRecord, error) {
	q := s.Read(ctx)
	turns, err := Collect(q, func(t *TurnRecord) []any {
		t.Messages = []MessageRecord{}
		return []any{&t.ID, AsJSON(&t.Speaker), &t.Outcome, &t.Cause, &t.Input, &t.Output, AsTime(&t.StartedAt), AsTime(&t.EndedAt)}
	}, `SELECT id, speaker, outcome, cause, input_tokens, output_tokens, started_at, ended_at FROM turns WHERE session = $1 ORDER BY id`, session)
	if err != nil {
		return nil, err
	}
	err = q.Each(func(row Scanner) error {
		var message MessageRecord
		var turnID int64
		err := row.Scan(&turnID, AsJSON(&message.Message), AsTime(&message.Time), &message.Withheld)
		if i, ok := slices.BinarySearchFunc(turns, turnID, func(t TurnRecord, id int64) int { return int(t.ID - id) }); ok {
			turns[i].Messages = append(turns[i].Messages, message)
		}
		return err
	}, `SELECT turn_id, body, created_at, withheld FROM messages WHERE session = $1 ORDER BY id`, session)
	return turns, err
}

// deleteSession removes a session's rows, and reports whether it had any. What it spent stays in the totals. A turn
// that is running can write no more. It waits for the features' work in the session to end.
func (s *Store) deleteSession(ctx context.Context, session agent.SessionID, folders Folders, lastInbox int64) (existed bool, err error) {
	// The erasure goes last, and messages that came after it began get their turns.
	only := map[string]string{"erasures": ` AND FALSE`, "inbox": fmt.Sprint(` AND (turn_id <> 0 OR id <= `, lastInbox, `)`)}
	if existed, err = s.HasSession(ctx, session); err != nil {
		return false, err
	}
	defer s.db.flushErased(ctx)
	if err := s.eraseInReaders(ctx, erasedElsewhere{session: session, folders: folders, goes: func(EntryID) bool { return true }}); err != nil {
		return existed, err
	}
	if err := errors.Join(s.eraseForwardedQuestions(ctx, session, time.Now()), s.deletePast(ctx, session)); err != nil {
		return existed, err
	}
	var running []string
	err = s.Write(ctx, func(t *Tx) error {
		// A turn that began meanwhile would stay open for ever, with no message.
		if err := t.Serialize(string(session)); err != nil {
			return err
		}
		running = nil
		for _, data := range s.data {
			if data.Running != nil {
				locks, err := data.Running(t.Queries, session)
				if running = append(running, locks...); err != nil {
					return err
				}
			}
		}
		if err := t.detachUsage(session); err != nil {
			return err
		}
		for _, table := range s.tables(Table.hasSession) {
			deleted, err := t.Changes(`DELETE FROM `+table.Name+` WHERE session = $1`+only[table.Name], session)
			if err != nil {
				return err
			}
			existed = existed || deleted
		}
		return nil
	})
	for i := 0; err == nil && i < len(running); i++ {
		err = s.WithLock(ctx, running[i], func(context.Context) error { return nil })
	}
	return existed, err
}

// deletePast removes a session's finished rows in short commits, so that a long history holds up no other chat.
func (s *Store) deletePast(ctx context.Context, session agent.SessionID) error {
	const turnEnded = `turn_id NOT IN (SELECT id FROM turns WHERE session = $1 AND ended_at = 0)`
	type rows struct{ table, finished string }
	var pasts []rows
	for _, table := range s.tables(func(t Table) bool { return t.Large }) {
		pasts = append(pasts, rows{table.Name, "TRUE"})
	}
	for _, past := range append(pasts, []rows{
		{"messages", turnEnded}, {"approvals", turnEnded}, {"turns", "ended_at > 0"}, {"inbox", "done_at > 0"}, {"outbox", "done_at > 0"},
	}...) {
		query := `DELETE FROM ` + past.table + ` WHERE id IN (SELECT id FROM ` + past.table + ` WHERE session = $1 AND ` + past.finished + ` LIMIT $2)`
		if err := s.deleteInSteps(ctx, query, session); err != nil {
			return err
		}
	}
	return nil
}
