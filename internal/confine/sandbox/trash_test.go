package sandbox

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"pgregory.net/rapid"

	"skillgate/agent"
	"skillgate/internal/testkit/seeded"
)

// chat is one session of a sandbox with a trash.
type chat struct {
	t          require.TestingT
	box        *Sandbox
	dir, state string
	keys       int
}

func newChat(t *testing.T, quota int64) *chat { return chatIn(t, t.TempDir(), "{session}", quota) }

func chatIn(t require.TestingT, base, dir string, quota int64) *chat {
	c := &chat{t: t, state: filepath.Join(base, "state")}
	var err error
	c.box, err = New(Options{Dir: filepath.Join(base, dir), StateDir: c.state, MaxSessionBytes: quota, TrashRetention: time.Hour})
	require.NoError(t, err)
	c.dir = c.turn(0, "").dir
	return c
}

func (c *chat) turn(id int64, person string) *Root {
	return c.box.ForCaller(agent.Caller{Session: "tg::-1", Turn: id, Speaker: agent.Speaker{ID: person}})
}

func (c *chat) write(root *Root, pathsAndContents ...string) {
	for i := 0; i < len(pathsAndContents); i += 2 {
		require.NoError(c.t, put(root, pathsAndContents[i], pathsAndContents[i+1]))
	}
}

func (c *chat) send(person, path, content string) Digest {
	digest, err := c.turn(1000, person).Receive(path, strings.NewReader(content))
	require.NoError(c.t, err)
	return digest
}

func (c *chat) tryUndo(person string) (Undone, error) {
	c.keys++
	return c.turn(0, person).Undo(UndoRequest{Key: fmt.Sprint(c.keys)})
}

func (c *chat) undo(person string) Undone {
	done, err := c.tryUndo(person)
	require.NoError(c.t, err)
	return done
}

// lend runs a program on the folder.
func (c *chat) lend(root *Root, program func()) Cleanup {
	lease, err := root.Lease()
	require.NoError(c.t, err)
	program()
	done, err := lease.End()
	require.NoError(c.t, err)
	return done
}

func (c *chat) at(name string) string { return filepath.Join(c.dir, name) }

// overwrite changes a file in place, as a program does.
func (c *chat) overwrite(name, content string) {
	require.NoError(c.t, os.WriteFile(c.at(name), []byte(content), 0o644))
}

func (c *chat) remove(name string) { require.NoError(c.t, os.RemoveAll(c.at(name))) }

func treeOf(dir string) map[string]string {
	tree := map[string]string{}
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		name, _ := filepath.Rel(dir, path)
		if target, notLink := os.Readlink(path); notLink == nil {
			tree[name] = "-> " + target
		} else if err == nil && !entry.IsDir() {
			content, _ := os.ReadFile(path)
			tree[name] = string(content)
		} else if name != "." {
			tree[name] = "/"
		}
		return nil
	})
	return tree
}

func (c *chat) tree() map[string]string { return treeOf(c.dir) }

// stored is all that the state folder holds.
func (c *chat) stored() string { return fmt.Sprint(treeOf(c.state)) }

func newest([]Version) (int, error) { return 0, nil }

func TestARestoreThatFailsHidesNothingFromUndo(t *testing.T) {
	c := newChat(t, 0)
	c.write(c.turn(1, "ann"), "a/b", "kept")
	root := c.turn(2, "ann")
	require.NoError(t, root.Delete("a", true))
	c.write(root, "a", "a file now")
	_, err := root.Restore("a/b", newest)
	require.ErrorIs(t, err, ErrNotFolder)

	c.undo("ann")
	assert.Equal(t, map[string]string{"a": "/", "a/b": "kept"}, c.tree())
}

