package memory

import (
	"slices"

	"skillgate/agent"
	"skillgate/internal/store"
)

// authoredNote is a chat's note with the people who stored it.
type authoredNote struct {
	id      int64
	content string
	authors []string
}

// addNoteAuthor records that the caller has stored a chat's note, which others may have stored before.
func addNoteAuthor(t *store.Tx, id int64, caller agent.Caller) error {
	var authors []string
	author := agent.PersonOf(caller.Session, caller.Speaker)
	exists, err := store.Found(t.Row(`SELECT authors FROM notes WHERE id = $1 AND person = ''`, id).Scan(store.AsJSON(&authors)))
	if !exists || slices.Contains(authors, author) {
		return err
	}
	return t.Exec(`UPDATE notes SET authors = $2 WHERE id = $1`, id, store.AsJSON(append(authors, author)))
}

func authoredNotes(q store.Queries, session agent.SessionID) ([]authoredNote, error) {
	return store.Collect(q, func(n *authoredNote) []any { return []any{&n.id, &n.content, store.AsJSON(&n.authors)} },
		`SELECT id, content, authors FROM notes WHERE session = $1 AND person = '' ORDER BY id`, session)
}

// removeNoteAuthor deletes the notes of a chat that only this person stored, and takes the person off the others.
func removeNoteAuthor(t *store.Tx, session agent.SessionID, author string) error {
	if err := t.Serialize("notes:" + string(session)); err != nil {
		return err
	}
	notes, err := authoredNotes(t.Queries, session)
	for _, note := range notes {
		switch i := slices.Index(note.authors, author); {
		case err != nil || i < 0:
		case len(note.authors) == 1:
			err = t.Exec(`DELETE FROM notes WHERE id = $1`, note.id)
		default:
			err = t.Exec(`UPDATE notes SET authors = $2 WHERE id = $1`, note.id, store.AsJSON(slices.Delete(note.authors, i, i+1)))
		}
	}
	return err
}
