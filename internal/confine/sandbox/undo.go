package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// The reasons for which an Undo does nothing.
var (
	ErrNothingToUndo = errors.New("no turn's changes are left to undo")
	ErrBusy          = errors.New("the files are still being changed")
)

var errChangedSince = errors.New("it has been changed since")

// UndoRequest chooses the turn that Undo takes back: the last of the root's speaker that changed files.
type UndoRequest struct {
	// Key names the request. One that is repeated takes back the same turn, and no further one.
	Key string
	// Anyones chooses among the turns of all speakers.
	Anyones bool
	// OpenTurns are those that have not ended. Choosing one is ErrBusy.
	OpenTurns []int64
	// Skills, if set, lets changes in the skills folder be taken back too.
	Skills *Root
}

// Undone lists the paths of a turn by what became of them. Folders end in "/", and are listed only if no file is.
type Undone struct {
	Turn     int64
	Restored []string
	// Removed were made by the turn. They are now in the trash.
	Removed []string
	// Changed have been changed since, and were left alone.
	Changed []string
	// Lost have no copy in the trash.
	Lost   []string
	Failed []Failure
}

// Failure is a path that could not be brought back, and why.
type Failure struct {
	Path  string
	Cause error
}

// Undo takes back the changes of one turn, whatever the session's quota. What it replaces goes into the trash.
func (r *Root) Undo(request UndoRequest) (done Undone, err error) {
	if !r.hasTrash() {
		return done, ErrNothingToUndo
	}
	l, unlock := r.lockLedger()
	defer unlock()
	l.countedAt = time.Time{}
	err = r.withTrash(func(t *trash) error {
		if len(t.leasePaths()) > 0 {
			return ErrBusy
		}
		changes, err := t.liveChanges()
		if err != nil {
			return err
		}
		turn, net := r.chooseTurn(changes, request)
		if len(net) == 0 {
			return ErrNothingToUndo
		} else if slices.Contains(request.OpenTurns, turn.Turn) {
			return ErrBusy
		}
		var later []change
		for i, c := range changes {
			if c.author == turn {
				changes[i].UndoneBy = request.Key
			} else if c.UndoneBy == "" && !c.ByUndo && c.At.After(net[0].At) {
				later = append(later, c)
			}
		}
		if err := t.rewrite(changes); err != nil {
			return err
		}
		done = undoing{r, request.Skills, t, l, later}.all(net)
		done.Turn = turn.Turn
		return t.release(request.Key, done)
	})
	return done, scrub(err)
}

// chooseTurn returns the turn to take back, with its net changes.
func (r *Root) chooseTurn(changes []change, request UndoRequest) (author, []change) {
	repeated := slices.ContainsFunc(changes, func(c change) bool { return c.UndoneBy == request.Key })
	byTurn := map[author][]change{}
	for _, c := range changes {
		if repeated && c.UndoneBy == request.Key ||
			!repeated && c.UndoneBy == "" && c.Turn != 0 && (request.Anyones || c.Person == r.by.Person) {
			byTurn[c.author] = append(byTurn[c.author], c)
		}
	}
	for _, c := range slices.Backward(changes) {
		if net := netChanges(byTurn[c.author]); len(net) > 0 {
			return c.author, net
		}
		delete(byTurn, c.author)
	}
	return author{}, nil
}

// release lets go of the copies that an Undo has put back in place.
func (t *trash) release(key string, done Undone) error {
	changes, err := t.liveChanges()
	if err != nil {
		return err
	}
	restored := map[string]bool{}
	for _, name := range done.Restored {
		restored[name] = true
	}
	for i, c := range changes {
		if name := c.shown(c.Path); c.UndoneBy == key && restored[name] {
			changes[i].Kept = false
			delete(restored, name) // the turn's later versions stay
		}
	}
	if err := t.rewrite(changes); err != nil {
		return err
	}
	return t.trim()
}

// shown is a path of the change as the file tools take it.
func (c change) shown(name rawPath) string {
	if c.InSkills {
		return SkillsName + "/" + string(name)
	}
	return string(name)
}

// undoing takes back the changes of one turn.
type undoing struct {
	own, skills *Root
	trash       *trash
	ledger      *ledger
	// later are the changes of others since the turn's first.
	later []change
}

