package store

import (
	"context"
	"slices"
	"time"

	"skillgate/agent"
)

const (
	// turnFailed is the SQL condition for Outcome.IsFailure.
	turnFailed = `outcome IN ('failed', 'timeout', 'set_aside', 'step_limit', 'budget')`
	// maxPageEvents is the most audit entries that a TurnPage holds.
	maxPageEvents = 500
)

// IsFailure reports whether a turn ended without its answer, though nobody stopped it.
func (o Outcome) IsFailure() bool {
	return slices.Contains([]Outcome{Failed, TimedOut, SetAside, StepLimit, OverBudget}, o)
}

// TurnPage is a part of a session's transcript.
type TurnPage struct {
	// Turns are oldest first. More says that there are older ones.
	Turns []TurnDetails
	More  bool
	// Approvals are those that the turns asked for.
	Approvals []ApprovalState
	// Events are the audit entries from the first of the turns up to the turn after the last, without the turns' own calls.
	Events []AuditEntry
	// Undelivered are the chat's messages of that time that were lost or still wait, oldest first.
	Undelivered []UndeliveredMessage
}

// TurnDetails is a turn, with what became of its answer and what it spent beyond its messages.
type TurnDetails struct {
	TurnRecord
	Delivery DeliveryState
	// Loss says why its answer or file did not arrive, once the outbox no longer has that message.
	Loss string
	// UnstoredCost and UnstoredTokens are those of the model calls that left no message.
	UnstoredCost   Cost
	UnstoredTokens int64
}

// ApprovalState is an approval and its answer, which is agent.Unasked while it waits.
type ApprovalState struct {
	Approval
	Decision agent.Decision
	// DecidedBy is who allowed or denied it, or stopped its turn. Scope is how far a consent reached.
	DecidedBy string
	Scope     agent.Scope
}

// TurnsBefore returns the turns of a session that came before an id, or with 0 the newest.
func (s *Store) TurnsBefore(ctx context.Context, session agent.SessionID, before int64, limit int) (page TurnPage, err error) {
	q, before := s.Browse(ctx), orLast(before)
	page.Turns, err = Collect(q, func(t *TurnDetails) []any {
		return append([]any{
			&t.ID, AsJSON(&t.Speaker), &t.Outcome, &t.Cause, &t.Input, &t.Output, AsTime(&t.StartedAt), AsTime(&t.EndedAt),
			&t.Delivery, &t.Loss, &t.UnstoredTokens,
		}, t.UnstoredCost.fields()...)
	}, `
		SELECT id, speaker, outcome, cause, input_tokens, output_tokens, started_at, ended_at,
			`+deliveryState+`, loss, unstored_tokens, unstored_cost, unstored_calls, unstored_priced
		FROM turns WHERE session = $1 AND id < $2 ORDER BY id DESC LIMIT $3`, session, before, limit+1)
	if err != nil || len(page.Turns) == 0 {
		return page, err
	}
	var since time.Time
	if page.More = len(page.Turns) > limit; page.More {
		page.Turns = page.Turns[:limit]
		since = page.Turns[limit-1].StartedAt
	}
	slices.Reverse(page.Turns)
	if err := page.readMessages(q, session, before); err != nil {
		return page, err
	}
	if err := page.readUndelivered(q, session, since, before); err != nil {
		return page, err
	}
	page.Approvals, err = Collect(q, func(a *ApprovalState) []any {
		return append(approvalFields(&a.Approval), &a.Decision, &a.DecidedBy, &a.Scope)
	}, `SELECT `+approvalColumns+`, decision, decided_by, scope FROM approvals WHERE session = $1 AND turn_id >= $2 AND turn_id < $3`,
		session, page.Turns[0].ID, before)
	if err != nil {
		return page, err
	}
	page.Events, err = Collect(q, func(e *AuditEntry) []any { return []any{AsTime(&e.Time), &e.Actor, &e.Action, &e.Subject, &e.Detail} }, `
		SELECT created_at, actor, action, subject, detail FROM audit
		WHERE session = $1 AND (action <> 'call' OR actor = 'console')
			AND id > COALESCE((SELECT id FROM audit WHERE session = $1 AND created_at < $2 ORDER BY id DESC LIMIT 1), 0)
			AND created_at < COALESCE((SELECT started_at FROM turns WHERE session = $1 AND id >= $3 ORDER BY id LIMIT 1), $4)
		ORDER BY id DESC LIMIT $5`, session, since, before, orLast(0), maxPageEvents)
	slices.Reverse(page.Events)
	return page, err
}

