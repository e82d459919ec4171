package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent/skills"
	"skillgate/capabilities"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
)

// consoleFailure returns the error of a call that has to fail, with a JSON result and status 1.
func consoleFailure(t *testing.T, home *bottest.Home, args ...string) string {
	t.Helper()
	result := home.Run(append([]string{"cap", "call"}, args...)...)
	assert.Equal(t, 1, result.Code, "cap call %s", args)
	failure := struct {
		OK    bool
		Error string
	}{OK: true}
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &failure), result.Stderr)
	assert.False(t, failure.OK)
	assert.NotContains(t, failure.Error, home.Dir)
	return failure.Error
}

func TestTheConsoleReachesEveryToolWithNoModelOrBot(t *testing.T) {
	t.Parallel()
	home := bottest.NewHome(t)
	home.Write("skillgate.yaml", `access: {cap_files: {who: [7], sessions: ["feishu::*"], approve: true}}`)

	assert.JSONEq(t, `{"ok":true,"path":"note","bytes":2}`, home.MustRun("cap", "call", "files_write", `{"path":"note","content":"hi"}`))
	catalog := operatorJSON[skills.Catalog](t, home, "cap", "call", "list_skill")
	_, listed := catalog.Find("cap_lua_run")
	assert.True(t, listed)

	assert.Contains(t, consoleFailure(t, home, "files_read", `{"path":"note"}`, "--session", "tg::-1"), "not found")
	assert.Contains(t, consoleFailure(t, home, "files_read", `{"path":"../cli+other/note"}`), "path outside sandbox")
	assert.Contains(t, consoleFailure(t, home, "activate_skill", `{"skill_id":"nothing"}`), "skill not found")
	assert.Contains(t, consoleFailure(t, home, "files_shred"), "no such tool")
	for _, arguments := range []string{`{"path":`, `["note"]`, `{"path":7}`, `{}`, `{"path":"note"} {}`} {
		assert.Contains(t, consoleFailure(t, home, "files_read", arguments), "invalid arguments", arguments)
	}
}

func TestCapListSaysWhyAToolIsVisibleOrNot(t *testing.T) {
	t.Parallel()
	home := bottest.NewHome(t)
	home.MustRun("cap", "call", "activate_skill", `{"skill_id":"cap_files"}`, "--session", "tg::-1")

	assert.Regexp(t, `files_read +cap_files +yes`, home.MustRun("cap", "list", "--session", "tg::-1"))
	tools := operatorJSON[[]capabilities.ToolStatus](t, home, "cap", "list", "--session", "tg::-2", "--json")
	for name, why := range map[string]string{"files_read": "cap_files", "list_skill": "console"} {
		tool := tools[slices.IndexFunc(tools, func(tool capabilities.ToolStatus) bool { return tool.Name == name })]
		assert.False(t, tool.Visible)
		assert.Contains(t, tool.Why.En, why)
	}
}

func TestServeSeesTheConsoleAtItsNextModelCall(t *testing.T) {
	t.Parallel()
	changed := make(chan struct{})
	b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
		select {
		case <-changed:
		case <-request.Context.Done():
		}
		return bottest.Obedient(request)
	}, bottest.Extra{}).Up()
	b.Post(b.Private(b.Admin, "call list_skill {}"))
	bottest.Await(t, b.Model, "the first call", func() bool { return len(b.Model.Requests()) == 1 })

	b.MustRun("cap", "call", "activate_skill", `{"skill_id":"cap_files"}`, "--session", b.Session(b.Admin))
	close(changed)
	b.Expect(b.Admin, "only for the operator's console")
	assert.NotContains(t, b.Model.Requests()[0].Tools, "files_read")
	assert.Contains(t, b.Model.Requests()[1].Tools, "files_read")
}

