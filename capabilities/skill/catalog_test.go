package skill_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestRegisteringAndUnregisteringKeepWhatTheyDoNotKnow(t *testing.T) {
	p := start(t)
	serving := p.again()
	const before = `{"version":12345678901234567890,"skills":[{"id":"old","title":"Old","file":"a.md","summary":"S"},{"id":"faulty"}]}`
	p.write("skills_list.json", before)
	p.write("a.md", "Instructions of A")
	assert.NotContains(t, serving.offer(member).Prompt, "- new:")

	added := p.register(console, "new", "a.md")
	assert.ElementsMatch(t, []string{"ok", "action", "skill", "skills"}, added.keys())
	assert.Contains(t, added.text, `"action":"register_skill"`)
	assert.Equal(t, skills.Entry{ID: "new", File: "a.md", Summary: "A <b> & c", Groups: []string{"cap_lua"}}, added.Skill)
	assert.Len(t, added.Skills, 7)
	assert.Contains(t, p.list(), "A <b> & c")
	assert.True(t, serving.do(member, "activate", "new").OK)
	assert.Contains(t, serving.offer(member).Prompt, "Instructions of A")
	for path, want := range map[string]bool{"a.md": true, "skills_list.json": false} {
		readable, err := serving.gate.ReadableSkillFile(t.Context(), member, path)
		require.NoError(t, err)
		assert.Equal(t, want, readable, path)
	}

	removed := p.do(admin, "unregister", "new")
	assert.ElementsMatch(t, []string{"ok", "action", "skill_id", "skills"}, removed.keys())
	assert.Contains(t, removed.text, `"action":"unregister_skill"`)
	assert.Len(t, removed.Skills, 6)
	assert.JSONEq(t, before, p.list())
	assert.Contains(t, p.list(), "12345678901234567890")
	info, err := os.Stat(filepath.Join(p.dir, "skills_list.json"))
	require.NoError(t, err)
	assert.Equal(t, os.FileMode(0o600), info.Mode())

	require.True(t, p.register(admin, "new", "a.md").OK, "the document was kept")
	assert.NotContains(t, serving.offer(member).Prompt, "Instructions of A", "a new skill does not inherit activations")
	assert.True(t, p.do(admin, "unregister", "faulty").OK)

	trail, err := p.store.AuditTrail(t.Context(), admin.Session, 100)
	require.NoError(t, err)
	var changes []string
	for _, entry := range trail {
		if entry.Action != agent.ActionCall {
			changes = append(changes, fmt.Sprint(entry.Action, " ", entry.Subject))
		}
	}
	assert.Equal(t, []string{"register new", "unregister new", "register new", "unregister faulty"}, changes)
}

func TestRegisterRefusesBadFilesAndTakenIDs(t *testing.T) {
	p := start(t)
	p.write("a.md", "A")
	p.write("folder/SKILL.md", "---\ndescription: D\n---")
	outside := filepath.Join(t.TempDir(), "secret.md")
	require.NoError(t, os.WriteFile(outside, nil, 0o600))
	require.NoError(t, os.Symlink(outside, filepath.Join(p.dir, "link.md")))
	require.True(t, p.register(admin, "taken", "a.md").OK)
	before := p.list()

	const badPath = "file must be a valid relative .md path"
	for _, c := range [][3]string{
		{"x", "/a.md", badPath}, {"x", "b/../a.md", badPath}, {"x", `b\a.md`, badPath}, {"x", "a.txt", badPath}, {"x", "", badPath},
		{"x", "b.md", "skill markdown file not found"}, {"x", "link.md", "skill markdown file not found"},
		{"taken", "a.md", "duplicate skill_id"}, {"cap_files", "a.md", "duplicate skill_id"}, {"folder", "a.md", "duplicate skill_id"},
		{"all", "a.md", `the id "all" is reserved`},
	} {
		assert.JSONEq(t, fmt.Sprintf(`{"ok":false,"error":%q,"skill_id":%q}`, c[2], c[0]), p.register(admin, c[0], c[1]).text)
	}
	assert.Contains(t, p.register(admin, "two\nlines", "a.md").Error, "on one line")
	assert.Contains(t, p.register(member, "x", "a.md").Error, "only an admin")
	assert.Contains(t, p.do(member, "unregister", "taken").Error, "only an admin")
	assert.Contains(t, p.do(admin, "unregister", "cap_files").Error, "built-in")
	assert.Contains(t, p.do(admin, "unregister", "folder").Error, "deleting the folder")
	assert.Contains(t, p.again("taken").do(admin, "unregister", "taken").Error, "always active")
	assert.Equal(t, before, p.list())
}

