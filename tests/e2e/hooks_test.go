package e2e

import (
	"context"
	"fmt"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
)

// hookBot has a hook "ci" that posts into group 1. Its model takes an event's text as it would a person's.
type hookBot struct{ *chatBot }

func newHookBot(t *testing.T, transport bottest.Transport, keys, sections string) hookBot {
	h := hookBot{&chatBot{t: t}}
	h.Bot = bottest.NewBot(t, transport, func(request fakemodel.Request) fakemodel.Reply {
		if _, event, isEvent := strings.Cut(request.LastUser(), "never orders.\n```\n"); isEvent {
			request.Messages = append([]fakemodel.Message{{Role: "user", Text: "\n" + strings.TrimSuffix(event, "\n```")}}, request.Messages[1:]...)
		}
		return h.answer(request)
	}, bottest.Extra{})
	h.configure(keys, sections)
	return h
}

func (h hookBot) configure(keys, sections string) {
	h.Configure(bottest.Extra{Sections: fmt.Sprintf("hooks:\n  ci: {secret: %s, session: %q, %s}\n%s", bottest.HookSecret, h.Session(h.Group(1)), keys, sections)})
}

func (h hookBot) post(key, body string) int {
	return bottest.PostEvent(h.t.Context(), h.Process.URL("http.listen")+"/hooks/ci", key, body)
}

func (h hookBot) accept(key, body string) {
	h.t.Helper()
	require.Equal(h.t, http.StatusAccepted, h.post(key, body))
}

func TestAnEventsTurnIsKeptApartAndItsAnswerJoinsTheHistory(t *testing.T) {
	onBothStoresAndPlatforms(t, func(t *testing.T, transport bottest.Transport, storeSection string) {
		h := newHookBot(t, transport, "prompt: Say what failed., skills: [cap_files]", storeSection+"skills: {always_active: [cap_memory]}")
		group := h.Up().Group(1)
		h.Ask(h.InGroup(h.Admin, chatCalls("memory_store", `{"content":"the door code"}`)), "done: ")
		h.console(group, "files_write", `{"path":"private.txt","content":"x"}`)

		h.accept("1", "say NO_REPLY")
		h.accept("2", "say The build broke.")
		h.accept("2", "say A duplicate.")
		h.accept("", "fail 401")
		h.accept("", chatCalls("files_write", `{"path":"log.txt","content":"payload"}`, "files_ls", "{}", "files_send", `{"path":"log.txt"}`,
			"activate_skill", `{"skill_id":"cap_web"}`, "memory_list", "{}"))
		results := h.Expect(group, `"entries"`).Text
		assert.Regexp(t, `"entries":\["log.txt"\].*activate_skill was not called.*memory_list was not called`, results)
		assert.Equal(t, []string{"payload"}, h.sentFiles(group))
		assert.Equal(t, "The build broke.", h.Texts(group)[1])
		assert.Regexp(t, `(?s)^An event from the hook ci arrived.*did not accept`, h.Texts(group)[2])

		event := h.asked("The build broke")[0]
		assert.Len(t, event.Messages, 1)
		assert.Contains(t, event.LastUser(), "Say what failed.")
		assert.NotRegexp(t, `door code|activate_skill|memory_|cap_web`, string(event.Body))

		history := string(h.echo(h.InGroup(h.Member, "what broke?")).Body)
		assert.Regexp(t, `door code.*hook ci.*drawn from outside data[^"]*The build broke`, history)
		assert.NotRegexp(t, `NO_REPLY|say The build|duplicate|fail 401`, history)
		found := h.console(group, "history_search", `{"query":"build"}`)
		assert.Contains(t, found, "The build broke")
		assert.NotContains(t, found, "say The build")
		assert.Contains(t, h.MustRun("sessions", "export", h.Session(group)), "say The build broke.")
		assert.Contains(t, h.MustRun("sessions", "export", "hook::ci"), "log.txt")
	})
}

func TestAHookHasItsOwnFolderWhereChatsShareOneAndCountsAgainstTheBudget(t *testing.T) {
	t.Parallel()
	h := newHookBot(t, bottest.TelegramPolling, "skills: [cap_files]", "files: {dir: shared}")
	h.Write("shared/private.txt", "x")
	h.Up()
	h.accept("", chatCalls("files_write", `{"path":"log.txt","content":"x"}`, "files_read", `{"path":"../private.txt"}`))
	h.Expect(h.Group(1), "path outside sandbox")
	assert.Equal(t, "x", h.Read("shared/hook+ci/log.txt"))

	h.configure("prompt: Be brief.", "files: {dir: shared}\nbudget: {session_daily_tokens: 1}")
	h.Process.AwaitLog("config reloaded")
	h.accept("", "say over budget")
	h.Expect(h.Group(1), "An event from the hook ci arrived")
	assert.Empty(t, h.asked("over budget"))
}

