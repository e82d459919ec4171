package e2e

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakefeishu"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/fake/faketelegram"
)

// chatBot is a bot whose model is bottest.Obedient, except for these messages:
//
//	hold NAME    is echoed once the test has called release(NAME)
//	stream NAME  is answered with what the test sends to pieces(NAME)
//	fail STATUS  draws that HTTP error
//	say TEXT     is answered with TEXT
//	loop         draws the same tool call for ever
type chatBot struct {
	*bottest.Bot
	t *testing.T
	// admin, member and group are chat ids.
	admin, member, group string
	channels             sync.Map
}

// chatPlatforms is one transport for each platform.
var chatPlatforms = []bottest.Transport{bottest.TelegramPolling, bottest.FeishuSocket}

// newChatBot does not start the bot. It has no previews unless extra asks for
// them, so that whatever a chat shows is final.
func newChatBot(t *testing.T, transport bottest.Transport, extra bottest.Extra) *chatBot {
	c := &chatBot{t: t}
	if !strings.Contains(extra.Platform, "streaming") {
		extra.Platform += "\nstreaming: false"
	}
	if !strings.Contains(extra.Sections, "steering") { // so that each message has a turn of its own
		if !strings.Contains(extra.Sections, "agent:") {
			extra.Sections += "\nagent:\n"
		}
		extra.Sections = strings.NewReplacer("agent: {", "agent: {steering: false, ", "agent:\n", "agent:\n  steering: false\n").Replace(extra.Sections)
	}
	c.Bot = bottest.NewBot(t, transport, c.answer, extra)
	c.admin, c.member, c.group = c.PrivateChat(c.Admin), c.PrivateChat(c.Member), c.Group(1)
	return c
}

func startChatBot(t *testing.T, transport bottest.Transport, extra bottest.Extra) *chatBot {
	c := newChatBot(t, transport, extra)
	c.Up()
	return c
}

func (c *chatBot) answer(request fakemodel.Request) fakemodel.Reply {
	if request.Audio != nil {
		return fakemodel.Text("heard " + string(request.Audio.Content))
	}
	switch verb, rest, _ := strings.Cut(bottest.Said(request), " "); verb {
	case "hold":
		select {
		case <-c.pieces(rest):
		case <-request.Context.Done():
		}
	case "stream":
		return fakemodel.Reply{Reasoning: "private thoughts", Pieces: c.pieces(rest)}
	case "fail":
		status, _ := strconv.Atoi(rest)
		return fakemodel.Error(status, "failure", "the provider's own words")
	case "say":
		return fakemodel.Text(rest)
	case "loop":
		return fakemodel.CallTool("deactivate_skill", `{"skill_id":"cap_web"}`)
	}
	return bottest.Obedient(request)
}

func (c *chatBot) pieces(name string) chan string {
	channel, _ := c.channels.LoadOrStore(name, make(chan string, 16))
	return channel.(chan string)
}

func (c *chatBot) release(name string) { close(c.pieces(name)) }

// asked returns the model's requests for a turn whose text contains said.
func (c *chatBot) asked(said string) []fakemodel.Request {
	return slices.DeleteFunc(c.Model.Requests(), func(r fakemodel.Request) bool {
		return r.Audio != nil || !strings.Contains(bottest.Said(r), said)
	})
}

// begin says something, and waits until the model has been asked about it.
func (c *chatBot) begin(message fake.Message) (id string) {
	c.t.Helper()
	before := len(c.asked(message.Text))
	id = c.Say(message)
	bottest.Await(c.t, c.Model, "a request about "+message.Text, func() bool { return len(c.asked(message.Text)) > before })
	return id
}

// echo has a message answered, and returns the request that it made.
func (c *chatBot) echo(message fake.Message) fakemodel.Request {
	c.t.Helper()
	c.Ask(message, "echo: ")
	requests := c.asked(message.Text)
	require.NotEmpty(c.t, requests)
	return requests[len(requests)-1]
}

// shows waits until a chat shows just these messages of the bot's.
func (c *chatBot) shows(chat string, want ...string) {
	c.t.Helper()
	defer func() {
		if c.t.Failed() {
			c.t.Logf("chat %s shows %q", chat, c.Texts(chat))
		}
	}()
	bottest.Await(c.t, c, fmt.Sprintf("chat %s to show %q", chat, want), func() bool { return slices.Equal(c.Texts(chat), want) })
}

func (c *chatBot) restart() {
	c.t.Helper()
	c.Process.Stop()
	c.Up()
}

