package files

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestMain(m *testing.M) {
	child.Main(Feature().Jobs...)
	os.Exit(m.Run())
}

// bench is the group behind the real gate, on a real store.
type bench struct {
	*testing.T
	gate         *capabilities.Gate
	store        *store.Store
	root, skills string
	caller       agent.Caller
}

func newBench(t *testing.T, adjust ...func(*Options)) *bench {
	dir := t.TempDir()
	b := &bench{T: t, store: storetest.Open(t), root: dir + "/tg+1", skills: dir + "/skills", caller: agent.Caller{Session: "tg::1"}}
	box, err := sandbox.New(sandbox.Options{Dir: dir + "/{session}", StateDir: t.TempDir(), Forbidden: []string{b.skills}, MaxFileBytes: 1000, TrashRetention: time.Hour})
	require.NoError(t, err)
	b.gate = capabilities.NewGate(b.skills, b.store)
	options := Options{Sandbox: box, Store: b.store, MaxReadBytes: 65536, SkillsDir: b.skills, ReadableSkillFile: b.gate.ReadableSkillFile, VetLinks: b.gate.VetLinks}
	for _, change := range adjust {
		change(&options)
	}
	_, err = b.gate.Configure(capabilities.Options{Groups: []capabilities.Group{Group(options)}, AlwaysActive: []string{"cap_files"}})
	require.NoError(t, err)
	return b
}

func (b *bench) admit(tool string, args any) agent.Admission {
	arguments, err := json.Marshal(args)
	require.NoError(b, err)
	admission, err := b.gate.Admit(b.Context(), b.caller, agent.ToolCall{Name: tool, Arguments: string(arguments)})
	require.NoError(b, err)
	require.Empty(b, string(admission.Refusal))
	return admission
}

func (b *bench) call(tool string, args any) string {
	result := string(b.admit(tool, args).Run(b.Context()).JSON)
	assert.NotContains(b, result, filepath.Dir(b.root), "a path of the host")
	return result
}

func (b *bench) plant(path, content string) {
	require.NoError(b, os.MkdirAll(filepath.Dir(path), 0o700))
	require.NoError(b, os.WriteFile(path, []byte(content), 0o600))
}

func (b *bench) onDisk(path string) string {
	content, err := os.ReadFile(path)
	require.NoError(b, err)
	return string(content)
}

func TestWhatIsWrittenCanBeListedAndReadByItsSessionAlone(t *testing.T) {
	b := newBench(t)
	assert.JSONEq(t, `{"ok":true,"entries":[]}`, b.call("files_ls", listArgs{}))
	assert.JSONEq(t, `{"ok":true,"path":"notes/笔记.md","bytes":4}`, b.call("files_write", writeArgs{b.root + "/notes/笔记.md", "<b>\n"}))
	b.call("files_write", writeArgs{"a.txt", ""})
	for _, name := range []string{"/a.txt", "/notes"} {
		require.NoError(t, os.Chtimes(b.root+name, time.Time{}, time.Date(2025, 3, 4, 5, 6, 7, 0, time.UTC)))
	}
	assert.JSONEq(t, `{"ok":true,"entries":["a.txt","notes/"],"details":[
		{"name":"a.txt","bytes":0,"modified":"2025-03-04T05:06:07Z"},{"name":"notes/","modified":"2025-03-04T05:06:07Z"}]}`, b.call("files_ls", listArgs{}))
	assert.JSONEq(t, `{"ok":true,"content":"<b>\n"}`, b.call("files_read", readArgs{Path: "notes/笔记.md"}))
	assert.Contains(t, b.call("files_write", writeArgs{"a.txt", strings.Repeat("x", 1001)}), "one file may hold 1000 bytes")

	b.caller.Session = "tg::2"
	assert.Contains(t, b.call("files_read", readArgs{Path: "a.txt"}), "not found")
	assert.JSONEq(t, `{"ok":false,"error":"path outside sandbox"}`, b.call("files_read", readArgs{Path: "../tg+1/a.txt"}))
}

func TestALongListingComesInPages(t *testing.T) {
	b := newBench(t)
	b.caller.ResultBytes = 200
	var want, got []string
	for i := range 40 {
		want = append(want, fmt.Sprintf(`"%02d".txt`, i))
		b.plant(b.root+"/"+want[i], "")
	}
	for offset := 1; offset > 0; {
		var page listResult
		result := b.call("files_ls", listArgs{Offset: offset})
		require.LessOrEqual(t, len(result), 200)
		require.NoError(t, json.Unmarshal([]byte(result), &page))
		got, offset = append(got, page.Entries...), page.NextOffset
	}
	assert.Equal(t, want, got)
}

