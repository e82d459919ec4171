package sandbox

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/internal/testkit/seeded"
)

// linkedTree makes a root with links of every kind, next to a secret.
func linkedTree(t *testing.T) (*Root, string) {
	box, base := newBox(t, "root", Options{})
	plant(t, base+"/root/dir/file", "inside")
	plant(t, base+"/root2/file", "secret")
	for name, target := range map[string]string{
		"in": "dir", "abs": base + "/root/dir/file", "planned": "dir/new", "dir/up": "..",
		"out": "../root2", "dangling": base + "/root2/new",
	} {
		require.NoError(t, os.Symlink(target, base+"/root/"+name))
	}
	return box.For("cli::a"), base
}

func TestTheTwoChecksHaveTheirOwnErrors(t *testing.T) {
	root, base := linkedTree(t)
	for path, want := range map[string]string{
		"..": "path outside sandbox", "dir/../../root2/file": "path outside sandbox", base + "/root2/file": "path outside sandbox",
		"out/file": "path escapes sandbox via symlink", "out/not/yet": "path escapes sandbox via symlink", "dangling": "path escapes sandbox via symlink",
	} {
		_, err := root.Open(path)
		assert.EqualError(t, err, want, path)
		_, err = root.List(path)
		assert.EqualError(t, err, want, path)
		assert.EqualError(t, put(root, path, "x"), want, path)
	}
}

func TestALinkThatStaysInsideWorks(t *testing.T) {
	root, base := linkedTree(t)
	for _, path := range []string{"in/file", "abs", "dir/up/dir/file", base + "/root/in/file"} {
		holds(t, root, path, "inside")
	}
	require.NoError(t, put(root, "planned", "through"))
	holds(t, root, "dir/new", "through")
	assert.NoError(t, put(root, "..dots..", ""))
	names, err := root.List(".")
	require.NoError(t, err)
	assert.Equal(t, []string{"..dots..", "abs", "dangling", "dir/", "in/", "out", "planned"}, names)
}

func TestTheRootItselfMayBeALink(t *testing.T) {
	box, base := newBox(t, "link", Options{})
	plant(t, base+"/real/file", "here")
	require.NoError(t, os.Symlink("real", base+"/link"))
	holds(t, box.For("cli::a"), "file", "here")
	holds(t, box.For("cli::a"), base+"/link/file", "here")
}

func TestForbiddenPlacesAreRefusedWhateverTheRoot(t *testing.T) {
	base := t.TempDir()
	for _, name := range []string{"real.yaml", "store/db", "skills/a.md", "skills/token", "store2/file"} {
		plant(t, base+"/"+name, "text")
	}
	require.NoError(t, os.Symlink("real.yaml", base+"/config.yaml"))
	require.NoError(t, os.Symlink("store", base+"/alias"))
	require.NoError(t, os.Link(base+"/real.yaml", base+"/hard"))
	forbidden := []string{"", base + "/config.yaml", base + "/.env", base + "/store", base + "/skills", base + "/skills/token"}

	for _, dir := range []string{base, "/"} {
		box, err := New(Options{Dir: dir, Forbidden: forbidden})
		require.NoError(t, err)
		root := box.For("cli::a")
		for _, name := range []string{"config.yaml", "real.yaml", "hard", ".env", ".ENV", ".env/a", "store", "store/db", "alias/db-wal", "skills/a.md"} {
			_, err := root.Open(base + "/" + name)
			assert.Equal(t, errForbidden, err, name)
			assert.Equal(t, errForbidden, put(root, base+"/"+name, "x"), name)
		}
		holds(t, root, base+"/store2/file", "text")
		if dir == "/" {
			_, err = root.Resolve("/proc/self/status")
			assert.Equal(t, errForbidden, err)
		}

		skills, err := box.Skills(base+"/skills", "cli::a")
		require.NoError(t, err)
		holds(t, skills, "a.md", "text")
		_, err = skills.Open("token")
		assert.Equal(t, errForbidden, err)
	}
}

func TestAnyPathEndsInsideTheRootOrIsRefused(t *testing.T) {
	root, base := linkedTree(t)
	realRoot, err := filepath.EvalSymlinks(base + "/root")
	require.NoError(t, err)
	steps := rapid.SampledFrom([]string{"", ".", "..", "dir", "file", "in", "up", "out", "abs", "dangling", "root", "root2", "new"})
	seeded.Check(t, func(t *rapid.T) {
		for _, steps := range rapid.SliceOfN(rapid.SliceOfN(steps, 0, 6), 10, 10).Draw(t, "paths") {
			for _, start := range []string{"", base + "/root/"} {
				path := start + strings.Join(steps, "/")
				cleaned := filepath.Clean(path)
				if !filepath.IsAbs(path) {
					cleaned = filepath.Join(base, "root", path)
				}
				reached, missing := filepath.EvalSymlinks(cleaned)
				place, err := root.Resolve(path)
				switch {
				case !strings.HasPrefix(cleaned+"/", base+"/root/"):
					require.Equal(t, errOutside, err, path)
				case missing != nil:
					require.True(t, errors.Is(err, ErrSymlink) || filepath.IsLocal(place.Target), path)
				case !strings.HasPrefix(reached+"/", realRoot+"/"):
					require.Equal(t, ErrSymlink, err, path)
				default:
					require.NoError(t, err, path)
					require.Equal(t, reached, filepath.Join(realRoot, place.Target))
				}
			}
		}
	})
}
