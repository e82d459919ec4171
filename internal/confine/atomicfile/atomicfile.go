// Package atomicfile replaces a file with all of its new bytes or none, also across a crash.
package atomicfile

import (
	"crypto/rand"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

// DraftPrefix starts the name of an unfinished file, which a crash can leave behind.
const DraftPrefix = ".skillgate-draft-"

// KeepMode gives a file the mode that it had, and a new one the usual.
const KeepMode = ^fs.FileMode(0)

const usualMode fs.FileMode = 0o644

// Replace writes a draft beside the file and renames it. It returns the size.
func Replace(root *os.Root, name string, content io.Reader, mode fs.FileMode) (int64, error) {
	return ReplaceIf(root, name, content, mode, func(int64) error { return nil })
}

// ReplaceIf is Replace with a last step, which runs once the draft is whole. If that fails, the file stays as it was.
func ReplaceIf(root *os.Root, name string, content io.Reader, mode fs.FileMode, ready func(size int64) error) (int64, error) {
	if former, err := root.Stat(name); err == nil && mode == KeepMode {
		mode = former.Mode().Perm()
	}
	parent := filepath.Dir(name)
	draft := filepath.Join(parent, DraftPrefix+rand.Text())
	size, err := write(root, draft, content, mode)
	if err == nil {
		err = ready(size)
	}
	if err == nil {
		err = root.Rename(draft, name)
	}
	if err != nil {
		_ = root.Remove(draft)
		return 0, err
	}
	folder, err := root.OpenFile(parent, os.O_RDONLY|syscall.O_DIRECTORY, 0)
	if err != nil {
		return 0, err
	}
	defer folder.Close()
	return size, folder.Sync()
}

// ReplaceAt is Replace for a path whose folder is trusted.
func ReplaceAt(path string, content io.Reader, mode fs.FileMode) error {
	root, err := os.OpenRoot(filepath.Dir(path))
	if err != nil {
		return err
	}
	defer root.Close()
	_, err = Replace(root, filepath.Base(path), content, mode)
	return err
}

func write(root *os.Root, name string, content io.Reader, mode fs.FileMode) (int64, error) {
	file, err := root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode&usualMode)
	if err != nil {
		return 0, err
	}
	defer file.Close()
	if mode != KeepMode { // it was created narrower
		if err := file.Chmod(mode); err != nil {
			return 0, err
		}
	}
	size, err := io.Copy(file, content)
	if err != nil {
		return 0, err
	}
	return size, file.Sync()
}
