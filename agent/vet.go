package agent

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"strings"
)

const (
	maxCallsPerReply = 32
	maxToolName      = 64
	// callIDLength suits the strictest provider.
	callIDLength = 9
	maxCallID    = 2000
)

// vetCalls makes a reply's calls fit to be stored and sent back to any provider,
// and marks those that must not run.
func vetCalls(reply Reply, history []Message) []ToolCall {
	taken := map[string]bool{}
	for _, message := range history {
		for _, call := range message.Calls {
			taken[call.ID] = true
		}
	}
	calls := reply.Calls[:min(len(reply.Calls), maxCallsPerReply+1)]
	for i := range calls {
		call := &calls[i]
		for taken[call.ID] || !isCallID(call.ID) {
			call.ID = rand.Text()[:callIDLength]
		}
		taken[call.ID] = true
		vetCall(call)
		if reply.Cut {
			call.Fault = "your reply was cut off by the output limit; send less at a time"
		} else if i == maxCallsPerReply {
			call.Fault = fmt.Sprintf("a reply may hold %d calls; this one and all after it were dropped", maxCallsPerReply)
		}
	}
	return calls
}

func vetCall(call *ToolCall) {
	arguments := strings.TrimSpace(call.Arguments)
	switch {
	case arguments == "" || arguments == "null":
		call.Arguments = "{}"
	case arguments[0] != '{' || !json.Valid([]byte(arguments)):
		call.Fault = "the arguments were not one valid JSON object: " + clip(arguments, 200)
		call.Arguments = "{}"
	}
	if !isToolName(call.Name) {
		call.Fault = fmt.Sprintf("there is no tool named %q", clip(call.Name, 2*maxToolName))
		call.Name = "invalid_tool_name"
	}
}

// isCallID accepts only ids that both stores keep unchanged. With any other, a crash could repeat the call.
func isCallID(id string) bool {
	return id != "" && len(id) <= maxCallID && !strings.ContainsFunc(id, func(c rune) bool { return c < ' ' || c > '~' })
}

func isToolName(name string) bool {
	for i, c := range name {
		letter := 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z'
		if mayFollow := '0' <= c && c <= '9' || c == '_' || c == '-'; !letter && (i == 0 || !mayFollow) {
			return false
		}
	}
	return name != "" && len(name) <= maxToolName
}
