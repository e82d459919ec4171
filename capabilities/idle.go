package capabilities

import (
	"context"
	"slices"

	"skillgate/agent"
	"skillgate/agent/skills"
)

const (
	// builtInIdleTurns is how long a built-in skill must go unused before it may close. Any other
	// gets otherIdleTurns, since its document may guide some turns that need no tool.
	builtInIdleTurns = 4
	otherIdleTurns   = 6
	// overdueTurns is how long the loop may wait for a moment at which closing is cheap.
	overdueTurns = 24
)

// isIdle reports whether a skill has gone unused long enough to close. One that the chat keeps coming back to gets more time.
func isIdle(skill skills.Skill, activation agent.Activation) bool {
	least := otherIdleTurns
	if skill.Origin == skills.BuiltIn {
		least = builtInIdleTurns
	}
	return activation.IdleTurns >= max(least, activation.Gap*3/2)
}

// offerToClose tells the loop of the session's idle skills, also of those that the caller may not use.
func (v view) offerToClose(offer *agent.Offer, openings []opening) {
	if v.keepIdle || v.caller.Origin.Unattended || v.caller.Origin.OwnHistory {
		return
	}
	var idle []string
	for _, skill := range v.session.Active() {
		activation := v.session.Activation(skill.ID)
		if !isIdle(skill, activation) || !v.session.MayClose(skill) {
			continue
		}
		skill = v.adapt(skill)
		opensTools := slices.ContainsFunc(skill.Groups, func(name string) bool { return v.byName[name] != nil && !v.byName[name].alwaysOpen() })
		size := len(skill.Document)
		for _, o := range openings {
			if slices.Contains(skill.Groups, o.group.Name) {
				size += o.toolBytes()
			}
		}
		if turns := activation.IdleTurns; opensTools {
			idle, offer.IdleOverdue, offer.IdleBytes = append(idle, skill.ID), offer.IdleOverdue || turns >= overdueTurns, offer.IdleBytes+turns*size
		}
	}
	if idle != nil {
		offer.CloseIdle = func(ctx context.Context) error { return v.library.CloseIdle(ctx, v.caller, idle) }
	}
}

// markUsed notes, once in a turn, that the skills which open a group are in use.
func (v view) markUsed(ctx context.Context, g *group) {
	for _, skill := range v.active {
		if slices.Contains(skill.Groups, g.Name) && v.session.Activation(skill.ID).IdleTurns > 0 {
			v.library.MarkUsed(ctx, v.caller.Session, skill.ID)
		}
	}
}

// SkillsForLater returns the ids of the skills to pin for work that the caller sets up now, such as
// a schedule: the session's active ones, those that were closed only as idle, and the caller's pinned.
func (g *Gate) SkillsForLater(ctx context.Context, caller agent.Caller) ([]string, error) {
	v, err := g.view(ctx, caller)
	return v.session.Remembered(), err
}

// Pinnable returns the ids of the skills that such work may be given: those that are
// in force for the caller, and those that the caller could activate without an approval.
func (g *Gate) Pinnable(ctx context.Context, caller agent.Caller) (ids []string, err error) {
	v, err := g.view(ctx, caller)
	if err != nil {
		return nil, err
	}
	pinnable := v.active
	if slices.ContainsFunc(v.activators, v.mayUse) {
		pinnable = v.listed()
	}
	for _, skill := range pinnable {
		ids = append(ids, skill.ID)
	}
	return ids, nil
}