func (c *chatBot) console(chat, tool, arguments string) string {
	c.t.Helper()
	return c.Run("cap", "call", tool, arguments, "--session", c.Session(chat)).Stdout
}

// eventually is for what gives no signal, such as the console's output.
func (c *chatBot) eventually(what string, done func() bool) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); !done(); time.Sleep(50 * time.Millisecond) {
		require.False(c.t, time.Now().After(deadline), "waiting for %s", what)
	}
}

// inject posts a Telegram message with fields that fake.Message lacks.
func (c *chatBot) inject(chat, user string, number int, fields string) (id string) {
	kind := "supergroup"
	if chat == user {
		kind = "private"
	}
	return c.Telegram.Inject("message", fmt.Sprintf(
		`{"message_id":%d,"date":1,"chat":{"id":%s,"type":%q},"from":{"id":%s,"first_name":"Ann"},%s}`, number, chat, kind, user, fields))
}

// chatCalls words tool calls for the model, from pairs of a name and its arguments.
func chatCalls(calls ...string) string {
	var lines []string
	for call := range slices.Chunk(calls, 2) {
		lines = append(lines, "call "+call[0]+" "+call[1])
	}
	return strings.Join(lines, "\n")
}

// chatUsing activates a skill before the calls.
func chatUsing(skill string, calls ...string) string {
	return chatCalls(append([]string{"activate_skill", `{"skill_id":"` + skill + `"}`}, calls...)...)
}

func chatJSON(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

func TestARedeliveredMessageIsAnsweredOnceAlsoAfterARestart(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		message := c.Post(c.Private(c.Admin, "first"))
		c.Expect(c.admin, "echo: first")
		command := c.Post(c.Private(c.Admin, "/new"))
		c.echo(c.Private(c.Admin, "second"))
		redeliver := func() {
			for _, id := range []string{message, command} {
				c.Redeliver(id)
				bottest.Await(t, c, "a duplicate's acknowledgement", func() bool { return c.Acknowledged(id) })
			}
		}

		redeliver()
		c.restart()
		redeliver()

		last := c.echo(c.Private(c.Admin, "third"))
		assert.Contains(t, last.Messages[0].Text, "second", "the repeated /new cleared nothing")
		assert.Equal(t, []string{"echo: first", "Started a new conversation. The history stays searchable; /forget erases it.", "echo: second", "echo: third"}, c.Texts(c.admin))
		assert.Len(t, c.Model.Requests(), 3)
	})
}

func TestAcknowledgedMessagesOutliveACrashInOrderAndOnlyOneSendersAreMerged(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		c.begin(c.InGroup(c.Admin, "hold it"))
		c.Post(c.InGroup(c.Admin, "a1"))
		c.Post(c.InGroup(c.Admin, "a2"))
		c.Post(c.InGroup(c.Member, "m1"))
		c.Post(c.InGroup(c.Admin, "a3"))

		c.Process.Crash()
		c.release("it")
		c.Up()

		c.shows(c.group, "echo: hold it", "echo: a1\na2", "echo: m1", "echo: a3")
		assert.Regexp(t, `^\[.*, User \d+ \(`+c.Member+`\)\]\nm1$`, c.asked("m1")[0].LastUser())
	})
}

func TestSessionsRunSideBySideUpToTheCap(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Sections: "agent: {max_sessions: 2}"})
		c.begin(c.Private(c.Admin, "hold one"))
		c.begin(c.Private(c.Member, "hold two"))

		c.Post(c.InGroup(c.Member, "third"))
		c.Ask(c.InGroup(c.Member, "/status"), "idle, 1 waiting")
		assert.Empty(t, c.asked("third"))

		c.release("two")
		c.Expect(c.group, "echo: third")
		assert.Empty(t, c.Texts(c.admin))
	}, chatPlatforms...)
}

func TestATurnWithoutAnAnswerEndsInAPlainSentenceAndTheChatGoesOn(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{LLM: "retries: 0", Sections: "agent: {max_steps: 3}"})
		c.release("nothing")
		for _, step := range [][2]string{
			{"fail 400", "refused this request"},
			{"fail 401", "did not accept this bot's API key"},
			{"fail 402", "out of credit"},
			{"fail 404", "does not know the configured model"},
			{"fail 429", "rate limit"},
			{"fail 500", "unavailable"},
			{"stream nothing", "empty answer"},
			{"loop", "I stopped after 3 steps"},
		} {
			assert.NotContains(t, c.Ask(c.Private(c.Member, step[0]), step[1]).Text, "own words")
		}
		assert.Len(t, c.asked("loop"), 3)
		assert.NotContains(t, string(c.echo(c.Private(c.Member, "and now?")).Body), "fail 400", "what was refused is not sent again")
		assert.Len(t, c.Texts(c.member), 9)
	}, chatPlatforms...)
}

