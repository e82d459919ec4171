package feature

import (
	"context"
	"errors"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
)

// OpenSkillFile opens a file of a skill that is active for the caller, by its path below @skills/.
func (h *Host) OpenSkillFile(ctx context.Context, caller agent.Caller, name string) (*sandbox.File, error) {
	root, err := h.Sandbox.SkillsForCaller(h.Config.Skills.Dir, caller)
	if err != nil {
		return nil, err
	}
	if own := h.Sandbox.OwnSkills(caller.Session, name); own != nil {
		root = own
	}
	place, err := root.Resolve(name)
	if err != nil {
		return nil, err
	}
	for _, reached := range []string{place.Name, place.Target} {
		if readable, _ := h.Gate.ReadableSkillFile(ctx, caller, reached); !readable { // a failure of the store opens nothing
			return nil, errors.New("under @skills/ only the files of this chat's active skills can be read: activate the skill first")
		}
	}
	return root.Open(name)
}
