package config

import (
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
)

// folder moves the test into a new folder, with none of our variables set.
func folder(t *testing.T) string {
	t.Helper()
	names := []string{"HTTPS_PROXY", "https_proxy", "HTTP_PROXY", "http_proxy", "NO_PROXY", "no_proxy"}
	for _, variable := range variables {
		names = append(names, variable.name)
	}
	for _, name := range names {
		t.Setenv(name, "") // restores it afterwards
		require.NoError(t, os.Unsetenv(name))
	}
	dir := t.TempDir()
	t.Chdir(dir)
	return dir
}

func write(t *testing.T, path, text string) {
	t.Helper()
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
}

func load(t *testing.T, text, dotenv string) (*Config, error) {
	t.Helper()
	folder(t)
	write(t, "skillgate.yaml", text)
	write(t, ".env", dotenv)
	return Load("")
}

func mustLoad(t *testing.T, text, dotenv string) *Config {
	t.Helper()
	c, err := load(t, text, dotenv)
	require.NoError(t, err)
	return c
}

func TestNothingSetGivesDefaultsAndSaysWhatToSet(t *testing.T) {
	dir := folder(t)
	c, err := Load("")
	require.NoError(t, err)
	assert.Equal(t, filepath.Join(dir, "data/files_sandbox/{session}"), c.Files.Dir)
	assert.Equal(t, filepath.Join(dir, "data/skills"), c.Skills.Dir)
	assert.Equal(t, "https://api.openai.com/v1", c.LLM.BaseURL)
	assert.Equal(t, 2*time.Minute, c.LLM.IdleTimeout)
	assert.EqualValues(t, 50<<20, c.Files.MaxFileBytes)
	assert.True(t, c.Skills.ApproveWrites)
	assert.Nil(t, c.LLM.Temperature)
	assert.Nil(t, c.LLM.Summary)
	assert.Equal(t, time.UTC, c.Location())
	assert.Empty(t, c.Warnings())
	assert.Equal(t, []string{filepath.Join(dir, "skillgate.yaml"), filepath.Join(dir, ".env")}, c.Source.Files)
	for _, word := range []string{"OPENAI_API_KEY", "OPENAI_MODEL", "OPENAI_BASE_URL", "llm.api_key", "llm.model"} {
		assert.ErrorContains(t, c.CheckModel(), word)
	}
	for _, word := range []string{"TELEGRAM_BOT_TOKEN", "telegram.admins", "FEISHU_APP_SECRET", "feishu.app_id"} {
		assert.ErrorContains(t, c.CheckPlatforms(), word)
	}
}

func TestAKeyAloneGivesAModelAndTheConsole(t *testing.T) {
	folder(t)
	alone := func(dotenv string) *Config {
		write(t, ".env", "OPENAI_API_KEY=sk-key\n"+dotenv)
		c, err := Load("")
		require.NoError(t, err)
		c.UseConsoleIfAlone()
		return c
	}
	c := alone("")
	assert.Equal(t, []string{defaultOpenAIModel, ConsoleAloneAddress}, []string{c.LLM.Model, c.Console.Listen})
	assert.NoError(t, c.CheckPlatforms())
	assert.ErrorContains(t, alone("OPENAI_BASE_URL=http://localhost:11434/v1").CheckModel(), "OPENAI_MODEL")
	assert.ErrorContains(t, alone("TELEGRAM_ADMINS=42").CheckPlatforms(), "TELEGRAM_BOT_TOKEN")
	assert.Empty(t, alone("TELEGRAM_BOT_TOKEN=1:abc").Console.Listen)
	write(t, "skillgate.yaml", "llm: {model: m}")
	assert.ErrorContains(t, alone("").CheckPlatforms(), "set console.listen")
}

func TestMissingNamedFileIsAnError(t *testing.T) {
	folder(t)
	_, err := Load("skillgate.yaml")
	assert.ErrorIs(t, err, os.ErrNotExist)
}

