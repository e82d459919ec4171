package e2e

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/ops"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
)

func TestOneGroupsOwnPersona(t *testing.T) {
	onBothStoresAndPlatforms(t, func(t *testing.T, transport bottest.Transport, storeSection string) {
		c := newChatBot(t, transport, bottest.Extra{})
		configure := func(persona, skills string) {
			c.Configure(bottest.Extra{Platform: "streaming: false", Sections: storeSection + fmt.Sprintf(`
agent: {instructions: You are the help desk.}
skills: {profile_only: ["sales-*"], always_active: [cap_web]}
access: {cap_lua: {who: admins}}
models: {smart: {model: big-one}}
profiles:
  - sessions: ["%[1]s", "%[1]s::*"]
    instructions: %[2]s
    model: smart
    skills: [%[3]s]
    always_active: [cap_scheduler]
    timezone: Asia/Tokyo
  - sessions: ["%[1]s"]
    instructions: You are never heard of.
`, c.Session(c.group), persona, skills)})
		}
		configure("You are the sales desk.", `cap_scheduler, cap_lua_run, "sales-*"`)
		c.Write("data/skills/sales-prices/SKILL.md", "---\nname: sales-prices\ndescription: Quote prices\n---\nA widget costs 5.")
		c.Up()

		sales := c.echo(c.inThread(7, c.Member, "who are you?"))
		assert.Equal(t, "big-one", sales.Model)
		assert.Contains(t, sales.LastUser(), " JST, ")
		assert.Regexp(t, `(?s)You are the sales desk\..*- sales-prices: `, sales.System)
		assert.NotRegexp(t, `help desk|never heard|- cap_(files|web|lua_run):`, sales.System)
		assert.False(t, sales.HasTool("web_fetch"))
		c.Ask(c.InGroup(c.Member, chatCalls("scheduler_add", `{"prompt":"wake us","cron":"0 9 1 1 *"}`)), "Asia/Tokyo")
		c.Ask(c.InGroup(c.Member, chatUsing("cap_lua_run")), "only for admins")
		c.Ask(c.InGroup(c.Admin, chatUsing("cap_files")), "skill not found")
		c.Ask(c.InGroup(c.Member, chatUsing("sales-prices")), `"ok":true`)
		assert.Contains(t, c.echo(c.InGroup(c.Member, "how much?")).Instructions(), "A widget costs 5.")

		c.Ask(c.Private(c.Admin, "/skills on sales-prices"), "skill not found")
		usual := c.echo(c.Private(c.Admin, "and here?"))
		assert.Equal(t, "test-model", usual.Model)
		assert.Contains(t, usual.System, "You are the help desk.")
		assert.NotContains(t, usual.System, "sales")
		assert.Contains(t, usual.LastUser(), " UTC, ")

		reloadAfter(c.Bot, func() { configure("You are the returns desk.", "cap_scheduler") })
		reloaded := c.echo(c.InGroup(c.Member, "and now?")).System
		assert.Contains(t, reloaded, "You are the returns desk.")
		assert.NotContains(t, reloaded, "widget")
	})
}

