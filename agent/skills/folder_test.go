package skills

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/fake"
)

func libraryAt(dir string) *Library {
	return NewLibrary(Options{
		Folder:       NewFolder(dir),
		Groups:       map[string]Guard{"cap_files": nil, "cap_lua": nil, "cap_web": nil},
		ForeignTools: map[string]string{"read": "cap_files", "write": "cap_files", "edit": "cap_files"},
		GroupOf:      func(tool string) string { return map[string]string{"web_fetch": "cap_web"}[tool] },
	})
}

func write(t testing.TB, dir, name, text string) {
	t.Helper()
	path := filepath.Join(dir, name)
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}

func described(description string) string {
	return "---\ndescription: " + description + "\n---\nBody\n"
}

func ids(c Catalog) []string {
	var ids []string
	for _, skill := range c.Skills {
		ids = append(ids, skill.ID)
	}
	return ids
}

// age makes a folder look as if it had been written long ago.
func age(t testing.TB, dir string) {
	then := time.Now().Add(-time.Hour)
	require.NoError(t, filepath.WalkDir(dir, func(path string, _ os.DirEntry, _ error) error { return os.Chtimes(path, then, then) }))
}

const oneEntry = "{\n \"skills\": [\n  {\"id\": \"a\", \"file\": \"a.md\", \"summary\": \"A\"}\n ]\n}\n"

func TestEveryKindOfChangeShowsAtOnce(t *testing.T) {
	for _, settled := range []bool{true, false} {
		dir := filepath.Join(t.TempDir(), "skills")
		library := libraryAt(dir)
		look := func() Catalog {
			catalog := library.Catalog()
			if settled {
				age(t, dir)
				library.Catalog()
			}
			return catalog
		}
		assert.Equal(t, Catalog{Skills: []Skill{}}, library.Catalog(), "a missing folder is no problem")

		write(t, dir, "notes/README.md", "not a skill yet")
		assert.Empty(t, ids(look()))
		write(t, dir, "notes/SKILL.md", described("one"))
		assert.Equal(t, "one", look().Skills[0].Summary)
		write(t, dir, "notes/SKILL.md", described("two"))
		assert.Equal(t, "two", look().Skills[0].Summary, "an edit in place that keeps the size")

		write(t, dir, listFile, oneEntry)
		assert.Len(t, look().Problems, 1)
		write(t, dir, "a.md", "first")
		assert.Equal(t, "first", look().Skills[0].Document)
		write(t, dir, "a.md", "other")
		assert.Equal(t, "other", look().Skills[0].Document)

		require.NoError(t, os.RemoveAll(filepath.Join(dir, "notes")))
		assert.Equal(t, []string{"a"}, ids(look()))
		require.NoError(t, os.Remove(filepath.Join(dir, listFile)))
		assert.Empty(t, ids(look()))
	}
}

func TestAnUnchangedFolderIsNotReadAgain(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "notes/SKILL.md", described("one"))
	write(t, dir, "notes/references/long.md", "")
	age(t, dir)
	folder := NewFolder(dir)
	first := folder.current()
	assert.Same(t, first, folder.current())
	assert.Len(t, first.stamps, 5, "the folder, the list, the install records, and the one skill's folder and document")
}

func TestAListCutInHalfIsReportedAndTheLastGoodOneStays(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a.md", "A")
	write(t, dir, listFile, oneEntry)
	library := libraryAt(dir)
	require.Equal(t, []string{"a"}, ids(library.Catalog()))

	for text, want := range map[string]string{
		oneEntry[:len(oneEntry)/2]: "skills_list.json:3: not valid JSON",
		"":                         "skills_list.json:1: not valid JSON",
		`{"skils": []}`:            "skills_list.json:1: it must be an object like",
		`[]`:                       "skills_list.json:1: it must be an object like",
	} {
		write(t, dir, listFile, text)
		catalog := library.Catalog()
		assert.Equal(t, []string{"a"}, ids(catalog))
		require.Len(t, catalog.Problems, 1)
		assert.Contains(t, catalog.Problems[0].String(), want)
	}
	write(t, dir, listFile, "\ufeff"+strings.ReplaceAll(strings.Replace(oneEntry, `"id": "a"`, `"ID": "b"`, 1), "\n", "\r\n"))
	assert.Equal(t, []string{"b"}, ids(library.Catalog()))
	assert.Empty(t, library.Catalog().Problems)
}

