package store

import (
	"context"
	"errors"
	"time"

	"skillgate/agent"
)

// retentionWindow is how many of a table's oldest rows one step looks at, so that finding nothing to prune costs little.
const retentionWindow = 5000

// PruneHistory erases the turns and kept talk from before a time, with the summaries
// that drew on them, and the bodies of the inbox and outbox rows that had been finished by then.
func (s *Store) PruneHistory(ctx context.Context, before time.Time) error {
	for {
		old := selections{}
		q := s.Read(ctx)
		err := errors.Join(
			q.Each(old.addTurn, `SELECT session, id FROM (SELECT session, id, ended_at FROM turns WHERE ended_at > 0 ORDER BY id LIMIT $2) AS oldest
				WHERE ended_at < $1 ORDER BY id`, before, retentionWindow),
			q.Each(old.addTalk, `SELECT session, id FROM (SELECT session, id, said_at FROM talk ORDER BY id LIMIT $2) AS oldest
				WHERE said_at < $1 ORDER BY id`, before, retentionWindow))
		if err != nil {
			return err
		}
		if len(old) == 0 {
			return s.pruneBodies(ctx, before)
		}
		for _, selection := range old {
			if err := s.erase(ctx, *selection); err != nil {
				return err
			}
		}
	}
}

func (s *Store) pruneBodies(ctx context.Context, before time.Time) error {
	const old = ` WHERE done_at BETWEEN 1 AND $1 AND body <> '{}'`
	inbox, inboxErr := Column[int64](s.Read(ctx), `SELECT id FROM inbox`+old, before)
	outbox, outboxErr := Column[int64](s.Read(ctx), `SELECT id FROM outbox`+old, before)
	if err := errors.Join(inboxErr, outboxErr); err != nil {
		return err
	}
	return s.emptyBodies(ctx, inbox, outbox)
}

// selections sorts rows of a session and an id into one Selection for each session.
type selections map[agent.SessionID]*Selection

func (s selections) of(session agent.SessionID) *Selection {
	if s[session] == nil {
		s[session] = &Selection{Session: session}
	}
	return s[session]
}

func (s selections) addTurn(row Scanner) error {
	return s.add(row, func(selection *Selection) *[]int64 { return &selection.Turns })
}

func (s selections) addTalk(row Scanner) error {
	return s.add(row, func(selection *Selection) *[]int64 { return &selection.Talk })
}

func (s selections) add(row Scanner, list func(*Selection) *[]int64) error {
	var session agent.SessionID
	var id int64
	if err := row.Scan(&session, &id); err != nil {
		return err
	}
	ids := list(s.of(session))
	*ids = append(*ids, id)
	return nil
}
