package capabilities

import (
	"context"
	"slices"

	"skillgate/agent"
	"skillgate/agent/skills"
)

// PreviewSkill returns the skill that the folder id in dir would be. It gives a skills.Refusal if that would not load.
func (g *Gate) PreviewSkill(dir, id string) (skills.Skill, error) {
	return g.policy.Load().library.Preview(dir, id)
}

// CheckDraft gives a skills.Refusal unless the caller could activate a skill that is not yet in
// the catalog, and could open each of its groups with a skill that is.
func (g *Gate) CheckDraft(ctx context.Context, caller agent.Caller, draft skills.Skill) error {
	v, err := g.view(ctx, caller)
	if err != nil {
		return err
	}
	opened := skills.Catalog{Skills: v.usable(slices.DeleteFunc(slices.Clone(v.session.Skills), skills.Skill.Own))}.Groups()
	for _, name := range draft.Groups {
		if !slices.Contains(opened, name) || !slices.Contains(v.session.Groups(), name) {
			slices.Sort(opened)
			return skills.Refuse(whyNoWidening, name, opened)
		}
	}
	v.active = nil
	return v.checkRoom(ctx, draft)
}

// CouldOpen reports whether the caller has a skill that opens a group, active or not, and its access rule asks for no approval.
func (g *Gate) CouldOpen(ctx context.Context, caller agent.Caller, group string) (bool, error) {
	v, err := g.view(ctx, caller)
	wanted := g.policy.Load().byName[group]
	if err != nil || wanted == nil {
		return false, err
	}
	return !wanted.access.ApproveAll && slices.Contains(skills.Catalog{Skills: v.usable(v.session.Skills)}.Groups(), group), nil
}
