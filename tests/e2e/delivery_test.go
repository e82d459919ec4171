package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakefeishu"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/fake/faketelegram"
	"skillgate/internal/testkit/storetest"
)

const filesAlwaysOn = "skills: {always_active: [cap_files]}\n"

// onBothStoresAndPlatforms runs a test four times. storeSection belongs into the bot's config.
func onBothStoresAndPlatforms(t *testing.T, test func(t *testing.T, transport bottest.Transport, storeSection string)) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		t.Run("sqlite", func(t *testing.T) { test(t, transport, "") })
		t.Run("postgres", func(t *testing.T) {
			test(t, transport, fmt.Sprintf("store: {postgres_url: %q}\n", storetest.PostgresURL(t)))
		})
	}, chatPlatforms...)
}

// limitUploads has the platform answer each upload with a rate limit while limited is set.
func (c *chatBot) limitUploads(limited *atomic.Bool, seconds int) {
	if c.Telegram != nil {
		c.Telegram.Intercept(func(r faketelegram.Request) *faketelegram.Fault {
			if r.File != nil && limited.Load() {
				return &faketelegram.Fault{Code: http.StatusTooManyRequests, Description: "Too Many Requests", RetryAfter: seconds}
			}
			return nil
		})
		return
	}
	c.Feishu.Intercept(func(r fakefeishu.Request) *fakefeishu.Fault {
		if r.Op == fakefeishu.OpUpload && limited.Load() {
			return &fakefeishu.Fault{Code: 99991400, RetryAfter: seconds}
		}
		return nil
	})
}

func (c *chatBot) sentFiles(chat string) (contents []string) {
	for _, shown := range c.Shown(chat) {
		if shown.File != nil {
			contents = append(contents, string(shown.File.Content))
		}
	}
	return contents
}

func TestAnAnswerThatThePlatformRefusesIsToldToChatModelAndOperator(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		if c.Telegram != nil {
			c.Telegram.Intercept(func(r faketelegram.Request) *faketelegram.Fault {
				if strings.Contains(r.Fields["text"], "ann@example.org") {
					return &faketelegram.Fault{Code: http.StatusBadRequest, Description: "Bad Request: unheard of"}
				}
				return nil
			})
		} else {
			c.Feishu.Intercept(func(r fakefeishu.Request) *fakefeishu.Fault {
				if strings.Contains(string(r.Body), "example.org") {
					return &fakefeishu.Fault{Code: 230028}
				}
				return nil
			})
		}
		c.Ask(c.Private(c.Member, "say Write to ann@example.org"), "was not delivered: ")
		c.Process.AwaitLog(`level=WARN msg="a message was not delivered"`)
		assert.Contains(t, c.echo(c.Private(c.Member, "well?")).LastUser(), `or a part of it, was not delivered`)

		assert.Contains(t, c.MustRun("outbox", "list"), "failed")
		assert.Equal(t, 1, c.Run("outbox", "drop", "999").Code)
		assert.Equal(t, "Dropped 0 message(s).\n", c.MustRun("outbox", "drop", "--session", c.Session(c.admin)))
		assert.Contains(t, c.MustRun("outbox", "drop", "all"), "Dropped ")
		assert.NotContains(t, c.MustRun("outbox", "list"), "failed")
	}, chatPlatforms...)
}

