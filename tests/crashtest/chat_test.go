package crashtest

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakemodel"
)

// kind is what a message asks of the model.
type kind string

const (
	short    kind = "short"
	long     kind = "long"
	charging kind = "charging"
	// browsing reads three things side by side, and then charges.
	browsing kind = "browsing"
	// cut looks like the start of a paste, so on Telegram its turn waits a second for the rest.
	cut kind = "cut"
)

// longPieces fill three messages: by their length on Telegram, and by their tables on Feishu.
const longPieces = 7

// markPattern finds the marks in answers: chat, message and piece.
var markPattern = regexp.MustCompile(`chat(\d+)message(\d+)piece\d+`)

type message struct {
	name string
	kind kind
	id   string
}

func (m message) marks() []string {
	marks := []string{m.name + "piece0"}
	for n := 1; m.kind == long && n < longPieces; n++ {
		marks = append(marks, fmt.Sprint(m.name, "piece", n))
	}
	return marks
}

func (m message) calls() (calls []fakemodel.Call) {
	for n := 0; m.kind == browsing && n < 3; n++ {
		calls = append(calls, fakemodel.Call{Name: "shop_look", Arguments: fmt.Sprintf(`{"message":"%s-%d"}`, m.name, n)})
	}
	if m.kind == charging || m.kind == browsing {
		calls = append(calls, fakemodel.Call{Name: "shop_charge", Arguments: fmt.Sprintf(`{"message":%q}`, m.name)})
	}
	return calls
}

func (m message) answer() (markdown string) {
	for _, mark := range m.marks() {
		if m.kind == long {
			mark = "| piece |\n|---|\n| " + mark + strings.Repeat(" word", 220) + " |"
		}
		markdown += mark + "\n\n"
	}
	return markdown
}

// chat is one person's chat, private or in a group, with all that they have said.
type chat struct {
	fake.Platform
	n        int
	template fake.Message
	said     []message
	// Under the world's mu: sends counts attempts, and reached the messages whose answer has begun.
	sends, reached int
}

func (w *world) newChat(n int) *chat {
	c := &chat{Platform: []fake.Platform{w.telegram, w.feishu}[n%2], n: n}
	user := c.User(n + 1)
	c.template = fake.Message{Chat: c.PrivateChat(user), User: user}
	if n%4 >= 2 {
		c.template.Chat, c.template.Mention = c.Group(n), true
	}
	return c
}

func (c *chat) onTelegram() bool { return c.n%2 == 0 }

func (c *chat) say(k kind) message {
	m, post := message{name: fmt.Sprint("chat", c.n, "message", len(c.said)), kind: k}, c.template
	if post.Text = m.name + " " + string(k); k == cut {
		post.Text += " " + strings.Repeat("x", 4000)
	}
	m.id = c.Say(post)
	c.said = append(c.said, m)
	return m
}

// post says something and waits until it is acknowledged.
func (w *world) post(c *chat, k kind) message {
	w.t.Helper()
	m := c.say(k)
	bottest.Await(w.t, c, "the acknowledgement of "+m.name, func() bool { return c.Acknowledged(m.id) })
	return m
}

func (c *chat) texts() (texts []string) {
	for _, shown := range c.Shown(c.template.Chat) {
		texts = append(texts, shown.Text)
	}
	return texts
}

func (w *world) expect(c *chat, text string) {
	w.t.Helper()
	bottest.Await(w.t, c, fmt.Sprintf("%q in chat %d", text, c.n), func() bool {
		return slices.ContainsFunc(c.texts(), func(shown string) bool { return strings.Contains(shown, text) })
	})
}

// tally is what verify has counted.
type tally struct{ Messages, Parts, Repeats, Charges, UnknownOutcomes int }

// verify checks the promises, in the given chats or all. Each shows every answer
// whole and in order, and nothing else. Only Telegram may show a part again,
// straight after itself, and no more than maxRepeats times in a chat.
func (w *world) verify(maxRepeats int, chats ...*chat) (sum tally) {
	w.t.Helper()
	if len(chats) == 0 {
		chats = w.chats
	}
	for _, c := range chats {
		w.expect(c, c.say(short).marks()[0]) // whatever is still to come is ahead of this answer
		var want, got []string
		for _, m := range c.said {
			want = append(want, m.marks()...)
			if len(m.calls()) > 0 {
				w.verifyCharge(m, &sum)
			}
		}
		texts := c.texts()
		parts := slices.Compact(slices.Clone(texts))
		for _, part := range parts {
			assert.Regexp(w.t, markPattern, part, "chat %d shows something other than an answer", c.n)
			got = append(got, markPattern.FindAllString(part, -1)...)
		}
		assert.Equal(w.t, want, got, "the answers in chat %d", c.n)
		repeats := len(texts) - len(parts)
		if c.onTelegram() {
			assert.LessOrEqual(w.t, repeats, maxRepeats, "repeats in Telegram chat %d", c.n)
		} else {
			assert.Zero(w.t, repeats, "repeats in Feishu chat %d", c.n)
		}
		sum.Messages, sum.Parts, sum.Repeats = sum.Messages+len(c.said), sum.Parts+len(parts), sum.Repeats+repeats
	}
	return sum
}

// verifyCharge wants exactly one run, or at most one if the model was told that nobody knows.
func (w *world) verifyCharge(m message, sum *tally) {
	w.mu.Lock()
	defer w.mu.Unlock()
	sum.Charges += w.charges[m.name]
	if strings.Contains(w.results[m.name], "outcome is unknown") {
		sum.UnknownOutcomes++
		assert.LessOrEqual(w.t, w.charges[m.name], 1, "charges for %s", m.name)
		return
	}
	assert.Contains(w.t, w.results[m.name], "charged", "the result for %s", m.name)
	assert.Equal(w.t, 1, w.charges[m.name], "charges for %s", m.name)
}