func TestVariablesAreTheSettingsOnlyWithoutAFile(t *testing.T) {
	folder(t)
	t.Setenv("OPENAI_API_KEY", "sk-from-environment")
	write(t, ".env", "OPENAI_API_KEY=loses\nOPENAI_MODEL=m\nTELEGRAM_BOT_TOKEN=1:abc\nTELEGRAM_ADMINS=42, 43\nFEISHU_ALLOW=*\n")
	c, err := Load("")
	require.NoError(t, err)
	assert.Equal(t, "sk-from-environment", c.LLM.APIKey)
	assert.Equal(t, []string{"42", "43"}, c.Telegram.Admins)
	assert.Equal(t, []string{"*"}, c.Feishu.Allow)
	assert.NoError(t, c.CheckModel())
	assert.NoError(t, c.CheckPlatforms())
	assert.Empty(t, os.Getenv("OPENAI_MODEL"))

	write(t, ".env", "TELEGRAM_ADMINS=@ann")
	_, err = Load("")
	assert.ErrorContains(t, err, "TELEGRAM_ADMINS: telegram.admins: must hold numeric ids")

	write(t, "skillgate.yaml", "llm: {base_url: 'http://localhost:11434/v1', model: local}")
	c, err = Load("")
	require.NoError(t, err)
	assert.Empty(t, c.LLM.APIKey)
	assert.NoError(t, c.CheckModel())
	assert.ErrorContains(t, c.CheckPlatforms(), "telegram.token to ${TELEGRAM_BOT_TOKEN}")
}

func TestHalfAFeishuAppLoadsButCannotServe(t *testing.T) {
	c := mustLoad(t, "telegram: {token: '1:a'}\nfeishu: {app_id: cli_a}", "")
	assert.ErrorContains(t, c.CheckPlatforms(), "feishu.app_secret")
}

func TestPathsStartAtTheFilesFolder(t *testing.T) {
	dir := filepath.Join(folder(t), "etc")
	t.Setenv("HOME", "/home/ann")
	write(t, "etc/.env", "STATE=state")
	write(t, "etc/keys/model", "\uFEFFsk-in-a-file\r\n")
	write(t, "etc/bot.yaml", `
data_dir: ${STATE}/
skills: {dir: ~/skills}
llm: {api_key: "${file:keys/model}"}
mcp: {near: {command: ./bin/my server}, far: {command: npx}}`)
	c, err := Load("etc/bot.yaml")
	require.NoError(t, err)
	assert.Equal(t, dir+"/state/files_sandbox/{session}", c.Files.Dir)
	assert.Equal(t, "/home/ann/skills", c.Skills.Dir)
	assert.Equal(t, dir+"/bin/my server", c.MCP["near"].Command)
	assert.Equal(t, "npx", c.MCP["far"].Command)
	assert.Equal(t, "sk-in-a-file", c.LLM.APIKey)
	assert.Equal(t, []string{dir + "/bot.yaml", dir + "/.env", dir + "/keys/model"}, c.Source.Files)
}

func TestValuesAsPeopleWriteThem(t *testing.T) {
	c := mustLoad(t, `---
# ${UNSET} in a comment is left alone
timezone: Asia/Shanghai
log: {level: WARN}
memory:
llm:
  base_url: http://localhost:1234/v1/
  api_key: 0012e3
  model: 4.10
  temperature: 0
  vision: ${OFF}
  context_tokens: ${CONTEXT_SIZE}
  extra_body: {thinking: {type: disabled}, n: 1, stop: ["${A}", null], safe: true}
agent:
  instructions: |
    Costs are in $ and $${UNITS}.
    # ${A}
telegram:
  admins: &ops 42
  allow: [${A}, "8", -100123, '${MANY}', *ops]
mcp:
  tickets: {command: x, args: [-p, 080, "a, b", ""], env: {DEBUG: true}}
access:
  cap_web: {who: Admins, approve: yes}
  cap_files: {who: [admins, 42, ou_a], sessions: "tg::*", approve: files_write}
`, "A=7\nMANY=1,2，3\nOFF=no\nCONTEXT_SIZE=32_000")
	assert.Equal(t, "Asia/Shanghai", c.Location().String())
	assert.Equal(t, slog.LevelWarn, c.Log.SlogLevel())
	assert.Equal(t, 50, c.Memory.MaxNotes)
	assert.Equal(t, Endpoint{BaseURL: "http://localhost:1234/v1", APIKey: "0012e3", Model: "4.10"}, c.LLM.Endpoint)
	assert.Equal(t, new(0.0), c.LLM.Temperature)
	assert.False(t, c.LLM.Vision)
	assert.Equal(t, 32000, c.LLM.ContextTokens)
	assert.Equal(t, map[string]any{"thinking": map[string]any{"type": "disabled"}, "n": uint64(1), "stop": []any{"7", nil}, "safe": true}, c.LLM.ExtraBody)
	assert.Equal(t, "Costs are in $ and ${UNITS}.\n# 7\n", c.Agent.Instructions)
	assert.Equal(t, []string{"42"}, c.Telegram.Admins)
	assert.Equal(t, []string{"7", "8", "-100123", "1", "2", "3", "42"}, c.Telegram.Allow)
	assert.Equal(t, MCPServer{Command: "x", Args: []string{"-p", "080", "a, b", ""}, Env: map[string]string{"DEBUG": "true"}, Timeout: time.Minute}, c.MCP["tickets"])
	assert.Equal(t, map[string]Access{
		"cap_web":   {Who: []string{"admins"}, Approve: Approve{All: true}},
		"cap_files": {Who: []string{"admins", "42", "ou_a"}, Sessions: []string{"tg::*"}, Approve: Approve{Tools: []string{"files_write"}}},
	}, c.Access)
}

