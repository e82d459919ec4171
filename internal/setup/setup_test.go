package setup

import (
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/config"
)

// loadSetup loads what init would write, with none of its variables in the environment.
func loadSetup(t *testing.T, dir string, s *wizard) *config.Config {
	t.Helper()
	s.reached = adminStage
	for _, secret := range s.secrets() {
		t.Setenv(secret.name, "")
		require.NoError(t, os.Unsetenv(secret.name))
	}
	variables, err := new(dotenvFile).with(s.secrets(), false)
	require.NoError(t, err)
	require.NoError(t, os.WriteFile(filepath.Join(dir, dotenvName), []byte(variables), 0o600))
	require.NoError(t, os.WriteFile(filepath.Join(dir, "skillgate.yaml"), []byte(s.configText()), 0o600))
	c, err := config.Load(filepath.Join(dir, "skillgate.yaml"))
	require.NoError(t, err, "%s%s", variables, s.configText())
	return c
}

func TestInitWritesWhatLoadsBackOrRefusesTheSecret(t *testing.T) {
	pieces := strings.Fields("' \" \\ $ ${ } { # = n r a 密 ` : - ~ * null 007 1e3 $A ${PATH} é ,")
	random, dir := rand.New(rand.NewPCG(1, 2)), t.TempDir()
	text := func(gap string) string {
		parts := make([]string, 1+random.IntN(6))
		for i := range parts {
			parts[i] = pieces[random.IntN(len(pieces))]
		}
		return strings.Join(parts, gap)
	}
	for range 900 {
		answers := Answers{
			Platform: "feishu", FeishuAppID: text(""), FeishuAppSecret: text(""), BaseURL: "http://localhost/v1", APIKey: text(""), Model: text(" "),
		}
		s := &wizard{Answers: answers, reached: adminStage}
		if regexp.MustCompile(`(?m)'|\\$`).MatchString(answers.FeishuAppSecret + "\n" + answers.APIKey) {
			_, err := new(dotenvFile).with(s.secrets(), true)
			require.ErrorContains(t, err, "${file:PATH}")
			continue
		}
		c := loadSetup(t, dir, s)
		require.Equal(t, []string{answers.FeishuAppID, answers.FeishuAppSecret, answers.APIKey, answers.Model},
			[]string{c.Feishu.AppID, c.Feishu.AppSecret, c.LLM.APIKey, c.LLM.Model})
	}
}

func TestInitKeepsTheOtherVariablesWithAnyLineEnds(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r"} {
		dir := t.TempDir()
		path, yaml := filepath.Join(dir, dotenvName), filepath.Join(dir, "skillgate.yaml")
		require.NoError(t, os.WriteFile(path, []byte(strings.ReplaceAll("# mine\nKEPT=\"it's\"\nSET= # later\nLAST=3\n", "\n", end)), 0o600))
		file, err := readDotenv(path)
		require.NoError(t, err)
		text, err := file.with([]assignment{{"KEPT", "it's"}, {"SET", "2"}}, false)
		require.NoError(t, err)
		require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
		require.NoError(t, os.WriteFile(yaml, []byte("agent:\n  instructions: ${KEPT} ${SET} ${LAST}"), 0o600))
		c, err := config.Load(yaml)
		require.NoError(t, err)
		assert.Equal(t, "it's 2 3", c.Agent.Instructions, "%q", end)
		assert.Equal(t, 1, strings.Count(text, "SET="), "%q", end)
	}
}

func TestEveryPresetLoadsAndMatchesTheManual(t *testing.T) {
	manual, err := os.ReadFile("../../docs/providers.md")
	require.NoError(t, err)
	_, blocks, _ := strings.Cut(string(manual), "## Blocks")
	blocks, _, _ = strings.Cut(blocks, "## Settings")
	sections := strings.Split(blocks, "\n### ")[1:]
	require.Len(t, presets(), len(sections))

	for i, p := range presets() {
		assert.True(t, strings.HasPrefix(strings.ToLower(sections[i]), p.name+"\n"), p.name)
		for _, part := range append([]string{p.baseURL, p.variable, p.model}, p.settings...) {
			assert.Contains(t, sections[i], part)
		}
		answers := Answers{Platform: "lark", FeishuAppID: "cli_a", FeishuAppSecret: "s", Admin: "ou_a, ou_b", BaseURL: "http://localhost", APIKey: "k", Model: "m"}
		c := loadSetup(t, t.TempDir(), &wizard{Answers: answers, preset: p})
		assert.Equal(t, "k", c.LLM.APIKey+c.LLM.Headers["api-key"]+c.LLM.Headers["Api-Key"], p.name)
		assert.Equal(t, []string{"ou_a", "ou_b"}, c.Feishu.Admins)
		assert.Equal(t, larkAPIURL, c.Feishu.APIURL)
	}
}
