package sandbox

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"slices"
)

// Cleanup is what End did about a program that passed a limit.
type Cleanup struct {
	// Exceeded is the limit. It is nil if the program kept them all.
	Exceeded error
	// Removed are the program's new files and folders that had to go.
	Removed []string
	// RolledBack is set if all of the program's changes were taken back.
	RolledBack bool
}

// overflow brings a folder back within its limits without removing anything's only copy.
type overflow struct {
	lease   *Lease
	trash   *trash
	root    *os.Root
	entries map[rawPath]fs.FileInfo
	others  otherChanges
}

// clean removes the program's new files, newest first, until the rest fits. If the program
// has also destroyed older content, the new files may be all that is left of that, as
// after gunzip. Then all that the program did is taken back.
func (o overflow) clean(used usage) (done Cleanup, err error) {
	allowed := o.lease.allowed
	if short := o.trash.space.shortfall(o.lease.Dir, 0); short > 0 {
		allowed.bytes = min(allowed.bytes, max(used.bytes-short, o.lease.before.bytes))
	}
	moved, destroyed := o.compare()
	var files, folders []rawPath
	for _, name := range slices.Sorted(maps.Keys(o.entries)) {
		if _, old := o.lease.snapshot.Entries[name]; old || moved[name] || o.others.touched(name) {
			continue
		}
		if o.entries[name].IsDir() {
			folders = append(folders, name)
		} else {
			files = append(files, name)
		}
	}
	slices.SortStableFunc(files, func(a, b rawPath) int { return o.entries[b].ModTime().Compare(o.entries[a].ModTime()) })
	slices.Reverse(folders) // a folder then comes after those in it
	farPast := used.bytes-o.lease.allowed.bytes > o.lease.allowed.bytes
	if destroyed && (len(files) > 0 || farPast) {
		return o.rollBack()
	}
	for _, name := range append(files, folders...) {
		size := fileBytes(o.entries[name])
		helps := used.entries > allowed.entries || used.bytes > allowed.bytes && size > 0
		if helps && o.root.Remove(string(name)) == nil {
			used = usage{used.bytes - size, used.entries - 1}
			done.Removed = append(done.Removed, string(name))
		}
	}
	return done, nil
}

// intact reports whether a path holds what an entry of the snapshot held.
func (o overflow) intact(name rawPath, was snapshotEntry) bool {
	info := o.entries[name]
	return info != nil && fileBytes(info) == was.Size && o.lease.snapshot.stateNow(o.root, name, info).same(was.state)
}

// compare returns the new names of the files that were only moved, and whether any other file's content is gone.
func (o overflow) compare() (moved map[rawPath]bool, destroyed bool) {
	moved = map[rawPath]bool{}
	byInode := map[uint64]rawPath{}
	for name, info := range o.entries {
		byInode[inode(info)] = name
	}
	for name, was := range o.lease.snapshot.Entries {
		switch newName := byInode[was.Inode]; {
		case was.Kind != kindFile || o.others.touched(name) || o.intact(name, was):
		case o.intact(newName, was):
			moved[newName] = true
		default:
			destroyed = true
		}
	}
	return moved, destroyed
}

// rollBack brings back the old files first. If one cannot be, it removes none of the new.
func (o overflow) rollBack() (done Cleanup, err error) {
	old := o.lease.snapshot.Entries
	for _, name := range slices.Sorted(maps.Keys(old)) {
		was := old[name]
		if was.Kind == kindSpecial || o.others.touched(name) || o.intact(name, was) {
			continue
		}
		if !o.trash.canRestore(was.state) {
			return done, nil
		}
		if info := o.entries[name]; info != nil && info.IsDir() {
			err = o.root.RemoveAll(string(name))
		}
		if err = errors.Join(err, o.trash.put(o.root, string(name), was.state)); err != nil {
			return done, err
		}
	}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(o.entries))) {
		if _, existed := old[name]; !existed && !o.others.touched(name) && o.root.Remove(string(name)) == nil {
			done.Removed = append(done.Removed, string(name))
		}
	}
	done.RolledBack = true
	return done, nil
}