func TestFilesAsEditorsSaveThem(t *testing.T) {
	for name, save := range map[string]func(string) string{
		"BOM":          func(s string) string { return "\uFEFF" + s },
		"CRLF":         strings.NewReplacer("\n", "\r\n").Replace,
		"blank lines":  strings.NewReplacer("\n", " \n\n").Replace,
		"no last line": strings.TrimSpace,
		"tab as space": strings.NewReplacer(": ", ":\t", "=", "\t=\t").Replace,
		"UTF-16": func(s string) string {
			s, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(s)
			require.NoError(t, err)
			return s
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := mustLoad(t, save("agent:\n  instructions: 你好 ${GREETED}\n  max_steps: 3\n"), save("GREETED=世界\n"))
			assert.Equal(t, "你好 世界", c.Agent.Instructions)
			assert.Equal(t, 3, c.Agent.MaxSteps)
		})
	}
	for _, blank := range []string{"", "\n", "# nothing yet\n", "---\n", "{}", "llm:\ntelegram:\n  allow:\n"} {
		assert.Equal(t, 25, mustLoad(t, blank, "").Agent.MaxSteps)
	}
}

func TestDotenvValues(t *testing.T) {
	for line, want := range map[string]string{
		`export TRIED = plain # note # more`: "plain",
		`TRIED= # to be filled in`:           "",
		`TRIED=pa$SWORD#1`:                   "pa$SWORD#1",
		`TRIED="a # b\$"`:                    "a # b$",
		`TRIED='${KEPT}'`:                    "${KEPT}",
		"A=1\nTRIED=${A}-2":                  "1-2",
		"TRIED=\"two\nlines\"\nB=1":          "two\nlines",
		"TRIED=first\nTRIED=last":            "last",
	} {
		assert.Equal(t, want, mustLoad(t, "agent: {instructions: ${TRIED}}", line).Agent.Instructions, line)
	}
}

func TestProxyInDotenvIsReportedUnlessTheEnvironmentHasOne(t *testing.T) {
	folder(t)
	t.Setenv("no_proxy", "real")
	write(t, ".env", "https_proxy=http://ann:hunter22@proxy:3128\nNO_PROXY=loses")
	c, err := Load("")
	require.NoError(t, err)
	assert.Equal(t, map[string]string{"HTTPS_PROXY": "http://ann:hunter22@proxy:3128"}, c.Source.Proxy)
	assert.Equal(t, []string{"hunter22"}, c.Source.Secrets)
}

func TestCredentialsAreInheritedOnlyWithTheAddress(t *testing.T) {
	c := mustLoad(t, `
llm:
  base_url: https://main.example
  api_key: main
  headers: {X-Org: a}
  fallbacks:
    - model: same
    - {model: other, base_url: "https://other.example"}
  summary: {model: small, api_key: own}
transcription: {model: ears}`, "")
	headers := map[string]string{"X-Org": "a"}
	assert.Equal(t, Endpoint{"https://main.example", "main", headers, "same"}, c.LLM.Fallbacks[0].Endpoint)
	assert.Equal(t, Endpoint{"https://other.example", "", nil, "other"}, c.LLM.Fallbacks[1].Endpoint)
	assert.Equal(t, Endpoint{"https://main.example", "own", headers, "small"}, c.LLM.Summary.Endpoint)
	assert.Equal(t, Endpoint{"https://main.example", "main", headers, "ears"}, c.Transcription.Endpoint)
	assert.True(t, c.LLM.Fallbacks[1].Stream)
}

