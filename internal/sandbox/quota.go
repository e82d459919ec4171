package sandbox

import (
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"strings"
	"sync"
	"time"

	"skillgate/agent"
)

const (
	// maxEntries limits a session's files and folders, and so the cost of counting them.
	maxEntries = 10_000
	// abandonedAfter is the age at which a draft must have been left by a crash.
	abandonedAfter = time.Hour
)

type ledgerKey struct {
	session agent.SessionID
	dir     string
}

// ledger lets one of a session's writes at a time claim the room that is left.
type ledger struct {
	sync.Mutex
	// written holds the session's files in a shared root. Such a root may be a
	// whole disk, so only what this process wrote for the session counts there.
	written map[string]bool
}

func (r *Root) ledger() *ledger {
	r.box.mu.Lock()
	defer r.box.mu.Unlock()
	key := ledgerKey{r.session, r.dir}
	if r.box.ledgers[key] == nil {
		r.box.ledgers[key] = &ledger{written: map[string]bool{}}
	}
	return r.box.ledgers[key]
}

// room is how much a file may hold, and the error for more.
type room struct {
	bytes    int64
	exceeded error
}

// roomFor applies the limits to one write. A session that is past its total may
// still replace a file with one that is no larger.
func (r *Root) roomFor(root *os.Root, ledger *ledger, target string, former fs.FileInfo) (room, error) {
	limits := r.box.options
	others, entries := r.usageBeside(root, ledger, target)
	if former == nil && entries >= maxEntries {
		return room{}, fmt.Errorf("%w: a session may keep %d files and folders; reuse an existing file", ErrTooLarge, maxEntries)
	}
	allowed := room{bytes: math.MaxInt64}
	if limits.MaxFileBytes > 0 {
		allowed = room{limits.MaxFileBytes, fmt.Errorf("%w: one file may hold %d bytes", ErrTooLarge, limits.MaxFileBytes)}
	}
	left := max(limits.MaxSessionBytes-others, 0)
	if former != nil {
		left = max(left, former.Size())
	}
	if limits.MaxSessionBytes > 0 && left < allowed.bytes {
		allowed = room{left, fmt.Errorf("%w: a session's files may hold %d bytes in all, which leaves %d for this one; empty a file that is no longer needed",
			ErrTooLarge, limits.MaxSessionBytes, left)}
	}
	return allowed, nil
}

// usageBeside measures the session's files other than target. It also sweeps up
// abandoned drafts, which would take room for ever.
func (r *Root) usageBeside(root *os.Root, ledger *ledger, target string) (bytes int64, entries int) {
	count := func(name string, info fs.FileInfo) {
		entries++
		if info.Mode().IsRegular() && name != target {
			bytes += info.Size()
		}
	}
	if r.shared {
		for name := range ledger.written {
			if info, err := root.Lstat(name); err == nil {
				count(name, info)
			}
		}
		return bytes, entries
	}
	// What cannot be read, or vanishes meanwhile, is not counted.
	_ = fs.WalkDir(root.FS(), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || name == "." {
			return nil
		}
		switch info, err := entry.Info(); {
		case err != nil:
		case info.Mode().IsRegular() && strings.HasPrefix(entry.Name(), draftPrefix) && time.Since(info.ModTime()) > abandonedAfter:
			_ = root.Remove(name)
		default:
			count(name, info)
		}
		return nil
	})
	return bytes, entries
}

// boundedReader fails once it has yielded more than there is room for.
type boundedReader struct {
	io.Reader
	room room
}

func (b *boundedReader) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.room.bytes -= int64(n); b.room.bytes < 0 {
		return 0, b.room.exceeded
	}
	return n, err
}
