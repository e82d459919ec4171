package openai

import (
	"encoding/json"
	"fmt"
	"slices"

	sdk "github.com/sashabaranov/go-openai"

	"skillgate/agent"
)

// The types of item in a conversation.
const (
	messageItem   = "message"
	reasoningItem = "reasoning"
	callItem      = "function_call"
	resultItem    = "function_call_output"
	toolsItem     = "additional_tools"
)

// responsesRequest has the input last, which the SDK's request does not, so that
// each request's bytes extend those of the one before.
type responsesRequest struct {
	Model        string                `json:"model"`
	Stream       bool                  `json:"stream,omitempty"`
	Include      []sdk.ResponseInclude `json:"include,omitempty"`
	CacheKey     string                `json:"prompt_cache_key,omitempty"`
	SafetyID     string                `json:"safety_identifier,omitempty"`
	Tools        []responsesTool       `json:"tools,omitempty"`
	Instructions string                `json:"instructions,omitempty"`
	Input        []any                 `json:"input"`
}

type responsesTool struct {
	Type        sdk.ToolType    `json:"type"`
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters"`
	// Strict is on unless it is sent, and would make every optional argument required.
	Strict bool `json:"strict"`
}

// addedTools offers tools from its place in the conversation on, so that all before it stays cached.
type addedTools struct {
	Type  string          `json:"type"`
	Role  string          `json:"role"`
	Tools []responsesTool `json:"tools"`
}

// item is something that the model wrote: a message, reasoning or a call. The
// SDK's type for it drops the encrypted reasoning and the phase.
type item struct {
	Type string `json:"type"`
	ID   string `json:"id,omitempty"`

	Role    string       `json:"role,omitempty"`
	Status  string       `json:"status,omitempty"`
	Phase   string       `json:"phase,omitempty"`
	Content []outputText `json:"content,omitempty"`

	Summary   json.RawMessage `json:"summary,omitempty"`
	Encrypted string          `json:"encrypted_content,omitempty"`

	CallID    string `json:"call_id,omitempty"`
	Name      string `json:"name,omitempty"`
	Arguments loose  `json:"arguments,omitempty"`
	// Namespace may come with the call of an added tool, and must then be sent back.
	Namespace string `json:"namespace,omitempty"`
}

type outputText struct {
	Type        string            `json:"type"`
	Text        string            `json:"text"`
	Refusal     string            `json:"refusal,omitempty"`
	Annotations []json.RawMessage `json:"annotations"`
}

func outputContent(text string) []outputText {
	return []outputText{{Type: "output_text", Text: text, Annotations: []json.RawMessage{}}}
}

// itemReplay is the stored format of agent.Replay.Fields for the Responses API. A
// call's item holds only its place and id, as does that of the message's own text.
type itemReplay struct {
	Items []item `json:"items"`
}

func (p *provider) encodeResponses(request agent.Request, quirks quirk) ([]byte, error) {
	wire := responsesRequest{Model: p.Model, Stream: !p.DisableStream, CacheKey: p.cacheKey(request.Session, quirks), Instructions: request.System}
	wire.SafetyID = p.safetyID(request, quirks)
	if _, chosen := p.ExtraBody["include"]; !chosen && quirks&refusesEncrypted == 0 {
		wire.Include = []sdk.ResponseInclude{sdk.ResponseIncludeReasoningEncryptedContent}
	}
	openedAt, added := p.toolsToAdd(request, quirks), map[int][]responsesTool{}
	for _, tool := range request.Tools {
		encoded := responsesTool{Type: sdk.ToolTypeFunction, Name: tool.Name, Description: tool.Description, Parameters: parameters(tool)}
		if at, later := openedAt[tool.Name]; later {
			added[at] = append(added[at], encoded)
		} else {
			wire.Tools = append(wire.Tools, encoded)
		}
	}
	var callID func(string) string // as the latest calls were sent
	for i, m := range request.Messages {
		switch m.Role {
		case agent.RoleUser:
			wire.Input = append(wire.Input, sdk.ResponseInputMessage{Role: sdk.ChatMessageRoleUser, Content: inputContent(m, quirks)})
			if added[i] != nil {
				wire.Input = append(wire.Input, addedTools{Type: toolsItem, Role: sdk.ChatMessageRoleDeveloper, Tools: added[i]})
			}
		case agent.RoleAssistant:
			callID = p.callIDs(m, quirks)
			wire.Input = append(wire.Input, assistantItems(m, p.storedItems(m, quirks), callID, openedAt)...)
		case agent.RoleTool:
			if callID == nil {
				return nil, fmt.Errorf("tool result %q follows no call", m.CallID)
			}
			wire.Input = append(wire.Input, sdk.ResponseFunctionCallOutput{Type: resultItem, CallID: callID(m.CallID), Output: m.Text})
		}
	}
	return p.withSettings(wire)
}

