package memory

import (
	"context"
	"errors"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/feature/receipt"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

var data = store.Data{
	Tables: []store.Table{{Name: "notes", Person: "person"}},
	Title:  phrase.Phrase{En: "Notes", Zh: "笔记"}, Unit: "note(s)",
	None:          phrase.Phrase{En: "None. Ask the bot to remember something.", Zh: "无。可以让机器人记住一件事。"},
	ExportSession: exportSession, ExportPerson: exportPerson, ExportSelection: exportSelection,
	Count: count, List: list, Texts: texts, ErasePerson: erasePerson,
	Prune: func(ctx context.Context, s *store.Store, now time.Time) error {
		return s.WriteLazily(ctx, func(t *store.Tx) error {
			return t.Exec(`DELETE FROM notes WHERE removed_at > 0 AND removed_at < $1`, now.Add(-receipt.Lifetime))
		})
	},
}

func exportSession(q store.Queries, session agent.SessionID) (store.Sections, error) {
	const kept = `SELECT content FROM notes WHERE session = $1 AND removed_at = 0 AND `
	ofChat, chatErr := store.Column[string](q, kept+`person = '' ORDER BY id`, session)
	personal, personalErr := store.Column[string](q, kept+`person <> '' ORDER BY id`, session)
	sections := store.Sections{"notes": ofChat}
	if len(personal) > 0 {
		sections["personal_notes"] = personal
	}
	return sections, errors.Join(chatErr, personalErr)
}

func exportPerson(q store.Queries, h store.PersonSummary) (store.Sections, error) {
	notes, err := personalNotes(q, h.Person.String())
	return store.Sections{"personal_notes": notes}, err
}

func exportSelection(q store.Queries, who store.Person, session agent.SessionID) (store.Sections, error) {
	notes, err := authoredNotes(q, session)
	stored := []string{}
	for _, note := range notes {
		if slices.Contains(note.authors, who.String()) {
			stored = append(stored, note.content)
		}
	}
	return store.Sections{"notes": stored}, err
}

// personalNotes repeats the condition of their index, which serves only such a query.
func personalNotes(q store.Queries, person string) ([]string, error) {
	return store.Column[string](q, `SELECT content FROM notes WHERE person = $1 AND person <> '' ORDER BY id`, person)
}

// count adds up a person's own notes, those of their private chats, and those that they stored in groups.
func count(q store.Queries, h store.PersonSummary, _ store.Scope) (int, error) {
	own, err := personalNotes(q, h.Person.String())
	n := len(own)
	for _, selection := range h.Selections {
		notes, notesErr := authoredNotes(q, selection.Session)
		err = errors.Join(err, notesErr)
		for _, note := range notes {
			if h.IsPrivate(selection.Session) || slices.Contains(note.authors, h.Person.String()) {
				n++
			}
		}
	}
	return n, err
}

func list(ctx context.Context, s *store.Store, reader agent.Caller) (items []store.Item, err error) {
	notes, err := Store{s}.listNotes(ctx, reader)
	for _, note := range notes {
		items = append(items, store.Item{Text: note.Content, Personal: note.Personal})
	}
	return items, err
}

// texts has a chat's note go only if nobody else has stored it too.
func texts(q store.Queries, session agent.SessionID, person string) (texts []store.Text, err error) {
	notes, notesErr := authoredNotes(q, session)
	for _, note := range notes {
		texts = append(texts, store.Text{Text: note.content, Goes: slices.Equal(note.authors, []string{person})})
	}
	own, ownErr := personalNotes(q, person)
	for _, content := range own {
		texts = append(texts, store.Text{Text: content, Goes: true})
	}
	return texts, errors.Join(notesErr, ownErr)
}

func erasePerson(ctx context.Context, s *store.Store, f store.PersonData) error {
	for _, selection := range f.Selections {
		if err := s.Write(ctx, func(t *store.Tx) error { return removeNoteAuthor(t, selection.Session, f.Person.String()) }); err != nil {
			return err
		}
	}
	return nil
}