func TestAPasteThatTheClientCutIsOneTurn(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{})
	for _, first := range []fake.Message{c.Private(c.Member, ""), c.InGroup(c.Member, "")} {
		c.eventually("both halves to be stored within the second that a turn waits", func() bool {
			started := time.Now()
			mark := fmt.Sprint(started.UnixNano())
			first.Text = mark + strings.Repeat("a", 3950)
			c.Post(first)
			c.Post(fake.Message{Chat: first.Chat, User: first.User, Text: strings.Repeat("b", 900) + " end"})
			if time.Since(started) >= time.Second {
				return false
			}
			bottest.Await(t, c.Model, "the turn", func() bool { return len(c.asked(mark)) > 0 })
			assert.Contains(t, c.asked(mark)[0].LastUser(), first.Text+"\n"+strings.Repeat("b", 900))
			return true
		})
	}
}

func TestARefusedSendIsRetriedUntilItArrivesAndHoldsUpNoOtherChat(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		var refusals atomic.Int64
		var mended atomic.Bool
		refuses := func(body string) bool {
			return strings.Contains(body, "unlucky") && !mended.Load() && refusals.Add(1) > 0
		}
		if c.Telegram != nil {
			c.Telegram.Intercept(func(r faketelegram.Request) *faketelegram.Fault {
				if refuses(r.Fields["text"]) {
					return &faketelegram.Fault{Code: http.StatusTooManyRequests, Description: "Too Many Requests", RetryAfter: 1}
				}
				return nil
			})
		} else {
			c.Feishu.Intercept(func(r fakefeishu.Request) *fakefeishu.Fault {
				if refuses(string(r.Body)) {
					return &fakefeishu.Fault{Status: http.StatusBadGateway}
				}
				return nil
			})
		}

		c.begin(c.Private(c.Member, "unlucky"))
		c.begin(c.Private(c.Member, "later"))
		c.echo(c.Private(c.Admin, "elsewhere"))
		bottest.Await(t, c, "three refusals", func() bool { return refusals.Load() >= 3 })
		assert.Empty(t, c.Texts(c.member), "a later answer waits for the earlier one")

		mended.Store(true)
		c.shows(c.member, "echo: unlucky", "echo: later")
	}, chatPlatforms...)
}

func TestASendWhoseConfirmationIsLostIsRepeatedOnceAtMost(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		want := []string{"echo: unlucky", "echo: later"}
		if c.Telegram != nil {
			want = slices.Insert(want, 1, want[0], "The platform did not confirm my last message. If any of it is missing, ask me again.") // Telegram cannot tell a repeat
			c.Telegram.Intercept(func(r faketelegram.Request) *faketelegram.Fault {
				if strings.Contains(r.Fields["text"], "unlucky") {
					return &faketelegram.Fault{TakesEffect: true, Drop: true}
				}
				return nil
			})
		} else {
			c.Feishu.Fail(fakefeishu.OpSend, 2, fakefeishu.Fault{LoseAnswer: true})
		}
		c.echo(c.Private(c.Member, "unlucky"))
		c.Expect(c.member, want[len(want)-2])
		c.Ask(c.Private(c.Member, "later"), "echo: later")
		shown := c.Texts(c.member)
		if last := &shown[len(shown)-1]; c.Telegram != nil { // the echo goes on with what the model is told of the loss
			*last, _, _ = strings.Cut(*last, "\n[your message of ")
		}
		assert.Equal(t, want, shown)
	}, chatPlatforms...)
}

func TestASendThatHangsHoldsUpNoOtherChat(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{})
	c.Telegram.Intercept(func(r faketelegram.Request) *faketelegram.Fault {
		if r.Method == "sendMessage" && r.Fields["chat_id"] == c.member {
			return &faketelegram.Fault{TakesEffect: true, Hang: true}
		}
		return nil
	})
	c.echo(c.Private(c.Member, "slow"))
	c.echo(c.Private(c.Admin, "quick"))
	assert.NotContains(t, c.Process.Log(), "send failed", "the first send still hangs")
}
