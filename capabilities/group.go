// Package capabilities holds groups of tools, and the one gate that decides
// which of them a caller sees and may call.
package capabilities

import (
	"context"

	"skillgate/agent"
)

// Group is a set of tools that open and close together.
type Group struct {
	// Name is what cap_groups and the access section refer to.
	Name string
	// Skill is the built-in skill that opens the group. A group without one is
	// always open.
	Skill Skill
	// Tools are the group's tools, unless they come from a Source.
	Tools  []Tool
	Source Source
	// AdminsOnly holds where the access section does not say who may use the group.
	AdminsOnly bool
	// Guard, if set, is asked before the group closes for a session. A reason
	// that is not empty refuses the deactivation.
	Guard func(ctx context.Context, session agent.SessionID) (reason string, err error)
	// RefusalDetails, if set, gives the Details of the Failure with which the gate
	// turns down a call to one of the group's tools. The arguments are unchecked.
	RefusalDetails func(arguments string) any
	// Prompt, if set, adds a section to the session's system prompt, whether or
	// not the group is open.
	Prompt func(ctx context.Context, session agent.SessionID) (string, error)
}

// Skill is a group's built-in skill.
type Skill struct {
	ID string
	// Summary is in every request of every session: keep it to one short line.
	Summary  string
	Document string
}

// Source supplies tools that are known only after connecting to something.
type Source interface {
	// Owns reports, without connecting, whether a tool of this name would be the source's.
	Owns(tool string) bool
	// Tools connects if need be. The gate asks before every model call of a
	// session that has the group open, so the usual answer comes from memory,
	// with the same Schema pointers. The text of an error is shown to the model.
	Tools(ctx context.Context) ([]Tool, error)
}
