package store

import (
	"context"
	"slices"

	"skillgate/agent"
)

// Joinable returns the waiting messages that may join the turn: its own speaker's, oldest first. A side turn has those that it was told.
func (turn *Turn) Joinable(ctx context.Context) ([]Incoming, error) {
	if turn.Side {
		return turn.store.Read(ctx).Told(turn.Session, turn.ID, true)
	}
	// On SQLite people's messages arrive through this process alone.
	if turn.Last && !turn.store.Shared() && turn.arrivals == turn.store.arrivals.Load() {
		return nil, nil
	}
	waiting, err := turn.store.Waiting(ctx, turn.Session)
	waiting = slices.DeleteFunc(waiting, func(m Incoming) bool { return !m.Typed() || m.From.ID != turn.Speaker.ID })
	return waiting[:min(len(waiting), maxMerged)], err
}

// Join moves waiting messages into the turn, and appends what they say to the history.
// It is one commit, so a crash leaves them either waiting or answered by this turn.
func (turn *Turn) Join(ctx context.Context, messages []Incoming, input agent.Message) (id int64, err error) {
	err = turn.commit(ctx, lazy, func(t *Tx) error {
		if err := turn.update(t, `tries = tries`); err != nil {
			return err
		}
		for _, message := range messages {
			if err := t.Exec(`UPDATE inbox SET turn_id = $2, unread = FALSE WHERE key = $1`, message.Key, turn.ID); err != nil {
				return err
			}
		}
		return turn.append(t, &id, input)
	})
	if err == nil {
		turn.Messages = append(turn.Messages, messages...)
	}
	return id, err
}

// Unanswered returns a session's messages that wait or belong to its open turns, in order.
func (s *Store) Unanswered(ctx context.Context, session agent.SessionID) ([]Incoming, error) {
	return Collect(s.Read(ctx), func(m *Incoming) []any { return []any{&m.Key, &m.Session, AsJSON(m)} },
		`SELECT key, session, body FROM inbox WHERE session = $1 AND done_at = 0 ORDER BY sent_at, id`, session)
}

// WaitingKeys lists the messages of all sessions that have no turn yet.
func (s *Store) WaitingKeys(ctx context.Context) ([]string, error) {
	return Column[string](s.Read(ctx), `SELECT key FROM inbox WHERE done_at = 0 AND turn_id = 0`)
}
