package sandbox

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"skillgate/internal/confine/atomicfile"
)

const (
	cacheName       = "cache"
	maxCacheEntries = 64
	maxCacheBytes   = 128 << 20
	cacheLifetime   = 7 * 24 * time.Hour
	sweepInterval   = time.Hour
)

var errNoCache = errors.New("the sandbox has no folder for caches")

// Cache keeps what was costly to derive for one session, such as a scaled picture
// or a converted page. It lies outside the session's files and their quota, and
// goes when they go. Any entry may vanish: the oldest make way for new ones.
type Cache struct {
	box *Sandbox
	dir string
}

// Cache returns the session's cache.
func (r *Root) Cache() Cache {
	if r.box.options.StateDir == "" {
		return Cache{}
	}
	return Cache{r.box, filepath.Join(r.box.stateDir(r.session), cacheName)}
}

func entryName(key string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(key))) }

// Open returns the entry of a key, or nil if there is none.
func (c Cache) Open(key string) *File {
	if c.dir == "" {
		return nil
	}
	file, err := os.Open(filepath.Join(c.dir, entryName(key)))
	if err != nil {
		return nil
	}
	info, err := file.Stat()
	if err != nil {
		file.Close()
		return nil
	}
	return newFile(file, info)
}

// Put stores an entry, whole or not at all.
func (c Cache) Put(key string, content io.Reader) error {
	if c.dir == "" {
		return errNoCache
	}
	c.box.sweepCaches()
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return scrub(err)
	}
	root, err := os.OpenRoot(c.dir)
	if err != nil {
		return scrub(err)
	}
	defer root.Close()
	_, err = atomicfile.Replace(root, entryName(key), &reserveGuard{Reader: content, space: c.box.space, dir: c.dir}, atomicfile.KeepMode)
	trimCache(root)
	return scrub(err)
}

// Remove drops an entry. Whoever has it open can still read it.
func (c Cache) Remove(key string) {
	if c.dir != "" {
		_ = os.Remove(filepath.Join(c.dir, entryName(key))) // what stays expires
	}
}

// Clear removes every entry.
func (c Cache) Clear() error {
	if c.dir == "" {
		return nil
	}
	return scrub(os.RemoveAll(c.dir))
}

// trimCache keeps the newest entries that are within the limits, and always the newest of all that has not expired.
func trimCache(root *os.Root) {
	infos := readFolder(root)
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return b.ModTime().Compare(a.ModTime()) })
	var bytes int64
	for i, info := range infos {
		if bytes += info.Size(); i >= maxCacheEntries || i > 0 && bytes > maxCacheBytes || time.Since(info.ModTime()) > cacheLifetime {
			_ = root.Remove(info.Name())
		}
	}
}

// sweepCaches trims the caches of all sessions, idle ones too, at most once in sweepInterval.
func (s *Sandbox) sweepCaches() {
	s.mu.Lock()
	due := time.Since(s.sweptAt) > sweepInterval
	if due {
		s.sweptAt = time.Now()
	}
	s.mu.Unlock()
	if !due {
		return
	}
	sessions, _ := os.ReadDir(s.options.StateDir)
	for _, session := range sessions {
		if root, err := os.OpenRoot(filepath.Join(s.options.StateDir, session.Name(), cacheName)); err == nil {
			trimCache(root)
			root.Close()
		}
	}
}
