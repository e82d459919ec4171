package store

import (
	"context"
	"math"
	"time"

	"skillgate/agent"
)

// Browse is read for an operator's queries, which may be long: they never borrow the connection that the chats write on.
func (s *Store) Browse(ctx context.Context) Queries {
	q := s.Read(ctx)
	q.borrow = nil
	return q
}

// ChatLine is a chat in a list.
type ChatLine struct {
	Session agent.SessionID
	Chat
	Turns    int64
	LastTurn time.Time
	// Outcome is that of the last turn, and empty while that is open.
	Outcome  Outcome
	Delivery DeliveryState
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
		COALESCE((SELECT ` + deliveryState + ` FROM turns WHERE id = ` + lastTurn + `), '')
	FROM chats `

func chatLineFields(c *ChatLine) []any {
	return []any{&c.Session, &c.Title, &c.Private, &c.Turns, AsTime(&c.LastTurn), &c.Outcome, &c.Delivery}
}

// ChatsAfter lists the chats that follow a cursor, the latest first.
func (s *Store) ChatsAfter(ctx context.Context, after ChatCursor, limit int) ([]ChatLine, error) {
	at := millis(after.LastTurn)
	if after.Session == "" {
		at = math.MaxInt64
	}
	return Collect(s.Browse(ctx), chatLineFields,
		chatLines+`WHERE (last_turn_at, session) < ($1, $2) ORDER BY last_turn_at DESC, session DESC LIMIT $3`, at, after.Session, limit)
}

// ChatLineOf returns one chat's line, and whether it has had a turn.
func (s *Store) ChatLineOf(ctx context.Context, session agent.SessionID) (line ChatLine, known bool, err error) {
	line.Session = session
	known, err = Found(s.Browse(ctx).Row(chatLines+`WHERE session = $1`, session).Scan(chatLineFields(&line)...))
	return line, known, err
}

// ChatsOf lists the chats in which a person has written, the latest first.
func (s *Store) ChatsOf(ctx context.Context, person string, limit int) ([]ChatLine, error) {
	return Collect(s.Browse(ctx), chatLineFields,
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

func chatNamesFields(c *ChatNames) []any { return []any{AsTime(&c.LastTurn), &c.Session, &c.Names} }

// ChatNamesAfter lists the names of the chats whose last turn came after a cursor, the oldest first.
func (s *Store) ChatNamesAfter(ctx context.Context, after ChatCursor, limit int) ([]ChatNames, error) {
	return Collect(s.Browse(ctx), chatNamesFields,
		chatNames+`WHERE (last_turn_at, session) > ($2, $3) ORDER BY last_turn_at, session LIMIT $4`, "\n", after.LastTurn, after.Session, limit)
}

// ChatNamesOf returns the names of one chat, which are empty if there is no such chat.
func (s *Store) ChatNamesOf(ctx context.Context, session agent.SessionID) (names ChatNames, err error) {
	_, err = Found(s.Browse(ctx).Row(chatNames+`WHERE session = $2`, "\n", session).Scan(chatNamesFields(&names)...))
	return names, err
}

// HasUsage reports whether a month's usage still names a person, or else a session. With neither it is true.
func (s *Store) HasUsage(ctx context.Context, month time.Time, person string, session agent.SessionID) (bool, error) {
	prefix := month.Format(monthLayout)
	switch {
	case person != "": // one lookup for each day, with which the key begins
		return Found(s.Browse(ctx).Row(`
			SELECT 1 FROM usage WHERE day IN (SELECT day FROM spending WHERE day BETWEEN $1 AND $2) AND person = $3 LIMIT 1`,
			prefix+"-01", prefix+"-31", person).Scan(new(int)))
	case session != "":
		return Found(s.Browse(ctx).Row(`SELECT 1 FROM usage WHERE session = $1 LIMIT 1`, session).Scan(new(int)))
	}
	return true, nil
}

// WaitingPairings lists the people and groups whose codes are live, oldest first.
func (s *Store) WaitingPairings(ctx context.Context) ([]Pairing, error) {
	return Collect(s.Browse(ctx), pairingFields,
		`SELECT `+pairingColumns+` FROM pairings WHERE approved_at = 0 AND expires_at > $1 ORDER BY expires_at`, time.Now())
}

// NumberedAuditEntry is an entry with its place in the trail.
type NumberedAuditEntry struct {
	ID int64
	AuditEntry
}

// AuditBefore lists the entries before an id, or with 0 the newest, newest first; of all sessions, if session is empty.
func (s *Store) AuditBefore(ctx context.Context, session agent.SessionID, before int64, limit int) ([]NumberedAuditEntry, error) {
	where, args := `id < $1`, []any{orLast(before), limit}
	if session != "" {
		where, args = where+` AND session = $3`, append(args, session)
	}
	return Collect(s.Browse(ctx), func(e *NumberedAuditEntry) []any {
		return []any{&e.ID, AsTime(&e.Time), &e.Session, &e.Actor, &e.Action, &e.Subject, &e.Detail}
	}, `SELECT id, created_at, session, actor, action, subject, detail FROM audit WHERE `+where+` ORDER BY id DESC LIMIT $2`, args...)
}

// orLast makes the id 0 stand for one after all others.
func orLast(id int64) int64 {
	if id == 0 {
		return math.MaxInt64
	}
	return id
}
