package sandbox

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"skillgate/agent"
	"skillgate/internal/confine/atomicfile"
)

const (
	// A tree of up to smallTree entries is counted for every write. A larger one is
	// counted once in countLifetime, and the writes between adjust the sum. What
	// another process adds to it is therefore noticed up to that much later.
	smallTree     = 100
	countLifetime = time.Minute
	// abandonedAfter is the age at which a draft must have been left by a crash.
	abandonedAfter = time.Hour
	writtenName    = "written"
)

type ledgerKey struct {
	session agent.SessionID
	dir     string
}

// usage is what a session's files and folders take.
type usage struct {
	bytes   int64
	entries int
}

// ledger is what is known of one session's usage. Its lock lets one change at a
// time claim the room that is left. It is forgotten once the session is idle.
type ledger struct {
	sync.Mutex
	usage
	// countedAt is zero when the sum cannot be trusted.
	countedAt time.Time
	// written holds the session's files in a shared root. Such a root may be a
	// whole disk, so only what was written for the session counts there.
	written map[string]bool

	// users and idle are guarded by the Sandbox's lock.
	users int
	idle  *time.Timer
}

// lockLedger returns the session's ledger, locked, and the function that unlocks it.
func (r *Root) lockLedger() (*ledger, func()) {
	box, key := r.box, ledgerKey{r.session, r.dir}
	box.mu.Lock()
	l := box.ledgers[key]
	if l == nil {
		l = &ledger{written: map[string]bool{}}
		l.idle = time.AfterFunc(countLifetime, func() {
			box.mu.Lock()
			defer box.mu.Unlock()
			if l.users == 0 && box.ledgers[key] == l {
				delete(box.ledgers, key)
			}
		})
		box.ledgers[key] = l
	}
	l.users++
	box.mu.Unlock()

	l.Lock()
	return l, func() {
		l.Unlock()
		box.mu.Lock()
		defer box.mu.Unlock()
		l.users--
		l.idle.Reset(countLifetime)
	}
}

// current reports whether the sum may be used without counting again.
func (l *ledger) current() bool {
	return l.entries > smallTree && time.Since(l.countedAt) < countLifetime
}

// count measures the session's files. It also sweeps up abandoned drafts, which
// would take room for ever. What cannot be read is not counted.
func (r *Root) count(root *os.Root, l *ledger) {
	l.usage, l.countedAt = usage{}, time.Now()
	add := func(info fs.FileInfo) {
		l.entries++
		if info.Mode().IsRegular() {
			l.bytes += info.Size()
		}
	}
	if r.shared {
		r.loadWritten(l)
		for name := range l.written {
			if info, err := root.Lstat(name); err == nil {
				add(info)
			} else if errors.Is(err, fs.ErrNotExist) {
				delete(l.written, name)
			}
		}
		r.saveWritten(l)
		return
	}
	_ = walk(root, ".", func(folder *os.Root, _ string, info fs.FileInfo) error {
		if info.Mode().IsRegular() && strings.HasPrefix(info.Name(), atomicfile.DraftPrefix) && time.Since(info.ModTime()) > abandonedAfter {
			_ = folder.Remove(info.Name())
		} else {
			add(info)
		}
		return nil
	})
}

// The names in a shared root are kept in a file of the state folder, one a line,
// so that they outlast the ledger. Failing to keep them only loosens the quota.

func (r *Root) loadWritten(l *ledger) {
	if r.stateDir == "" {
		return
	}
	listing, _ := os.ReadFile(filepath.Join(r.stateDir, writtenName))
	for name := range strings.Lines(string(listing)) {
		l.written[strings.TrimSuffix(name, "\n")] = true
	}
}

func (r *Root) saveWritten(l *ledger) {
	var listing strings.Builder
	for _, name := range slices.Sorted(maps.Keys(l.written)) {
		listing.WriteString(name + "\n")
	}
	r.writeListing(os.O_TRUNC, listing.String())
}

func (r *Root) noteWritten(l *ledger, name string) {
	if r.shared && !l.written[name] {
		l.written[name] = true
		r.writeListing(os.O_APPEND, name+"\n")
	}
}

func (r *Root) writeListing(mode int, lines string) {
	if r.stateDir == "" || os.MkdirAll(r.stateDir, 0o700) != nil {
		return
	}
	if file, err := os.OpenFile(filepath.Join(r.stateDir, writtenName), os.O_WRONLY|os.O_CREATE|mode, 0o600); err == nil {
		_, _ = file.WriteString(lines)
		_ = file.Close()
	}
}
