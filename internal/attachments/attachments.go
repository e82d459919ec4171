// Package attachments names the files that people send into a chat, and removes them again.
// The names are a stored format: they tell whose a file is.
package attachments

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"strconv"
	"strings"

	"skillgate/internal/sandbox"
)

const (
	folder     = "attachments"
	talkPrefix = "talk"
)

// Owner is the turn or the kept talk that a file came with. One of its fields is set.
type Owner struct {
	Turn, Talk int64
}

// Path is where the owner's nth file is saved. name is the sender's, and untrusted.
func (o Owner) Path(n int, name string) string {
	owner := strconv.FormatInt(o.Turn, 10)
	if o.Talk != 0 {
		owner = talkPrefix + strconv.FormatInt(o.Talk, 10)
	}
	return fmt.Sprintf("%s/%s-%d-%s", folder, owner, n, sandbox.SafeName(name))
}

// File is a saved attachment.
type File struct {
	Path  string
	Owner Owner
	Info  fs.FileInfo
}

// List returns the attachments in a root. Files that something else put into their folder are not among them.
func List(root *sandbox.Root) (files []File, err error) {
	err = root.Walk(folder, func(name string, info fs.FileInfo) error {
		if info.IsDir() {
			return fs.SkipDir
		}
		if owner, ok := ownerOf(path.Base(name)); ok {
			files = append(files, File{name, owner, info})
		}
		return nil
	})
	if errors.Is(err, sandbox.ErrNotFound) || errors.Is(err, sandbox.ErrNotFolder) || errors.Is(err, sandbox.ErrSymlink) {
		return nil, nil
	}
	return files, err
}

func ownerOf(name string) (Owner, bool) {
	name, isTalk := strings.CutPrefix(name, talkPrefix)
	parts := strings.SplitN(name, "-", 3)
	if len(parts) < 3 {
		return Owner{}, false
	}
	id, idErr := strconv.ParseInt(parts[0], 10, 64)
	_, nErr := strconv.Atoi(parts[1])
	if isTalk {
		return Owner{Talk: id}, idErr == nil && nErr == nil
	}
	return Owner{Turn: id}, idErr == nil && nErr == nil
}

// Remove deletes the chosen attachments of a root, and then its cache, which may hold what was read from them.
func Remove(root *sandbox.Root, chosen func(File) bool) error {
	files, err := List(root)
	if err != nil {
		return err
	}
	removed := false
	for _, file := range files {
		if chosen(file) {
			if err := root.Erase(file.Path); err != nil && !errors.Is(err, sandbox.ErrNotFound) {
				return err
			}
			removed = true
		}
	}
	if !removed {
		return nil
	}
	return root.Cache().Clear()
}
