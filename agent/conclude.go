package agent

import (
	"context"
	"slices"
	"strings"
)

const concludeNote = "[The limit of steps or time is reached, and no more tools can be called. " +
	"Answer now with all that you have found so far, with its sources, and say what is still missing.]"

// Conclude asks a turn that has reached a limit for what it has found, in one call without tools.
// It returns nil if the turn has no result to draw on, or the model says nothing. The reply is not in the journal yet.
func (a *Agent) Conclude(ctx context.Context, turn Turn) (*Reply, error) {
	history, err := turn.Journal.History(ctx)
	if err != nil || !slices.ContainsFunc(history.Current, func(m Message) bool { return m.Role == RoleTool }) {
		return nil, err
	}
	r := a.newRun(turn, history)
	r.recallOmissions()
	offer, err := r.offer(ctx)
	if err != nil {
		return nil, err
	}
	if err := r.loadBackground(ctx); err != nil {
		return nil, err
	}
	offer.Tools, r.writesAs = nil, r.onlyFrom(offer.hasOutsideNotes())
	r.history.Current = append(r.history.Current, Message{Role: RoleUser, Text: concludeNote, Joined: true})
	reply, err := r.ask(ctx, r.agent.Model, r.request(offer, r.recovery.leftOut), nil)
	if err != nil {
		return nil, err
	}
	if strings.TrimSpace(reply.Text) == "" {
		return nil, r.spend(ctx, reply.Usage)
	}
	reply.Calls, reply.OnlyFrom = nil, r.writesAs
	r.markStep(&reply.Message, offer)
	return &reply, nil
}

// Ask makes one model call for a turn, outside its conversation but within its budget and the context window.
// The caller counts the reply's Usage. Several may run at once, if the turn's Observe allows that.
func (a *Agent) Ask(ctx context.Context, turn Turn, request Request) (Reply, error) {
	if size := requestTokens(request); size > requestRoom(a.ContextTokens) {
		return Reply{}, tooLong(size)
	}
	return a.newRun(turn, History{}).ask(ctx, a.Model, request, nil)
}
