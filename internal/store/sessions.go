package store

import (
	"context"
	"slices"
	"time"

	"skillgate/agent"
)

// sessionTables have a session column. A test keeps the list complete.
var sessionTables = []string{
	"turns", "inbox", "messages", "summaries", "outbox", "activations", "approvals",
	"audit", "usage", "schedules", "pairings", "moves", "notes", "jobs",
}

// SessionInfo is a line in the list of sessions.
type SessionInfo struct {
	ID     agent.SessionID `json:"id"`
	Turns  int64           `json:"turns"`
	Tokens int64           `json:"tokens"`
	// LastTurn is zero for a session that only the console has touched.
	LastTurn time.Time `json:"last_turn,omitzero"`
}

// Sessions lists all sessions, the latest first.
func (s *Store) Sessions(ctx context.Context) ([]SessionInfo, error) {
	return collect(s.read(ctx), func(i *SessionInfo) []any { return []any{&i.ID, &i.Turns, &i.Tokens, asTime(&i.LastTurn)} }, `
		SELECT session, SUM(turn), SUM(tokens), MAX(at) FROM (
			SELECT session, 1 AS turn, input_tokens + output_tokens AS tokens, started_at AS at FROM turns
			UNION ALL SELECT DISTINCT session, 0, 0, 0 FROM audit
			UNION ALL SELECT DISTINCT session, 0, 0, 0 FROM activations
		) AS known GROUP BY session ORDER BY MAX(at) DESC, session`)
}

// TurnRecord is a past or open turn with all its messages.
type TurnRecord struct {
	ID        int64           `json:"id"`
	Speaker   agent.Speaker   `json:"speaker"`
	Outcome   Outcome         `json:"outcome"`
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
	// Withheld is set when a provider refused the turn, which is no longer sent.
	Withheld bool `json:"withheld,omitempty"`
}

// Transcript returns all of a session's turns, also those before a /new or a compaction.
func (s *Store) Transcript(ctx context.Context, session agent.SessionID) ([]TurnRecord, error) {
	q := s.read(ctx)
	turns, err := collect(q, func(t *TurnRecord) []any {
		t.Messages = []MessageRecord{}
		return []any{&t.ID, asJSON(&t.Speaker), &t.Outcome, &t.Input, &t.Output, asTime(&t.StartedAt), asTime(&t.EndedAt)}
	}, `SELECT id, speaker, outcome, input_tokens, output_tokens, started_at, ended_at FROM turns WHERE session = $1 ORDER BY id`, session)
	if err != nil {
		return nil, err
	}
	err = q.each(func(row scanner) error {
		var message MessageRecord
		var turnID int64
		err := row.Scan(&turnID, asJSON(&message.Message), asTime(&message.Time), &message.Withheld)
		if i, ok := slices.BinarySearchFunc(turns, turnID, func(t TurnRecord, id int64) int { return int(t.ID - id) }); ok {
			turns[i].Messages = append(turns[i].Messages, message)
		}
		return err
	}, `SELECT turn_id, body, created_at, withheld FROM messages WHERE session = $1 ORDER BY id`, session)
	return turns, err
}

// DeleteSession removes every row of a session, and reports whether it had any.
// A turn that is running can write no more.
func (s *Store) DeleteSession(ctx context.Context, session agent.SessionID) (existed bool, err error) {
	err = s.write(ctx, func(t *tx) error {
		for _, table := range sessionTables {
			deleted, err := t.changes(`DELETE FROM `+table+` WHERE session = $1`, session)
			if err != nil {
				return err
			}
			existed = existed || deleted
		}
		return nil
	})
	return existed, err
}
