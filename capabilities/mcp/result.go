package mcp

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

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
}

func (s Server) result(answer *sdk.CallToolResult) (json.RawMessage, error) {
	if answer.NeedsInput() {
		return nil, errors.New("the tool asked for more input, which this bot cannot give it")
	}
	text, other := sortContent(answer.Content)
	r := result{OK: true, Text: text, Other: other}
	if answer.IsError {
		if text == "" && answer.StructuredContent != nil {
			encoded, _ := json.Marshal(answer.StructuredContent) // it was decoded from JSON
			text = string(encoded)
		}
		r = result{Error: cmp.Or(s.hideSecrets(text), "the tool failed and gave no reason")}
	} else if !repeats(answer.StructuredContent, text) {
		r.Structured = answer.StructuredContent
	}
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	err := encoder.Encode(r)
	return bytes.TrimSpace(encoded.Bytes()), err
}

func sortContent(blocks []sdk.Content) (text string, other []content) {
	var texts []string
	for _, block := range blocks {
		switch b := block.(type) {
		case *sdk.TextContent:
			texts = append(texts, b.Text)
		case *sdk.ImageContent:
			other = append(other, content{Type: "image", MediaType: b.MIMEType, Bytes: len(b.Data)})
		case *sdk.AudioContent:
			other = append(other, content{Type: "audio", MediaType: b.MIMEType, Bytes: len(b.Data)})
		case *sdk.ResourceLink:
			other = append(other, content{Type: "link", Name: b.Name, URI: b.URI, MediaType: b.MIMEType})
		case *sdk.EmbeddedResource:
			r := cmp.Or(b.Resource, &sdk.ResourceContents{})
			if r.Text != "" {
				texts = append(texts, r.Text)
			}
			other = append(other, content{Type: "resource", URI: r.URI, MediaType: r.MIMEType, Bytes: len(r.Text) + len(r.Blob)})
		default:
			other = append(other, content{Type: fmt.Sprintf("%T", b)})
		}
	}
	return strings.Join(texts, "\n"), other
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
