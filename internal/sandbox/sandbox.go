// Package sandbox confines a session's files to a folder. The file tools, Lua
// scripts and attachments all go through it. Apart from those of New, its errors
// are fit for a model to read: they never show a path of the host.
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"skillgate/agent"
)

const sessionMark = "{session}"

// Options says where files go and how much room they have.
type Options struct {
	// Dir is the root. With {session} in it, each session has a root of its own.
	Dir string
	// Forbidden files and folders are refused whatever the root, as /proc is.
	// They need not exist. Empty entries are skipped.
	Forbidden []string
	// MaxFileBytes limits a file that is written. Zero is no limit.
	MaxFileBytes int64
	// MaxSessionBytes limits all of a session's files together. Zero is no limit.
	MaxSessionBytes int64
}

// Sandbox hands out roots. It makes no folder until something is written.
type Sandbox struct {
	options Options

	mu      sync.Mutex
	ledgers map[ledgerKey]*ledger
}

// New makes a sandbox. Relative paths start at the working directory.
func New(options Options) (*Sandbox, error) {
	if options.Dir == "" {
		return nil, errors.New("the sandbox needs a folder")
	}
	paths := []string{options.Dir, "/proc"}
	for _, path := range options.Forbidden {
		if path != "" {
			paths = append(paths, path)
		}
	}
	for i, path := range paths {
		var err error
		if paths[i], err = filepath.Abs(path); err != nil {
			return nil, fmt.Errorf("locate %s: %w", path, err)
		}
	}
	options.Dir, options.Forbidden = paths[0], paths[1:]
	return &Sandbox{options: options, ledgers: map[ledgerKey]*ledger{}}, nil
}

// Root is one session's view of a folder. Its methods take paths that are
// relative to that folder, or absolute and inside it.
type Root struct {
	box       *Sandbox
	session   agent.SessionID
	dir       string
	shared    bool
	forbidden []string
}

// For returns a session's root.
func (s *Sandbox) For(session agent.SessionID) *Root {
	return &Root{
		box: s, session: session, forbidden: s.options.Forbidden,
		dir:    strings.ReplaceAll(s.options.Dir, sessionMark, FolderName(session)),
		shared: !strings.Contains(s.options.Dir, sessionMark),
	}
}

// Skills returns a root on the skills folder, which is otherwise forbidden.
// The other forbidden places stay so. The caller decides who may have it.
func (s *Sandbox) Skills(dir string, session agent.SessionID) (*Root, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, scrub(err)
	}
	others := slices.DeleteFunc(slices.Clone(s.options.Forbidden), func(place string) bool { return place == dir })
	return &Root{box: s, session: session, dir: dir, shared: true, forbidden: others}, nil
}

// Remove deletes a session's own folder with all that is in it. It leaves a
// shared root alone.
func (s *Sandbox) Remove(session agent.SessionID) error {
	root := s.For(session)
	if root.shared {
		return nil
	}
	return scrub(os.RemoveAll(root.dir))
}

// MaxFileBytes is the most that Write takes. Zero is no limit.
func (r *Root) MaxFileBytes() int64 {
	return r.box.options.MaxFileBytes
}
