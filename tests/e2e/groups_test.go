package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakefeishu"
)

func (c *chatBot) inThread(thread int, user, text string) fake.Message {
	message := c.InGroup(user, text)
	message.Thread = thread
	return message
}

func TestAGroupIsAnsweredOnAMentionOrAReplyAndTheModelIsToldWhatWasQuoted(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		aside := c.Post(fake.Message{Chat: c.group, User: c.Admin, Text: "lunch is at noon"})
		c.Post(fake.Message{Chat: c.group, User: c.Member, Text: "thanks", ReplyTo: aside})
		if c.Telegram != nil {
			c.Telegram.Inject("message", `{"message_id":100,"date":1,"text":"/id","chat":{"id":`+c.group+`,"type":"supergroup"},"from":{"id":5,"is_bot":true}}`)
		} else {
			c.Feishu.SayRaw(fakefeishu.Raw{Chat: c.group, User: c.Member, Type: "text", Content: `{"text":"/id"}`, FromBot: true})
			c.Feishu.SayRaw(fakefeishu.Raw{Chat: c.group, User: c.Member, Type: "text", Content: `{"text":"@_all hello"}`})
		}

		question := c.InGroup(c.Member, "when?")
		question.ReplyTo = aside
		assert.Regexp(t, `\(`+c.Member+`\)\]\n\[in reply to User \d+: "lunch is at noon"\]\nwhen\?$`, c.echo(question).LastUser())

		answer := c.Ask(c.InGroup(c.Member, "say At noon."), "At noon.")
		reply := c.echo(fake.Message{Chat: c.group, User: c.User(3), Text: "sure?", ReplyTo: answer.ID})
		assert.Contains(t, reply.LastUser(), `"At noon."]`)
		assert.Len(t, c.Model.Requests(), 3)
		assert.Len(t, c.Texts(c.group), 3)
	}, chatPlatforms...)
}

func TestTopicsAndThreadsAreSessionsOfTheirOwn(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		c.begin(c.inThread(7, c.Member, "hold on"))
		list := c.Ask(c.inThread(8, c.Member, "/skills"), "⬜ cap_files")
		c.Press(c.Member, list, "⬜ cap_files")
		c.Expect(c.group, "✅ cap_files")

		inThread, outside := c.echo(c.inThread(8, c.Member, "in eight")), c.echo(c.InGroup(c.Member, "outside"))
		assert.Contains(t, inThread.Tools, "files_read")
		assert.Equal(t, skillTools, outside.Tools)
		assert.Len(t, outside.Messages, 1)
		c.Ask(c.inThread(8, c.Member, "/id"), "Session: "+c.Session(c.group)+"::")
		c.release("on")
		c.Expect(c.group, "echo: hold on")

		var threads []int
		for _, shown := range c.Shown(c.group) {
			threads = append(threads, shown.Thread)
		}
		assert.Equal(t, []int{8, 8, 0, 8, 7}, threads)
	}, chatPlatforms...)
}

func TestAGroupThatBecomesASupergroupKeepsItsHistorySkillsFilesAndAdmission(t *testing.T) {
	t.Parallel()
	const group, supergroup = "-4001", "-1004001"
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Allow: []string{group}})
	in := func(chat, text string) fake.Message {
		return fake.Message{Chat: chat, User: c.Stranger, Text: text, Mention: true}
	}
	c.Ask(in(group, chatUsing("cap_files", "files_write", `{"path":"a.txt","content":"kept"}`)), "done: ")
	c.begin(in(group, "hold on"))

	c.Telegram.Migrate(group, supergroup)
	c.release("on")
	c.Expect(supergroup, "echo: hold on")
	c.restart()

	c.Ask(in(supergroup, chatCalls("files_read", `{"path":"a.txt"}`)), "kept")
	assert.Contains(t, c.asked("files_read")[0].Messages[0].Text, "files_write")
	c.Ask(in(supergroup, chatCalls("files_send", `{"path":"a.txt","caption":"the file"}`)), "the file")
	topic := in(supergroup, "in a new topic")
	topic.Thread = 7
	assert.Len(t, c.echo(topic).Messages, 1)
}

func TestAChatThatHasBlockedTheBotJamsNothing(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{})
	c.Telegram.Block(c.member, true)
	c.begin(c.Private(c.Member, "one"))
	c.begin(c.Private(c.Member, "two"))
	bottest.Await(t, c.Process, "both answers to be given up", func() bool { return strings.Count(c.Process.Log(), "send failed") >= 2 })
	c.echo(c.Private(c.Admin, "elsewhere"))

	c.Telegram.Block(c.member, false)
	c.echo(c.Private(c.Member, "back again"))
	require.Len(t, c.Texts(c.member), 1)
	assert.Contains(t, c.asked("back again")[0].LastUser(), "was not delivered: the chat could not be reached")
}
