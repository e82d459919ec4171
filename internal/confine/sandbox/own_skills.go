package sandbox

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillgate/agent"
)

const ownSkillsName = "skills"

// OwnSkillsDir is the folder of the skills that exist for one session alone. It lies with the session's state,
// so no tool writes there, and Remove deletes it. It is "" without a StateDir, and need not exist.
func (s *Sandbox) OwnSkillsDir(session agent.SessionID) string {
	if s.options.StateDir == "" {
		return ""
	}
	return filepath.Join(s.stateDir(session), ownSkillsName)
}

// OwnSkills returns a root on OwnSkillsDir, to read from, if a path in the skills folder begins with the id
// of one of the session's own skills. Otherwise it returns nil. The caller decides who may have it.
func (s *Sandbox) OwnSkills(session agent.SessionID, path string) *Root {
	id, _, _ := strings.Cut(filepath.Clean(path), "/")
	if s.options.StateDir == "" || id == "" || id[0] == '.' {
		return nil
	}
	state, stateErr := filepath.Abs(s.options.StateDir)
	dir := filepath.Join(state, FolderName(session), ownSkillsName)
	if _, err := os.Lstat(filepath.Join(dir, id)); err != nil || stateErr != nil {
		return nil
	}
	others := slices.DeleteFunc(slices.Clone(*s.forbidden.Load()), func(place string) bool { return anyCovers([]string{place}, state) })
	return &Root{box: s, session: session, dir: dir, shared: true, inSkills: true, forbidden: others}
}
