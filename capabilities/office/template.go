package office

import (
	"context"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
)

const skillsPrefix = sandbox.SkillsName + "/"

// openTemplate opens one of the chat's files, or one of an active skill's.
func (t tools) openTemplate(ctx context.Context, caller agent.Caller, path string) (*sandbox.File, error) {
	if name, inSkills := strings.CutPrefix(path, skillsPrefix); inSkills && t.OpenSkillFile != nil {
		return t.OpenSkillFile(ctx, caller, name)
	}
	return t.Sandbox.ForCaller(caller).Open(path)
}
