package store

import (
	"context"

	"skillgate/agent"
)

// RecordMember notes that a person has written in a session, for a message that starts no turn.
func (s *Store) RecordMember(ctx context.Context, session agent.SessionID, member agent.Speaker) error {
	return s.Write(ctx, func(t *Tx) error { return t.RecordMember(session, member) })
}

// SessionsOf lists the sessions in which a person, such as "tg:42", has written.
func (s *Store) SessionsOf(ctx context.Context, person string) ([]agent.SessionID, error) {
	return Column[agent.SessionID](s.Read(ctx), `SELECT session FROM chat_members WHERE person = $1`, person)
}
