package sandbox

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"testing/iotest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/confine/atomicfile"
)

// newBox makes a sandbox at dir, below a temporary folder that it also returns.
func newBox(t *testing.T, dir string, options Options) (*Sandbox, string) {
	base := t.TempDir()
	options.Dir = filepath.Join(base, dir)
	box, err := New(options)
	require.NoError(t, err)
	return box, base
}

func plant(t *testing.T, path, content string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(content), 0o644))
}

func put(root *Root, path, content string) error {
	_, err := root.Write(path, strings.NewReader(content))
	return err
}

func get(root *Root, path string) (string, error) {
	file, err := root.Open(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	content, err := io.ReadAll(file)
	return string(content), err
}

func holds(t *testing.T, root *Root, path, want string) {
	t.Helper()
	content, err := get(root, path)
	require.NoError(t, err, path)
	assert.Equal(t, want, content, path)
}

func TestSessionsHaveFoldersOfTheirOwnOnceTheyWrite(t *testing.T) {
	box, base := newBox(t, "files/{session}", Options{})
	ann, bob := box.For("tg::1"), box.For("tg::2")
	names, err := ann.List("")
	require.NoError(t, err)
	assert.Empty(t, names)
	_, err = ann.List("notes")
	assert.Equal(t, ErrNotFound, err)
	assert.NoDirExists(t, base+"/files")

	require.NoError(t, put(ann, "notes/a.txt", "mine"))
	holds(t, ann, base+"/files/tg+1/notes/a.txt", "mine")
	_, err = get(bob, "notes/a.txt")
	assert.Equal(t, ErrNotFound, err)
	_, err = get(bob, "../tg+1/notes/a.txt")
	assert.Equal(t, errOutside, err)

	require.NoError(t, put(bob, "b", "his"))
	require.NoError(t, box.Remove("tg::1"))
	require.NoError(t, box.Remove(""))
	assert.NoDirExists(t, base+"/files/tg+1")
	holds(t, bob, "b", "his")
}

func TestASharedRootIsSeenByAllAndNeverRemoved(t *testing.T) {
	for _, dir := range []string{"shared", "shared/{session}/.."} {
		box, _ := newBox(t, dir, Options{})
		require.NoError(t, put(box.For("tg::1"), "a", "ours"))
		require.NoError(t, box.Remove("tg::1"))
		holds(t, box.For("tg::2"), "a", "ours")
	}
}

func TestAFailedWriteLeavesTheFileAndNoDraft(t *testing.T) {
	box, base := newBox(t, "{session}", Options{MaxFileBytes: 5})
	root := box.For("cli::a")
	require.NoError(t, put(root, "a", "old"))

	broken := errors.New("download broke")
	_, err := root.Write("a", io.MultiReader(strings.NewReader("n"), iotest.ErrReader(broken)))
	assert.ErrorIs(t, err, broken)
	assert.ErrorIs(t, put(root, "a", "123456"), ErrTooLarge)
	holds(t, root, "a", "old")
	names, _ := root.List(".")
	assert.Equal(t, []string{"a"}, names)

	for _, mode := range []os.FileMode{0o751, 0} {
		require.NoError(t, os.Chmod(base+"/cli+a/a", mode))
		require.NoError(t, put(root, "a", "12345"))
		info, err := os.Stat(base + "/cli+a/a")
		require.NoError(t, err)
		assert.Equal(t, mode, info.Mode())
	}
}

func TestASessionsTotalIsLimited(t *testing.T) {
	for _, dir := range []string{"{session}", "shared"} {
		box, _ := newBox(t, dir, Options{MaxSessionBytes: 10})
		root := box.For("cli::a")
		require.NoError(t, put(root, "a", "123456"))
		assert.ErrorContains(t, put(root, "sub/b", "12345"), "10 bytes in all, which leaves 4")
		assert.NoError(t, put(root, "a", "1234567890"), "the file that is replaced does not count")
		assert.NoError(t, put(box.For("cli::b"), "c", "1234567890"), "nor do other sessions")
		require.NoError(t, put(root, "a", ""))

		var writers sync.WaitGroup
		var written atomic.Int32
		for i := range 8 {
			writers.Go(func() {
				if put(box.For("cli::a"), fmt.Sprint(i), "1234") == nil {
					written.Add(1)
				}
			})
		}
		writers.Wait()
		assert.EqualValues(t, 2, written.Load())
	}
}

func TestASessionPastItsTotalCanStillShrinkFiles(t *testing.T) {
	box, base := newBox(t, "{session}", Options{MaxSessionBytes: 2})
	plant(t, base+"/cli+a/a", "12345")
	plant(t, base+"/cli+a/b", "12345")
	assert.NoError(t, put(box.For("cli::a"), "a", "123"))
	assert.ErrorIs(t, put(box.For("cli::a"), "a", "1234"), ErrTooLarge)
}

func TestTheNumberOfFilesIsLimited(t *testing.T) {
	box, base := newBox(t, "{session}", Options{})
	plant(t, base+"/cli+a/first", "")
	for i := range maxEntries - 1 {
		require.NoError(t, os.Link(base+"/cli+a/first", fmt.Sprint(base, "/cli+a/", i)))
	}
	assert.ErrorIs(t, put(box.For("cli::a"), "new", ""), ErrTooLarge)
	assert.NoError(t, put(box.For("cli::a"), "first", "again"))
}

func TestADraftLeftByACrashIsSweptUp(t *testing.T) {
	box, base := newBox(t, "{session}", Options{})
	old, recent := base+"/cli+a/"+atomicfile.DraftPrefix+"old", base+"/cli+a/"+atomicfile.DraftPrefix+"recent"
	plant(t, old, "")
	plant(t, recent, "")
	require.NoError(t, os.Chtimes(old, time.Time{}, time.Now().Add(-2*abandonedAfter)))
	require.NoError(t, put(box.For("cli::a"), "a", ""))
	assert.NoFileExists(t, old)
	assert.FileExists(t, recent)
}

func TestWhatIsNotARegularFileGetsAClearErrorWithoutHostPaths(t *testing.T) {
	box, base := newBox(t, "", Options{})
	root := box.For("cli::a")
	plant(t, base+"/folder/file", "")
	require.NoError(t, syscall.Mkfifo(base+"/fifo", 0o600))
	require.NoError(t, os.Symlink("loop", base+"/loop"))
	for path, want := range map[string]error{
		"": ErrFolder, "folder": ErrFolder, "fifo": errSpecial, "folder/file/below": ErrNotFolder, "fifo/below": ErrNotFolder,
		"loop": errLinkLoop, "a\x00b": errBadPath, strings.Repeat("a/", 600): errBadPath, strings.Repeat("a", 300): syscall.ENAMETOOLONG,
		"./@skills/a.md": errReserved, "@Skills": errReserved,
	} {
		_, err := root.Open(path)
		assert.Equal(t, want, err, path)
		assert.Equal(t, want, put(root, path, "x"), path)
	}
	assert.Equal(t, ErrFolder, put(root, "new/", "x"))
	_, err := root.List("fifo")
	assert.Equal(t, ErrNotFolder, err)

	devices, err := New(Options{Dir: "/dev"})
	require.NoError(t, err)
	_, err = devices.For("cli::a").Open("null")
	assert.Equal(t, errSpecial, err)
}
