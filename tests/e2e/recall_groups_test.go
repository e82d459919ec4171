package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
)

func TestAGroupsWordsLeaveAPrivateChatInWhichSomethingElseWasErasedBefore(t *testing.T) {
	onErasingBots(t, func(t *testing.T, c erasingBot) {
		c.SetMembers(c.group, c.Admin, c.Member)
		c.Ask(c.InGroup(c.Admin, "/listen on"), "I am listening")
		unrelated := c.Post(c.Private(c.Member, "an otter of my own"))
		c.Expect(c.member, "echo: an otter")
		c.chat(c.Member, "hello all")
		said := c.chat(c.User(3), "my leave starts in March because of zebra surgery")
		c.Ask(c.InGroup(c.Admin, "/listen"), "I am listening:")
		c.Ask(c.Private(c.Member, chatCalls("history_search", `{"query":"leave","chat":"`+c.group+`"}`)), "zebra")

		c.Feishu.Recall(unrelated)
		c.gone("otter")
		c.Feishu.Recall(said)
		c.gone("zebra")
	}, bottest.FeishuSocket)
}

func TestAPrivateChatRecallsItsPersonsGroups(t *testing.T) {
	onBothStoresAndPlatforms(t, func(t *testing.T, transport bottest.Transport, storeSection string) {
		c := startTeamBot(t, transport, storeSection)
		recall := func(chat string) string {
			return chatUsing("cap_history", "history_search", fmt.Sprintf(`{"query":"where is the venue?","chat":%q}`, chat))
		}
		ask := func(user, text string) string { return c.Ask(c.Private(user, text), "done: ").Text }
		c.SetMembers(c.group, c.Admin, c.Member)
		c.Ask(c.InGroup(c.Admin, "/listen on"), "I am listening")
		c.chat(c.Admin, "the venue was a secret before")
		assert.Contains(t, ask(c.Member, recall(c.group)), "has written and is a member now")
		c.chat(c.Member, "hello all")
		c.chat(c.Admin, "the venue is the old harbour in Lisbon")
		c.chat(c.User(3), "my venue is a vineyard near the Douro river")
		c.Ask(c.InGroup(c.Admin, "/listen"), "I am listening:")

		found := ask(c.Member, recall(c.group))
		assert.Contains(t, found, "harbour in Lisbon")
		assert.NotContains(t, found, "secret before")
		assert.NotContains(t, ask(c.Member, `call history_read {"around":"t1","chat":"`+c.group+`"}`), "secret before")
		if c.Telegram != nil {
			assert.Contains(t, ask(c.Member, recall("group")), "harbour in Lisbon")
		}
		c.Ask(c.InGroup(c.Member, recall(c.member)), "only for a person in their own private chat")
		c.SetMembers(c.group, c.Admin)
		assert.Contains(t, ask(c.Member, recall(c.group)), "is a member now")

		export := func() string { return c.MustRun("sessions", "export", c.Session(c.member)) }
		assert.Contains(t, export(), "vineyard")
		c.MustRun("people", "delete", strings.Split(c.Session(c.member), "::")[0]+":"+c.User(3), "--yes")
		assert.NotContains(t, export(), "vineyard")

		c.SetMembers(c.group, c.Admin, c.Member)
		assert.Contains(t, ask(c.Member, recall(c.group)), "harbour")
		c.Say(fake.Message{Chat: c.group, User: c.Admin, File: &fake.File{Kind: "file", Name: "floors.txt", Content: []byte("two floors")}})
		c.Ask(c.InGroup(c.Admin, "/listen"), "I am listening:")
		assert.Contains(t, ask(c.Member, `call history_fetch_files {"id":"t5","chat":"`+c.group+`"}`), "saved as attachments/talk5-1-floors.txt")
		c.Ask(c.InGroup(c.Admin, "/listen off"), "stopped listening")
		assert.Eventually(t, func() bool { return !regexp.MustCompile(`harbour|floors\.txt`).MatchString(export()) }, 20*time.Second, 100*time.Millisecond)

		c.Ask(c.InGroup(c.Member, "our venue is a lighthouse on the cliffs"), "echo")
		assert.Contains(t, ask(c.Member, recall(c.group)), "lighthouse")
		c.MustRun("sessions", "delete", c.Session(c.group))
		assert.NotContains(t, export(), "lighthouse")
	})
}
