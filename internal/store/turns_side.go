package store

import (
	"context"
	"time"

	"skillgate/agent"
)

// A side turn belongs to a session but runs beside its queue, with a history and skills of its own.
// It exists from the commit that asks for it, and its id names its Work.

// notOfSideTurn is the SQL condition for a row of messages that lies in the order of the session's turns.
const notOfSideTurn = `NOT EXISTS (SELECT 1 FROM turns WHERE turns.id = messages.turn_id AND side)`

// BeginSideTurn opens a side turn for a message, with some skills active, and returns its id. parent is the turn that asks
// for it, or zero. It fails with ErrTurnEnded if that has been stopped.
func (t *Tx) BeginSideTurn(message Incoming, parent int64, skills []string) (id int64, err error) {
	session := message.Session
	if err := t.Serialize(string(session)); err != nil {
		return 0, err
	}
	if parent != 0 {
		if err := (&Turn{ID: parent}).update(t, `tries = tries`); err != nil {
			return 0, err
		}
	}
	state, err := t.sessionState(session)
	if err != nil {
		return 0, err
	}
	err = t.Row(`
		INSERT INTO turns (session, speaker, started_at, tries, side, parent_id, skills, origin, begun_after)
		VALUES ($1, $2, $3, 0, TRUE, $4, $5, $6, (SELECT COALESCE(MAX(id), 0) FROM messages WHERE session = $1)) RETURNING id`,
		session, AsJSON(message.From), t.Now, parent, AsJSON(skills), message.Origin).Scan(&id)
	if err != nil {
		return 0, err
	}
	if err := t.countTurn(session, state.chat.after(message), ""); err != nil {
		return 0, err
	}
	message.OwnHistory = true
	return id, t.addToSideTurn(id, message, false)
}

func (t *Tx) addToSideTurn(id int64, message Incoming, unread bool) error {
	t.wakeups = append(t.wakeups, wakeup{work: Work{Kind: RunSideTurn, Session: message.Session, Turn: id}})
	return t.Exec(`
		INSERT INTO inbox (key, session, body, sent_at, accepted_at, done_at, turn_id, unread, background) VALUES ($1, $2, $3, 0, $4, 0, $5, $6, TRUE)
		ON CONFLICT (key) DO NOTHING`, message.Key, message.Session, AsJSON(message), t.Now, id, unread)
}

// Tell gives an open side turn a further message, which joins it before its next model call. A turn that
// awaits messages goes on; one that waits for a press does not. It reports false if there is no such turn.
func (t *Tx) Tell(id int64, message Incoming) (told bool, err error) {
	// The row is locked first, so that the next statement sees a card that was being committed.
	if told, err = t.Changes(`UPDATE turns SET tries = tries WHERE id = $1 AND session = $2 AND side AND ended_at = 0`, id, message.Session); !told {
		return false, err
	}
	err = t.Exec(`UPDATE turns SET wait_until = $2 WHERE id = $1 AND wait_until > 0
		AND NOT EXISTS (SELECT 1 FROM approvals WHERE turn_id = $1 AND decision = '')`, id, waitIsOver)
	if err != nil {
		return false, err
	}
	return true, t.addToSideTurn(id, message, true)
}

// AwaitMessage has a side turn wait, before its next model call, for one more call of TellAwaited.
// That is due by a time. The turn gives up a little later.
func (t *Tx) AwaitMessage(id int64, due time.Time) error {
	const grace = time.Hour // what became due while no node ran must get its chance
	return t.Exec(`UPDATE turns SET awaited = awaited + 1, awaited_until = CASE WHEN awaited_until > $2 THEN awaited_until ELSE $2 END
		WHERE id = $1 AND side`, id, due.Add(grace))
}

// TellAwaited is Tell for a message that AwaitMessage has announced.
func (t *Tx) TellAwaited(id int64, message Incoming) (told bool, err error) {
	if told, err = t.Tell(id, message); !told || err != nil {
		return false, err
	}
	return true, t.Exec(`UPDATE turns SET awaited = awaited - 1 WHERE id = $1 AND awaited > 0`, id)
}

// Told returns an open side turn's messages, or with onlyUnread those that have yet to join it.
func (q Queries) Told(session agent.SessionID, id int64, onlyUnread bool) ([]Incoming, error) {
	return Collect(q, func(m *Incoming) []any { return []any{&m.Key, &m.Session, AsJSON(m)} },
		`SELECT key, session, body FROM inbox WHERE session = $1 AND done_at = 0 AND turn_id = $2 AND (unread OR NOT $3) ORDER BY id`, session, id, onlyUnread)
}

// salvage lets the features pass on what a side turn leaves behind, as it is being stopped.
func (turn *Turn) salvage(t *Tx, _ bool) (err error) {
	for _, data := range turn.store.data {
		if data.Salvage != nil && turn.Side && err == nil {
			err = data.Salvage(t, turn)
		}
	}
	return err
}

// AwaitsMessage reports whether a side turn has a message to wait for.
func (turn *Turn) AwaitsMessage(ctx context.Context) (bool, error) {
	return Found(turn.store.Read(ctx).Row(`SELECT 1 FROM turns WHERE id = $1 AND awaited > 0 AND awaited_until > $2`, turn.ID, time.Now()).Scan(new(int)))
}

// Pause ends a try of a side turn that has worked so long. With untilTold it goes on when it has
// a message to read or none to wait for, and otherwise at once.
func (turn *Turn) Pause(ctx context.Context, worked time.Duration, untilTold bool) error {
	return turn.commit(ctx, lazy, func(t *Tx) error {
		if err := turn.update(t, `tries = 0, worked_ms = $2`, worked.Milliseconds()); err != nil || !untilTold {
			return err
		}
		return t.Exec(`UPDATE turns SET wait_until = awaited_until WHERE id = $1 AND awaited > 0
			AND NOT EXISTS (SELECT 1 FROM inbox WHERE session = $2 AND done_at = 0 AND turn_id = $1 AND unread)`, turn.ID, turn.Session)
	})
}

// ResumeSideTurn returns a side turn, unless it has ended or still waits. If an erasure holds it, it returns a time to ask again.
func (s *Store) ResumeSideTurn(ctx context.Context, work Work) (turn *Turn, heldUntil time.Time, err error) {
	err = s.commit(ctx, lazy, func(t *Tx) error {
		if err := t.Serialize(string(work.Session)); err != nil {
			return err
		}
		state, err := t.sessionState(work.Session)
		if err == nil {
			turn, heldUntil, err = s.turnToResume(t, work.Session, state, `id = $3`, work.Turn)
		}
		return err
	})
	if err != nil {
		return nil, time.Time{}, err
	}
	return turn, heldUntil, nil
}

// TurnSkills returns a side turn's skills in order of activation.
func (s *Store) TurnSkills(ctx context.Context, turn int64) (ids []string, err error) {
	_, err = Found(s.Read(ctx).Row(`SELECT skills FROM turns WHERE id = $1`, turn).Scan(AsJSON(&ids)))
	return ids, err
}

// SetTurnSkills replaces a side turn's skills.
func (s *Store) SetTurnSkills(ctx context.Context, turn int64, ids []string) error {
	_, err := s.WriteOne(ctx, `UPDATE turns SET skills = $2 WHERE id = $1`, turn, AsJSON(ids))
	return err
}
