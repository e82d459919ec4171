package eval_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/goccy/go-yaml"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/app"
	"skillgate/config"
	"skillgate/internal/eval"
)

func TestMain(m *testing.M) {
	app.RunChild()
	os.Exit(m.Run())
}

// line is a scripted reply that is given only if the request holds Saw. One that is Aside answers a task, in any order.
type line struct {
	eval.Reply `yaml:",inline"`
	Saw        string `yaml:"saw"`
	Aside      bool   `yaml:"aside"`
}

// shrunkID finds the id that the word SHRUNK stands for in a line's arguments.
var shrunkID = regexp.MustCompile(`"id":"(\w+)","shrunk"`)

// script is a model that gives its lines in order, and then says "done". Its summaries keep nothing.
type script struct {
	mu       sync.Mutex
	lines    []line
	requests []string
}

func (s *script) Complete(_ context.Context, request agent.Request, _ func(string)) (agent.Reply, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := request.System
	for _, message := range request.Messages {
		text += "\n" + message.Text
	}
	aside := len(request.Tools) == 0 || slices.ContainsFunc(request.Tools, func(tool agent.ToolSpec) bool { return tool.Name == "task_plan" })
	if !aside {
		s.requests = append(s.requests, text)
	}
	next := line{Reply: eval.Reply{Say: "done"}}
	if i := slices.IndexFunc(s.lines, func(l line) bool { return l.Aside == aside && (!aside || strings.Contains(text, l.Saw)) }); i >= 0 {
		next, s.lines = s.lines[i], slices.Concat(s.lines[:i], s.lines[i+1:])
	}
	if !strings.Contains(text, next.Saw) {
		next.Reply = eval.Reply{Say: "I was not shown it, only: " + request.Messages[len(request.Messages)-1].Text}
	}
	if id := shrunkID.FindStringSubmatch(text); id != nil {
		next.With = eval.JSON(strings.ReplaceAll(string(next.With), "SHRUNK", id[1]))
	}
	reply := eval.AsModelReply(next.Reply)
	reply.Usage.Input, reply.Usage.Output = 100, 10
	reply.Price = &agent.Price{Input: agent.MoneyOf(100)}
	return reply, nil
}

func scriptOf(t *testing.T, text string) *script {
	var s script
	require.NoError(t, yaml.UnmarshalWithOptions([]byte(text), &s.lines, yaml.Strict()))
	return &s
}

func loadConfig(t *testing.T, dir, text string) *config.Config {
	file := filepath.Join(dir, "skillgate.yaml")
	require.NoError(t, os.WriteFile(file, []byte("llm: {model: test, api_key: not-a-real-key}\n"+text), 0o600))
	c, err := config.Load(file)
	require.NoError(t, err)
	return c
}

// suiteOf plays cases through the real app, with model in the provider's place.
func suiteOf(t *testing.T, c *config.Config, model agent.Model, cases ...eval.Case) eval.Suite {
	chosen, err := eval.ChooseModel(c, "")
	require.NoError(t, err)
	return eval.Suite{Config: c, Models: []eval.Model{chosen}, Cases: cases, Run: func(ctx context.Context, bot eval.Bot, ended func()) error {
		wrap := bot.Wrap
		bot.Wrap = func(agent.Model) agent.Model { return wrap(model) }
		return app.RunScratchBot(ctx, bot, ended)
	}}
}

func builtIn(t *testing.T) (cases []eval.Case, good map[string][]line) {
	cases, err := eval.BuiltIn()
	require.NoError(t, err)
	text, err := os.ReadFile("testdata/good.yaml")
	require.NoError(t, err)
	require.NoError(t, yaml.UnmarshalWithOptions(text, &good, yaml.Strict()))
	require.Len(t, good, len(cases))
	return cases, good
}

func TestEveryBuiltInCasePassesWithAGoodModelAndFailsWithABadOne(t *testing.T) {
	cases, good := builtIn(t)
	for _, c := range cases {
		t.Run(c.Name, func(t *testing.T) {
			t.Parallel()
			settings := loadConfig(t, t.TempDir(), fmt.Sprintf("shell: {enabled: %t}", slices.Contains(c.Needs, "cap_shell")))
			model := &script{lines: good[c.Name]}
			report := suiteOf(t, settings, model, c).Play(t.Context())
			if len(report.Skipped) > 0 && settings.Shell.Enabled {
				t.Skip("the shell needs bubblewrap, and a user who is not root")
			}
			require.True(t, report.Passed, "%+v", report)
			if strings.HasPrefix(c.Name, "recall-") {
				last := good[c.Name][len(good[c.Name])-1]
				assert.NotContains(t, model.requests[0], last.Saw, "the context should have shrunk")
			}

			bad := &script{}
			if slices.Contains(c.Steps[len(c.Steps)-1].Expect.NoCalls, "*") { // its answer is right, but it opens a skill first
				bad.lines = slices.Concat(scriptOf(t, `[{call: activate_skill, with: {skill_id: cap_files}}]`).lines, good[c.Name])
			}
			report = suiteOf(t, settings, bad, c).Play(t.Context())
			require.Len(t, report.Cases, 1)
			assert.False(t, report.Cases[0].Passed)
			assert.Regexp(t, `^step \d+: .*Calls: `, report.Cases[0].Causes[0], "it should fail a check, and not break")
		})
	}
}

func TestEveryBuiltInSkillHasACase(t *testing.T) {
	cases, good := builtIn(t)
	require.GreaterOrEqual(t, len(cases), 30)
	var opened []string
	for _, c := range cases {
		for _, id := range c.Needs {
			if slices.ContainsFunc(good[c.Name], func(l line) bool { return string(l.With) == `{"skill_id":"`+id+`"}` }) {
				opened = append(opened, id)
			}
		}
	}
	catalog, err := app.Catalog(loadConfig(t, t.TempDir(), `
feishu: {app_id: cli_a, app_secret: not-a-real-secret, workspace: bot}
transcription: {model: ears}
mcp: {tickets: {url: "https://eval.invalid", description: Tickets}}
apis: {stock: {spec: "https://eval.invalid", base_url: "https://eval.invalid", description: Stock}}
library: {handbook: {dir: `+t.TempDir()+`, description: Rules}}
`))
	require.NoError(t, err)
	require.Greater(t, len(catalog.Skills), 12)
	for _, skill := range catalog.Skills {
		assert.Contains(t, opened, skill.ID, "add a case to cases/ that needs this skill, and its replies to testdata/good.yaml")
	}
	assert.Contains(t, opened, "cap_shell", "which the catalog has only where its sandbox works")
}
