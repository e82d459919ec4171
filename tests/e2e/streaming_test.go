package e2e

import (
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakefeishu"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/fake/faketelegram"
)

const streamingOn = "streaming: true"

// stream sends a piece of the answer to "stream NAME", and waits until the group previews it.
func (c *chatBot) stream(name, piece string) (previewID string) {
	c.t.Helper()
	c.pieces(name) <- piece
	return c.Expect(c.group, strings.TrimSpace(piece)).ID
}

// previews counts the requests that only a preview makes.
func (c *chatBot) previews() int {
	if c.Telegram != nil {
		return c.Telegram.Calls("editMessageText") + c.Telegram.Calls("sendMessageDraft")
	}
	return c.Feishu.Calls(fakefeishu.OpCardCreate)
}

func TestAnAnswerGrowsInOneMessageThatNeverShowsReasoning(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Platform: streamingOn})
		var leaked atomic.Bool
		watch := func(body string) { leaked.CompareAndSwap(false, strings.Contains(body, "thoughts")) }
		typing := func(string) bool { return c.Telegram.Calls("sendChatAction") > 0 }
		if c.Telegram != nil {
			c.Telegram.Intercept(func(r faketelegram.Request) *faketelegram.Fault { watch(chatJSON(r.Fields)); return nil })
		} else {
			c.Feishu.Intercept(func(r fakefeishu.Request) *fakefeishu.Fault { watch(string(r.Body)); return nil })
			typing = func(id string) bool { return c.Feishu.Details(id).Reactions > 0 }
		}

		asked := c.begin(c.InGroup(c.Member, "stream it"))
		bottest.Await(t, c, "the typing sign", func() bool { return typing(asked) })
		c.pieces("it") <- "<think>more thoughts</think>"
		assert.Equal(t, c.stream("it", "One"), c.stream("it", " two"))
		c.pieces("it") <- " **three**"
		c.release("it")

		c.shows(c.group, "One two three")
		assert.False(t, leaked.Load())
		if c.Feishu != nil {
			bottest.Await(t, c, "the card to close and the reaction to go", func() bool {
				return !typing(asked) && !c.Feishu.Details(c.Shown(c.group)[0].ID).Streaming
			})
		}
	}, chatPlatforms...)
}

func TestAQuickAnswerIsJustOneMessage(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Platform: streamingOn})
		c.eventually("an answer that comes before a preview is due", func() bool {
			started, previews, shown := time.Now(), c.previews(), len(c.Shown(c.group))
			c.echo(c.InGroup(c.Member, "hello"))
			if time.Since(started) >= 800*time.Millisecond {
				return false
			}
			assert.Equal(t, previews, c.previews())
			assert.Len(t, c.Shown(c.group), shown+1)
			return true
		})
	}, chatPlatforms...)
}

func TestAPrivateTelegramChatSeesADraftWithTheRunningTool(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Platform: streamingOn})
	drafted := func(want string) {
		bottest.Await(t, c, "a draft with "+want, func() bool { return strings.Contains(c.Telegram.Draft(c.member), want) })
	}
	c.begin(c.Private(c.Member, "stream it"))
	c.pieces("it") <- "Growing"
	drafted("Growing")
	assert.Empty(t, c.Texts(c.member))
	c.release("it")
	c.shows(c.member, "Growing")

	c.Say(c.Private(c.Member, builtinScript("lua_run_script", "sleep(600000)", "")))
	drafted("Using lua_run_script")
}

func TestARateLimitOnAnEditLeavesOneFinishedMessage(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Platform: streamingOn})
	var edits atomic.Int64
	c.Telegram.Intercept(func(r faketelegram.Request) *faketelegram.Fault {
		if r.Method == "editMessageText" && edits.Add(1) == 3 {
			return &faketelegram.Fault{Code: http.StatusTooManyRequests, Description: "Too Many Requests", RetryAfter: 2}
		}
		return nil
	})
	c.begin(c.InGroup(c.Member, "stream it"))
	c.stream("it", "One")
	preview := c.stream("it", " two")
	c.pieces("it") <- " three"
	bottest.Await(t, c, "the third edit", func() bool { return c.Telegram.Calls("editMessageText") >= 3 })
	c.pieces("it") <- " four"
	c.release("it")

	c.shows(c.group, "One two three four")
	assert.Equal(t, preview, c.Shown(c.group)[0].ID)
}

func TestTheAnswerShowsOnceAfterACrashInMidStream(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Platform: streamingOn})
		c.begin(c.InGroup(c.Member, "stream it"))
		c.stream("it", "The first try")

		c.Process.Crash()
		<-c.asked("stream it")[0].Context.Done() // or the dead request could take the next piece
		c.Up()
		c.pieces("it") <- "The whole answer"
		c.release("it")

		c.Say(c.InGroup(c.Member, "next"))
		c.shows(c.group, "The whole answer", "echo: next")
	}, chatPlatforms...)
}

func TestStopLeavesNoPreview(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Platform: streamingOn})
		c.begin(c.InGroup(c.Member, "stream one"))
		c.stream("one", "Unwanted")
		c.Say(c.InGroup(c.Member, "/stop"))
		c.shows(c.group, "Stopped.")

		// After two crashes a turn waits until it can run alone, with its preview still showing.
		c.begin(c.InGroup(c.Member, "stream two"))
		c.stream("two", "Unwanted")
		c.Process.Crash()
		c.Up()
		bottest.Await(t, c.Model, "the second try", func() bool { return len(c.asked("stream two")) == 2 })
		c.begin(c.Private(c.Admin, "hold on"))
		c.Process.Crash()
		c.Up()
		c.Say(c.InGroup(c.Member, "/stop"))
		c.shows(c.group, "Stopped.", "Stopped.")
	}, chatPlatforms...)
}

func TestAPreviewGivesWayToAnApprovalAndTheAnswerFollowsIt(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Platform: streamingOn, Sections: approvalRules})
		c.Say(c.InGroup(c.Admin, builtinScript("lua_run_script", "sleep(3000)", "")+"\n"+approvalWrite("a.txt")))
		c.Press(c.Admin, c.Expect(c.group, "Approval needed"), "Allow")
		bottest.Await(t, c, "only the verdict and the answer", func() bool {
			texts := c.Texts(c.group)
			return len(texts) == 2 && strings.Contains(texts[0], "was allowed") && strings.HasPrefix(texts[1], "done: ")
		})
		assert.Positive(t, c.previews())
	}, chatPlatforms...)
}

func TestAPreviewDoesNotOvertakeAnUnsentAnswer(t *testing.T) {
	t.Parallel()
	rest := make(chan string)
	model := fakemodel.Script(fakemodel.Text("first"), fakemodel.Reply{Text: "second", Pieces: rest})
	b := bottest.NewBot(t, bottest.TelegramPolling, model, bottest.Extra{}).Up()
	var mended atomic.Bool
	b.Telegram.Intercept(func(r faketelegram.Request) *faketelegram.Fault {
		if strings.Contains(r.Fields["text"], "first") && !mended.Load() {
			return &faketelegram.Fault{Code: http.StatusInternalServerError, Description: "Internal Server Error"}
		}
		return nil
	})
	b.Post(b.InGroup(b.Member, "one"))
	b.Process.AwaitLog("send failed")
	b.Post(b.InGroup(b.Member, "two"))
	b.Process.AwaitLog("attempt=4") // long after the second turn would have begun to preview
	mended.Store(true)
	close(rest)

	b.Expect(b.Group(1), "first")
	b.Expect(b.Group(1), "second")
	assert.Equal(t, []string{"first", "second"}, b.Texts(b.Group(1)))
}