func (u undoing) all(net []change) Undone {
	var files, folders Undone
	for _, c := range slices.Backward(net) {
		done, name := &files, c.shown(c.Path)
		if c.Before.Kind == kindFolder || c.Before.Kind == kindAbsent && c.After.Kind == kindFolder {
			done, name = &folders, name+"/"
		}
		switch err := u.one(c); {
		case errors.Is(err, errChangedSince) || errors.Is(err, syscall.ENOTEMPTY) || errors.Is(err, syscall.ENOTDIR) || errors.Is(err, fs.ErrExist):
			done.Changed = append(done.Changed, name)
		case errors.Is(err, ErrNotInTrash):
			done.Lost = append(done.Lost, name)
		case err != nil:
			files.Failed = append(files.Failed, Failure{name, scrub(err)})
		case c.isMove():
			// What the turn did to the file under its new name has been taken back too.
			done.Restored = append(slices.DeleteFunc(done.Restored, func(other string) bool { return other == name }), c.shown(c.MovedFrom))
		case c.Before.Kind == kindAbsent:
			done.Restored = slices.DeleteFunc(done.Restored, func(other string) bool { return other == name })
			done.Removed = append(done.Removed, name)
		default:
			done.Restored = append(done.Restored, name)
		}
	}
	if len(files.Restored)+len(files.Removed)+len(files.Changed)+len(files.Lost)+len(files.Failed) == 0 {
		files = folders
	}
	for _, names := range []*[]string{&files.Restored, &files.Removed, &files.Changed, &files.Lost} {
		slices.Sort(*names)
		*names = slices.Compact(*names)
	}
	return files
}

func (u undoing) one(c change) error {
	r := u.own
	if c.InSkills {
		if r = u.skills; r == nil {
			return errForbidden
		}
	}
	root, err := r.openToRestore(c.Path, c.MovedFrom)
	if err != nil {
		return err
	}
	defer root.Close()
	if c.isMove() {
		return u.moveBack(root, c)
	}
	now, err := inspect(root, string(c.Path), max(c.Before.Size, c.After.Size))
	switch {
	case err != nil || now.same(c.Before):
		return err
	case !now.same(c.After):
		return errChangedSince
	case !u.trash.canRestore(c.Before):
		return ErrNotInTrash
	}
	if !c.InSkills {
		r.noteWritten(u.ledger, string(c.Path))
	}
	return u.trash.bringBack(root, change{Path: c.Path, InSkills: c.InSkills, Before: now, After: c.Before, ByUndo: true})
}

func (u undoing) moveBack(root *os.Root, c change) error {
	from, to := string(c.MovedFrom), string(c.Path)
	_, fromErr := root.Lstat(from)
	_, toErr := root.Lstat(to)
	if fromErr == nil && toErr != nil {
		return nil // it is back already
	}
	var since []change
	for _, other := range u.later {
		if other.At.After(c.At) && !other.InSkills && (other.Path.within(c.Path) || other.MovedFrom.within(c.Path)) {
			since = append(since, other)
		}
	}
	if len(netChanges(since)) > 0 || fromErr == nil || toErr != nil {
		return errChangedSince
	}
	if err := root.MkdirAll(filepath.Dir(from), 0o755); err != nil {
		return err
	}
	if err := root.Rename(to, from); err != nil {
		return err
	}
	u.own.noteMoved(u.ledger, to, from)
	return u.trash.record(change{Path: c.MovedFrom, MovedFrom: c.Path, ByUndo: true})
}

// openToRestore opens the root, unless a link now leads one of the paths to a forbidden or private place.
func (r *Root) openToRestore(paths ...rawPath) (*os.Root, error) {
	for _, path := range paths {
		if path == "" {
			continue
		}
		if _, err := r.entry(string(path)); errors.Is(err, errForbidden) || errors.Is(err, ErrPrivate) {
			return nil, err
		}
	}
	if err := os.MkdirAll(r.dir, 0o700); err != nil {
		return nil, err
	}
	return os.OpenRoot(r.dir)
}

// bringBack makes a change whose After is a former state, and keeps what that replaces.
func (t *trash) bringBack(root *os.Root, c change) (err error) {
	name := string(c.Path)
	if c.After.Kind == kindFile {
		if err := t.space.require(root.Name(), c.After.Size); err != nil {
			return err
		}
	}
	if c.Before.Kind == kindFolder { // it goes only if it is empty
		if err := t.put(root, name, c.After); err != nil {
			return err
		}
		return t.record(c)
	}
	// A file may stand where a folder is needed. That must fail before the record, or Undo would count on a change that was never made.
	if _, err := root.Lstat(name); errors.Is(err, syscall.ENOTDIR) {
		return err
	}
	if c.Kept, err = t.keep(root, name, c.Before); err != nil {
		return err
	}
	if err := t.record(append(newFolders(root, c), c)...); err != nil {
		return err
	}
	return t.put(root, name, c.After)
}
