package sandbox

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// ErrNotInTrash is returned for a path of which the trash has no earlier version.
var ErrNotInTrash = errors.New("the trash has no earlier version of that path")

// Version is an earlier content of a file.
type Version struct {
	Path string
	Size int64
	// ReplacedAt is when it was overwritten or deleted.
	ReplacedAt time.Time
	// AsSent is set if a person sent exactly this content.
	AsSent bool

	state state
}

// Pick chooses among the versions of a file, which come newest first. It returns an index, or an error.
type Pick func(versions []Version) (int, error)

// Restore brings back an earlier version of a file, and keeps the present one in the trash. The
// versions that it offers to pick follow the file through moves, and all differ from the present
// content. For a folder, it brings back the newest version of each file that is missing below it.
func (r *Root) Restore(path string, pick Pick) (restored []Version, err error) {
	place, err := r.Resolve(path)
	if err != nil {
		return nil, err
	}
	if !r.hasTrash() {
		return nil, ErrNotInTrash
	}
	l, unlock := r.lockLedger()
	defer unlock()
	root, err := r.openToRestore()
	if err != nil {
		return nil, scrub(err)
	}
	defer root.Close()
	err = r.changeWithTrash(func(t *trash) error {
		changes, err := r.changesHere(t)
		if err != nil {
			return err
		}
		wanted, err := t.choose(root, changes, rawPath(place.Target), pick)
		if err != nil {
			return err
		}
		restored, err = r.restoreAll(t, root, l, wanted)
		return err
	})
	return restored, scrub(err)
}

// changesHere leaves out the changes in the session's other root, and in folders that this one may not reach.
func (r *Root) changesHere(t *trash) ([]change, error) {
	changes, err := t.liveChanges()
	closed := map[string]bool{}
	return slices.DeleteFunc(changes, func(c change) bool {
		folder := filepath.Dir(string(c.Path))
		if _, known := closed[folder]; !known {
			_, err := r.Resolve(folder)
			closed[folder] = err != nil
		}
		return closed[folder] || c.InSkills != r.inSkills
	}), err
}

func (t *trash) choose(root *os.Root, changes []change, name rawPath, pick Pick) ([]Version, error) {
	now, err := inspect(root, string(name), t.maxBytes)
	if err != nil {
		return nil, err
	}
	if versions := t.versions(changes, name, now); len(versions) > 0 && now.Kind != kindFolder {
		i, err := pick(versions)
		if err != nil {
			return nil, err
		}
		return versions[i : i+1], nil
	}
	missing := map[rawPath]Version{}
	for _, c := range changes {
		if c.Path != name && c.Path.within(name) && c.Before.Kind != kindAbsent && c.Before.Kind != kindFolder && t.canRestore(c.Before) {
			if _, err := root.Lstat(string(c.Path)); errors.Is(err, os.ErrNotExist) {
				missing[c.Path] = t.version(c.Path, c)
			}
		}
	}
	var wanted []Version
	for _, name := range slices.Sorted(maps.Keys(missing)) {
		wanted = append(wanted, missing[name])
	}
	if len(wanted) == 0 {
		return nil, ErrNotInTrash
	}
	return wanted, nil
}

func (t *trash) version(name rawPath, c change) Version {
	return Version{Path: string(name), Size: c.Before.Size, ReplacedAt: c.At, AsSent: t.wasSent(c.Before.Digest), state: c.Before}
}

// versions returns each earlier content of a file once, newest first.
func (t *trash) versions(changes []change, name rawPath, now state) (versions []Version) {
	names, seen := []rawPath{name}, map[Digest]bool{now.Digest: true}
	for _, c := range slices.Backward(changes) {
		if c.isMove() {
			for _, known := range names {
				if known.within(c.Path) {
					if former := c.MovedFrom + known[len(c.Path):]; !slices.Contains(names, former) {
						names = append(names, former)
					}
				}
			}
		} else if slices.Contains(names, c.Path) && !seen[c.Before.Digest] && t.hasCopy(c.Before.Digest) {
			seen[c.Before.Digest] = true
			versions = append(versions, t.version(name, c))
		}
	}
	return versions
}

// restoreAll brings back all the versions, or none if they would pass the session's quota.
func (r *Root) restoreAll(t *trash, root *os.Root, l *ledger, wanted []Version) (restored []Version, err error) {
	r.count(root, l)
	defer func() { l.countedAt = time.Time{} }()
	var added usage
	changes := make([]change, len(wanted))
	for i, version := range wanted {
		if _, err := r.entry(version.Path); errors.Is(err, errForbidden) {
			return nil, err
		}
		now, err := inspect(root, version.Path, math.MaxInt64)
		if err != nil {
			return nil, err
		}
		if added.bytes += version.Size - now.Size; now.Kind == kindAbsent {
			added.entries++
		}
		changes[i] = change{Path: rawPath(version.Path), InSkills: r.inSkills, Before: now, After: version.state}
	}
	if limit := r.box.options.MaxSessionBytes; limit > 0 && added.bytes > 0 && l.bytes+added.bytes > limit {
		return nil, fmt.Errorf("%w: a session's files may hold %d bytes in all, and this needs %d more; %s", ErrTooLarge, limit, l.bytes+added.bytes-limit, howToFree)
	}
	if added.entries > 0 && l.entries+added.entries > maxEntries {
		return nil, errTooMany
	}
	for i, c := range changes {
		if err := t.bringBack(root, c); err != nil {
			return wanted[:i], err
		}
		r.noteWritten(l, string(c.Path))
	}
	return wanted, nil
}

// Trashed lists the root's copies in the session's trash, newest first.
func (r *Root) Trashed() (copies []Version, err error) {
	if !r.hasTrash() {
		return nil, nil
	}
	err = r.withTrash(func(t *trash) error {
		changes, err := r.changesHere(t)
		for _, c := range slices.Backward(changes) {
			if c.Kept {
				copies = append(copies, t.version(c.Path, c))
			}
		}
		return err
	})
	return copies, scrub(err)
}