// toolsToAdd returns, by name, the message after which a tool is added.
// A tool that was called before, as for a skill that has been closed and activated again, is offered from the start.
func (p *provider) toolsToAdd(request agent.Request, quirks quirk) map[string]int {
	if !p.addsTools || quirks&refusesAddedTools != 0 {
		return nil
	}
	openedAt, called := map[string]int{}, map[string]bool{}
	for i, m := range request.Messages {
		for _, call := range m.Calls {
			called[call.Name] = true
		}
		for _, name := range m.Opens {
			if !called[name] {
				openedAt[name] = i
			}
		}
	}
	return openedAt
}

func inputContent(m agent.Message, quirks quirk) (parts []any) {
	text, pictures := textAndPictures(m, quirks)
	if text != "" {
		parts = append(parts, sdk.ResponseInputText{Type: "input_text", Text: text})
	}
	for _, url := range pictures {
		parts = append(parts, sdk.ResponseInputImage{Type: "input_image", Detail: "auto", ImageURL: url})
	}
	return parts
}

// storedItems returns the items of a message that this provider wrote, or nil if they cannot be sent.
func (p *provider) storedItems(m agent.Message, quirks quirk) []item {
	var stored itemReplay
	if !p.wrote(m, quirks) || m.Replay.Cut || json.Unmarshal(m.Replay.Fields, &stored) != nil {
		return nil
	}
	return stored.Items
}

// assistantItems fills the stored items in from the message, and adds what they
// lack. So a message with no stored items becomes its text and its calls.
func assistantItems(m agent.Message, stored []item, callID func(string) string, added map[string]int) (items []any) {
	calls := m.Calls
	nextCall := func(stored item) item {
		call := calls[0]
		calls = calls[1:]
		if _, isAdded := added[call.Name]; !isAdded {
			stored.Namespace = ""
		}
		return item{Type: callItem, ID: stored.ID, Namespace: stored.Namespace, CallID: callID(call.ID), Name: call.Name, Arguments: loose(call.Arguments)}
	}
	if m.Text != "" && !slices.ContainsFunc(stored, func(it item) bool { return it.Type == messageItem }) {
		items = append(items, plainMessage(m.Text, ""))
	}
	for _, it := range stored {
		switch {
		case it.Type == reasoningItem:
			items = append(items, it)
		case it.Type == callItem && len(calls) > 0:
			items = append(items, nextCall(it))
		case it.Type == messageItem:
			items = append(items, storedMessage(it, m.Text))
		}
	}
	for len(calls) > 0 {
		items = append(items, nextCall(item{}))
	}
	return items
}

func storedMessage(it item, text string) any {
	if it.Content != nil {
		text = it.text()
	}
	if it.ID == "" {
		return plainMessage(text, it.Phase)
	}
	it.Role, it.Status, it.Content = sdk.ChatMessageRoleAssistant, "completed", outputContent(text)
	return it
}

func plainMessage(text, phase string) sdk.ResponseInputMessage {
	return sdk.ResponseInputMessage{Type: messageItem, Role: sdk.ChatMessageRoleAssistant, Content: text, Phase: phase}
}
