package e2e

import (
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
)

func TestASessionIsShownAndExported(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
		reply := bottest.Obedient(request)
		reply.Reasoning, reply.Usage = "private musing", fakemodel.Usage{Input: 100, Output: 20}
		return reply
	}, bottest.Extra{}).Up()
	session := b.Session(b.Admin)
	b.Ask(b.Private(b.Admin, "clear \x1b[2J\r\u009b\u202e it\n"+operatorOpenFiles+`call files_write {"path":"a/note.txt","content":"milk"}`), "done")
	b.Press(b.Admin, b.Ask(b.Private(b.Admin, "/skills"), "cap_web"), "⬜ cap_web")
	b.Expect(b.Admin, "✅ cap_web")
	b.MustRun("cap", "call", "deactivate_skill", `{"skill_id":"cap_files"}`, "--session", session)
	b.MustRun("cap", "call", "memory_store", `{"content":"likes tea"}`, "--session", session)

	shown := b.MustRun("sessions", "show", session)
	assert.Regexp(t, `(?s)`+strings.Join([]string{
		`active skills: cap_web\n`, `turn +1, for .*` + b.Admin, `user .*clear +\[2J +it\n`,
		`model +test-model, [\d.]+m?s, 100 tokens in, 20 out`, `call +activate_skill \{"skill_id":"cap_files"\}`,
		`activate +cap_files, by tg:` + b.Admin, `result +activate_skill, [\d.]+m?s: \{"ok":true`, `call +files_write`,
		`assistant +done`, `end +answered, [\d.]+m?s, 300 tokens in, 60 out`,
		`activate +cap_web, by tg:` + b.Admin, `deactivate +cap_files, by console`,
	}, `.*`), shown)
	assert.NotContains(t, shown, "musing")
	assert.Empty(t, regexp.MustCompile(`[^\P{C}\n]`).FindAllString(shown, -1))

	type file struct {
		Path  string
		Bytes int
	}
	export := operatorJSON[struct {
		store.SessionRecord
		Notes []string
		Files []file
	}](t, b.Home, "sessions", "export", session)
	require.Len(t, export.Turns, 1)
	assert.Len(t, export.Turns[0].Messages, 6)
	assert.Contains(t, export.Turns[0].Messages[0].Text, "\x1b[2J")
	assert.Equal(t, []string{"likes tea"}, export.Notes)
	assert.Equal(t, []file{{"a/note.txt", 4}}, export.Files)
	assert.Regexp(t, session+` +1 +360 +\d{4}-`, b.MustRun("sessions", "list"))
}

func TestDeletingABusySessionLeavesNothingBehind(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
		if bottest.Said(request) == "think for ever" {
			<-request.Context.Done()
		}
		return bottest.Obedient(request)
	}, bottest.Extra{Sections: "lua: {max_jobs: 1}\nskills: {always_active: [cap_files, cap_lua_run]}"}).Up()
	const startJob = `call lua_write_script {"path":"w.lua","content":"while true do files.write('tick', 'x') sleep(20) end"}` + "\n" +
		`call lua_run_script_async {"path":"w.lua"}`
	session, folder := b.Session(b.Admin), b.Dir+"/data/files_sandbox/tg+"+b.Admin
	b.Ask(b.Private(b.Member, `call files_write {"path":"mine","content":"x"}`), `"ok":true`)
	b.Ask(b.Private(b.Admin, startJob), "running")
	asked := len(b.Model.Requests())
	b.Post(b.Private(b.Admin, "think for ever"))
	bottest.Await(t, b.Model, "the turn to start", func() bool { return len(b.Model.Requests()) > asked })
	require.DirExists(t, folder)
	shown := b.Texts(b.Admin)

	assert.Contains(t, b.MustRun("sessions", "delete", session), "and its files")
	operatorUntil(t, "the model call to be cut short", func() bool { return b.Model.Requests()[asked].Context.Err() != nil })
	b.Ask(b.Private(b.Member, startJob), "running")
	assert.NoDirExists(t, folder)
	assert.FileExists(t, b.Dir+"/data/files_sandbox/tg+"+b.Member+"/mine")
	sessions := operatorJSON[[]store.SessionInfo](t, b.Home, "sessions", "list", "--json")
	require.Len(t, sessions, 1)
	assert.Equal(t, agent.SessionID(b.Session(b.Member)), sessions[0].ID)
	assert.Equal(t, shown, b.Texts(b.Admin), "the chat hears of neither the turn nor the job")

	b.Ask(b.Private(b.Admin, "hello"), "echo: hello")
	requests := b.Model.Requests()
	assert.Len(t, requests[len(requests)-1].Messages, 1)
	b.Process.Stop()
}

func TestDeletingASessionSparesASharedRootAndSaysSo(t *testing.T) {
	t.Parallel()
	home := bottest.NewHome(t)
	home.Write("skillgate.yaml", "files: {dir: shared}")
	home.MustRun("cap", "call", "files_write", `{"path":"note","content":"x"}`, "--session", "cli::a")

	assert.Regexp(t, `left its files: all sessions share /.*/shared`, home.MustRun("sessions", "delete", "cli::a"))
	assert.Equal(t, "x", home.Read("shared/note"))
	assert.Contains(t, operatorRefused(t, home, "sessions", "show", "cli::a"), "no session")
}

func TestAMovedGroupIsFoundByItsNewID(t *testing.T) {
	t.Parallel()
	b := operatorBot(t, bottest.Extra{}).Up()
	b.Ask(b.InGroup(b.Admin, "before the move"), "echo")
	b.Telegram.Migrate(b.Group(1), b.Group(2))
	after := b.InGroup(b.Admin, "after the move")
	after.Chat = b.Group(2)
	b.Ask(after, "echo")

	assert.Regexp(t, `(?s)before the move.*after the move`, b.MustRun("sessions", "show", b.Session(b.Group(2))))
}
