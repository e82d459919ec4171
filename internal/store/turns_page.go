package store

import (
	"context"
	"math"
	"slices"
	"time"

	"skillgate/agent"
)

const (
	// TurnFailed is the SQL condition for Outcome.IsFailure.
	TurnFailed = `outcome IN ('failed', 'timeout', 'set_aside', 'step_limit', 'budget')`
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
	Loss agent.Wording
	// UnstoredCost and UnstoredTokens are those of the model calls that left no message.
	UnstoredCost   Cost
	UnstoredTokens int64
	// Side marks a side turn, and Parent is the turn that started it, if one did.
	Side   bool
	Parent int64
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
	q, before := s.Browse(ctx), OrLast(before)
	page.Turns, err = Collect(q, func(t *TurnDetails) []any {
		return append([]any{
			&t.ID, AsJSON(&t.Speaker), &t.Outcome, &t.Cause, &t.Input, &t.Output, AsTime(&t.StartedAt), AsTime(&t.EndedAt),
			&t.Delivery, AsWording(&t.Loss), &t.UnstoredTokens, &t.Side, &t.Parent,
		}, t.UnstoredCost.Fields()...)
	}, `
		SELECT id, speaker, outcome, cause, input_tokens, output_tokens, started_at, ended_at,
			`+DeliveryOfTurn+`, loss, unstored_tokens, side, parent_id, unstored_cost, unstored_calls, unstored_priced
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
	page.Events, err = Collect(q, func(e *AuditEntry) []any {
		return []any{AsTime(&e.Time), &e.Actor, &e.Action, &e.Subject, AsWording(&e.Detail)}
	}, `
		SELECT created_at, actor, action, subject, detail FROM audit
		WHERE session = $1 AND (action <> 'call' OR actor = 'console')
			AND id > COALESCE((SELECT id FROM audit WHERE session = $1 AND created_at < $2 ORDER BY id DESC LIMIT 1), 0)
			AND created_at < COALESCE((SELECT started_at FROM turns WHERE session = $1 AND id >= $3 ORDER BY id LIMIT 1), $4)
		ORDER BY id DESC LIMIT $5`, session, since, before, OrLast(0), maxPageEvents)
	slices.Reverse(page.Events)
	return page, err
}

// readMessages searches from the session's newest message back to the first that is older than the page.
// Neither a side turn nor one that has waited ends the search, as its messages may lie behind later ones.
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
				AND created_at <= $4
				AND NOT EXISTS (SELECT 1 FROM approvals WHERE approvals.turn_id = messages.turn_id) AND `+notOfSideTurn+` ORDER BY id DESC LIMIT 1), 0)
		ORDER BY id`, session, p.Turns[0].ID, before, p.Turns[0].StartedAt)
}

// OrLast returns id, or for 0 the largest possible id.
func OrLast(id int64) int64 {
	if id == 0 {
		return math.MaxInt64
	}
	return id
}
