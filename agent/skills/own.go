package skills

import (
	"os"
	"slices"
	"strings"

	"skillgate/agent"
)

// Own reports whether the skill is one session's own. Its Folder then lies in that session's Options.OwnDir.
func (s Skill) Own() bool { return s.own }

// withOwn adds a session's own skills to its part of the catalog, each in place of a folder of the same id. An own skill is left out
// if it names a group that no skill of that part opens.
func (l *Library) withOwn(scoped Catalog, session agent.SessionID) Catalog {
	own := l.ownSkills(session)
	if len(own) == 0 {
		return scoped
	}
	whole, opened := l.Catalog(), scoped.Groups()
	isClosed := func(group string) bool { return !slices.Contains(opened, group) }
	all := make([]Skill, 0, len(own)+len(scoped.Skills))
	for _, skill := range own {
		shared, taken := whole.Find(skill.ID)
		_, inScope := scoped.Find(skill.ID)
		if skill = l.resolve(skill); taken && (!inScope || shared.Origin != FromFolder) || slices.ContainsFunc(skill.Groups, isClosed) {
			continue
		}
		if isClosed(skill.shell.Group) {
			skill.shell = Shell{}
		}
		skill.own = true
		all = append(all, skill)
	}
	all = append(all, scoped.Skills...)
	slices.SortStableFunc(all, func(a, b Skill) int { return strings.Compare(a.ID, b.ID) })
	scoped.Skills = slices.CompactFunc(all, func(a, b Skill) bool { return a.ID == b.ID })
	return scoped
}

// ownSkills returns the skills that exist for one session alone. For a session that has none it costs one stat, and keeps nothing in
// memory.
func (l *Library) ownSkills(session agent.SessionID) []Skill {
	if l.options.OwnDir == nil {
		return nil
	}
	dir := l.options.OwnDir(session)
	if _, err := os.Stat(dir); err != nil {
		l.ownFolders.Delete(session)
		return nil
	}
	folder, _ := l.ownFolders.LoadOrStore(session, NewFolder(dir))
	return folder.(*Folder).current().skills
}

// Groups returns those that some skill of the catalog opens.
func (c Catalog) Groups() (groups []string) {
	for _, skill := range c.Skills {
		groups = appendNew(groups, skill.Groups...)
	}
	return groups
}
