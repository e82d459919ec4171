package ops_test

import (
	"os"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/config"
	"skillgate/internal/ops"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

// nodeAt is a process with the default folders under dir.
func nodeAt(db *store.Store, dir string) ops.Operator {
	c := &config.Config{DataDir: dir}
	c.Files.Dir, c.Skills.Dir = filepath.Join(dir, "files_sandbox", "{session}"), filepath.Join(dir, "skills")
	return ops.Operator{Config: c, Store: db}
}

func markedNode(t *testing.T) ops.Operator {
	node := nodeAt(storetest.OpenAt(t, store.Options{PostgresURL: storetest.PostgresURL(t)}), t.TempDir())
	var starts sync.WaitGroup
	for range 3 {
		starts.Go(func() { assert.NoError(t, node.UseFolders(t.Context())) })
	}
	starts.Wait()
	return node
}

func refusedKey(t *testing.T, err error) string {
	t.Helper()
	var refusal *ops.UnsharedFolderError
	require.ErrorAs(t, err, &refusal)
	return refusal.Key
}

func TestEachFolderMustBeSharedUntilAnotherIsAdopted(t *testing.T) {
	first, ctx := markedNode(t), t.Context()
	require.NoError(t, first.Store.ReportNode(ctx, store.Node{Name: "first"}))
	second := nodeAt(first.Store, t.TempDir())
	assert.Equal(t, "files.dir", refusedKey(t, second.UseFolders(ctx)))
	second.Config.Files.Dir = first.Config.Files.Dir
	assert.Equal(t, "data_dir", refusedKey(t, second.UseFolders(ctx)))
	second.Config.DataDir = first.Config.DataDir
	assert.Equal(t, "skills.dir", refusedKey(t, second.UseFolders(ctx)))

	adopted, err := second.AdoptFolders(ctx)
	require.NoError(t, err)
	assert.Equal(t, []string{second.Config.Skills.Dir}, adopted)
	assert.NoError(t, second.UseFolders(ctx))
	assert.Equal(t, "skills.dir", refusedKey(t, first.WatchFolders(ctx, time.Millisecond)))
}

func TestACopyIsAMoveOnlyWhileNoNodeServes(t *testing.T) {
	first, ctx := markedNode(t), t.Context()
	copied := nodeAt(first.Store, t.TempDir())
	require.NoError(t, os.CopyFS(copied.Config.DataDir, os.DirFS(first.Config.DataDir)))
	require.NoError(t, first.Store.ReportNode(ctx, store.Node{Name: "first"}))
	assert.ErrorContains(t, copied.UseFolders(ctx), "the node first still serves")

	mounted := nodeAt(first.Store, filepath.Join(t.TempDir(), "mount"))
	require.NoError(t, os.Symlink(first.Config.DataDir, mounted.Config.DataDir))
	require.NoError(t, os.Chmod(ops.FolderMarkFiles(first.Config)[0], 0o640))
	assert.NoError(t, mounted.UseFolders(ctx), "the same folder by another path, with other rights")

	require.NoError(t, first.Store.ForgetNode(ctx, "first"))
	assert.NoError(t, copied.UseFolders(ctx))
	assert.Equal(t, "files.dir", refusedKey(t, first.UseFolders(ctx)), "what was left behind is stale")

	require.NoError(t, os.RemoveAll(copied.Config.Skills.Dir))
	assert.NoError(t, copied.UseFolders(ctx), "skills may be deployed anew")
}
