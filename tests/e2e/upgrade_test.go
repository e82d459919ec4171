package e2e

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/store"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakefeishu"
	"skillgate/internal/testkit/fake/faketelegram"
	"skillgate/internal/testkit/storetest"
)

// releasedVariable names binaries of earlier releases, as a list like PATH.
const releasedVariable = "SKILLGATE_TEST_RELEASED"

// fromEachRelease runs a test for each release on each store. They run side by side, as a release waits between its sends to a group.
func fromEachRelease(t *testing.T, test func(t *testing.T, release string, place store.Options)) {
	releases := filepath.SplitList(os.Getenv(releasedVariable))
	if len(releases) == 0 {
		t.Skip("no earlier release: set " + releasedVariable + " to its binary")
	}
	for _, release := range releases {
		t.Run(filepath.Base(filepath.Dir(release)), func(t *testing.T) {
			t.Parallel()
			storetest.EachPlace(t, func(t *testing.T, place store.Options) {
				t.Parallel()
				test(t, release, place)
			})
		})
	}
}

// startRelease starts a release's binary on Telegram, with some skills always active.
func startRelease(t *testing.T, release string, place store.Options, skills string) erasingBot {
	c := erasingBot{newChatBot(t, bottest.TelegramPolling, bottest.Extra{}), place.PostgresURL}
	sections := strings.Replace(erasingSections(place), erasingSkills, "skills: {always_active: ["+skills+"]}\n", 1)
	c.Configure(bottest.Extra{Platform: "streaming: false", Sections: sections})
	c.Binary = release
	c.Up()
	return c
}

func TestAGroupKeepsItsCallsAndItsOriginalsAfterAnUpgrade(t *testing.T) {
	t.Parallel()
	fromEachRelease(t, func(t *testing.T, release string, place store.Options) {
		c := startRelease(t, release, place, "cap_files")
		edited, original := c.upload(c.Member, "a.txt", "first draft"), c.upload(c.Member, "b.txt", "as it was sent")
		c.Ask(c.InGroup(c.Member, "call no_such_tool {}"), "was not called")
		c.do(c.Member, "files_write", `{"path":"`+edited+`","content":"second draft"}`)
		c.Process.Stop()
		c.Binary = ""
		c.Up()

		require.Eventually(t, func() bool { // the trace runs in the background
			originals, _ := filepath.Glob(filepath.Join(c.Dir, "data/files_state/*/*/sent/*"))
			return len(originals) > 0
		}, erasingPatience, erasingPatience/200)
		for _, path := range []string{edited, original} {
			c.do(c.Admin, "files_write", `{"path":"`+path+`","content":"overwritten"}`)
		}
		assert.NotContains(t, string(c.lastRequest().Body), `left_out\":\"private`, "a refused call makes no later one private")
		c.do(c.Admin, "files_restore", `{"path":"`+original+`","as_sent":true}`)
		c.Ask(c.InGroup(c.Admin, `call files_restore {"path":"`+edited+`","as_sent":true}`), "known to be as a person sent it")
		assert.ElementsMatch(t, []string{"overwritten", "as it was sent"}, c.storedFiles("data/files_sandbox"))
	})
}

func TestWhatAReleaseLeftUnfinishedGoesOnAfterAnUpgrade(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		fromEachRelease(t, func(t *testing.T, release string, place store.Options) {
			upgradeFrom(t, release, transport, place.PostgresURL)
		})
	}, chatPlatforms...)
}

func upgradeFrom(t *testing.T, release string, transport bottest.Transport, postgres string) {
	sections := "access: {cap_files: {approve: [files_edit]}}\n"
	if postgres != "" {
		sections += fmt.Sprintf("store: {postgres_url: %q}\n", postgres)
	}
	c := newChatBot(t, transport, bottest.Extra{})
	c.Configure(bottest.Extra{Platform: "streaming: false", Sections: sections}) // only keys that the release knows
	c.Binary = release
	c.Up()

	// The member has a history, a note, a schedule, and a turn that is not finished.
	first := c.Post(c.Private(c.Member, `call activate_skill {"skill_id":"cap_memory"}
call memory_store {"content":"likes oolong"}
call activate_skill {"skill_id":"cap_scheduler"}
call scheduler_add {"prompt":"water the plants","cron":"0 9 1 1 *"}`))
	require.NotContains(t, c.Expect(c.member, "done:").Text, `"ok":false`)
	c.begin(c.Private(c.Member, "hold on"))
	// The admin has a call that waits for approval.
	question := c.Ask(c.Private(c.Admin, `call activate_skill {"skill_id":"cap_files"}
call files_write {"path":"a.txt","content":"old"}
call files_edit {"path":"a.txt","edits":[{"old":"old","new":"new"}]}`), "files_edit")
	// The group has an answer whose later parts are not sent.
	var long strings.Builder
	for n := range 7 {
		fmt.Fprintf(&long, "| piece |\n|---|\n| piece%d%s |\n\n", n, strings.Repeat(" word", 220))
	}
	var refusals atomic.Int32
	refused := func(request string) bool { return strings.Contains(request, "piece3") && refusals.Add(1) > 0 }
	c.refuseSends(refused)
	c.Ask(c.InGroup(c.Member, "say "+long.String()), "piece0")
	bottest.Await(t, c, "the second part to be refused", func() bool { return refusals.Load() > 0 })
	c.Process.Crash()

	c.refuseSends(func(string) bool { return false })
	c.release("on")
	c.Binary = ""
	c.Up()

	c.Expect(c.member, "echo: hold on")
	c.Redeliver(first)
	asked := string(c.echo(c.Private(c.Member, "and now?")).Body)
	assert.Equal(t, 1, strings.Count(asked, "call memory_store"), "the history is there, and a redelivery is still a duplicate")
	assert.Contains(t, asked, `"name":"scheduler_list"`, "the skills are still active")
	assert.Contains(t, c.console(c.member, "memory_list", "{}"), "likes oolong")
	assert.Contains(t, c.console(c.member, "scheduler_list", "{}"), "water the plants")

	c.Press(c.Admin, question, question.Buttons[0])
	c.Expect(c.admin, "done:")
	assert.Contains(t, c.console(c.admin, "files_read", `{"path":"a.txt"}`), `"content":"new"`)

	c.Expect(c.group, "piece6")
	shown := regexp.MustCompile(`piece\d`).FindAllString(strings.Join(c.Texts(c.group), " "), -1)
	assert.Equal(t, []string{"piece0", "piece1", "piece2", "piece3", "piece4", "piece5", "piece6"}, shown)
	c.Ask(c.InGroup(c.Member, "still there?"), "echo: still there?")
}

// refuseSends makes the platform ask for a short wait at every request that matches.
func (c *chatBot) refuseSends(matches func(request string) bool) {
	if c.Telegram != nil {
		c.Telegram.Intercept(func(r faketelegram.Request) *faketelegram.Fault {
			if !matches(fmt.Sprint(r.Fields)) {
				return nil
			}
			return &faketelegram.Fault{Code: http.StatusTooManyRequests, Description: "Too Many Requests", RetryAfter: 1}
		})
		return
	}
	c.Feishu.Intercept(func(r fakefeishu.Request) *fakefeishu.Fault {
		if !matches(string(r.Body)) {
			return nil
		}
		return &fakefeishu.Fault{Status: http.StatusBadGateway}
	})
}