func TestEachSendDeliversTheBytesThatTheFileHadAtTheCall(t *testing.T) {
	onBothStoresAndPlatforms(t, func(t *testing.T, transport bottest.Transport, storeSection string) {
		c := startChatBot(t, transport, bottest.Extra{Sections: filesAlwaysOn + storeSection})
		var limited atomic.Bool
		limited.Store(true)
		c.limitUploads(&limited, 1)
		large := strings.Repeat("0123456789\x00\xff", 60_000)
		c.Write(filepath.Join("data/files_sandbox", sandbox.FolderName(agent.SessionID(c.Session(c.member))), "r.csv"), large)
		steps := chatCalls("files_send", `{"path":"r.csv"}`)
		for _, region := range []string{"north", "south", "west"} {
			steps += "\n" + chatCalls("files_write", `{"path":"r.csv","content":"`+region+`"}`, "files_send", `{"path":"r.csv"}`)
		}
		c.Say(c.Private(c.Member, steps))
		c.Process.AwaitLog("turn ended")
		c.Process.Crash()
		require.NoError(t, os.RemoveAll(filepath.Join(c.Dir, "data/files_sandbox", sandbox.FolderName(agent.SessionID(c.Session(c.member))))))
		limited.Store(false)

		c.Up().Expect(c.member, "done: ")
		sent := c.sentFiles(c.member)
		if c.Telegram != nil && len(sent) == 5 && sent[0] == sent[1] { // it may show the upload again that the crash cut short
			sent = sent[1:]
		}
		require.Len(t, sent, 4)
		assert.True(t, large == sent[0])
		assert.Equal(t, []string{"north", "south", "west"}, sent[1:])
	})
}

func TestATurnQueuesTwentyFilesAtMostAndStopDropsThem(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := &chatBot{t: t}
		c.Bot = bottest.NewBot(t, transport, func(request fakemodel.Request) fakemodel.Reply {
			if results := request.Results(); len(results) > 0 {
				return fakemodel.Text(results[len(results)-1])
			}
			var reply fakemodel.Reply
			for range 30 {
				reply.Calls = append(reply.Calls, fakemodel.Call{Name: "files_send", Arguments: `{"path":"a.txt"}`})
			}
			return reply
		}, bottest.Extra{Sections: filesAlwaysOn, Platform: "streaming: false"}).Up()
		chat := c.PrivateChat(c.Member)
		c.console(chat, "files_write", `{"path":"a.txt","content":"x"}`)
		var limited atomic.Bool
		limited.Store(true)
		c.limitUploads(&limited, 1)

		c.Say(c.Private(c.Member, "send them all"))
		c.Process.AwaitLog("turn ended")
		requests := c.Model.Requests()
		assert.Contains(t, requests[len(requests)-1].Last().Text, "one turn may send 20 files")
		c.Say(c.Private(c.Member, "/stop"))
		c.shows(chat, "Stopped. Dropped 21 unsent message(s).")
	}, chatPlatforms...)
}

func TestAFileThatThePlatformIsKnownNotToTakeIsRefusedByTheTool(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.FeishuSocket, bottest.Extra{Sections: filesAlwaysOn + "files: {max_file_bytes: 40000000}"})
	name := filepath.Join("data/files_sandbox", sandbox.FolderName(agent.SessionID(c.Session(c.member))), "big.bin")
	c.Write(name, "")
	require.NoError(t, os.Truncate(filepath.Join(c.Dir, name), 31<<20))
	c.Ask(c.Private(c.Member, chatCalls("files_send", `{"path":"big.bin"}`)), "takes 30 MB at most")
	assert.Zero(t, c.Feishu.Calls(fakefeishu.OpUpload))
}

func TestLongArgumentsComeAsAFileWithAQuestionThatCanBeAnswered(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Sections: approvalRules})
		arguments := `{"path":"a.txt","content":"` + strings.Repeat("x", 3200) + `"}`
		question := c.Ask(c.Private(c.Admin, chatCalls("files_write", arguments)), "Read the attached file")
		assert.Equal(t, []string{arguments}, c.sentFiles(c.admin))
		c.Press(c.Admin, question, "Allow")
		c.Expect(c.admin, `"ok":true`)
	}, chatPlatforms...)
}

func TestAFailedTurnsCauseIsInItsTranscript(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: "agent: {turn_timeout: 1s}"})
	c.Ask(c.Private(c.Member, "stream for ever"), "I stopped after 1s")
	c.Configure(bottest.Extra{})
	c.Process.AwaitLog("config reloaded")
	c.Ask(c.Private(c.Member, "fail 401"), "did not accept")
	transcript := c.MustRun("sessions", "show", c.Session(c.member))
	assert.Regexp(t, `(?s)cause +the turn ran past agent.turn_timeout.*end +timeout.*cause +model call failed \(auth\).*the provider's own words`, transcript)
}