// readMessages searches from the session's newest message back to the first that is older than the page.
// A turn that has waited does not end the search, as its messages may have moved behind later ones.
func (p *TurnPage) readMessages(q Queries, session agent.SessionID, before int64) error {
	return q.Each(func(row Scanner) error {
		var message MessageRecord
		var turnID int64
		err := row.Scan(&turnID, AsJSON(&message.Message), AsJSON(&message.Step), AsTime(&message.Time), &message.Withheld)
		if i := slices.IndexFunc(p.Turns, func(t TurnDetails) bool { return t.ID == turnID }); i >= 0 {
			p.Turns[i].Messages = append(p.Turns[i].Messages, message)
		}
		return err
	}, `
		SELECT turn_id, body, step, created_at, withheld FROM messages WHERE session = $1 AND turn_id < $3
			AND id > COALESCE((SELECT id FROM messages WHERE session = $1 AND turn_id < $2
				AND NOT EXISTS (SELECT 1 FROM approvals WHERE approvals.turn_id = messages.turn_id) ORDER BY id DESC LIMIT 1), 0)
		ORDER BY id`, session, p.Turns[0].ID, before)
}

// Failure is a turn that ended without its answer.
type Failure struct {
	Turn    int64
	Session agent.SessionID
	Chat
	Outcome Outcome
	Cause   string
	EndedAt time.Time
}

// FailuresBefore lists the failed turns of all sessions before an id, or with 0 the newest, newest first.
func (s *Store) FailuresBefore(ctx context.Context, before int64, limit int) ([]Failure, error) {
	return Collect(s.Browse(ctx), func(f *Failure) []any {
		return []any{&f.Turn, &f.Session, &f.Title, &f.Private, &f.Outcome, &f.Cause, AsTime(&f.EndedAt)}
	}, `
		SELECT id, session, COALESCE(title, ''), COALESCE(private, FALSE), outcome, cause, ended_at FROM turns LEFT JOIN chats USING (session)
		WHERE `+turnFailed+` AND id < $1 ORDER BY id DESC LIMIT $2`, orLast(before), limit)
}

// TurnCount is the turns that began on a day, and how many of them failed.
type TurnCount struct {
	Turns, Failures int64
}

// TurnCounts counts the turns that began since a time, by day. Every zone's days begin on a quarter of an hour.
func (s *Store) TurnCounts(ctx context.Context, since time.Time) (map[string]TurnCount, error) {
	counts := map[string]TurnCount{}
	return counts, s.Browse(ctx).Each(func(row Scanner) error {
		var quarter time.Time
		var count TurnCount
		err := row.Scan(AsTime(&quarter), &count.Turns, &count.Failures)
		day := counts[s.day(quarter)]
		counts[s.day(quarter)] = TurnCount{day.Turns + count.Turns, day.Failures + count.Failures}
		return err
	}, `
		SELECT started_at / 900000 * 900000, COUNT(*), COUNT(CASE WHEN `+turnFailed+` THEN 1 END) FROM turns
		WHERE id > COALESCE((SELECT id FROM turns WHERE started_at < $1 ORDER BY id DESC LIMIT 1), 0) GROUP BY 1`, since)
}

// DaySpending is what everyone spent on a day.
type DaySpending struct {
	Day    string
	Tokens int64
	Cost   Cost
}

// SpendingSince lists the days from a time on that have any spending, oldest first.
func (s *Store) SpendingSince(ctx context.Context, since time.Time) ([]DaySpending, error) {
	return Collect(s.Browse(ctx), func(d *DaySpending) []any { return append([]any{&d.Day, &d.Tokens}, d.Cost.fields()...) },
		`SELECT day, SUM(tokens), SUM(cost), SUM(calls), SUM(priced) FROM spending WHERE day >= $1 GROUP BY day ORDER BY day`, s.day(since))
}
