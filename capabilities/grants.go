package capabilities

import (
	"slices"

	"skillgate/agent"
	"skillgate/agent/skills"
)

// grants says what each skill in force gives the caller, and why. A skill that the caller may not use is listed too.
func (v view) grants(openings []opening) (grants []agent.Grant) {
	for _, skill := range v.session.Active() {
		grant := agent.Grant{Skill: skill.ID, Reason: grantReason(v.session.State(skill.ID))}
		grant.Withhold(v.denial(skill.Groups...))
		denied := grant.Withheld != ""
		for _, o := range openings {
			switch {
			case denied || o.group.alwaysOpen() || !slices.Contains(skill.Groups, o.group.Name):
			case !o.withheld().IsZero():
				grant.Withhold(o.withheld())
			default:
				for _, tool := range o.tools {
					grant.Tools = append(grant.Tools, tool.Name)
				}
			}
		}
		grants = append(grants, grant)
	}
	return grants
}

func grantReason(state skills.State) agent.GrantReason {
	switch state {
	case skills.Always:
		return agent.GrantAlways
	case skills.On:
		return agent.GrantActivated
	}
	return agent.GrantPinned
}
