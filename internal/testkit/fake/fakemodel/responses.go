package fakemodel

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// sealed starts the encrypted content that this server writes. The reasoning follows in the clear.
const sealed = "sealed:"

type responsesRequest struct {
	Model, Instructions string
	Stream              bool
	Store               *bool
	Include             []string
	Input               []wireItem
	Tools               []responsesTool
}

type responsesTool struct {
	Type, Name, Description string
	Parameters              json.RawMessage
	Strict                  *bool
}

type wireItem struct {
	Type      string          `json:"type"`
	ID        string          `json:"id"`
	Role      string          `json:"role,omitempty"`
	Content   json.RawMessage `json:"content,omitempty"`
	Summary   json.RawMessage `json:"summary,omitempty"`
	Encrypted string          `json:"encrypted_content,omitempty"`
	CallID    string          `json:"call_id,omitempty"`
	Name      string          `json:"name,omitempty"`
	Arguments string          `json:"arguments,omitempty"`
	Output    *string         `json:"output,omitempty"`
	Tools     []responsesTool `json:"tools,omitempty"`
}

type wirePart struct {
	Type  string `json:"type"`
	Text  string `json:"text"`
	Image string `json:"image_url,omitempty"`
}

// admitResponses checks what is special to the Responses API, and then the conversation as a chat.
func (o Options) admitResponses(r *Request) *refusal {
	var in responsesRequest
	var fields map[string]json.RawMessage
	if err := cmp.Or(json.Unmarshal(r.Body, &in), json.Unmarshal(r.Body, &fields)); err != nil {
		return invalid("We could not parse the JSON body of your request: %v", err)
	}
	for _, name := range []string{"messages", "max_tokens", "max_completion_tokens", "reasoning_effort", "stream_options"} {
		if fields[name] != nil {
			return invalid("Unknown parameter: '%s'.", name)
		}
	}
	if in.Store == nil || *in.Store {
		return invalid("This organisation retains no data: 'store' must be false.")
	}
	r.Responses, r.wantsEncrypted = true, slices.Contains(in.Include, "reasoning.encrypted_content")
	chat := wireRequest{Model: in.Model, Stream: in.Stream}
	addsTools := func(item wireItem) bool { return item.Type == "additional_tools" && item.Role == "developer" }
	for i, item := range in.Input {
		if addsTools(item) && o.RefuseAddedTools {
			return invalid("input[%d] did not match any expected type.", i)
		}
		in.Tools = append(in.Tools, item.Tools...)
	}
	in.Input = slices.DeleteFunc(in.Input, addsTools)
	for _, tool := range in.Tools {
		if tool.Strict == nil || *tool.Strict {
			return invalid("Invalid schema for function '%s': in strict mode every property must be required.", tool.Name)
		}
		wire := wireTool{Type: tool.Type}
		wire.Function.Name, wire.Function.Description, wire.Function.Parameters = tool.Name, tool.Description, tool.Parameters
		chat.Tools = append(chat.Tools, wire)
	}
	if in.Instructions != "" {
		chat.Messages = []wireMessage{{Role: "system", Content: &content{text: in.Instructions}}}
	}
	for i := range in.Input {
		if refused := chat.addItem(in.Input[i], in.Input[i+1:]); refused != nil {
			return refused
		}
	}
	return o.admitConversation(r, chat)
}

