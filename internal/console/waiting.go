package console

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"skillgate/agent"
	"skillgate/internal/ops"
	"skillgate/internal/store"
)

// waitingCounts is what waits for an operator, and the queues.
type waitingCounts struct {
	Approvals, Pairings int
	store.Backlog
	Troubles []sendTrouble
	Reviews  []reviewSection
}

func (w waitingCounts) total() int {
	total := w.Approvals + w.Pairings + w.Undelivered
	for _, trouble := range w.Troubles {
		total += trouble.Messages
	}
	for _, section := range w.Reviews {
		total += section.Count
	}
	return total
}

func countWaiting(v *visit) (waitingCounts, error) {
	approvals, approvalsErr := v.ops.Store.PendingApprovals(v.ctx)
	approvals = slices.DeleteFunc(approvals, func(a store.Approval) bool { return !a.AwaitsAdmin }) // the asker's own press is no operator's task
	pairings, pairingsErr := v.db().waitingPairings(v.ctx)
	backlog, err := v.ops.Store.Backlog(v.ctx)
	troubles, troublesErr := v.db().sendTroubles(v.ctx)
	reviews, reviewsErr := countReviews(v)
	return waitingCounts{len(approvals), len(pairings), backlog, troubles, reviews}, errors.Join(reviewsErr, approvalsErr, pairingsErr, troublesErr, err)
}

// titled is a row with the chat that it is about. Of the chat it has only the id, the title and the number of turns.
type titled[T any] struct {
	Chat chatLine
	Row  T
}

func withTitles[T any](v *visit, rows []T, session func(T) agent.SessionID) ([]titled[T], error) {
	sessions := make([]agent.SessionID, len(rows))
	for i, row := range rows {
		sessions[i] = session(row)
	}
	chats, err := v.db().titles(v.ctx, sessions)
	all := make([]titled[T], len(rows))
	for i, row := range rows {
		all[i] = titled[T]{chats[sessions[i]], row}
		all[i].Chat.Session = sessions[i]
	}
	return all, err
}

func waitingPage(v *visit) error {
	var page struct {
		Calls    paged[titled[ops.WaitingCall]]
		Reviews  []reviewSection
		Pairings []store.Pairing
		Messages []titled[ops.OutboxLine]
		// Undelivered counts the messages, of which a page shows the oldest.
		Undelivered int
	}
	skip := number(v.query("skip"))
	calls, callsErr := v.ops.WaitingCalls(v.ctx, skip, pageSize+1)
	messages, messagesErr := v.ops.OldestUndelivered(v.ctx, pageSize)
	backlog, backlogErr := v.ops.Store.Backlog(v.ctx)
	pairings, err := v.db().waitingPairings(v.ctx)
	if err := errors.Join(callsErr, messagesErr, backlogErr, err); err != nil {
		return err
	}
	page.Pairings, page.Undelivered = pairings, backlog.Outbox+backlog.Undelivered
	rows, callsErr := withTitles(v, calls, func(call ops.WaitingCall) agent.SessionID { return call.Session })
	page.Calls = pageOf(rows, func(titled[ops.WaitingCall]) string {
		return v.console.link("/waiting", "skip", fmt.Sprint(skip+pageSize))
	})
	page.Messages, messagesErr = withTitles(v, messages, func(m ops.OutboxLine) agent.SessionID { return m.Session })
	if err := errors.Join(callsErr, messagesErr); err != nil {
		return err
	}
	if page.Reviews, err = listReviews(v); err != nil {
		return err
	}
	return v.render("waiting", "waiting", v.t("Waiting"), page)
}

// chatName is a chat's title, or else its id.
func (v *visit) chatName(session agent.SessionID) string {
	chat, _, _ := v.db().chatLineOf(v.ctx, session) // after an error the id will do
	return chatTitle(chat)
}

func retryMessage(v *visit) error {
	return v.changeUndelivered(actionRetry, func(id string) (int, error) { return v.ops.Retry(v.ctx, id) })
}

func dropMessage(v *visit) error {
	return v.changeUndelivered(actionDrop, func(id string) (int, error) { return v.ops.Drop(v.ctx, id, "") })
}

// changeUndelivered acts on the message whose id is in the path, or on ops.AllMessages.
func (v *visit) changeUndelivered(action agent.Action, change func(id string) (int, error)) error {
	id, session := v.r.PathValue("id"), agent.SessionID("")
	if id != ops.AllMessages {
		messages, err := v.ops.Undelivered(v.ctx)
		i := slices.IndexFunc(messages, func(m ops.OutboxLine) bool { return fmt.Sprint(m.ID) == id })
		if i < 0 {
			return cmp.Or(err, v.tooLate())
		}
		session = messages[i].Session
	}
	changed, err := change(id)
	if changed == 0 {
		return cmp.Or(err, v.tooLate())
	} else if err != nil {
		return err
	}
	if err := v.audit(session, action, "outbox "+id); err != nil {
		return err
	}
	switch {
	case id == ops.AllMessages && action == actionDrop:
		return v.acted("/waiting", v.t("%s message was dropped.|%s messages were dropped.", count(changed)))
	case id == ops.AllMessages:
		return v.acted("/waiting", v.t("%s message is being tried again.|%s messages are being tried again.", count(changed)))
	case action == actionDrop:
		return v.acted("/waiting", v.t("The message to %s was dropped.", v.chatName(session)))
	}
	return v.acted("/waiting", v.t("The message to %s is being tried again.", v.chatName(session)))
}
