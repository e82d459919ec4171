package e2e

import (
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent/skills"
	"skillgate/capabilities"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/llama"
)

// llamaBot is a bot whose model is the real server.
func llamaBot(t *testing.T, transport bottest.Transport, server *llama.Server, extra bottest.Extra) *bottest.Bot {
	b := bottest.NewBot(t, transport, bottest.Obedient, extra)
	b.Write("skillgate.yaml", strings.Replace(b.Read("skillgate.yaml"), b.Model.URL, server.URL, 1))
	return b
}

func TestMessagesAreAnsweredThroughLlamaCpp(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		server := llama.Start(t, 16_384)
		b := llamaBot(t, transport, server, bottest.Extra{LLM: "retries: 0"}).Up()
		b.Ask(b.Private(b.Admin, "hello"), llama.Answer)

		b.Ask(b.Private(b.Admin, llama.Cue), llama.Answer)
		for _, sent := range []string{`"tool_calls"`, `"role":"tool"`, `"name":"files_write"`} {
			assert.Contains(t, server.Last().Body, sent)
		}
		require.Empty(t, server.Refused())
		assert.Contains(t, b.MustRun("usage", "--json"), `"estimated_calls": 0`)

		// The tiny model has no vision, and the server says so with a 500.
		b.Ask(smallPhoto(t, b.Private(b.Admin, "")), llama.Answer)
		b.Expect(b.PrivateChat(b.Admin), "would not take a picture")
		b.Ask(b.Private(b.Admin, "hello again"), llama.Answer)
	}, bottest.TelegramPolling, bottest.FeishuSocket)
}

func TestAnOverflowOfLlamaCppsWindowLeadsToASummary(t *testing.T) {
	t.Parallel()
	server := llama.Start(t, 8192)
	b := llamaBot(t, bottest.TelegramPolling, server, bottest.Extra{}).Up()
	for len(server.Refused()) == 0 {
		b.Ask(b.Private(b.Admin, strings.Repeat("many words ", 300)), llama.Answer)
	}
	assert.Contains(t, b.Process.Log(), "kind=too_long")
	assert.Contains(t, server.Last().Body, "Earlier in this chat")
	assert.NotContains(t, b.Process.Log(), "left out")
}

func TestLlamaCppAcceptsEveryTool(t *testing.T) {
	if testing.Short() {
		t.Skip("the server takes long over so many tools")
	}
	t.Parallel()
	server, bin := llama.Start(t, 65_536), os.Getenv("SKILLGATE_TEST_MCP_BIN")
	if bin == "" {
		t.Skip("SKILLGATE_TEST_MCP_BIN does not name a node_modules/.bin with the reference MCP servers")
	}
	sections := fmt.Sprintf("mcp:\n  everything: {description: All, command: %s/mcp-server-everything, args: [stdio]}\n"+
		"  filesystem: {description: Files, command: %[1]s/mcp-server-filesystem, args: [.]}\n", bin)
	b := llamaBot(t, bottest.FeishuSocket, server, bottest.Extra{Sections: sections})
	session := b.Session(b.PrivateChat(b.Admin))
	var catalog skills.Catalog
	require.NoError(t, json.Unmarshal([]byte(b.MustRun("skill", "list", "--json")), &catalog))
	for _, skill := range catalog.Skills {
		b.MustRun("cap", "call", "activate_skill", `{"skill_id":"`+skill.ID+`"}`, "--session", session)
	}
	var tools []capabilities.ToolStatus
	require.NoError(t, json.Unmarshal([]byte(b.MustRun("cap", "list", "--json", "--session", session)), &tools))
	require.Greater(t, len(tools), 45)

	b.Up().Ask(b.Private(b.Admin, "hello"), llama.Answer)
	require.Empty(t, server.Refused())
	for _, tool := range tools {
		// The first is the console's own. The others come with a shrunk result, a long list of skills and a task.
		if !slices.Contains([]string{"list_skill", "result_read", "search_skills", "task_plan"}, tool.Name) {
			assert.Contains(t, server.Last().Body, `"name":"`+tool.Name+`"`)
		}
	}
}
