package e2e

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemcp"
	"skillgate/internal/testkit/fake/fakemodel"
)

// reloadAfter makes a change, and waits for the reload that follows it.
func reloadAfter(b *bottest.Bot, change func()) {
	const done = `msg="config reloaded"`
	before := strings.Count(b.Process.Log(), done)
	change()
	b.Process.AwaitLog(fmt.Sprintf(`(?s)(%s.*){%d}`, done, before+1))
}

// reloadUnseen replaces the config by one of the same size and time, which only a signal can reveal.
func reloadUnseen(t *testing.T, b *bottest.Bot, config string) {
	path := b.Dir + "/skillgate.yaml"
	former, err := os.Stat(path)
	require.NoError(t, err)
	b.Write("next.yaml", fmt.Sprintf("%-*s", former.Size(), config))
	require.NoError(t, os.Chtimes(b.Dir+"/next.yaml", former.ModTime(), former.ModTime()))
	require.NoError(t, os.Rename(b.Dir+"/next.yaml", path))
}

func TestAReloadAppliesFromTheNextTurn(t *testing.T) {
	t.Parallel()
	for _, trigger := range []string{"SIGHUP", "file"} {
		t.Run(trigger, func(t *testing.T) {
			t.Parallel()
			b, tickets := operatorBot(t, bottest.Extra{}), fakemcp.Start(t, fakemcp.Options{Tools: 1})
			first := b.Read("skillgate.yaml")
			b.Write("skillgate.yaml", fmt.Sprintf("%-4000s", first))
			b.Up()
			apply := func(config string) {
				reloadAfter(b, func() {
					if trigger == "file" {
						b.Write("skillgate.yaml", config)
						return
					}
					reloadUnseen(t, b, config)
					b.Process.Send(syscall.SIGHUP)
				})
			}
			const useTickets = `call activate_skill {"skill_id":"mcp_tickets"}` + "\n" + `call tickets_tool_001 {"text":"hi"}`
			b.Ask(b.Private(b.Stranger, "hello"), "This bot is private")
			b.Ask(b.Private(b.Member, operatorOpenFiles+"call files_ls {}"), "entries")

			b.Write("data/skills/tone/SKILL.md", "---\nname: tone\ndescription: Manners\n---\nAlways be brief.")
			apply(strings.NewReplacer("model: test-model", "model: next-model", `allow: [`, `allow: [`+b.Stranger+`, `).Replace(first) +
				"access: {cap_files: {who: admins}}\nskills: {always_active: [tone]}\nlog: {level: debug}\n" +
				"mcp: {tickets: {description: Tickets, url: '" + tickets.URL + "'}}\n")
			b.Ask(b.Private(b.Stranger, "hello"), "echo: hello")
			requests := b.Model.Requests()
			assert.Equal(t, "next-model", requests[len(requests)-1].Model)
			assert.Contains(t, requests[len(requests)-1].System, "Always be brief.")
			b.Ask(b.Private(b.Member, "call files_ls {}"), "files_ls was not called")
			b.Ask(b.Private(b.Admin, useTickets), "tool_001: hi")
			b.Process.AwaitLog(`level=DEBUG`)

			apply(first)
			b.Ask(b.Private(b.Admin, useTickets), "skill not found")
			apply(first + "budget: {user_daily_tokens: 1}\n")
			b.Ask(b.Private(b.Admin, "more"), "daily token budget")
			assert.NotContains(t, b.Process.Log(), "need a restart")
		})
	}
}

func TestABadFileOrARestartKeyChangesNothingAndIsLogged(t *testing.T) {
	t.Parallel()
	b := operatorBot(t, bottest.Extra{}).Up()
	good := strings.Replace(b.Read("skillgate.yaml"), "model: test-model", "model: next-model", 1)
	model := func() string {
		b.Ask(b.Private(b.Admin, "hello"), "echo: hello")
		requests := b.Model.Requests()
		return requests[len(requests)-1].Model
	}
	for config, why := range map[string]string{
		"budgets: {}\n" + good:                       `skillgate.yaml:1: .*did you mean budget`,
		"access: {cap_file: {who: admins}}\n" + good: `skillgate.yaml:1: .*did you mean cap_files`,
		"": `no chat platform`,
	} {
		b.Write("skillgate.yaml", config)
		b.Process.AwaitLog(`level=ERROR msg="config not reloaded; the last good one stays".*` + why)
		assert.Equal(t, "test-model", model())
	}

	reloadAfter(b, func() { b.Write("skillgate.yaml", good+"data_dir: elsewhere\nlua: {max_jobs: 2}\n") })
	assert.Contains(t, b.Process.Log(), `msg="these changes need a restart" keys="data_dir, files.dir, skills.dir, lua.max_jobs"`)
	assert.Equal(t, "next-model", model())
	assert.NoDirExists(t, b.Dir+"/elsewhere")
}

func TestAChangeToDotEnvIsReloaded(t *testing.T) {
	t.Parallel()
	b := operatorBot(t, bottest.Extra{Allow: []string{"${GUEST}"}})
	b.Write(".env", "GUEST=1\n")
	reloadAfter(b.Up(), func() { b.Write(".env", "GUEST="+b.Stranger+"\n") })
	b.Ask(b.Private(b.Stranger, "hello"), "echo: hello")
}

func TestCoolDownsOutliveAReloadThatLeavesTheModelAlone(t *testing.T) {
	t.Parallel()
	const llm = "retries: 0\nfallbacks: [{model: spare}]\ncooldown: "
	b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
		if request.Model == "test-model" {
			return fakemodel.Error(503, "", "down")
		}
		return bottest.Obedient(request)
	}, bottest.Extra{LLM: llm + "1h"}).Up()
	asked := func() (models []string) {
		before := len(b.Model.Requests())
		b.Ask(b.Private(b.Admin, "hello"), "echo: hello")
		for _, request := range b.Model.Requests()[before:] {
			models = append(models, request.Model)
		}
		return models
	}
	assert.Equal(t, []string{"test-model", "test-model", "spare"}, asked(), "the barest request fails too")

	reloadAfter(b, func() { b.Configure(bottest.Extra{LLM: llm + "1h", Sections: "agent: {instructions: Be kind.}"}) })
	assert.Equal(t, []string{"spare"}, asked())
	assert.Contains(t, b.Model.Requests()[3].System, "Be kind.")

	reloadAfter(b, func() { b.Configure(bottest.Extra{LLM: llm + "2h"}) })
	assert.Equal(t, []string{"test-model", "test-model", "spare"}, asked())
}

func TestASecretFileNamedInAReloadIsKeptFromTheSandbox(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{Sections: "files: {dir: .}"}).Up()
	b.Write("model.key", bottest.APIKey)
	reloadAfter(b, func() {
		b.Write("skillgate.yaml", strings.Replace(b.Read("skillgate.yaml"), bottest.APIKey, "${file:model.key}", 1))
	})
	b.Ask(b.Private(b.Member, operatorOpenFiles+`call files_read {"path":"model.key"}`), "path is protected")
}

func TestASecretFileThatComesAfterTheConfigIsNoticed(t *testing.T) {
	t.Parallel()
	b := operatorBot(t, bottest.Extra{})
	b.Up()
	b.Write("skillgate.yaml", strings.Replace(b.Read("skillgate.yaml"), bottest.APIKey, "${file:late.key}", 1))
	b.Process.AwaitLog(`config not reloaded.*late.key`)
	reloadAfter(b, func() { b.Write("late.key", bottest.APIKey) })
}
