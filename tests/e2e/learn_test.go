package e2e

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/store"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/jailtest"
	"skillgate/internal/testkit/storetest"
)

type proposed struct {
	ID       string   `json:"skill_id"`
	Summary  string   `json:"summary"`
	Document string   `json:"document"`
	Groups   []string `json:"cap_groups,omitempty"`
	Files    []string `json:"files,omitempty"`
}

func proposing(id, document string, files ...string) string {
	return chatUsing("cap_learn", "skill_propose", chatJSON(proposed{ID: id, Summary: "Reports: weekly #1", Document: document, Files: files}))
}

func writing(path, content string) string {
	return chatUsing("cap_files", "files_write", chatJSON(map[string]string{"path": path, "content": content})) + "\n"
}

// promptFor has a user say something, and returns the system prompt of that turn.
func promptFor(b *bottest.Bot, message fake.Message) string {
	b.Ask(message, "echo:")
	requests := b.Model.Requests()
	return string(requests[len(requests)-1].Body)
}

func TestAJobBecomesASkillForOneChatThenForAllAndIsPutBack(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		b := bottest.NewBot(t, transport, bottest.Obedient, bottest.Extra{}).Up()
		mine, admins, other := b.PrivateChat(b.Member), b.PrivateChat(b.Admin), b.User(3)
		b.Ask(b.Private(b.Admin, "hello"), "echo:")
		b.Ask(b.Private(b.Member, "/learn the report"), "echo: /learn the report")
		assert.True(t, b.Model.Requests()[1].HasTool("skill_propose"))

		b.Ask(b.Private(b.Member, writing("templates/r.md", "Dear team")+proposing("weekly", "1. Count tea.\n2. Send\u202e it.", "templates/r.md")), `"proposal":1`)
		assert.Equal(t, []string{"Withdraw"}, b.Expect(mine, "proposes the new skill").Buttons)
		card := b.Expect(admins, "proposes the new skill")
		assert.Equal(t, []string{"Allow", "Allow for all chats", "Deny"}, card.Buttons)
		assert.Regexp(t, `(?s)Reports: weekly #1.*Count tea.*Send\\u202e it.*templates/r.md.*Dear team`, card.Text)
		b.Ask(b.Private(b.Member, "/proposals allow 1"), "admin")
		b.Ask(b.Private(other, "/proposals show 1"), "no such proposal")
		b.Ask(b.Private(b.Member, writing("templates/r.md", "Swapped")+chatUsing("weekly")), "skill not found")

		b.Process.Crash()
		b.Up()
		b.Press(b.Admin, card, "Allow")
		b.Expect(mine, "its chat now has the skill")
		read := chatUsing("weekly", "files_read", `{"path":"@skills/weekly/templates/r.md"}`)
		b.Ask(b.Private(b.Member, read), "Dear team")
		assert.Contains(t, promptFor(b, b.Private(b.Member, "and?")), "- weekly: Reports: weekly #1")
		assert.NotContains(t, promptFor(b, b.Private(other, "and?")), "weekly")
		refused := b.Ask(b.Private(b.Admin, chatUsing("cap_files")+"\n"+read), "skill not found")
		assert.NotContains(t, refused.Text, "Dear team")

		b.Ask(b.Private(b.Member, proposing("weekly", "1. Count coffee.")), `"proposal":2`)
		card = b.Expect(admins, "proposes a change")
		assert.Regexp(t, `(?s)-1\. Count tea.*\+1\. Count coffee.*for all chats.*Dear team`, card.Text)
		b.Press(b.Admin, card, "Allow for all chats")
		b.Expect(mine, "all chats now have")
		b.Ask(b.Private(other, read), "Dear team")
		second := b.Read("data/skills/weekly/SKILL.md")
		assert.Equal(t, "---\nname: weekly\ndescription: 'Reports: weekly #1'\n---\n1. Count coffee.\n", second)

		b.Ask(b.InGroup(other, proposing("weekly", "1. Count milk.")), `"proposal":3`)
		card = b.Expect(b.Group(1), "+1. Count milk.")
		b.Press(b.Admin, card, "Allow for all chats")
		allowed := b.Expect(b.Group(1), "all chats now have")
		assert.Contains(t, b.Read("data/skills/weekly/SKILL.md"), "milk")
		b.Ask(b.InGroup(other, "/proposals back 4"), "admin")
		b.Press(b.Admin, allowed, "Take back")
		b.Expect(b.Group(1), "is again as it was")
		assert.Equal(t, second, b.Read("data/skills/weekly/SKILL.md"))
		b.Ask(b.Private(b.Admin, "/proposals changes weekly"), "Change 5")
		b.Ask(b.Private(b.Admin, "/proposals back 2"), "is removed")
		b.Ask(b.Private(other, chatUsing("weekly")), "skill not found")
		b.Ask(b.Private(b.Member, chatUsing("weekly", "files_read", `{"path":"@skills/weekly/SKILL.md"}`)), "Count tea")
		assert.Regexp(t, `(?s)propose.*approve.*put_back`, b.MustRun("audit"))
	}, bottest.TelegramPolling, bottest.FeishuSocket)
}

