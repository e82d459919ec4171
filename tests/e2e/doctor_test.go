package e2e

import (
	"encoding/json"
	"fmt"
	"net"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemcp"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/fake/faketelegram"
	"skillgate/internal/testkit/storetest"
)

// doctorModel passes the check, unless the model's name asks for a fault.
func doctorModel(request fakemodel.Request) fakemodel.Reply {
	switch {
	case request.Model == "unauthorized":
		return fakemodel.Error(401, "invalid_api_key", "wrong key "+bottest.APIKey)
	case request.HasTool("ping") && request.Model != "toolless":
		return fakemodel.CallTool("ping", `{"text":"hello"}`)
	}
	return bottest.Obedient(request)
}

// doctorReport has "status: detail -> advice" lines by check.
type doctorReport map[string]string

// doctorRun requires advice with each fault, no secret, and status 1 just when a check has failed.
func doctorRun(t *testing.T, home *bottest.Home, flags ...string) doctorReport {
	t.Helper()
	result := home.Run(append([]string{"doctor", "--json"}, flags...)...)
	var findings []struct{ Check, Status, Detail, Advice string }
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &findings), result.Stderr)
	report, code := doctorReport{}, 0
	for _, f := range findings {
		report[f.Check] += fmt.Sprintf("%s: %s -> %s\n", f.Status, f.Detail, f.Advice)
		assert.Equal(t, f.Status == "failure" || f.Status == "warning", f.Advice != "", f)
		if f.Status == "failure" {
			code = 1
		}
	}
	assert.Equal(t, code, result.Code)
	assert.Empty(t, result.Stderr)
	assert.NotContains(t, result.Stdout, bottest.APIKey)
	assert.NotContains(t, result.Stdout, "hunter22")
	return report
}

func (r doctorReport) assert(t *testing.T, patterns map[string]string) {
	t.Helper()
	for check, pattern := range patterns {
		assert.Regexp(t, "(?s)"+pattern, r[check], check)
	}
}

func TestDoctorPassesAHealthyBotWhileItServes(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		server := fakemcp.Start(t, fakemcp.Options{Tools: 2})
		b := bottest.NewBot(t, transport, doctorModel, bottest.Extra{
			LLM: "summary: {model: toolless}", Sections: "mcp: {tickets: {description: Tickets, url: " + server.URL + "}}",
		})
		b.Write("data/skills/notes/SKILL.md", "---\nname: notes\ndescription: Keep notes\n---\nKeep them short.")
		b.Up()

		report := doctorRun(t, b.Home)
		report.assert(t, map[string]string{
			"config": "^ok", "data_dir": "^ok", "files.dir": "^ok", "skills.dir": "^ok", "store": "^ok: SQLite",
			"model": "^ok.*tool call", "summary model": "^ok", "mcp tickets": "^ok.*2", "skill notes": "^ok",
		})
		assert.Regexp(t, "^ok", report["telegram"]+report["feishu"])
		assert.NotContains(t, fmt.Sprint(report), "failure:")
		b.Ask(b.Private(b.Admin, "still there?"), "echo: still there?")

		assert.NotContains(t, b.MustRun("usage"), "cli::doctor", "the store had had no turn")
		doctorRun(t, b.Home)
		assert.Regexp(t, `cli::doctor\s+toolless\s+1\s`, b.MustRun("usage"))
	})
}

func TestDoctorReportsABrokenConfigAsACheck(t *testing.T) {
	t.Parallel()
	home := bottest.NewHome(t)
	doctorRun(t, home).assert(t, map[string]string{"model": "^failure.*OPENAI_MODEL", "platform": "^warning.*TELEGRAM_BOT_TOKEN"})

	home.Write("skillgate.yaml", "llm:\n  modell: m\n")
	doctorRun(t, home).assert(t, map[string]string{"config": `^failure.*skillgate.yaml:2.*modell`})
	assert.Regexp(t, `(?s)^failure +config: .*-> Mend.*1 failed`, home.Run("doctor").Stdout)

	home.Write("skillgate.yaml", "access: {cap_file: {who: admins}}\nfeishu: {app_id: cli_a}")
	doctorRun(t, home, "--offline").assert(t, map[string]string{"tools": "^failure.*cap_files", "platform": "^failure.*no secret"})
}

