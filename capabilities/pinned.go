package capabilities

import (
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"skillgate/agent"
	"skillgate/agent/skills"
)

// Pinning is a caller to whom the config gives a fixed list of skills.
type Pinning struct {
	// Subject starts the error, and is followed by "cannot have".
	Subject string
	Caller  agent.Caller
}

// checkPinnings refuses each listed skill that its turns would not get.
func (p *policy) checkPinnings(pinnings []Pinning) error {
	var faults []error
	for _, pinning := range pinnings {
		v := view{policy: p, caller: pinning.Caller, session: p.library.Scoped(pinning.Caller.ChatSession())}
		for _, id := range v.caller.Pinned {
			if why := v.whyNotPinned(id); why != "" {
				faults = append(faults, fmt.Errorf("%s cannot have %s: %s", pinning.Subject, id, why))
			}
		}
	}
	return errors.Join(faults...)
}

// whyNotPinned is empty for a skill that the caller may use.
func (v view) whyNotPinned(id string) string {
	skill, found := v.session.Find(id)
	if !found {
		return "there is no such skill in its chat"
	}
	return v.denial(skill.Groups...).En
}

// pinnedPrompt holds the documents of a turn's own skills, and no list of others. A listed skill is
// missing if its file has changed since the config was checked; the model and the log are told.
func (v view) pinnedPrompt(active []skills.Skill) string {
	var sections []string
	for _, skill := range active {
		sections = append(sections, skill.Section())
	}
	for _, id := range v.caller.Pinned {
		if why := v.whyNotPinned(id); why != "" {
			slog.Warn("a turn goes without one of its skills", "session", v.caller.Session, "skill", id, "reason", why)
			sections = append(sections, fmt.Sprintf("The skill %s is missing: %s.", id, why))
		}
	}
	return strings.Join(sections, "\n\n")
}
