package agent

import (
	"context"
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

	outcomeUnknown = "the bot restarted while this call ran, so its outcome is unknown; check before you repeat it"
)

// runCalls runs those calls of the last reply that have no result yet, in order.
// It stops at one that must wait for an approval, and returns it.
func (r *run) runCalls(ctx context.Context) (*ToolCall, error) {
	for _, call := range unanswered(r.Current) {
		result, group, err := r.settle(ctx, call)
		if err != nil {
			return nil, err
		}
		if result == nil {
			return &call, nil
		}
		text := capResult(validText(string(result)), resultBytes(r.room))
		if err := r.record(ctx, Message{Role: RoleTool, CallID: call.ID, Text: text}); err != nil {
			return nil, err
		}
		r.emit(Event{Kind: ToolEnded, Call: call, Group: group, Text: text})
	}
	return nil, nil
}

// unanswered relies on results being recorded in the order of their calls.
func unanswered(messages []Message) []ToolCall {
	last := len(messages) - 1
	for messages[last].Role == RoleTool {
		last--
	}
	return messages[last].Calls[len(messages)-1-last:]
}

// settle returns a call's result, or nil if an admin has yet to be asked.
func (r *run) settle(ctx context.Context, call ToolCall) (result json.RawMessage, group string, err error) {
	if call.Fault != "" {
		return FailedResult("not run: " + call.Fault), "", nil
	}
	if call.ID == r.StartedCall {
		return FailedResult(outcomeUnknown), "", nil
	}
	admission, err := r.Tools.Admit(ctx, r.caller(), call)
	if err != nil || admission.Refusal != nil {
		return admission.Refusal, admission.Group, err
	}
	// Asked even if no approval is needed now: a denial outlasts a change of the rules.
	decision, err := r.Journal.Decision(ctx, call.ID)
	switch {
	case err != nil, decision == Unasked && admission.NeedsApproval:
		return nil, "", err
	case decision == Denied:
		return FailedResult("not run: an admin denied this call; do not try it another way"), admission.Group, nil
	case decision == Expired:
		return FailedResult("not run: denied, as no admin approved this call in time"), admission.Group, nil
	}
	if !admission.Repeatable {
		if err := r.Journal.StartCall(ctx, call.ID); err != nil {
			return nil, "", err
		}
	}
	r.emit(Event{Kind: ToolStarted, Call: call, Group: admission.Group})
	return admission.Run(ctx), admission.Group, nil
}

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

// isCallID admits what any store gives back unchanged, or a crash could repeat the call.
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
