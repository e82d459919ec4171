package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakefeishu"
)

func TestTheScheduleOfSomeoneWhoLeftTheGroupThatAdmittedThemPauses(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := newChatBot(t, transport, bottest.Extra{})
		byMembers, byID, leaver := c.Group(7), c.Group(8), c.Stranger
		c.Configure(bottest.Extra{Platform: "streaming: false", Allow: []string{"members:" + byMembers, byID}, Sections: builtinQuickSchedules})
		c.Up()
		for _, group := range []string{byMembers, byID} {
			c.SetMembers(group, c.Admin, leaver)
			c.Ask(fake.Message{Chat: group, User: leaver, Text: builtinEverySecond("tick"), Mention: true}, "next_run")
			c.Expect(group, "echo: ")
			if c.Feishu != nil {
				c.Feishu.Fail(fakefeishu.OpMembers, 1, fakefeishu.Fault{Status: 503})
				c.Expect(group, "could not check whether its creator")
				assert.NotContains(t, c.console(group, "scheduler_list", "{}"), `"paused":true`)
			}

			c.SetMembers(group, c.Admin)
			c.Expect(group, "is paused: its creator may no longer use this bot")
			assert.Contains(t, c.console(group, "scheduler_list", "{}"), `"paused":true`)
			texts := c.Texts(group)
			assert.True(t, strings.Contains(texts[len(texts)-1], "is paused"), texts)
		}
	}, chatPlatforms...)
}