func TestAMoveIsUndoneAfterChangesThatCancelEachOther(t *testing.T) {
	c := newChat(t, 0)
	c.write(c.turn(1, "ann"), "old", "text")
	require.NoError(t, c.turn(2, "ann").Move("old", "new"))
	c.write(c.turn(3, "bob"), "new", "other", "new", "text")

	assert.Equal(t, []string{"old"}, c.undo("ann").Restored)
	assert.Equal(t, map[string]string{"old": "text"}, c.tree())
}

func TestUndoingTurnsInReversePassesThroughEveryEarlierState(t *testing.T) {
	paths := rapid.SampledFrom([]string{"a", "b", "d", "d/a", "d/b", "d/e/a", "a/b"})
	contents := rapid.SampledFrom([]string{"", "one", "two", "three"})
	seeded.Check(t, func(rt *rapid.T) {
		c := chatIn(rt, t.TempDir(), "{session}", 0)
		step := func(root *Root) { // a refused step is as good as any
			path, other, content := paths.Draw(rt, "path"), paths.Draw(rt, "other"), contents.Draw(rt, "content")
			switch rapid.IntRange(0, 8).Draw(rt, "step") {
			case 0, 1, 2:
				_ = put(root, path, content)
			case 3:
				_ = root.Delete(path, true)
			case 4:
				_ = root.Move(path, other)
			case 5:
				c.lend(root, func() { _ = os.WriteFile(c.at(path), []byte(content), 0o644) })
			case 6:
				c.lend(root, func() { _ = os.Rename(c.at(path), c.at(other)) })
			case 7:
				c.lend(root, func() { _, _ = os.RemoveAll(c.at(path)), os.MkdirAll(c.at(other), 0o755) })
			case 8:
				_, _ = root.Restore(path, newest)
			}
		}
		var states []map[string]string
		for turn := range int64(rapid.IntRange(1, 3).Draw(rt, "turns")) {
			states = append(states, c.tree())
			for range rapid.IntRange(1, 4).Draw(rt, "steps") {
				step(c.turn(turn+1, fmt.Sprint(turn)))
			}
		}
		for turn := len(states) - 1; turn >= 0; turn-- {
			done, err := c.tryUndo(fmt.Sprint(turn))
			if err != nil {
				require.ErrorIs(rt, err, ErrNothingToUndo)
			}
			require.Equal(rt, states[turn], c.tree())
			require.Equal(rt, Undone{Turn: done.Turn, Restored: done.Restored, Removed: done.Removed}, done)
		}
	})
}

func TestUndoTakesOnesOwnTurnAndLeavesWhatChangedSince(t *testing.T) {
	for _, dir := range []string{"{session}", "shared"} {
		c := chatIn(t, t.TempDir(), dir, 0)
		c.send("ann", "contract", "signed")
		c.write(c.turn(0, agent.OperatorID), "plan", "first", "report", "done")
		ann := c.turn(1, "ann")
		c.write(ann, "contract", "draft", "contract", "ruined", "plan", "second", "new/note", "hello")
		require.NoError(t, ann.Move("report", "old"))
		c.write(c.turn(2, "bob"), "plan", "third", "old", "revised")

		_, err := c.tryUndo("eve")
		require.ErrorIs(t, err, ErrNothingToUndo)
		want := Undone{Turn: 1, Restored: []string{"contract"}, Removed: []string{"new/note"}, Changed: []string{"old", "plan"}}
		assert.Equal(t, want, c.undo("ann"))
		assert.Equal(t, map[string]string{"contract": "signed", "plan": "third", "old": "revised"}, c.tree())

		again, err := c.turn(0, "ann").Undo(UndoRequest{Key: fmt.Sprint(c.keys), Anyones: true})
		require.NoError(t, err)
		assert.Equal(t, want, again, "a repeated request goes no further back")
		_, err = c.turn(0, "admin").Undo(UndoRequest{Key: "open", Anyones: true, OpenTurns: []int64{3, 2}})
		require.ErrorIs(t, err, ErrBusy)
		_, err = c.turn(0, "admin").Undo(UndoRequest{Key: "admin", Anyones: true})
		require.NoError(t, err)
		_, err = c.turn(0, "admin").Undo(UndoRequest{Key: "further", Anyones: true})
		require.ErrorIs(t, err, ErrNothingToUndo, "neither sending nor the console is a turn's change")

		_, err = c.turn(3, "ann").Restore("new/note", newest)
		require.NoError(t, err)
		assert.Equal(t, map[string]string{"contract": "signed", "plan": "second", "old": "done", "new": "/", "new/note": "hello"}, c.tree())
	}
}