func TestDoctorSaysWhatToDoAboutEachFault(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, doctorModel, bottest.Extra{
		LLM: "fallbacks: [{model: unauthorized}, {model: toolless}]",
		Sections: `files: {dir: "taken/{session}"}
skills: {always_active: [nonesuch]}
mcp:
  absent: {command: no-such-program}
  dying: {command: sh, args: [-c, 'echo "refused $TOKEN" >&2; exit 7'], env: {TOKEN: hunter22}}`,
	})
	b.Write("taken", "a file")
	b.Write("data/skills/skills_list.json", `{"skills":[{"id":"lost","file":"lost.md","summary":"s"},{"id":"part","file":"part.md","summary":"s","cap_groups":["cap_x"]}]}`)
	b.Write("data/skills/part.md", "text")
	b.Write("data/store/skillgate.db", "this is not a database, though it is long enough to be looked at as one")
	leftover := faketelegram.Webhook{URL: b.Model.URL + "/" + b.Telegram.Token}
	b.Telegram.SetWebhook(leftover)

	report := doctorRun(t, b.Home)
	report.assert(t, map[string]string{
		"config": "warning.*nonesuch", "files.dir": "^failure.*not a directory", "store": "^failure.*not a database",
		"telegram": "^ok", "telegram webhook": "^failure.*deleteWebhook",
		"model": "^ok", "fallback model 1": "^failure.*Check the API key", "fallback model 2": "^failure.*did not make the tool call",
		"mcp absent": "^failure.*no-such-program", "mcp dying": "^failure.*exit status 7.*refused",
		"skill lost": "^failure", "skill part": "^warning.*cap_x",
	})
	assert.NotContains(t, fmt.Sprint(report), b.Telegram.Token)
	assert.Equal(t, leftover.URL, b.Telegram.Webhook().URL, "doctor changes nothing")
}

func TestDoctorTriesTheBotsCredentials(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.FeishuSocket, doctorModel, bottest.Extra{})
	private := faketelegram.Start(faketelegram.Options{PrivacyMode: true})
	defer private.Close()
	home := bottest.NewHome(t)
	home.Env = []string{
		"OPENAI_BASE_URL=" + b.Model.URL, "OPENAI_API_KEY=" + bottest.APIKey, "OPENAI_MODEL=m",
		"TELEGRAM_API_URL=" + private.URL, "TELEGRAM_BOT_TOKEN=" + private.Token,
	}
	doctorRun(t, home).assert(t, map[string]string{"telegram privacy mode": "^warning.*/setprivacy", "config": "warning.*nobody is admitted"})

	home.Env = append(home.Env, "TELEGRAM_BOT_TOKEN=1:hunter22", "FEISHU_API_URL="+b.Feishu.URL, "FEISHU_APP_ID="+b.Feishu.AppID, "FEISHU_APP_SECRET=hunter22")
	doctorRun(t, home).assert(t, map[string]string{"telegram": "^failure.*rejected", "feishu": "^failure.*rejected"})
}

func TestDoctorOfflineContactsNothingAndOnlineHasDeadlines(t *testing.T) {
	t.Parallel()
	silent, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	defer silent.Close()
	home := bottest.NewHome(t)
	home.Write("skillgate.yaml", fmt.Sprintf(`llm: {base_url: "http://%[1]s", model: m}
telegram: {token: "1:hunter22", api_url: "http://%[1]s"}
feishu: {app_id: cli_a, app_secret: hunter22, api_url: "http://%[1]s"}
store: {postgres_url: "postgres://u:hunter22@%[1]s/db"}
mcp: {remote: {url: "http://%[1]s"}, local: {command: sh, args: [-c, "touch started; cat >/dev/null"]}}`, silent.Addr()))
	services := []string{"model", "telegram", "feishu", "store", "mcp remote", "mcp local"}

	offline := doctorRun(t, home, "--offline")
	assert.NoFileExists(t, home.Dir+"/started")
	own, err := net.Dial("tcp", silent.Addr().String())
	require.NoError(t, err)
	defer own.Close()
	first, err := silent.Accept()
	require.NoError(t, err)
	defer first.Close()
	assert.Equal(t, own.LocalAddr().String(), first.RemoteAddr().String(), "no connection came before the test's own")

	online := doctorRun(t, home, "--timeout", "300ms")
	for _, service := range services {
		assert.Regexp(t, "^skipped", offline[service], service)
		assert.Regexp(t, "^failure: no answer within 300ms", online[service], service)
	}
}

func TestDoctorOpensPostgres(t *testing.T) {
	t.Parallel()
	home := bottest.NewHome(t)
	home.Write("skillgate.yaml", fmt.Sprintf("store: {postgres_url: %q}", storetest.PostgresURL(t)))
	doctorRun(t, home).assert(t, map[string]string{"store": "^ok: PostgreSQL"})
}
