package agent

import (
	"slices"
	"sync"
)

// Source says where a tool's result came from. Its JSON is a stored format.
type Source struct {
	// Group is the tool's group. It is empty if that was no longer known when an older release's result was marked.
	Group string `json:"group,omitempty"`
	// Person made the call. It is a platform and an id, such as "tg:42".
	Person string `json:"person,omitempty"`
	// OwnAccount is set if the call acted with that person's own account.
	OwnAccount bool `json:"own_account,omitempty"`
}

// Screen keeps some results from some speakers.
type Screen interface {
	// SourceOf returns the source of the result that a caller gets from a tool.
	SourceOf(caller Caller, tool string) Source
	// MaySee reports whether a caller may be shown what came from a source.
	MaySee(caller Caller, source Source) bool
}

// VisibleTo reports whether a caller may be shown all of a stored message.
func (m Message) VisibleTo(screen Screen, caller Caller) bool {
	hidden := func(source Source) bool { return source != (Source{}) && !screen.MaySee(caller, source) }
	return !hidden(m.Source) && !slices.ContainsFunc(m.DrawsOn, hidden)
}

// Anyone returns a caller who has only the rights that all in the same chat have.
func (c Caller) Anyone() Caller {
	return Caller{Session: c.Session, AnswersIn: c.AnswersIn, Origin: c.Origin}
}

// SoleReader reports whether no other speaker's turn reads the history that the caller's turn writes.
// A turn of the operator's in someone's private chat has that person as a second reader.
// A side turn counts as any other of its chat, whose files it shares.
func (c Caller) SoleReader() bool {
	return c.Origin.OwnHistory && !c.Origin.Side || c.OneToOne && (c.Speaker.ID != OperatorID || c.OperatorsChat)
}

// Reach decides which restricted files one call may open, and records those that it did. A file is restricted if a tool that not
// everyone in the chat may use saved it. The zero value allows none of them.
type Reach struct {
	// Restricted is the call's own source, unless everyone in the chat may see that.
	Restricted Source
	// MaySee reports whether the caller may open the files of a source.
	MaySee func(Source) bool

	mu     sync.Mutex
	opened []Source
}

// Open reports whether the call may open the files of a source. If so, its result draws on that source.
func (r *Reach) Open(source Source) bool {
	if r.MaySee == nil || !r.MaySee(source) {
		return false
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	r.opened = withSources(r.opened, source)
	return true
}

// Opened returns the sources that Open has allowed.
func (r *Reach) Opened() []Source {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.opened)
}

// withSources adds to a set of sources.
func withSources(set []Source, more ...Source) []Source {
	for _, source := range more {
		if source != (Source{}) && !slices.Contains(set, source) {
			set = append(slices.Clip(set), source)
		}
	}
	return set
}
