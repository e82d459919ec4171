package sandbox

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"math"
	"os"
	"path"
	"slices"
	"strings"
	"syscall"
	"time"

	"skillgate/internal/confine/atomicfile"
)

// settleTime is how old a file's last change must be for its timestamps to reveal the next one. Some file systems count in seconds.
const settleTime = 2 * time.Second

// snapshot is what a folder held when it was leased. The trash has a copy of each of its
// files, since a program can change them in place. Its JSON is a stored format.
type snapshot struct {
	At time.Time `json:"at"`
	author
	Entries map[rawPath]snapshotEntry `json:"entries"`
}

type snapshotEntry struct {
	state
	Inode uint64 `json:"inode"`
	// Version is empty if the timestamps cannot be relied on.
	Version string `json:"version,omitempty"`
}

// version changes with any change to a file. No program can set the change time.
func version(info fs.FileInfo) string {
	return fmt.Sprint(inode(info), info.Size(), info.ModTime().UnixNano(), changeTime(info).UnixNano())
}

// readSnapshot returns an empty snapshot for one that is missing, or that a crash cut short.
func readSnapshot(path string) (snapshot, error) {
	content, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return snapshot{}, err
	}
	var taken snapshot
	_ = json.Unmarshal(content, &taken) // it decodes nothing of a text that is not whole
	return taken, nil
}

// takeSnapshot copies the files that have changed since the last one.
func (t *trash) takeSnapshot(root *os.Root, entries map[rawPath]fs.FileInfo) (snapshot, error) {
	last, err := readSnapshot(t.path(snapshotName))
	if err != nil {
		return snapshot{}, err
	}
	taken := snapshot{At: t.now, author: t.by, Entries: map[rawPath]snapshotEntry{}}
	for name, info := range entries {
		entry := snapshotEntry{state: describe(root, string(name), info), Inode: inode(info)}
		if entry.Kind == kindFile {
			if known := last.Entries[name]; known.Version == version(info) && t.hasCopy(known.Digest) {
				entry.Digest = known.Digest
			} else if entry.Digest, err = t.snapshotFile(root, string(name), entry.Size); errors.Is(err, fs.ErrNotExist) {
				continue // another command has just removed it
			} else if err != nil && !errors.Is(err, fs.ErrPermission) {
				return snapshot{}, err
			}
			if t.now.Sub(changeTime(info)) > settleTime {
				entry.Version = version(info)
			}
		}
		taken.Entries[name] = entry
	}
	return taken, nil
}

// snapshotFile waits for the disk only with a file that a person sent. A program's own writes do not wait either.
func (t *trash) snapshotFile(root *os.Root, name string, size int64) (Digest, error) {
	digest, err := t.copyIn(root, name, size)
	if err == nil && t.wasSent(digest) {
		err = syncPath(t.copyPath(digest))
	}
	return digest, err
}

// beginLease stores a snapshot in a file that stays locked while its process lives.
func (t *trash) beginLease(taken snapshot) (*os.File, error) {
	if err := os.MkdirAll(t.path(leasesName), 0o700); err != nil {
		return nil, err
	}
	file, err := os.OpenFile(t.path(leasesName, rand.Text()), os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(flock(file, syscall.LOCK_EX), json.NewEncoder(file).Encode(taken)); err != nil {
		file.Close()
		return nil, errors.Join(err, os.Remove(file.Name()))
	}
	return file, nil
}

func (t *trash) leasePaths() (paths []string) {
	files, _ := os.ReadDir(t.path(leasesName)) // there is none before the first lease
	for _, file := range files {
		paths = append(paths, t.path(leasesName, file.Name()))
	}
	return paths
}

func leaseIsRunning(path string) bool {
	file, err := os.Open(path)
	if err != nil {
		return false
	}
	defer file.Close()
	return flock(file, syscall.LOCK_SH|syscall.LOCK_NB) != nil
}

// recoverLeases ends the leases of processes that have died.
func (t *trash) recoverLeases(r *Root) error {
	for _, path := range t.leasePaths() {
		if leaseIsRunning(path) {
			continue
		}
		taken, err := readSnapshot(path)
		if err != nil {
			return err
		}
		if taken.Entries != nil && !r.shared {
			t.by = taken.author
			if _, err = r.newLease(taken).settle(t); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
		if err := os.Rename(path, t.path(snapshotName)); err != nil {
			return err
		}
	}
	return nil
}

// otherChanges are the changes that were recorded during a lease, which its program therefore did not make.
type otherChanges struct {
	results map[rawPath]state
	moves   []change
}

func (t *trash) changesSince(began time.Time) (otherChanges, error) {
	changes, err := t.readJournal()
	others := otherChanges{results: map[rawPath]state{}}
	for _, c := range changes {
		switch {
		case c.At.Before(began) || c.InSkills:
		case c.isMove():
			others.moves = append(others.moves, c)
		default:
			others.results[c.Path] = c.After
		}
	}
	return others, err
}

func (o otherChanges) moved(name rawPath) bool {
	return slices.ContainsFunc(o.moves, func(c change) bool { return name.within(c.Path) || name.within(c.MovedFrom) })
}

func (o otherChanges) touched(name rawPath) bool {
	_, changed := o.results[name]
	return changed || o.moved(name)
}

// stateNow returns what an entry of the folder holds. It reads a file only if that may differ from the snapshot.
func (s snapshot) stateNow(root *os.Root, name rawPath, info fs.FileInfo) state {
	if was := s.Entries[name]; was.Version != "" && was.Version == version(info) {
		return was.state
	}
	now, _ := inspect(root, string(name), math.MaxInt64) // what cannot be looked at counts as gone
	return now
}

// recordDifferences records how the folder differs from the snapshot. What is gone comes
// first, and innermost first, so that the changes can be taken back in reverse.
func (t *trash) recordDifferences(root *os.Root, taken snapshot, entries map[rawPath]fs.FileInfo, others otherChanges) error {
	var changes []change
	compare := func(name rawPath, now state) {
		was := taken.Entries[name].state
		if result, changed := others.results[name]; changed && (result.same(now) || t.canRestore(result)) {
			was = result
		}
		purged := was.Digest != "" && !t.hasCopy(was.Digest)
		draft := strings.HasPrefix(path.Base(string(name)), atomicfile.DraftPrefix)
		if !was.same(now) && !purged && !draft && !others.moved(name) {
			changes = append(changes, change{Path: name, Before: was, After: now, Kept: was.Digest != "" && was.Size <= t.maxBytes})
		}
	}
	for _, name := range slices.SortedFunc(maps.Keys(taken.Entries), func(a, b rawPath) int { return cmp.Compare(b, a) }) {
		if entries[name] == nil {
			compare(name, state{})
		}
	}
	for _, name := range slices.Sorted(maps.Keys(entries)) {
		compare(name, taken.stateNow(root, name, entries[name]))
	}
	return t.record(changes...)
}
