package e2e

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakefeishu"
)

const builtinQuickSchedules = "scheduler: {min_interval: 1s}\n"

// builtinScript writes a script and runs it with a tool, whose further arguments start with a comma.
func builtinScript(tool, source, arguments string) string {
	return chatUsing("cap_lua_run", "lua_write_script", `{"path":"s.lua","content":`+chatJSON(source)+`}`, tool, `{"path":"s.lua"`+arguments+`}`)
}

func builtinEverySecond(prompt string) string {
	return chatUsing("cap_scheduler", "scheduler_add", `{"every":"1s","prompt":`+chatJSON(prompt)+`}`)
}

func TestALuaJobReportsToItsChatGuardsItsSkillAndIsInterruptedByACrash(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{})
		c.Ask(c.Private(c.Member, builtinScript("lua_run_script_async", `print("sum", 6 * 7)`, "")), "done: ")
		assert.Contains(t, c.Expect(c.member, "has finished").Text, "42")

		c.Ask(c.Private(c.Member, builtinScript("lua_run_script_async", "sleep(600000)", `,"name":"nap"`)), `"running"`)
		c.Ask(c.Private(c.Member, chatCalls("deactivate_skill", `{"skill_id":"all"}`)), `"blocked_by":"cap_lua_run"`)
		c.Ask(c.Private(c.Member, "/skills off cap_lua_run"), "1 Lua async job(s) still running")
		c.Ask(c.Private(c.Member, "/new"), "Nothing was changed")
		assert.Greater(t, len(c.echo(c.Private(c.Member, "history?")).Messages), 1)
		assert.Contains(t, c.console(c.member, "deactivate_skill", `{"skill_id":"cap_lua_run"}`), "deactivate blocked by skill guard")
		c.Ask(c.Private(c.Admin, "/skills on cap_lua_run"), "✅ cap_lua_run")
		c.Ask(c.Private(c.Admin, "/new"), "Started a new conversation")

		c.Process.Crash()
		c.Up()
		assert.Contains(t, c.Expect(c.member, "was interrupted").Text, "nap")
		c.Ask(c.Private(c.Member, chatCalls("lua_list_async_jobs", "{}")), `"status":"interrupted"`)
		c.Ask(c.Private(c.Member, "/new"), "Started a new conversation")
	}, chatPlatforms...)
}

func TestARunawayScriptFailsAloneWhileAnotherChatIsAnswered(t *testing.T) {
	t.Parallel()
	c := startChatBot(t, bottest.TelegramPolling, bottest.Extra{Sections: "lua: {memory_mb: 64, timeout: 10m}\nskills: {always_active: [cap_files]}"})
	c.Say(c.InGroup(c.Member, builtinScript("lua_run_script", `files.write("started", "") while true do end`, "")))
	c.eventually("the script to start", func() bool { return strings.Contains(c.files(c.group), "started") })

	c.Say(c.Private(c.Member, builtinScript("lua_run_script", `local t = {} for i = 1, 2048 do t[i] = ("x"):rep(2^20) end`, "")))
	c.echo(c.Private(c.Admin, "still with me?"))
	c.Expect(c.member, "ran out of memory: the limit is 64 MB")
	assert.Empty(t, c.Texts(c.group))

	c.Ask(c.InGroup(c.Member, "/stop"), "Stopped.")
	c.Ask(c.InGroup(c.Member, chatCalls("lua_run_script", `{"path":"s.lua","timeout_ms":300}`)), "300ms")
}

func TestAReminderArrivesInItsThreadWithTheSkillsOfThenAfterNewAndARestart(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Sections: builtinQuickSchedules})
		c.Ask(c.inThread(7, c.Member, chatUsing("cap_files", "files_write", `{"path":"a.txt","content":"water the plants"}`)+"\n"+
			builtinEverySecond(chatCalls("files_read", `{"path":"a.txt"}`))), "next_run")
		c.Ask(c.inThread(7, c.Admin, "/new"), "Started a new conversation")
		c.restart()

		assert.Equal(t, skillTools, c.echo(c.inThread(7, c.Member, "my own turn")).Tools)
		assert.Equal(t, 7, c.Expect(c.group, "water the plants", c.Shown(c.group)...).Thread)
	}, chatPlatforms...)
}

func TestAScheduleIsPausedByRepeatedFailuresADeadChatOrItsCreatorsLeaving(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startChatBot(t, transport, bottest.Extra{Sections: builtinQuickSchedules, Allow: []string{"*"}})
		paused := func(chat string) func() bool {
			return func() bool { return strings.Contains(c.console(chat, "scheduler_list", "{}"), `"paused":true`) }
		}
		c.Ask(c.Private(c.Admin, builtinEverySecond("fail 401")), "next_run")
		c.Ask(c.Private(c.Member, builtinEverySecond("anyone there?")), "next_run")
		c.Ask(c.Private(c.Stranger, builtinEverySecond("still allowed?")), "next_run")
		if c.Telegram != nil {
			c.Telegram.Block(c.member, true)
		} else {
			c.Feishu.Intercept(func(r fakefeishu.Request) *fakefeishu.Fault {
				if strings.Contains(string(r.Body), "anyone there?") {
					return &fakefeishu.Fault{Code: 230053} // the user has stopped the bot
				}
				return nil
			})
		}

		c.Expect(c.admin, "Schedule 1 is paused after 3 failed runs")
		assert.Condition(t, paused(c.admin))
		c.eventually("the dead chat's schedule to be paused", paused(c.member))

		c.Configure(bottest.Extra{Sections: builtinQuickSchedules})
		c.restart()
		c.Expect(c.PrivateChat(c.Stranger), "Schedule 3 did not run and is paused")
		assert.Condition(t, paused(c.PrivateChat(c.Stranger)))
	}, chatPlatforms...)
}

func TestNotesOutliveNewAndARestartAndPagesAreFetched(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
			fmt.Fprint(w, "<html><title>Tea</title><body><article><p>Steep for three minutes.</p></article></body></html>")
		}))
		defer site.Close()
		fetch := chatCalls("web_fetch", `{"url":"`+site.URL+`"}`)
		c := startChatBot(t, transport, bottest.Extra{})
		c.Ask(c.Private(c.Member, chatUsing("cap_memory", "memory_store", `{"content":"Ann drinks tea"}`)), "memory_id")
		c.Ask(c.Private(c.Member, "/new"), "Started a new conversation")
		c.Ask(c.Private(c.Member, chatUsing("cap_web")+"\n"+fetch), `"ok":false`)

		c.Configure(bottest.Extra{Sections: "web: {allow_private: [127.0.0.1]}"})
		c.restart()
		c.Ask(c.Private(c.Member, fetch), "Steep for three minutes.")
		assert.Contains(t, c.echo(c.Private(c.Member, "mine")).System, "Ann drinks tea")
		assert.NotContains(t, c.echo(c.Private(c.Admin, "not mine")).System, "Ann drinks tea")
	}, chatPlatforms...)
}
