package agent

// Consent says why a call needs a press by the person who asked for it.
type Consent struct {
	Reason ConsentReason `json:"reason"`
	// Hosts are the true hosts, in ASCII, that the call would reach.
	Hosts []string `json:"hosts,omitempty"`
	// Service is the tool's group or server, which tells the person where the call acts.
	Service string `json:"service,omitempty"`
}

// ConsentReason is why a call asks. Its values are stored.
type ConsentReason string

// The reasons to ask.
const (
	// UnknownAddress is an address that no person named.
	UnknownAddress ConsentReason = "unknown_address"
	// ManyLinks is a turn that follows so many links from outside text that the choice among them could carry data.
	ManyLinks ConsentReason = "many_links"
	// ActsElsewhere is a change outside the chat.
	ActsElsewhere ConsentReason = "acts_elsewhere"
	// OwnAccount is a use of the speaker's own account in a group, which will read the answer.
	OwnAccount ConsentReason = "own_account"
	// NoUndo is a change to files that the trash cannot hold, or in a folder that chats share.
	NoUndo ConsentReason = "no_undo"
)
