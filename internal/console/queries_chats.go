package console

import (
	"context"
	"math"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// queries are the pages' own reads of the store, and their sign-in tokens.
type queries struct{ *store.Store }

func (v *visit) db() queries { return queries{v.ops.Store} }

// ChatLine is a chat in a list.
type ChatLine struct {
	Session agent.SessionID
	store.Chat
	Turns    int64
	LastTurn time.Time
	// Outcome is that of the last turn, and empty while that is open.
	Outcome  store.Outcome
	Delivery store.DeliveryState
}

// ChatCursor is a place in the list of chats. The zero value is its start.
type ChatCursor struct {
	LastTurn time.Time
	Session  agent.SessionID
}

const lastTurn = `(SELECT id FROM turns WHERE turns.session = chats.session ORDER BY id DESC LIMIT 1)`

const chatLines = `
	SELECT session, title, private, turns, last_turn_at,
		COALESCE((SELECT outcome FROM turns WHERE id = ` + lastTurn + `), 'quiet'),
		COALESCE((SELECT ` + store.DeliveryOfTurn + ` FROM turns WHERE id = ` + lastTurn + `), '')
	FROM chats `

func chatLineFields(c *ChatLine) []any {
	return []any{&c.Session, &c.Title, &c.Private, &c.Turns, store.AsTime(&c.LastTurn), &c.Outcome, &c.Delivery}
}

// ChatsAfter lists the chats that follow a cursor, the latest first.
func (s queries) ChatsAfter(ctx context.Context, after ChatCursor, limit int) ([]ChatLine, error) {
	at := store.Millis(after.LastTurn)
	if after.Session == "" {
		at = math.MaxInt64
	}
	return store.Collect(s.Browse(ctx), chatLineFields,
		chatLines+`WHERE (last_turn_at, session) < ($1, $2) ORDER BY last_turn_at DESC, session DESC LIMIT $3`, at, after.Session, limit)
}

// ChatLineOf returns one chat's line, and whether it has had a turn.
func (s queries) ChatLineOf(ctx context.Context, session agent.SessionID) (line ChatLine, known bool, err error) {
	line.Session = session
	known, err = store.Found(s.Browse(ctx).Row(chatLines+`WHERE session = $1`, session).Scan(chatLineFields(&line)...))
	return line, known, err
}

// ChatsOf lists the chats in which a person has written, the latest first.
func (s queries) ChatsOf(ctx context.Context, person string, limit int) ([]ChatLine, error) {
	return store.Collect(s.Browse(ctx), chatLineFields,
		chatLines+`WHERE session IN (SELECT session FROM chat_members WHERE person = $1) ORDER BY last_turn_at DESC LIMIT $2`, person, limit)
}

// ChatNames is what a chat can be found by: its id, its title, and its members' ids and names, a line each.
type ChatNames struct {
	ChatCursor
	Names string
}

const chatNames = `
	SELECT last_turn_at, session, session || $1 || title || $1 ||
		COALESCE((SELECT string_agg(person || $1 || name, $1) FROM chat_members WHERE chat_members.session = chats.session), '')
	FROM chats `

func chatNamesFields(c *ChatNames) []any {
	return []any{store.AsTime(&c.LastTurn), &c.Session, &c.Names}
}

// ChatNamesAfter lists the names of the chats whose last turn came after a cursor, the oldest first.
func (s queries) ChatNamesAfter(ctx context.Context, after ChatCursor, limit int) ([]ChatNames, error) {
	return store.Collect(s.Browse(ctx), chatNamesFields,
		chatNames+`WHERE (last_turn_at, session) > ($2, $3) ORDER BY last_turn_at, session LIMIT $4`, "\n", after.LastTurn, after.Session, limit)
}

// ChatNamesOf returns the names of one chat, which are empty if there is no such chat.
func (s queries) ChatNamesOf(ctx context.Context, session agent.SessionID) (names ChatNames, err error) {
	_, err = store.Found(s.Browse(ctx).Row(chatNames+`WHERE session = $2`, "\n", session).Scan(chatNamesFields(&names)...))
	return names, err
}

// HasUsage reports whether a month's usage still names a person, or else a session. With neither it is true.
func (s queries) HasUsage(ctx context.Context, month time.Time, person string, session agent.SessionID) (bool, error) {
	prefix := month.Format("2006-01")
	switch {
	case person != "": // one lookup for each day, with which the key begins
		return store.Found(s.Browse(ctx).Row(`
			SELECT 1 FROM usage WHERE day IN (SELECT day FROM spending WHERE day BETWEEN $1 AND $2) AND person = $3 LIMIT 1`,
			prefix+"-01", prefix+"-31", person).Scan(new(int)))
	case session != "":
		return store.Found(s.Browse(ctx).Row(`SELECT 1 FROM usage WHERE session = $1 LIMIT 1`, session).Scan(new(int)))
	}
	return true, nil
}

// WaitingPairings lists the people and groups whose codes are live, oldest first.
func (s queries) WaitingPairings(ctx context.Context) ([]store.Pairing, error) {
	return store.Collect(s.Browse(ctx), store.PairingFields,
		`SELECT `+store.PairingColumns+` FROM pairings WHERE approved_at = 0 AND expires_at > $1 ORDER BY expires_at`, time.Now())
}

// NumberedAuditEntry is an entry with its place in the trail.
type NumberedAuditEntry struct {
	ID int64
	store.AuditEntry
}

// AuditBefore lists the entries before an id, or with 0 the newest, newest first; of all sessions, if session is empty.
func (s queries) AuditBefore(ctx context.Context, session agent.SessionID, before int64, limit int) ([]NumberedAuditEntry, error) {
	where, args := `id < $1`, []any{store.OrLast(before), limit}
	if session != "" {
		where, args = where+` AND session = $3`, append(args, session)
	}
	return store.Collect(s.Browse(ctx), func(e *NumberedAuditEntry) []any {
		return []any{&e.ID, store.AsTime(&e.Time), &e.Session, &e.Actor, &e.Action, &e.Subject, &e.Detail}
	}, `SELECT id, created_at, session, actor, action, subject, detail FROM audit WHERE `+where+` ORDER BY id DESC LIMIT $2`, args...)
}
