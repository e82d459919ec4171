package capabilities

import (
	"context"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/agent/skills"
)

// adapt returns a skill as it is for the caller, who may or may not use the shell.
func (v view) adapt(skill skills.Skill) skills.Skill {
	if !skill.NeedsShell() {
		return skill
	}
	if groups := skill.ShellGroups(); groups != nil && v.allows(groups...) {
		if lacks := v.byName[groups[0]].Lacks; lacks != nil {
			return skill.WithShell().Lacking(slices.DeleteFunc(skill.Programs(), func(name string) bool { return !lacks(name) }))
		}
		return skill.WithShell()
	}
	return skill.WithoutShell()
}

// ActiveSkills returns the skills in force that the caller may use.
func (g *Gate) ActiveSkills(ctx context.Context, caller agent.Caller) ([]skills.Skill, error) {
	v, err := g.view(ctx, caller)
	return v.active, err
}

// NamesChat reports whether a group's access rule spells out a session's chat, as
// "tg::-100123" and "tg::-100123::*" do. A glob over chats, such as "tg::*", names none.
func (g *Gate) NamesChat(group string, session agent.SessionID) bool {
	wanted := g.policy.Load().byName[group]
	return wanted != nil && slices.ContainsFunc(wanted.access.Sessions, func(glob string) bool {
		chat, _ := agent.SessionID(glob).Chat()
		return chat != "" && !strings.ContainsAny(chat, "*?[") && Access{Sessions: []string{glob}}.coversSession(session)
	})
}
