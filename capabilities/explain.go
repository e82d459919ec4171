package capabilities

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/agent/skills"
)

// ToolStatus says whether a tool is visible, and why.
type ToolStatus struct {
	// Name is "*" for the unknown tools of a server that is closed or away.
	Name        string        `json:"name"`
	Group       string        `json:"group"`
	Description string        `json:"description"`
	Visible     bool          `json:"visible"`
	Why         agent.Wording `json:"why"`
	// OutOfScope is set, to a skill's id, if the tool is closed because that skill does not exist for the session.
	OutOfScope string `json:"-"`
}

// SkillStatus says what a caller can do with a skill.
type SkillStatus struct {
	ID    string
	State skills.State
	// Why is set if the caller can neither use the skill nor switch it on.
	Why agent.Wording
	// OutOfScope is set if the reason is that the skill does not exist for the session.
	OutOfScope bool
}

// ExplainSkills lists the session's own skills and every skill of the catalog, as the caller would find it.
func (g *Gate) ExplainSkills(ctx context.Context, caller agent.Caller) (statuses []SkillStatus, err error) {
	v, err := g.view(ctx, caller)
	if err != nil {
		return nil, err
	}
	for _, skill := range v.session.Skills {
		if skill.Own() {
			statuses = append(statuses, v.explainSkill(skill))
		}
	}
	for _, skill := range v.library.Catalog().Skills {
		if inForce, _ := v.session.Find(skill.ID); !inForce.Own() {
			statuses = append(statuses, v.explainSkill(skill))
		}
	}
	return statuses, nil
}

func (v view) explainSkill(skill skills.Skill) SkillStatus {
	status := SkillStatus{ID: skill.ID, State: v.session.State(skill.ID), Why: v.denial(skill.Groups...)}
	if _, inScope := v.session.Find(skill.ID); !inScope {
		status.Why, status.OutOfScope = whyOutOfScope.With(skill.ID), true
	} else if status.Why.IsZero() && status.State == skills.Off {
		status.Why = v.denial(v.activators...)
	}
	return status
}

// explainClosed is whyClosed for an operator, who may be told of skills that the model must not hear of.
func (v view) explainClosed(g *group) ToolStatus {
	status := ToolStatus{Group: g.Name, Why: v.whyClosed(g)}
	if !v.allows(g.Name) || v.caller.Origin.OwnSkills {
		return status
	}
	var blocked SkillStatus
	for _, skill := range v.library.Catalog().Skills {
		if !slices.Contains(skill.Groups, g.Name) {
			continue
		}
		opener := v.explainSkill(skill)
		if opener.Why.IsZero() {
			return status
		}
		if blocked.ID == "" || skill.ID == g.Skill.ID {
			blocked = opener
		}
	}
	switch {
	case blocked.OutOfScope:
		status.Why, status.OutOfScope = blocked.Why, blocked.ID
	case blocked.ID != "":
		status.Why = bothReasons.With(whySkillWouldOpen.With(blocked.ID), blocked.Why)
	}
	return status
}

// Explain lists every tool, by group and name, as the caller's model would find
// it. An Operator caller stands for whoever the access rules name. Only the
// sources that are open are contacted.
func (g *Gate) Explain(ctx context.Context, caller agent.Caller) ([]ToolStatus, error) {
	v, err := g.view(ctx, caller)
	if err != nil {
		return nil, err
	}
	openings := v.openings(ctx, v.open())
	statuses := []ToolStatus{}
	for _, group := range v.groups {
		tools := group.Tools
		status := v.explainClosed(group)
		if i := slices.IndexFunc(openings, func(o opening) bool { return o.group == group }); i >= 0 {
			status = ToolStatus{Group: group.Name, Why: openings[i].withheld()}
			status.Visible = status.Why.IsZero()
			if failure := openings[i].failure; failure != nil && openings[i].signIn() == nil {
				status.Why = withCause.With(status.Why, failure)
			}
			if group.Source != nil {
				for _, tool := range openings[i].tools {
					tools = append(tools, tool.Tool)
				}
			}
		}
		if group.Source != nil && len(tools) == 0 {
			tools = []Tool{{Name: "*", Description: group.Skill.Summary}}
		}
		for _, tool := range tools {
			statuses = append(statuses, v.explain(group, tool, status))
		}
	}
	slices.SortFunc(statuses, func(a, b ToolStatus) int { return cmp.Or(cmp.Compare(a.Group, b.Group), cmp.Compare(a.Name, b.Name)) })
	return statuses, nil
}

// explain fills a group's status in for one of its tools.
func (v view) explain(g *group, tool Tool, status ToolStatus) ToolStatus {
	status.Name, status.Description = tool.Name, tool.Description
	if tool.OperatorOnly {
		status.Visible, status.Why, status.OutOfScope = false, whyOperatorOnly.With(), ""
		return status
	}
	if status.Visible {
		status.Why = v.whyOpen(g)
	} else if tool.ReadsSkillFiles != nil && slices.Contains(v.open(), g.skillReader) {
		status.Visible, status.Why, status.OutOfScope = true, whyOnlySkillFiles.With(), ""
	}
	if who := strings.Join(g.access.Who, ", "); who == admins {
		status.Why = bothReasons.With(status.Why, whyForAdmins.With())
	} else if !g.access.names(everyone) {
		status.Why = bothReasons.With(status.Why, whyForWhom.With(who))
	}
	if g.access.needsApproval(tool) {
		status.Why = bothReasons.With(status.Why, whyNeedsApproval.With())
	}
	return status
}

func (v view) whyOpen(g *group) agent.Wording {
	for _, skill := range v.active {
		if !g.alwaysOpen() && slices.Contains(skill.Groups, g.Name) {
			return whyOpenedBySkill.With(skill.ID)
		}
	}
	if g.OpensFor != 0 {
		return whyNotNeeded.With()
	}
	return whyAlwaysOpen.With()
}
