package store

import (
	"context"
	"math"
	"slices"

	"skillgate/agent"
)

// readable is the SQL condition for the messages of the session $1 that the turn $2 may read back: its
// own, and unless $3 says that it has its own history, those of the ended turns since the last fresh start.
const readable = `session = $1 AND ` + MessageVisible + ` AND (turn_id = $2 OR NOT $3 AND NOT withheld
	AND id > COALESCE((SELECT cleared FROM summaries WHERE session = $1), 0)
	AND turn_id NOT IN (SELECT id FROM turns WHERE session = $1 AND ended_at = 0))`

// ShrunkMessage returns a message that a caller's turn may read back, or the zero value. Who may see it is not checked.
func (s *Store) ShrunkMessage(ctx context.Context, caller agent.Caller, id int64) (agent.Message, error) {
	return s.Read(ctx).shrunkMessage(caller, id)
}

func (q Queries) shrunkMessage(caller agent.Caller, id int64) (message agent.Message, err error) {
	_, err = Found(q.Row(`SELECT id, body FROM messages WHERE `+readable+` AND id = $4`,
		caller.ChatSession(), caller.Turn, caller.Origin.OwnHistory, id).Scan(&message.ID, AsJSON(&message)))
	return message, err
}

// ShrunkMessages returns, oldest first, the last such messages before an id. Zero is the end of the history.
func (s *Store) ShrunkMessages(ctx context.Context, caller agent.Caller, before int64, limit int) ([]agent.Message, error) {
	if before == 0 {
		before = math.MaxInt64
	}
	messages, err := Collect(s.Read(ctx), func(m *agent.Message) []any { return []any{&m.ID, AsJSON(m)} },
		`SELECT id, body FROM messages WHERE `+readable+` AND id < $4 ORDER BY id DESC LIMIT $5`,
		caller.ChatSession(), caller.Turn, caller.Origin.OwnHistory, before, limit)
	slices.Reverse(messages)
	return messages, err
}

// fillReadBack gives the results that read a piece back what that piece holds now.
func (turn *Turn) fillReadBack(q Queries, messages []agent.Message) error {
	for i := range messages {
		if message := &messages[i]; message.Repeats != (agent.Piece{}) {
			original, err := q.shrunkMessage(agent.Caller{Session: turn.Session, Turn: turn.ID}, message.Repeats.Message)
			if err != nil {
				return err
			}
			message.FillFrom(original)
		}
	}
	return nil
}

// followMoved updates the read-back results after an id, where the message that they refer to has been given a new id.
func (t *Tx) followMoved(session agent.SessionID, after int64, moved map[int64]int64) error {
	messages, err := Collect(t.Queries, func(m *agent.Message) []any { return []any{&m.ID, AsJSON(m)} },
		`SELECT id, body FROM messages WHERE session = $1 AND id > $2 AND body LIKE '%"repeats":{%'`, session, after)
	for _, message := range messages {
		if to, found := moved[message.Repeats.Message]; found && err == nil {
			message.Repeats.Message = to
			err = t.Exec(`UPDATE messages SET body = $2 WHERE id = $1`, message.ID, AsJSON(message))
		}
	}
	return err
}
