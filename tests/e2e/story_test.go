package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
)

var skillTools = []string{"activate_skill", "deactivate_skill", "register_skill", "unregister_skill"}

// noteTaker opens the file tools when it lacks them, as a real model would.
func noteTaker(request fakemodel.Request) fakemodel.Reply {
	said, last := bottest.Said(request), request.Last()
	switch {
	case !request.HasTool("files_write") && !strings.Contains(said, "without skills"):
		return fakemodel.CallTool("activate_skill", `{"skill_id":"cap_files"}`)
	case last.Role == "tool" && !strings.Contains(last.Text, "activate_skill\""):
		return fakemodel.Text("result: `" + last.Text + "`")
	case strings.Contains(said, "save"):
		return fakemodel.CallTool("files_write", `{"path":"note.txt","content":"buy milk"}`)
	}
	return fakemodel.CallTool("files_read", `{"path":"note.txt"}`)
}

func TestASkillOpensToolsForOneChatAndOutlivesARestart(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		b := bottest.NewBot(t, transport, noteTaker, bottest.Extra{}).Up()

		b.Ask(b.Private(b.Admin, "please save a note"), `"ok":true`)
		requests := b.Model.Requests()
		require.Len(t, requests, 3)
		assert.Equal(t, skillTools, requests[0].Tools)
		assert.NotContains(t, requests[0].System, "files_send", "a closed skill's document stays out")
		assert.Contains(t, requests[1].Tools, "files_write")
		assert.Contains(t, requests[1].Instructions(), "files_send")

		refusal := b.Ask(b.Private(b.Member, "read it without skills"), `"ok":false`)
		assert.Contains(t, refusal.Text, "cap_files", "the refusal names the skill")
		assert.Equal(t, skillTools, b.Model.Requests()[3].Tools)

		b.Process.Stop()
		b.Up()
		before := len(b.Model.Requests())
		b.Ask(b.Private(b.Admin, "read it"), "buy milk")
		resumed := b.Model.Requests()[before]
		assert.Contains(t, resumed.Tools, "files_read")
		assert.Contains(t, resumed.Messages[0].Text, "please save a note")

		b.Ask(b.Private(b.Member, "read it"), "not found")
		assert.Equal(t, skillTools, b.Model.Requests()[before+2].Tools)
	})
}

func TestEnvironmentVariablesAreAllTheSetUp(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		b := bottest.NewBot(t, transport, noteTaker, bottest.Extra{})
		home := bottest.NewHome(t)
		home.Env = []string{"OPENAI_BASE_URL=" + b.Model.URL, "OPENAI_API_KEY=" + bottest.APIKey, "OPENAI_MODEL=test-model"}
		if b.Telegram != nil {
			home.Env = append(home.Env, "TELEGRAM_API_URL="+b.Telegram.URL, "TELEGRAM_BOT_TOKEN="+b.Telegram.Token, "TELEGRAM_ADMINS="+b.Admin)
		} else {
			home.Env = append(home.Env, "FEISHU_API_URL="+b.Feishu.URL, "FEISHU_APP_ID="+b.Feishu.AppID,
				"FEISHU_APP_SECRET="+b.Feishu.AppSecret, "FEISHU_ADMINS="+b.Admin)
		}
		process := home.Serve()

		b.Ask(b.Private(b.Admin, "please save a note"), `"ok":true`)
		session := b.Session(b.PrivateChat(b.Admin))
		assert.Contains(t, home.MustRun("cap", "call", "files_read", `{"path":"note.txt"}`, "--session", session), "buy milk")
		process.Stop()
		assert.NotContains(t, process.Log(), "save a note")
	}, bottest.TelegramPolling, bottest.FeishuSocket)
}

func TestTheFirstRequestIsSmall(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		b := bottest.NewBot(t, transport, bottest.Obedient, bottest.Extra{}).Up()
		b.Ask(b.Private(b.Admin, "hello"), "echo: hello")
		b.Ask(b.InGroup(b.Admin, "hello"), "echo: hello")

		for _, first := range b.Model.Requests() {
			for _, skill := range []string{"cap_files", "cap_history", "cap_lua_run", "cap_memory", "cap_office", "cap_scheduler", "cap_web"} {
				assert.Contains(t, first.System, skill)
			}
			t.Logf("the first request has %d bytes", len(first.Body))
			assert.Less(t, len(first.Body), 3000)
		}
	}, chatPlatforms...)
}
