package sandbox

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"skillgate/internal/confine/atomicfile"
)

const (
	// maxChanges limits a journal. One command can make half as many: it may delete all of a session's entries, and make new ones.
	maxChanges = 4 * maxEntries
	// snapshotLifetime is how long the copies taken for a command wait for the next one.
	snapshotLifetime = time.Hour
)

// keptBytes counts each content once.
func keptBytes(changes []change) (bytes int64) {
	counted := map[Digest]bool{}
	for _, c := range changes {
		if c.Kept && !counted[c.Before.Digest] {
			counted[c.Before.Digest], bytes = true, bytes+c.Before.Size
		}
	}
	return bytes
}

// trim drops what has expired or does not fit, and then the copies that nothing needs.
func (t *trash) trim() error {
	all, err := t.readJournal()
	if err != nil {
		return err
	}
	if t.retention == 0 {
		if err := removeIfThere(t.path(snapshotName)); err != nil {
			return err
		}
	}
	changes := slices.DeleteFunc(all, func(c change) bool { return t.expired(c.At) })
	if len(changes) > maxChanges {
		changes = t.shorten(changes)
	}
	if t.evict(changes) || len(changes) != len(all) || t.tally.Bytes != keptBytes(changes) {
		if err := t.rewrite(changes); err != nil {
			return err
		}
	}
	return t.removeUnused(changes)
}

// inProgress reports whether a change is of the turn, or else the call, that has the trash open.
func (t *trash) inProgress(c change) bool {
	return c.At.Equal(t.now) || c.Turn != 0 && c.author == t.by
}

// shorten merges the steps of the present turn, and then forgets the oldest changes. It makes
// room for many more, so that a script which writes in a loop seldom has the journal rewritten.
func (t *trash) shorten(changes []change) []change {
	own := slices.DeleteFunc(slices.Clone(changes), func(c change) bool { return !t.inProgress(c) })
	changes = append(slices.DeleteFunc(changes, t.inProgress), netChanges(own)...)
	slices.SortStableFunc(changes, func(a, b change) int { return a.At.Compare(b.At) })
	excess := len(changes) - maxChanges*3/4
	return slices.DeleteFunc(changes, func(c change) bool {
		if excess <= 0 || c.Kept && t.wasSent(c.Before.Digest) {
			return false
		}
		excess--
		return true
	})
}

// evictionOrder ranks the copies in a trash that is full. Within a rank the oldest go first.
type evictionOrder int

const (
	// evictDrafts are versions that the present turn both made and replaced, so that a loop pushes out nothing else.
	evictDrafts evictionOrder = iota
	evictOthers
	evictSent
	evictPresent
	evictPresentSent
)

// evict lets go of copies until the rest fit, and reports whether it had to. The
// changes stay, so that Undo can say what it could not bring back.
func (t *trash) evict(changes []change) bool {
	bytes := keptBytes(changes)
	if bytes <= t.maxBytes {
		return false
	}
	holders, drafted := map[Digest]int{}, map[rawPath]Digest{}
	var queues [evictPresentSent + 1][]*change
	for i, c := range changes {
		if c.Kept {
			order := evictOthers
			switch {
			case t.inProgress(c) && drafted[c.Path] == c.Before.Digest:
				order = evictDrafts
			case t.inProgress(c) && t.wasSent(c.Before.Digest):
				order = evictPresentSent
			case t.inProgress(c):
				order = evictPresent
			case t.wasSent(c.Before.Digest):
				order = evictSent
			}
			holders[c.Before.Digest]++
			queues[order] = append(queues[order], &changes[i])
		}
		if t.inProgress(c) {
			drafted[c.Path] = c.After.Digest
		}
	}
	for _, c := range slices.Concat(queues[:]...) {
		if bytes <= t.maxBytes {
			break
		}
		c.Kept = false
		if holders[c.Before.Digest]--; holders[c.Before.Digest] == 0 {
			bytes -= c.Before.Size
		}
	}
	return true
}

// removeUnused removes the copies that no change and no snapshot holds, and the drafts that a crash left.
func (t *trash) removeUnused(changes []change) error {
	used := map[Digest]bool{}
	for _, c := range changes {
		used[c.Before.Digest] = used[c.Before.Digest] || c.Kept
	}
	for _, path := range append(t.leasePaths(), t.path(snapshotName)) {
		taken, err := readSnapshot(path)
		if err != nil {
			return err
		}
		for _, entry := range taken.Entries {
			used[entry.Digest] = true
		}
	}
	copies, err := os.ReadDir(t.path(copiesName))
	for _, file := range copies {
		if !used[Digest(file.Name())] {
			err = errors.Join(err, removeIfThere(t.path(copiesName, file.Name())))
		}
	}
	others, _ := os.ReadDir(t.dir)
	for _, file := range others {
		if strings.HasPrefix(file.Name(), atomicfile.DraftPrefix) {
			err = errors.Join(err, removeIfThere(t.path(file.Name())))
		}
	}
	return err
}

// SweepTrash removes what has expired from the trash of every session, idle ones too. It goes on past one that fails.
func (s *Sandbox) SweepTrash(ctx context.Context) (err error) {
	sessions, _ := os.ReadDir(s.options.StateDir) // there is none before the first write
	for _, session := range sessions {
		dir := filepath.Join(s.options.StateDir, session.Name(), trashName)
		if _, missing := os.Lstat(dir); missing != nil || ctx.Err() != nil {
			continue
		}
		if failure := s.sweep(dir); failure != nil {
			err = errors.Join(err, fmt.Errorf("trash of %s: %w", session.Name(), failure))
		}
	}
	return err
}

func (s *Sandbox) sweep(dir string) error {
	t, err := s.openTrash(dir)
	if err != nil {
		return err
	}
	removeOlder := func(path string, age time.Duration) {
		if info, err := os.Lstat(path); err == nil && t.now.Sub(info.ModTime()) >= age {
			_ = os.Remove(path)
		}
	}
	removeOlder(t.path(snapshotName), min(snapshotLifetime, t.retention))
	for _, path := range t.leasePaths() {
		if !leaseIsRunning(path) {
			removeOlder(path, t.retention)
		}
	}
	return errors.Join(t.trim(), t.close())
}

// trashHolds reports whether the trash could take what is now at some files or folders without
// dropping a copy that it has. "." is all of the root. A path that does not exist needs no room,
// nor does one outside the root, which every change refuses.
func (r *Root) trashHolds(paths ...string) bool {
	limits := r.box.options
	if limits.StateDir == "" || limits.TrashRetention == 0 {
		return false
	}
	var used usage
	if r.hasTrash() {
		err := r.withTrash(func(t *trash) error {
			changes, err := t.liveChanges()
			used = usage{keptBytes(changes), len(changes)}
			return err
		})
		if err != nil {
			return false
		}
	}
	add := func(_ string, info fs.FileInfo) error {
		used = usage{used.bytes + fileBytes(info), used.entries + 1}
		if used.bytes > orNoLimit(limits.MaxSessionBytes) || used.entries > maxChanges {
			return ErrTooLarge
		}
		return nil
	}
	for _, path := range paths {
		info, err := r.Stat(cmp.Or(path, "."))
		if err == nil {
			err = add(path, info)
		}
		if err == nil && info.IsDir() {
			err = r.Walk(path, add)
		}
		if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, errOutside) {
			return false
		}
	}
	return true
}
