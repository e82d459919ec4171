package agent

import (
	"slices"
	"strings"
)

const (
	noAnswer = "[This request ended without an answer.]"
	noResult = "the turn ended before this call had a result; it may or may not have run"
)

// wellFormed returns the history as every provider accepts it, whatever a stop,
// a failure or a crash left behind: users and the assistant take turns, and each
// call is followed by its one result. Appending to its input only appends to its
// output, so providers' caches hold.
func wellFormed(history []Message) []Message {
	out := make([]Message, 0, len(history))
	assistantIsNext := func() bool { return len(out) > 0 && out[len(out)-1].Role != RoleAssistant }
	for i, message := range history {
		blank := strings.TrimSpace(message.Text) == ""
		switch {
		case message.Role == RoleUser && !blank:
			if assistantIsNext() {
				out = append(out, Message{Role: RoleAssistant, Text: noAnswer})
			}
			out = append(out, message)
		case message.Role == RoleAssistant && assistantIsNext() && (!blank || len(message.Calls) > 0):
			out = append(out, message)
			for _, call := range message.Calls {
				out = append(out, resultOf(call, history[i+1:]))
			}
		}
	}
	return out
}

func resultOf(call ToolCall, following []Message) Message {
	i := slices.IndexFunc(following, func(m Message) bool { return m.Role != RoleTool || m.CallID == call.ID })
	if i >= 0 && following[i].Role == RoleTool {
		return following[i]
	}
	return Message{Role: RoleTool, CallID: call.ID, Text: string(FailedResult(noResult))}
}
