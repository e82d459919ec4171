package fakemodel

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"path"
	"regexp"
	"slices"
	"strings"
)

var (
	toolName    = regexp.MustCompile(`^[a-zA-Z][a-zA-Z0-9_-]{0,63}$`)
	calledAs    = regexp.MustCompile(`^[a-zA-Z0-9_-]{1,64}$`)
	propertyKey = regexp.MustCompile(`^[a-zA-Z0-9_.-]{1,64}$`)
	mistralID   = regexp.MustCompile(`^[a-zA-Z0-9]{9}$`)
)

type refusal struct {
	status        int
	code, message string
}

func invalid(format string, args ...any) *refusal {
	return &refusal{http.StatusBadRequest, "invalid_request_error", fmt.Sprintf(format, args...)}
}

func unknownField(name string) *refusal {
	return &refusal{http.StatusUnprocessableEntity, "extra_forbidden", "Extra inputs are not permitted: " + name}
}

func (o Options) admitChat(r *Request) *refusal {
	var wire wireRequest
	switch err := json.Unmarshal(r.Body, &wire); {
	case err != nil:
		return invalid("We could not parse the JSON body of your request: %v", err)
	case wire.StreamOptions != nil && o.RefuseStreamOptions:
		return unknownField("stream_options")
	case wire.StreamOptions != nil && !wire.Stream:
		return invalid("The 'stream_options' parameter is only allowed when 'stream' is enabled.")
	}
	return o.admitConversation(r, wire)
}

func (o Options) admitConversation(r *Request, wire wireRequest) *refusal {
	if wire.Model == "" {
		return invalid("You must provide a model parameter.")
	}
	if refused := checkTools(wire.Tools); refused != nil {
		return refused
	}
	if refused := o.checkHistory(wire.Messages); refused != nil {
		return refused
	}
	r.fill(wire)
	if o.ContextTokens > 0 && r.Tokens > o.ContextTokens {
		return &refusal{http.StatusBadRequest, "context_length_exceeded", fmt.Sprintf(
			"This model's maximum context length is %d tokens. However, your messages resulted in %d tokens.", o.ContextTokens, r.Tokens)}
	}
	return nil
}

func (o Options) checkHistory(messages []wireMessage) *refusal {
	previous := "system"
	answered := map[string]bool{} // by the id of each call so far
	waiting := 0
	for i, m := range messages {
		if waiting > 0 && m.Role != "tool" {
			break
		}
		if refused := o.checkMessage(i, m, previous); refused != nil {
			return refused
		}
		for _, call := range m.Calls {
			if _, taken := answered[call.ID]; taken {
				return invalid("Duplicate tool call id %q in messages[%d].", call.ID, i)
			}
			answered[call.ID] = false
			waiting++
		}
		if m.Role == "tool" {
			if done, called := answered[m.CallID]; done || !called {
				return invalid("messages[%d]: messages with role 'tool' must be a response to a preceding message with 'tool_calls', once for each id (%q).", i, m.CallID)
			}
			answered[m.CallID] = true
			waiting--
		}
		previous = m.Role
	}
	if waiting > 0 {
		return invalid("An assistant message with 'tool_calls' must be followed by tool messages responding to each 'tool_call_id'.")
	}
	if previous != "user" && previous != "tool" {
		return invalid("Expected last role User or Tool but got %s.", previous)
	}
	return nil
}

func mayFollow(previous, role string) bool {
	switch role {
	case "user":
		return previous == "system" || previous == "assistant"
	case "assistant":
		return previous == "user" || previous == "tool"
	case "tool":
		return previous == "assistant" || previous == "tool"
	}
	return false
}

func (o Options) checkMessage(i int, m wireMessage, previous string) *refusal {
	switch {
	case (i > 0 || m.Role != "system") && !mayFollow(previous, m.Role):
		return invalid("messages[%d]: Unexpected role '%s' after role '%s'.", i, m.Role, previous)
	case o.RefuseEmptyContent && len(m.Calls) > 0 && m.Content != nil && m.Content.text == "":
		return invalid("messages.%d: text content blocks must be non-empty", i)
	case o.RefuseEmptyContent && len(m.Calls) > 0 && m.Role == "assistant":
	case m.Content == nil:
		return invalid("messages[%d]: missing field `content`.", i)
	case m.Role != "tool" && strings.TrimSpace(m.Content.text) == "" && len(m.Content.images)+len(m.Calls) == 0:
		return invalid("The message at position %d with role '%s' must not be empty.", i, m.Role)
	case m.Role != "user" && len(m.Content.images) > 0:
		return invalid("messages[%d]: Image URLs are only allowed for messages with role 'user'.", i)
	case m.Calls != nil && (len(m.Calls) == 0 || m.Role != "assistant"):
		return invalid("Invalid 'messages[%d].tool_calls': expected a non-empty array in an assistant message.", i)
	case o.Mistral && m.Reasoning != nil:
		return unknownField("reasoning_content")
	case o.RequireReasoning && len(m.Calls) > 0 && m.Reasoning == nil:
		return invalid("Missing `reasoning_content` field in the assistant message at message index %d.", i)
	case o.RequireSignatures && len(m.Calls) > 0 && m.Calls[0].Extra.Google.Signature == "":
		return invalid("Function call is missing a thought_signature in functionCall parts, position %d.", i)
	}
	for _, call := range m.Calls {
		if refused := o.checkCall(i, call); refused != nil {
			return refused
		}
	}
	return nil
}

