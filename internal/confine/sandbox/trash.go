package sandbox

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"skillgate/internal/confine/atomicfile"
)

// A session's trash is a folder in its state folder. These names are a stored format.
const (
	trashName = "trash"
	// lockName is locked by the process that uses the trash, and holds its tally.
	lockName = "lock"
	// journalName lists the changes, oldest first, one JSON object a line.
	journalName = "journal"
	// copiesName holds contents, each named by its digest.
	copiesName = "copies"
	// sentName has a file for each content that a person sent, named by its digest. It holds the sender's id.
	sentName = "sent"
	// leasesName holds the snapshot of each lease that has not ended, and snapshotName that of the last which has.
	leasesName   = "loans"
	snapshotName = "snapshot"
)

// trash keeps what a session's changes replace. While it is open, it is locked against all other processes and nodes.
type trash struct {
	dir       string
	retention time.Duration
	maxBytes  int64
	space     diskSpace
	lock      *os.File
	tally     tally
	// now and by are given to the changes that are recorded.
	now time.Time
	by  author
	// unsynced is set once a copy is recorded, and until that is on disk.
	unsynced bool
	// journal is what the file holds, once that has been read. It is nil until then.
	journal []change
}

// tally is an upper bound on what the journal holds. It spares most changes from reading the journal.
type tally struct {
	Bytes, Changes int64
	// Oldest is in Unix nanoseconds.
	Oldest int64
}

func (s *Sandbox) openTrash(dir string) (*trash, error) {
	if err := os.MkdirAll(filepath.Join(dir, copiesName), 0o700); err != nil {
		return nil, err
	}
	lock, err := os.OpenFile(filepath.Join(dir, lockName), os.O_RDWR|os.O_CREATE, 0o600)
	if err != nil {
		return nil, err
	}
	if err := flock(lock, syscall.LOCK_EX); err != nil {
		lock.Close()
		return nil, err
	}
	t := &trash{
		dir: dir, retention: s.options.TrashRetention, maxBytes: orNoLimit(s.options.MaxSessionBytes), space: s.space,
		lock: lock, now: time.Now(),
	}
	_ = binary.Read(lock, binary.LittleEndian, &t.tally) // a new trash has none
	return t, nil
}

func flock(file *os.File, how int) error {
	for {
		if err := syscall.Flock(int(file.Fd()), how); !errors.Is(err, syscall.EINTR) {
			return err
		}
	}
}

func (t *trash) close() error {
	defer t.lock.Close()
	if !t.unsynced {
		return nil
	}
	return errors.Join(syncPath(t.path(copiesName)), syncPath(t.path(journalName)), syncPath(t.dir))
}

func syncPath(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return file.Sync()
}

func (t *trash) path(names ...string) string { return filepath.Join(t.dir, filepath.Join(names...)) }

func (r *Root) trashDir() string { return filepath.Join(r.box.stateDir(r.session), trashName) }

// hasTrash reports whether anything has been recorded for the session.
func (r *Root) hasTrash() bool {
	_, err := os.Lstat(r.trashDir())
	return r.box.options.StateDir != "" && !errors.Is(err, fs.ErrNotExist)
}

// withTrash opens the session's trash for use. It first records what any command that a
// crash cut short had changed. Without a StateDir there is no trash, and it does nothing.
func (r *Root) withTrash(use func(*trash) error) error {
	if r.box.options.StateDir == "" {
		return nil
	}
	t, err := r.box.openTrash(r.trashDir())
	if err != nil {
		return err
	}
	if err = t.recoverLeases(r.box.For(r.session)); err == nil {
		t.by = r.by
		err = use(t)
	}
	if closeErr := t.close(); err == nil {
		err = closeErr
	}
	return err
}

// changeWithTrash is withTrash for a use that records changes: it then keeps the trash within its limits.
func (r *Root) changeWithTrash(use func(*trash) error) error {
	return r.withTrash(func(t *trash) error {
		if err := use(t); err != nil {
			return err
		}
		if t.tally.Bytes > t.maxBytes || t.tally.Changes > maxChanges || t.expired(time.Unix(0, t.tally.Oldest)) {
			return t.trim()
		}
		return nil
	})
}

func (t *trash) expired(at time.Time) bool { return t.now.Sub(at) >= t.retention }

// record adds changes to the journal.
func (t *trash) record(changes ...change) error {
	if len(changes) == 0 {
		return nil
	}
	for i := range changes {
		changes[i].At, changes[i].author = t.now, t.by
		t.unsynced = t.unsynced || changes[i].Kept
	}
	if err := t.saveTally(t.tally.with(changes)); err != nil {
		return err
	}
	journal, err := os.OpenFile(t.path(journalName), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	if _, err = journal.Write(encodeChanges(changes)); err != nil {
		t.journal = nil
	} else if t.journal != nil {
		t.journal = append(t.journal, changes...)
	}
	return errors.Join(err, journal.Close())
}

// encodeChanges starts each line with its break, so that a line which a crash cut short spoils no other.
func encodeChanges(changes []change) (lines []byte) {
	for _, c := range changes {
		line, _ := json.Marshal(c) // texts, numbers and times always encode
		lines = append(append(lines, '\n'), line...)
	}
	return lines
}

func (sum tally) with(changes []change) tally {
	for _, c := range changes {
		if sum.Changes++; sum.Changes == 1 {
			sum.Oldest = c.At.UnixNano()
		}
		if c.Kept {
			sum.Bytes += c.Before.Size
		}
	}
	return sum
}

func (t *trash) saveTally(sum tally) error {
	t.tally = sum
	encoded, _ := binary.Append(nil, binary.LittleEndian, sum) // its size is fixed
	_, err := t.lock.WriteAt(encoded, 0)
	return err
}

// readJournal returns a copy of all changes, expired ones too.
func (t *trash) readJournal() (changes []change, err error) {
	if t.journal != nil {
		return slices.Clone(t.journal), nil
	}
	journal, err := os.ReadFile(t.path(journalName))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	for line := range bytes.Lines(journal) {
		var c change
		if json.Unmarshal(line, &c) == nil {
			changes = append(changes, c)
		}
	}
	t.journal = slices.Clone(changes)
	return changes, nil
}

// liveChanges returns the changes that have not expired.
func (t *trash) liveChanges() ([]change, error) {
	changes, err := t.readJournal()
	return slices.DeleteFunc(changes, func(c change) bool { return t.expired(c.At) }), err
}

// rewrite replaces the journal.
func (t *trash) rewrite(changes []change) error {
	t.journal = nil
	if err := atomicfile.ReplaceAt(t.path(journalName), bytes.NewReader(encodeChanges(changes)), 0o600); err != nil {
		return err
	}
	t.journal = slices.Clone(changes)
	sum := tally{}.with(changes)
	sum.Bytes = keptBytes(changes)
	return t.saveTally(sum)
}
