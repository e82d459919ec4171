package capabilities

import (
	"slices"

	"skillgate/agent/skills"
)

// forSkillFiles returns the part of a group that reads the files of active skills, or nil.
func forSkillFiles(whole *group) *group {
	part := &group{Group: whole.Group, access: whole.access}
	part.Tools = nil
	for _, tool := range whole.Tools {
		if tool.ReadsSkillFiles != nil {
			tool.Description += " For now, only under @skills/: this chat's own files need the skill " + whole.Skill.ID + "."
			part.Tools = append(part.Tools, tool)
		}
	}
	if len(part.Tools) == 0 {
		return nil
	}
	return part
}

// withSkillReaders adds that part of each group that is closed, if an active skill has files to read.
func (v view) withSkillReaders(open []*group) []*group {
	if !slices.ContainsFunc(v.active, skills.Skill.HasFiles) {
		return open
	}
	for _, g := range v.groups {
		if g.skillReader != nil && !slices.Contains(open, g) && v.allows(g.Name) {
			open = append(open, g.skillReader)
		}
	}
	return open
}

// onlyForSkillFiles reports whether the caller has no more of a group than that part.
func (v view) onlyForSkillFiles(g *group) bool {
	return g.skillReader != nil && !v.caller.Operator && slices.Contains(v.open(), g.skillReader)
}
