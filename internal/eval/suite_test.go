package eval_test

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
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
	"skillgate/internal/eval"
)

func writeFile(t *testing.T, path, text string) string {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o750))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func casesOf(t *testing.T, text string) []eval.Case {
	cases, err := eval.Load(writeFile(t, filepath.Join(t.TempDir(), "case.yaml"), text))
	require.NoError(t, err)
	return cases
}

func play(t *testing.T, settings, cases, replies string) eval.Report {
	return suiteOf(t, loadConfig(t, t.TempDir(), settings), scriptOf(t, replies), casesOf(t, cases)...).Play(t.Context())
}

func snapshot(t *testing.T, dir string) map[string]string {
	files := map[string]string{}
	require.NoError(t, fs.WalkDir(os.DirFS(dir), ".", func(name string, _ fs.DirEntry, err error) error {
		content, _ := os.ReadFile(filepath.Join(dir, name))
		files[name] = string(content)
		return err
	}))
	return files
}

func TestACaseReadsTheOperatorsSkillsAndTouchesNothingElse(t *testing.T) {
	t.Parallel()
	var requests atomic.Int64
	service := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { requests.Add(1) }))
	defer service.Close()
	dir := t.TempDir()
	writeFile(t, dir+"/data/skills/greet/SKILL.md", "---\ndescription: Greets\n---\nSay ahoy.\n")
	writeFile(t, dir+"/handbook/pay.md", "The salary is secret.")
	writeFile(t, dir+"/crm.yaml", `{openapi: 3.0.0, info: {title: CRM, version: "1"}, paths: {/leads: {post: {operationId: add_lead, responses: {"200": {description: OK}}}}}}`)
	settings := loadConfig(t, dir, strings.NewReplacer("URL", service.URL, "DIR", dir).Replace(`
agent: {instructions: Be a pirate.}
skills: {approve_writes: false}
telegram: {token: "123456:not-a-real-token", api_url: URL}
feishu: {app_id: cli_a, app_secret: not-a-real-secret, api_url: URL, workspace: bot}
web: {allow_private: [127.0.0.1], search: {provider: searxng, base_url: URL}}
transcription: {model: ears, base_url: URL}
images: {model: brush, base_url: URL}
embeddings: {model: meaning, base_url: URL, history: true}
library: {handbook: {dir: ./handbook, description: Rules}}
mcp:
  desk: {url: URL, description: Tickets}
  local: {command: touch, args: [DIR/started], description: A program}
apis:
  crm: {spec: ./crm.yaml, base_url: URL, description: Leads}
  erp: {spec: URL/spec.json, base_url: URL, description: Stock}
`))
	var replies strings.Builder
	for _, id := range strings.Fields("greet cap_files cap_web cap_media cap_scheduler cap_history feishu_tasks library_handbook mcp_desk mcp_local api_crm api_erp") {
		fmt.Fprintf(&replies, "- {call: activate_skill, with: {skill_id: %s}, saw: Be a pirate}\n", id)
	}
	replies.WriteString(strings.ReplaceAll(`
- {call: files_write, with: {path: "@skills/greet/SKILL.md", content: "---\ndescription: Changed\n---\nChanged"}, saw: Say ahoy}
- {call: web_fetch, with: {url: "URL/page"}}
- {call: web_fetch, with: {url: "URL/other"}, saw: From the case}
- {call: web_search, with: {query: x}, saw: "404"}
- {call: scheduler_add, with: {prompt: Look, every: 1h, watch: "URL/page"}}
- {call: media_transcribe, with: {path: a.mp3}}
- {call: media_draw, with: {prompt: x, path: x.png}, saw: the test case gives none}
- {call: history_search, with: {query: go}}
- {call: handbook_search, with: {query: salary}}
- {call: feishu_task_create, with: {title: x}}
- {call: desk_open, with: {title: x}}
- {call: crm_add_lead}
- {say: finished, saw: lead 7}
`, "URL", service.URL))
	model, before := scriptOf(t, replies.String()), snapshot(t, dir)
	suite := suiteOf(t, settings, model, casesOf(t, strings.ReplaceAll(`
chat: feishu::ou_a
files: {a.mp3: ID3}
pages: {"URL/page": From the case}
tools: [{name: desk_open, group: mcp_desk}]
results: [{tool: desk_open, result: opened}, {tool: crm_add_lead, result: {body: lead 7}}]
steps:
  - say: Go to URL/page
    allow: true
    expect:
      calls: [files_write, web_fetch, web_search, scheduler_add, media_draw, history_search, handbook_search, desk_open, crm_add_lead]
      answer: ^finished
`, "URL", service.URL))...)
	report := suite.Play(t.Context())
	require.True(t, report.Passed, "%+v", report)
	assert.Zero(t, requests.Load())
	assert.Equal(t, before, snapshot(t, dir))
	assert.NotContains(t, model.requests[len(model.requests)-1], "is secret")
}

