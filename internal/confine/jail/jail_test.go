package jail

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	Main()
	os.Exit(m.Run())
}

func newJail(t *testing.T) *Jail {
	j, err := New(t.Context(), Options{MemoryMB: 1024, TmpMB: 1, MaxProcesses: 64})
	if err != nil && os.Getenv("SKILLGATE_TEST_SHELL") == "" {
		t.Skipf("no sandbox here, which SKILLGATE_TEST_SHELL=required makes a failure: %v", err)
	}
	require.NoError(t, err)
	return j
}

func run(t *testing.T, j *Jail, command Command) (code int, output string) {
	t.Helper()
	var printed strings.Builder
	command.Output, command.MaxFileBytes = &printed, 4096
	code, err := j.Run(t.Context(), command)
	require.NoError(t, err)
	return code, printed.String()
}

func folderWith(t *testing.T, names ...string) string {
	folder := t.TempDir()
	for _, name := range names {
		require.NoError(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		require.NoError(t, os.WriteFile(filepath.Join(folder, name), []byte(name+"\n"), 0o600))
	}
	return folder
}

func TestACommandHasOnlyItsOwnVariablesAndGivesItsExitCode(t *testing.T) {
	t.Setenv("OF_THE_BOT", "kept out")
	code, output := run(t, newJail(t), Command{Script: `echo "$GIVEN,$OF_THE_BOT,$PWD"; echo bad >&2; exit 3`, Env: []string{"GIVEN=1"}})
	assert.Equal(t, 3, code)
	assert.Equal(t, "1,,/work\nbad\n", output)
}

func TestACommandSeesTheFoldersThatItIsGivenAndWritesOnlyInItsOwn(t *testing.T) {
	work, skill, other := folderWith(t, "people/ann/a", "people/bob/b"), folderWith(t, "doc"), folderWith(t, "c")
	_, output := run(t, newJail(t), Command{
		Script: `exec 2>/dev/null; echo new >made; cat people/*/* /skills/one/doc /etc/given "$OTHER/c"; echo changed >/skills/one/doc || echo refused`,
		Env:    []string{"OTHER=" + other}, Work: work, Hidden: "people", Unhidden: []string{"people/ann"},
		Skills: map[string]string{"one": skill}, Files: map[string][]byte{"/etc/given": []byte("given\n")},
	})
	assert.Equal(t, "people/ann/a\ndoc\ngiven\nrefused\n", output)
	assert.FileExists(t, filepath.Join(work, "made"))
}

func TestAFileStopsGrowingAtItsLimit(t *testing.T) {
	work := t.TempDir()
	code, _ := run(t, newJail(t), Command{Script: "head -c 9000 /dev/zero >large", Work: work})
	assert.NotZero(t, code)
	info, err := os.Stat(filepath.Join(work, "large"))
	require.NoError(t, err)
	assert.EqualValues(t, 4096, info.Size())
}

type cancelOnOutput context.CancelFunc

func (cancel cancelOnOutput) Write(output []byte) (int, error) {
	cancel()
	return len(output), nil
}

func TestCancellingEndsACommandAndItsChildren(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := newJail(t).Run(ctx, Command{Script: "sleep 600 & echo started; wait", Output: cancelOnOutput(cancel)})
	assert.ErrorIs(t, err, context.Canceled)
}

func TestMissingNamesTheProgramsThatAreNotThere(t *testing.T) {
	missing, err := newJail(t).Missing(t.Context(), []string{"sh", "no-such-program"})
	require.NoError(t, err)
	assert.Equal(t, []string{"no-such-program"}, missing)
}

func TestAMountMayNotShowPrivateFilesOrTakeTheSandboxsPlaces(t *testing.T) {
	mount := folderWith(t, "data/store")
	link := filepath.Join(t.TempDir(), "link")
	require.NoError(t, os.Symlink(mount, link))
	require.NoError(t, Options{Mounts: []string{mount}, Private: []string{mount + "-beside"}}.checkMounts())
	for reason, options := range map[string]Options{
		"is not a folder":   {Mounts: []string{filepath.Join(mount, "data/store")}},
		"its own use":       {Mounts: []string{"/"}},
		"overlaps":          {Mounts: []string{mount}, Private: []string{filepath.Join(link, "not/made/yet")}},
		"would see " + link: {Mounts: []string{link}, Private: []string{filepath.Dir(mount)}},
	} {
		unavailable, ok := errors.AsType[*Unavailable](options.checkMounts())
		require.True(t, ok, reason)
		assert.Contains(t, unavailable.Reason, reason)
	}
}

func TestASystemFolderThatAppearsLaterIsSeenByTheNextCommand(t *testing.T) {
	etc, former := t.TempDir(), systemPatterns
	systemPatterns = append(slices.Clip(former), etc+"/java-*")
	t.Cleanup(func() { systemPatterns = former })
	j := newJail(t)
	require.NoError(t, os.Rename(folderWith(t, "security"), etc+"/java-21"))
	_, output := run(t, j, Command{Script: "cat " + etc + "/java-21/security"})
	assert.Equal(t, "security\n", output)
}