func TestUndoBringsBackLinksModesTimesAndOddNames(t *testing.T) {
	c := newChat(t, 0)
	const odd = "\xb1\xa8\xb8\xe6\n\"\\.txt"
	then := time.Date(2020, 1, 2, 3, 4, 5, 0, time.UTC)
	c.lend(c.turn(1, "ann"), func() {
		c.overwrite(odd, "text")
		require.NoError(t, os.Symlink("/etc/passwd", c.at("link")))
		require.NoError(t, os.Chmod(c.at(odd), 0o750))
		require.NoError(t, os.Chtimes(c.at(odd), then, then))
	})
	before := c.tree()
	c.lend(c.turn(2, "ann"), func() { c.remove(odd); c.remove("link") })
	c.undo("ann")
	assert.Equal(t, before, c.tree())
	info, err := os.Stat(c.at(odd))
	require.NoError(t, err)
	assert.Equal(t, fs.FileMode(0o750), info.Mode())
	assert.True(t, then.Equal(info.ModTime()))
}

func TestRestoreFollowsMovesAndKnowsWhatWasSent(t *testing.T) {
	c := newChat(t, 0)
	c.send("ann", "attachments/1-1-contract", "signed")
	c.lend(c.turn(1, "bob"), func() { c.overwrite("attachments/1-1-contract", "edited") })
	require.NoError(t, c.turn(2, "bob").Move("attachments", "legal"))
	c.write(c.turn(3, "bob"), "legal/1-1-contract", "ruined", "legal/other", "other")

	_, err := c.turn(4, "ann").Restore("legal/1-1-contract", func(versions []Version) (int, error) {
		require.Len(t, versions, 2)
		assert.Equal(t, []bool{false, true}, []bool{versions[0].AsSent, versions[1].AsSent})
		return 1, nil
	})
	require.NoError(t, err)
	require.NoError(t, c.turn(5, "bob").Delete("legal", true))
	restored, err := c.turn(6, "ann").Restore("legal", newest)
	require.NoError(t, err)
	assert.Len(t, restored, 2)
	assert.Equal(t, map[string]string{"legal": "/", "legal/1-1-contract": "signed", "legal/other": "other"}, c.tree())

	_, err = c.box.For("tg::2").Restore("legal/other", newest)
	require.ErrorIs(t, err, ErrNotInTrash)
}

func TestRestoreKeepsTheQuotaAndRefusesADamagedCopy(t *testing.T) {
	c := newChat(t, 10)
	root := c.turn(1, "ann")
	c.write(root, "a", "12345678")
	require.NoError(t, root.Delete("a", false))
	c.write(root, "b", "12345")
	_, err := root.Restore("a", newest)
	require.ErrorIs(t, err, ErrTooLarge)

	require.NoError(t, root.Erase("b"))
	plant(t, filepath.Join(root.trashDir(), copiesName, fmt.Sprintf("%x", sha256.Sum256([]byte("12345678")))), "1234")
	_, err = root.Restore("a", newest)
	require.ErrorIs(t, err, errDamagedCopy)
	assert.Empty(t, c.tree())
}

func (c *chat) trashed() (paths []string) {
	copies, err := c.turn(0, "").Trashed()
	require.NoError(c.t, err)
	for _, version := range copies {
		paths = append(paths, version.Path)
	}
	return paths
}

