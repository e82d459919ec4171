package sandbox

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path"
	"syscall"
	"time"
)

var errLongPath = fmt.Errorf("%w: a folder's path may have %d bytes", ErrTooLarge, maxPathBytes)

// Lease lets another program write directly in a session's own folder. Nothing can
// refuse that program's writes, so the quota is kept by looking.
type Lease struct {
	// Dir is the folder's path on the host.
	Dir string
	// MaxFileBytes is the largest file that the program may write. It is zero
	// while the session is past its quota, so that it can only make room.
	MaxFileBytes int64

	root *Root
	// before is what the session had at the start. allowed is that or the quota, whichever is more.
	before, allowed usage
	snapshot        snapshot
	// shortfall is how far the disk was into its reserve at the start.
	shortfall int64
	// record holds the snapshot in the trash, so that a crash loses nothing that the program replaced.
	record *os.File
}

// Lease makes the session's folder if need be, and copies its files to the trash's folder,
// so that what the program replaces can be kept. The caller must End the lease. It fails with ErrBusy while
// another turn has one, since nothing would tell whose program made a change.
func (r *Root) Lease() (*Lease, error) {
	if r.shared || r.stateDir == "" {
		return nil, errors.New("only a session's own folder, with a trash, can be leased")
	}
	_, unlock := r.lockLedger() // so that no tool is halfway through a change
	defer unlock()
	root, err := r.openToRestore()
	if err != nil {
		return nil, scrub(err)
	}
	defer root.Close()
	var l *Lease
	err = r.withTrash(func(t *trash) error {
		for _, running := range t.leasePaths() {
			if taken, err := readSnapshot(running); err != nil || taken.author != t.by {
				return cmp.Or(err, ErrBusy)
			}
		}
		entries, err := (&Lease{Dir: r.dir}).list()
		if err != nil {
			return err
		}
		taken, err := t.takeSnapshot(root, entries)
		if err != nil {
			return errors.Join(err, t.trim())
		}
		l = r.newLease(taken)
		l.shortfall = t.space.shortfall(r.dir, 0)
		l.record, err = t.beginLease(taken)
		return err
	})
	return l, scrub(err)
}

func (r *Root) newLease(taken snapshot) *Lease {
	l := &Lease{Dir: r.dir, MaxFileBytes: orNoLimit(r.MaxFileBytes()), root: r, snapshot: taken}
	for _, entry := range taken.Entries {
		l.before = usage{l.before.bytes + entry.Size, l.before.entries + 1}
	}
	quota := orNoLimit(r.box.options.MaxSessionBytes)
	l.allowed = usage{max(quota, l.before.bytes), max(maxEntries, l.before.entries)}
	if l.before.bytes > quota {
		l.MaxFileBytes = 0
	}
	return l
}

func orNoLimit(limit int64) int64 {
	if limit == 0 {
		return math.MaxInt64
	}
	return limit
}

func inode(info fs.FileInfo) uint64 { return info.Sys().(*syscall.Stat_t).Ino }

// Check returns an error that wraps ErrTooLarge if the program has passed the quota, or reached the disk's reserve.
func (l *Lease) Check() error {
	used, err := l.survey(func(_ *os.Root, name string, info fs.FileInfo, used usage) error {
		if tooDeep(name, info) {
			return errLongPath
		}
		return l.pastQuota(used)
	})
	if err != nil {
		return err
	}
	// The count misses a file that is deleted but still open, and the disk does not.
	if l.root.box.space.shortfall(l.Dir, 0) > l.shortfall+checkDiskEvery {
		return ErrDiskFull
	}
	return l.exceeded(used)
}

func (l *Lease) pastQuota(used usage) error {
	switch {
	case used.bytes > l.allowed.bytes:
		return fmt.Errorf("%w: a session's files may hold %d bytes in all; %s", ErrTooLarge, l.root.box.options.MaxSessionBytes, howToFree)
	case used.entries > l.allowed.entries:
		return errTooMany
	}
	return nil
}

func (l *Lease) exceeded(used usage) error {
	if err := l.pastQuota(used); err != nil || used.bytes <= l.before.bytes {
		return err
	}
	return l.root.box.space.require(l.Dir, 0)
}

