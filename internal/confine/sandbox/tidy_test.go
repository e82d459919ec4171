package sandbox

import (
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func tree(t *testing.T, root *Root) (names []string) {
	require.NoError(t, root.Walk("", func(path string, _ fs.FileInfo) error {
		names = append(names, path)
		return nil
	}))
	return names
}

func TestDeleteRemovesALinkAndNeverWhatItLeadsTo(t *testing.T) {
	box, base := newBox(t, "{session}", Options{})
	root := box.For("cli::a")
	assert.Equal(t, ErrNotFound, root.Delete("a", true))
	require.NoError(t, put(root, "keep/a", "kept"))
	require.NoError(t, put(root, "old/b", ""))
	plant(t, base+"/outside/c", "")
	for link, target := range map[string]string{"in": "keep", "out": "../outside", "old/out": "../../outside", "loop": "loop"} {
		require.NoError(t, os.Symlink(target, base+"/cli+a/"+link))
	}

	assert.Equal(t, ErrSymlink, root.Delete("out/c", false))
	assert.Equal(t, errOutside, root.Delete("../outside", true))
	assert.Equal(t, ErrNotEmpty, root.Delete("old", false))
	for _, top := range []string{"", ".", "keep/..", base + "/cli+a"} {
		assert.Equal(t, errTop, root.Delete(top, true))
	}
	for _, name := range []string{"in/", "out", "old", "loop"} {
		assert.NoError(t, root.Delete(name, true), name)
	}
	assert.Equal(t, []string{"keep", "keep/a"}, tree(t, root))
	assert.FileExists(t, base+"/outside/c")
}

func TestMoveReplacesNothing(t *testing.T) {
	box, _ := newBox(t, "{session}", Options{})
	root := box.For("cli::a")
	require.NoError(t, put(root, "a", "first"))
	require.NoError(t, put(root, "sub/b", "second"))
	assert.Equal(t, ErrExists, root.Move("a", "sub/b"))
	assert.Equal(t, ErrExists, root.Move("a", "sub"))
	assert.Equal(t, ErrNotFound, root.Move("none", "new/none"))
	assert.Equal(t, errOutside, root.Move("a", "../a"))
	assert.Equal(t, errIntoItself, root.Move("sub", "sub/in/sub"))
	assert.Equal(t, errTooDeep, root.Move("sub", strings.Repeat("d/", maxDepth)+"sub"))
	require.NoError(t, root.Move("sub", "x/y"))
	assert.Equal(t, []string{"a", "x", "x/y", "x/y/b"}, tree(t, root))
	holds(t, root, "x/y/b", "second")
}

func TestAForbiddenPlaceIsNeitherWalkedNorTakenAlongWithItsFolder(t *testing.T) {
	base := t.TempDir()
	plant(t, base+"/data/skills/secret.md", "")
	plant(t, base+"/mine/.env", "")
	box, err := New(Options{Dir: base, Forbidden: []string{base + "/data/skills", base + "/later/.env"}})
	require.NoError(t, err)
	root := box.For("cli::a")
	assert.Equal(t, errForbidden, root.Delete("data", true))
	assert.Equal(t, errForbidden, root.Move("data", "open"))
	assert.Equal(t, errForbidden, root.Move("mine", "later"))
	assert.Equal(t, []string{"data", "mine", "mine/.env"}, tree(t, root))
}

func TestNewPathsHaveALimitedDepthAndOldOnesStillWork(t *testing.T) {
	box, base := newBox(t, "{session}", Options{})
	root, deep := box.For("cli::a"), strings.Repeat("d/", 100)+"f"
	assert.Equal(t, errTooDeep, put(root, deep, ""))
	assert.NoError(t, put(root, strings.Repeat("e/", maxDepth)+"f", ""))
	plant(t, base+"/cli+a/"+deep, "old")
	assert.NoError(t, put(root, deep, "new"))
	assert.NoError(t, root.Delete("d", true))
}

func TestTheQuotaOfALargeTreeHoldsAndAnIdleSessionIsForgotten(t *testing.T) {
	for _, dir := range []string{"{session}", "shared"} {
		synctest.Test(t, func(t *testing.T) {
			box, _ := newBox(t, dir, Options{MaxSessionBytes: 100_000, StateDir: t.TempDir()})
			root := box.For("cli::a")
			for i := range smallTree + 2 {
				require.NoError(t, put(root, fmt.Sprint("many/", i), ""))
			}
			large := strings.Repeat("x", 60_000)
			require.NoError(t, put(root, "a", large))
			require.NoError(t, put(root, "a", large))
			require.NoError(t, root.Move("a", "moved/a"))
			assert.ErrorContains(t, put(root, "b", large), "leaves 40000 for this one; to free room")

			time.Sleep(2 * countLifetime)
			synctest.Wait()
			assert.Empty(t, box.ledgers)
			assert.ErrorContains(t, put(root, "b", large), "leaves 40000")

			require.NoError(t, put(root, "c", ""))
			require.NoError(t, os.Remove(filepath.Join(root.dir, "moved/a")))
			assert.NoError(t, put(root, "b", large+large[:40_000]), "room that another process freed counts at once")
			require.NoError(t, root.Delete("b", false))
			assert.NoError(t, put(root, "d", large))
		})
	}
}

func TestACacheIsASessionsOwnBoundedAndGoesWithIt(t *testing.T) {
	state := t.TempDir()
	box, _ := newBox(t, "{session}", Options{StateDir: state})
	cache := box.For("cli::a").Cache()
	require.NoError(t, cache.Put("../key", strings.NewReader("kept")))
	file := cache.Open("../key")
	content, err := io.ReadAll(file)
	require.NoError(t, err)
	require.NoError(t, file.Close())
	assert.Equal(t, "kept", string(content))
	assert.Nil(t, box.For("cli::b").Cache().Open("../key"))

	expired := time.Now().Add(-cacheLifetime - time.Hour)
	require.NoError(t, os.Chtimes(filepath.Join(cache.dir, entryName("../key")), expired, expired))
	box.sweptAt = time.Time{}
	other := box.For("cli::b").Cache()
	for i := range maxCacheEntries + 2 {
		require.NoError(t, other.Put(fmt.Sprint(i), strings.NewReader("")))
	}
	assert.Nil(t, cache.Open("../key"))
	entries, _ := os.ReadDir(other.dir)
	assert.Len(t, entries, maxCacheEntries)

	require.NoError(t, box.Remove("cli::b"))
	assert.NoDirExists(t, state+"/cli+b")
}

// BenchmarkWriteBesideATree writes beside paths that are 500 folders deep.
func BenchmarkWriteBesideATree(b *testing.B) {
	for _, paths := range []int{1, 10} {
		base := b.TempDir()
		for i := range paths {
			require.NoError(b, os.MkdirAll(fmt.Sprint(base, "/cli+a/", i, strings.Repeat("/d", 499)), 0o755))
		}
		for _, idle := range []bool{false, true} {
			b.Run(fmt.Sprintf("paths=%d/afterIdle=%t", paths, idle), func(b *testing.B) {
				box, err := New(Options{Dir: base + "/{session}", MaxSessionBytes: 1 << 20})
				require.NoError(b, err)
				for b.Loop() {
					if idle {
						clear(box.ledgers)
					}
					require.NoError(b, put(box.For("cli::a"), "note", "text"))
				}
			})
		}
	}
}
