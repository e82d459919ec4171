package e2e

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
)

func TestPastABudgetTheChatIsToldWhenItResets(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		// A zone in which it is about noon, so that no day ends during the test.
		hours := 12 - time.Now().UTC().Hour()
		tomorrow := time.Now().In(time.FixedZone("", hours*3600)).AddDate(0, 0, 1)
		resets := " daily token budget. It resets at " + tomorrow.Format(time.DateOnly) + " 00:00"
		b := bottest.NewBot(t, transport, fakemodel.Script(fakemodel.Reply{Text: "answered", Usage: fakemodel.Usage{Input: 90, Output: 10}}),
			bottest.Extra{Platform: "streaming: false", Sections: fmt.Sprintf("timezone: Etc/GMT%+d\n", -hours) +
				"budget: {user_daily_tokens: 100, session_daily_tokens: 200, daily_tokens: 300}"}).Up()

		b.Ask(b.InGroup(b.Member, "one"), "answered")
		b.Ask(b.Private(b.Member, "/new"), "Started a new conversation")
		b.Ask(b.Private(b.Member, "two"), "You have used up your"+resets)
		b.Ask(b.InGroup(b.User(3), "three"), "answered")
		b.Ask(b.InGroup(b.Admin, "four"), "This chat has used up its"+resets)
		b.Ask(b.Private(b.Admin, "five"), "answered")

		b.Process.Stop()
		b.Up()
		b.Ask(b.Private(b.Admin, "six"), "This bot has used up its"+resets)
		status := b.Ask(b.InGroup(b.Admin, "/status"), "Your tokens today: 100 / 100").Text
		assert.Contains(t, status, "This chat's tokens today: 200 / 200")
		assert.Contains(t, status, "Everyone's tokens today: 300 / 300")
		assert.Len(t, b.Model.Requests(), 3)
	}, chatPlatforms...)
}

func TestAFloodMeetsABoundedQueueAndOneNoticeAndStarvesNoOtherChat(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Sections: "agent: {max_queue: 3}"})
		c.begin(c.Private(c.Member, "hold on"))
		for i := range 60 {
			c.Say(c.Private(c.Member, fmt.Sprint("m", i)))
		}
		c.echo(c.Private(c.Admin, "elsewhere"))
		c.Ask(c.Private(c.Member, "/status"), "answering, 3 waiting")

		c.release("on")
		c.Expect(c.member, "echo: m0")
		c.echo(c.Private(c.Member, "afterwards"))
		texts := c.Texts(c.member)
		assert.Contains(t, texts[0], "3 messages are already waiting")
		assert.Equal(t, []string{"echo: hold on", "echo: m0\nm1\nm2", "echo: afterwards"}, texts[2:])
	}, chatPlatforms...)
}
