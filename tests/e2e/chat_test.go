package e2e

import (
	"fmt"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/storetest"
)

const (
	chatApprovals = "skills: {always_active: [cap_files]}\naccess: {cap_files: {approve: [files_write]}}\n"
	chatWrite     = `call files_write {"path":"a.txt","content":"x"}`
)

// chatHome has a model and no bot.
func chatHome(t *testing.T, answer func(fakemodel.Request) fakemodel.Reply, sections string) (*bottest.Home, *fakemodel.Server) {
	t.Parallel()
	model, home := fakemodel.Start(answer), bottest.NewHome(t)
	t.Cleanup(func() {
		assert.Empty(t, model.Violations())
		model.Close()
	})
	home.Write("skillgate.yaml", fmt.Sprintf("llm: {base_url: %q, model: m, retries: 0}\n%s", model.URL, sections))
	return home, model
}

// chatModel obeys, but fails on "fail" and never answers the first "hang".
func chatModel() func(fakemodel.Request) fakemodel.Reply {
	var hung atomic.Bool
	return func(request fakemodel.Request) fakemodel.Reply {
		switch said := bottest.Said(request); {
		case said == "fail":
			return fakemodel.Error(500, "server_error", "down")
		case said == "hang" && !hung.Swap(true):
			<-request.Context.Done()
		}
		return bottest.Obedient(request)
	}
}

func chatAwaitRequest(t *testing.T, model *fakemodel.Server) {
	bottest.Await(t, model, "a request", func() bool { return len(model.Requests()) > 0 })
}

func TestChatAnswersOneMessageAndKeepsEachSessionsHistory(t *testing.T) {
	home, model := chatHome(t, chatModel(), "")

	assert.Equal(t, bottest.Result{Stdout: "echo: **hello** there\n"}, home.Pipe("unread\n", "chat", "**hello**", "there"))
	home.MustRun("chat", "again")
	home.MustRun("chat", "--session", "cli::other", "elsewhere")
	assert.Len(t, model.Requests()[1].Messages, 3)
	assert.Len(t, model.Requests()[2].Messages, 1)

	failure := home.Run("chat", "fail")
	assert.Equal(t, 1, failure.Code)
	assert.Empty(t, failure.Stdout)
	assert.Contains(t, failure.Stderr, "The model is unavailable")
}

func TestChatRefusesWhatItCannotRun(t *testing.T) {
	home, model := chatHome(t, chatModel(), "")
	for want, result := range map[string]bottest.Result{
		"only cli:: sessions":  home.Run("chat", "--session", "tg::42", "hi"),
		"such as cli::notes":   home.Run("chat", "--session", "notes", "hi"),
		"the message is empty": home.Run("chat", " "),
		"longer than 1 MiB":    home.Pipe(strings.Repeat("x", 1<<20+1), "chat"),
		"OPENAI_MODEL":         bottest.NewHome(t).Run("chat", "hi"),
	} {
		assert.Equal(t, 1, result.Code, want)
		assert.Contains(t, result.Stderr, want)
	}
	assert.Empty(t, model.Requests())
}

