package history

import (
	"context"

	"skillgate/agent"
	"skillgate/internal/store"
)

// Store has the queries of kept talk and of the search index.
type Store struct{ *store.Store }

// ListenChoice is what an admin has said about keeping a group's talk.
type ListenChoice string

// The choices. The empty one follows the chat's profile.
const (
	ListenOn  ListenChoice = "on"
	ListenOff ListenChoice = "off"
)

// listens reports whether talk is kept, given what the chat's profile says.
func (c ListenChoice) listens(byProfile bool) bool { return c == ListenOn || c == "" && byProfile }

// listening returns an admin's choice for a session.
func (s Store) listening(ctx context.Context, session agent.SessionID) (choice ListenChoice, err error) {
	_, err = store.Found(listening(s.Read(ctx), session).Scan(&choice))
	return choice, err
}

func listening(q store.Queries, session agent.SessionID) store.Scanner {
	return q.Row(`SELECT choice FROM listening WHERE session = $1`, session)
}

// SetListening stores an admin's choice. It deletes nothing: see StopListening.
func (s Store) SetListening(ctx context.Context, session agent.SessionID, choice ListenChoice) error {
	return s.Write(ctx, func(t *store.Tx) error { return setListening(t, session, choice) })
}

func setListening(t *store.Tx, session agent.SessionID, choice ListenChoice) error {
	if err := t.LockHistory(session); err != nil {
		return err
	}
	return t.Exec(`INSERT INTO listening (session, choice) VALUES ($1, $2) ON CONFLICT (session) DO UPDATE SET choice = $2`, session, choice)
}

// KeepTalk stores talk in a synced commit, unless it has been seen or an admin has switched
// listening off. If the chat has not been told that the bot listens, it gets the announcement.
func (s Store) KeepTalk(ctx context.Context, talk store.Talk, announcement store.Outgoing) error {
	return s.Write(ctx, func(t *store.Tx) error {
		if err := t.LockHistory(talk.Session); err != nil {
			return err
		}
		var choice ListenChoice
		var title string
		told, err := store.Found(t.Row(`SELECT choice, title FROM listening WHERE session = $1`, talk.Session).Scan(&choice, &title))
		if err != nil || choice == ListenOff {
			return err
		}
		if hasTurn, err := t.Seen(talk.Key); hasTurn || err != nil {
			return err
		}
		// Under a key of its own, since an album's item may yet turn out to be for the bot.
		if isNew, err := t.MarkHandled("talk:"+talk.Key, talk.Session); !isNew {
			return err
		}
		if !told {
			if err := t.Exec(`INSERT INTO listening (session, choice) VALUES ($1, '')`, talk.Session); err != nil {
				return err
			}
			if err := t.Enqueue(announcement); err != nil {
				return err
			}
		}
		if talk.ChatTitle != "" && talk.ChatTitle != title {
			if err := t.Exec(`UPDATE listening SET title = $2 WHERE session = $1`, talk.Session, talk.ChatTitle); err != nil {
				return err
			}
		}
		if err := t.RecordMemberSince(talk.Session, talk.From, talk.SaidAt); err != nil {
			return err
		}
		return t.Exec(`INSERT INTO talk (key, session, person, body, said_at) VALUES ($1, $2, $3, $4, $5)`,
			talk.Key, talk.Session, agent.PersonOf(talk.Session, talk.From), store.AsJSON(talk), talk.SaidAt)
	})
}

// EditTalk gives kept talk its sender's new text and files. It does nothing for a message that was not kept.
func (s Store) EditTalk(ctx context.Context, edited store.Talk) error {
	return s.Write(ctx, func(t *store.Tx) error {
		if err := t.LockHistory(edited.Session); err != nil {
			return err
		}
		var talk store.Talk
		kept, err := store.Found(t.Row(`SELECT `+store.TalkColumns+` FROM talk WHERE key = $1 AND session = $2`, edited.Key, edited.Session).Scan(store.TalkFields(&talk)...))
		if !kept {
			return err
		}
		talk.Text, talk.Attachments = edited.Text, edited.Attachments
		if err := t.Exec(`UPDATE talk SET body = $2 WHERE id = $1`, talk.ID, store.AsJSON(talk)); err != nil {
			return err
		}
		if indexed, err := unindex(t, talk.Session, talk.EntryID()); !indexed {
			return err
		}
		return index(t, talk.Session, entryOf(talk))
	})
}

// UnshownTalk returns the newest talk since the session's last mention or /new, newest first.
func (s Store) UnshownTalk(ctx context.Context, session agent.SessionID, limit int) ([]store.Talk, error) {
	return store.Collect(s.Read(ctx), store.TalkFields, `
		SELECT `+store.TalkColumns+` FROM talk
		WHERE session = $1 AND id > (SELECT shown_through FROM listening WHERE session = $1) AND `+store.TalkVisible+` ORDER BY id DESC LIMIT $2`, session, limit)
}

// ShownTalk returns what is left of the talk that turns refer to, between two ids and oldest first.
func (s Store) ShownTalk(ctx context.Context, session agent.SessionID, first, last int64) ([]store.Talk, error) {
	return store.Collect(s.Read(ctx), store.TalkFields,
		`SELECT `+store.TalkColumns+` FROM talk WHERE session = $1 AND shown AND id BETWEEN $2 AND $3 AND `+store.TalkVisible+` ORDER BY id`, session, first, last)
}

// markShown is part of the commit that stores a message which refers to talk.
func markShown(t *store.Tx, session agent.SessionID, span agent.BackgroundSpan) error {
	if err := t.LockHistory(session); err != nil {
		return err
	}
	if err := t.Exec(`UPDATE talk SET shown = TRUE WHERE session = $1 AND id BETWEEN $2 AND $3`, session, span.First, span.Last); err != nil {
		return err
	}
	return t.Exec(`UPDATE listening SET shown_through = $2 WHERE session = $1`, session, span.Last)
}

// markCleared keeps the next mention from reaching back past this moment.
func markCleared(t *store.Tx, session agent.SessionID) error {
	return t.Exec(`UPDATE listening SET shown_through = (SELECT COALESCE(MAX(id), 0) FROM talk WHERE session = $1) WHERE session = $1`, session)
}

// StopListening switches listening off, and begins to erase the session's kept talk.
func (s Store) StopListening(ctx context.Context, session agent.SessionID) error {
	return s.Write(ctx, func(t *store.Tx) error {
		if err := setListening(t, session, ListenOff); err != nil {
			return err
		}
		return s.EraseTalk(t, session)
	})
}