func TestAFullTrashDropsTheOldestButWhatWasSentLast(t *testing.T) {
	c := newChat(t, 30)
	c.send("ann", "sent", "sent by an")
	require.NoError(t, c.turn(1, "ann").Delete("sent", false))
	for i, name := range []string{"a", "b", "c"} {
		c.write(c.turn(0, ""), name, "content: "+name)
		assert.Equal(t, i < 2, c.turn(0, "").trashHolds(name, "missing", "../outside"), name)
		assert.Equal(t, i < 2, c.turn(0, "").trashHolds("."), name)
		require.NoError(t, c.turn(int64(i+2), name).Delete(name, false))
	}
	assert.Equal(t, []string{"c", "b", "sent"}, c.trashed())
	assert.NotContains(t, c.stored(), "content: a")
	assert.Equal(t, []string{"a"}, c.undo("a").Lost)

	for i := range 20 {
		c.write(c.turn(9, "loop"), "counter", fmt.Sprint("round ", i))
	}
	assert.Equal(t, []string{"c", "b", "sent"}, c.trashed(), "a turn's own drafts push out nothing else")
	assert.Equal(t, []string{"counter"}, c.undo("loop").Removed)
}

func TestAFileLargerThanTheTrashIsReportedAndPushesNothingOut(t *testing.T) {
	c := chatIn(t, t.TempDir(), "shared", 10)
	root := c.turn(1, "ann")
	c.write(root, "small", "1", "small", "2")
	plant(t, c.at("huge"), "more than ten bytes")
	root = c.turn(2, "ann")
	assert.False(t, root.trashHolds("huge"))
	require.NoError(t, root.Delete("huge", false))
	assert.EqualValues(t, 1, root.Unkept())
	assert.Equal(t, []string{"huge"}, c.undo("ann").Lost)
	assert.Equal(t, []string{"small"}, c.trashed())
}

func TestTheJournalIsBoundedAndALongTurnCanStillBeUndone(t *testing.T) {
	c := newChat(t, 0)
	c.write(c.turn(0, ""), "a", "first")
	root := c.turn(1, "ann")
	c.write(root, "a", "second")
	second := state{Kind: kindFile, Size: 6, Digest: Digest(fmt.Sprintf("%x", sha256.Sum256([]byte("second"))))}
	steps := make([]change, maxChanges)
	for i := range steps {
		steps[i] = change{Path: "a", Before: second, After: second}
	}
	require.NoError(t, root.changeWithTrash(func(t *trash) error { return t.record(steps...) }))
	assert.Less(t, len(c.stored()), 2000)
	c.undo("ann")
	assert.Equal(t, map[string]string{"a": "first"}, c.tree())
}

func TestExpiredCopiesAreOutOfReachAndSwept(t *testing.T) {
	c := newChat(t, 0)
	c.write(c.turn(1, "ann"), "name", "secret", "name", "public")
	c.lend(c.turn(2, "ann"), func() {})
	require.NoError(t, c.box.SweepTrash(t.Context()))
	require.Contains(t, c.stored(), "secret")

	c.box.options.TrashRetention = time.Nanosecond
	_, err := c.tryUndo("ann")
	require.ErrorIs(t, err, ErrNothingToUndo)
	_, err = c.turn(3, "ann").Restore("name", newest)
	require.ErrorIs(t, err, ErrNotInTrash)
	require.NoError(t, c.box.SweepTrash(t.Context()))
	assert.NotRegexp(t, "secret|public|name", c.stored())

	c.box.options.TrashRetention = 0
	c.lend(c.turn(4, "ann"), func() { c.overwrite("name", "third") })
	c.write(c.turn(4, "ann"), "name", "fourth")
	assert.NotRegexp(t, "public|third", c.stored())
}

