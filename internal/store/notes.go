package store

import (
	"context"
	"errors"

	"skillgate/agent"
)

// ErrTooManyNotes refuses a note past the session's cap.
var ErrTooManyNotes = errors.New("too many notes")

// Note is something that a session remembers.
type Note struct {
	ID      int64
	Content string
}

// AddNote returns the id of the session's note with this content. It adds one
// if there is none, unless the session has limit of them.
func (s *Store) AddNote(ctx context.Context, session agent.SessionID, content string, limit int) (id int64, err error) {
	err = s.write(ctx, func(t *tx) error {
		if err := t.serialize("notes:" + string(session)); err != nil {
			return err
		}
		var count int
		err := t.row(`SELECT COUNT(*), COALESCE(MAX(CASE WHEN content = $2 THEN id END), 0) FROM notes WHERE session = $1`,
			session, content).Scan(&count, &id)
		if err != nil || id != 0 {
			return err
		}
		if count >= limit {
			return ErrTooManyNotes
		}
		return t.row(`INSERT INTO notes (session, content) VALUES ($1, $2) RETURNING id`, session, content).Scan(&id)
	})
	return id, err
}

// Notes lists a session's notes, oldest first.
func (s *Store) Notes(ctx context.Context, session agent.SessionID) ([]Note, error) {
	return collect(s.read(ctx), func(n *Note) []any { return []any{&n.ID, &n.Content} },
		`SELECT id, content FROM notes WHERE session = $1 ORDER BY id`, session)
}

// RemoveNote reports whether the session had this note.
func (s *Store) RemoveNote(ctx context.Context, session agent.SessionID, id int64) (bool, error) {
	return s.writeOne(ctx, `DELETE FROM notes WHERE session = $1 AND id = $2`, session, id)
}