func (o Options) checkCall(i int, call wireCall) *refusal {
	arguments := bytes.TrimSpace([]byte(call.Function.Arguments))
	switch {
	case call.ID == "" || call.Type != "function":
		return invalid("Invalid 'messages[%d].tool_calls': 'id' and 'type' are required.", i)
	case !calledAs.MatchString(call.Function.Name):
		return invalid("Invalid 'messages[%d].tool_calls': function name %q does not match %s.", i, call.Function.Name, calledAs)
	case !json.Valid(arguments) || arguments[0] != '{':
		return invalid("messages[%d]: The \"function.arguments\" parameter must be a JSON object.", i)
	case o.Mistral && !mistralID.MatchString(call.ID):
		return invalid("Tool call id was %s but must be a-z, A-Z, 0-9, with a length of 9.", call.ID)
	case o.Mistral && call.Extra.Google.Signature != "":
		return unknownField("extra_content")
	}
	return nil
}

func checkTools(tools []wireTool) *refusal {
	if tools != nil && len(tools) == 0 || len(tools) > 128 {
		return invalid("Invalid 'tools': expected an array with length 1 to 128, but got an array with length %d.", len(tools))
	}
	seen := map[string]bool{}
	for _, tool := range tools {
		name := tool.Function.Name
		var schema map[string]any
		switch err := json.Unmarshal(tool.Function.Parameters, &schema); {
		case tool.Type != "function" || !toolName.MatchString(name):
			return invalid("Invalid 'tools': function name %q does not match %s.", name, toolName)
		case seen[name]:
			return invalid("Tool names must be unique: %s.", name)
		case err != nil || schema["type"] != "object" || schema["anyOf"] != nil || schema["oneOf"] != nil || schema["allOf"] != nil:
			return invalid("Invalid schema for function '%s': schema must have type 'object' and not have 'oneOf'/'anyOf'/'allOf' at the top level.", name)
		case schema["properties"] == nil:
			return invalid("Invalid schema for function '%s': object schema missing properties.", name)
		case lacksItems(schema):
			return invalid("Invalid schema for function '%s': array schema missing items.", name)
		}
		properties, _ := schema["properties"].(map[string]any)
		for key := range properties {
			if !propertyKey.MatchString(key) {
				return invalid("Invalid schema for function '%s': Property keys should match pattern '%s'", name, propertyKey)
			}
		}
		seen[name] = true
	}
	return nil
}

func lacksItems(node any) bool {
	switch node := node.(type) {
	case []any:
		return slices.ContainsFunc(node, lacksItems)
	case map[string]any:
		types, _ := node["type"].([]any)
		if (node["type"] == "array" || slices.Contains(types, "array")) && node["items"] == nil {
			return true
		}
		for key, child := range node {
			if key != "default" && key != "examples" && lacksItems(child) {
				return true
			}
		}
	}
	return false
}

func admitAudio(r *Request) *refusal {
	upload := http.Request{Method: http.MethodPost, Header: r.Header, Body: io.NopCloser(bytes.NewReader(r.Body))}
	file, header, err := upload.FormFile("file")
	if err != nil || upload.FormValue("model") == "" {
		return invalid("You must provide a file and a model parameter.")
	}
	defer file.Close()
	formats := strings.Fields(".flac .m4a .mp3 .mp4 .mpeg .mpga .oga .ogg .wav .webm")
	audio, err := io.ReadAll(file)
	if err != nil || len(audio) == 0 || !slices.Contains(formats, path.Ext(header.Filename)) {
		return invalid("Invalid file format. Supported formats: %v", formats)
	}
	r.Model, r.Audio = upload.FormValue("model"), &Audio{header.Filename, audio}
	return nil
}
