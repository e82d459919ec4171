package sandbox

import (
	"fmt"
	"io"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"strings"
)

const (
	// maxEntries limits a session's files and folders, and so the cost of counting them.
	maxEntries = 10_000
	// maxDepth limits how many folders a new file may lie in.
	maxDepth  = 32
	howToFree = "to free room, find what is no longer needed with files_ls and remove it with files_delete (skill cap_files)"
)

var (
	errTooDeep = fmt.Errorf("folders may be nested %d deep: use a shorter path", maxDepth)
	errTooMany = fmt.Errorf("%w: a session may keep %d files and folders; %s", ErrTooLarge, maxEntries, howToFree)
)

func depth(name string) int { return strings.Count(name, "/") }

// room is how much a file may hold, and the error for more.
type room struct {
	bytes    int64
	exceeded error
}

// roomFor applies the limits to one write. A session that is past its total may
// still replace a file with one that is no larger. counted is the part of the
// ledger's bytes that the write replaces.
func (r *Root) roomFor(l *ledger, former fs.FileInfo, counted int64) room {
	limits := r.box.options
	allowed := room{bytes: math.MaxInt64}
	if limits.MaxFileBytes > 0 {
		allowed = room{limits.MaxFileBytes, fmt.Errorf("%w: one file may hold %d bytes", ErrTooLarge, limits.MaxFileBytes)}
	}
	left := max(limits.MaxSessionBytes-l.bytes+counted, 0)
	if former != nil {
		left = max(left, former.Size())
	}
	if limits.MaxSessionBytes > 0 && left < allowed.bytes {
		allowed = room{left, fmt.Errorf("%w: a session's files may hold %d bytes in all, which leaves %d for this one; %s",
			ErrTooLarge, limits.MaxSessionBytes, left, howToFree)}
	}
	return allowed
}

// missingFolders counts the folders that a new entry at target brings with it. In
// a shared root folders are not counted.
func (r *Root) missingFolders(root *os.Root, target string) (count int) {
	for parent := filepath.Dir(target); parent != "." && !r.shared; parent = filepath.Dir(parent) {
		if _, err := root.Lstat(parent); err == nil {
			break
		}
		count++
	}
	return count
}

// boundedReader fails once it has yielded more than there is room for.
type boundedReader struct {
	io.Reader
	read int64
	room room
	// recheck gives the room by a fresh count, so that no refusal rests on an old one.
	recheck func() room
}

func (b *boundedReader) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if b.read+int64(n) > b.room.bytes && b.recheck != nil {
		b.room, b.recheck = b.recheck(), nil
	}
	if b.read += int64(n); b.read > b.room.bytes {
		return 0, b.room.exceeded
	}
	return n, err
}
