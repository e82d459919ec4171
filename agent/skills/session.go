package skills

import (
	"context"
	"slices"

	"skillgate/agent"
)

// State says whether a skill is active in a session.
type State string

// The states.
const (
	Off    State = "off"
	On     State = "on"
	Always State = "always"
)

// Status is a skill and its state in one session.
type Status struct {
	Skill
	State State `json:"state"`
}

// Session is the catalog and one session's activations at one moment.
type Session struct {
	Catalog
	always []string
	// stored may name skills that have left the catalog. They count again if
	// they come back, so a file that is broken for a minute costs nothing.
	stored []string
	pinned []string
	// activations are those of stored, and of the skills that were closed as idle.
	activations []agent.Activation
}

// Scope is what a session has of the catalog. The zero value is all of it.
type Scope struct {
	// Has, if set, says which skills exist for the session.
	Has func(id string) bool
	// AlwaysActive adds to Options.AlwaysActive.
	AlwaysActive []string
}

// Scoped returns a session's part of the catalog, with no activations.
func (l *Library) Scoped(ids ...agent.SessionID) Session {
	session := Session{Catalog: l.Catalog(), always: l.options.AlwaysActive}
	if l.options.Scope == nil {
		return session
	}
	scope := l.options.Scope(ids...)
	session.always = append(slices.Clip(session.always), scope.AlwaysActive...)
	if scope.Has != nil {
		session.Skills = slices.DeleteFunc(slices.Clone(session.Skills), func(s Skill) bool { return !scope.Has(s.ID) })
	}
	return session
}

// Session reads the caller's activations, and takes its pinned skills as active too.
// A turn with its own skills has those alone.
func (l *Library) Session(ctx context.Context, caller agent.Caller) (Session, error) {
	ids := []agent.SessionID{caller.ChatSession()}
	var err error
	if l.options.Aliases != nil {
		if ids, err = l.options.Aliases(ctx, ids[0]); err != nil {
			return Session{}, err
		}
	}
	session := l.Scoped(ids...)
	if !caller.Origin.Outsider {
		session.Catalog = l.withOwn(session.Catalog, caller.Session)
	}
	if session.pinned = caller.Pinned; caller.Origin.OwnSkills {
		session.always = nil
		return session, nil
	}
	session.activations, err = l.activations(ctx, caller)
	for _, activation := range session.activations {
		if !activation.Closed {
			session.stored = append(session.stored, activation.SkillID)
		}
	}
	return session, err
}

// State gives the session's own state of a skill, which pinning does not change.
func (s Session) State(id string) State {
	switch {
	case slices.Contains(s.always, id):
		return Always
	case slices.Contains(s.stored, id):
		return On
	}
	return Off
}

// Active returns the skills in force: the always active, then the session's
// own in order of activation, then the pinned.
func (s Session) Active() []Skill {
	var active []Skill
	for _, id := range appendNew(nil, slices.Concat(s.always, s.stored, s.pinned)...) {
		if skill, found := s.Find(id); found {
			active = append(active, skill)
		}
	}
	return active
}

// Activate switches on a skill that the caller is known to be allowed. One that is already on counts as used.
func (l *Library) Activate(ctx context.Context, caller agent.Caller, session Session, id string) error {
	if session.State(id) == Always {
		return nil
	}
	if caller.Origin.Side {
		return l.activateForTurn(ctx, caller, id)
	}
	if err := l.options.Store.ActivateSkill(ctx, caller.Session, id, caller.CallID); err != nil {
		return err
	}
	if session.State(id) == Off {
		l.audit(ctx, caller, agent.ActionActivate, id, agent.Wording{})
	}
	return nil
}

// Deactivate switches off one skill, or All. If any guard refuses, nothing changes.
func (l *Library) Deactivate(ctx context.Context, caller agent.Caller, id string) error {
	if caller.Origin.Side {
		return l.deactivateForTurn(ctx, caller, id)
	}
	return l.options.Store.WithLock(ctx, lockName, func(ctx context.Context) error {
		session, err := l.Session(ctx, agent.Caller{Session: caller.Session})
		if err != nil {
			return err
		}
		leaving, err := session.leaving(id)
		if err != nil || len(leaving) == 0 {
			return err
		}
		if err := l.askGuards(ctx, caller.Session, session, leaving); err != nil {
			return err
		}
		if err := l.options.Store.DeactivateSkills(ctx, caller.Session, leaving...); err != nil {
			return err
		}
		for _, id := range leaving {
			if !session.Activation(id).Closed {
				l.audit(ctx, caller, agent.ActionDeactivate, id, agent.Wording{})
			}
		}
		return nil
	})
}

// leaving returns the stored ids that a deactivation would remove, with those that were closed as idle.
func (s Session) leaving(id string) ([]string, error) {
	_, found := s.Find(id)
	switch {
	case id == All:
		return Session{activations: s.activations}.Remembered(), nil
	case !found:
		return nil, ErrNotFound
	case s.State(id) == Always:
		return nil, errAlwaysActive
	case s.State(id) == Off && !s.Activation(id).Closed:
		return nil, nil
	}
	return []string{id}, nil
}

// askGuards asks the guard of each group that no remaining skill would keep open.
func (l *Library) askGuards(ctx context.Context, id agent.SessionID, session Session, leaving []string) error {
	remaining := session
	remaining.stored = slices.DeleteFunc(slices.Clone(session.stored), func(id string) bool { return slices.Contains(leaving, id) })
	var settled []string
	for _, skill := range remaining.Active() {
		settled = append(settled, skill.Groups...)
	}
	for _, skill := range session.Active() {
		for _, group := range skill.Groups {
			guard := l.options.Groups[group]
			if guard == nil || slices.Contains(settled, group) {
				continue
			}
			settled = append(settled, group)
			reason, err := guard(ctx, id)
			if err != nil {
				return err
			}
			if reason != "" {
				return &GuardError{SkillID: skill.ID, Reason: reason}
			}
		}
	}
	return nil
}
