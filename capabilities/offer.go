package capabilities

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/agent/skills"
)

// Offer returns the caller's skills as a prompt, and its tools sorted by name.
func (g *Gate) Offer(ctx context.Context, caller agent.Caller) (agent.Offer, error) {
	v, err := g.view(ctx, caller)
	if err != nil {
		return agent.Offer{}, err
	}
	var tools []agent.ToolSpec
	openings := v.openings(ctx, v.open())
	active := v.documented(openings)
	sections := []string{v.skillsPrompt(active)}
	for _, o := range openings {
		if why := o.withheld().En; why != "" {
			sections = append(sections, "Some tools are missing: "+why+".")
			continue
		}
		for _, tool := range o.tools {
			tools = append(tools, agent.ToolSpec{Name: tool.Name, Description: tool.Description, Schema: tool.schema.encoded})
		}
	}
	slices.SortFunc(tools, func(a, b agent.ToolSpec) int { return cmp.Compare(a.Name, b.Name) })

	notes, err := v.notes(ctx)
	if err != nil {
		return agent.Offer{}, err
	}
	sections = slices.DeleteFunc(sections, func(section string) bool { return section == "" })
	offer := agent.Offer{
		Prompt: strings.Join(sections, "\n\n"), Tools: tools, Skills: v.activeSkills(active, openings), Notes: notes, Grants: v.grants(openings),
	}
	offer.ClosedCalls = v.session.ClosedCalls()
	v.offerToClose(&offer, openings)
	return offer, ctx.Err()
}

func (v view) notes(ctx context.Context) (all []agent.Note, err error) {
	for _, group := range v.groups {
		if group.Notes == nil || v.caller.Origin.Outsider {
			continue
		}
		notes, err := group.Notes(ctx, v.caller)
		if err != nil {
			return nil, fmt.Errorf("the notes of %s: %w", group.Name, err)
		}
		all = append(all, notes...)
	}
	return all, nil
}

func (v view) skillsPrompt(active []skills.Skill) string {
	if v.caller.Origin.OwnSkills {
		return v.pinnedPrompt(active)
	}
	return skills.Prompt(v.listed(), active, v.listBudget())
}

// activeSkills says what each active skill adds to an offer.
func (v view) activeSkills(active []skills.Skill, openings []opening) (shares []agent.ActiveSkill) {
	var opened []string
	for _, skill := range active {
		share := agent.ActiveSkill{ID: skill.ID, Prompt: skill.Section()}
		if v.session.State(skill.ID) == skills.On {
			share.CallID = v.session.Activation(skill.ID).CallID
		}
		for _, o := range openings {
			if !o.group.alwaysOpen() && slices.Contains(skill.Groups, o.group.Name) {
				for _, tool := range o.tools {
					if share.Tools = append(share.Tools, tool.Name); !slices.Contains(opened, tool.Name) {
						share.FirstOpens = append(share.FirstOpens, tool.Name)
					}
				}
			}
		}
		shares, opened = append(shares, share), append(opened, share.FirstOpens...)
	}
	return shares
}
