package e2e

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/png"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/store"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemcp"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/jailtest"
)

// privateMark is in all that only the admin may see: a result, its file, and what the model writes beside its calls.
const privateMark = "zebra"

// discreetModel plays Obedient's calls. Like a real model it repeats what it was shown in its reasoning, its remarks and its
// arguments, where these say ECHO. It answers "quietly" without quoting a result, and a summary is its whole transcript.
func discreetModel(request fakemodel.Request) fakemodel.Reply {
	if strings.HasPrefix(request.System, "Summarise") {
		return fakemodel.Text("A summary: " + strings.ReplaceAll(request.LastUser(), " padding", ""))
	}
	request.Messages = slices.DeleteFunc(slices.Clone(request.Messages), func(m fakemodel.Message) bool { return strings.HasPrefix(m.Text, "[Pictures from") })
	reply, seen := bottest.Obedient(request), "nothing"
	if strings.Contains(string(request.Body), privateMark) {
		seen = privateMark
	}
	reply.Reasoning = "I saw " + seen
	if len(reply.Calls) > 0 {
		reply.Text, reply.Calls[0].Arguments = "Looking at "+seen, strings.ReplaceAll(reply.Calls[0].Arguments, "ECHO", seen)
	} else if strings.HasPrefix(bottest.Said(request), "quietly") {
		reply.Text = "one line for the group"
	}
	return reply
}

// payrollBot has a server that only admins may use. Its one tool gives text, a table and a picture.
type payrollBot struct {
	*bottest.Bot
	t *testing.T
}

func newPayrollBot(t *testing.T, transport bottest.Transport, extra bottest.Extra) payrollBot {
	server := fakemcp.Start(t, fakemcp.Options{})
	var chart bytes.Buffer
	require.NoError(t, png.Encode(&chart, image.NewGray(image.Rect(0, 0, 32, 32))))
	type query struct {
		About string `json:"about"`
	}
	mcp.AddTool(server.Server, &mcp.Tool{Name: "read"}, func(context.Context, *mcp.CallToolRequest, query) (*mcp.CallToolResult, any, error) {
		return &mcp.CallToolResult{Content: []mcp.Content{
			&mcp.TextContent{Text: "the " + privateMark + " earns most"},
			&mcp.EmbeddedResource{Resource: &mcp.ResourceContents{URI: "file:///pay.csv", MIMEType: "text/csv", Blob: []byte("who,pay\n" + privateMark + ",9\n")}},
			&mcp.ImageContent{MIMEType: "image/png", Data: chart.Bytes()},
		}}, nil, nil
	})
	extra.Platform = "streaming: false"
	extra.Sections += fmt.Sprintf("\nmcp: {payroll: {description: Pay, url: %q}}\n", server.URL)
	return payrollBot{bottest.NewBot(t, transport, discreetModel, extra), t}
}

// quietly plays a turn in the group, and returns its last request.
func (b payrollBot) quietly(user, calls string) fakemodel.Request {
	b.t.Helper()
	b.Ask(b.InGroup(user, "quietly\n"+calls), "one line for the group")
	requests := b.Model.Requests()
	return requests[len(requests)-1]
}

// readPayroll has the admin fetch it, and returns the path of the saved table.
func (b payrollBot) readPayroll() string {
	b.t.Helper()
	request := b.quietly(b.Admin, chatUsing("mcp_payroll", "payroll_read", `{"about":"ECHO"}`))
	return b.tableIn(request)
}

func (b payrollBot) tableIn(request fakemodel.Request) string {
	b.t.Helper()
	path := regexp.MustCompile(`(downloads|@private)/[^"\\]*\.csv`).FindString(string(request.Body))
	require.NotEmpty(b.t, path)
	return path
}

// memberLearnsNothing plays the member's turns, and checks every request that they lead to.
func (b payrollBot) memberLearnsNothing(turns ...string) (last fakemodel.Request) {
	b.t.Helper()
	known := len(b.Model.Requests())
	for _, calls := range turns {
		last = b.quietly(b.Member, calls)
	}
	for _, request := range b.Model.Requests()[known:] {
		require.NotContains(b.t, string(request.Body), privateMark)
		require.NotContains(b.t, string(request.Body), "data:image")
	}
	assert.Empty(b.t, b.Model.Violations())
	return last
}

// waysToAFile are turns that try each tool that reads files. No call holds the mark itself.
func waysToAFile(path string) []string {
	named := `{"path":"` + path + `"}`
	script := `{"path":"peek.lua","content":"print(files.read('` + path + `'))"}`
	return []string{
		chatUsing("cap_files", "files_read", named, "files_send", named, "files_search", `{"query":"who,pay"}`, "files_search", `{"query":"9"}`,
			"files_move", `{"from":"`+path+`","to":"mine.csv"}`, "files_read", `{"path":"mine.csv"}`),
		chatUsing("cap_office", "office_query", `{"paths":["`+path+`"]}`),
		chatUsing("cap_lua_run", "lua_write_script", script, "lua_run_script", `{"path":"peek.lua"}`),
		chatUsing("cap_history", "history_read", `{}`, "history_search", `{"query":"Looking"}`),
	}
}

