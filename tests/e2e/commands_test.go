package e2e

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
)

func TestCommandsAreAnsweredWithoutTheModel(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		c.Ask(c.Private(c.Member, "/start"), "Ask me anything")
		help := c.Ask(c.Private(c.Member, " /HELP "), "Ask me anything")
		for _, name := range []string{"help", "new", "stop", "skills", "status", "id", "approve", "deny", "pair"} {
			assert.Contains(t, help.Text, "/"+name+": ")
		}
		ids := c.Ask(c.InGroup(c.Member, "/id"), "You: "+c.Member)
		assert.Contains(t, ids.Text, "Chat: "+c.group)
		assert.Contains(t, ids.Text, "Session: "+c.Session(c.group))
		c.Ask(fake.Message{Chat: c.group, User: c.Member, Text: "/stop"}, "Nothing is running")
		assert.NotContains(t, c.Ask(c.Private(c.Member, "/status"), "Model: test-model").Text, "Everyone's")
		c.Ask(c.Private(c.Admin, "/status"), "Everyone's tokens today: 0")
		if c.Telegram != nil {
			c.Post(fake.Message{Chat: c.group, User: c.Admin, Text: "/new@other_bot"})
			c.Ask(fake.Message{Chat: c.group, User: c.Member, Text: "/status@skillgate_bot"}, "Now: idle")
			assert.Len(t, c.Texts(c.group), 3)
			bottest.Await(t, c, "the menus", func() bool {
				return slices.Contains(c.Telegram.Menu(""), "help: List the commands") && len(c.Telegram.Menu("zh")) == len(c.Telegram.Menu(""))
			})
		}
		c.Post(fake.Message{Chat: c.group, User: c.Member, Text: "/weather"}) // another bot's
		c.Ask(c.InGroup(c.Member, "/status"), "idle, 0 waiting")
		assert.Empty(t, c.Model.Requests())

		c.Ask(c.Private(c.Member, "/etc/hosts is what?"), "echo: /etc/hosts")
		c.Ask(c.InGroup(c.Member, "/weather"), "echo: /weather")
	}, chatPlatforms...)
}

func TestStopEndsTheTurnForItsSpeakerOrAnAdmin(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		c.begin(c.InGroup(c.Member, "hold one"))
		c.Post(c.InGroup(c.Member, "hold two"))
		c.Ask(c.InGroup(c.User(3), "/status"), "answering, 1 waiting")
		c.Ask(c.InGroup(c.User(3), "/stop"), "Only an admin or the person who asked")

		c.Ask(c.InGroup(c.Member, "/stop"), "Stopped.")
		c.eventually("the model call to be cut off", func() bool { return c.asked("hold one")[0].Context.Err() != nil })
		bottest.Await(t, c.Model, "the next turn", func() bool { return len(c.asked("hold two")) > 0 })
		c.Ask(c.InGroup(c.Admin, "/stop"), "Stopped.")

		c.echo(c.InGroup(c.Member, "go on"))
		assert.Equal(t, []string{"Stopped.", "Stopped.", "echo: go on"}, c.Texts(c.group)[2:])
	}, chatPlatforms...)
}

func TestNewClearsHistoryAndSkillsAndInAGroupNeedsAnAdmin(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		c.Ask(c.InGroup(c.Member, chatUsing("cap_files")), "done")
		c.Ask(c.InGroup(c.Member, "/new"), "Only an admin")
		assert.Contains(t, c.echo(c.InGroup(c.Member, "still there?")).Tools, "files_read")

		c.begin(c.InGroup(c.Member, "hold on"))
		c.Ask(c.InGroup(c.Admin, "/new"), "Started a new conversation")
		afresh := c.echo(c.InGroup(c.Member, "hello"))
		assert.Len(t, afresh.Messages, 1)
		assert.Equal(t, skillTools, afresh.Tools)

		c.Ask(c.Private(c.Member, "/new"), "Started a new conversation")
	}, chatPlatforms...)
}

func TestSkillsAreSwitchedWithButtonsOrTyped(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := newChatBot(t, transport, bottest.Extra{Sections: "skills: {always_active: [cap_memory]}\naccess: {cap_web: {who: admins}}"})
		long := strings.Repeat("long-", 12)
		c.Write("data/skills/"+long+"/SKILL.md", "---\ndescription: Holds <b> and *stars*\n---\nThe long one's document.")
		c.Up()

		list := c.Ask(c.Private(c.Member, "/skills"), "📌 cap_memory")
		assert.Contains(t, list.Text, "Holds <b> and *stars*")
		assert.ElementsMatch(t, []string{"⬜ cap_chat", "⬜ cap_files", "⬜ cap_history", "⬜ cap_learn", "⬜ cap_lua_run", "⬜ cap_office", "⬜ cap_scheduler", "⬜ cap_tasks", "⬜ " + long}, list.Buttons)
		press := func(label, want string) {
			c.Press(c.Member, list, label)
			assert.Equal(t, list.ID, c.Expect(c.member, want).ID, "the list changes in place")
		}
		press("⬜ cap_files", "✅ cap_files")
		press("⬜ "+long, "✅ "+long)
		opened := c.echo(c.Private(c.Member, "on"))
		assert.Contains(t, opened.Tools, "files_read")
		assert.Contains(t, opened.System, "The long one's document.")
		press("✅ cap_files", "⬜ cap_files")
		assert.NotContains(t, c.echo(c.Private(c.Member, "off")).Tools, "files_read")

		for _, step := range [][2]string{
			{"/skills ON cap_scheduler", "✅ cap_scheduler"},
			{"/status", "cap_scheduler"},
			{"/skills off all", "⬜ cap_scheduler"},
			{"/skills on cap_web", "cannot be activated"},
			{"/skills on nothing", "skill not found"},
			{"/skills off cap_memory", "always active"},
			{"/skills on", "/skills on ID"},
		} {
			c.Ask(c.Private(c.Member, step[0]), step[1])
		}
	}, chatPlatforms...)
}

func TestTheLanguageSettingWordsTheBotsOwnSentences(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Sections: "language: zh\nagent: {max_steps: 1}"})
		for _, step := range [][2]string{{"/help", "查看命令"}, {"/id", "会话："}, {"/status", "今日总 token"}, {"/skills", "本会话的技能"}, {"loop", "1 步的上限"}} {
			assert.NotContains(t, c.Ask(c.Private(c.Admin, step[0]), step[1]).Text, "%!")
		}
		c.Ask(c.Private(c.Stranger, "hello"), "这是私有机器人")
	}, chatPlatforms...)
}

func TestATelegramUserIsAnsweredInTheirOwnLanguage(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{})
	for i, step := range [][2]string{{"/stop", "当前没有进行中的回答"}, {"fail 401", "API 密钥"}} {
		c.Telegram.Inject("message", fmt.Sprintf(`{"message_id":%d,"date":1,"text":%q,"chat":{"id":%s,"type":"private"},`+
			`"from":{"id":%[3]s,"first_name":"李","language_code":"zh-hans"}}`, 100+i, step[0], c.Member))
		c.Expect(c.member, step[1])
	}
	c.Ask(c.Private(c.Admin, "/stop"), "Nothing is running")
}
