package install

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"
)

// The limits of an unpacked source, and of a skill.
const (
	maxEntries = 50_000
	maxBytes   = 512 << 20
)

// writer fills a new folder, which no name or link can leave.
type writer struct {
	root    *os.Root
	entries int
	bytes   int64
}

func newWriter(dir string) (*writer, error) {
	if err := os.MkdirAll(dir, 0o755); err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(dir)
	return &writer{root: root}, err
}

// add makes a folder, a file, or a link to what content says. Of a file's mode it keeps only whether it can be run.
func (w *writer) add(name string, mode fs.FileMode, content io.Reader) error {
	if !filepath.IsLocal(name) {
		return fmt.Errorf("the path %q leads out of the folder", name)
	}
	if w.entries++; w.entries > maxEntries {
		return fmt.Errorf("it has more than the limit of %d files and folders", maxEntries)
	}
	name = path.Clean(name)
	err := w.root.MkdirAll(path.Dir(name), 0o755)
	switch {
	case err != nil:
	case mode.IsDir():
		err = w.root.MkdirAll(name, 0o755)
	case mode.IsRegular():
		err = w.addFile(name, 0o644|mode&0o111, content)
	case mode.Type() == fs.ModeSymlink:
		var target []byte
		if target, err = io.ReadAll(io.LimitReader(content, maxLinkBytes)); err == nil {
			err = w.root.Symlink(string(target), name)
		}
	default:
		err = errors.New("it is neither a file, a folder nor a link")
	}
	if err != nil {
		return fmt.Errorf("%q: %w", name, err)
	}
	return nil
}

func (w *writer) addFile(name string, mode fs.FileMode, content io.Reader) error {
	file, err := w.root.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_TRUNC, mode)
	if err != nil {
		return err
	}
	size, err := io.Copy(file, io.LimitReader(content, maxBytes-w.bytes+1))
	if w.bytes += size; w.bytes > maxBytes {
		err = fmt.Errorf("the files hold more than the limit of %d MiB", maxBytes>>20)
	}
	return errors.Join(err, file.Close())
}

// addCopy adds the file that is called original in another root.
func (w *writer) addCopy(name string, mode fs.FileMode, from *os.Root, original string) error {
	file, err := from.Open(original)
	if err != nil {
		return fmt.Errorf("%q: %w", name, err)
	}
	defer file.Close()
	return w.add(name, mode, file)
}

// isLitter reports whether a name is left by git, an editor's system or an interpreter, and is no part of a skill.
func isLitter(name string) bool {
	return name == ".git" || name == "__MACOSX" || name == "__pycache__" || name == ".DS_Store" || strings.HasPrefix(name, "._")
}

// walkSkill visits a skill's files, folders and links.
func walkSkill(dir string, visit func(root *os.Root, name string, mode fs.FileMode) error) error {
	root, err := os.OpenRoot(dir)
	if err != nil {
		return err
	}
	defer root.Close()
	return fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case isLitter(entry.Name()) && entry.IsDir():
			return fs.SkipDir
		case isLitter(entry.Name()):
			return nil
		}
		info, err := entry.Info()
		if err != nil {
			return err
		}
		return visit(root, name, info.Mode())
	})
}

// copySkill refuses a link unless it leads to something in the skill's own folder.
func copySkill(from, to string) error {
	w, err := newWriter(to)
	if err != nil {
		return err
	}
	defer w.root.Close()
	return walkSkill(from, func(root *os.Root, name string, mode fs.FileMode) error {
		switch {
		case mode.IsRegular():
			return w.addCopy(name, mode, root, name)
		case mode.Type() != fs.ModeSymlink:
			return w.add(name, mode, nil)
		}
		target, err := root.Readlink(name)
		if _, unreached := root.Stat(name); err != nil || unreached != nil {
			return fmt.Errorf("the link %q leads out of the skill's folder, or nowhere", name)
		}
		return w.add(name, mode, strings.NewReader(target))
	})
}

// digest changes with any name, content or link in a skill's folder, and with whether a file can be run.
func digest(dir string) (string, error) {
	sum := sha256.New()
	err := walkSkill(dir, func(root *os.Root, name string, mode fs.FileMode) error {
		target, _ := root.Readlink(name) // empty for all but a link
		content := sha256.New()
		if mode.IsRegular() {
			file, err := root.Open(name)
			if err != nil {
				return err
			}
			defer file.Close()
			if _, err := io.Copy(content, file); err != nil {
				return err
			}
		}
		fmt.Fprintf(sum, "%q %v %q %x\n", name, mode&(fs.ModeType|0o100), target, content.Sum(nil))
		return nil
	})
	return fmt.Sprintf("%x", sum.Sum(nil)), err
}
