package openai

import (
	"crypto/sha256"
	"encoding/base32"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"

	sdk "github.com/sashabaranov/go-openai"

	"skillgate/agent"
	"skillgate/internal/text/plainjson"
)

// What stands in for reasoning or a signature that cannot be sent. Some providers
// take an empty string for a missing one.
const (
	blankReasoning = " "
	skipSignature  = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`
)

// chatRequest is the SDK's request with messages that lose nothing. They come
// last, so that each request's bytes extend those of the one before.
type chatRequest struct {
	sdk.ChatCompletionRequest
	Tools    []chatTool `json:"tools,omitempty"`
	CacheKey string     `json:"prompt_cache_key,omitempty"`
	Messages []message  `json:"messages"`
}

// chatTool stands in for the SDK's tool, which is encoded twice over.
type chatTool struct {
	Type     sdk.ToolType           `json:"type"`
	Function sdk.FunctionDefinition `json:"function"`
}

type message struct {
	Role string `json:"role"`
	// Content is a string or a list of parts. Some providers need it even when it is empty, and some want null then.
	Content any `json:"content"`
	reasoning
	Calls  []toolCall `json:"tool_calls,omitempty"`
	CallID string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	sdk.ToolCall
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

func (p *provider) encode(request agent.Request, quirks quirk) ([]byte, error) {
	if p.API == Responses {
		return p.encodeResponses(request, quirks)
	}
	return p.encodeChat(request, quirks)
}

func (p *provider) encodeChat(request agent.Request, quirks quirk) ([]byte, error) {
	wire := chatRequest{CacheKey: p.cacheKey(request.Session, quirks), Messages: make([]message, 0, len(request.Messages)+1)}
	wire.Model, wire.Stream, wire.SafetyIdentifier = p.Model, !p.DisableStream, p.safetyID(request, quirks)
	if wire.Stream && quirks&refusesStreamOptions == 0 {
		wire.StreamOptions = &sdk.StreamOptions{IncludeUsage: true}
	}
	if _, chosen := p.ExtraBody["reasoning_effort"]; !chosen && quirks&wantsNoEffort != 0 {
		wire.ReasoningEffort = "none"
	}
	for _, tool := range request.Tools {
		function := sdk.FunctionDefinition{Name: tool.Name, Description: tool.Description, Parameters: parameters(tool)}
		wire.Tools = append(wire.Tools, chatTool{Type: sdk.ToolTypeFunction, Function: function})
	}
	if request.System != "" {
		wire.Messages = append(wire.Messages, message{Role: sdk.ChatMessageRoleSystem, Content: request.System})
	}
	var callID func(string) string // as the latest calls were sent
	for _, m := range request.Messages {
		out := message{Role: string(m.Role), Content: m.Text}
		switch m.Role {
		case agent.RoleUser:
			out.Content = userContent(m, quirks)
		case agent.RoleAssistant:
			callID = p.encodeAssistant(&out, m, quirks)
		case agent.RoleTool:
			if callID == nil {
				return nil, fmt.Errorf("tool result %q follows no call", m.CallID)
			}
			out.CallID = callID(m.CallID)
		}
		wire.Messages = append(wire.Messages, out)
	}
	if p.takesCacheMarks() && quirks&refusesCacheHints == 0 && len(wire.Messages) > 0 {
		markForCache(wire.Messages, len(wire.Messages)-len(request.Messages)+lastTurnStart(request.Messages))
	}
	return p.withSettings(wire)
}

// withSettings serialises a request once, after the provider's fixed opening.
func (p *provider) withSettings(wire any) ([]byte, error) {
	body, err := plainjson.Marshal(wire)
	if err != nil {
		return nil, err
	}
	return slices.Replace(body, 0, 1, p.opening...), nil
}

// encodeAssistant gives a provider its own reasoning, signatures and call ids
// back, and nobody else's. It returns how the ids were spelled.
func (p *provider) encodeAssistant(out *message, m agent.Message, quirks quirk) (callID func(string) string) {
	own, callID := p.wrote(m, quirks), p.callIDs(m, quirks)
	if own && len(m.Replay.Fields) > 0 && quirks&refusesReasoning == 0 {
		var stored replay
		// Fields that no longer parse are left out rather than fail the session for ever.
		if json.Unmarshal(m.Replay.Fields, &stored) == nil {
			if m.Replay.Cut {
				stored = stored.blank()
			}
			out.reasoning, out.Content = stored.reasoning, stored.content(m.Text)
		}
	}
	if quirks&refusesEmptyContent != 0 && out.Content == "" && len(m.Calls) > 0 {
		out.Content = nil
	}
	if quirks&wantsReasoning != 0 && (out.ReasoningContent == nil || *out.ReasoningContent == "") {
		out.ReasoningContent = new(blankReasoning)
	}
	for i, call := range m.Calls {
		function := sdk.FunctionCall{Name: call.Name, Arguments: call.Arguments}
		wire := toolCall{ToolCall: sdk.ToolCall{ID: callID(call.ID), Type: sdk.ToolTypeFunction, Function: function}}
		if own {
			wire.Extra = call.Extra
		}
		if i == 0 && len(wire.Extra) == 0 && quirks&wantsSignatures != 0 {
			wire.Extra = json.RawMessage(skipSignature)
		}
		out.Calls = append(out.Calls, wire)
	}
	return callID
}

// wrote reports whether a message may be sent as the provider's own.
func (p *provider) wrote(m agent.Message, quirks quirk) bool {
	return m.Replay.Provider == p.id && quirks&refusesSignature == 0
}

// callIDs returns how the ids of a message's calls are spelled for the provider.
func (p *provider) callIDs(m agent.Message, quirks quirk) func(string) string {
	if p.wrote(m, quirks) {
		return func(id string) string { return id }
	}
	return portableID
}

// portableID maps a call's id to the nine letters and digits that Mistral
// demands and everyone else accepts.
func portableID(id string) string {
	sum := sha256.Sum256([]byte(id))
	return base32.StdEncoding.EncodeToString(sum[:10])[:9]
}

// textAndPictures returns a user's message as text and the data URLs of its pictures.
func textAndPictures(m agent.Message, quirks quirk) (text string, urls []string) {
	if len(m.Images) > 0 && quirks&refusesImage != 0 {
		return m.Text + "\n[A picture was attached, but it cannot be shown to you.]", nil
	}
	for _, image := range m.Images {
		if len(image.Data) > 0 {
			urls = append(urls, "data:"+image.MediaType+";base64,"+base64.StdEncoding.EncodeToString(image.Data))
		}
	}
	return m.Text, urls
}

func userContent(m agent.Message, quirks quirk) any {
	text, urls := textAndPictures(m, quirks)
	if urls == nil {
		return text
	}
	var parts []sdk.ChatMessagePart
	if text != "" {
		parts = append(parts, sdk.ChatMessagePart{Type: sdk.ChatMessagePartTypeText, Text: text})
	}
	for _, url := range urls {
		parts = append(parts, sdk.ChatMessagePart{Type: sdk.ChatMessagePartTypeImageURL, ImageURL: &sdk.ChatMessageImageURL{URL: url}})
	}
	return parts
}