func TestOneBadEntryLeavesTheOthers(t *testing.T) {
	dir := t.TempDir()
	write(t, dir, "a.md", "A")
	write(t, dir, listFile, `{"skills": [
		{"id": "good", "file": "a.md", "summary": "A", "cap_groups": ["cap_files", "cap_typo"]},
		{"id": "good", "file": "a.md", "summary": "again"},
		{"id": "all", "file": "a.md", "summary": "A"},
		{"id": "up", "file": "../a.md", "summary": "A"},
		{"id": "gone", "file": "b.md", "summary": "A"},
		{"id": "typed", "file": "a.md", "summary": "A", "cap_groups": 7},
		{"id": "mute", "file": "a.md"},
		12]}`)
	catalog := libraryAt(dir).Catalog()
	require.Equal(t, []string{"good"}, ids(catalog))
	assert.Equal(t, []string{"unknown groups in cap_groups: cap_typo"}, catalog.Skills[0].Notes)
	causes := []string{"duplicate", "reserved", "relative .md path", "not found", "list of strings", "summary is missing", "must be an object"}
	require.Len(t, catalog.Problems, len(causes))
	for i, cause := range causes {
		assert.Equal(t, i+3, catalog.Problems[i].Line)
		assert.Contains(t, catalog.Problems[i].Cause, cause)
	}
}

func TestTheListReplacesAFolderWhichReplacesABuiltIn(t *testing.T) {
	dir := t.TempDir()
	library := libraryAt(dir)
	library.options.BuiltIn = []Skill{{Entry: Entry{ID: "a"}, Origin: BuiltIn}}
	origin := func() Origin {
		require.Len(t, library.Catalog().Skills, 1)
		return library.Catalog().Skills[0].Origin
	}
	assert.Equal(t, BuiltIn, origin())
	write(t, dir, "a/skill.MD", described("in any letter case"))
	assert.Equal(t, FromFolder, origin())
	write(t, dir, "a.md", "A")
	write(t, dir, listFile, oneEntry)
	assert.Equal(t, FromList, origin())
	assert.Contains(t, library.Catalog().Problems[0].String(), "a/skill.MD: duplicate skill_id")
}

func TestLinksAndOddFilesGrantNothing(t *testing.T) {
	outside := t.TempDir()
	dir := filepath.Join(outside, "skills")
	write(t, outside, "secret/SKILL.md", described("secret"))
	write(t, dir, ".store/SKILL.md", described("inside"))
	write(t, dir, "huge/SKILL.md", described("huge")+strings.Repeat("x", maxDocumentBytes))
	write(t, dir, "gbk/SKILL.md", described("\xd6\xd0\xce\xc4"))
	write(t, dir, "all/SKILL.md", described("reserved"))
	write(t, dir, "pipe/other", "")
	write(t, dir, listFile, oneEntry)
	require.NoError(t, syscall.Mkfifo(filepath.Join(dir, "pipe", skillFile), 0o600))
	for link, target := range map[string]string{"inside": ".store", "out": "../secret", "a.md": filepath.Join(outside, "secret", skillFile)} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, link)))
	}
	catalog := libraryAt(dir).Catalog()
	assert.Equal(t, []string{"inside"}, ids(catalog))
	problems := fmt.Sprint(catalog.Problems)
	for _, want := range []string{"a.md: path escapes", "out: path escapes", "256 KiB", "not UTF-8", "reserved", "not a regular file"} {
		assert.Contains(t, problems, want)
	}
	assert.NotContains(t, problems, outside)
}

func TestPublishedSkillsAndCatalogsLoad(t *testing.T) {
	for name, count := range map[string]int{
		"catalogs/lua": 4, "catalogs/with-titles": 5, "catalogs/json-front-matter": 1,
		"skills/awesome-copilot": 2, "skills/expo": 2, "skills/larksuite": 1, "skills/nanobot": 2, "skills/picoclaw": 2,
	} {
		dir, present := fake.SharedData(name)
		if !present {
			t.Skip("the outside test files are not beside the checkout")
		}
		catalog := libraryAt(dir).Catalog()
		assert.Empty(t, catalog.Problems, name)
		assert.Len(t, catalog.Skills, count, name)
		for _, skill := range catalog.Skills {
			assert.NotEmpty(t, skill.Document, skill.ID)
			if group, opens := map[string]string{"light_switch": "cap_lua", "cap_lua_run": "cap_lua", "eas-workflows": "cap_files", "qdrant-monitoring": "cap_files"}[skill.ID]; opens {
				assert.Equal(t, []string{group}, skill.Groups, skill.ID)
			}
		}
		if program, needs := map[string]string{"skills/larksuite": "lark-cli", "skills/picoclaw": "curl"}[name]; needs {
			assert.Contains(t, Prompt(catalog.Skills, nil, 1<<20), programsNote+program)
		}
	}
}

func BenchmarkUnchangedCatalog(b *testing.B) {
	for _, count := range []int{0, 10, 100} {
		b.Run(fmt.Sprint(count, "skills"), func(b *testing.B) {
			dir := b.TempDir()
			for i := range count {
				write(b, dir, fmt.Sprint(i, "/SKILL.md"), described("one"))
			}
			age(b, dir)
			library := libraryAt(dir)
			for b.Loop() {
				library.Catalog()
			}
		})
	}
}
