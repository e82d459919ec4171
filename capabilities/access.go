package capabilities

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"skillgate/agent"
)

const (
	everyone = "everyone"
	admins   = "admins"
)

// Access says who may use a group, where, and which calls wait for an admin.
type Access struct {
	// Who holds "everyone", "admins" or user ids. Empty leaves it to the group.
	Who []string
	// Sessions holds globs of session ids. Empty is every session.
	Sessions []string
	// ApproveAll holds every call for approval, and Approve those of the named tools.
	ApproveAll bool
	Approve    []string
	// After outside text, each tool's Effect decides whether it asks its speaker. With
	// ConfirmNone none does, and with Confirm exactly the named ones do.
	ConfirmNone bool
	Confirm     []string
}

func (a Access) check() error {
	for _, glob := range a.Sessions {
		if _, err := path.Match(glob, ""); err != nil {
			return fmt.Errorf("sessions: %q is not a glob such as \"PLATFORM::*\"", glob)
		}
	}
	return nil
}

// denial returns why the rule refuses a caller, as the end of "the group is …". It is zero for a caller who is allowed.
func (a Access) denial(caller agent.Caller) agent.Wording {
	switch {
	case !a.coversSession(caller.ChatSession()):
		return agent.Wording(whyNotInSession)
	case caller.Operator || a.names(everyone) || a.names("*"):
		return agent.Wording{}
	case caller.Speaker.Admin && a.names(admins):
		return agent.Wording{}
	case caller.Speaker.ID != "" && caller.Speaker.ID != admins && slices.Contains(a.Who, caller.Speaker.ID):
		return agent.Wording{}
	case a.names(admins):
		return agent.Wording(whyOnlyAdmins)
	}
	return agent.Wording(whyNotForPerson)
}

func (a Access) names(word string) bool {
	return slices.ContainsFunc(a.Who, func(who string) bool { return strings.EqualFold(who, word) })
}

func (a Access) coversSession(session agent.SessionID) bool {
	return len(a.Sessions) == 0 || slices.ContainsFunc(a.Sessions, func(glob string) bool {
		matched, _ := path.Match(glob, string(session)) // check has seen the glob
		return matched
	})
}

func (a Access) needsApproval(tool Tool) bool {
	return a.ApproveAll || slices.ContainsFunc(a.Approve, tool.hasName)
}

// confirms reports whether a tool may ask its speaker.
func (a Access) confirms(tool Tool) bool {
	return !a.ConfirmNone && (len(a.Confirm) == 0 || slices.ContainsFunc(a.Confirm, tool.hasName))
}

// unmatched warns of the names in a group's rule that none of its tools has.
func (a Access) unmatched(group string, tools []Tool) (warnings []string) {
	check := func(key string, names []string) {
		for _, name := range names {
			if !hasTool(tools, name) {
				warnings = append(warnings, fmt.Sprintf("access.%s.%s: the group has no tool %s", group, key, name))
			}
		}
	}
	check("approve", a.Approve)
	check("confirm", a.Confirm)
	return warnings
}

// hasName also takes the prefixed name that a built-in tool had in an earlier release, so that no rule stops covering it.
func (t Tool) hasName(name string) bool {
	return name == t.Name || name == "cap_"+t.Name || name == "_"+t.Name || slices.Contains(t.Aliases, name)
}

// denial completes "the group is …" for a caller who may not use it, and is zero for any other.
func (g *group) denial(caller agent.Caller) agent.Wording {
	switch {
	case caller.Origin.Outsider && !g.OpenToOutsiders:
		return whyClosedTo.With(caller.Origin.Name)
	case caller.Origin.Outsider && g.UsesPersonsAccount:
		return whyNeedsPerson.With(caller.Origin.Name)
	case g.Platform != "" && g.Platform != caller.ChatSession().Platform() && !caller.Operator:
		return whyOnlyOnPlatform.With(g.Platform)
	}
	return g.access.denial(caller)
}