// End leaves the folder fit for the file tools and within its limits, and has the trash keep what
// the program replaced or deleted. After an error, the session's next change does the rest.
func (l *Lease) End() (done Cleanup, err error) {
	ledger, unlock := l.root.lockLedger()
	defer unlock()
	ledger.countedAt = time.Time{}
	defer l.record.Close()
	if _, err := os.Lstat(l.record.Name()); err != nil {
		return done, nil // the session has been deleted
	}
	err = l.root.withTrash(func(t *trash) (err error) {
		if done, err = l.settle(t); err != nil {
			return err
		}
		if err := os.Rename(l.record.Name(), t.path(snapshotName)); err != nil {
			return err
		}
		return t.trim()
	})
	return done, scrub(err)
}

// settle holds the folder to its limits, and records how it then differs from the snapshot.
func (l *Lease) settle(t *trash) (done Cleanup, err error) {
	root, err := os.OpenRoot(l.Dir)
	if errors.Is(err, fs.ErrPermission) && os.Chmod(l.Dir, 0o700) == nil {
		root, err = os.OpenRoot(l.Dir)
	}
	if err != nil {
		return done, err
	}
	defer root.Close()
	others, err := t.changesSince(l.snapshot.At)
	if err != nil {
		return done, err
	}
	var tooLong error
	used, err := l.survey(func(parent *os.Root, name string, info fs.FileInfo, _ usage) error {
		if tooDeep(name, info) {
			tooLong = errLongPath
			removeDeep(parent, info.Name())
		}
		return nil
	})
	if err != nil {
		return done, err
	}
	entries, err := l.list()
	if exceeded := l.exceeded(used); exceeded != nil && err == nil {
		done, err = overflow{l, t, root, entries, others}.clean(used)
		if done.Exceeded = exceeded; err == nil {
			entries, err = l.list()
		}
	}
	if done.Exceeded = cmp.Or(done.Exceeded, tooLong); err != nil {
		return done, err
	}
	return done, t.recordDifferences(root, l.snapshot, entries, others)
}

// list returns the folder's entries.
func (l *Lease) list() (map[rawPath]fs.FileInfo, error) {
	entries := map[rawPath]fs.FileInfo{}
	_, err := l.survey(func(_ *os.Root, name string, info fs.FileInfo, _ usage) error {
		entries[rawPath(name)] = info
		return nil
	})
	return entries, err
}

// survey counts the folder, and mends each mode that would hide something from the
// count or block a file tool. visit is given the sum so far.
func (l *Lease) survey(visit func(parent *os.Root, name string, info fs.FileInfo, used usage) error) (used usage, err error) {
	if info, err := os.Stat(l.Dir); err == nil && usableMode(info) != info.Mode() {
		_ = os.Chmod(l.Dir, usableMode(info))
	}
	root, err := os.OpenRoot(l.Dir)
	if err != nil {
		return used, scrub(err)
	}
	defer root.Close()
	err = walk(root, ".", func(parent *os.Root, name string, info fs.FileInfo) error {
		if mode := usableMode(info); mode != info.Mode() {
			_ = parent.Chmod(info.Name(), mode)
		}
		used = usage{used.bytes + fileBytes(info), used.entries + 1}
		if err := visit(parent, name, info, used); err != nil || !tooDeep(name, info) {
			return err
		}
		return fs.SkipDir
	})
	return used, err
}

func usableMode(info fs.FileInfo) fs.FileMode {
	switch mode := info.Mode(); {
	case mode.IsDir():
		return mode | 0o700
	case mode.IsRegular():
		return mode.Perm() | 0o400 // without setuid and setgid
	default:
		return mode
	}
}

func fileBytes(info fs.FileInfo) int64 {
	if !info.Mode().IsRegular() {
		return 0
	}
	return info.Size()
}

func tooDeep(name string, info fs.FileInfo) bool { return info.IsDir() && len(name) > maxPathBytes }

// removeDeep removes a folder of any depth. It lifts the folders in it level by
// level, where RemoveAll would hold one open for each level.
func removeDeep(parent *os.Root, name string) {
	top, err := openFolder(parent, name)
	if err != nil {
		return
	}
	defer top.Close()
	for pending := []string{"."}; len(pending) > 0; pending = pending[1:] {
		folder, err := openFolder(top, pending[0])
		if err != nil {
			continue
		}
		children := readFolder(folder)
		folder.Close()
		for _, child := range children {
			from, to := path.Join(pending[0], child.Name()), rand.Text()
			if child.IsDir() && top.Chmod(from, 0o700) == nil && top.Rename(from, to) == nil {
				pending = append(pending, to)
			}
		}
	}
	_ = parent.RemoveAll(name)
}
