package skills

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"skillgate/agent"
)

// Activation returns the stored state of a skill, which is the zero value if it has none.
func (s Session) Activation(id string) agent.Activation {
	if i := slices.IndexFunc(s.activations, func(a agent.Activation) bool { return a.SkillID == id }); i >= 0 {
		return s.activations[i]
	}
	return agent.Activation{}
}

// Remembered returns the ids of the session's own skills, with those that were closed as idle, and then the pinned.
func (s Session) Remembered() (ids []string) {
	for _, activation := range s.activations {
		ids = append(ids, activation.SkillID)
	}
	return appendNew(ids, s.pinned...)
}

// ClosedCalls returns the ids of the calls that activated the skills which have been closed as idle.
func (s Session) ClosedCalls() (ids []string) {
	for _, activation := range s.activations {
		if activation.Closed && !slices.Contains(s.pinned, activation.SkillID) {
			ids = append(ids, activation.CallID)
		}
	}
	return ids
}

// MayClose reports whether an active skill is of a kind that closes when it is idle.
func (s Session) MayClose(skill Skill) bool {
	closes := skill.Origin == BuiltIn || skill.installed // the operator's own may hold rules
	if skill.closeIdle != nil {
		closes = *skill.closeIdle
	}
	return closes && s.State(skill.ID) == On && s.Activation(skill.ID).CallID != ""
}

// MarkUsed notes a call to one of the skill's tools. If that fails, the skill only closes sooner.
func (l *Library) MarkUsed(ctx context.Context, session agent.SessionID, id string) {
	if err := l.options.Store.MarkSkillUsed(ctx, session, id); err != nil && ctx.Err() == nil {
		slog.Warn("the use of a skill was not recorded", "session", session, "skill", id, "error", err)
	}
}

// CloseIdle deactivates those of the skills that no guard holds.
func (l *Library) CloseIdle(ctx context.Context, caller agent.Caller, ids []string) error {
	return l.options.Store.WithLock(ctx, lockName, func(ctx context.Context) error {
		session, err := l.Session(ctx, agent.Caller{Session: caller.Session})
		if err != nil {
			return err
		}
		for _, id := range ids {
			if err := l.askGuards(ctx, caller.Session, session, []string{id}); err != nil {
				if !errors.As(err, new(*GuardError)) {
					slog.Warn("an idle skill stays, as its guard could not be asked", "session", caller.Session, "skill", id, "error", err)
				}
				continue
			}
			closed, err := l.options.Store.CloseIdleSkill(ctx, caller.Session, id)
			if err != nil {
				return err
			}
			if closed {
				session.stored = slices.DeleteFunc(session.stored, func(other string) bool { return other == id })
				l.audit(ctx, caller, agent.ActionDeactivate, id, agent.Wording{En: "idle", Zh: "闲置"})
			}
		}
		return nil
	})
}
