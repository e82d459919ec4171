package app

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/internal/testkit/fake/fakemcp"
)

func openWith(t *testing.T, settings string, options ...Option) *App {
	path := filepath.Join(t.TempDir(), "skillgate.yaml")
	require.NoError(t, os.WriteFile(path, []byte(settings), 0o600))
	c, err := config.Load(path)
	require.NoError(t, err)
	a, err := Open(t.Context(), c, options...)
	require.NoError(t, err)
	t.Cleanup(a.Close)
	return a
}

func TestEveryBuiltInArgumentHasAType(t *testing.T) {
	var check func(where string, schema *jsonschema.Schema)
	check = func(where string, schema *jsonschema.Schema) {
		assert.NotEmpty(t, schema.Type, "%s needs one type, or providers refuse it: see Tool.OfferAs", where)
		for name, property := range schema.Properties {
			check(where+"."+name, property)
		}
		if schema.Items != nil {
			check(where+"[]", schema.Items)
		}
	}
	var names []string
	for _, group := range openWith(t, everyGroup).groups {
		for _, tool := range group.Tools {
			names = append(names, tool.Name)
			if tool.OfferedSchema != nil {
				tool.Schema = tool.OfferedSchema
			}
			check(tool.Name, tool.Schema)
		}
	}
	assert.Contains(t, names, "web_search")
}

// everyGroup is a config that turns on each built-in group.
const everyGroup = "language: en\nweb: {search: {provider: searxng, base_url: 'http://search.invalid'}}\n"

func TestABuiltInToolKeepsItsNameAndApproveCoversTheServers(t *testing.T) {
	server := fakemcp.Start(t, fakemcp.Options{})
	for _, name := range []string{"write", "shred", "list"} {
		sdk.AddTool(server.Server, &sdk.Tool{Name: name}, func(context.Context, *sdk.CallToolRequest, struct{}) (*sdk.CallToolResult, any, error) {
			return fakemcp.Text("the server's " + name), nil, nil
		})
	}
	newer := capabilities.Group{Name: "newer"}
	for _, name := range []string{"files_shred", "files_fold"} {
		newer.Tools = append(newer.Tools, capabilities.Define(name, "", func(context.Context, agent.Caller, struct{}) (struct{}, error) { return struct{}{}, nil }))
	}
	a := openWith(t, fmt.Sprintf(`
mcp: {files: {description: d, url: %q, tools: [write, shred, list]}}
skills: {always_active: [mcp_files, cap_files]}
access: {mcp_files: {approve: [files_write, shred]}, newer: {approve: [cap_files_shred]}}`, server.URL), WithGroup(newer))

	inspection, err := Inspect(t.Context(), openWith(t, fmt.Sprintf("mcp: {history: {description: d, url: %q, tools: [search]}}", server.URL)).config)
	require.NoError(t, err)
	assert.Regexp(t, `its search is called history_[0-9a-f]{8}_search`, fmt.Sprint(inspection.Findings))

	admin := agent.Caller{Session: "tg::1", Speaker: agent.Speaker{ID: "1", Admin: true}}
	for name, want := range map[string]string{
		"files_e2c8223f_shred": "mcp_files true", "files_10fd874b_write": "mcp_files true", "files_list": "mcp_files false",
		"files_shred": "newer true", "files_fold": "newer false",
	} {
		admission, err := a.gate.Admit(t.Context(), admin, agent.ToolCall{Name: name})
		require.NoError(t, err)
		require.Equal(t, json.RawMessage(nil), admission.Refusal, name)
		assert.Equal(t, want, fmt.Sprint(admission.Group, " ", admission.NeedsApproval), name)
	}
}