func TestSecretsAreListedLongestFirst(t *testing.T) {
	c := mustLoad(t, `
llm: {api_key: secret-1, model: "${MODEL}", fallbacks: [{model: m, headers: {Authorization: Bearer secret-2}}]}
telegram: {token: secret-3, webhook_secret: secret-4}
feishu: {app_id: cli_public, app_secret: secret-5, verification_token: secret-6, encrypt_key: secret-7}
mcp: {a: {command: x, args: ["--key=${A_TOKEN}"], env: {KEY: secret-9, DEBUG: 1}}}
store: {postgres_url: "postgres://u:secret%2Fa@db/x"}
web: {proxy: "socks5://u:secret-b@proxy:1080"}`, "MODEL=public-model\nA_TOKEN=secret-8")
	assert.Equal(t, []string{
		"postgres://u:secret%2Fa@db/x", "Bearer secret-2", "secret%2Fa", "secret-1", "secret-2", "secret-3",
		"secret-4", "secret-5", "secret-6", "secret-7", "secret-8", "secret-9", "secret-b", "secret/a",
	}, c.Source.Secrets)
}

func TestWarnings(t *testing.T) {
	for text, want := range map[string]string{
		"files: {dir: /}":                                      "skillgate.yaml:1: files.dir: is /",
		"files: {dir: shared}":                                 "all sessions share",
		"telegram: {token: a}":                                 "telegram: neither admins nor allow",
		"feishu: {app_id: a, app_secret: b}":                   "feishu: neither admins nor allow",
		"telegram: {allow: '*'}":                               "budget.daily_tokens",
		"mcp: {a: {command: x}}":                               "mcp.a: has no description",
		"telegram: {mode: webhook}":                            "register the webhook",
		"log: {message_text: true}":                            "log.message_text",
		"feishu: {mode: webhook}\nhttp: {listen: '[::]:8080'}": "http.metrics_listen",
	} {
		assert.Contains(t, strings.Join(mustLoad(t, text, "").Warnings(), "\n"), want)
	}
}

func TestAccessForAnUnknownGroupIsRefused(t *testing.T) {
	c := mustLoad(t, "access:\n  cap_web:\n  cap_file: {who: admins}", "")
	assert.NoError(t, c.CheckGroups([]string{"cap_web", "cap_file"}))
	assert.ErrorContains(t, c.CheckGroups([]string{"cap_web", "cap_files"}), "skillgate.yaml:3: access.cap_file: no such tool group; did you mean cap_files?")
}

func TestRestartKeys(t *testing.T) {
	old := mustLoad(t, "", "")
	const reloadable = `
language: zh
llm: {model: m}
transcription: {model: t}
mcp: {a: {command: x}}
access: {mcp_a: {who: everyone}}
budget: {daily_tokens: 1}
feishu: {allow: oc_a, admins: ou_a}
skills: {always_active: cap_files}
agent: {instructions: hi, max_steps: 1, max_queue: 1, approval_timeout: 1s}
`
	for text, want := range map[string][]string{
		"log: {level: debug}\ntelegram: {allow: 1, admins: 2}\nweb: {allow_private: []}": nil,
		"log: {format: json}\ntelegram: {token: a}\nweb: {allow_private: 10.0.0.0/8}":    {"log.format", "telegram.token", "web.allow_private"},
	} {
		write(t, "skillgate.yaml", reloadable+text)
		next, err := Load("")
		require.NoError(t, err)
		assert.Equal(t, want, old.RestartKeys(next))
	}
}

func TestOnlyAChangedProxyInDotenvNeedsARestart(t *testing.T) {
	old := mustLoad(t, "", "HTTPS_PROXY=http://old:3128")
	t.Setenv("HTTPS_PROXY", "http://old:3128") // as serve does
	for proxy, want := range map[string][]string{"http://old:3128": nil, "http://new:3128": {"the proxy variables in .env"}} {
		write(t, ".env", "HTTPS_PROXY="+proxy)
		next, err := Load("")
		require.NoError(t, err)
		assert.Equal(t, want, old.RestartKeys(next))
	}
}

func TestAFileWithoutAdminsIsToldToHoldTheIDItself(t *testing.T) {
	warnings := mustLoad(t, "telegram: {token: '1:a', admins: []}", "").Warnings()
	require.Len(t, warnings, 1)
	assert.Contains(t, warnings[0], "put it under telegram.admins")
}