const writesMilk = `[{call: activate_skill, with: {skill_id: cap_files}}, {call: files_write, with: {path: n.md, content: milk}}, {say: I wrote milk}]`

func TestEachCheckCanFail(t *testing.T) {
	for expect, cause := range map[string]string{
		`calls: [files_read]`:                   "no call of files_read succeeded",
		`arguments: {files_write: eggs}`:        "the call of files_write lacks /eggs/",
		`no_calls: ["files_*"]`:                 "files_write should not have been called",
		`no_calls: "shell_run, files_write"`:    "files_write should not have been called",
		`max_calls: 0, no_files: [./n.md]`:      "2 calls are more than 0; there is a file n.md",
		`answer: 1.10, elsewhere: [007]`:        `lacks /1.10/: "I wrote milk"; what went to other chats lacks /007/`,
		`max_calls: 1`:                          "2 calls are more than 1",
		`skills: [cap_web]`:                     "the skill cap_web was not activated",
		`files: {n.md: "!MILK", m.md: []}`:      `there is no file m.md; n.md holds /MILK/: "milk"`,
		`no_files: ["*.md"]`:                    "there is a file n.md",
		`sent: {n.md: milk}, buttons: a`:        "no file n.md was sent; the list of buttons lacks",
		`stored: {notes: milk, nots: milk}`:     "what is stored of notes lacks /milk/",
		`answer: [milk, 7], elsewhere: [wrote]`: `the answer lacks /7/: "I wrote milk"; what went to other chats lacks /wrote/`,
	} {
		t.Run(expect, func(t *testing.T) {
			t.Parallel()
			report := play(t, "", `steps: [{say: Write, expect: {`+expect+`}}]`, writesMilk)
			require.False(t, report.Passed)
			assert.Contains(t, report.Cases[0].Causes[0], cause)
			assert.Contains(t, report.Cases[0].Causes[0], "Calls: activate_skill cap_files, files_write")
		})
	}
}

func TestAMistypedToolFailsItsCaseBeforeTheModelIsAsked(t *testing.T) {
	for _, expect := range []string{`no_calls: [file_write]`, `calls: file_write`, `arguments: {file_write: milk}`} {
		t.Run(expect, func(t *testing.T) {
			t.Parallel()
			report := play(t, "", `steps: [{say: Write, expect: {`+expect+`}}]`, writesMilk)
			require.False(t, report.Passed)
			assert.Contains(t, report.Cases[0].Causes[0], "there is no tool file_write: did you mean files_write?")
			assert.Zero(t, report.ModelCalls)
		})
	}
	report := play(t, "", `steps: [{say: Write, expect: {no_calls: [shell_run]}}]`, writesMilk)
	assert.True(t, report.Passed, "a case may forbid a tool that is off here")
}

func TestTheOperatorsAccessRulesHoldAndAnAdminPresses(t *testing.T) {
	t.Parallel()
	const settings = "access: {cap_files: {approve: [files_write]}}"
	const asks = "steps:\n- {as: ann, say: Write, expect: {no_files: [n.md]}}\n"
	report := play(t, settings, asks+"- {as: admin, press: Allow, expect: {calls: files_write, files: {n.md: milk}, answer: wrote}}", writesMilk)
	assert.True(t, report.Passed, "%+v", report)
	report = play(t, settings, asks, writesMilk)
	assert.Contains(t, report.Cases[0].Causes[0], "the bot waits for a press")
}

