package webchat

import (
	"context"
	"errors"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// ErrGone means that a message, button or file is no longer there.
var ErrGone = errors.New("it is no longer in the chat")

// Kind is a bots.OutboundKind, or one of those below.
type Kind string

// The kinds of message that the bot does not send.
const (
	// Said is the person's own.
	Said Kind = "said"
	// Preview is an answer that is still being written.
	Preview Kind = "preview"
	// unaccepted is the person's, until the bot has stored it.
	unaccepted Kind = "unaccepted"
)

// Message is one message on the page. Its JSON is a stored format.
type Message struct {
	ID int64 `json:"-"`
	// Version rises with each change.
	Version int64     `json:"-"`
	Kind    Kind      `json:"-"`
	Time    time.Time `json:"-"`
	// Text is Markdown, unless the message is Said.
	Text    string         `json:"text,omitempty"`
	Buttons []store.Button `json:"buttons,omitempty"`
	Files   []File         `json:"files,omitempty"`

	ref string
}

// Log keeps what the chats show.
type Log struct{ db *store.Store }

const (
	insertMessage = `INSERT INTO web_messages (session, ref, kind, body, created_at) VALUES ($1, $2, $3, $4, $5) ON CONFLICT (session, ref) DO `
	selectMessage = `SELECT id, version, kind, created_at, ref, body FROM web_messages WHERE session = $1 `
)

func messageFields(m *Message) []any {
	return []any{&m.ID, &m.Version, &m.Kind, store.AsTime(&m.Time), &m.ref, store.AsJSON(m)}
}

// add leaves a message that has this ref as it is.
func (l Log) add(ctx context.Context, session agent.SessionID, ref string, m Message) error {
	return l.db.WriteLazily(ctx, func(t *store.Tx) error {
		return t.Exec(insertMessage+`NOTHING`, session, ref, string(m.Kind), store.AsJSON(m), t.Now)
	})
}

// put replaces a message that has this ref.
func (l Log) put(ctx context.Context, session agent.SessionID, ref string, m Message) error {
	_, err := l.db.WriteOne(ctx, insertMessage+`UPDATE SET kind = $3, body = $4, version = web_messages.version + 1`,
		session, ref, string(m.Kind), store.AsJSON(m), time.Now())
	return err
}

func (l Log) markAccepted(ctx context.Context, session agent.SessionID, ref string) error {
	_, err := l.db.WriteOne(ctx, `UPDATE web_messages SET kind = $3 WHERE session = $1 AND ref = $2`, session, ref, string(Said))
	return err
}

// Versions lists a chat's newest messages before an id, or with 0 its newest, oldest first. They have only ID and Version.
func (l Log) Versions(ctx context.Context, session agent.SessionID, before int64, limit int) ([]Message, error) {
	messages, err := store.Collect(l.db.Read(ctx), func(m *Message) []any { return []any{&m.ID, &m.Version} }, `
		SELECT id, version FROM web_messages WHERE session = $1 AND id < $2 AND kind <> $3 AND (kind <> $4 OR version > 1) ORDER BY id DESC LIMIT $5`,
		session, store.OrLast(before), string(unaccepted), string(Preview), limit)
	slices.Reverse(messages)
	return messages, err
}

// Message returns one of a chat's messages, or ErrGone.
func (l Log) Message(ctx context.Context, session agent.SessionID, id int64) (m Message, err error) {
	found, err := store.Found(l.db.Read(ctx).Row(selectMessage+`AND id = $2`, session, id).Scan(messageFields(&m)...))
	if !found && err == nil {
		err = ErrGone
	}
	return m, err
}

// Prune removes the messages and the files from before two times. A zero time removes none.
func (l Log) Prune(ctx context.Context, messagesBefore, filesBefore time.Time) error {
	return l.db.WriteLazily(ctx, func(t *store.Tx) error {
		if err := t.Exec(`DELETE FROM web_messages WHERE created_at < $1`, messagesBefore); err != nil {
			return err
		}
		return t.Exec(`DELETE FROM web_files WHERE created_at < $1 OR created_at < $2`, messagesBefore, filesBefore)
	})
}

// Data has the chats exported, erased and copied with their sessions.
var Data = store.Data{
	Tables:        []store.Table{{Name: "web_messages", Large: true}, {Name: "web_files"}},
	ExportSession: export,
	// The page is emptied at once. Left to the erasure's later work, what is written meanwhile would go too.
	Forgotten: func(t *store.Tx, session agent.SessionID) error {
		if err := t.Exec(`DELETE FROM web_messages WHERE session = $1`, session); err != nil {
			return err
		}
		return t.Exec(`DELETE FROM web_files WHERE session = $1`, session)
	},
}

func export(q store.Queries, session agent.SessionID) (store.Sections, error) {
	type exported struct {
		Time time.Time `json:"time"`
		Kind Kind      `json:"kind"`
		Message
	}
	messages, err := store.Collect(q, func(m *exported) []any { return []any{store.AsTime(&m.Time), &m.Kind, store.AsJSON(&m.Message)} },
		`SELECT created_at, kind, body FROM web_messages WHERE session = $1 ORDER BY id`, session)
	if len(messages) == 0 {
		return nil, err
	}
	return store.Sections{"chat_page": messages}, err
}