func TestAnEntryReplacesABuiltInUntilItIsUnregistered(t *testing.T) {
	p := start(t)
	p.write("a.md", "The operator's Lua")
	p.write("skills_list.json", `{"skills":[{"id":"cap_lua_run","file":"a.md","summary":"Ours"}]}`)
	p.do(member, "activate", "cap_lua_run")
	assert.Contains(t, p.offer(member).Prompt, "The operator's Lua")
	assert.Len(t, p.do(admin, "unregister", "cap_lua_run").Skills, 5)
	p.do(member, "activate", "cap_lua_run")
	assert.Contains(t, p.offer(member).Prompt, "How to run Lua")
}

func TestAFailedReloadPutsTheFormerBytesBack(t *testing.T) {
	p := start(t)
	p.write("a.md", "A")
	p.write("gbk.md", "\xd6\xd0\xce\xc4")
	assert.Contains(t, p.register(admin, "x", "gbk.md").Error, "not UTF-8")
	assert.NoFileExists(t, filepath.Join(p.dir, "skills_list.json"))

	for file, before := range map[string]string{
		"gbk.md": "\ufeff{ \"skills\" : [] }\r\n",
		"a.md":   `{"skills":[],"padding":"` + strings.Repeat("x", 2<<20-30) + `"}`,
	} {
		p.write("skills_list.json", before)
		assert.Contains(t, p.register(admin, "x", file).Error, "left as it was")
		assert.True(t, before == p.list(), file)
		assert.Empty(t, p.gate.Catalog().Problems)
	}
	left, err := os.ReadDir(p.dir)
	require.NoError(t, err)
	assert.Len(t, left, 3, "no temporary file stays")
}

func TestABrokenListIsNeverOverwritten(t *testing.T) {
	p := start(t)
	p.write("a.md", "A")
	p.register(admin, "good", "a.md")
	half := p.list()[:len(p.list())/2]
	p.write("skills_list.json", half)
	for _, refused := range []result{p.register(admin, "x", "a.md"), p.do(admin, "unregister", "good"), p.again().register(console, "x", "a.md")} {
		assert.Regexp(t, `skills_list\.json:\d+: not valid JSON`, refused.Error)
	}
	assert.Equal(t, half, p.list())
	assert.True(t, p.do(member, "activate", "good").OK)
}

func TestUnregisteringAsksTheGuardsOfEverySession(t *testing.T) {
	p := start(t)
	p.write("a.md", "A")
	p.register(admin, "mine", "a.md")
	p.do(admin, "activate", "mine")
	elsewhere := agent.Caller{Session: "cli::other", Operator: true}
	assert.JSONEq(t, `{"ok":false,"error":"deactivate blocked by skill guard","skill_id":"mine","reason":"`+busyReason+`"}`,
		p.do(elsewhere, "unregister", "mine").text)
	p.do(admin, "activate", "cap_lua_run")
	assert.True(t, p.do(elsewhere, "unregister", "mine").OK)
}

func TestRegistrationsFromSeveralProcessesAllLand(t *testing.T) {
	storetest.EachPlace(t, func(t *testing.T, place store.Options) {
		first := process{t: t, dir: t.TempDir(), place: place}.again()
		first.write("a.md", "A")
		var wait sync.WaitGroup
		for n, p := range []process{first, first.again()} {
			for i := range 6 {
				wait.Go(func() { assert.True(t, p.register(console, fmt.Sprint("s", n, i), "a.md").OK) })
			}
		}
		wait.Wait()
		assert.Len(t, first.gate.Catalog().Skills, 5+12)
	})
}

func TestOnlyAnAdminIsAskedToAllowAChangeOfTheCatalog(t *testing.T) {
	p := start(t)
	for _, caller := range []agent.Caller{admin, member} {
		caller.Outside = true
		admission, err := p.gate.Admit(t.Context(), caller, agent.ToolCall{Name: "unregister_skill", Arguments: `{"skill_id":"tea"}`})
		require.NoError(t, err)
		assert.Equal(t, caller.Speaker.Admin, admission.Consent != nil)
	}
}
