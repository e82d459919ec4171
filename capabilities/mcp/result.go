package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"reflect"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"skillgate/agent"
	"skillgate/internal/text/plainjson"
)

// maxFiles is the most files that one result may save.
const maxFiles = 32

type result struct {
	OK         bool   `json:"ok"`
	Error      string `json:"error,omitempty"`
	Text       string `json:"text,omitempty"`
	Structured any    `json:"structured,omitempty"`
	// Other describes content that is not text.
	Other []content `json:"other,omitempty"`
}

type content struct {
	Type      string `json:"type"`
	Name      string `json:"name,omitempty"`
	URI       string `json:"uri,omitempty"`
	MediaType string `json:"media_type,omitempty"`
	Bytes     int    `json:"bytes,omitempty"`
	// Path is where the content is saved in the session's sandbox.
	Path string `json:"path,omitempty"`
	// Note says why it was not saved, or a picture is not shown.
	Note string `json:"note,omitempty"`
}

// result words a server's answer for the model. Binary content is saved, and secrets are masked.
func (s *source) result(ctx context.Context, caller agent.Caller, tool string, answer *sdk.CallToolResult) (agent.Result, error) {
	if answer.NeedsInput() {
		return agent.Result{}, errors.New("the tool asked for more input, which this bot cannot give it")
	}
	r := reading{sandbox: s.pool.options.Sandbox, caller: caller, tool: tool, hide: s.resultMask(), saved: map[string]content{}}
	text := r.blocks(ctx, answer.Content)
	structured := r.value(ctx, answer.StructuredContent, "")
	worded := result{OK: true, Text: text, Other: r.other}
	if answer.IsError {
		if text == "" && structured != nil {
			encoded, _ := json.Marshal(structured) // it was decoded from JSON
			text = string(encoded)
		}
		worded = result{Error: cmp.Or(s.hideSecrets(text), "the tool failed and gave no reason"), Other: r.other}
	} else if !repeats(structured, text) {
		worded.Structured = structured
	}
	encoded, err := plainjson.Marshal(worded)
	return agent.Result{JSON: encoded, Images: r.files.Pictures()}, err
}

// repeats reports whether structured content says only what the text says.
// Most servers send both, and the model would pay for each.
func repeats(structured any, text string) bool {
	if wrapper, ok := structured.(map[string]any); ok && len(wrapper) == 1 {
		for _, value := range wrapper {
			if value == text {
				return true
			}
		}
	}
	var decoded any
	return json.Unmarshal([]byte(text), &decoded) == nil && reflect.DeepEqual(decoded, structured)
}