func TestAChatsOwnScriptRunsOnlyThere(t *testing.T) {
	t.Parallel()
	jailtest.Require(t)
	b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{Sections: "shell: {enabled: true}"}).Up()
	b.Ask(b.InGroup(b.Admin, writing("scripts/sum.sh", "#!/bin/sh\necho sum $((40+2))")+proposing("sums", "Run it", "scripts/sum.sh")), `"proposal":1`)
	b.Press(b.Admin, b.Expect(b.Group(1), "opens the shell"), "Allow")
	b.Expect(b.Group(1), "was allowed")
	script := shellCommand("/skills/sums/scripts/sum.sh")
	b.Ask(b.InGroup(b.Admin, chatUsing("sums", "shell_run", script)), "sum 42")
	b.Ask(b.Private(b.Admin, chatUsing("cap_shell", "shell_run", script)), "No such file")
	b.Ask(b.InGroup(b.Member, chatUsing("sums", "shell_run", script)), "was not called")
}

func TestAProposalThatWidensAccessOrCannotBeInstalledReachesNobody(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{
		Sections: "access: {cap_web: {who: admins}}\nskills: {profile_only: [cap_lua_run], always_active: [house]}",
	})
	b.Write("data/skills/secret/SKILL.md", "---\ndescription: S\nmetadata: {cap_groups: [cap_web]}\n---\nHidden steps")
	b.Write("data/skills/cloned/SKILL.md", "---\ndescription: C\n---\nSteps")
	b.Write("data/skills/cloned/.git/HEAD", "main")
	b.Up()
	b.Ask(b.Private(b.Member, writing(".env", "x")+writing("a/SKILL.md", "x")), "done:")
	front := func(lines string) string { return proposing("x", "---\n"+lines+"\n---\nSteps") }
	for _, c := range [][2]string{
		{chatUsing("cap_learn", "skill_propose", chatJSON(proposed{ID: "x", Summary: "S", Document: "D", Groups: []string{"cap_web"}})), "cannot open the group cap_web"},
		{front("allowed-tools: web_fetch"), "cannot open the group cap_web"},
		{front("metadata: {cap_groups: [cap_lua]}"), "cannot open the group cap_lua"},
		{front("metadata: {cap_groups: [mcp_later]}"), "unknown groups"},
		{front("allowed-tools: later_tool"), "unavailable tools"},
		{front("Metadata: {HOSTS: [example.org]}"), "metadata.hosts"},
		{proposing("cap_files", "D"), "built in"}, {proposing("secret", "D"), "taken"}, {proposing("house", "D"), "taken"},
		{proposing("cloned", "D"), "git repository"}, {proposing("a/b", "D"), "cannot be a skill"}, {proposing("all", "D"), "cannot be a skill"},
		{proposing("x", " "), "needs both"}, {proposing("x", "D", "missing.md"), "missing.md"}, {proposing("x", "D", "../x"), "outside"},
		{proposing("x", "D", ".env"), "hidden"}, {proposing("x", "D", "a/SKILL.md"), "made from document"},
		{proposing("x", "D", "@private/cap_files/x"), "private"},
	} {
		answer := b.Ask(b.Private(b.Member, c[0]), "nothing was proposed")
		assert.Contains(t, answer.Text, c[1])
	}
	assert.Empty(t, b.Shown(b.PrivateChat(b.Admin)))
	b.Ask(b.Private(b.Admin, "/proposals"), "No proposed skill waits")
}

