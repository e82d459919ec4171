package store

import (
	"context"

	"skillgate/agent"
)

// RecordMove notes that a session's chat has a new id, which would otherwise
// make the session movedTo. Nothing is renamed, so nothing can be half moved.
func (s *Store) RecordMove(ctx context.Context, session, movedTo agent.SessionID) error {
	_, err := s.WriteOne(ctx, `INSERT INTO moves (session, moved_to) VALUES ($1, $2) ON CONFLICT DO NOTHING`, session, movedTo)
	return err
}

// Original returns the session that a chat had before it moved, or id itself.
func (s *Store) Original(ctx context.Context, id agent.SessionID) (agent.SessionID, error) {
	_, err := Found(s.Read(ctx).Row(`SELECT session FROM moves WHERE moved_to = $1`, id).Scan(&id))
	return id, err
}

// MovedTo returns the id that names a session's chat today.
func (s *Store) MovedTo(ctx context.Context, session agent.SessionID) (agent.SessionID, error) {
	_, err := Found(s.Read(ctx).Row(`SELECT moved_to FROM moves WHERE session = $1`, session).Scan(&session))
	return session, err
}

// Aliases returns a session's id, and the other one that it has if its chat has moved. The chat's own session
// keeps the old id, while a topic that was opened later has the new one.
func (s *Store) Aliases(ctx context.Context, session agent.SessionID) ([]agent.SessionID, error) {
	chat, thread := session.Chat()
	others, err := Column[agent.SessionID](s.Read(ctx), `
		SELECT session FROM moves WHERE moved_to = $1 UNION ALL SELECT moved_to FROM moves WHERE session = $1`,
		agent.NewSessionID(session.Platform(), chat, ""))
	aliases := []agent.SessionID{session}
	for _, other := range others {
		chat, _ := other.Chat()
		aliases = append(aliases, agent.NewSessionID(session.Platform(), chat, thread))
	}
	return aliases, err
}
