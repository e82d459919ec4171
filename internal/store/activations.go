package store

import (
	"context"

	"skillgate/agent"
)

// ActiveSkills returns a session's skills in order of activation.
func (s *Store) ActiveSkills(ctx context.Context, session agent.SessionID) ([]string, error) {
	return Column[string](s.Read(ctx), `SELECT skill_id FROM activations WHERE session = $1 ORDER BY id`, session)
}

// ActivateSkill keeps the place of a skill that is already active.
func (s *Store) ActivateSkill(ctx context.Context, session agent.SessionID, id string) error {
	_, err := s.WriteOne(ctx, `INSERT INTO activations (session, skill_id) VALUES ($1, $2) ON CONFLICT DO NOTHING`, session, id)
	return err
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
	return Column[agent.SessionID](s.Read(ctx), `SELECT session FROM activations WHERE skill_id = $1 ORDER BY session`, id)
}

// ForgetSkill deactivates a skill in all sessions.
func (s *Store) ForgetSkill(ctx context.Context, id string) error {
	_, err := s.WriteOne(ctx, `DELETE FROM activations WHERE skill_id = $1`, id)
	return err
}