func TestChatTakesAPipeLineByLine(t *testing.T) {
	home, _ := chatHome(t, chatModel(), "")

	result := home.Pipe("\uFEFFone\r\n\r\nfail\n/new\n/etc is \x1b[31mred\u009b\x07\n/skills on cap_files", "chat")
	assert.Equal(t, 1, result.Code, "one message had no answer")
	assert.True(t, strings.HasPrefix(result.Stdout, "echo: one\nStarted a new conversation. The history stays searchable; /forget erases it.\necho: /etc is \uFFFD[31mred\uFFFD\uFFFD\nSkills in"), result.Stdout)
	assert.Contains(t, result.Stdout, "✅ cap_files")
	assert.NotContains(t, result.Stdout, `\`)
	assert.Equal(t, bottest.Result{}, home.Run("chat"), "no input is no work")
}

func TestChatInAPipeAllowsOnlyWhatTheNextLineApproves(t *testing.T) {
	home, _ := chatHome(t, chatModel(), chatApprovals)
	for _, c := range []struct{ rest, want string }{
		{"", `^done: .*denied.*\n$`},
		{"/deny\n", `^done: .*denied.*\n$`},
		{"/approve 999\n", `^done: .*denied.*\n$`},
		{"yes\n", `^done: .*denied.*\necho: yes\n$`},
		{"/approve\nnext\n", `^done: .*"ok":true.*\necho: next\n$`},
	} {
		result := home.Pipe(chatWrite+"\n"+c.rest, "chat")
		assert.Regexp(t, c.want, result.Stdout, c.rest)
		assert.Contains(t, result.Stderr, "Approval needed: files_write")
		assert.Zero(t, result.Code)
	}
	assert.Contains(t, home.MustRun("chat", chatWrite), "denied")
	assert.Contains(t, home.Pipe("/approve", "chat", chatWrite).Stdout, `"ok":true`)
}

func TestChatHasASessionToItselfAndFinishesWhatACrashLeft(t *testing.T) {
	for name, sections := range map[string]func(*testing.T) string{
		"sqlite":   func(*testing.T) string { return "" },
		"postgres": func(t *testing.T) string { return fmt.Sprintf("store: {postgres_url: %q}", storetest.PostgresURL(t)) },
	} {
		t.Run(name, func(t *testing.T) {
			home, model := chatHome(t, chatModel(), sections(t))
			first := home.Start(home.Command(t.Context(), "chat", "hang"))
			chatAwaitRequest(t, model)

			second := home.Run("chat", "hi")
			assert.Equal(t, 1, second.Code)
			assert.Contains(t, second.Stderr, "another skillgate chat has cli::default open")
			assert.Equal(t, "echo: hi\n", home.MustRun("chat", "--session", "cli::other", "hi"))

			first.Crash()
			next := home.Run("chat", "new question")
			assert.Equal(t, "echo: new question\n", next.Stdout)
			assert.Contains(t, next.Stderr, "echo: hang")
		})
	}
}

func TestChatDeniesAnApprovalThatAnEarlierRunLeftOpen(t *testing.T) {
	home, _ := chatHome(t, chatModel(), chatApprovals)
	command := home.Command(t.Context(), "chat", chatWrite)
	_, err := command.StdinPipe()
	require.NoError(t, err)
	first := home.Start(command)
	first.AwaitLog("Approval needed")
	first.Crash()

	next := home.Pipe("/approve\nhello\n", "chat")
	assert.Regexp(t, `^No such request.*\necho: hello\n$`, next.Stdout)
	assert.Contains(t, next.Stderr, "an admin denied this call")
}

func TestChatStopsTheTurnOnAnInterrupt(t *testing.T) {
	home, model := chatHome(t, chatModel(), "")
	first := home.Start(home.Command(t.Context(), "chat", "hang"))
	chatAwaitRequest(t, model)
	first.Send(os.Interrupt)
	first.AwaitLog("Stopped")
	<-first.Exited

	assert.Equal(t, bottest.Result{Stdout: "echo: next\n"}, home.Run("chat", "next"))
}

func TestChatWorksWhileServeRuns(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{}).Up()
	assert.Equal(t, "echo: here\n", b.MustRun("chat", "here"))
	b.Ask(b.Private(b.Admin, "there"), "echo: there")
	assert.Len(t, b.Model.Requests(), 2)
}

func TestChatOnATerminalStreamsEditsAndStops(t *testing.T) {
	pieces, obey := make(chan string), chatModel()
	home, model := chatHome(t, func(request fakemodel.Request) fakemodel.Reply {
		if bottest.Said(request) == "stream" {
			return fakemodel.Reply{Text: "first \x1b]0;title\x07 ", Pieces: pieces}
		}
		return obey(request)
	}, "")
	chat := home.OnTerminal("chat")
	chat.Expect("> ")

	chat.Type("stream\r")
	chat.Expect("first")
	pieces <- "second"
	close(pieces)
	chat.Expect("second\r\n")

	chat.Type("junk\x03你好x\x7f\x01>\r")
	chat.Expect("echo: >你好\r\n")
	chat.Type("\x1b[A!\r")
	chat.Expect("echo: >你好!\r\n")
	chat.Type("a \x1b[200~b\rc\x1b[201~\r")
	chat.Expect("echo: a b\r\nc\r\n")
	chat.Type(`call activate_skill {"skill_id":"cap_files"}` + "\r")
	chat.Expect(`* activate_skill {"skill_id":"cap_files"}`)

	chat.Type("hang\r")
	bottest.Await(t, model, "the request that hangs", func() bool { return len(model.Requests()) == 7 })
	chat.Type("\x03")
	chat.Expect("Stopped.")
	chat.Expect("> ")
	chat.Type("\x03")
	assert.Zero(t, chat.Wait())
	assert.Equal(t, 1, strings.Count(chat.Log(), "first"))
	assert.NotContains(t, chat.Log(), "\x1b]")
}

func TestChatOnATerminalAsksForApproval(t *testing.T) {
	home, _ := chatHome(t, chatModel(), chatApprovals)
	chat := home.OnTerminal("chat")
	chat.Expect("> ")

	chat.Type(chatWrite + "\ry\r")
	chat.Expect("Allow? [y/n] ")
	chat.Type("what\rn\r")
	chat.Expect("an admin denied")
	chat.Expect("echo: y") // typed ahead, it was a message and no approval

	chat.Type(chatWrite + "\r")
	chat.Expect("Allow? [y/n] ")
	chat.Type("y\r")
	chat.Expect("done: `` {\"ok\":true")
	chat.Type("\x04")
	assert.Zero(t, chat.Wait())
}

func TestChatOnATerminalGoesOnWhenAnApprovalExpires(t *testing.T) {
	home, _ := chatHome(t, chatModel(), chatApprovals+"agent: {approval_timeout: 300ms}")
	chat := home.OnTerminal("chat", chatWrite)
	chat.Expect("done: `` {\"ok\":false")
	assert.Zero(t, chat.Wait())
}

func TestChatOnATerminalShowsRemindersAndReportsAboveThePrompt(t *testing.T) {
	home, _ := chatHome(t, chatModel(), "skills: {always_active: [cap_lua_run]}\nscheduler: {min_interval: 1s}")
	home.MustRun("cap", "call", "lua_write_script", `{"path":"job.lua","content":"print('job' .. ' output')"}`)
	chat := home.OnTerminal("chat")
	chat.Expect("> ")
	chat.Type(`call lua_run_script_async {"path":"job.lua"}` + "\rhalf")
	chat.Expect("job output")

	home.MustRun("cap", "call", "scheduler_add", `{"prompt":"water the plants","every":"1s"}`)
	chat.Expect("echo: water the plants")
	chat.Expect("> half")
}
