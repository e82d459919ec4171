package agent

// EventKind says what a turn just did.
type EventKind int

// The kinds of event.
const (
	// TextGrew carries all the text of the reply being written.
	TextGrew EventKind = iota + 1
	// ToolStarted carries the Call that is about to run.
	ToolStarted
	// ToolEnded carries the Call and, as Text, its result. A refused call ends
	// without having started.
	ToolEnded
	// TokensSpent carries the Usage of one model call.
	TokensSpent
	// ToolProgressed carries a running Call and, as Text, how far it says it has got.
	ToolProgressed
)

// Event is a turn's progress. It never holds reasoning text.
type Event struct {
	Kind  EventKind
	Text  string
	Call  ToolCall
	Group string
	Usage Usage
	// Outside is set with TextGrew if the model has read outside text.
	Outside bool
}