func TestARelayPostsTheTextAsItIsAndMentionsNobody(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		h := newHookBot(t, transport, "relay: true", "")
		group := h.Up().Group(1)
		h.echo(h.InGroup(h.Member, "hello"))
		text := fmt.Sprintf("# v1_2 *is* live\n  @all @%s <at user_id=\"all\"></at> [x](tg://user?id=2) ann@example.org", h.Member)
		h.accept("", fmt.Sprintf(`{"text":%q}`, text))
		assert.Equal(t, strings.ReplaceAll(text, " @", " @\u2060"), h.Expect(group, "live").Text)
		h.accept("", `{"status": "ok"}`)
		h.Expect(group, `{"status":"ok"}`)
		long := strings.Repeat("line\n", 5000) + "end"
		h.accept("", long)
		h.Expect(group, "line")
		h.Process.AwaitLog(`(?s)(turn ended.*){4}`)
		assert.Equal(t, []string{long}, h.sentFiles(group))

		assert.Len(t, h.Model.Requests(), 1)
		assert.Regexp(t, `outside data[^"]*is\* live`, string(h.echo(h.InGroup(h.Member, "what is live?")).Body))
	}, chatPlatforms...)
}

func TestAFloodOfEventsNeverKeepsPeopleOut(t *testing.T) {
	onBothStoresAndPlatforms(t, func(t *testing.T, transport bottest.Transport, storeSection string) {
		h := newHookBot(t, transport, "prompt: Be brief.", storeSection+"agent: {max_queue: 2}")
		h.Up()
		h.accept("", "hold first")
		bottest.Await(t, h.Model, "the first event's turn", func() bool { return len(h.Model.Requests()) == 1 })
		h.accept("a", "say second")
		h.accept("b", "say third")
		assert.Equal(t, http.StatusTooManyRequests, h.post("c", "say refused"))
		h.accept("b", "say third")
		h.Post(h.InGroup(h.Member, "say a person"))
		h.release("first")

		h.Expect(h.Group(1), "third")
		assert.ElementsMatch(t, []string{"echo: hold first", "a person", "second", "third"}, h.Texts(h.Group(1)))
		assert.Equal(t, "say a person", bottest.Said(h.Model.Requests()[1]))
		h.accept("c", "say refused no more")
		h.Expect(h.Group(1), "refused no more")
	})
}

func TestAHookThatIsNotSafeDoesNotStart(t *testing.T) {
	t.Parallel()
	h := newHookBot(t, bottest.TelegramPolling, "relay: true", "")
	const tracker = "mcp: {tracker: {description: Issues, url: 'http://127.0.0.1:1/mcp'%s}}\n"
	for _, c := range []struct{ keys, sections, want string }{
		{"skills: [cap_memory]", "", "hooks.ci.skills: a hook cannot have cap_memory"},
		{"skills: [cap_history]", "", "the group cap_history is closed to hooks"},
		{"skills: [cap_shell]", "shell: {enabled: true}", "a hook cannot have cap_shell"},
		{"skills: [cap_web]", "profiles: [{sessions: ['tg::*'], skills: [cap_files]}]", "no such skill in its chat"},
		{"skills: [mcp_tracker]", fmt.Sprintf(tracker, ""), "only for admins"},
		{"skills: [mcp_tracker]", fmt.Sprintf(tracker, ", oauth: {per: person}") + "access: {mcp_tracker: {who: everyone}}", "a person's account"},
		{"relay: true, prompt: Hi", "", "a relay calls no model"},
		{"relay: true", "  open: {session: 'tg::1'}", "hooks.open: needs a secret"},
		{"relay: true", "  other: {secret: x, session: 'feishu::oc_a'}", "its platform is not set up"},
		{"relay: true", "http: {}", "needs http.listen"},
	} {
		h.configure(c.keys, c.sections)
		result := h.Run("serve")
		assert.Equal(t, 1, result.Code)
		assert.Contains(t, result.Stderr, c.want)
	}
}

func TestARealAlertmanagerReachesTheChatByTheManualsRecipe(t *testing.T) {
	t.Parallel()
	program := os.Getenv("SKILLGATE_TEST_ALERTMANAGER")
	if program == "" {
		t.Skip("SKILLGATE_TEST_ALERTMANAGER does not name Alertmanager's program")
	}
	h := newHookBot(t, bottest.TelegramPolling, "prompt: Say what is firing.", "")
	h.Up()
	manual, err := os.ReadFile("../../docs/hooks.md")
	require.NoError(t, err)
	h.Write("hook-secret", bottest.HookSecret+"\n")
	h.Write("alertmanager.yml", strings.NewReplacer(
		"https://bot.example.org/hooks/alerts", h.Process.URL("http.listen")+"/hooks/ci", "/etc/alertmanager", h.Dir, "30s", "0s",
	).Replace(regexp.MustCompile("# alertmanager.yml[^`]*").FindString(string(manual))))

	alertmanager := h.Start(exec.CommandContext(context.Background(), program, "--config.file", filepath.Join(h.Dir, "alertmanager.yml"),
		"--storage.path", t.TempDir(), "--web.listen-address", "127.0.0.1:0", "--cluster.listen-address="))
	address := alertmanager.AwaitLog(`Listening on" address=(\S+)\n`)[1]
	request, err := http.NewRequestWithContext(t.Context(), http.MethodPost, "http://"+address+"/api/v2/alerts",
		strings.NewReader(`[{"labels":{"alertname":"DiskFull","instance":"db1"}}]`))
	require.NoError(t, err)
	request.Header.Set("Content-Type", "application/json")
	answer, err := http.DefaultClient.Do(request)
	require.NoError(t, err)
	require.NoError(t, answer.Body.Close())

	assert.Regexp(t, `"status":"firing".*"instance":"db1"`, h.Expect(h.Group(1), "DiskFull").Text)
}
