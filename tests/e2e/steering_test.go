package e2e

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
)

const steeringOn = "agent: {steering: true}"

func TestASpeakersNextMessageReplacesAnAnswerThatNobodyHasSeen(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Sections: steeringOn})
		c.begin(c.InGroup(c.Member, "hold on"))
		c.Post(c.InGroup(c.Admin, "someone else"))
		correction := c.InGroup(c.Member, "no, the other file")
		correction.File = &fake.File{Kind: "photo", Name: "b.png", Content: []byte(attachmentPNG)}
		c.Post(correction)
		c.release("on")

		c.Expect(c.group, "echo: someone else")
		require.Len(t, c.Texts(c.group), 2)
		assert.Regexp(t, `(?s)^echo: no, the other file.*saved as attachments/1-1-`, c.Texts(c.group)[0])
		asked := string(c.asked("the other file")[0].Body)
		assert.Contains(t, asked, "hold on")
		assert.NotContains(t, asked, "someone else")
	}, chatPlatforms...)
}

func TestAnAnswerThatTheChatHasBegunToSeeIsFinished(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Platform: streamingOn, Sections: steeringOn})
		c.begin(c.InGroup(c.Member, "stream it"))
		c.stream("it", "One")
		c.Post(c.InGroup(c.Member, "and this"))
		c.release("it")
		c.shows(c.group, "One", "echo: and this")
	}, chatPlatforms...)
}

func TestWithSteeringOffAMessageWaitsAndGetsASign(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: "agent: {steering: false}"})
	said := time.Now()
	running := c.begin(c.Private(c.Member, "hold on"))
	beganAtOnce := time.Since(said) < time.Second // on a busy machine it waits too
	waiting := c.Post(c.Private(c.Member, "next"))
	bottest.Await(t, c, "the sign", func() bool { return c.Telegram.Reaction(c.member, waiting) == "👀" })
	if beganAtOnce {
		assert.Empty(t, c.Telegram.Reaction(c.member, running))
	}
	c.release("on")
	c.shows(c.member, "echo: hold on", "echo: next")
}

func TestAForwardJoinsTheCommentThatCameJustBefore(t *testing.T) {
	t.Parallel()
	c := newChatBot(t, bottest.TelegramPolling, bottest.Extra{})
	// Said before the start, they arrive together however busy the machine is.
	c.Say(c.InGroup(c.Member, "is this true?"))
	c.Say(fake.Message{Chat: c.group, User: c.Admin, Text: "not for the bot", Forwarded: true})
	c.Say(fake.Message{Chat: c.group, User: c.Member, Text: "cats can fly", Forwarded: true})
	c.Say(fake.Message{Chat: c.group, User: c.Member, Text: "just talk"})
	c.Up()
	c.shows(c.group, "echo: is this true?\n[forwarded from Someone]\ncats can fly")
}
