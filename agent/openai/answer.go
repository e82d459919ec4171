package openai

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"skillgate/agent"
)

// answer adds the chunks of a chat completion up to a reply.
type answer struct {
	onText func(string)

	begun    bool
	size     int
	text     visibleText
	thoughts thoughts
	calls    []*call
	finish   string
	usage    usage
	// fingerprint names the server's software.
	fingerprint string
}

type call struct {
	index           *int
	id, name, extra string
	arguments       strings.Builder
}

func (a *answer) state() streamState {
	return streamState{answering: a.size > 0, finished: a.finish != "", mayEnd: a.begun, awaitsUsage: true}
}

func (a *answer) spent() agent.Reply { return a.usage.spent(a.size) }

func (a *answer) add(data []byte) error {
	var c chunk
	if err := c.decode(data); err != nil {
		return err
	}
	if c.Error != "" || c.Object == "error" {
		a.usage = *cmp.Or(c.Usage, &a.usage)
		return refusal(http.StatusOK, data)
	}
	a.fingerprint = cmp.Or(a.fingerprint, string(c.Fingerprint))
	for _, choice := range c.Choices {
		if choice.Index != 0 {
			continue
		}
		a.begun, a.finish = true, cmp.Or(choice.Finish, a.finish)
		c.Usage = cmp.Or(c.Usage, choice.Usage)
		if d := cmp.Or(choice.Delta, choice.Message); d != nil {
			a.addDelta(d, choice.Delta == nil)
		}
	}
	if c.Usage != nil {
		a.usage = *c.Usage
	}
	if a.size > maxAnswerBytes || len(a.calls) > maxCalls {
		return tooLarge()
	}
	return nil
}

func (a *answer) addDelta(d *delta, whole bool) {
	piece := d.Content.text + d.Refusal
	a.size += len(piece) + a.thoughts.add(d)
	if a.text.add(piece) && a.onText != nil {
		a.onText(a.text.String())
	}
	for _, piece := range d.Calls[:min(len(d.Calls), maxCalls+1)] {
		c := a.continued(piece)
		if c == nil || whole {
			c = &call{index: piece.Index}
			a.calls = append(a.calls, c)
		}
		c.id, c.extra = cmp.Or(c.id, string(piece.ID)), cmp.Or(c.extra, string(piece.Extra))
		if piece.Function.Name != c.name { // not merely repeated
			c.name += piece.Function.Name
		}
		c.arguments.WriteString(string(piece.Function.Arguments))
		a.size += len(piece.ID) + len(piece.Extra) + len(piece.Function.Name) + len(piece.Function.Arguments)
	}
}

// continued returns the call that a piece belongs to, or nil if it starts one.
// Providers leave out or reuse indexes and ids, so neither decides alone.
func (a *answer) continued(piece callPiece) *call {
	id, name := string(piece.ID), piece.Function.Name
	var found *call
	for _, c := range slices.Backward(a.calls) {
		if piece.Index != nil && c.index != nil && *piece.Index != *c.index {
			continue
		}
		if id != "" && id == c.id {
			found = c
			break
		}
		found = cmp.Or(found, c)
	}
	if found == nil || name == "" || found.name == "" {
		return found
	}
	otherID := id != "" && found.id != "" && id != found.id
	otherName := name != found.name && (found.arguments.Len() > 0 || piece.Index == nil)
	startsAgain := strings.HasPrefix(string(piece.Function.Arguments), "{") && json.Valid([]byte(found.arguments.String()))
	if otherID || otherName || startsAgain {
		return nil
	}
	return found
}

func (a *answer) reply(provider string) (completion, *failure) {
	if kind := failedFinish(a.finish); kind != "" {
		return completion{}, &failure{kind: kind, detail: "the answer ended with " + a.finish}
	}
	reply := a.spent()
	reply.Cut = a.finish == "length" || a.finish == "model_length"
	reply.Role, reply.Text = agent.RoleAssistant, a.text.end(reply.Cut)
	for _, c := range a.calls {
		if c.id == "" && c.name == "" && c.arguments.Len() == 0 { // padding, not a call
			continue
		}
		toolCall := agent.ToolCall{ID: c.id, Name: c.name, Arguments: c.arguments.String()}
		if json.Valid([]byte(c.extra)) {
			toolCall.Extra = json.RawMessage(c.extra)
		}
		reply.Calls = append(reply.Calls, toolCall)
	}
	if fields := a.thoughts.fields(); fields != nil || reply.Calls != nil {
		reply.Replay = agent.Replay{Provider: provider, Fields: fields}
	}
	got := finishCompletion(reply, &a.text)
	got.fingerprint = a.fingerprint
	return got, nil
}

// failedFinish sorts the finish reasons that mean there is no answer.
func failedFinish(reason string) agent.FailureKind {
	switch reason {
	case "error", "abort", "network_error", "insufficient_system_resource":
		return agent.FailureUnavailable
	case "content_filter", "sensitive":
		return agent.FailureRejected
	case "model_context_window_exceeded":
		return agent.FailureTooLong
	}
	return ""
}
