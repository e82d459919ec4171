package e2e

import (
	"bytes"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
)

const metricNote = "wants metric units"

// unitsModel stores the preference when it is told of it, and gives distances as its request says.
func unitsModel(request fakemodel.Request) fakemodel.Reply {
	wish := strings.Contains(request.LastUser(), "I always want metric")
	switch results := request.Results(); {
	case strings.HasPrefix(request.System, "Summarise"):
		return fakemodel.Text("A summary of: " + request.LastUser()[:200])
	case wish && !request.HasTool("memory_store"):
		return fakemodel.CallTool("activate_skill", `{"skill_id":"cap_memory"}`)
	case wish && (len(results) == 0 || strings.Contains(request.Last().Text, "activate_skill")):
		return fakemodel.CallTool("memory_store", `{"content":"`+metricNote+`","scope":"me"}`)
	case wish:
		return fakemodel.Text("Result: `` " + request.Last().Text + " ``")
	case bytes.Contains(request.Body, []byte(metricNote)):
		return fakemodel.Text("It is 42 km.")
	}
	return fakemodel.Text("It is 26 miles.")
}

func TestIAlwaysWantMetricUnits(t *testing.T) {
	onBothStoresAndPlatforms(t, func(t *testing.T, transport bottest.Transport, storeSection string) {
		b := bottest.NewBot(t, transport, unitsModel, bottest.Extra{LLM: "context_tokens: 4000", Platform: "streaming: false", Sections: storeSection}).Up()
		const question = "How long is a marathon?"
		b.Ask(b.Private(b.Member, "I always want metric units"), `"ok":true`)
		b.Process.Stop()
		b.Up()

		b.Ask(b.Private(b.Member, question), "42 km")
		b.Ask(b.InGroup(b.Member, question), "26 miles")
		b.Ask(b.InGroup(b.Member, "/notes share 1"), "in our private chat")
		b.Ask(b.Private(b.Admin, "/notes share 1"), "no such note")
		b.Press(b.Member, b.Ask(b.Private(b.Member, "/notes"), "stays in this private chat until you share it"), "Share 1")
		b.Expect(b.PrivateChat(b.Member), "Note 1 is shared")
		b.Ask(b.InGroup(b.Member, question), "42 km")
		b.Ask(b.Private(b.Member, "/notes unshare 1"), "Note 1 stays in this private chat")
		b.Ask(b.InGroup(b.Member, question), "26 miles")
		b.Ask(b.Private(b.Member, "/notes share 1"), metricNote+" (shared)")
		b.Ask(b.InGroup(b.Admin, question), "26 miles")
		b.Ask(b.Private(b.Admin, question), "26 miles")
		b.Ask(b.InGroup(b.Member, "/notes"), "There are no notes here")
		b.Ask(b.InGroup(b.Member, "/notes remove 1"), "no such note")
		for range 4 {
			b.Ask(b.InGroup(b.Member, question+strings.Repeat(" Really?", 300)), "42 km")
		}
		group := b.MustRun("sessions", "export", b.Session(b.Group(1)))
		assert.Contains(t, group, "A summary of")
		assert.NotContains(t, group, metricNote)
		for _, request := range b.Model.Requests() {
			assert.False(t, strings.HasPrefix(request.System, "Summarise") && bytes.Contains(request.Body, []byte(metricNote)))
		}

		assert.Contains(t, b.MustRun("sessions", "export", b.Session(b.PrivateChat(b.Member))), "personal_notes")
		list := b.Ask(b.Private(b.Member, "/notes"), "1: "+metricNote)
		b.Press(b.Member, list, "Remove 1")
		b.Expect(b.PrivateChat(b.Member), "Note 1 is removed")
		b.Ask(b.InGroup(b.Member, question), "26 miles")
		b.Ask(b.InGroup(b.User(3), "I always want metric units"), "only when the person writes in their private chat")
	})
}

