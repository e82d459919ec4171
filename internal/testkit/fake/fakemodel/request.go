package fakemodel

import (
	"context"
	"encoding/json"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Request is one call to the server.
type Request struct {
	// Context ends when the client hangs up or the server closes.
	Context context.Context
	URL     *url.URL
	Header  http.Header
	Body    []byte

	Model  string
	Stream bool
	// Responses is set for the Responses API, whose items are given here as the messages of a chat.
	Responses bool
	System    string
	// Messages leaves out the system prompt.
	Messages []Message
	// Tools names the tools on offer, in order.
	Tools []string
	// Tokens is the prompt's size: one for four bytes of text, and 85 for an image.
	Tokens int
	// Audio is set only for a transcription, which Reply.Text answers.
	Audio *Audio
	// Drawing is set only for a picture, which Reply.Raw answers.
	Drawing *Drawing

	wantsUsage, wantsEncrypted bool
}

// Message is one entry of a request's history.
type Message struct {
	Role, Text string
	// Images holds the URLs of the message's pictures.
	Images    []string
	Reasoning string
	Calls     []Call
	// CallID names the call that a tool's message answers.
	CallID string
}

// Call is a tool call, in a history or a reply. A reply sends Arguments as they
// are, however malformed, and makes up an ID when there is none.
type Call struct {
	ID, Name, Arguments string
	// Signature is Gemini's thought signature.
	Signature string
}

// Audio is an uploaded recording.
type Audio struct {
	Name    string
	Content []byte
}

// IsNotice reports whether the bot wrote a user's message after a step's results, as it does for a skill's document.
func (m Message) IsNotice() bool {
	return m.Role == "user" && strings.HasPrefix(m.Text, "[Not from the user")
}

// Last returns the newest message that is no notice.
func (r Request) Last() Message {
	if r.Messages[len(r.Messages)-1].IsNotice() {
		return r.Messages[len(r.Messages)-3]
	}
	return r.Messages[len(r.Messages)-1]
}

// Instructions returns the system prompt and the notices: all that may hold a skill's document.
func (r Request) Instructions() string {
	text := r.System
	for _, message := range r.Messages {
		if message.IsNotice() {
			text += "\n\n" + message.Text
		}
	}
	return text
}

// LastUser returns the text of the user's newest message.
func (r Request) LastUser() string { return r.Messages[r.lastUserIndex()].Text }

// Results returns the tool results since the user's newest message, oldest first.
func (r Request) Results() []string {
	var results []string
	for _, message := range r.Messages[r.lastUserIndex():] {
		if message.Role == "tool" {
			results = append(results, message.Text)
		}
	}
	return results
}

// HasTool reports whether a tool is on offer.
func (r Request) HasTool(name string) bool { return slices.Contains(r.Tools, name) }

func (r Request) lastUserIndex() int {
	i := len(r.Messages) - 1
	for r.Messages[i].Role != "user" || r.Messages[i].IsNotice() {
		i--
	}
	return i
}

type wireRequest struct {
	Model         string
	Stream        bool
	StreamOptions *struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Messages []wireMessage
	Tools    []wireTool
}

type wireTool struct {
	Type     string
	Function struct {
		Name, Description string
		Parameters        json.RawMessage
	}
}

type wireMessage struct {
	Role      string     `json:"role,omitempty"`
	Content   *content   `json:"content,omitempty"`
	Reasoning *string    `json:"reasoning_content,omitempty"`
	Calls     []wireCall `json:"tool_calls,omitempty"`
	CallID    string     `json:"tool_call_id,omitempty"`
}

type wireCall struct {
	Index    *int   `json:"index,omitempty"`
	ID       string `json:"id,omitempty"`
	Type     string `json:"type,omitempty"`
	Function struct {
		Name      string `json:"name,omitempty"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra struct {
		Google struct {
			Signature string `json:"thought_signature"`
		} `json:"google"`
	} `json:"extra_content,omitzero"`
}

// content is a string or an array of parts.
type content struct {
	text   string
	images []string
}

func (c *content) MarshalJSON() ([]byte, error) { return json.Marshal(c.text) }

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Text  string
		Image *struct{ URL string } `json:"image_url"`
	}
	err := json.Unmarshal(data, &parts)
	for _, part := range parts {
		c.text += part.Text
		if part.Image != nil {
			c.images = append(c.images, part.Image.URL)
		}
	}
	return err
}

// fill copies a request that has passed the checks.
func (r *Request) fill(wire wireRequest) {
	r.Model, r.Stream = wire.Model, wire.Stream
	r.wantsUsage = wire.StreamOptions != nil && wire.StreamOptions.IncludeUsage
	size := 0
	for _, tool := range wire.Tools {
		r.Tools = append(r.Tools, tool.Function.Name)
		size += len(tool.Function.Name) + len(tool.Function.Description) + len(tool.Function.Parameters)
	}
	r.Messages = make([]Message, 0, len(wire.Messages))
	for _, m := range wire.Messages {
		if m.Content == nil {
			m.Content = &content{}
		}
		message := Message{Role: m.Role, Text: m.Content.text, Images: m.Content.images, CallID: m.CallID}
		if m.Reasoning != nil {
			message.Reasoning = *m.Reasoning
		}
		for _, call := range m.Calls {
			message.Calls = append(message.Calls, Call{call.ID, call.Function.Name, call.Function.Arguments, call.Extra.Google.Signature})
			size += len(call.Function.Name) + len(call.Function.Arguments)
		}
		size += len(message.Text) + len(message.Reasoning)
		r.Tokens += 85 * len(message.Images)
		if m.Role == "system" {
			r.System = message.Text
		} else {
			r.Messages = append(r.Messages, message)
		}
	}
	r.Tokens += (size + 3) / 4
}
