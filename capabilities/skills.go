package capabilities

import (
	"context"
	"errors"
	"io/fs"
	"slices"

	"skillgate/agent"
	"skillgate/agent/skills"
)

var errNeedsAdmin = skills.Refusal{En: "only an admin may change the catalog of skills", Zh: "只有管理员能修改技能目录"}

// Catalog returns every skill with its groups and notes, and the files that failed to load.
func (g *Gate) Catalog() skills.Catalog {
	return g.policy.Load().library.Catalog()
}

// CatalogIn is Catalog without the skills that do not exist for a session.
func (g *Gate) CatalogIn(session agent.SessionID) skills.Catalog {
	return g.policy.Load().library.Scoped(session).Catalog
}

// Skills returns the skills that the caller may use, by id, with their states.
func (g *Gate) Skills(ctx context.Context, caller agent.Caller) ([]skills.Status, error) {
	v, err := g.view(ctx, caller)
	if err != nil {
		return nil, err
	}
	var statuses []skills.Status
	for _, skill := range v.usable(v.session.Skills) {
		statuses = append(statuses, skills.Status{Skill: skill, State: v.session.State(skill.ID)})
	}
	return statuses, nil
}

// Activated returns, in order of activation, the ids of the skills that are
// switched on in the session and that the caller may use. It is never nil.
func (g *Gate) Activated(ctx context.Context, caller agent.Caller) ([]string, error) {
	v, err := g.view(ctx, caller)
	if err != nil {
		return nil, err
	}
	ids := []string{}
	for _, skill := range v.active {
		if v.session.State(skill.ID) == skills.On {
			ids = append(ids, skill.ID)
		}
	}
	return ids, nil
}

// Activate switches a skill on for the caller's session, or gives a skills.Refusal.
func (g *Gate) Activate(ctx context.Context, caller agent.Caller, id string) (err error) {
	defer g.auditRefusal(ctx, caller, agent.ActionActivate, id, &err)
	v, err := g.view(ctx, caller)
	if err != nil {
		return err
	}
	skill, found := v.session.Find(id)
	if !found {
		return skills.ErrNotFound
	}
	if denial := v.denial(slices.Concat(v.activators, skill.Groups)...); !denial.IsZero() {
		return skills.Refuse(whyNotActivated, denial)
	}
	if v.session.State(id) == skills.Off {
		if err := v.checkRoom(ctx, skill); err != nil {
			return err
		}
	}
	if err := v.library.Activate(ctx, caller, v.session, id); err != nil {
		return err
	}
	v.inviteToSignIn(ctx, skill)
	return nil
}

// inviteToSignIn asks for the accounts that a skill's groups lack. The next offer tells the model of it.
func (v view) inviteToSignIn(ctx context.Context, skill skills.Skill) {
	for _, name := range skill.Groups {
		if g := v.byName[name]; g != nil && g.Source != nil {
			if needed := v.list(ctx, g).signIn(); needed != nil {
				needed.Invite(ctx)
			}
		}
	}
}

// Deactivate switches off one skill, or skills.All. It may give a
// *skills.GuardError or a skills.Refusal. Closing needs no right.
func (g *Gate) Deactivate(ctx context.Context, caller agent.Caller, id string) (err error) {
	defer g.auditRefusal(ctx, caller, agent.ActionDeactivate, id, &err)
	return g.policy.Load().library.Deactivate(ctx, caller, id)
}

// Register adds a skill to the catalog for an admin, or gives a skills.Refusal.
func (g *Gate) Register(ctx context.Context, caller agent.Caller, entry skills.Entry) (err error) {
	defer g.auditRefusal(ctx, caller, agent.ActionRegister, entry.ID, &err)
	if !caller.Speaker.Admin && !caller.Operator {
		return errNeedsAdmin
	}
	return g.policy.Load().library.Register(ctx, caller, entry)
}

// Unregister takes a skill out of the catalog for an admin. It fails as Deactivate does.
func (g *Gate) Unregister(ctx context.Context, caller agent.Caller, id string) (err error) {
	defer g.auditRefusal(ctx, caller, agent.ActionUnregister, id, &err)
	if !caller.Speaker.Admin && !caller.Operator {
		return errNeedsAdmin
	}
	return g.policy.Load().library.Unregister(ctx, caller, id)
}

// auditRefusal, when deferred, records an error that is a refusal rather than a failure.
func (g *Gate) auditRefusal(ctx context.Context, caller agent.Caller, action agent.Action, id string, err *error) {
	refusal, refused := errors.AsType[skills.Refusal](*err)
	if guard, guarded := errors.AsType[*skills.GuardError](*err); guarded {
		refusal = skills.Refusal{En: guard.Error(), Zh: "技能仍在使用中"}
	} else if !refused {
		return
	}
	if lost := g.store.Audit(ctx, caller, agent.ActionRefuse, clip(id), refusedAction[action].With(refusal.Wording())); lost != nil {
		*err = lost
	}
}

// ReadableSkillFile reports whether a clean, slash-separated path in the skills
// folder belongs to a skill that is active for the caller, who may use it.
func (g *Gate) ReadableSkillFile(ctx context.Context, caller agent.Caller, relativePath string) (bool, error) {
	v, err := g.view(ctx, caller)
	if err != nil {
		return false, err
	}
	return fs.ValidPath(relativePath) && slices.ContainsFunc(v.active, func(s skills.Skill) bool { return s.Holds(relativePath) }), nil
}

// MayUse reports whether one group's tool may act as another group would: that
// group is open to the caller, and its access rule asks for no approval.
func (g *Gate) MayUse(ctx context.Context, caller agent.Caller, group string) (bool, error) {
	v, err := g.view(ctx, caller)
	return err == nil && v.mayUse(group), err
}

func (v view) mayUse(group string) bool {
	wanted := v.byName[group]
	return wanted != nil && (v.caller.Operator || slices.Contains(v.open(), wanted) && !wanted.access.ApproveAll && len(wanted.access.Approve) == 0)
}

// Allows reports whether a group's access rule names a person, in whatever session.
func (g *Gate) Allows(speaker agent.Speaker, group string) bool {
	wanted := g.policy.Load().byName[group]
	return wanted != nil && Access{Who: wanted.access.Who}.denial(agent.Caller{Speaker: speaker}).IsZero()
}
