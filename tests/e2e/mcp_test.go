package e2e

import (
	"context"
	"fmt"
	"net/http"
	"strings"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemcp"
)

func mcpServerAt(url string) string {
	return "mcp: {tickets: {description: Look up and file tickets, url: " + chatJSON(url) + "}}\n"
}

func TestAServerWith120ToolsCostsALineAndNoProcessUntilItIsActivated(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{})
	without := c.echo(c.Private(c.Admin, "hello"))
	c.Ask(c.Private(c.Admin, "/new"), "Started a new conversation")

	child := fakemcp.NewChild(t, 120)
	c.Configure(bottest.Extra{Sections: fmt.Sprintf("mcp: {tickets: {description: Look up and file tickets, command: %s, env: %s}}",
		chatJSON(child.Command), chatJSON(child.Env))})
	c.restart()
	with := c.echo(c.Private(c.Admin, "hello"))
	c.Ask(c.Private(c.Admin, "/skills"), "⬜ mcp_tickets")
	t.Logf("the server adds %d bytes", len(with.Body)-len(without.Body))
	assert.Contains(t, with.System, "mcp_tickets")
	assert.LessOrEqual(t, len(with.Body)-len(without.Body), 300)
	assert.Empty(t, child.Started(t))

	c.Ask(c.Private(c.Admin, chatUsing("mcp_tickets", "tickets_tool_120", `{"text":"hi"}`)), "tool_120: hi")
	assert.Len(t, child.Started(t), 1)
	c.Ask(c.Private(c.Admin, "/skills on cap_files"), "llm.max_tools is 128")
}

func TestASkillThatAnAdminActivatedInAGroupGivesAMemberNothing(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		server := fakemcp.Start(t, fakemcp.Options{Tools: 1})
		c := startChatBot(t, transport, bottest.Extra{Sections: mcpServerAt(server.URL)})
		call := chatCalls("tickets_tool_001", `{"text":"hi"}`)
		c.Ask(c.InGroup(c.Member, chatUsing("mcp_tickets")), "cannot be activated")
		c.Ask(c.InGroup(c.Member, "/skills on mcp_tickets"), "cannot be activated")
		assert.Zero(t, server.Requests.Load())

		c.Press(c.Admin, c.Ask(c.InGroup(c.Admin, chatUsing("mcp_tickets")+"\n"+call), "May I go ahead"), "Allow")
		c.Expect(c.group, "tool_001: hi")
		members := c.echo(c.InGroup(c.Member, "and me?"))
		assert.Equal(t, skillTools, members.Tools)
		assert.NotContains(t, members.Instructions(), "tickets")
		c.Ask(c.InGroup(c.Member, call), `"ok":false`)
		assert.NotContains(t, c.Ask(c.InGroup(c.Member, "/skills"), "cap_files").Text, "tickets")
		assert.EqualValues(t, 1, server.Calls.Load())

		assert.Subset(t, c.trail(c.group), []string{
			c.Member + " refuse mcp_tickets", c.Admin + " activate mcp_tickets", c.Admin + " call tickets_tool_001", c.Member + " refuse tickets_tool_001",
		})
	}, chatPlatforms...)
}

func TestSwitchingOnTheSkillOfASilentServerJamsNothing(t *testing.T) {
	t.Parallel()
	answers := make(chan struct{})
	server := fakemcp.Start(t, fakemcp.Options{Tools: 1, Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
			select {
			case <-answers:
				next.ServeHTTP(w, r)
			case <-t.Context().Done():
			}
		})
	}})
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: mcpServerAt(server.URL)})
	c.Ask(c.Private(c.Admin, "/skills on mcp_tickets"), "still starting")
	c.echo(c.Private(c.Member, "meanwhile"))

	close(answers)
	c.eventually("another try to succeed", func() bool {
		return strings.Contains(c.Ask(c.Private(c.Admin, "/skills on mcp_tickets"), "").Text, "✅ mcp_tickets")
	})
}

func TestABlockFromAReadmeLoadsAndItsProgressShowsInThePreview(t *testing.T) {
	t.Parallel()
	server, seen := fakemcp.Start(t, fakemcp.Options{Instructions: "Build before you deploy."}), make(chan struct{})
	sdk.AddTool(server.Server, &sdk.Tool{Name: "build"}, func(ctx context.Context, request *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
		err := request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{
			ProgressToken: request.Params.GetProgressToken(), Progress: 1, Total: 4, Message: "*linking*",
		})
		select {
		case <-seen:
		case <-ctx.Done():
		}
		return fakemcp.Text("built"), nil, err
	})
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Platform: "streaming: true", Sections: fmt.Sprintf(`mcp: {
  "ci": {"type": "http", "url": %q},
  "local": {
    "type": "stdio",
    "command": "sh",
    "args": ["-c", "true"],
    "env": {}
  }
}`, server.URL)})
	assert.NotContains(t, c.echo(c.Private(c.Admin, "hello")).Instructions(), "Build before")

	c.Ask(c.InGroup(c.Admin, chatUsing("mcp_ci", "ci_build", "{}")), "25% *linking*")
	close(seen)
	c.Expect(c.group, "built")
	assert.Contains(t, c.echo(c.InGroup(c.Admin, "again")).Instructions(), "Build before you deploy.")
}
