package e2e

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakefeishu"
)

func TestAnAdminLetsInTheGroupThatTheBotWasAddedTo(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		group, admins := c.Group(7), c.PrivateChat(c.Admin)
		say := func(user, text string) fake.Message {
			return fake.Message{Chat: group, User: user, Text: text, Mention: true}
		}
		c.AddBot(c.Group(1), "Known", c.Member)
		c.AddBot(c.Group(8), "Unwanted", c.Stranger)
		c.AddBot(group, "Sales <b>", c.Stranger)
		request := c.Expect(admins, "Sales <b>")
		c.Post(say(c.Stranger, "too early"))
		assert.Contains(t, c.MustRun("pair", "list"), "Sales <b> (group)")

		c.Press(c.Admin, c.Expect(admins, "Unwanted"), "Deny")
		c.Expect(admins, "revoked")
		c.Press(c.Admin, request, "Allow")
		c.Expect(group, "let this group in")
		c.Ask(say(c.Stranger, "hello"), "echo: hello")
		c.Ask(c.Private(c.Stranger, "and here?"), "This bot is private")

		c.MustRun("pair", "revoke", group)
		c.Post(say(c.Stranger, "too late"))
		c.Ask(say(c.Admin, "/pair here"), "let this group in")
		c.Ask(say(c.Stranger, "again"), "echo: again")
		assert.Len(t, c.Texts(group), 4)
		assert.Len(t, c.Texts(admins), 2)
		assert.Empty(t, c.Texts(c.Group(8)))
	}, chatPlatforms...)
}

func TestAdminsAreNotAskedAgainAboutAGroupThatBecomesASupergroup(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		const group, supergroup = "-4001", "-1004001"
		c := startChatBot(t, transport, bottest.Extra{Allow: []string{group}})
		c.AddBot(supergroup, "Known", c.Member) // Telegram says this first
		c.Telegram.Migrate(group, supergroup)
		c.AddBot(c.Group(8), "Unknown", c.Stranger)
		c.Expect(c.admin, "Unknown")
		assert.Len(t, c.Texts(c.admin), 1)
		assert.NotContains(t, c.MustRun("pair", "list"), "Known")
	}, bottest.TelegramPolling, bottest.TelegramWebhook)
}

func TestAGroupsMembersMayTalkInPrivateWhileTheyAreMembers(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := newChatBot(t, transport, bottest.Extra{})
		group := c.Group(7)
		c.Configure(bottest.Extra{Allow: []string{"members:" + c.Group(6), "members:" + group}}) // the bot is not in group 6
		c.SetMembers(group, c.Admin, c.Stranger)
		c.Up()
		c.Ask(c.Private(c.Stranger, "hello"), "echo: hello")
		c.Ask(fake.Message{Chat: group, User: c.Stranger, Text: "in the group", Mention: true}, "echo: in the group")
		c.Post(fake.Message{Chat: c.Group(8), User: c.Stranger, Text: "elsewhere", Mention: true})
		if c.Feishu != nil {
			c.Feishu.Fail(fakefeishu.OpMembers, 2, fakefeishu.Fault{Status: 503})
			c.Ask(c.Private(c.Stranger, "in an outage"), "could not check")
		}

		c.SetMembers(group, c.Admin)
		c.Ask(c.Private(c.Stranger, "still there?"), "This bot is private")
		assert.Empty(t, c.Texts(c.Group(8)))

		var crowd []string
		for n := range 250 {
			crowd = append(crowd, c.User(100+n))
		}
		c.SetMembers(group, crowd...)
		c.Ask(c.Private(crowd[249], "on the last page"), "echo: on the last page")
	}, chatPlatforms...)
}

func TestTheModelKnowsWhereItIsAndWhoIsAnAdmin(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		c.Ask(c.Private(c.Admin, "one"), "echo: one")
		c.Ask(c.InGroup(c.Member, "two"), "echo: two")
		private, group := string(c.asked("one")[0].Body), string(c.asked("two")[0].Body)
		assert.Regexp(t, `You are on (Telegram|Feishu \(Lark\)) as \\"Skillgate.*, in a private chat\.`, private)
		assert.Contains(t, private, "("+c.Admin+"), admin]")
		assert.Contains(t, group, `in the group \"Group\". You hear only messages addressed to you.`)
		assert.Contains(t, group, "("+c.Member+")]")
		assert.Less(t, len(private), 3000)
	}, chatPlatforms...)
}