func TestRemovingAChatsNoteFollowsTheAccessRuleOfMemory(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: "access: {cap_memory: {who: admins}}"})
	c.console(c.group, "memory_store", `{"content":"<b>lunch</b> at *noon*"}`)
	c.Ask(c.InGroup(c.Member, "/notes"), "1: <b>lunch</b> at *noon*")
	c.Ask(c.InGroup(c.Member, "/notes remove 1"), "Only an admin")
	c.Ask(c.InGroup(c.Admin, "/notes wipe"), "/notes remove")
	c.Ask(c.InGroup(c.Admin, "/notes remove 1"), "There are no notes here")
}

// obedientAnswer is how bottest.Obedient's answer to a text begins.
func obedientAnswer(text string) string {
	if strings.HasPrefix(text, "call ") {
		return "done: "
	}
	return "echo: "
}

// repeated returns how many of a request's first bytes are those of an earlier one.
func repeated(earlier, request fakemodel.Request) (n int) {
	for n < min(len(earlier.Body), len(request.Body)) && earlier.Body[n] == request.Body[n] {
		n++
	}
	return n
}

func TestNotesTalkAndSpeakersLeaveTheStartOfARequestAlone(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: "skills: {always_active: [cap_memory]}\nprofiles: [{sessions: '*', listen: true}]"})
	c.Ask(c.Private(c.Member, chatCalls("memory_store", `{"content":"`+metricNote+`","scope":"me"}`)), "done: ")
	c.Ask(c.Private(c.Member, "/notes share 1"), "is shared")
	// extends plays a turn, and requires that each request repeats all of the one before.
	var last fakemodel.Request
	extends := func(user, text string) {
		t.Helper()
		known := len(c.Model.Requests())
		c.Ask(c.InGroup(user, text), obedientAnswer(text))
		for _, request := range c.Model.Requests()[known:] {
			require.GreaterOrEqual(t, repeated(last, request), len(last.Body)-len("]}"), text)
			last = request
		}
	}
	other := c.User(3)
	extends(other, "first")
	extends(other, chatCalls("memory_store", `{"content":"tea at four"}`))
	c.console(c.group, "memory_store", `{"content":"cake on Fridays"}`)
	c.Post(fake.Message{Chat: c.group, User: c.Admin, Text: "not for the bot"})
	extends(c.Stranger, "another speaker")
	assert.Regexp(t, "cake on Fridays.*not for the bot", string(last.Body))

	before := last
	extends(c.Member, "one with notes of their own")
	assert.Contains(t, string(last.Body), metricNote)
	last = before
	extends(other, "afterwards")
	assert.NotContains(t, string(last.Body), metricNote)

	c.begin(c.InGroup(other, "hold on"))
	c.console(c.group, "memory_store", `{"content":"stored meanwhile"}`)
	c.Ask(c.InGroup(c.Admin, "/notes remove 3"), "Note 3 is removed")
	c.release("on")
	c.Expect(c.group, "echo: hold on")
	next := c.echo(c.InGroup(c.Stranger, "forgotten"))
	assert.NotContains(t, string(next.Body), "cake on Fridays")
	assert.Equal(t, before.System, next.System)

	c.Ask(c.InGroup(c.Admin, "/new"), "Started a new")
	fresh := c.echo(c.InGroup(other, "afresh"))
	assert.Contains(t, fresh.System, "2: \"tea at four\"\n4: \"stored meanwhile\"")
	assert.Len(t, fresh.Messages, 1)

	c.MustRun("sessions", "delete", c.Session(c.member))
	assert.NotContains(t, string(c.echo(c.InGroup(c.Member, "erased")).Body), metricNote)
}

func TestANoteThatTheProviderRefusesIsLeftOutAlone(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
		if bytes.Contains(request.Body, []byte("forbidden")) {
			return fakemodel.Error(400, "", "No.")
		}
		return unitsModel(request)
	}, bottest.Extra{}).Up()
	b.Ask(b.Private(b.Member, "hello"), "miles")
	for _, content := range []string{"forbidden", metricNote} {
		b.MustRun("cap", "call", "memory_store", `{"content":"`+content+`"}`, "--session", b.Session(b.Member))
	}
	b.Ask(b.Private(b.Member, "How far?"), "42 km")
	b.Expect(b.Member, "refused a note")
}
