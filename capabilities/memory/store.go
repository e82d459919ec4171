package memory

import (
	"context"
	"errors"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// Store has the queries of notes.
type Store struct{ *store.Store }

// Refusals of a note.
var (
	errTooManyNotes = errors.New("too many notes")
	errNotPrivate   = errors.New("a person's own notes are changed only in their private chat")
)

// Note is something that a session, or a person, is to have remembered.
type Note struct {
	ID      int64
	Content string
	// Personal marks a note of the speaker's own, and Visiting one that is away from their private chat.
	Personal, Visiting bool
	// Shared marks a personal note that its person lets reach their turns in groups.
	Shared bool
	// Outside marks a note that is not in the caller's own words, or the operator's.
	Outside bool
	// After is the ID of the newest message when the note was stored.
	After int64
}

// chatOf returns a session's chat without its thread.
func chatOf(session agent.SessionID) agent.SessionID {
	chat, _ := session.Chat()
	return agent.NewSessionID(session.Platform(), chat, "")
}

// AddNote returns the id of the note with this content, among the speaker's own or else the
// session's. It adds one if there is none, unless there are limit of them.
func (s Store) AddNote(ctx context.Context, caller agent.Caller, note Note, limit int, receipts ...store.Notice) (id int64, err error) {
	home, whose, owner, where := caller.Session, "", string(caller.Session), `session = $1 AND person = ''`
	if note.Personal {
		if !caller.Private {
			return 0, errNotPrivate
		}
		home, whose = chatOf(caller.Session), agent.PersonOf(caller.Session, caller.Speaker)
		owner, where = whose, `person = $1 AND person <> ''`
	}
	err = s.Write(ctx, func(t *store.Tx) error {
		if err := t.Serialize("notes:" + owner); err != nil {
			return err
		}
		var count int
		err := t.Row(`SELECT COUNT(*), COALESCE(MAX(CASE WHEN content = $2 THEN id END), 0) FROM notes WHERE removed_at = 0 AND `+where, owner, note.Content).Scan(&count, &id)
		if err != nil {
			return err
		} else if id != 0 {
			return addNoteAuthor(t, id, caller)
		}
		if count >= limit {
			return errTooManyNotes
		}
		// A running turn has not seen the operator's call, so that note goes before the turn.
		err = t.Row(`
			INSERT INTO notes (session, person, content, own_words, after_message) VALUES ($1, $2, $3, $6, COALESCE((
				SELECT id FROM messages WHERE session = $4
					AND NOT ($5 AND turn_id IN (SELECT id FROM turns WHERE session = $4 AND ended_at = 0))
				ORDER BY id DESC LIMIT 1), 0))
			RETURNING id`, home, whose, note.Content, caller.Session, caller.Operator, !caller.Outside).Scan(&id)
		if err == nil {
			err = t.Notify(id, receipts)
		}
		if err != nil {
			return err
		}
		return addNoteAuthor(t, id, caller)
	})
	return id, err
}

// notes returns what a turn is told: the session's notes and then the speaker's own, each oldest first.
// Of their own, a group gets only those that they have shared. The test for an empty person lets the index be used.
func (s Store) notes(ctx context.Context, caller agent.Caller) ([]Note, error) {
	type row struct {
		Note
		ownWords bool
		authors  []string
	}
	speaker, operator := agent.PersonOf(caller.Session, caller.Speaker), agent.PersonOf(caller.Session, agent.Speaker{ID: agent.OperatorID})
	rows, err := store.Collect(s.Read(ctx), func(n *row) []any {
		return []any{&n.ID, &n.Content, &n.Personal, &n.Visiting, &n.Shared, &n.After, &n.ownWords, store.AsJSON(&n.authors)}
	}, `
		SELECT id, content, person <> '' AS personal, person <> '' AND session <> $3, shared, after_message, own_words, authors FROM notes
		WHERE (session = $1 AND person = '' OR person = $2 AND person <> '' AND (shared OR session = $3 OR $4)) AND removed_at = 0 ORDER BY personal, id`,
		caller.Session, speaker, chatOf(caller.Session), caller.Private || caller.OneToOne)
	notes := make([]Note, len(rows))
	for i, n := range rows {
		n.Outside = !n.ownWords || !n.Personal && !slices.Contains(n.authors, speaker) && !slices.Contains(n.authors, operator)
		notes[i] = n.Note
	}
	return notes, err
}

// listNotes returns those of Notes that may be shown and removed: the speaker's own only in private.
func (s Store) listNotes(ctx context.Context, caller agent.Caller) ([]Note, error) {
	notes, err := s.notes(ctx, caller)
	return slices.DeleteFunc(notes, func(n Note) bool { return n.Personal && !caller.Private }), err
}

// listedNote is the note $1, if listNotes has it for the session $2, privacy $3 and person $4.
const listedNote = `id = $1 AND (session = $2 AND person = '' OR $3 AND person = $4)`

// removeNote reports whether listNotes had this note. With a receipt, restoreNote can bring it back.
func (s Store) removeNote(ctx context.Context, caller agent.Caller, id int64, receipts ...store.Notice) (bool, error) {
	query, args := `DELETE FROM notes WHERE `+listedNote, []any{id, caller.Session, caller.Private, agent.PersonOf(caller.Session, caller.Speaker)}
	if len(receipts) > 0 {
		query, args = `UPDATE notes SET removed_at = $5 WHERE removed_at = 0 AND `+listedNote, append(args, time.Now())
	}
	return s.WriteAndNotify(ctx, id, receipts, query, args...)
}

// restoreNote reports whether there was such a removal to take back.
func (s Store) restoreNote(ctx context.Context, caller agent.Caller, id int64) (bool, error) {
	return s.WriteOne(ctx, `UPDATE notes SET removed_at = 0 WHERE removed_at > 0 AND `+listedNote,
		id, caller.Session, caller.Private, agent.PersonOf(caller.Session, caller.Speaker))
}

// shareNote sets whether one of the speaker's own notes reaches their turns in groups. It
// reports whether they have this note, and are in their private chat.
func (s Store) shareNote(ctx context.Context, caller agent.Caller, id int64, shared bool) (bool, error) {
	return s.WriteOne(ctx, `UPDATE notes SET shared = $2 WHERE id = $1 AND $3 AND person = $4`,
		id, shared, caller.Private, agent.PersonOf(caller.Session, caller.Speaker))
}