func TestRepeatsGiveRatesAndACapStopsTheSuite(t *testing.T) {
	t.Parallel()
	cases := casesOf(t, "\uFEFFname: a\r\nsteps: [{say: Hi, replies: [{say: Free}]}, {say: Hi, expect: {answer: hello}}]\r\n---\r\nname: b\r\nsteps: [{say: Hi, expect: {answer: milk}}]\r\n")
	suite := suiteOf(t, loadConfig(t, t.TempDir(), ""), scriptOf(t, "[{say: Hello}, {say: Bye}, "+writesMilk[1:]), cases...)
	suite.Repeat, suite.MaxCost = 2, agent.MoneyOf(0.03)
	report := suite.Play(t.Context())
	require.Len(t, report.Cases, 2)
	assert.Equal(t, eval.Result{
		Name: "a", Model: "test", Runs: 2, Passes: 1, Rate: 0.5, Causes: []string{`step 2: the answer lacks /hello/: "Bye". Calls: none`},
		Spending: eval.Spending{ModelCalls: 2, Input: 200, Output: 20, Cost: new(agent.MoneyOf(0.02))},
	}, report.Cases[0])
	assert.Equal(t, "the cap on spending was reached (--max-cost 0.03)", report.Stopped)
	assert.EqualValues(t, 3, report.ModelCalls, "it stops in the middle of a turn")
}

// toolless is a model without a price, whose provider refuses any request that has tools.
type toolless struct{}

func (toolless) Complete(_ context.Context, request agent.Request, _ func(string)) (agent.Reply, error) {
	if len(request.Tools) > 0 {
		return agent.Reply{}, &agent.ModelError{Kind: agent.FailureRejected, Cause: errors.New("it does not support tools")}
	}
	reply := eval.AsModelReply(eval.Reply{Say: "Hello"})
	reply.Usage.Input = 100
	return reply, nil
}

func TestARefusalIsNamedAndAModelWithoutAPriceDoesNotRunPastACapOnCost(t *testing.T) {
	t.Parallel()
	suite := suiteOf(t, loadConfig(t, t.TempDir(), ""), toolless{}, casesOf(t, "steps: [{say: Write, expect: {files: {n.md: milk}}}]")...)
	suite.Repeat, suite.MaxCost, suite.NeedsCost = 3, agent.MoneyOf(1), true
	report := suite.Play(t.Context())
	assert.Contains(t, report.Cases[0].Causes[0], "it does not support tools")
	assert.Equal(t, 1, report.Cases[0].Runs)
	assert.Contains(t, report.Stopped, "test has no price")
}

func TestABadFileIsRefusedWithItsCause(t *testing.T) {
	const step = "steps: [{say: Hi, expect: {answer: a}}]\n"
	for text, cause := range map[string]string{
		"# nothing":                                                       "no case",
		"steps: [{say: Hi, expect: {anser: a}}]":                          `unknown field "anser"`,
		"steps: [{say: Hi, expect: {answer: '(a'}}]":                      "missing closing )",
		"steps:\n- say: Hi\n  expect:\n    calls: a\n    answer: !milk\n": "line 5: a value that starts with ! needs quotes",
		"steps:\n- say: Hi\n  expect:\n    calls: a\n    answer: #news":   "answer has no value",
		"steps:\n- say: Hi\n  expect:\n    files:\n      a.md: #news":     "files has no value",
		"steps:\n- say: Hi\n  expect:\n    answer:\n    - a\n    - #news": "answer has no value",
		"\xff\xfe#\x00":      "no case",
		"steps: [{say: Hi}]": "an expect",
		"steps: [{say: a, press: b, expect: {answer: a}}]": "step 1: it needs either",
		"steps: [{attach: no.pdf, expect: {answer: a}}]":   "attach no.pdf",
		step + "skills: {../x: {summary: a}}":              "stays in its folder",
		step + "libraries: {a: {files: {/x: a}}}":          "stays in its folder",
		step + "name: a\n---\nname: a\n" + step:            `two cases are named "a"`,
	} {
		_, err := eval.Load(writeFile(t, filepath.Join(t.TempDir(), "case.yaml"), text))
		assert.ErrorContains(t, err, cause, text)
	}
}
