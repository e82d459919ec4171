package sandbox

import (
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
	"time"

	"skillgate/internal/confine/atomicfile"
)

var errDamagedCopy = errors.New("the copy in the trash is damaged")

func (t *trash) copyPath(digest Digest) string { return t.path(copiesName, string(digest)) }

func (t *trash) hasCopy(digest Digest) bool {
	_, err := os.Lstat(t.copyPath(digest))
	return digest != "" && err == nil
}

// canRestore reports whether put can bring a state back.
func (t *trash) canRestore(s state) bool {
	return s.Kind != kindSpecial && (s.Kind != kindFile || t.hasCopy(s.Digest))
}

// keep takes a copy of a file that is about to be replaced or removed, and reports whether it
// has one. A hard link serves where one can be made, so that deleting needs no room on the disk.
func (t *trash) keep(root *os.Root, name string, file state) (bool, error) {
	if file.Digest == "" || file.Size > t.maxBytes {
		return false, nil
	}
	if t.hasCopy(file.Digest) || t.link(root, name, file.Digest) {
		return true, nil
	}
	digest, err := t.copyIn(root, name, file.Size)
	if err != nil {
		return false, err
	}
	return digest == file.Digest, syncPath(t.copyPath(digest))
}

// link refuses a file with another name, through which the copy could still be changed.
func (t *trash) link(root *os.Root, name string, digest Digest) bool {
	info, err := root.Lstat(name)
	if err != nil || info.Sys().(*syscall.Stat_t).Nlink != 1 {
		return false
	}
	draft := t.path(copiesName, atomicfile.DraftPrefix+rand.Text())
	if os.Link(filepath.Join(root.Name(), name), draft) != nil {
		return false
	}
	// Link does not go through os.Root, so the path may have led elsewhere.
	if linked, err := os.Lstat(draft); err == nil && os.SameFile(info, linked) && os.Rename(draft, t.copyPath(digest)) == nil {
		return true
	}
	_ = os.Remove(draft)
	return false
}

// copyIn copies a file into the trash, and does not wait for the disk.
func (t *trash) copyIn(root *os.Root, name string, size int64) (Digest, error) {
	if err := t.space.require(t.dir, size); err != nil {
		return "", err
	}
	draft, err := os.CreateTemp(t.path(copiesName), atomicfile.DraftPrefix)
	if err != nil {
		return "", err
	}
	digest, err := readDigest(root, name, size, draft)
	if err = errors.Join(err, draft.Close()); err == nil && !t.hasCopy(digest) {
		return digest, os.Rename(draft.Name(), t.copyPath(digest))
	}
	_ = os.Remove(draft.Name())
	return digest, err
}

// put makes a path hold a former state. It removes no folder that has something in it.
func (t *trash) put(root *os.Root, name string, want state) error {
	if info, err := root.Lstat(name); err == nil {
		if info.IsDir() && want.Kind == kindFolder {
			return nil
		}
		if info.IsDir() || want.Kind != kindFile {
			if err := root.Remove(name); err != nil {
				return err
			}
		}
	}
	if want.Kind == kindAbsent {
		return nil
	}
	if err := root.MkdirAll(filepath.Dir(name), 0o755); err != nil {
		return err
	}
	switch want.Kind {
	case kindFolder:
		return root.Mkdir(name, 0o755)
	case kindLink:
		return root.Symlink(string(want.Target), name)
	}
	content, err := os.Open(t.copyPath(want.Digest))
	if err != nil {
		return err
	}
	defer content.Close()
	sum := sha256.New()
	_, err = atomicfile.ReplaceIf(root, name, io.TeeReader(content, sum), want.Mode|0o400, func(int64) error {
		if digestOf(sum) != want.Digest {
			return errDamagedCopy
		}
		return nil
	})
	if err != nil {
		return err
	}
	return root.Chtimes(name, time.Time{}, want.ModTime)
}

// noteSender marks a content as one that a person sent.
func (t *trash) noteSender(digest Digest, person string) error {
	if err := os.MkdirAll(t.path(sentName), 0o700); err != nil {
		return err
	}
	return os.WriteFile(t.path(sentName, string(digest)), []byte(person), 0o600)
}

func (t *trash) wasSent(digest Digest) bool {
	_, err := os.Lstat(t.path(sentName, string(digest)))
	return digest != "" && err == nil
}

// removeIfThere is os.Remove of a file that need not exist.
func removeIfThere(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}