func TestPurgeLeavesNoTraceOfAContentOrAPerson(t *testing.T) {
	for _, by := range []string{"digest", "person", "all"} {
		c := newChat(t, 0)
		digest := c.send("ann", "MARK.txt", "MARK content")
		c.send("bob", "bobs", "bob's own")
		bob := c.turn(1, "bob")
		c.write(bob, "copy", "MARK content", "copy", "other")
		require.NoError(t, bob.Move("MARK.txt", "moved"))
		require.NoError(t, c.turn(2, "ann").Delete("bobs", false))
		lease, err := c.turn(3, "bob").Lease()
		require.NoError(t, err)

		require.NoError(t, bob.Erase("moved"))
		paths, err := bob.Purge(map[string]Purge{"digest": {Digests: []Digest{digest}}, "person": {Person: "ann"}, "all": {All: true}}[by])
		require.NoError(t, err)
		_, err = lease.End()
		require.NoError(t, err)
		assert.Contains(t, paths, "copy")
		assert.NotContains(t, c.stored(), "MARK", by)
		assert.Equal(t, by == "digest", strings.Contains(c.stored(), "ann"), by)
		assert.Equal(t, by != "all", strings.Contains(c.stored(), "bob's own"), by)

		require.NoError(t, c.box.Remove("tg::-1"))
		assert.Empty(t, treeOf(c.state))
	}
}

func TestPurgeOfAPersonTakesWhatTheirTurnsWrote(t *testing.T) {
	c := newChat(t, 0)
	c.write(c.turn(1, "ann"), "a", "MARK one", "a", "MARK two")
	c.write(c.turn(2, "bob"), "a", "bob's", "a", "bob's again")
	_, err := c.turn(0, "").Purge(Purge{Person: "ann"})
	require.NoError(t, err)
	assert.NotRegexp(t, "MARK|ann", c.stored())
	assert.Contains(t, c.stored(), "bob's")
}

func TestACommandThatACrashCutShortCanBeUndone(t *testing.T) {
	c := newChat(t, 0)
	c.send("ann", "contract", "signed")
	lease, err := c.turn(1, "ann").Lease()
	require.NoError(t, err)
	c.overwrite("contract", "ruined")
	_, err = c.tryUndo("ann")
	require.ErrorIs(t, err, ErrBusy)

	require.NoError(t, lease.record.Close()) // as the death of its process does
	journal, err := os.OpenFile(filepath.Join(lease.root.trashDir(), journalName), os.O_WRONLY|os.O_APPEND, 0)
	require.NoError(t, err)
	_, err = journal.WriteString("\n{\"at\":\"20")
	require.NoError(t, err)
	require.NoError(t, journal.Close())
	require.NoError(t, c.box.SweepTrash(t.Context()))
	assert.Equal(t, []string{"contract"}, c.undo("ann").Restored)
	assert.Equal(t, map[string]string{"contract": "signed"}, c.tree())
}

func TestProcessesThatShareATrashLoseNoVersion(t *testing.T) {
	base := t.TempDir()
	var writers sync.WaitGroup
	for node := range 4 {
		c := chatIn(t, base, "{session}", 0)
		writers.Go(func() {
			for i := range 5 {
				assert.NoError(t, put(c.turn(int64(node+1), "ann"), fmt.Sprint(node), fmt.Sprint(node, i)))
				assert.NoError(t, c.box.SweepTrash(t.Context()))
			}
		})
	}
	writers.Wait()
	c := chatIn(t, base, "{session}", 0)
	assert.Len(t, c.trashed(), 16)
	assert.Len(t, treeOf(filepath.Join(c.turn(0, "").trashDir(), copiesName)), 16)
}

