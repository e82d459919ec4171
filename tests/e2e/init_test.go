package e2e

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
)

// initFlags answers every question for a bot's fakes.
func initFlags(b *bottest.Bot, more ...string) []string {
	flags := []string{"init", "--provider", b.Model.URL, "--api-key", bottest.APIKey, "--model", "m", "--admin", b.Admin}
	if b.Telegram != nil {
		return slices.Concat(flags, []string{"--platform", "telegram", "--telegram-token", b.Telegram.Token, "--telegram-api-url", b.Telegram.URL}, more)
	}
	return slices.Concat(flags, []string{
		"--platform", "feishu", "--feishu-app-id", b.Feishu.AppID, "--feishu-app-secret", b.Feishu.AppSecret, "--feishu-api-url", b.Feishu.URL,
	}, more)
}

func initAssertEmpty(t *testing.T, home *bottest.Home) {
	t.Helper()
	entries, err := os.ReadDir(home.Dir)
	require.NoError(t, err)
	assert.Empty(t, entries)
}

func TestInitLeadsFromAnEmptyFolderToAnAnswer(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		b, home := bottest.NewBot(t, transport, doctorModel, bottest.Extra{}), bottest.NewHome(t)

		output := home.MustRun(initFlags(b)...)
		assert.Contains(t, output, "makes a tool call")
		assert.Contains(t, output, "skillgate serve")
		assert.NotContains(t, output+home.Read("skillgate.yaml"), bottest.APIKey)
		assert.Contains(t, home.Read(".env"), "OPENAI_API_KEY='"+bottest.APIKey+"'\n")
		info, err := os.Stat(filepath.Join(home.Dir, ".env"))
		require.NoError(t, err)
		assert.Equal(t, os.FileMode(0o600), info.Mode())

		assert.Contains(t, home.MustRun("doctor"), "0 with a warning, 0 failed")
		home.Serve()
		b.Ask(b.Private(b.Admin, "hello"), "echo: hello")
	}, bottest.TelegramPolling, bottest.FeishuSocket)
}

func TestInitWithoutAPlatformSetsUpTheChatPageAndALibrary(t *testing.T) {
	t.Parallel()
	b, home := bottest.NewBot(t, bottest.TelegramPolling, doctorModel, bottest.Extra{}), bottest.NewHome(t)
	home.Write("My Docs/travel.md", "The hotel limit is 180.")

	assert.Contains(t, home.MustRun("init", "--platform", "none", "--provider", b.Model.URL, "--api-key", bottest.APIKey, "--model", "m",
		"--library", "My Docs", "--library-about", "HR: rule #1"), "skillgate console link")
	assert.Contains(t, home.MustRun("console", "link"), "http://127.0.0.1:8081/signin")
	assert.Contains(t, home.MustRun("cap", "call", "docs_search", `{"query":"hotel"}`), "180")
	assert.Contains(t, home.MustRun("chat", "hello"), "echo: hello")
}

func TestInitNamesWhatIsMissingOrWrongAndWritesNothing(t *testing.T) {
	t.Parallel()
	b, home := bottest.NewBot(t, bottest.TelegramPolling, doctorModel, bottest.Extra{}), bottest.NewHome(t)
	without := func(flag string) []string {
		flags := initFlags(b)
		at := slices.Index(flags, flag)
		return slices.Delete(flags, at, at+2)
	}
	for want, flags := range map[string][]string{
		"--platform": {"init"},
		"--telegram-token or set TELEGRAM_BOT_TOKEN": without("--telegram-token"),
		"--provider":                       without("--provider"),
		"--model":                          without("--model"),
		"--admin":                          without("--admin"),
		"--api-key or set MISTRAL_API_KEY": append(without("--api-key"), "--provider", "mistral", "--no-check"),
		"the platform must be":             initFlags(b, "--platform", "irc"),
		"the provider must be":             initFlags(b, "--provider", "nobody"),
		"skillgate: telegram.admins":       initFlags(b, "--admin", "@ann"),
		"rejected the bot's token":         initFlags(b, "--telegram-token", "1:wrong-token"),
		"Check the API key":                initFlags(b, "--model", "unauthorized"),
	} {
		result := home.Run(flags...)
		assert.Equal(t, 1, result.Code, want)
		assert.Contains(t, result.Stdout+result.Stderr, want)
		initAssertEmpty(t, home)
	}
}

