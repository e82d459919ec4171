package openai

import (
	"cmp"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/sashabaranov/go-openai"

	"skillgate/agent"
)

// commentary is the phase of what a model says on the way to its answer.
const commentary = "commentary"

// responseEvent is one event of a stream, or, with Object set, a whole answer.
type responseEvent struct {
	Type     sdk.ResponseStreamEventType `json:"type"`
	Delta    loose                       `json:"delta"`
	Item     item                        `json:"item"`
	Response response                    `json:"response"`
	Object   string                      `json:"object"`
	response
}

type response struct {
	Status     sdk.ResponseStatus            `json:"status"`
	Error      loose                         `json:"error"`
	Incomplete sdk.ResponseIncompleteDetails `json:"incomplete_details"`
	Output     []item                        `json:"output"`
	Usage      usage                         `json:"usage"`
}

func (it item) text() (text string) {
	for _, part := range it.Content {
		text += part.Text + part.Refusal
	}
	return text
}

// responsesAnswer adds events up to a reply. The pieces of text serve the
// preview; the reply is made of the finished items.
type responsesAnswer struct {
	onText  func(string)
	preview visibleText
	// size counts the pieces, and itemSize the finished items.
	size, itemSize int
	// begun is set with the first item, which may be reasoning that is never shown.
	begun bool
	items []item
	final *response
}

func (a *responsesAnswer) state() streamState {
	return streamState{answering: a.size > 0, finished: a.final != nil}
}

func (a *responsesAnswer) spent() agent.Reply {
	final := cmp.Or(a.final, &response{})
	written := cmp.Or(a.size, a.itemSize, len(answerText(final.Output)))
	if a.begun {
		written = max(written, 1)
	}
	return final.Usage.spent(written)
}

func (a *responsesAnswer) add(data []byte) error {
	if a.final != nil {
		return nil
	}
	var event responseEvent
	if data[0] != '{' {
		return refusal(http.StatusOK, data)
	}
	if err := json.Unmarshal(data, &event); err != nil {
		return err
	}
	a.begun = a.begun || event.Type == sdk.ResponseStreamEventOutputItemAdded
	switch {
	case event.Type == sdk.ResponseStreamEventError, event.Error != "" && event.Object != "response":
		return refusal(http.StatusOK, data)
	case event.Object == "response" && event.Type == "":
		a.final = &event.response
	case event.Type == sdk.ResponseStreamEventCompleted, event.Type == sdk.ResponseStreamEventIncomplete, event.Type == sdk.ResponseStreamEventFailed:
		a.final = &event.Response
	case event.Type == sdk.ResponseStreamEventOutputItemAdded && event.Item.Type == messageItem:
		a.preview = visibleText{}
	case event.Type == sdk.ResponseStreamEventOutputItemDone:
		a.items, a.itemSize = append(a.items, event.Item), a.itemSize+len(data)
	case event.Type == sdk.ResponseStreamEventOutputTextDelta, event.Type == sdk.ResponseStreamEventRefusalDelta:
		if a.preview.add(string(event.Delta)) && a.onText != nil {
			a.onText(a.preview.String())
		}
	}
	if a.size += len(event.Delta); max(a.size, a.itemSize) > maxAnswerBytes {
		return tooLarge()
	}
	return nil
}

func (a *responsesAnswer) reply(provider string) (completion, *failure) {
	final := a.final
	if final.Error != "" || final.Status == sdk.ResponseStatusFailed || final.Status == sdk.ResponseStatusCancelled {
		return completion{}, refusal(http.StatusOK, []byte(final.Error))
	}
	if kind := failedFinish(final.Incomplete.Reason); kind != "" {
		return completion{}, &failure{kind: kind, detail: "the answer ended with " + final.Incomplete.Reason}
	}
	items := a.items
	if len(final.Output) > 0 { // some gateways leave it empty
		items = final.Output
	}
	reply := a.spent()
	reply.Role, reply.Cut = agent.RoleAssistant, final.Status == sdk.ResponseStatusIncomplete
	for _, it := range items {
		if it.Type == callItem {
			reply.Calls = append(reply.Calls, agent.ToolCall{ID: it.CallID, Name: it.Name, Arguments: string(it.Arguments)})
		}
	}
	if len(reply.Calls) > maxCalls {
		return completion{}, tooLarge()
	}
	text := &a.preview
	if written := answerText(items); written != "" {
		text = &visibleText{}
		text.add(written)
	}
	reply.Text = text.end(reply.Cut)
	if fields := replayOf(items, reply.Text); fields != nil || reply.Calls != nil {
		reply.Replay = agent.Replay{Provider: provider, Fields: fields}
	}
	return finishCompletion(reply, text), nil
}

// answerText joins the messages among items. Commentary counts only when there is nothing else.
func answerText(items []item) string {
	var comments, answers []string
	for _, it := range items {
		switch text := it.text(); {
		case it.Type != messageItem || text == "":
		case it.Phase == commentary:
			comments = append(comments, text)
		default:
			answers = append(answers, text)
		}
	}
	if answers == nil {
		answers = comments
	}
	return strings.Join(answers, "\n\n")
}

// replayOf returns what the provider needs back beyond a message's text and calls, or nil.
// Ids are kept only beside encrypted reasoning: an id without it names something that was never stored.
func replayOf(items []item, text string) json.RawMessage {
	encrypted := slices.ContainsFunc(items, func(it item) bool { return it.Encrypted != "" })
	if !encrypted && !slices.ContainsFunc(items, func(it item) bool { return it.Phase != "" || it.Namespace != "" }) {
		return nil
	}
	var stored itemReplay
	for _, it := range items {
		kept := item{Type: it.Type, Phase: it.Phase, Namespace: it.Namespace}
		if encrypted {
			kept.ID = it.ID
		}
		switch {
		case it.Type == reasoningItem && it.Encrypted != "":
			if kept.Encrypted, kept.Summary = it.Encrypted, it.Summary; isBlank(kept.Summary) {
				kept.Summary = json.RawMessage("[]")
			}
		case it.Type == messageItem && it.text() != "":
			if it.text() != text {
				kept.Content = outputContent(it.text())
			}
		case it.Type != callItem:
			continue
		}
		stored.Items = append(stored.Items, kept)
	}
	// Reasoning that nothing follows, as in an answer that was cut off, is refused.
	for len(stored.Items) > 0 && stored.Items[len(stored.Items)-1].Type == reasoningItem {
		stored.Items = stored.Items[:len(stored.Items)-1]
	}
	data, _ := json.Marshal(stored) // all of it came from JSON
	return data
}
