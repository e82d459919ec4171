package crashtest

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemcp"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/storetest"
)

// cluster is a bot on PostgreSQL. Each Up adds a node and points the webhook at
// it, so a test chooses where a chat command is carried out.
type cluster struct {
	*bottest.Bot
	postgres string
}

func firstNode(t *testing.T, model func(fakemodel.Request) fakemodel.Reply, sections string) cluster {
	t.Parallel()
	postgres := storetest.PostgresURL(t)
	sections += fmt.Sprintf("\nstore: {postgres_url: %q}", postgres)
	return cluster{bottest.NewBot(t, bottest.FeishuWebhook, model, bottest.Extra{Sections: sections}).Up(), postgres}
}

func TestStopEndsATurnOnAnotherNode(t *testing.T) {
	b := firstNode(t, fakemodel.Script(fakemodel.Reply{Pieces: make(chan string)}, fakemodel.Text("next")), "")
	b.Post(b.Private(b.Member, "think for ever"))
	bottest.Await(t, b.Model, "the model call", func() bool { return len(b.Model.Requests()) == 1 })

	b.Up().Ask(b.Private(b.Member, "/stop"), "Stopped.")
	b.Ask(b.Private(b.Member, "hello"), "next") // only once the first node has let go of the session
	assert.Equal(t, []string{"Stopped.", "next"}, b.Texts(b.PrivateChat(b.Member)))
	assert.Len(t, b.Model.Requests(), 2)
}

func TestAnApprovalIsGivenOnAnotherNodeAndCountsOnce(t *testing.T) {
	shop := fakemcp.Start(t, fakemcp.Options{Tools: 1})
	b := firstNode(t, bottest.Obedient, fmt.Sprintf(
		"mcp: {shop: {description: A shop, url: %q}}\naccess: {mcp_shop: {approve: true}}\nskills: {always_active: [mcp_shop]}", shop.URL))
	b.Ask(b.Private(b.Admin, `call shop_tool_001 {"text":"pay"}`), "Approval needed")
	b.Ask(b.Private(b.Admin, "meanwhile"), "echo: meanwhile")
	asker := b.Process

	b.Up()
	asker.Crash()
	assert.Zero(t, shop.Calls.Load())
	b.Ask(b.Private(b.Admin, "/approve 1"), "tool_001: pay")
	b.Up().Post(b.Private(b.Admin, "/approve 1"))
	b.Ask(b.Private(b.Admin, "hello"), "echo: hello")
	assert.EqualValues(t, 1, shop.Calls.Load())
}

func TestALuaJobGuardsItsSkillOnEveryNodeUntilItsOwnDies(t *testing.T) {
	b := firstNode(t, bottest.Obedient, "")
	b.Ask(b.Private(b.Member, `call activate_skill {"skill_id":"cap_lua_run"}
		call lua_write_script {"path":"wait.lua","content":"sleep(600000)"}
		call lua_run_script_async {"path":"wait.lua"}`), "job_id")
	owner := b.Process

	b.Up().Ask(b.Private(b.Member, "/new"), "1 Lua async job(s) still running")
	owner.Crash()
	b.Expect(b.PrivateChat(b.Member), "interrupted")
	b.Ask(b.Private(b.Member, "/new"), "Started a new conversation")
}

func TestABudgetSpentOnOneNodeIsSpentOnAll(t *testing.T) {
	b := firstNode(t, bottest.Obedient, "budget: {user_daily_tokens: 10}")
	b.Ask(b.Private(b.Member, "hello"), "echo: hello")
	spender := b.Process
	b.Up()
	spender.Stop()
	b.Ask(b.Private(b.Member, "again"), "used up your daily token budget")
	assert.Len(t, b.Model.Requests(), 1)
}

func TestACatalogChangeReachesANodeThatHasReadTheCatalog(t *testing.T) {
	b := firstNode(t, bottest.Obedient, "")
	b.Write("data/skills/pirate.md", "Talk like a pirate.")
	first := b.Process
	b.Ask(b.Private(b.Admin, "/skills"), "cap_files")
	b.Up().Ask(b.Private(b.Admin, "/skills"), "cap_files")

	b.MustRun("cap", "call", "register_skill", `{"skill_id":"pirate","file":"pirate.md","summary":"Arr"}`)
	for _, node := range []*bottest.Process{first, b.Process} {
		b.Feishu.SetWebhook(node.URL("http.listen") + "/feishu/events")
		b.Ask(b.Private(b.Admin, "/skills"), "pirate")
	}
	b.Ask(b.Private(b.Admin, `call activate_skill {"skill_id":"pirate"}`), `"ok":true`)
	assert.Contains(t, b.Model.Requests()[1].Instructions(), "Talk like a pirate.")
}

func TestAScheduleFiresOnceAmongThreeNodes(t *testing.T) {
	const reminders = 5
	b := firstNode(t, bottest.Obedient, "skills: {always_active: [cap_scheduler]}")
	b.Up().Up()
	var calls strings.Builder
	for n := range reminders {
		fmt.Fprintf(&calls, "call scheduler_add {\"prompt\":\"reminder %d\",\"at\":%q}\n", n, time.Now().Add(time.Hour).Format(time.RFC3339))
	}
	b.Ask(b.Private(b.Member, calls.String()), "done")
	storetest.Exec(t, b.postgres, `UPDATE schedules SET next_at = 1`) // the hour has passed

	chat := b.PrivateChat(b.Member)
	for n := range reminders {
		b.Expect(chat, fmt.Sprint("echo: reminder ", n))
	}
	b.Ask(b.Private(b.Member, "hello"), "echo: hello")
	assert.Len(t, b.Texts(chat), 1+reminders+1)
}
