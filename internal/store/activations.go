package store

import (
	"context"

	"skillgate/agent"
)

const (
	// maxIdleTurns is as far as a skill's idle turns are counted.
	maxIdleTurns = 40
	// maxGap is the longest pause after which a skill's use still counts as a habit.
	maxGap = 20
	// idleTurns is the SQL for the turns, up to $2, that the session $1 has begun since a row of activations was used.
	idleTurns = `(SELECT COUNT(*) FROM (SELECT 1 FROM turns WHERE turns.session = $1 AND turns.id > activations.used_turn LIMIT $2) AS since)`
	// newestTurn is the SQL for the id of the last turn of the session $1.
	newestTurn = `COALESCE((SELECT MAX(id) FROM turns WHERE session = $1), 0)`
)

// ActiveSkills returns a session's skills in order of activation.
func (s *Store) ActiveSkills(ctx context.Context, session agent.SessionID) ([]string, error) {
	return Column[string](s.Read(ctx), `SELECT skill_id FROM activations WHERE session = $1 AND NOT closed ORDER BY id`, session)
}

// Activations returns a session's active skills and those that were closed as idle, in order of activation.
func (s *Store) Activations(ctx context.Context, session agent.SessionID) ([]agent.Activation, error) {
	return Collect(s.Read(ctx), func(a *agent.Activation) []any { return []any{&a.SkillID, &a.CallID, &a.Closed, &a.Gap, &a.IdleTurns} }, `
		SELECT skill_id, call_id, closed, gap, CASE WHEN closed OR call_id = '' THEN 0 ELSE `+idleTurns+` END
		FROM activations WHERE session = $1 ORDER BY id`, session, maxIdleTurns)
}

// ActivateSkill activates a skill, and records the model's call that did so, or "" for a person. One that is already active keeps
// its place and counts as used. One that a person has switched on is never closed as idle.
func (s *Store) ActivateSkill(ctx context.Context, session agent.SessionID, id, callID string) error {
	return s.Write(ctx, func(t *Tx) error {
		gap, err := t.gapAfterUse(session, id)
		if err != nil {
			return err
		}
		if err := t.Exec(`DELETE FROM activations WHERE session = $1 AND skill_id = $2 AND closed`, session, id); err != nil {
			return err
		}
		return t.Exec(`
			INSERT INTO activations (session, skill_id, call_id, gap, used_turn) VALUES ($1, $2, $3, $4, `+newestTurn+`)
			ON CONFLICT (session, skill_id) DO UPDATE SET used_turn = excluded.used_turn, gap = excluded.gap,
				call_id = CASE WHEN $3 = '' THEN '' ELSE activations.call_id END`, session, id, callID, gap)
	})
}

// gapAfterUse returns the Gap that a skill has if it is used now: the turns since its last use, or the former gap less one if that is
// more.
func (t *Tx) gapAfterUse(session agent.SessionID, id string) (int, error) {
	var gap, idle int
	_, err := Found(t.Row(`SELECT gap, `+idleTurns+` FROM activations WHERE session = $1 AND skill_id = $3`, session, maxIdleTurns, id).Scan(&gap, &idle))
	if idle > maxGap {
		return 0, err
	}
	return max(idle, gap-1), err
}

// MarkSkillUsed starts the count of a skill's idle turns again.
func (s *Store) MarkSkillUsed(ctx context.Context, session agent.SessionID, id string) error {
	return s.commit(ctx, lazy, func(t *Tx) error {
		gap, err := t.gapAfterUse(session, id)
		if err != nil {
			return err
		}
		return t.Exec(`UPDATE activations SET gap = $3, used_turn = `+newestTurn+` WHERE session = $1 AND skill_id = $2`, session, id, gap)
	})
}

// CloseIdleSkill reports whether it closed the skill. It does not if a person has switched it on
// meanwhile, or while a turn waits for a press, since that turn's call may need it. A side turn has its own skills.
func (s *Store) CloseIdleSkill(ctx context.Context, session agent.SessionID, id string) (closed bool, err error) {
	err = s.commit(ctx, lazy, func(t *Tx) error {
		closed, err = t.Changes(`
			UPDATE activations SET closed = TRUE WHERE session = $1 AND skill_id = $2 AND call_id <> '' AND NOT closed
				AND NOT EXISTS (SELECT 1 FROM turns WHERE session = $1 AND ended_at = 0 AND wait_until > 0 AND NOT side)`, session, id)
		return err
	})
	return closed, err
}

// DeactivateSkills removes all the given skills, or none.
func (s *Store) DeactivateSkills(ctx context.Context, session agent.SessionID, ids ...string) error {
	return s.Write(ctx, func(t *Tx) error {
		for _, id := range ids {
			if err := t.Exec(`DELETE FROM activations WHERE session = $1 AND skill_id = $2`, session, id); err != nil {
				return err
			}
		}
		return nil
	})
}

// SessionsWithSkill lists the sessions in which a skill is active.
func (s *Store) SessionsWithSkill(ctx context.Context, id string) ([]agent.SessionID, error) {
	return Column[agent.SessionID](s.Read(ctx), `SELECT session FROM activations WHERE skill_id = $1 AND NOT closed ORDER BY session`, id)
}

// ForgetSkill deactivates a skill in all sessions.
func (s *Store) ForgetSkill(ctx context.Context, id string) error {
	_, err := s.WriteOne(ctx, `DELETE FROM activations WHERE skill_id = $1`, id)
	return err
}
