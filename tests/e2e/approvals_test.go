package e2e

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
)

const approvalRules = "skills: {always_active: [cap_files]}\naccess: {cap_files: {approve: [files_write]}}\n"

func approvalWrite(path string) string {
	return chatCalls("files_write", `{"path":"`+path+`","content":"x"}`)
}

// files lists a chat's sandbox.
func (c *chatBot) files(chat string) string { return c.console(chat, "files_ls", "{}") }

// trail returns a chat's audit entries, other than the console's, as "actor action subject".
func (c *chatBot) trail(chat string) (lines []string) {
	var entries []struct{ Actor, Action, Subject string }
	require.NoError(c.t, json.Unmarshal([]byte(c.MustRun("audit", "--json", "--session", c.Session(chat))), &entries))
	for _, entry := range entries {
		if _, user, inChat := strings.Cut(entry.Actor, ":"); inChat {
			lines = append(lines, fmt.Sprint(user, " ", entry.Action, " ", entry.Subject))
		}
	}
	return lines
}

func TestOnlyAnAdminsFirstAnswerCountsAndOnlyForThatCall(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Sections: approvalRules})
		first := chatCalls("files_write", `{"path":"a.txt","content":"<b>*one*</b>\n`+"```\u202e"+`"}`)
		question := c.Ask(c.InGroup(c.Member, first), "Approval needed: files_write")
		assert.Equal(t, []string{"Allow", "Deny"}, question.Buttons)
		assert.Contains(t, question.Text, `"content": "<b>*one*</b>\n`+"```"+`\u202e"`)
		assert.Contains(t, question.Text, c.Member)

		c.Press(c.Member, question, "Allow")
		c.Expect(c.group, "Only an admin")
		c.Ask(c.InGroup(c.Member, "/approve"), "Only an admin")
		assert.NotContains(t, c.files(c.group), "a.txt")

		c.Press(c.Admin, question, "Allow")
		verdict := c.Expect(c.group, "files_write was allowed by")
		assert.Equal(t, question.ID, verdict.ID)
		assert.Empty(t, verdict.Buttons)
		c.Expect(c.group, `done: {"ok":true`)
		second := c.Ask(c.InGroup(c.Member, approvalWrite("b.txt")), `"path": "b.txt"`)
		c.Ask(c.InGroup(c.Admin, "/approve 1"), "No such request")
		c.Press(c.Admin, second, "Deny")
		c.Expect(c.group, "an admin denied this call")

		assert.Contains(t, c.files(c.group), `["a.txt"]`)
		assert.Equal(t, []string{
			c.Member + " ask files_write", c.Admin + " approve files_write", c.Member + " call files_write",
			c.Member + " ask files_write", c.Admin + " deny files_write",
		}, c.trail(c.group))
	})
}

func TestARequestFromAPrivateChatGoesToTheAdminsHoldsNoWorkerAndOutlivesARestart(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Sections: approvalRules + "agent: {max_sessions: 1}"})
		other := c.User(3)
		assert.Empty(t, c.Ask(c.Private(c.Member, approvalWrite("a.txt")), "I have asked").Buttons)
		question := c.Expect(c.admin, `"path": "a.txt"`)
		assert.Contains(t, question.Text, c.Session(c.member))
		c.Ask(c.Private(c.Member, "meanwhile"), "echo: meanwhile")
		c.Ask(c.Private(other, approvalWrite("b.txt")), "I have asked")
		second := c.Expect(c.admin, "/deny 2")

		c.restart()
		c.echo(c.Private(c.Admin, "is anyone free?"))
		c.Ask(c.Private(c.Member, "/status"), "waiting for an approval, 0 waiting")
		c.Ask(c.InGroup(c.Admin, "/approve"), "No such request")
		assert.Regexp(t, `(?s)1: files_write.*2: files_write`, c.Ask(c.Private(c.Admin, "/approve"), "Several requests").Text)
		c.Ask(c.InGroup(c.Admin, "/deny 2"), "was denied by")
		awaitReplaced(t, c.Bot, c.admin, second, "files_write was denied by")
		c.Expect(c.PrivateChat(other), "an admin denied this call")
		c.Press(c.Admin, question, "Allow")

		c.Expect(c.member, `done: {"ok":true`)
		assert.Contains(t, c.files(c.member), "a.txt")
		assert.NotContains(t, c.files(c.PrivateChat(other)), "b.txt")
		assert.Len(t, c.asked("a.txt"), 2, "the model is not asked for the call again")
	}, chatPlatforms...)
}