func TestSendQueuesOnlyAFileThatCanBeSent(t *testing.T) {
	b := newBench(t)
	b.caller.Speaker.Admin = true
	b.plant(b.root+"/out/chart.png", "\x89PNG\x00")
	b.plant(b.root+"/empty", "")
	b.plant(b.root+"/large", strings.Repeat("x", 1001))
	for path, want := range map[string]string{
		"missing": "not found", "empty": "is empty", "large": "at most 1000", "../a": "outside", "@skills/a.md": "cannot be sent",
	} {
		assert.Contains(t, b.call("files_send", sendArgs{Path: path}), want)
	}
	args := sendArgs{Path: b.root + "/out/./chart.png", Caption: "Sales"}
	assert.False(t, b.admit("files_send", args).Repeatable)
	assert.JSONEq(t, `{"ok":true,"path":"out/chart.png","bytes":5}`, b.call("files_send", args))
	queued, err := b.store.Undelivered(t.Context())
	require.NoError(t, err)
	require.Len(t, queued, 1)
	assert.Equal(t, store.Outgoing{Session: "tg::1", Markdown: "Sales", File: "out/chart.png"}, queued[0].Outgoing)
}

func TestASessionReadsOnlyItsActiveSkills(t *testing.T) {
	b := newBench(t)
	for _, name := range []string{"open", "closed"} {
		b.plant(b.skills+"/"+name+"/SKILL.md", "---\nname: "+name+"\ndescription: A skill\n---\nBody")
		b.plant(b.skills+"/"+name+"/references/a.md", name)
	}
	require.NoError(t, os.Symlink("../closed/SKILL.md", b.skills+"/open/link.md"))
	require.NoError(t, b.gate.Activate(t.Context(), b.caller, "open"))

	assert.JSONEq(t, `{"ok":true,"content":"open"}`, b.call("files_read", readArgs{Path: "@skills/open/references/a.md"}))
	assert.Contains(t, b.call("files_ls", listArgs{Path: "@skills"}), `"entries":["open/"],`)
	assert.Contains(t, b.call("files_ls", listArgs{Path: "@skills/open/references/"}), `"entries":["a.md"],`)
	for _, path := range []string{"closed/SKILL.md", "closed/missing.md", "open/../closed/SKILL.md", "open/link.md"} {
		assert.Contains(t, b.call("files_read", readArgs{Path: "@skills/" + path}), "activate the skill first", path)
	}
	assert.Contains(t, b.call("files_read", readArgs{Path: "@skills/../tg+2/a"}), "path outside sandbox")

	b.caller.Speaker.Admin = true
	assert.Contains(t, b.call("files_ls", listArgs{Path: "@skills/"}), `"entries":["closed/","open/"],`)
}

func TestOnlyAdminsWriteSkillsAndOnlyMarkdown(t *testing.T) {
	b := newBench(t)
	write := writeArgs{"@skills/new/SKILL.md", "draft"}
	change := editArgs{Path: write.Path, Edits: []edit{{"draft", "final"}}}
	assert.False(t, b.admit("files_write", write).NeedsApproval, "no admin is asked about what is refused anyway")
	assert.Contains(t, b.call("files_write", write), "only an admin")
	assert.Contains(t, b.call("files_edit", change), "only an admin")

	b.caller.Operator = true
	assert.JSONEq(t, `{"ok":true,"path":"@skills/new/SKILL.md","bytes":5}`, b.call("files_write", write))
	b.caller = agent.Caller{Session: "tg::1", Speaker: agent.Speaker{Admin: true}}
	assert.True(t, b.admit("files_edit", change).NeedsApproval)
	b.call("files_edit", change)
	assert.Equal(t, "final", b.onDisk(b.skills+"/new/SKILL.md"))

	require.NoError(t, os.Symlink("skills_list.json", b.skills+"/list.md"))
	for _, name := range []string{"skills_list.json", "list.md", "a.md/../run.sh"} {
		assert.Contains(t, b.call("files_write", writeArgs{"@skills/" + name, "{}"}), "only .md files", name)
	}

	unasked := newBench(t, func(o *Options) { o.SkipSkillApproval = true })
	unasked.caller.Speaker.Admin = true
	assert.False(t, unasked.admit("files_write", write).NeedsApproval)
}

func TestNoSpellingOfASkillsPathDodgesApproval(t *testing.T) {
	b := newBench(t)
	b.caller.Speaker.Admin = true
	b.plant(b.root+"/own.md", "")
	require.NoError(t, os.Symlink(b.skills, b.root+"/link"))
	assert.False(t, b.admit("files_write", writeArgs{Path: "own.md"}).NeedsApproval)
	for _, folder := range []string{"@skills", "@skills/", "@skills/x/..", "@skills/../skills"} {
		assert.True(t, b.admit("files_write", writeArgs{Path: folder + "/a.md"}).NeedsApproval, folder)
	}
	for _, folder := range []string{"./@skills", "x/../@skills", "/@skills", "@SKILLS", "link", "../skills", b.skills, b.root + "/@skills"} {
		assert.Contains(t, b.call("files_write", writeArgs{Path: folder + "/a.md"}), `"ok":false`, folder)
	}
	assert.NoFileExists(t, b.skills+"/a.md")
}
