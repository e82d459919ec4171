package install

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const document = "---\nname: named\ndescription: About it\nallowed-tools: Bash\n---\nBody"

// entry is a file, or with a mode a link or another kind.
type entry struct {
	name, content string
	mode          fs.FileMode
}

var repository = []entry{
	{name: "repo-main/skills/pdf/SKILL.md", content: document},
	{name: "repo-main/skills/pdf/scripts/fill.py", content: "print(1)", mode: 0o755 | fs.ModeSetuid},
	{name: "repo-main/skills/pdf/README.md", content: "SKILL.md", mode: fs.ModeSymlink},
	{name: "repo-main/.claude/skills/csv/SKILL.md", content: document},
	{name: "__MACOSX/repo-main/skills/junk/SKILL.md", content: "junk"},
}

func asFolder(t *testing.T, entries []entry) string {
	dir := t.TempDir()
	for _, e := range entries {
		name := filepath.Join(dir, e.name)
		require.NoError(t, os.MkdirAll(filepath.Dir(name), 0o755))
		if e.mode == fs.ModeSymlink {
			require.NoError(t, os.Symlink(e.content, name))
		} else {
			require.NoError(t, os.WriteFile(name, []byte(e.content), e.mode|0o644))
		}
	}
	return dir
}

func asZip(t *testing.T, entries []entry) string {
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for _, e := range entries {
		header := &zip.FileHeader{Name: e.name}
		header.SetMode(e.mode | 0o644)
		file, err := archive.CreateHeader(header)
		require.NoError(t, err)
		_, err = io.WriteString(file, e.content)
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return asFolder(t, []entry{{name: "skills.zip", content: data.String()}}) + "/skills.zip"
}

func asTar(t *testing.T, entries []entry) string {
	var data bytes.Buffer
	packed := gzip.NewWriter(&data)
	archive := tar.NewWriter(packed)
	for _, e := range entries {
		header := &tar.Header{Name: e.name, Mode: int64(e.mode.Perm() | 0o644), Size: int64(len(e.content))}
		if e.mode == fs.ModeSymlink {
			header.Typeflag, header.Linkname, header.Size = tar.TypeSymlink, e.content, 0
		}
		require.NoError(t, archive.WriteHeader(header))
		_, err := io.WriteString(archive, e.content[:header.Size])
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	require.NoError(t, packed.Close())
	return asFolder(t, []entry{{name: "skills.tgz", content: data.String()}}) + "/skills.tgz"
}

func asRepository(t *testing.T, entries []entry) string {
	dir := asFolder(t, entries)
	commit(t, dir)
	return "file://" + dir
}

func commit(t *testing.T, dir string) string {
	command := exec.Command("sh", "-c", "git init -q 2>/dev/null && git add -A && git -c user.name=test -c user.email=test@example.org commit -qm skills && git rev-parse HEAD")
	command.Dir = dir
	output, err := command.CombinedOutput()
	require.NoError(t, err, "%s", output)
	return strings.TrimSpace(string(output))
}

func put(t *testing.T, folder Folder, location string, only ...string) []Candidate {
	plan, err := folder.Fetch(t.Context(), Source{Location: location}, only)
	require.NoError(t, err)
	defer plan.discard()
	require.NoError(t, plan.install())
	return plan.Skills
}

func names(t *testing.T, dir string) (names []string) {
	entries, err := os.ReadDir(dir)
	require.NoError(t, err)
	for _, entry := range entries {
		names = append(names, entry.Name())
	}
	return names
}

var kinds = map[string]func(*testing.T, []entry) string{"folder": asFolder, "zip": asZip, "tar": asTar, "git": asRepository}

func TestEveryKindOfSourceInstalls(t *testing.T) {
	for kind, pack := range kinds {
		t.Run(kind, func(t *testing.T) {
			t.Parallel()
			folder, source := Folder(t.TempDir()), pack(t, repository)
			pdf := put(t, folder, source, "pdf")[0]
			assert.Equal(t, []string{"scripts/fill.py"}, pdf.Scripts)
			assert.Equal(t, []string{"Bash"}, pdf.Tools)
			assert.Equal(t, []string{".installed", "pdf"}, names(t, string(folder)))
			info, err := os.Stat(folder.path("pdf/scripts/fill.py"))
			require.NoError(t, err)
			assert.Equal(t, fs.FileMode(0o700), info.Mode()&^0o077)
			assert.True(t, folder.untouched("pdf"))

			assert.Len(t, put(t, Folder(t.TempDir()), source), 2)
			_, err = folder.Fetch(t.Context(), Source{Location: source}, []string{"typo"})
			assert.ErrorContains(t, err, `no skill "typo", only ["csv" "pdf"]`)
		})
	}
}

func TestASkillAtTheTopGoesByItsNameIfThatIsSafe(t *testing.T) {
	assert.Equal(t, "named", put(t, Folder(t.TempDir()), asZip(t, []entry{{name: "SKILL.md", content: document}}))[0].ID)
	hostile := strings.Replace(document, "named", "../out", 1)
	assert.Equal(t, "skills", put(t, Folder(t.TempDir()), asZip(t, []entry{{name: "SKILL.md", content: hostile}}))[0].ID)
}

func TestWhatLeadsOutOrCannotBeReadFailsTheWhole(t *testing.T) {
	outside := asFolder(t, []entry{{name: "private"}})
	with := func(more ...entry) []entry {
		return append([]entry{{name: "a/SKILL.md", content: document}, {name: "b/SKILL.md", content: document}}, more...)
	}
	refused := map[string]string{outside: "no SKILL.md", outside + "/missing": "no such file", asFolder(t, with()) + "/a/SKILL.md": "not a whole zip"}
	for _, pack := range kinds {
		refused[pack(t, with(entry{"b/link", outside + "/private", fs.ModeSymlink}))] = "leads out"
		refused[pack(t, with(entry{"b/link", "../a/SKILL.md", fs.ModeSymlink}))] = "leads out"
		refused[pack(t, with(entry{name: "c/SKILL.md", content: "no front matter"}))] = `skill "c": SKILL.md: it must start with`
	}
	for _, pack := range []func(*testing.T, []entry) string{asZip, asTar} {
		refused[pack(t, with(entry{name: "b/../../new"}))] = "leads out"
		refused[pack(t, with(entry{name: outside + "/new"}))] = "leads out"
		refused[pack(t, with(entry{"b/link", outside, fs.ModeSymlink}, entry{name: "b/link/new"}))] = "b/link/new"
	}
	for source, want := range refused {
		folder := t.TempDir()
		_, err := Folder(folder).Fetch(t.Context(), Source{Location: source}, nil)
		assert.ErrorContains(t, err, want)
		assert.Empty(t, names(t, folder))
	}
	assert.Equal(t, []string{"private"}, names(t, outside))
}

func TestTheSizeOfASourceIsLimited(t *testing.T) {
	w, err := newWriter(t.TempDir())
	require.NoError(t, err)
	w.bytes, w.entries = maxBytes-3, maxEntries-1
	assert.ErrorContains(t, w.add("large", 0, strings.NewReader("four")), "512 MiB")
	assert.ErrorContains(t, w.add("more", fs.ModeDir, nil), "50000 files")
}

func TestASkillThatHoldsTheSkillsFolderIsNotCopiedIntoItself(t *testing.T) {
	dir := asFolder(t, []entry{{name: "SKILL.md", content: document}})
	_, err := Folder(filepath.Join(dir, "data", "skills")).Fetch(t.Context(), Source{Location: dir}, nil)
	assert.ErrorContains(t, err, "holds the skills folder itself")
}

func TestAFailedInstallLeavesNoneOfItsSkills(t *testing.T) {
	folder := Folder(t.TempDir())
	plan, err := folder.Fetch(t.Context(), Source{Location: asFolder(t, repository)}, nil)
	require.NoError(t, err)
	require.NoError(t, os.Mkdir(folder.path(plan.Skills[1].ID), 0o755))
	assert.ErrorIs(t, plan.install(), fs.ErrExist)
	assert.False(t, folder.Has(plan.Skills[0].ID))
}

func TestGitRunsNoFilterAndItsCommitIsRecorded(t *testing.T) {
	dir := asFolder(t, append([]entry{{name: ".gitattributes", content: "* filter=mark export-ignore"}}, repository...))
	first, folder := commit(t, dir), Folder(t.TempDir())
	settings := asFolder(t, []entry{{name: "config", content: "[filter \"mark\"]\nsmudge = touch " + dir + "/ran"}})
	t.Setenv("GIT_CONFIG_GLOBAL", settings+"/config")
	put(t, folder, "file://"+dir, "pdf")
	assert.NoFileExists(t, dir+"/ran")
	record, err := folder.Record("pdf")
	require.NoError(t, err)
	assert.Equal(t, "file://"+dir+" at "+first, record.String())

	require.NoError(t, os.Remove(dir+"/repo-main/skills/pdf/README.md"))
	second := commit(t, dir)
	plan, err := folder.fetchAgain(t.Context(), "pdf", record)
	require.NoError(t, err)
	defer plan.discard()
	require.NoError(t, plan.replace())
	assert.Equal(t, []string{"SKILL.md", "scripts"}, names(t, folder.path("pdf")))
	record, err = folder.Record("pdf")
	require.NoError(t, err)
	assert.Equal(t, second, record.Commit)
}

func TestCredentialsInAURLAreNotKept(t *testing.T) {
	assert.Equal(t, "https://git.test/a.git", withoutCredentials("https://me:token@git.test/a.git"))
	assert.Equal(t, "ssh://git@git.test/a.git", withoutCredentials("ssh://git@git.test/a.git"))
}