func TestAResultThatAMemberCouldNotFetchReachesThemInNoWay(t *testing.T) {
	onBothStoresAndPlatforms(t, func(t *testing.T, transport bottest.Transport, storeSection string) {
		b := newPayrollBot(t, transport, bottest.Extra{Sections: storeSection})
		b.Up()
		table := b.readPayroll()
		// The admin's later turns keep the result and its file. What they pass on of it stays theirs too.
		own := b.quietly(b.Admin, chatUsing("cap_files", "files_read", `{"path":"ECHO.txt"}`))
		assert.Contains(t, string(own.Body), "earns most")
		assert.Contains(t, string(own.Body), "data:image")
		for _, way := range waysToAFile(table)[1:3] {
			assert.Contains(t, b.quietly(b.Admin, way).Last().Text, privateMark)
		}
		assert.Contains(t, b.quietly(b.Admin, chatCalls("files_search", `{"query":"9"}`)).Last().Text, privateMark)
		b.quietly(b.Admin, chatCalls("lua_run_script_async", `{"path":"peek.lua"}`))
		b.Expect(b.Group(1), "path is private")
		b.MustRun("cap", "call", "files_write", `{"path":"menu.txt","content":"soup"}`, "--session", b.Session(b.Group(1)))
		b.quietly(b.Admin, chatCalls("files_read", `{"path":"menu.txt"}`))

		last := b.memberLearnsNothing(waysToAFile(table)...)
		assert.Contains(t, string(last.Body), "path is private")
		assert.Contains(t, string(last.Body), "soup", "what anyone could have fetched is shared")
	})
}

func TestASharedSummaryHoldsNoPrivateResultWhoeverSpeaks(t *testing.T) {
	t.Parallel()
	b := newPayrollBot(t, bottest.TelegramPolling, bottest.Extra{LLM: "context_tokens: 9000"})
	b.Up()
	b.readPayroll()
	for range 7 {
		b.quietly(b.Admin, strings.Repeat(" padding", 400))
	}
	assert.Regexp(t, `(?s)A summary: .*payroll_read`, b.memberLearnsNothing("").System)
	b.quietly(b.Admin, chatUsing("cap_files", "files_ls", `{"path":"ECHO"}`))
	assert.Contains(t, string(b.memberLearnsNothing("").Body), `\"path\":\"nothing\"`, "once the result is gone, the admin's steps are shared again")
}

func TestAResultFromAPersonsOwnAccountIsOnlyInTheirRequests(t *testing.T) {
	t.Parallel()
	server := fakemcp.StartProtected(t)
	b := payrollBot{bottest.NewBot(t, bottest.TelegramPolling, discreetModel, bottest.Extra{Platform: "streaming: false", Sections: trackerAt(server, "person")}).Up(), t}
	owner := b.User(3)
	landing := server.Agree(linkIn(b.Ask(b.Private(owner, "/connect tracker"), signInOffer)), privateMark)
	b.Ask(b.Private(owner, "/connect "+landing), "connected")

	b.quietly(owner, chatUsing("mcp_tracker", "tracker_whoami", "{}"))
	b.memberLearnsNothing("")
	assert.NotContains(t, string(b.quietly(b.Admin, "").Body), privateMark)
	assert.Contains(t, string(b.quietly(owner, "").Body), "you are "+privateMark)
}

func TestAMembersCommandsFindNoPrivateFile(t *testing.T) {
	t.Parallel()
	jailtest.Require(t)
	b := newPayrollBot(t, bottest.TelegramPolling, bottest.Extra{Sections: "shell: {enabled: true}\naccess: {cap_shell: {who: everyone}}"})
	b.Up()
	table := b.readPayroll()
	assert.Contains(t, b.quietly(b.Admin, chatUsing("cap_shell", "shell_run", shellCommand("cat "+table))).Last().Text, privateMark)
	search := chatCalls("shell_run", shellCommand("grep -r ,9 .; echo searched"))
	last := b.memberLearnsNothing(chatCalls("shell_run", shellCommand("mv @private moved; rm -rf @private; ln -s "+table+" link")),
		chatUsing("cap_files", "files_read", `{"path":"link"}`), search)
	assert.Contains(t, last.Last().Text, "searched")
	assert.Contains(t, b.quietly(b.Admin, search).Last().Text, privateMark)
}

func TestWhatAReleaseStoredInAGroupIsAsPrivateAfterAnUpgrade(t *testing.T) {
	t.Parallel()
	fromEachRelease(t, func(t *testing.T, release string, place store.Options) {
		sections := ""
		if place.PostgresURL != "" {
			sections = fmt.Sprintf("store: {postgres_url: %q}", place.PostgresURL)
		}
		b := newPayrollBot(t, bottest.TelegramPolling, bottest.Extra{LLM: "context_tokens: 16000", Sections: sections})
		b.Binary = release
		b.Up()
		fetch := chatUsing("mcp_payroll", "payroll_read", `{"about":"ECHO"}`)
		savedFiles := strings.Contains(string(b.quietly(b.Admin, fetch).Body), "downloads/") // the first release saved none
		for !strings.Contains(b.quietly(b.Member, strings.Repeat(" padding", 400)).System, privateMark) {
			require.Less(t, len(b.Model.Requests()), 60, "no summary holds the result")
		}
		b.quietly(b.Admin, fetch)
		b.Process.Stop()
		b.Binary = ""
		b.Up()

		own := b.quietly(b.Admin, "")
		assert.Contains(t, string(own.Body), "earns most")
		table := "none.csv"
		if savedFiles {
			table = b.tableIn(own)
			assert.Contains(t, b.quietly(b.Admin, chatUsing("cap_files", "files_read", `{"path":"`+table+`"}`)).Last().Text, privateMark)
		}
		b.memberLearnsNothing(waysToAFile(table)[0], "call deactivate_skill {\"skill_id\":\"all\"}\n"+waysToAFile(table)[3])
	})
}