func TestAChatSwitchesItsModelAndItsHistoryGoesOn(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := newChatBot(t, transport, bottest.Extra{})
		other := fakemodel.StartWith(fakemodel.Options{}, c.answer)
		defer other.Close()
		configure := func(who string) {
			c.Configure(bottest.Extra{Platform: "streaming: false", Sections: fmt.Sprintf(
				"models:\n  smart: {base_url: %q, api: responses, model: big-one, who: %s}\n  dear: {model: dear-one}", other.URL, who)})
		}
		configure("everyone")
		c.Up()
		c.Ask(c.Private(c.Member, chatUsing("cap_files")), "done: ")

		list := c.Ask(c.Private(c.Member, "/model"), "This chat uses default (test-model)")
		assert.Equal(t, []string{"smart"}, list.Buttons)
		c.Ask(c.Private(c.Member, "/model dear"), "You may not choose dear")
		c.Ask(c.Private(c.Member, "/model cheap"), "no such model")
		c.Ask(c.InGroup(c.Member, "/model smart"), "Only an admin")
		c.Press(c.Member, list, "smart")
		c.Expect(c.member, "This chat uses smart (big-one)")
		c.Ask(c.InGroup(c.Admin, "/model DEAR"), "This chat uses dear")

		c.restart()
		c.Ask(c.Private(c.Member, "go on"), "echo: go on")
		require.Len(t, other.Requests(), 1)
		assert.Contains(t, other.Requests()[0].Messages[0].Text, "activate_skill")
		assert.Empty(t, other.Requests()[0].Header.Get("Authorization"))
		assert.Empty(t, other.Violations())
		c.Ask(c.Private(c.Member, "/status"), "big-one")
		assert.Equal(t, "dear-one", c.echo(c.InGroup(c.Member, "for the group")).Model)
		c.Ask(c.InGroup(c.Admin, "/model default"), "This chat uses default")
		assert.Equal(t, "test-model", c.echo(c.InGroup(c.Member, "as before")).Model)

		reloadAfter(c.Bot, func() { configure("admins") })
		assert.Equal(t, "test-model", c.echo(c.Private(c.Member, "no longer allowed")).Model)
	}, chatPlatforms...)
}

func TestANamedModelRecoversFallsBackAndHasItsPrice(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
		switch big := request.Model == "big-one"; {
		case big && strings.Contains(request.LastUser(), "outage"):
			return fakemodel.Error(503, "", "Away.")
		case big && request.HasTool("unregister_skill"), request.Model == "spare" && !strings.Contains(request.LastUser(), "outage"):
			return fakemodel.Error(400, "", "No.")
		}
		return fakemodel.Reply{Text: "answered by " + request.Model, Usage: fakemodel.Usage{Input: 1000, Output: 1}}
	}, bottest.Extra{
		LLM:      "retries: 0\nfallbacks: [{model: spare, price: {input: 1, output: 0}}]",
		Sections: "models: {smart: {model: big-one, price: {input: 1000, output: 0}}}\nprofiles: [{sessions: '*', model: smart}]",
	}).Up()
	b.Ask(b.Private(b.Admin, "hello"), "answered by big-one")
	b.Expect(b.Admin, "refused these tools")
	b.Ask(b.Private(b.Admin, "outage"), "answered by spare")

	rows := operatorJSON[ops.UsageReport](t, b.Home, "usage", "--by", "model", "--json").Rows
	require.Len(t, rows, 2)
	// A sample that the bot hangs up on may be counted by estimate, so not every call has 1000 tokens.
	assert.GreaterOrEqual(t, rows[0].Input, int64(1000))
	assert.Equal(t, []agent.Money{agent.Money(rows[0].Input) * agent.MoneyOf(0.001), agent.MoneyOf(0.001)}, []agent.Money{*rows[0].Cost, *rows[1].Cost})
}

func TestAProfileFollowsAGroupThatBecomesASupergroup(t *testing.T) {
	t.Parallel()
	const group, supergroup = "-4001", "-1004001"
	c := newChatBot(t, bottest.TelegramPolling, bottest.Extra{})
	pin := func(chat string) {
		c.Configure(bottest.Extra{Platform: "streaming: false", Allow: []string{group}, Sections: fmt.Sprintf(`
models: {smart: {model: big-one}}
profiles: [{sessions: ["%[1]s", "%[1]s::*"], model: smart, always_active: [cap_scheduler], timezone: Asia/Tokyo}]
`, c.Session(chat))})
	}
	hasProfile := func(text string) {
		for _, topic := range []int{0, 7} {
			request := c.echo(fake.Message{Chat: supergroup, Thread: topic, User: c.Stranger, Text: fmt.Sprint(text, topic), Mention: true})
			assert.Equal(t, "big-one", request.Model)
			assert.True(t, request.HasTool("scheduler_list"))
			assert.Contains(t, request.LastUser(), "JST")
		}
	}
	pin(group)
	c.Up()
	c.echo(fake.Message{Chat: group, User: c.Stranger, Text: "before", Mention: true})
	c.Telegram.Migrate(group, supergroup)
	hasProfile("by the old id ")
	pin(supergroup)
	c.restart()
	hasProfile("by the new id ")
}
