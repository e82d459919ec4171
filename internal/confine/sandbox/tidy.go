package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// The reasons for which a deletion or a move is refused.
var (
	ErrNotEmpty = errors.New("the folder is not empty")
	ErrExists   = errors.New("the destination exists already")

	errTop        = errors.New("the top folder itself cannot be deleted, moved or replaced: name something in it")
	errIntoItself = errors.New("a folder cannot be moved into itself")

	errTooManyToDelete = fmt.Errorf("%w: one deletion takes %d files and folders; delete the folders in it one by one", ErrTooLarge, maxChanges/2)
)

// Delete removes a file, a link (never what it leads to) or an empty folder. With
// recursive, it removes a folder with all that is in it. The trash keeps what it removes.
func (r *Root) Delete(path string, recursive bool) error {
	name, err := r.entry(path)
	if err != nil {
		return err
	}
	return r.rearrange(func(root *os.Root, _ *ledger) error {
		info, err := root.Lstat(name)
		if err != nil {
			return err
		}
		names := []string{name}
		if info.IsDir() {
			if names, err = listTree(root, name, recursive); err != nil {
				return err
			}
		}
		if err := r.changeWithTrash(func(t *trash) error { return r.keepDeleted(t, root, names) }); err != nil {
			return err
		}
		return root.RemoveAll(name)
	})
}

// listTree returns a folder and all below it, outermost first.
func listTree(root *os.Root, name string, recursive bool) ([]string, error) {
	folder, err := openFolder(root, name)
	if err != nil {
		return nil, err
	}
	defer folder.Close()
	names := []string{name}
	err = walk(folder, name, func(_ *os.Root, below string, _ fs.FileInfo) error {
		switch names = append(names, below); {
		case !recursive:
			return ErrNotEmpty
		case len(names) > maxChanges/2:
			return errTooManyToDelete
		}
		return nil
	})
	return names, err
}

// keepDeleted keeps as many of the files as the trash can hold.
func (r *Root) keepDeleted(t *trash, root *os.Root, names []string) (err error) {
	room, changes := t.maxBytes, make([]change, len(names))
	for i, name := range names {
		c := change{Path: rawPath(name)}
		if c.Before, err = inspect(root, name, room); err != nil {
			return err
		}
		if c.Kept, err = t.keep(root, name, c.Before); err != nil {
			// The copies so far may be hard links to files that now stay.
			return errors.Join(err, t.trim())
		}
		if c.Kept {
			room -= c.Before.Size
		}
		if c.Before.Kind == kindFile && (!c.Kept || t.retention == 0) {
			r.unkept.Add(1)
		}
		changes[len(names)-1-i] = c
	}
	return t.record(changes...)
}

// Unkept is how many files Delete has removed through this value without keeping a copy.
func (r *Root) Unkept() int64 { return r.unkept.Load() }

// Erase removes a file or link for good. Its earlier versions stay in the trash until Purge.
func (r *Root) Erase(path string) error {
	name, err := r.entry(path)
	if err != nil {
		return err
	}
	return r.rearrange(func(root *os.Root, _ *ledger) error { return root.Remove(name) })
}

// Move renames a file, link or folder, and makes the destination's parent folders.
// It replaces nothing.
func (r *Root) Move(from, to string) error {
	source, err := r.entry(from)
	if err != nil {
		return err
	}
	target, err := r.entry(to)
	if err != nil {
		return err
	}
	return r.rearrange(func(root *os.Root, l *ledger) error {
		if err := checkMove(root, source, target); err != nil {
			return err
		}
		r.count(root, l)
		if added := r.missingFolders(root, target); added > 0 && l.entries+added > maxEntries {
			return errTooMany
		}
		move := change{Path: rawPath(target), MovedFrom: rawPath(source)}
		if err := r.changeWithTrash(func(t *trash) error { return t.record(append(newFolders(root, move), move)...) }); err != nil {
			return err
		}
		if err := root.MkdirAll(filepath.Dir(target), 0o755); err != nil {
			return err
		}
		if err := root.Rename(source, target); err != nil {
			return err
		}
		r.noteMoved(l, source, target)
		return nil
	})
}

// noteMoved follows the session's files in a shared root to their new names.
func (r *Root) noteMoved(l *ledger, source, target string) {
	for _, name := range slices.Collect(maps.Keys(l.written)) {
		if rest, inside := under(source, name); inside {
			r.noteWritten(l, filepath.Join(target, rest))
		}
	}
}

func checkMove(root *os.Root, source, target string) error {
	info, err := root.Lstat(source)
	if err != nil {
		return err
	}
	if _, err := root.Lstat(target); err == nil {
		return ErrExists
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if _, inside := under(source, target); inside && info.IsDir() {
		return errIntoItself
	}
	checkDepth := func(_ *os.Root, name string, _ fs.FileInfo) error {
		if depth(name) > maxDepth && depth(target) > depth(source) {
			return errTooDeep
		}
		return nil
	}
	if err := checkDepth(nil, target, info); err != nil || !info.IsDir() {
		return err
	}
	folder, err := openFolder(root, source)
	if err != nil {
		return err
	}
	defer folder.Close()
	return walk(folder, target, checkDepth)
}

// rearrange makes a change after which the session's files must be counted again.
func (r *Root) rearrange(change func(*os.Root, *ledger) error) error {
	l, unlock := r.lockLedger()
	defer unlock()
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return scrub(err)
	}
	defer root.Close()
	err = change(root, l)
	l.countedAt = time.Time{}
	return scrub(err)
}

// entry is Resolve for the entry itself: a link at the end of the path is not
// followed. It also refuses a folder that holds a forbidden place.
func (r *Root) entry(path string) (string, error) {
	// A link that leads out, or in a circle, may be removed if its folder is sound.
	place, err := r.Resolve(path)
	if err != nil && !errors.Is(err, ErrSymlink) && !errors.Is(err, errLinkLoop) {
		return "", err
	}
	if place.Name == "." {
		return "", errTop
	}
	path = filepath.Clean(path)
	parent, err := r.Resolve(filepath.Dir(path))
	if err != nil {
		return "", err
	}
	name := filepath.Join(parent.Target, filepath.Base(path))
	held := slices.Clone(r.forbidden)
	for _, place := range r.forbidden {
		if reached, err := realPath(place); err == nil {
			held = append(held, reached)
		}
	}
	if anyCovers([]string{filepath.Join(r.dir, name)}, held...) {
		return "", errForbidden
	}
	return name, nil
}
