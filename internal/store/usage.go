package store

import (
	"context"
	"errors"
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
	// Cached is a part of Input, and Reasoning a part of Output.
	Cached    int64 `json:"cached_tokens"`
	Reasoning int64 `json:"reasoning_tokens"`
	// Cost covers the Priced calls, and is nil if there are none.
	Cost   *agent.Money `json:"cost"`
	Priced int64        `json:"priced_calls"`
	// Name is the person's, on that day.
	Name string `json:"name,omitempty"`
}

// spendingSlots is how many rows share a day's total on PostgreSQL.
const spendingSlots = 32

func (s *Store) Day(at time.Time) string { return at.In(s.zone).Format(time.DateOnly) }

// Spend counts tokens that belong to no stored message.
func (turn *Turn) Spend(ctx context.Context, usage agent.Usage) error {
	return turn.commit(ctx, lazy, func(t *Tx) error {
		// A stopped turn still pays, but nothing may bring back a deleted session's rows.
		exists, err := t.Changes(`
			UPDATE turns SET `+addTokens+`, unstored_tokens = unstored_tokens + $2 + $3,
				unstored_calls = unstored_calls + 1, unstored_priced = unstored_priced + $4, unstored_cost = unstored_cost + $5
			WHERE id = $1`, turn.ID, usage.Input, usage.Output, oneIf(usage.Priced), int64(usage.Cost))
		if !exists {
			return err
		}
		return turn.spend(t, usage)
	})
}

// spendIfTooLate counts a reply that could not be stored because its turn had been stopped. It passes on the write's error.
func (turn *Turn) spendIfTooLate(ctx context.Context, reply *agent.Message, writeErr error) error {
	if !errors.Is(writeErr, ErrTurnEnded) || reply == nil || reply.Usage == (agent.Usage{}) {
		return writeErr
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	return errors.Join(writeErr, turn.Spend(ctx, reply.Usage))
}

// Spend counts tokens that were used for a caller outside the model's loop. They belong to the caller's turn, if there is one.
func (s *Store) Spend(ctx context.Context, caller agent.Caller, usage agent.Usage) error {
	turn := s.spender(caller)
	if caller.Turn == 0 {
		return s.Write(ctx, func(t *Tx) error { return turn.spend(t, usage) })
	}
	return turn.Spend(ctx, usage)
}

// spender returns a Turn that serves only to count a caller's usage. A turn with files of its own counts for the chat that it answers
// in.
func (s *Store) spender(caller agent.Caller) *Turn {
	return &Turn{store: s, ID: caller.Turn, Session: caller.ChatSession(), Speaker: caller.Speaker}
}

// LedgerOf returns what the caller's budgets count.
func (s *Store) LedgerOf(caller agent.Caller) agent.Ledger { return s.spender(caller) }

func (turn *Turn) spend(t *Tx, usage agent.Usage) error {
	day, estimated, priced := turn.store.Day(t.Now), oneIf(usage.Estimated), oneIf(usage.Priced)
	err := t.Exec(`
		INSERT INTO usage (day, person, session, model, calls, estimated, input_tokens, output_tokens, cached_tokens, reasoning_tokens, priced, cost, name)
		VALUES ($1, $2, $3, $4, 1, $5, $6, $7, $8, $9, $10, $11, $12)
		ON CONFLICT (day, person, session, model) DO UPDATE SET calls = usage.calls + 1, estimated = usage.estimated + $5,
			input_tokens = usage.input_tokens + $6, output_tokens = usage.output_tokens + $7, cached_tokens = usage.cached_tokens + $8,
			reasoning_tokens = usage.reasoning_tokens + $9, priced = usage.priced + $10, cost = usage.cost + $11, name = $12`,
		day, agent.PersonOf(turn.Session, turn.Speaker), turn.Session, usage.Model, estimated,
		usage.Input, usage.Output, usage.Cached, usage.Reasoning, priced, int64(usage.Cost), turn.Speaker.Name)
	if err != nil {
		return err
	}
	var slot int64
	if _, shared := turn.store.db.(*postgres); shared {
		slot = turn.ID % spendingSlots
	}
	return t.Exec(`
		INSERT INTO spending (day, slot, tokens, calls, priced, cost) VALUES ($1, $2, $3, 1, $4, $5)
		ON CONFLICT (day, slot) DO UPDATE SET tokens = spending.tokens + $3, calls = spending.calls + 1,
			priced = spending.priced + $4, cost = spending.cost + $5`,
		day, slot, usage.Input+usage.Output, priced, int64(usage.Cost))
}

func oneIf(condition bool) int {
	if condition {
		return 1
	}
	return 0
}

// Usage lists the figures of today and the days before it; of all sessions, if session is empty.
func (s *Store) Usage(ctx context.Context, days int, session agent.SessionID) ([]UsageRow, error) {
	return s.usageBetween(ctx, s.Day(time.Now().In(s.zone).AddDate(0, 0, 1-days)), "9999-12-31", session)
}

// UsageOfMonth is Usage for the calendar month that a date lies in.
func (s *Store) UsageOfMonth(ctx context.Context, date time.Time, session agent.SessionID) ([]UsageRow, error) {
	month := date.Format(monthLayout)
	return s.usageBetween(ctx, month+"-01", month+"-31", session)
}

func (s *Store) usageBetween(ctx context.Context, first, last string, session agent.SessionID) ([]UsageRow, error) {
	where, args := `day BETWEEN $1 AND $2`, []any{first, last}
	if session != "" {
		where, args = where+` AND session = $3`, append(args, session)
	}
	return Collect(s.Browse(ctx), func(r *UsageRow) []any {
		return []any{&r.Day, &r.Person, &r.Session, &r.Model, &r.Calls, &r.Estimated, &r.Input, &r.Output, &r.Cached, &r.Reasoning, &r.Cost, &r.Priced, &r.Name}
	}, `
		SELECT day, person, session, model, calls, estimated, input_tokens, output_tokens,
			cached_tokens, reasoning_tokens, CASE WHEN priced > 0 THEN cost END, priced, name
		FROM usage WHERE `+where+` ORDER BY day, person, session, model`, args...)
}
