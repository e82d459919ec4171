package store

import (
	"context"
	"time"

	"skillgate/agent"
)

// ListenChoice is what an admin has said about keeping a group's talk.
type ListenChoice string

// The choices. The empty one follows the chat's profile.
const (
	ListenOn  ListenChoice = "on"
	ListenOff ListenChoice = "off"
)

// Listens reports whether talk is kept, given what the chat's profile says.
func (c ListenChoice) Listens(byProfile bool) bool { return c == ListenOn || c == "" && byProfile }

// Talk is a group's message that was not for the bot. Its JSON is a stored format.
type Talk struct {
	ID      int64           `json:"-"`
	Key     string          `json:"-"`
	Session agent.SessionID `json:"-"`
	SaidAt  time.Time       `json:"-"`

	From        agent.Speaker `json:"from"`
	Text        string        `json:"text"`
	Attachments []Attachment  `json:"attachments,omitempty"`
}

// EntryID returns the id by which the history's tools know the talk.
func (k Talk) EntryID() EntryID { return EntryID{Source: SourceTalk, ID: k.ID} }

const talkColumns = `id, key, session, said_at, body`

func talkFields(k *Talk) []any {
	return []any{&k.ID, &k.Key, &k.Session, AsTime(&k.SaidAt), AsJSON(k)}
}

// lockHistory orders the changes to a session's talk, index and summary. The ids of its talk then rise in order of commit.
func (t *Tx) lockHistory(session agent.SessionID) error {
	return t.Serialize("history:" + string(session))
}

// Listening returns an admin's choice for a session.
func (s *Store) Listening(ctx context.Context, session agent.SessionID) (choice ListenChoice, err error) {
	_, err = Found(s.Read(ctx).listening(session).Scan(&choice))
	return choice, err
}

func (q Queries) listening(session agent.SessionID) Scanner {
	return q.Row(`SELECT choice FROM listening WHERE session = $1`, session)
}

// SetListening stores an admin's choice. It deletes nothing: see StopListening.
func (s *Store) SetListening(ctx context.Context, session agent.SessionID, choice ListenChoice) error {
	return s.Write(ctx, func(t *Tx) error { return t.setListening(session, choice) })
}

func (t *Tx) setListening(session agent.SessionID, choice ListenChoice) error {
	if err := t.lockHistory(session); err != nil {
		return err
	}
	return t.Exec(`INSERT INTO listening (session, choice) VALUES ($1, $2) ON CONFLICT (session) DO UPDATE SET choice = $2`, session, choice)
}

// KeepTalk stores talk in a synced commit, unless it has been seen or an admin has switched
// listening off. If the chat has not been told that the bot listens, it gets the announcement.
func (s *Store) KeepTalk(ctx context.Context, talk Talk, announcement Outgoing) error {
	return s.Write(ctx, func(t *Tx) error {
		if err := t.lockHistory(talk.Session); err != nil {
			return err
		}
		var choice ListenChoice
		told, err := Found(t.listening(talk.Session).Scan(&choice))
		if err != nil || choice == ListenOff {
			return err
		}
		if hasTurn, err := t.seen(talk.Key); hasTurn || err != nil {
			return err
		}
		// Under a key of its own, since an album's item may yet turn out to be for the bot.
		if isNew, err := t.markHandled("talk:"+talk.Key, talk.Session); !isNew {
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
		if err := t.recordMember(talk.Session, talk.From); err != nil {
			return err
		}
		return t.Exec(`INSERT INTO talk (key, session, person, body, said_at) VALUES ($1, $2, $3, $4, $5)`,
			talk.Key, talk.Session, PersonOf(talk.Session, talk.From), AsJSON(talk), talk.SaidAt)
	})
}

// EditTalk gives kept talk its sender's new text and files. It does nothing for a message that was not kept.
func (s *Store) EditTalk(ctx context.Context, edited Talk) error {
	return s.Write(ctx, func(t *Tx) error {
		if err := t.lockHistory(edited.Session); err != nil {
			return err
		}
		var talk Talk
		kept, err := Found(t.Row(`SELECT `+talkColumns+` FROM talk WHERE key = $1 AND session = $2`, edited.Key, edited.Session).Scan(talkFields(&talk)...))
		if !kept {
			return err
		}
		talk.Text, talk.Attachments = edited.Text, edited.Attachments
		if err := t.Exec(`UPDATE talk SET body = $2 WHERE id = $1`, talk.ID, AsJSON(talk)); err != nil {
			return err
		}
		if indexed, err := t.unindex(talk.Session, talk.EntryID()); !indexed {
			return err
		}
		return s.index(t, talk.Session, talk.entry())
	})
}

// UnshownTalk returns the newest talk since the session's last mention or /new, newest first.
func (s *Store) UnshownTalk(ctx context.Context, session agent.SessionID, limit int) ([]Talk, error) {
	return Collect(s.Read(ctx), talkFields, `
		SELECT `+talkColumns+` FROM talk
		WHERE session = $1 AND id > (SELECT shown_through FROM listening WHERE session = $1) AND `+talkVisible+` ORDER BY id DESC LIMIT $2`, session, limit)
}

// ShownTalk returns what is left of the talk that turns refer to, between two ids and oldest first.
func (s *Store) ShownTalk(ctx context.Context, session agent.SessionID, first, last int64) ([]Talk, error) {
	return Collect(s.Read(ctx), talkFields,
		`SELECT `+talkColumns+` FROM talk WHERE session = $1 AND shown AND id BETWEEN $2 AND $3 AND `+talkVisible+` ORDER BY id`, session, first, last)
}

// markShown is part of the commit that stores a message which refers to talk.
func (t *Tx) markShown(session agent.SessionID, span agent.TalkSpan) error {
	if err := t.lockHistory(session); err != nil {
		return err
	}
	if err := t.Exec(`UPDATE talk SET shown = TRUE WHERE session = $1 AND id BETWEEN $2 AND $3`, session, span.First, span.Last); err != nil {
		return err
	}
	return t.Exec(`UPDATE listening SET shown_through = $2 WHERE session = $1`, session, span.Last)
}

// markCleared follows /new: neither a remade summary nor the next mention reaches back past this moment.
func (t *Tx) markCleared(session agent.SessionID) error {
	if err := t.Exec(`UPDATE summaries SET cleared = through WHERE session = $1`, session); err != nil {
		return err
	}
	return t.Exec(`UPDATE listening SET shown_through = (SELECT COALESCE(MAX(id), 0) FROM talk WHERE session = $1) WHERE session = $1`, session)
}

// talkRecord is talk as an export shows it.
type talkRecord struct {
	Talk
	Time time.Time `json:"time"`
}

func talkRecordFields(r *talkRecord) []any { return []any{AsJSON(&r.Talk), AsTime(&r.Time)} }
