package e2e

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
)

func TestAFaultInTheConfigStopsServeWithFileLineAndHint(t *testing.T) {
	t.Parallel()
	home := bottest.NewHome(t)
	for config, want := range map[string]string{
		"llm:\n  model: m\n  apikey: sk-misplaced\n": `skillgate\.yaml:3: .*"apikey"; did you mean api_key`,
		"agent:\n  max_steps: many\n":                `skillgate\.yaml:2: agent\.max_steps: .*number`,
		"\nllm:\n  api_key: ${NO_SUCH_KEY}\n":        `skillgate\.yaml:3: .*NO_SUCH_KEY.*\.env`,
	} {
		home.Write("skillgate.yaml", config)
		complaint := operatorRefused(t, home, "serve")
		assert.Regexp(t, want, complaint)
		assert.NotContains(t, complaint, "sk-misplaced")
	}
	assert.NoDirExists(t, home.Dir+"/data")
}

func TestWithNoSettingsServeSaysWhatToSet(t *testing.T) {
	t.Parallel()
	home := bottest.NewHome(t)
	complaint := operatorRefused(t, home, "serve")
	for _, name := range []string{"TELEGRAM_BOT_TOKEN", "TELEGRAM_ADMINS", "FEISHU_APP_ID", "OPENAI_API_KEY", "OPENAI_MODEL"} {
		assert.Contains(t, complaint, name)
	}
	assert.NoDirExists(t, home.Dir+"/data")
}

func TestATurnCutShortBySIGTERMIsAnsweredAfterTheNextStart(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		restarted := make(chan struct{})
		b := bottest.NewBot(t, transport, func(request fakemodel.Request) fakemodel.Reply {
			select {
			case <-restarted:
			case <-request.Context.Done():
			}
			return bottest.Obedient(request)
		}, bottest.Extra{}).Up()
		chat := b.PrivateChat(b.Admin)
		b.Post(b.Private(b.Admin, "hello"))
		bottest.Await(t, b.Model, "the turn to start", func() bool { return len(b.Model.Requests()) == 1 })

		b.Process.Stop()
		assert.Contains(t, b.Process.Log(), "msg=stopped")
		assert.NotContains(t, b.Process.Log(), "level=ERROR")
		close(restarted)
		b.Up().Expect(chat, "echo: hello")
		b.Process.Stop()
		assert.Equal(t, []string{"echo: hello"}, b.Texts(chat))
		assert.Len(t, b.Model.Requests()[1].Messages, 1)
	}, bottest.TelegramPolling, bottest.FeishuSocket)
}

func TestASecondServeIsRefusedUntilTheFirstIsGone(t *testing.T) {
	t.Parallel()
	b := operatorBot(t, bottest.Extra{}).Up()
	assert.Contains(t, operatorRefused(t, b.Home, "serve"), "another skillgate serve is already running")
	b.Ask(b.Private(b.Admin, "first"), "echo: first")
	assert.Zero(t, b.Telegram.Conflicts())

	other := operatorBot(t, bottest.Extra{Sections: "http:\n  listen: " + strings.TrimPrefix(b.Process.URL("http.listen"), "http://")})
	assert.Regexp(t, `http\.listen: .*address already in use`, operatorRefused(t, other.Home, "serve"))

	b.Process.Crash()
	b.Up().Ask(b.Private(b.Admin, "second"), "echo: second")
}