// watcher is a model that follows the scheduler's document: it keeps what it saw in a file, and stays quiet while that holds.
func watcher(page string) func(fakemodel.Request) fakemodel.Reply {
	price := func(result string) string { _, after, _ := strings.Cut(result, "Price "); return after[:2] }
	return func(request fakemodel.Request) fakemodel.Reply {
		results, fetch := request.Results(), fakemodel.CallTool("web_fetch", `{"url":"`+page+`"}`)
		save := func(fetched string) fakemodel.Reply {
			return fakemodel.CallTool("files_write", `{"path":"watch.txt","content":"Price `+price(fetched)+`"}`)
		}
		switch said := bottest.Said(request); {
		case said == "tell us only if that page changes" && len(results) < 3:
			return fakemodel.CallTool("activate_skill", `{"skill_id":"`+[]string{"cap_scheduler", "cap_files", "cap_web"}[len(results)]+`"}`)
		case said == "tell us only if that page changes" && strings.Contains(request.Instructions(), "NO_REPLY"):
			switch len(results) {
			case 3:
				return fetch
			case 4:
				return save(results[3])
			case 5:
				return fakemodel.CallTool("scheduler_add", `{"every":"1s","prompt":"Compare the page with watch.txt"}`)
			}
			return fakemodel.Text("Watching.")
		case !strings.HasPrefix(said, "Compare"):
			return bottest.Obedient(request)
		case len(results) == 0:
			return fetch
		case len(results) == 1:
			return fakemodel.CallTool("files_read", `{"path":"watch.txt"}`)
		case price(results[0]) == price(results[1]):
			return fakemodel.Text("NO_REPLY")
		case len(results) == 2:
			return save(results[0])
		}
		return fakemodel.Text("The price is now " + price(results[0]) + ".")
	}
}

func TestTellUsOnlyIfThatPageChanges(t *testing.T) {
	onBothStoresAndPlatforms(t, func(t *testing.T, transport bottest.Transport, storeSection string) {
		var price atomic.Int32
		price.Store(49)
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "Price ", price.Load()) }))
		defer site.Close()
		c := &chatBot{t: t}
		c.Bot = bottest.NewBot(t, transport, watcher(site.URL), bottest.Extra{
			Sections: builtinQuickSchedules + storeSection + "web: {allow_private: [127.0.0.1]}", Platform: "streaming: false",
		}).Up()
		group := c.Group(1)

		c.Ask(c.InGroup(c.Member, "tell us only if that page changes"), "Watching.")
		c.Process.AwaitLog(`(?s)(outcome=quiet.*){3}`)
		price.Store(39)
		c.Process.AwaitLog(`(?s)outcome=quiet.*outcome=answered.*outcome=quiet`)
		news := c.Expect(group, "The price is now 39.")
		assert.Equal(t, []string{c.Member}, news.Mentions)
		assert.Equal(t, []string{c.Expect(group, "I set up schedule 1").Text, "Watching.", news.Text}, c.Texts(group))
		history := c.echo(c.InGroup(c.Member, "and?"))
		assert.Equal(t, 1, strings.Count(string(history.Body), "is due"), "only the run that spoke is in the context")

		list := c.Ask(c.InGroup(c.User(3), "/schedules"), "Compare the page")
		assert.Regexp(t, `every 1s; next \d{4}-`, list.Text)
		press := func(user, label, want string) fake.Shown {
			c.Press(user, list, label)
			return c.Expect(group, want)
		}
		press(c.User(3), "Pause 1", "Only an admin or the person who set it up")
		list = press(c.Member, "Pause 1", "paused")
		list = press(c.Member, "Resume 1", "; next ")
		assert.Empty(t, press(c.Admin, "Remove 1", "This chat has no schedules").Buttons)
	})
}
