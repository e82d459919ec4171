package console

import (
	"context"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// queries are the pages' own reads of the store, and their sign-in tokens.
type queries struct{ *store.Store }

func (v *visit) db() queries { return queries{v.ops.Store} }

// chatLine is a chat in a list.
type chatLine struct {
	Session agent.SessionID
	store.Chat
	Turns    int64
	LastTurn time.Time
	// Outcome is that of the last turn, and empty while that is open.
	Outcome  store.Outcome
	Delivery store.DeliveryState
}

// chatCursor is a place in the list of chats. The zero value is its start.
type chatCursor struct {
	// LastTurn is in milliseconds.
	LastTurn int64
	Session  agent.SessionID
}

// titleWithTopic is a chat's title, and that of its topic in a forum.
const titleWithTopic = `title || CASE WHEN topic = '' THEN '' ELSE ' › ' || topic END`

const lastTurn = `(SELECT id FROM turns WHERE turns.session = chats.session ORDER BY id DESC LIMIT 1)`

const chatLines = `
	SELECT session, ` + titleWithTopic + `, private, turns, last_turn_at,
		COALESCE((SELECT outcome FROM turns WHERE id = ` + lastTurn + `), 'quiet'),
		COALESCE((SELECT ` + store.DeliveryOfTurn + ` FROM turns WHERE id = ` + lastTurn + `), '')
	FROM chats `

func chatLineFields(c *chatLine) []any {
	return []any{&c.Session, &c.Title, &c.Private, &c.Turns, store.AsTime(&c.LastTurn), &c.Outcome, &c.Delivery}
}

// chatsBefore is the end of a query for the chats before a cursor that pass a filter's Failed and days, the latest first.
// The last turn of each is at or after start.
func chatsBefore(f filter, start int64, before chatCursor, limit int) (clauses string, args []any) {
	since, until := f.span()
	clauses, args = `WHERE last_turn_at >= $1 AND (last_turn_at, session) < ($2, $3)`, []any{max(start, since), before.LastTurn, before.Session, limit}
	switch {
	case f.Failed: // joining an empty text keeps the database on the index that has the order
		clauses += ` AND session || '' IN (SELECT session FROM turns WHERE ` + store.TurnFailed + ` AND started_at >= $5 AND started_at < $6)`
	case f.narrowsTurns():
		clauses += ` AND EXISTS (SELECT 1 FROM turns WHERE turns.session = chats.session AND started_at >= $5 AND started_at < $6)`
	}
	if f.narrowsTurns() {
		args = append(args, since, until)
	}
	return clauses + ` ORDER BY last_turn_at DESC, session DESC LIMIT $4`, args
}

// chatsAfter lists the chats that follow a cursor, the latest first. It ignores the filter's Query.
func (s queries) chatsAfter(ctx context.Context, f filter, after chatCursor, limit int) ([]chatLine, error) {
	if after.Session == "" {
		after.LastTurn = math.MaxInt64
	}
	clauses, args := chatsBefore(f, 0, after, limit)
	return store.Collect(s.Browse(ctx), chatLineFields, chatLines+clauses, args...)
}

// chatLineOf returns one chat's line, and whether it has had a turn.
func (s queries) chatLineOf(ctx context.Context, session agent.SessionID) (line chatLine, known bool, err error) {
	line.Session = session
	known, err = store.Found(s.Browse(ctx).Row(chatLines+`WHERE session = $1`, session).Scan(chatLineFields(&line)...))
	return line, known, err
}

// titles returns the title and the number of turns of those sessions that have had a turn. A page's take one query.
func (s queries) titles(ctx context.Context, sessions []agent.SessionID) (map[agent.SessionID]chatLine, error) {
	chats := map[agent.SessionID]chatLine{}
	for batch := range slices.Chunk(slices.Compact(slices.Sorted(slices.Values(sessions))), pageSize+1) {
		list, args := parameters(nil, batch)
		err := s.Browse(ctx).Each(func(row store.Scanner) error {
			var chat chatLine
			err := row.Scan(&chat.Session, &chat.Title, &chat.Turns)
			chats[chat.Session] = chat
			return err
		}, `SELECT session, `+titleWithTopic+`, turns FROM chats WHERE session IN `+list, args...)
		if err != nil {
			return nil, err
		}
	}
	return chats, nil
}

// parameters adds values to a query's arguments, and returns the list for an IN.
func parameters[T any](args []any, values []T) (list string, all []any) {
	var places []string
	for _, value := range values {
		args = append(args, value)
		places = append(places, fmt.Sprint("$", len(args)))
	}
	return "(" + strings.Join(places, ", ") + ")", args
}

// chatsOf lists the chats in which a person has written, the latest first.
func (s queries) chatsOf(ctx context.Context, person string, limit int) ([]chatLine, error) {
	return store.Collect(s.Browse(ctx), chatLineFields,
		chatLines+`WHERE session IN (SELECT session FROM chat_members WHERE person = $1) ORDER BY last_turn_at DESC LIMIT $2`, person, limit)
}

// ChatNames is what a chat can be found by: its id, its title and topic, and its members' ids, names and usernames.
type ChatNames struct {
	chatCursor
	Names string
}

// memberNames is what a row of chat_members can be found by, apart from its id.
const memberNames = `name || CASE WHEN username = '' THEN '' ELSE ' @' || username END`

const chatNames = `
	SELECT last_turn_at, session, session || ' ' || title || ' ' || topic || ' ' ||
		COALESCE((SELECT string_agg(person || ' ' || ` + memberNames + `, ' ') FROM chat_members WHERE chat_members.session = chats.session), '')
	FROM chats `

func chatNamesFields(c *ChatNames) []any { return []any{&c.LastTurn, &c.Session, &c.Names} }

// chatNamesAfter lists the names of the chats whose last turn came after a cursor, the oldest first.
func (s queries) chatNamesAfter(ctx context.Context, after chatCursor, limit int) ([]ChatNames, error) {
	return store.Collect(s.Browse(ctx), chatNamesFields,
		chatNames+`WHERE (last_turn_at, session) > ($1, $2) ORDER BY last_turn_at, session LIMIT $3`, after.LastTurn, after.Session, limit)
}

// chatNamesBefore lists the names of the chats that chatsBefore describes.
func (s queries) chatNamesBefore(ctx context.Context, f filter, start int64, before chatCursor, limit int) ([]ChatNames, error) {
	clauses, args := chatsBefore(f, start, before, limit)
	return store.Collect(s.Browse(ctx), chatNamesFields, chatNames+clauses, args...)
}

// hasUsage reports whether a month's usage still names a person, or else a session. With neither it is true.
func (s queries) hasUsage(ctx context.Context, month time.Time, person string, session agent.SessionID) (bool, error) {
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

// waitingPairings lists the people and groups whose codes are live, oldest first.
func (s queries) waitingPairings(ctx context.Context) ([]store.Pairing, error) {
	return store.Collect(s.Browse(ctx), store.PairingFields,
		`SELECT `+store.PairingColumns+` FROM pairings WHERE approved_at = 0 AND expires_at > $1 ORDER BY expires_at`, time.Now())
}

// ApplicantName returns the name under which a chat asked to be let in, while that request is kept.
func (s queries) ApplicantName(ctx context.Context, session agent.SessionID) (string, error) {
	var applicant agent.Speaker
	_, err := store.Found(s.Browse(ctx).Row(`SELECT speaker FROM pairings WHERE session = $1 LIMIT 1`, session).Scan(store.AsJSON(&applicant)))
	return applicant.Name, err
}
