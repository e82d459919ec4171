package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"slices"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/fake/fakemcp"
)

func TestNamesArePortableAndBelongToOneServer(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pieces := []string{"a", "b", "_", "-", ".", "1", "票", " ", "read", strings.Repeat("x", 30)}
	word := func() (w string) {
		for range 1 + random.IntN(4) {
			w += pieces[random.IntN(len(pieces))]
		}
		return w
	}
	reserved := []string{"a_read"}
	for range 30 {
		servers := []serverSettings{{Name: "a"}, {Name: "a_b"}, {Name: "a_"}, {Name: strings.Repeat("s", 32)}}
		meanings := map[string][2]string{"a_read": {"built in"}}
		for _, server := range servers {
			for _, tool := range []string{"read", "b_a", "a", "a.b", "a_b", word(), word(), word()} {
				name, meaning := newNamespace(server.Name, servers, reserved).Name(tool), [2]string{server.Name, tool}
				require.Regexp(t, `^[a-zA-Z][a-zA-Z0-9_-]{0,63}$`, name)
				if former, taken := meanings[name]; taken {
					require.Equal(t, former, meaning, name)
				}
				meanings[name] = meaning
				for _, other := range servers {
					require.Equal(t, other.Name == server.Name, newNamespace(other.Name, servers, reserved).Owns(name), name)
				}
			}
		}
	}
}

func TestARenamedToolIsCalledByItsOwnName(t *testing.T) {
	server := fakemcp.Start(t, fakemcp.Options{})
	for _, name := range []string{"issues.get", "issues_get"} {
		addTool(server.Server, name, func(context.Context) *sdk.CallToolResult { return fakemcp.Text(name) })
	}
	s := attach(t, onHTTP(server))
	assert.Equal(t, "issues_get", call(t, s, "s_issues_get", `{}`).Text)
	assert.Equal(t, "issues.get", call(t, s, "s_b7c164c9_issues_get", `{}`).Text)
}

func TestToolsNarrowsAServerByEitherName(t *testing.T) {
	log := captureLog(t)
	server := onHTTP(fakemcp.Start(t, fakemcp.Options{Tools: 120}))
	server.Tools = []string{"tool_101", "s_tool_002", "typo"}
	assert.Equal(t, []string{"s_tool_002", "s_tool_101"}, slices.Sorted(maps.Keys(toolsOf(t, attach(t, server)))))
	assert.Contains(t, log.String(), "tools=[typo]")
}

func TestOnlyHarmlessToolsAreRepeatable(t *testing.T) {
	server := fakemcp.Start(t, fakemcp.Options{})
	for name, hints := range map[string]*sdk.ToolAnnotations{
		"unknown": nil, "additive": {DestructiveHint: new(false)}, "reads": {ReadOnlyHint: true}, "sets": {IdempotentHint: true},
	} {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: object{"type": "object"}, Annotations: hints}, nil)
	}
	tools := toolsOf(t, attach(t, onHTTP(server)))
	require.Len(t, tools, 4)
	for name, tool := range tools {
		assert.Equal(t, name == "s_reads" || name == "s_sets", tool.Repeatable, name)
	}
}

func TestResultsAreOneObjectWithOK(t *testing.T) {
	text := func(text string) sdk.Content { return &sdk.TextContent{Text: text} }
	cases := map[string]struct {
		answer sdk.CallToolResult
		want   string
	}{
		"empty":      {sdk.CallToolResult{}, `{"ok":true}`},
		"texts":      {sdk.CallToolResult{Content: []sdk.Content{text("a<b"), text("c")}}, `{"ok":true,"text":"a<b\nc"}`},
		"structured": {sdk.CallToolResult{Content: []sdk.Content{text("one")}, StructuredContent: object{"n": 1}}, `{"ok":true,"text":"one","structured":{"n":1}}`},
		"twice":      {sdk.CallToolResult{Content: []sdk.Content{text(`{"n": 1}`)}, StructuredContent: object{"n": 1}}, `{"ok":true,"text":"{\"n\": 1}"}`},
		"wrapped":    {sdk.CallToolResult{Content: []sdk.Content{text("one")}, StructuredContent: object{"result": "one"}}, `{"ok":true,"text":"one"}`},
		"failed":     {sdk.CallToolResult{Content: []sdk.Content{text("no such ticket")}, IsError: true}, `{"ok":false,"error":"no such ticket"}`},
		"coded":      {sdk.CallToolResult{StructuredContent: object{"code": 7}, IsError: true}, `{"ok":false,"error":"{\"code\":7}"}`},
		"mute":       {sdk.CallToolResult{IsError: true}, `{"ok":false,"error":"the tool failed and gave no reason"}`},
		"other": {sdk.CallToolResult{Content: []sdk.Content{
			&sdk.ImageContent{MIMEType: "image/png", Data: []byte("12345")},
			&sdk.AudioContent{MIMEType: "audio/wav", Data: []byte("123")},
			&sdk.ResourceLink{Name: "log", URI: "demo://log"},
			&sdk.EmbeddedResource{Resource: &sdk.ResourceContents{URI: "demo://a", Text: "inside"}},
		}}, `{"ok":true,"text":"inside","other":[{"type":"image","media_type":"image/png","bytes":5},` +
			`{"type":"audio","media_type":"audio/wav","bytes":3},{"type":"link","name":"log","uri":"demo://log"},{"type":"resource","uri":"demo://a","bytes":6}]}`},
	}
	server := fakemcp.Start(t, fakemcp.Options{})
	for name, c := range cases {
		addTool(server.Server, name, func(context.Context) *sdk.CallToolResult { return &c.answer })
	}
	s := attach(t, onHTTP(server))
	for name, c := range cases {
		got, err := try(t, s, "s_"+name, `{}`)
		require.NoError(t, err)
		assert.Equal(t, c.want, got, name)
	}
}

