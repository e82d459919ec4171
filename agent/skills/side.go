package skills

import (
	"context"
	"slices"

	"skillgate/agent"
)

// A side turn's activations are its own, and end with it. Only its own calls change them, one at a time.

func (l *Library) activations(ctx context.Context, caller agent.Caller) (all []agent.Activation, err error) {
	if !caller.Origin.Side {
		return l.options.Store.Activations(ctx, caller.Session)
	}
	ids, err := l.options.Store.TurnSkills(ctx, caller.Turn)
	for _, id := range ids {
		all = append(all, agent.Activation{SkillID: id})
	}
	return all, err
}

func (l *Library) activateForTurn(ctx context.Context, caller agent.Caller, id string) error {
	ids, err := l.options.Store.TurnSkills(ctx, caller.Turn)
	if err == nil {
		err = l.options.Store.SetTurnSkills(ctx, caller.Turn, appendNew(ids, id))
	}
	if err == nil {
		l.audit(ctx, caller, agent.ActionActivate, id, agent.Wording{})
	}
	return err
}

// deactivateForTurn asks no guard, as it closes nothing in the chat.
func (l *Library) deactivateForTurn(ctx context.Context, caller agent.Caller, id string) error {
	session, err := l.Session(ctx, caller)
	if err != nil {
		return err
	}
	leaving, err := session.leaving(id)
	if err != nil {
		return err
	}
	staying := slices.DeleteFunc(slices.Clone(session.stored), func(id string) bool { return slices.Contains(leaving, id) })
	if err := l.options.Store.SetTurnSkills(ctx, caller.Turn, staying); err != nil {
		return err
	}
	for _, id := range leaving {
		l.audit(ctx, caller, agent.ActionDeactivate, id, agent.Wording{})
	}
	return nil
}
