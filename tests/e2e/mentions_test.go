package e2e

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
)

func TestTheModelMentionsThoseWhoHaveWrittenInTheGroupAndNobodyElse(t *testing.T) {
	onBothStoresAndPlatforms(t, func(t *testing.T, transport bottest.Transport, storeSection string) {
		c := startChatBot(t, transport, bottest.Extra{Sections: storeSection, Platform: "streaming: false"})
		elsewhere, name := c.User(3), "User 2"
		if c.Telegram != nil {
			name = "User " + c.Member
		}
		assert.NotContains(t, c.echo(c.Private(elsewhere, "hello")).System, "write @")
		assert.Contains(t, c.echo(c.InGroup(c.Member, "hello")).System, "write @ and their name or id")

		byName := c.Ask(c.InGroup(c.Admin, "say @"+name+", please look"), "please look")
		assert.Equal(t, name+", please look", byName.Text)
		assert.Equal(t, []string{c.Member}, byName.Mentions)
		assert.Equal(t, []string{c.Admin, c.Member}, c.Ask(c.InGroup(c.Admin, fmt.Sprintf("say # Both\n**@%s**@%s", c.Admin, c.Member)), "Both").Mentions)
		assert.Empty(t, c.Ask(c.InGroup(c.Admin, fmt.Sprintf(
			"say None: @all @_all @%s `@%s` [x](tg://user?id=%[2]s) <at id=all></at> <at user_id=\"%[2]s\"></at>", elsewhere, c.Member)), "None").Mentions)

		c.Process.Stop()
		c.Configure(bottest.Extra{Sections: storeSection, Platform: streamingOn})
		c.Up()
		c.pieces("slowly") <- "Over to"
		preview := c.Ask(c.InGroup(c.Admin, "stream slowly"), "Over to")
		c.pieces("slowly") <- " @" + c.Member
		c.release("slowly")
		assert.Equal(t, []string{c.Member}, c.Expect(c.group, "Over to", preview).Mentions, "a new message, as an edit notifies nobody")
	})
}

func TestAReminderMentionsWhoeverAskedForItOnlyInAGroup(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Sections: "skills: {always_active: [cap_scheduler]}\nscheduler: {min_interval: 1s}"})
		remind := func(prompt string) string { return chatCalls("scheduler_add", `{"at":"1s","prompt":"`+prompt+`"}`) }
		added := c.Ask(c.InGroup(c.Member, remind("say Tea time")+"\n"+remind("say Coffee, @"+c.Member)), "done: ")
		addedInPrivate := c.Ask(c.Private(c.Member, remind("say Tea time")), "done: ")

		assert.Equal(t, []string{c.Member}, c.Expect(c.group, "Tea time", added).Mentions)
		assert.Equal(t, []string{c.Member}, c.Expect(c.group, "Coffee", added).Mentions)
		assert.Equal(t, "Tea time", c.Expect(c.member, "Tea time", addedInPrivate).Text)
	}, chatPlatforms...)
}
