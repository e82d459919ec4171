package agent

import "strings"

// Origin describes the kind of turn, such as a message or a scheduled run. The zero value is a person's message.
type Origin struct {
	// Name is the kind of turn, in the plural, as in "closed to NAME".
	Name string
	// Unattended says that nobody has just written, and so nobody waits in the chat.
	Unattended bool
	// Outsider says that the turn has no person's rights. It gets only the groups that are
	// declared open to outsiders, and nothing that the chat keeps.
	Outsider bool
	// OwnSkills says that Caller.Pinned are its only skills.
	OwnSkills bool
	// OwnHistory says that it sees none of the chat's history, and that its steps never join that.
	OwnHistory bool
	// Side says that it runs beside the chat's queue. The skills that it activates are its own.
	Side bool
}

// OutsiderSpeaker returns the speaker of a turn that another system began. No platform's user has such an id. The id is a stored
// format.
func OutsiderSpeaker(kind, name string) Speaker {
	return Speaker{ID: "@" + kind + ":" + name, Name: kind + " " + name}
}

// IsOutsider reports whether OutsiderSpeaker made the speaker.
func (s Speaker) IsOutsider() bool {
	return strings.HasPrefix(s.ID, "@") && strings.Contains(s.ID, ":")
}
