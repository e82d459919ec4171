package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
)

func TestAStrangerReachesNoModelUntilAnAdminPairsThem(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		chat := c.PrivateChat(c.Stranger)
		c.Ask(c.Private(c.Admin, "/pair"), "Nobody is waiting")

		notice := c.Ask(c.Private(c.Stranger, "knock"), "add your id "+c.Stranger)
		code := regexp.MustCompile(`/pair (\w+)`).FindStringSubmatch(notice.Text)
		require.NotNil(t, code, notice.Text)
		for _, text := range []string{"knock again", "/help", code[0]} {
			c.Post(c.Private(c.Stranger, text))
		}
		c.Post(fake.Message{Chat: c.Group(2), User: c.Stranger, Text: "knock in a group", Mention: true})
		c.restart()
		c.Post(c.Private(c.Stranger, "knock after a restart"))

		c.Ask(c.Private(c.Member, code[0]), "Only an admin")
		c.Ask(c.Private(c.Admin, "/pair NOSUCH"), "no such code")
		assert.Contains(t, c.Ask(c.Private(c.Admin, "/pair List"), code[0]).Text, c.Stranger)
		c.Ask(c.Private(c.Admin, strings.ToLower(code[0])), "may now talk to me")
		c.Ask(c.Private(c.Admin, code[0]), "no such code")
		c.echo(c.Private(c.Stranger, "thanks"))
		assert.Equal(t, []string{notice.Text, "An admin has let you in. What can I do for you?", "echo: thanks"}, c.Texts(chat))

		c.Ask(c.Private(c.Admin, "/pair Revoke "+c.Stranger), "is revoked")
		c.Ask(c.Private(c.Stranger, "knock once more"), "This bot is private")
		assert.Empty(t, c.asked("knock"))
		assert.Empty(t, c.Texts(c.Group(2)))
	}, chatPlatforms...)
}

func TestAnAllowedGroupAdmitsItsMembersThereAndAnAllowedPersonAnywhere(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		c.echo(c.InGroup(c.Stranger, "in the allowed group"))
		c.Ask(c.Private(c.Stranger, "in private"), "This bot is private")
		c.echo(fake.Message{Chat: c.Group(2), User: c.Member, Text: "in another group", Mention: true})

		c.Configure(bottest.Extra{Allow: []string{"*"}})
		c.restart()
		c.echo(c.Private(c.Stranger, "with everyone allowed"))
		c.Ask(c.Private(c.Stranger, "/pair"), "Only an admin")
		assert.Empty(t, c.asked("in private"))
	}, chatPlatforms...)
}