func TestPassingTheQuotaRemovesNothingsOnlyCopy(t *testing.T) {
	programs := map[string]func(*chat){
		"unpacks": func(c *chat) {
			c.overwrite("a", "a, unpacked")
			c.remove("a.gz")
			c.overwrite("b", "b, unpacked")
			c.remove("b.gz")
		},
		"empties":  func(c *chat) { c.overwrite("all", "both of them, and more"); c.overwrite("a.gz", "") },
		"inflates": func(c *chat) { c.overwrite("a.gz", strings.Repeat("x", 100)) },
	}
	for name, program := range programs {
		c := newChat(t, 20)
		c.write(c.turn(1, "ann"), "a.gz", "aaa", "b.gz", "bbb")
		done := c.lend(c.turn(2, "bob"), func() {
			c.send("ann", "late", "!")
			program(c)
		})
		require.ErrorIs(t, done.Exceeded, ErrTooLarge, name)
		assert.True(t, done.RolledBack, name)
		assert.Equal(t, map[string]string{"a.gz": "aaa", "b.gz": "bbb", "late": "!"}, c.tree(), name)
		_, err := c.tryUndo("bob")
		assert.ErrorIs(t, err, ErrNothingToUndo, name)
	}
}

func TestACommandIsStoppedAtTheReserveWhateverTheCountShows(t *testing.T) {
	c, free := newChat(t, 0), int64(50<<20)
	c.box.space = func(string) (int64, int64) { return free, 100 << 20 }
	lease, err := c.turn(1, "ann").Lease()
	require.NoError(t, err)
	require.NoError(t, lease.Check())
	free = 10 << 20
	require.ErrorIs(t, lease.Check(), ErrDiskFull)
	_, err = lease.End()
	require.NoError(t, err)
}

func TestFilesLeaveTheDiskAReserve(t *testing.T) {
	base := t.TempDir()
	c := chatIn(t, base, "{session}", 0)
	const disk = 10 << 20
	c.box.space = func(string) (free, total int64) {
		free, counted := disk, map[uint64]bool{}
		_ = filepath.Walk(base, func(_ string, info fs.FileInfo, _ error) error {
			if !counted[inode(info)] {
				free, counted[inode(info)] = free-fileBytes(info), true
			}
			return nil
		})
		return free, disk
	}
	root, megabytes := c.turn(1, "ann"), func(n int) string { return strings.Repeat("x", n<<20) }
	c.write(root, "first", megabytes(3))
	done := c.lend(root, func() { c.overwrite("made", megabytes(3)) })
	require.ErrorIs(t, done.Exceeded, ErrDiskFull)
	assert.Equal(t, []string{"made"}, done.Removed)

	_, err := root.Receive("upload", strings.NewReader(megabytes(4)))
	require.ErrorIs(t, err, ErrDiskFull)
	require.ErrorIs(t, root.Cache().Put("page", strings.NewReader(megabytes(4))), ErrDiskFull)
	c.write(root, "second", "y"+megabytes(1))
	plant(t, filepath.Join(base, "store"), strings.Repeat("x", 3<<19))
	require.ErrorIs(t, put(root, "small", "x"), ErrDiskFull)
	_, err = root.Lease()
	require.ErrorIs(t, err, ErrDiskFull)

	require.NoError(t, c.box.CheckRoomToQueue(1<<10))
	require.ErrorIs(t, c.box.CheckRoomToQueue(1<<20), ErrDiskFull)

	require.NoError(t, root.Delete("second", false), "deleting needs no room")
	assert.Equal(t, []string{"second"}, c.trashed())
	assert.Len(t, c.tree(), 1)
}

func TestTwoTurnsDoNotHaveTheFolderAtOnce(t *testing.T) {
	c := newChat(t, 0)
	c.lend(c.turn(1, "ann"), func() {
		_, err := c.turn(2, "bob").Lease()
		require.ErrorIs(t, err, ErrBusy)
		c.overwrite("anns", "a")
	})
	c.lend(c.turn(2, "bob"), func() { c.overwrite("bobs", "b") })
	assert.Equal(t, []string{"anns"}, c.undo("ann").Removed)
	assert.Equal(t, []string{"bobs"}, c.undo("bob").Removed)
}
