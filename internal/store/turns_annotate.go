package store

import (
	"context"
	"strings"

	"skillgate/agent"
)

// AnnotateTurn adds a line for the model to an ended turn's first message, and to the summary if that
// has taken its place. A line that is there already is not added again. For a side turn, the one that started it gets the line.
func (s *Store) AnnotateTurn(ctx context.Context, session agent.SessionID, turn int64, line string) error {
	return s.Write(ctx, func(t *Tx) error {
		if err := t.LockHistory(session); err != nil {
			return err
		}
		var id int64
		var first agent.Message
		exists, err := Found(t.Row(`SELECT id, body FROM messages WHERE session = $1 
			AND turn_id = COALESCE((SELECT parent_id FROM turns WHERE id = $2 AND side), $2) ORDER BY id LIMIT 1`, session, turn).Scan(&id, AsJSON(&first)))
		if !exists || strings.HasSuffix(first.Text, line) {
			return err
		}
		first.Text += "\n" + line
		if err := t.Exec(`UPDATE messages SET body = $2 WHERE id = $1`, id, AsJSON(first)); err != nil {
			return err
		}
		return t.Exec(`UPDATE summaries SET summary = summary || CAST($3 AS TEXT) WHERE session = $1 AND summary <> '' AND through >= $2 AND cleared < $2`,
			session, id, "\n"+line)
	})
}
