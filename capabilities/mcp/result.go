package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"skillgate/agent"
	"skillgate/internal/remote"
	"skillgate/internal/text/plainjson"
)

type result struct {
	OK         bool   `json:"ok"`
	Error      string `json:"error,omitempty"`
	Text       string `json:"text,omitempty"`
	Structured any    `json:"structured,omitempty"`
	// Other describes content that is not text.
	Other []remote.Content `json:"other,omitempty"`
}

// result words a server's answer for the model. Binary content is saved, and secrets are masked.
func (s *source) result(ctx context.Context, caller agent.Caller, tool string, answer *sdk.CallToolResult) (agent.Result, error) {
	if answer.NeedsInput() {
		return agent.Result{}, errors.New("the tool asked for more input, which this bot cannot give it")
	}
	r := &remote.Reading{Sandbox: s.pool.options.Sandbox, Caller: caller, Tool: tool, Hide: s.resultMask()}
	text := readBlocks(ctx, r, answer.Content)
	structured := r.Value(ctx, answer.StructuredContent, "")
	worded := result{OK: true, Text: text, Other: r.Other}
	if answer.IsError {
		if text == "" && structured != nil {
			encoded, _ := json.Marshal(structured) // it was decoded from JSON
			text = string(encoded)
		}
		worded = result{Error: cmp.Or(s.hideSecrets(text), "the tool failed and gave no reason"), Other: r.Other}
	} else if !repeats(structured, text) {
		worded.Structured = structured
	}
	encoded, err := plainjson.Marshal(worded)
	return agent.Result{JSON: encoded, Images: r.Pictures()}, err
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

// readBlocks returns the text of the blocks, and adds all else to r.Other.
func readBlocks(ctx context.Context, r *remote.Reading, blocks []sdk.Content) string {
	var texts []string
	for _, block := range blocks {
		switch b := block.(type) {
		case *sdk.TextContent:
			texts = append(texts, b.Text)
		case *sdk.ImageContent:
			r.Save(ctx, remote.Content{Type: "image", MediaType: b.MIMEType}, b.Data)
		case *sdk.AudioContent:
			r.Save(ctx, remote.Content{Type: "audio", MediaType: b.MIMEType}, b.Data)
		case *sdk.ResourceLink:
			r.Other = append(r.Other, remote.Content{Type: "link", Name: r.Hide(b.Name), URI: r.Hide(b.URI), MediaType: b.MIMEType})
		case *sdk.EmbeddedResource:
			resource := cmp.Or(b.Resource, &sdk.ResourceContents{})
			described := remote.Content{Type: "resource", URI: r.Hide(resource.URI), MediaType: resource.MIMEType, Bytes: len(resource.Text)}
			if resource.Text != "" {
				texts = append(texts, resource.Text)
			}
			if len(resource.Blob) > 0 {
				r.Save(ctx, described, resource.Blob)
			} else {
				r.Other = append(r.Other, described)
			}
		default:
			r.Other = append(r.Other, remote.Content{Type: fmt.Sprintf("%T", b)})
		}
	}
	return r.Text(ctx, strings.Join(texts, "\n"), "")
}
