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
	// OpensFor keeps a group without a skill closed until the model has a use for it.
	OpensFor Need
	// Opens names other groups that the skill opens too.
	Opens []string
	// Tools are the group's tools, unless they come from a Source.
	Tools  []Tool
	Source Source
	// NarrowedBy is the config's key that picks some of a Source's tools. It is named when they do not fit.
	NarrowedBy string
	// AdminsOnly holds where the access section does not say who may use the group.
	AdminsOnly bool
	// Platform, if set, is the only one whose chats are offered the group.
	Platform agent.Platform
	// UsesPersonsAccount marks a group that acts with the speaker's own account at another service. A turn without a person as its
	// speaker cannot use it.
	UsesPersonsAccount bool
	// OpenToOutsiders lets a turn that another system began use the group, where the operator lists its skill. Leave it out if that
	// system's text could then read or change what a chat keeps.
	OpenToOutsiders bool
	// ActivatesSkills makes the group's access rule decide who may activate skills by any means, such as a button.
	ActivatesSkills bool
	// StandsFor lists, in lower case, the names of other agents' tools. A skill whose allowed-tools has one of them opens this group.
	StandsFor []string
	// ProgramGuide, if set, makes this the group that runs skills' programs, and tells the model how. {skill} is the skill's id.
	ProgramGuide string
	// Lacks, for the group that runs skills' programs, reports whether one is missing. It is asked for every prompt.
	Lacks func(program string) bool
	// Guard, if set, is asked before the group closes for a session. A reason
	// that is not empty refuses the deactivation.
	Guard func(ctx context.Context, session agent.SessionID) (reason string, err error)
	// RefusalDetails, if set, gives the Details of the Failure with which the gate
	// turns down a call to one of the group's tools. The arguments are unchecked.
	RefusalDetails func(arguments string) any
	// Notes, if set, gives the caller's lasting facts, whether or not the group is open.
	// They may grow and differ by speaker without breaking a provider's cache.
	Notes func(ctx context.Context, caller agent.Caller) ([]agent.Note, error)
}

// Need is a condition under which a group opens by itself.
type Need int

// The needs. The zero value is none.
const (
	// ShrunkResults is a conversation in which something has shrunk.
	ShrunkResults Need = iota + 1
	// LongSkillList is a list of skills that is over its budget.
	LongSkillList
)

// Skill is a group's built-in skill.
type Skill struct {
	ID string
	// Summary is in every request of every session: keep it to one short line.
	Summary  string
	Document string
	// Chinese is Summary for people who read that language. It may be left out, and no model is sent it.
	Chinese string
}

// Source supplies tools that are known only after connecting to something.
type Source interface {
	// Owns reports, without connecting, whether a tool of this name would be the source's.
	Owns(tool string) bool
	// List connects if need be. The gate asks before every model call of a
	// session that has the group open, so the usual answer comes from memory,
	// with the same Schema pointers. The text of an error is shown to the model.
	// It fails with a *SignInError if the caller must connect an account first.
	List(ctx context.Context, caller agent.Caller) (Listing, error)
}

// Listing is what a source has for one caller.
type Listing struct {
	Tools []Tool
	// Instructions, if any, join the document of the skill that opened the group.
	Instructions string
}

// SignInError says that a source has no tools for a caller until an account is connected.
type SignInError struct {
	// Message tells the model so.
	Message string
	// Invite asks the person to sign in, and words the outcome for the model. The gate
	// calls it when the skill is activated or a tool is called, and not for a mere offer.
	Invite func(ctx context.Context) string
}

func (e *SignInError) Error() string { return e.Message }