func TestServeFindsWhatTheConsoleQueued(t *testing.T) {
	t.Parallel()
	b := operatorBot(t, bottest.Extra{Sections: "scheduler: {min_interval: 1s}"}).Up()
	call := func(tool, arguments string) {
		b.MustRun("cap", "call", tool, arguments, "--session", b.Session(b.Admin))
	}

	call("files_write", `{"path":"report.txt","content":"figures"}`)
	call("files_send", `{"path":"report.txt","caption":"the report"}`)
	sent := b.Expect(b.Admin, "the report")
	require.NotNil(t, sent.File)
	assert.Equal(t, "figures", string(sent.File.Content))

	call("scheduler_add", `{"prompt":"wake up","every":"1s"}`)
	b.Expect(b.Admin, "echo: wake up")
}

func TestAGuardHoldsAgainstTheConsole(t *testing.T) {
	t.Parallel()
	b := operatorBot(t, bottest.Extra{}).Up()
	b.Ask(b.Private(b.Admin, `call activate_skill {"skill_id":"cap_lua_run"}
		call lua_write_script {"path":"w.lua","content":"sleep(600000)"}
		call lua_run_script_async {"path":"w.lua"}`), "running")
	session := "--session=" + b.Session(b.Admin)

	assert.Equal(t, "deactivate blocked by skill guard", consoleFailure(t, b.Home, "deactivate_skill", `{"skill_id":"all"}`, session))
	b.MustRun("cap", "call", "lua_stop_all_async_jobs", session)
	assert.Contains(t, b.MustRun("cap", "call", "deactivate_skill", `{"skill_id":"all"}`, session), `"active_skill_ids":[]`)
}

func TestRelativePathsStartAtTheConfigsFolder(t *testing.T) {
	t.Parallel()
	home := bottest.NewHome(t)
	home.Write("skillgate.yaml", "this one is not read")
	home.Write("etc/bot.yaml", "data_dir: state\nfiles: {dir: '../boxes/{session}'}")

	home.MustRun("cap", "call", "files_write", `{"path":"note","content":"hi"}`, "--config", "etc/bot.yaml")
	assert.Equal(t, "hi", home.Read("boxes/cli+default/note"))
	assert.FileExists(t, home.Dir+"/etc/state/store/skillgate.db")
	assert.Contains(t, home.MustRun("sessions", "--config=etc/bot.yaml", "list"), "cli::default")
	assert.Contains(t, operatorRefused(t, home, "audit", "--config", "missing.yaml"), "missing.yaml")
	assert.Regexp(t, `^skillgate \S+\n$`, home.MustRun("--version"))
}

func TestNoRootReachesTheBotsOwnFiles(t *testing.T) {
	t.Parallel()
	for _, root := range []string{"~", "/"} {
		home := bottest.NewHome(t)
		home.Env = []string{"HOME=" + home.Dir}
		config := "files: {dir: '" + root + "'}\nllm:\n  api_key: ${file:key.txt}\n"
		home.Write("skillgate.yaml", config)
		home.Write(".env", "NAME=value")
		home.Write("key.txt", "sk-in-a-file")
		home.Write("data/skills/guide.md", "words")
		home.Write("plain.txt", "anyone's")
		require.NoError(t, os.Symlink(".env", home.Dir+"/link"))
		at := func(name, more string) string { return `{"path":"` + filepath.Join(home.Dir, name) + `"` + more + `}` }

		allowed := home.Run("cap", "call", "files_read", at("plain.txt", ""))
		assert.Contains(t, allowed.Stdout, "anyone's")
		assert.Contains(t, allowed.Stderr, "level=WARN")
		for _, name := range []string{"skillgate.yaml", ".env", "link", "key.txt", "data/store/skillgate.db", "data/skills/guide.md"} {
			assert.Contains(t, consoleFailure(t, home, "files_read", at(name, "")), "path is protected", name)
		}
		for _, name := range []string{"skillgate.yaml", "data/store/new", "data/skills/new/SKILL.md"} {
			assert.Contains(t, consoleFailure(t, home, "files_write", at(name, `,"content":"x"`)), "path is protected", name)
		}
		assert.Equal(t, config, home.Read("skillgate.yaml"))
		assert.Contains(t, home.MustRun("cap", "call", "files_read", `{"path":"@skills/guide.md"}`), "words")
	}
}
