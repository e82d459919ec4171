package mcp

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
)

// reference attaches one of the protocol's reference servers, and checks that none of its tools is left out.
func reference(t *testing.T, dir, name string, args ...string) *source {
	bin := os.Getenv("SKILLGATE_TEST_MCP_BIN")
	if bin == "" {
		t.Skip("SKILLGATE_TEST_MCP_BIN does not name a node_modules/.bin with @modelcontextprotocol/server-" + name)
	}
	command, err := filepath.Abs(filepath.Join(bin, "mcp-server-"+name))
	require.NoError(t, err)
	log := captureLog(t)
	server := serverSettings{Name: name, Command: command, Args: args, Env: map[string]string{"GREETING": "hello"}, Timeout: 4 * long}
	s := openPool(t, poolOptions{Dir: dir}).configure([]serverSettings{server}, nil)[0].Source.(*source)
	require.Greater(t, len(toolsOf(t, s)), 10)
	require.Empty(t, log.String())
	return s
}

func TestReferenceServerEverything(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "the bot's own")
	s := reference(t, t.TempDir(), "everything", "stdio")

	assert.Equal(t, "Echo: 你好", call(t, s, "everything_echo", `{"message":"你好"}`).Text)
	assert.Contains(t, call(t, s, "everything_get-sum", `{"a":2,"b":40}`).Text, "42")
	assert.False(t, call(t, s, "everything_get-sum", `{"a":"two"}`).OK)
	assert.Contains(t, call(t, s, "everything_get-structured-content", `{"location":"Chicago"}`).Text, "temperature")
	assert.Len(t, call(t, s, "everything_get-resource-links", `{"count":3}`).Other, 3)
	image := call(t, s, "everything_get-tiny-image", `{}`).Other
	require.Len(t, image, 1)
	assert.Equal(t, "image/png", image[0].MediaType)

	env := call(t, s, "everything_get-env", `{}`).Text
	assert.Contains(t, env, "GREETING")
	assert.NotContains(t, env, "OPENAI_API_KEY")

	conn, err := s.connection(t.Context())
	require.NoError(t, err)
	s.pool.Close()
	assert.False(t, running(conn.child.cmd.Process.Pid))
}

func TestReferenceServerFilesystem(t *testing.T) {
	dir := t.TempDir()
	s := reference(t, dir, "filesystem", ".")

	assert.True(t, call(t, s, "filesystem_write_file", `{"path":"note.txt","content":"milk"}`).OK)
	assert.FileExists(t, filepath.Join(dir, "note.txt"))
	assert.Equal(t, result{OK: true, Text: "milk"}, call(t, s, "filesystem_read_text_file", `{"path":"note.txt"}`))
	assert.Contains(t, call(t, s, "filesystem_read_text_file", `{"path":"none.txt"}`).Error, "ENOENT")
	tools := toolsOf(t, s)
	assert.True(t, tools["filesystem_read_text_file"].Repeatable)
	assert.False(t, tools["filesystem_move_file"].Repeatable)
}

func TestReferenceServerGivesInstructionsAndResourcesButNoToolThatNeedsATask(t *testing.T) {
	s := reference(t, t.TempDir(), "everything", "stdio")
	listing, err := s.List(t.Context(), agent.Caller{})
	require.NoError(t, err)
	assert.Contains(t, listing.Instructions, "Everything")
	assert.NotContains(t, toolsOf(t, s), "everything_simulate-research-query")

	answer, err := try(t, s, "everything_list_resources", `{}`)
	require.NoError(t, err)
	var page resourcePage
	require.NoError(t, json.Unmarshal([]byte(answer), &page))
	require.NotEmpty(t, page.Resources)
	assert.NotEmpty(t, page.Templates)
	assert.NotEmpty(t, call(t, s, "everything_read_resource", `{"uri":"`+page.Resources[0].URI+`"}`).Text)
	_, err = try(t, s, "everything_read_resource", `{"uri":"demo://none"}`)
	require.ErrorContains(t, err, "not found")
	assert.NotContains(t, err.Error(), "taken effect")
}
