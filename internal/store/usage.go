package store

import (
	"context"
	"time"

	"skillgate/agent"
)

// UsageRow is one day's tokens of one person in one session on one model.
type UsageRow struct {
	Day     string          `json:"day"`
	Person  string          `json:"person"`
	Session agent.SessionID `json:"session"`
	Model   string          `json:"model"`
	Calls   int64           `json:"calls"`
	// Estimated counts the calls whose provider gave no figures.
	Estimated int64 `json:"estimated_calls"`
	Input     int64 `json:"input_tokens"`
	Output    int64 `json:"output_tokens"`
}

// person tells apart users of different platforms who have the same id.
func person(session agent.SessionID, speaker agent.Speaker) string {
	return string(session.Platform()) + ":" + speaker.ID
}

func (s *Store) day(at time.Time) string { return at.In(s.zone).Format(time.DateOnly) }

// Spend counts tokens that belong to no stored message.
func (turn *Turn) Spend(ctx context.Context, usage agent.Usage) error {
	return turn.commit(ctx, lazy, func(t *tx) error { return turn.spend(t, usage) })
}

func (turn *Turn) spend(t *tx, usage agent.Usage) error {
	exists, err := t.changes(`UPDATE turns SET input_tokens = input_tokens + $2, output_tokens = output_tokens + $3 WHERE id = $1`,
		turn.ID, usage.Input, usage.Output)
	if !exists {
		return err
	}
	estimated := 0
	if usage.Estimated {
		estimated = 1
	}
	return t.exec(`
		INSERT INTO usage (day, person, session, model, calls, estimated, input_tokens, output_tokens)
		VALUES ($1, $2, $3, $4, 1, $5, $6, $7)
		ON CONFLICT (day, person, session, model) DO UPDATE SET calls = usage.calls + 1, estimated = usage.estimated + $5,
			input_tokens = usage.input_tokens + $6, output_tokens = usage.output_tokens + $7`,
		turn.store.day(t.now), person(turn.Session, turn.Speaker), turn.Session, usage.Model, estimated, usage.Input, usage.Output)
}

// Spent returns today's tokens of the turn's speaker, its session and everyone.
func (turn *Turn) Spent(ctx context.Context) (agent.Tokens, error) {
	return turn.store.SpentToday(ctx, turn.Session, turn.Speaker)
}

// SpentToday returns today's tokens of a person, a session and everyone.
func (s *Store) SpentToday(ctx context.Context, session agent.SessionID, speaker agent.Speaker) (spent agent.Tokens, err error) {
	err = s.read(ctx).row(`
		SELECT COALESCE(SUM(input_tokens + output_tokens) FILTER (WHERE person = $2), 0),
			COALESCE(SUM(input_tokens + output_tokens) FILTER (WHERE session = $3), 0),
			COALESCE(SUM(input_tokens + output_tokens), 0)
		FROM usage WHERE day = $1`,
		s.day(time.Now()), person(session, speaker), session).Scan(&spent.User, &spent.Session, &spent.Total)
	return spent, err
}

// Usage lists the figures of today and the days before it; of all sessions, if session is empty.
func (s *Store) Usage(ctx context.Context, days int, session agent.SessionID) ([]UsageRow, error) {
	return collect(s.read(ctx), func(r *UsageRow) []any {
		return []any{&r.Day, &r.Person, &r.Session, &r.Model, &r.Calls, &r.Estimated, &r.Input, &r.Output}
	}, `
		SELECT day, person, session, model, calls, estimated, input_tokens, output_tokens FROM usage
		WHERE day >= $1 AND ($2 = '' OR session = $2) ORDER BY day, person, session, model`,
		s.day(time.Now().In(s.zone).AddDate(0, 0, 1-days)), session)
}