func (w *wireRequest) addItem(item wireItem, following []wireItem) *refusal {
	assistant := func() *wireMessage {
		if len(w.Messages) == 0 || w.Messages[len(w.Messages)-1].Role != "assistant" {
			w.Messages = append(w.Messages, wireMessage{Role: "assistant", Content: &content{}})
		}
		return &w.Messages[len(w.Messages)-1]
	}
	switch item.Type {
	case "reasoning":
		switch {
		case item.Encrypted == "":
			return invalid("Item with id '%s' not found. Items are not persisted when `store` is set to false.", item.ID)
		case item.Summary == nil:
			return invalid("Missing required parameter: 'summary'.")
		case len(following) == 0 || following[0].ID == "":
			return invalid("Item '%s' of type 'reasoning' was provided without its required following item.", item.ID)
		}
		assistant().Reasoning = new(strings.TrimPrefix(item.Encrypted, sealed))
	case "function_call":
		call := wireCall{ID: item.CallID, Type: "function"}
		call.Function.Name, call.Function.Arguments = item.Name, item.Arguments
		assistant().Calls = append(assistant().Calls, call)
	case "function_call_output":
		if item.Output == nil {
			return invalid("Missing required parameter: 'output'.")
		}
		w.Messages = append(w.Messages, wireMessage{Role: "tool", CallID: item.CallID, Content: &content{text: *item.Output}})
	case "message", "":
		said, refused := item.content()
		if refused != nil {
			return refused
		}
		if item.Role == "assistant" {
			assistant().Content.text += said.text
		} else {
			w.Messages = append(w.Messages, wireMessage{Role: item.Role, Content: &said})
		}
	default:
		return invalid("Invalid value: '%s'.", item.Type)
	}
	return nil
}

func (item wireItem) content() (said content, refused *refusal) {
	var parts []wirePart
	if json.Unmarshal(item.Content, &said.text) != nil && json.Unmarshal(item.Content, &parts) != nil {
		return said, invalid("Invalid type for 'content'.")
	}
	for _, part := range parts {
		switch fromUser := item.Role != "assistant"; {
		case part.Type == "input_text" && fromUser, part.Type == "output_text" && !fromUser:
			said.text += part.Text
		case part.Type == "input_image" && fromUser:
			said.images = append(said.images, part.Image)
		default:
			return said, invalid("Invalid value: '%s' in a message of role '%s'.", part.Type, item.Role)
		}
	}
	return said, nil
}

// writeResponse answers in the Responses API, streamed or whole.
func (s *Server) writeResponse(w http.ResponseWriter, request Request, reply Reply) {
	event := func(kind, field string, value []byte) {
		if request.Stream {
			fmt.Fprintf(w, "event: %s\ndata: {\"type\":%[1]q,%q:%s}\n\n", kind, field, value)
			flush(w)
		}
	}
	if request.Stream {
		w.Header().Set("Content-Type", "text/event-stream")
	}
	event("response.created", "response", []byte(`{"object":"response","status":"in_progress","error":null,"output":[],"usage":null}`))
	event("response.output_text.delta", "delta", encode(reply.Text))
	reply.awaitPieces(request, func(piece string) { event("response.output_text.delta", "delta", encode(piece)) })
	items := s.items(request, reply)
	for _, item := range items {
		event("response.output_item.done", "item", encode(item))
	}
	if reply.Broken {
		hangUp(w)
	}
	status, details, usage := "completed", "null", "null"
	if reply.Cut {
		status, details = "incomplete", `{"reason":"max_output_tokens"}`
	}
	if u := reply.usage(request); u != nil {
		usage = fmt.Sprintf(`{"input_tokens":%d,"input_tokens_details":{"cached_tokens":%d},"output_tokens":%d}`, u.Input, u.Cached, u.Output)
	}
	whole := fmt.Appendf(nil, `{"object":"response","status":%q,"error":null,"incomplete_details":%s,"output":%s,"usage":%s}`, status, details, encode(items), usage)
	if event("response."+status, "response", whole); !request.Stream {
		_, _ = w.Write(whole)
	}
}

func (s *Server) items(request Request, reply Reply) []wireItem {
	id := func(prefix string) string { return fmt.Sprint(prefix, s.callIDs.Add(1)) }
	items := []wireItem{}
	if reply.Reasoning != "" {
		items = append(items, wireItem{Type: "reasoning", ID: id("rs_"), Summary: json.RawMessage("[]")})
		if request.wantsEncrypted {
			items[0].Encrypted = sealed + reply.Reasoning
		}
	}
	if reply.Text != "" {
		items = append(items, wireItem{Type: "message", ID: id("msg_"), Role: "assistant", Content: encode([]wirePart{{Type: "output_text", Text: reply.Text}})})
	}
	for _, call := range s.message(reply).Calls {
		items = append(items, wireItem{Type: "function_call", ID: id("fc_"), CallID: call.ID, Name: call.Function.Name, Arguments: call.Function.Arguments})
	}
	return items
}
