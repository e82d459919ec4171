package install

import (
	"bytes"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"skillgate/agent/skills"
	"skillgate/internal/text/phrase"
)

// The limits of a skill that is held in memory.
const (
	MaxHeldFiles = 200
	MaxHeldBytes = 8 << 20
)

var errTooLargeToHold = skills.Refuse(phrase.Phrase{En: "the skill has more than the limit of %d files or %d MiB", Zh: "技能超过了 %d 个文件或 %d MiB 的上限"}, MaxHeldFiles, MaxHeldBytes>>20)

// File is one of a skill's files. Its JSON is a stored format.
type File struct {
	Path       string `json:"path"`
	Content    []byte `json:"content"`
	Executable bool   `json:"executable,omitempty"`
}

// Contents are all files of a skill's folder, sorted by path. They are empty where there is no such skill.
type Contents []File

// Find returns the file at a path.
func (c Contents) Find(path string) (File, bool) {
	if i, found := c.search(path); found {
		return c[i], true
	}
	return File{}, false
}

func (c Contents) search(path string) (int, bool) {
	return slices.BinarySearchFunc(c, path, func(file File, path string) int { return strings.Compare(file.Path, path) })
}

// Without returns a copy that lacks the file at a path.
func (c Contents) Without(path string) Contents {
	return slices.DeleteFunc(slices.Clone(c), func(file File) bool { return file.Path == path })
}

// With returns a copy that has the file, in place of any at its path.
func (c Contents) With(file File) Contents {
	c = c.Without(file.Path)
	i, _ := c.search(file.Path)
	return slices.Insert(c, i, file)
}

// Digest changes with any path or content, and with whether a file can be run. It is "" for no files.
func (c Contents) Digest() string {
	if len(c) == 0 {
		return ""
	}
	sum := sha256.New()
	for _, file := range c {
		fmt.Fprintf(sum, "%q %v %x\n", file.Path, file.Executable, sha256.Sum256(file.Content))
	}
	return fmt.Sprintf("%x", sum.Sum(nil))
}

// CheckSize gives a skills.Refusal past the limits.
func (c Contents) CheckSize() error {
	size := 0
	for _, file := range c {
		size += len(file.Content)
	}
	if len(c) > MaxHeldFiles || size > MaxHeldBytes {
		return errTooLargeToHold
	}
	return nil
}

// Read returns a skill's files. It gives a skills.Refusal for a folder that Put could not write again as it is.
func (f Folder) Read(id string) (contents Contents, err error) {
	if err := checkID(id); err != nil {
		return nil, skills.AsRefusal(err)
	}
	info, err := os.Lstat(f.path(id))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	errByHand := skills.Refusal{
		En: "only the operator can change this: it is no plain folder with a SKILL.md, or holds a link or a git repository",
		Zh: "只有运维人员能修改它：它不是含 SKILL.md 的普通文件夹，或其中有链接或 git 仓库",
	}
	if _, err := os.Lstat(filepath.Join(f.path(id), ".git")); err == nil || !info.IsDir() || !f.hasSkill(id) {
		return nil, errByHand
	}
	err = walkSkill(f.path(id), func(root *os.Root, name string, mode fs.FileMode) error {
		if mode.IsDir() {
			return nil
		} else if !mode.IsRegular() {
			return errByHand
		}
		if info, err := root.Stat(name); err == nil && info.Size() > MaxHeldBytes {
			return errTooLargeToHold
		}
		content, err := root.ReadFile(name)
		if err != nil {
			return err
		}
		contents = contents.With(File{Path: name, Content: content, Executable: mode&0o100 != 0})
		return contents.CheckSize()
	})
	return contents, err
}

// Put makes a skill's folder hold exactly these files, in one step. With none it removes the folder.
// It writes no Record, so to `update` a skill that came from a source then has local changes.
func (f Folder) Put(id string, contents Contents) error {
	if err := checkID(id); err != nil {
		return err
	}
	if len(contents) == 0 && !f.Has(id) {
		return nil
	} else if len(contents) == 0 {
		return f.Remove(id)
	}
	staging := f.path(".staging-" + rand.Text())
	defer os.RemoveAll(staging)
	staged := filepath.Join(staging, id)
	w, err := newWriter(staged)
	if err != nil {
		return err
	}
	defer w.root.Close()
	for _, file := range contents {
		mode := fs.FileMode(0o644)
		if file.Executable {
			mode = 0o755
		}
		if err := w.add(file.Path, mode, bytes.NewReader(file.Content)); err != nil {
			return err
		}
	}
	if f.Has(id) {
		return swap(staged, f.path(id))
	}
	return os.Rename(staged, f.path(id))
}
