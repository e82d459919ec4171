package store

import (
	"cmp"
	"context"
	"strings"
	"time"

	"skillgate/agent"
)

// Chat is what the platform has said of a session's chat.
type Chat struct {
	// Title is a group's, or the person's name in a private chat. It may be empty.
	Title   string `json:"title,omitempty"`
	Private bool   `json:"private,omitempty"`
}

// after is what is known of a chat once a message has come from it.
func (c Chat) after(message Incoming) Chat {
	title, typed := message.ChatTitle, message.Typed()
	if typed || c == (Chat{}) {
		c.Private = message.At.Private
	}
	if typed && c.Private {
		title = message.From.Name
	}
	c.Title = cmp.Or(title, c.Title)
	return c
}

// countTurn counts a turn in the table of chats, and updates the chat's title. An empty topic keeps the stored one.
func (t *Tx) countTurn(session agent.SessionID, chat Chat, topic string) error {
	return t.Exec(`
		INSERT INTO chats (session, title, private, turns, last_turn_at, topic) VALUES ($1, $2, $3, 1, $4, $5)
		ON CONFLICT (session) DO UPDATE SET turns = chats.turns + 1, title = $2, private = $3, last_turn_at = $4,
			topic = COALESCE(NULLIF($5, ''), chats.topic)`,
		session, chat.Title, chat.Private, t.Now, topic)
}

// RecordMember notes that a person has written in a session, under their latest name.
func (t *Tx) RecordMember(session agent.SessionID, member agent.Speaker) error {
	return t.RecordMemberSince(session, member, t.Now)
}

// RecordMemberSince is RecordMember for a message that was written earlier.
func (t *Tx) RecordMemberSince(session agent.SessionID, member agent.Speaker, written time.Time) error {
	return t.Exec(`
		INSERT INTO chat_members (session, person, name, seen_at, first_seen_at, username) VALUES ($1, $2, $3, $4, $5, $6)
		ON CONFLICT (session, person) DO UPDATE SET name = $3, username = $6, seen_at = $4 WHERE $3 <> ''`,
		session, agent.PersonOf(session, member), member.Name, t.Now, written, member.Username)
}

// Chat returns what is known of a session's chat, which is nothing before its first turn.
func (s *Store) Chat(ctx context.Context, session agent.SessionID) (chat Chat, err error) {
	_, err = Found(s.Read(ctx).Row(`SELECT title, private FROM chats WHERE session = $1`, session).Scan(&chat.Title, &chat.Private))
	return chat, err
}

// Members lists the people who have written in a session.
func (s *Store) Members(ctx context.Context, session agent.SessionID) ([]agent.Speaker, error) {
	members, err := Collect(s.Read(ctx), func(m *agent.Speaker) []any { return []any{&m.ID, &m.Name, &m.Username} },
		`SELECT person, name, username FROM chat_members WHERE session = $1 ORDER BY person`, session)
	for i := range members {
		_, members[i].ID, _ = strings.Cut(members[i].ID, ":")
	}
	return members, err
}