func TestAnUnusableSchemaCostsOnlyItsTool(t *testing.T) {
	log := captureLog(t)
	server := fakemcp.Start(t, fakemcp.Options{Tools: 1})
	unusable := map[string]string{
		"remote":   `"properties":{"a":{"$ref":"other.json"}}`,
		"dangling": `"properties":{"a":{"$ref":"#/$defs/none"}}`,
		"itself":   `"$ref":"#"`,
		"circle":   `"properties":{"a":{"$ref":"#/$defs/b"}},"$defs":{"b":{"anyOf":[{"$ref":"#/properties/a"}]}}`,
		"mistyped": `"required":true`,
		"huge":     `"description":"` + strings.Repeat("x", maxSchemaBytes) + `"`,
	}
	for name, members := range unusable {
		server.AddTool(&sdk.Tool{Name: name, InputSchema: json.RawMessage(`{"type":"object",` + members + `}`)}, nil)
	}
	assert.Equal(t, []string{"s_tool_001"}, slices.Collect(maps.Keys(toolsOf(t, attach(t, onHTTP(server))))))
	for name := range unusable {
		assert.Contains(t, log.String(), "tool=s_"+name)
	}
}

func TestCommonSchemasAreMadeUsable(t *testing.T) {
	const tree = `{"type":"object","properties":{"left":{"$ref":"#"},"n":{"$ref":"#/definitions/a~1b/anyOf/0"}},"definitions":{"a/b":{"anyOf":[{"type":"integer"}]}}}`
	for theirs, want := range map[string]string{
		`null`: `{"type":"object","properties":{}}`,
		`{"$schema":"http://json-schema.org/draft-04/schema#"}`: `{"type":"object","properties":{}}`,
		`{"properties":{"a":{"type":"array"}}}`:                 `{"type":"object","properties":{"a":{"type":"array","items":{"description":"any value"}}}}`,
		tree:                                                    tree,
	} {
		schema, err := usableSchema(json.RawMessage(theirs))
		require.NoError(t, err, theirs)
		got, err := json.Marshal(schema)
		require.NoError(t, err)
		assert.JSONEq(t, want, string(got))
		resolved, err := schema.Resolve(nil)
		require.NoError(t, err)
		assert.NoError(t, resolved.Validate(object{"left": object{"n": 1}}))
	}
}

func TestAToolForAnAppOrForTasksOnlyIsNotOffered(t *testing.T) {
	const list = `{"tools":[
		{"name":"plain","inputSchema":{"type":"object"},"execution":{"taskSupport":"optional"}},
		{"name":"task","inputSchema":{"type":"object"},"execution":{"taskSupport":"required"}},
		{"name":"widget","inputSchema":{"type":"object"},"_meta":{"ui":{"visibility":["app"]}}}]}`
	server := fakemcp.Start(t, fakemcp.Options{Tools: 1, Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			var request struct {
				ID     json.RawMessage
				Method string
			}
			if json.Unmarshal(body, &request) != nil || request.Method != "tools/list" {
				r.Body = io.NopCloser(bytes.NewReader(body))
				next.ServeHTTP(w, r)
				return
			}
			w.Header().Set("Content-Type", "application/json")
			fmt.Fprintf(w, `{"jsonrpc":"2.0","id":%s,"result":%s}`, request.ID, list)
		})
	}})
	assert.Equal(t, []string{"s_plain"}, slices.Collect(maps.Keys(toolsOf(t, attach(t, onHTTP(server))))))
}
