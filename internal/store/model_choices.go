package store

import (
	"context"
	"strings"

	"skillgate/agent"
)

// ModelChoice is the named model that a chat has switched to. The zero value is no choice.
type ModelChoice struct {
	Model string `json:"model"`
	// By is the user id of the person who chose it.
	By string `json:"by"`
}

// ModelChoice returns a session's choice.
func (s *Store) ModelChoice(ctx context.Context, session agent.SessionID) (choice ModelChoice, err error) {
	_, err = Found(s.Read(ctx).Row(`SELECT model, chosen_by FROM model_choices WHERE session = $1`, session).Scan(&choice.Model, &choice.By))
	_, choice.By, _ = strings.Cut(choice.By, ":")
	return choice, err
}

// ChooseModel replaces a session's choice. One without a model removes it.
func (s *Store) ChooseModel(ctx context.Context, session agent.SessionID, choice ModelChoice) error {
	return s.Write(ctx, func(t *Tx) error {
		if choice.Model == "" {
			return t.Exec(`DELETE FROM model_choices WHERE session = $1`, session)
		}
		return t.Exec(`
			INSERT INTO model_choices (session, model, chosen_by) VALUES ($1, $2, $3)
			ON CONFLICT (session) DO UPDATE SET model = $2, chosen_by = $3`, session, choice.Model, agent.PersonOf(session, agent.Speaker{ID: choice.By}))
	})
}
