package console

import (
	"context"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// Failure is a turn that ended without its answer.
type Failure struct {
	Turn    int64
	Session agent.SessionID
	store.Chat
	Outcome store.Outcome
	Cause   string
	EndedAt time.Time
}

// FailuresBefore lists the failed turns of all sessions before an id, or with 0 the newest, newest first.
func (s queries) FailuresBefore(ctx context.Context, before int64, limit int) ([]Failure, error) {
	return store.Collect(s.Browse(ctx), func(f *Failure) []any {
		return []any{&f.Turn, &f.Session, &f.Title, &f.Private, &f.Outcome, &f.Cause, store.AsTime(&f.EndedAt)}
	}, `
		SELECT id, session, COALESCE(title, ''), COALESCE(private, FALSE), outcome, cause, ended_at FROM turns LEFT JOIN chats USING (session)
		WHERE `+store.TurnFailed+` AND id < $1 ORDER BY id DESC LIMIT $2`, store.OrLast(before), limit)
}

// TurnCount is the turns that began on a day, and how many of them failed.
type TurnCount struct {
	Turns, Failures int64
}

// TurnCounts counts the turns that began since a time, by day. Every zone's days begin on a quarter of an hour.
func (s queries) TurnCounts(ctx context.Context, since time.Time) (map[string]TurnCount, error) {
	counts := map[string]TurnCount{}
	return counts, s.Browse(ctx).Each(func(row store.Scanner) error {
		var quarter time.Time
		var count TurnCount
		err := row.Scan(store.AsTime(&quarter), &count.Turns, &count.Failures)
		day := counts[s.Day(quarter)]
		counts[s.Day(quarter)] = TurnCount{day.Turns + count.Turns, day.Failures + count.Failures}
		return err
	}, `
		SELECT started_at / 900000 * 900000, COUNT(*), COUNT(CASE WHEN `+store.TurnFailed+` THEN 1 END) FROM turns
		WHERE id > COALESCE((SELECT id FROM turns WHERE started_at < $1 ORDER BY id DESC LIMIT 1), 0) GROUP BY 1`, since)
}

// DaySpending is what everyone spent on a day.
type DaySpending struct {
	Day    string
	Tokens int64
	Cost   store.Cost
}

// SpendingSince lists the days from a time on that have any spending, oldest first.
func (s queries) SpendingSince(ctx context.Context, since time.Time) ([]DaySpending, error) {
	return store.Collect(s.Browse(ctx), func(d *DaySpending) []any { return append([]any{&d.Day, &d.Tokens}, d.Cost.Fields()...) },
		`SELECT day, SUM(tokens), SUM(cost), SUM(calls), SUM(priced) FROM spending WHERE day >= $1 GROUP BY day ORDER BY day`, s.Day(since))
}
