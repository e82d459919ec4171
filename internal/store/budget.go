package store

import (
	"context"
	"crypto/sha256"
	"fmt"
	"time"

	"skillgate/agent"
)

const monthLayout = "2006-01"

// Cost is what some calls cost, as far as that is known.
type Cost struct {
	Amount agent.Money
	// Priced counts those of the Calls that Amount covers.
	Calls, Priced int64
}

func (c *Cost) Fields() []any { return []any{&c.Amount, &c.Calls, &c.Priced} }

// Unknown reports whether there were calls, and none has a cost.
func (c Cost) Unknown() bool { return c.Calls > 0 && c.Priced == 0 }

// Partial reports whether some calls have a cost and others do not.
func (c Cost) Partial() bool { return 0 < c.Priced && c.Priced < c.Calls }

// Costs are today's of a person, a session and everyone, and everyone's of this month.
type Costs struct {
	User, Session, Day, Month Cost
}

// Spent returns today's tokens of the turn's speaker, its session and everyone.
func (turn *Turn) Spent(ctx context.Context) (agent.Tokens, error) {
	return turn.store.SpentToday(ctx, turn.Session, turn.Speaker)
}

// SpentToday returns today's tokens of a person, a session and everyone.
func (s *Store) SpentToday(ctx context.Context, session agent.SessionID, speaker agent.Speaker) (spent agent.Tokens, err error) {
	err = s.Read(ctx).Row(`
		SELECT (SELECT COALESCE(SUM(input_tokens + output_tokens), 0) FROM usage WHERE day = $1 AND person = $2),
			(SELECT COALESCE(SUM(input_tokens + output_tokens), 0) FROM usage WHERE day = $1 AND session = $3),
			(SELECT COALESCE(SUM(tokens), 0) FROM spending WHERE day = $1)`,
		s.Day(time.Now()), agent.PersonOf(session, speaker), session).Scan(&spent.User, &spent.Session, &spent.Total)
	return spent, err
}

// SpentCost returns what the caps on cost count.
func (turn *Turn) SpentCost(ctx context.Context) (agent.Costs, error) {
	costs, err := turn.store.Costs(ctx, turn.Session, turn.Speaker)
	return agent.Costs{User: costs.User.Amount, Day: costs.Day.Amount, Month: costs.Month.Amount}, err
}

// Costs returns what has been spent up to now.
func (s *Store) Costs(ctx context.Context, session agent.SessionID, speaker agent.Speaker) (costs Costs, err error) {
	const sums = `(SELECT COALESCE(SUM(cost), 0) AS cost, COALESCE(SUM(calls), 0) AS calls, COALESCE(SUM(priced), 0) AS priced FROM `
	var fields []any
	for _, cost := range []*Cost{&costs.User, &costs.Session, &costs.Day, &costs.Month} {
		fields = append(fields, cost.Fields()...)
	}
	today := s.Day(time.Now())
	err = s.Read(ctx).Row(`SELECT * FROM `+
		sums+`usage WHERE day = $1 AND person = $2) AS of_person, `+
		sums+`usage WHERE day = $1 AND session = $3) AS of_session, `+
		sums+`spending WHERE day = $1) AS of_day, `+
		sums+`spending WHERE day BETWEEN $4 AND $1) AS of_month`,
		today, agent.PersonOf(session, speaker), session, today[:len(monthLayout)]+"-01").Scan(fields...)
	return costs, err
}

// BudgetNotice names something that is said of a cap only once in the cap's day or month.
type BudgetNotice struct {
	Scope agent.BudgetScope
	// Subject is what is said, to whom, and of what amount, so that a raised cap counts as another.
	Subject string
}

// TellOnce queues messages unless any node has done so for this notice in the present day or month. It reports whether it queued them.
// For a cap on a person or a chat, each of those counts separately.
func (turn *Turn) TellOnce(ctx context.Context, notice BudgetNotice, messages ...Outgoing) (first bool, err error) {
	s := turn.store
	period, name := s.Day(time.Now()), string(notice.Scope)+" "+notice.Subject
	month := period[:len(monthLayout)]
	switch notice.Scope {
	case agent.MonthlyCostBudget:
		period = month
	case agent.UserBudget, agent.UserCostBudget:
		name += " " + agent.PersonOf(turn.Session, turn.Speaker)
	case agent.SessionBudget:
		name += " " + string(turn.Session)
	}
	key := fmt.Sprintf("%x", sha256.Sum256([]byte(name))) // the row outlives an erased person or chat
	told, err := Found(s.Read(ctx).Row(`SELECT 1 FROM budget_warnings WHERE period = $1 AND budget = $2`, period, key).Scan(new(int)))
	if told || err != nil {
		return false, err
	}
	err = s.Write(ctx, func(t *Tx) error {
		if first, err = t.Changes(`INSERT INTO budget_warnings (period, budget) VALUES ($1, $2) ON CONFLICT DO NOTHING`, period, key); !first {
			return err
		}
		if err := t.Exec(`DELETE FROM budget_warnings WHERE period < $1 AND period <> $2`, s.Day(t.Now), month); err != nil {
			return err
		}
		return t.Enqueue(messages...)
	})
	return first && err == nil, err
}
