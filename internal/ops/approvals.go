package ops

import (
	"context"
	"slices"

	"skillgate/agent"
	"skillgate/internal/store"
)

// WaitingCall is a pending approval, with who asks for it and the exact arguments.
type WaitingCall struct {
	store.Approval
	Speaker   agent.Speaker
	Arguments string
}

// WaitingCalls lists at most limit pending approvals after the first skip: those that wait for an admin, then the others, each oldest first.
func (o Operator) WaitingCalls(ctx context.Context, skip int64, limit int) (calls []WaitingCall, err error) {
	pending, err := o.Store.PendingApprovals(ctx)
	forAdmins := slices.DeleteFunc(slices.Clone(pending), func(a store.Approval) bool { return !a.AwaitsAdmin })
	pending = slices.Concat(forAdmins, slices.DeleteFunc(pending, func(a store.Approval) bool { return a.AwaitsAdmin }))
	pending = pending[min(skip, int64(len(pending))):]
	for _, approval := range pending[:min(len(pending), limit)] {
		page, err := o.Store.TurnsBefore(ctx, approval.Session, approval.TurnID+1, 1)
		if err != nil {
			return nil, err
		}
		for _, turn := range page.Turns {
			for _, message := range turn.Messages {
				if i := slices.IndexFunc(message.Calls, func(call agent.ToolCall) bool { return call.ID == approval.CallID }); i >= 0 {
					calls = append(calls, WaitingCall{approval, turn.Speaker, message.Calls[i].Arguments})
				}
			}
		}
	}
	return calls, err
}

// Decide answers one call, and audits that under actor. It fails with store.ErrNotPending if it is too
// late, and with store.ErrNotYours if it allows a call that waits only for the person who asked.
func (o Operator) Decide(ctx context.Context, id int64, decision agent.Decision, actor string, detail agent.Wording) error {
	pending, err := o.Store.PendingApprovals(ctx)
	if err != nil {
		return err
	}
	i := slices.IndexFunc(pending, func(approval store.Approval) bool { return approval.ID == id })
	if i < 0 {
		return store.ErrNotPending
	}
	_, err = o.Store.Decide(ctx, pending[i:i+1], store.Answer{Decision: decision, Actor: actor, Operator: true, Detail: detail})
	return err
}
