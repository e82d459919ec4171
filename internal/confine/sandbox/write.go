package sandbox

import (
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"skillgate/internal/confine/atomicfile"
)

// Write makes or replaces a file, with its parent folders, and returns its size.
// The file appears whole and synced or not at all, and keeps its mode. The trash
// keeps what it held. An error of content's own is passed on.
func (r *Root) Write(path string, content io.Reader) (int64, error) {
	size, err := r.write(path, content, r.keepReplaced)
	return size, scrub(err)
}

// Receive is Write for a file that the root's speaker sent. Undo never removes it,
// and the trash knows its content as an original.
func (r *Root) Receive(path string, content io.Reader) (Digest, error) {
	sum := sha256.New()
	_, err := r.write(path, io.TeeReader(content, sum), func(t *trash, root *os.Root, changes []change) error {
		t.by.Turn = 0
		if err := t.noteSender(digestOf(sum), t.by.Person); err != nil {
			return err
		}
		return r.keepReplaced(t, root, changes)
	})
	return digestOf(sum), scrub(err)
}

// NoteSent has the trash know a content as an original, as Receive does.
func (r *Root) NoteSent(digest Digest, sender string) error {
	return scrub(r.withTrash(func(t *trash) error { return t.noteSender(digest, sender) }))
}

// recorder records a write that is about to take effect: the folders that it made, and last the file, still without Before.
type recorder func(t *trash, root *os.Root, changes []change) error

func (r *Root) keepReplaced(t *trash, root *os.Root, changes []change) (err error) {
	c := &changes[len(changes)-1]
	if c.Before, err = inspect(root, string(c.Path), t.maxBytes); err != nil || c.Before.same(c.After) {
		return err
	}
	if c.Kept, err = t.keep(root, string(c.Path), c.Before); err != nil {
		return err
	}
	return t.record(changes...)
}

func (r *Root) write(path string, content io.Reader, record recorder) (int64, error) {
	place, err := r.Resolve(path)
	if err != nil {
		return 0, err
	}
	if place.Target == "." || strings.HasSuffix(path, "/") {
		return 0, ErrFolder
	}
	ledger, unlock := r.lockLedger()
	defer unlock()

	if err := os.MkdirAll(r.dir, 0o700); err != nil {
		return 0, err
	}
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return 0, err
	}
	defer root.Close()
	former, err := root.Stat(place.Target)
	if err == nil {
		err = requireRegular(former)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return 0, err
	}
	if former == nil && depth(place.Target) > maxDepth {
		return 0, errTooDeep
	}
	return r.writeCounted(root, ledger, place.Target, former, content, record)
}

// writeCounted writes within the session's limits, and keeps its ledger in step.
func (r *Root) writeCounted(root *os.Root, l *ledger, target string, former fs.FileInfo, content io.Reader, record recorder) (int64, error) {
	var added int
	if former == nil {
		added = 1 + r.missingFolders(root, target)
	}
	fresh := !l.current() || added > 0 && l.entries+added > maxEntries
	if fresh {
		r.count(root, l)
	}
	if added > 0 && l.entries+added > maxEntries {
		return 0, errTooMany
	}
	var replaced int64
	if r.shared && !l.written[target] {
		added = 1
	} else if former != nil {
		replaced = former.Size()
	}
	bounded := &boundedReader{Reader: content, room: r.roomFor(l, former, replaced)}
	if !fresh {
		bounded.recheck = func() room {
			r.count(root, l)
			if !r.shared { // the count took in the draft and its new folders
				l.bytes, l.countedAt = l.bytes-bounded.read, time.Time{}
			}
			return r.roomFor(l, former, replaced)
		}
	}
	size, err := r.replaceRecorded(root, target, bounded, record)
	if err != nil {
		l.countedAt = time.Time{} // it may have left folders
		return 0, err
	}
	l.bytes, l.entries = l.bytes+size-replaced, l.entries+added
	r.noteWritten(l, target)
	return size, nil
}

// replaceRecorded writes a draft, and puts it in place once the trash has what it replaces.
func (r *Root) replaceRecorded(root *os.Root, target string, content io.Reader, record recorder) (int64, error) {
	written := change{Path: rawPath(target), InSkills: r.inSkills}
	folders, sum := newFolders(root, written), sha256.New()
	if err := root.MkdirAll(filepath.Dir(target), 0o755); err != nil {
		return 0, err
	}
	content = io.TeeReader(&reserveGuard{Reader: content, space: r.box.space, dir: r.dir}, sum)
	return atomicfile.ReplaceIf(root, target, content, atomicfile.KeepMode, func(size int64) error {
		written.After = state{Kind: kindFile, Digest: digestOf(sum), Size: size}
		return r.changeWithTrash(func(t *trash) error { return record(t, root, append(folders, written)) })
	})
}