func TestASkillForAllOpensNothingThatAProfileKeepsOut(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{})
	configure := func(skills string) {
		b.Configure(bottest.Extra{Sections: fmt.Sprintf("skills: {profile_only: [cap_lua_run]}\nprofiles: [{sessions: [%q], skills: %s}]",
			b.Session(b.PrivateChat(b.Member)), skills)})
	}
	configure("[cap_learn, cap_lua_run]")
	b.Up()
	b.Ask(b.Private(b.Member, proposing("sums", "---\nallowed-tools: lua_run_script\n---\nAdd up")), `"proposal":1`)
	b.Ask(b.Private(b.Admin, "/proposals all 1"), "where a profile keeps that out")
	b.Ask(b.Private(b.Admin, "/proposals allow 1"), "was allowed")
	b.Ask(b.Private(b.Member, chatUsing("sums", "lua_list_scripts", "{}")), `"scripts"`)

	b.Process.Stop()
	configure("[cap_learn]")
	b.Up()
	b.Ask(b.Private(b.Member, chatUsing("sums")), "skill not found")
}

func TestOnlyWhatWasShownIsInstalledAndErasingReachesAllOfIt(t *testing.T) {
	t.Parallel()
	storetest.EachPlace(t, func(t *testing.T, place store.Options) {
		b := bottest.NewBot(t, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{Sections: fmt.Sprintf("store: {postgres_url: %q}", place.PostgresURL)})
		b.Write("data/skills/tea/SKILL.md", "---\ndescription: Tea\nlicense: MIT\nmetadata: {hosts: [tea.example]}\n---\nBrew")
		b.Up()
		admins, session := b.PrivateChat(b.Admin), b.Session(b.PrivateChat(b.Member))
		b.Ask(b.Private(b.Member, proposing("tea", "Boil")), `"proposal":1`)
		b.Ask(b.Private(b.Member, proposing("tea", "Boil")), `"proposal":1`)
		b.Ask(b.Private(b.Member, proposing("tea", "Steep")), `"proposal":2`)
		b.Ask(b.Private(b.Admin, "/proposals allow 1"), "gave way")
		b.Write("data/skills/tea/run.sh", "echo unseen")
		b.Ask(b.Private(b.Admin, "/proposals all 2"), "has changed since it was shown")
		assert.Contains(t, b.Read("data/skills/tea/SKILL.md"), "Brew")

		// A long text comes as a file, and a template as itself.
		long := strings.Repeat("Zanzibar step\n", 1000)
		b.MustRun("cap", "call", "files_write", chatJSON(map[string]string{"path": "long.md", "content": long}), "--session", session)
		b.MustRun("cap", "call", "office_write_doc", `{"path":"letter.docx","markdown":"Dear {{name}}"}`, "--session", session)
		b.Ask(b.Private(b.Member, proposing("letters", "Zanzibar, at https://spice.example/list", "long.md", "letter.docx")), `"proposal":3`)
		card := b.Expect(admins, "spice.example")
		shown := slices.DeleteFunc(b.Shown(admins), func(m fake.Shown) bool { return m.File == nil })
		require.Len(t, shown, 2)
		assert.Equal(t, "letter.docx", shown[0].File.Name)
		assert.Contains(t, string(shown[1].File.Content), long)
		b.Press(b.Admin, card, "Allow")
		b.Expect(admins, "was allowed")
		fill := chatUsing("cap_office", "office_fill", `{"template":"@skills/letters/letter.docx","save_as":"ann.docx","values":{"name":"Ann"}}`)
		b.Ask(b.Private(b.Member, fill), "activate the skill first")
		b.Ask(b.Private(b.Member, chatUsing("letters")+"\n"+fill+"\n"+chatCalls("files_read", `{"path":"ann.docx"}`)), "Dear Ann")

		b.Ask(b.Private(b.Member, proposing("later", "Zanzibar waits")), `"proposal":4`)
		b.Ask(b.Private(b.Admin, "/proposals show 4"), "Zanzibar waits")
		export := b.MustRun("sessions", "export", session)
		assert.Regexp(t, `(?s)"skill_proposals".*Zanzibar waits`, export)
		assert.Contains(t, export, "letters/long.md")

		b.MustRun("people", "delete", "tg:"+b.Member, "--yes")
		b.Ask(b.Private(b.Admin, "/proposals allow 4"), "no such proposal")
		assert.NotContains(t, b.MustRun("sessions", "export", b.Session(admins)), "Zanzibar")
		b.Process.Stop()
		require.NoError(t, filepath.WalkDir(filepath.Join(b.Dir, "data"), func(path string, entry fs.DirEntry, err error) error {
			if err == nil && entry.Type().IsRegular() {
				content, _ := os.ReadFile(path)
				assert.False(t, strings.Contains(string(content), "Zanzibar"), path)
			}
			return err
		}))
	})
}