func TestAWaitEndsOnStopNewAndExpiryAndTheTrailSaysHow(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Sections: approvalRules})
		for _, step := range [][2]string{{"/stop", "Stopped."}, {"/new", "Started a new"}} {
			question := c.Ask(c.Private(c.Admin, approvalWrite("a.txt")), "Approval needed")
			recorded := func() bool { return !strings.Contains(c.MustRun("outbox", "list"), "waiting") }
			require.Eventually(t, recorded, time.Minute, 10*time.Millisecond, "the card's delivery")
			c.Ask(c.Private(c.Admin, step[0]), step[1])
			awaitReplaced(t, c.Bot, c.admin, question, "withdrawn")
			c.Ask(c.Private(c.Admin, "/approve"), "No such request")
		}

		c.Configure(bottest.Extra{Sections: approvalRules + "agent: {approval_timeout: 1s}"})
		c.restart()
		c.Ask(c.Private(c.Admin, approvalWrite("a.txt")), "no admin approved this call in time")
		c.Ask(c.Private(c.Admin, "/approve"), "No such request")
		assert.Empty(t, c.Expect(c.admin, "Nobody answered in time").Buttons)

		assert.Contains(t, c.files(c.admin), `"entries":[]`)
		ask, withdraw := c.Admin+" ask files_write", c.Admin+" withdraw files_write"
		assert.Equal(t, []string{ask, withdraw, ask, withdraw, c.Admin + " reset /new", ask}, c.trail(c.admin))
		assert.Regexp(t, `bot\s+expire\s+files_write`, c.MustRun("audit"))
	}, chatPlatforms...)
}

func TestWithNoAdminToAskACallIsRefusedAtOnce(t *testing.T) {
	t.Parallel()
	c := newChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: approvalRules})
	c.Write("skillgate.yaml", strings.Replace(c.Read("skillgate.yaml"), "admins: ["+c.Admin+"]", "admins: []", 1))
	c.Up()
	c.Ask(c.Private(c.Member, approvalWrite("a.txt")), "not run: no admin approved")
	assert.Contains(t, c.Texts(c.member)[0], "this bot has no admin")
}

func TestAnAdminWritesASkillInAChatWithApprovalAndRegistersIt(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		author := chatUsing("cap_files",
			"files_write", `{"path":"@skills/haiku.md","content":"Answer in haiku."}`,
			"register_skill", `{"skill_id":"haiku","file":"haiku.md","summary":"Short poems"}`)

		c.Ask(c.Private(c.Member, author), "only an admin may change the catalog")
		c.Ask(c.Private(c.Admin, author), `"content": "Answer in haiku."`)
		assert.NoFileExists(t, c.Dir+"/data/skills/haiku.md")
		c.Ask(c.Private(c.Admin, "/approve"), "done: ")
		assert.Equal(t, "Answer in haiku.", c.Read("data/skills/haiku.md"))

		c.Ask(c.Private(c.Member, chatUsing("haiku")), "done: ")
		assert.Contains(t, c.echo(c.Private(c.Member, "a poem")).Instructions(), "Answer in haiku.")
		assert.Subset(t, c.trail(c.admin), []string{c.Admin + " activate cap_files", c.Admin + " approve files_write", c.Admin + " register haiku"})
		assert.Contains(t, c.trail(c.member), c.Member+" refuse haiku")
	}, chatPlatforms...)
}

// awaitReplaced waits until a card shows a text in place of its buttons.
func awaitReplaced(t *testing.T, b *bottest.Bot, chat string, card fake.Shown, text string) {
	bottest.Await(t, b, "the card to say "+text, func() bool {
		return slices.ContainsFunc(b.Shown(chat), func(now fake.Shown) bool {
			return now.ID == card.ID && len(now.Buttons) == 0 && strings.Contains(now.Text, text)
		})
	})
}
