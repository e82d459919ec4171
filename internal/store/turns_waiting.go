package store

import (
	"time"

	"skillgate/agent"
)

// waitIsOver is the wait_until of a turn that may go on, once no other runs in its session.
var waitIsOver = time.UnixMilli(1)

// turnToResume picks the running turn, or else the oldest whose wait is over. It returns nil if there is none,
// with a time if an erasure holds it: that has yet to rewrite the turn's messages, and finds them by their ids.
// The arguments of the condition start at $3.
func (s *Store) turnToResume(t *Tx, session agent.SessionID, state sessionState, condition string, args ...any) (*Turn, time.Time, error) {
	turns, err := s.openTurns(t.Queries, session, `wait_until <= $2 AND `+condition, append([]any{t.Now}, args...)...)
	if err != nil || len(turns) == 0 {
		return nil, time.Time{}, err
	}
	turn := turns[0]
	if turn.WaitUntil.IsZero() {
		return turn, time.Time{}, nil
	}
	if state.erasing {
		return nil, t.Now.Add(erasureHold), nil
	}
	turn.WaitUntil = time.Time{}
	if err := turn.update(t, `wait_until = 0`); err != nil {
		return nil, time.Time{}, err
	}
	if err := t.closeApprovals(turn, agent.Expired, ""); err != nil {
		return nil, time.Time{}, err
	}
	if turn.Side { // its messages are in no other turn's history
		return turn, time.Time{}, nil
	}
	return turn, time.Time{}, t.moveToEnd(turn)
}

// moveToEnd gives a turn's messages new ids if other turns have stored theirs during its wait. So every
// turn stays in one piece, and a summary or a search index that has passed the old ids has not passed this turn.
func (t *Tx) moveToEnd(turn *Turn) error {
	ids, err := Column[int64](t.Queries, `SELECT id FROM messages WHERE session = $1 AND turn_id = $2 ORDER BY id`, turn.Session, turn.ID)
	if err != nil || len(ids) == 0 {
		return err
	}
	overtaken, err := Found(t.Row(`
		SELECT 1 FROM messages WHERE session = $1 AND id > $2 UNION ALL SELECT 1 FROM summaries WHERE session = $1 AND through >= $3 LIMIT 1`,
		turn.Session, ids[len(ids)-1], ids[0]).Scan(new(int)))
	if !overtaken {
		return err
	}
	moved := map[int64]int64{}
	for _, id := range ids {
		// A row that is added and deleted draws the next id on both databases.
		var next int64
		err := t.Row(`INSERT INTO messages (session, turn_id, body, created_at) VALUES ($1, 0, '{}', 0) RETURNING id`, turn.Session).Scan(&next)
		if err != nil {
			return err
		}
		if err := t.Exec(`DELETE FROM messages WHERE id = $1`, next); err != nil {
			return err
		}
		if err := t.Exec(`UPDATE messages SET id = $2 WHERE id = $1`, id, next); err != nil {
			return err
		}
		moved[id] = next
	}
	return t.followMoved(turn.Session, ids[len(ids)-1], moved)
}

// tellStopped tells the features that a turn which has waited is stopped, with its messages where they were.
func (turn *Turn) tellStopped(t *Tx) (err error) {
	for _, data := range turn.store.data {
		if data.Stopped != nil && turn.Approvals > 0 && err == nil {
			err = data.Stopped(t, turn.Session, turn.ID)
		}
	}
	return err
}

// waitingTurns lists the session's other open turns, if it had any when this one began or went on.
func (turn *Turn) waitingTurns(q Queries) ([]int64, error) {
	if turn.alone {
		return nil, nil
	}
	return Column[int64](q, `SELECT id FROM turns WHERE session = $1 AND ended_at = 0 AND id <> $2`, turn.Session, turn.ID)
}

// wentUnanswered reports whether one of the turn's cards has expired.
func (turn *Turn) wentUnanswered(t *Tx) (bool, error) {
	if turn.Approvals == 0 {
		return false, nil
	}
	return Found(t.Row(`SELECT 1 FROM approvals WHERE turn_id = $1 AND decision = $2 LIMIT 1`, turn.ID, agent.Expired).Scan(new(int)))
}

// waitsForTurnOrPress is the SQL condition for an open inbox row that has no turn, or one that is parked.
const waitsForTurnOrPress = `(turn_id = 0 OR EXISTS (SELECT 1 FROM turns WHERE turns.id = inbox.turn_id AND wait_until > 0))`