func TestInitTakesSecretsFromTheEnvironmentAndCanSkipTheChecks(t *testing.T) {
	t.Parallel()
	b, home := bottest.NewBot(t, bottest.TelegramPolling, doctorModel, bottest.Extra{}), bottest.NewHome(t)
	home.Env = []string{"TELEGRAM_BOT_TOKEN=1:from-env", "TELEGRAM_API_URL=" + b.Telegram.URL, "DEEPSEEK_API_KEY=deep-key", "OPENAI_API_KEY=not-this-one"}

	output := home.MustRun("init", "--config", "etc/bot.yaml", "--no-check", "--platform", "Telegram", "--admin", "none",
		"--provider", "deepseek", "--base-url", b.Model.URL, "--model", "m")
	assert.Equal(t, "TELEGRAM_BOT_TOKEN='1:from-env'\nDEEPSEEK_API_KEY='deep-key'\n", home.Read("etc/.env"))
	assert.Contains(t, output, "it answers with your id")
	assert.Contains(t, output, "skillgate serve --config 'etc/bot.yaml'")
	assert.Zero(t, b.Model.Connections()+b.Telegram.Calls("getMe"))
}

func TestInitOverwritesOnlyByForceAndKeepsOtherLines(t *testing.T) {
	t.Parallel()
	b, home := bottest.NewBot(t, bottest.TelegramPolling, doctorModel, bottest.Extra{}), bottest.NewHome(t)
	const others = "# mine\r\nNOTE=\"two\r\nOPENAI_API_KEY=lines\"\r\n"
	const before = "\uFEFF" + others + "export OPENAI_API_KEY=old-key\r\nTELEGRAM_BOT_TOKEN= # from BotFather\r\nLAST=1"
	home.Write(".env", before)

	assert.Contains(t, home.Run(initFlags(b)...).Stderr, "already gives OPENAI_API_KEY another value")
	home.Write("skillgate.yaml", "mine")
	assert.Contains(t, home.Run(initFlags(b)...).Stderr, "skillgate.yaml exists already")
	assert.Equal(t, before+"mine", home.Read(".env")+home.Read("skillgate.yaml"))

	home.Env = []string{"OPENAI_API_KEY=stale-key"}
	assert.Contains(t, home.MustRun(initFlags(b, "--force")...), "OPENAI_API_KEY has another value in your environment")
	assert.Equal(t, others+"OPENAI_API_KEY='"+bottest.APIKey+"'\nTELEGRAM_BOT_TOKEN='"+b.Telegram.Token+"'\nLAST=1\n", home.Read(".env"))
}

func TestInitAsksAPersonAgainAndEchoesNoSecret(t *testing.T) {
	t.Parallel()
	b, home := bottest.NewBot(t, bottest.TelegramPolling, doctorModel, bottest.Extra{}), bottest.NewHome(t)
	person := home.OnTerminal("init", "--telegram-api-url", b.Telegram.URL)
	for _, exchange := range [][2]string{
		{"Platform", ""}, {"Bot token", "1:wrong-token"}, {"Platform", ""}, {"Bot token", b.Telegram.Token},
		{"Provider [openai]", b.Model.URL}, {"API key", bottest.APIKey}, {"Model", "m"},
		{"Your user id", "@ann"}, {"Your user id", b.Admin},
		{"Web search", "bing"}, {"Web search", ""}, {"folder of documents", ""}, {"time zone", "Shanghai"}, {"time zone", "Asia/Shanghai"},
	} {
		person.Expect(exchange[0])
		person.Type(exchange[1] + "\r")
	}
	require.Zero(t, person.Wait())
	for _, secret := range []string{"wrong-token", b.Telegram.Token, bottest.APIKey} {
		assert.NotContains(t, person.Log(), secret)
	}
	assert.Equal(t, 4, strings.Count(person.Log(), "Try again"))
	assert.Contains(t, home.Read("skillgate.yaml"), "timezone: Asia/Shanghai")
	assert.Contains(t, home.Read("skillgate.yaml"), "admins: ["+b.Admin+"]")
}

func TestInitLeavesNothingAfterCtrlC(t *testing.T) {
	t.Parallel()
	home := bottest.NewHome(t)
	person := home.OnTerminal("init", "--platform", "telegram", "--no-check")
	person.Expect("Bot token")
	person.Type("12\x03")
	assert.Equal(t, 1, person.Wait())
	initAssertEmpty(t, home)
}
