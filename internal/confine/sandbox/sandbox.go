// Package sandbox confines a session's files to a folder. The file tools, Lua
// scripts and attachments all go through it, and whatever they replace or delete
// is kept in the session's trash. Apart from those of New, its errors
// are fit for a model to read: they never show a path of the host.
package sandbox

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"skillgate/agent"
	"skillgate/internal/platforms/known"
)

const sessionMark = "{session}"

// Options says where files go and how much room they have.
type Options struct {
	// Dir is the root. With {session} in it, each session has a root of its own.
	Dir string
	// Alias, if set, is the absolute path by which commands know a session's own root. Paths may start with it.
	Alias string
	// StateDir holds, for each session, its Cache, its trash and the names of its files
	// in a shared root. It is forbidden. Without it nothing is cached or kept, and a
	// shared root's quota forgets a session that is idle.
	StateDir string
	// Forbidden files and folders are refused whatever the root, as /proc is.
	// They need not exist. Empty entries are skipped.
	Forbidden []string
	// MaxFileBytes limits a file that is written. Zero is no limit.
	MaxFileBytes int64
	// MaxSessionBytes limits all of a session's files together, and apart from them its trash. Zero is no limit.
	MaxSessionBytes int64
	// TrashRetention is how long the trash keeps a change. With zero it keeps none.
	TrashRetention time.Duration
}

// Sandbox hands out roots. It makes no folder until something is written.
type Sandbox struct {
	options   Options
	forbidden atomic.Pointer[[]string]
	space     diskSpace

	mu      sync.Mutex
	ledgers map[ledgerKey]*ledger
	sweptAt time.Time
}

// New makes a sandbox. Relative paths start at the working directory.
func New(options Options) (*Sandbox, error) {
	if options.Dir == "" {
		return nil, errors.New("the sandbox needs a folder")
	}
	dir, err := filepath.Abs(options.Dir)
	if err != nil {
		return nil, fmt.Errorf("locate %s: %w", options.Dir, err)
	}
	places := append([]string{"/proc", options.StateDir}, options.Forbidden...)
	options.Dir = dir
	s := &Sandbox{options: options, space: measureDisk, ledgers: map[ledgerKey]*ledger{}}
	s.forbidden.Store(&[]string{})
	return s, s.Forbid(places...)
}

// Forbid adds to the forbidden places, for the roots handed out from now on. It
// must not be called twice at once.
func (s *Sandbox) Forbid(places ...string) error {
	all := slices.Clone(*s.forbidden.Load())
	for _, place := range places {
		absolute, err := filepath.Abs(place)
		if err != nil {
			return fmt.Errorf("locate %s: %w", place, err)
		}
		if place != "" && !slices.Contains(all, absolute) {
			all = append(all, absolute)
		}
	}
	s.forbidden.Store(&all)
	return nil
}

// Root is one session's view of a folder. Its methods take paths that are
// relative to that folder, or absolute and inside it.
type Root struct {
	box       *Sandbox
	session   agent.SessionID
	dir       string
	shared    bool
	forbidden []string
	// stateDir is empty if what a shared root holds for the session is not kept on disk.
	stateDir string
	// reach says which private files the root's call may open. Nil is all.
	reach    *agent.Reach
	inSkills bool
	by       author
	// unkept counts the files that this value has deleted without keeping a copy.
	unkept atomic.Int64
}

// ForCaller returns the root of a caller's session. Its changes count as those of the caller's turn, for Undo and Purge.
// It opens only the private files that the caller may see.
func (s *Sandbox) ForCaller(caller agent.Caller) *Root {
	root := s.For(caller.Session)
	root.reach = caller.Reach
	root.by = author{caller.Turn, caller.Speaker.ID}
	return root
}

// For returns a session's root. Its changes are kept in the trash, but are nobody's: a tool uses ForCaller.
func (s *Sandbox) For(session agent.SessionID) *Root {
	own := OwnFolder(s.options.Dir, session)
	return &Root{
		box: s, session: session, forbidden: *s.forbidden.Load(),
		dir: cmp.Or(own, s.options.Dir), shared: own == "", stateDir: s.stateDir(session),
	}
}

// OwnFolder is where a session's files are when Options.Dir is dir. It is empty if the session
// shares dir with the others. A hook never does: it gets a folder inside.
func OwnFolder(dir string, session agent.SessionID) string {
	switch {
	case strings.Contains(dir, sessionMark):
		return strings.ReplaceAll(dir, sessionMark, FolderName(session))
	case session.Platform() == known.Hook:
		return filepath.Join(dir, FolderName(session))
	}
	return ""
}

func (s *Sandbox) stateDir(session agent.SessionID) string {
	if s.options.StateDir == "" {
		return ""
	}
	return filepath.Join(s.options.StateDir, FolderName(session))
}

// Skills returns a root on the skills folder, which is otherwise forbidden.
// The other forbidden places stay so. The caller decides who may have it.
func (s *Sandbox) Skills(dir string, session agent.SessionID) (*Root, error) {
	dir, err := filepath.Abs(dir)
	if err != nil {
		return nil, scrub(err)
	}
	others := slices.DeleteFunc(slices.Clone(*s.forbidden.Load()), func(place string) bool { return place == dir })
	return &Root{box: s, session: session, dir: dir, shared: true, inSkills: true, forbidden: others}, nil
}

// SkillsForCaller is like Skills, but for one caller, as ForCaller is.
func (s *Sandbox) SkillsForCaller(dir string, caller agent.Caller) (*Root, error) {
	root, err := s.Skills(dir, caller.Session)
	if err == nil {
		root.by = author{caller.Turn, caller.Speaker.ID}
	}
	return root, err
}

// Remove deletes a session's own folder with all that is in it, its trash and its
// other state. It leaves a shared root alone.
func (s *Sandbox) Remove(session agent.SessionID) error {
	root := s.For(session)
	l, unlock := root.lockLedger()
	defer unlock()
	l.countedAt, l.written = time.Time{}, map[string]bool{}
	if err := os.RemoveAll(root.stateDir); err != nil || root.shared {
		return scrub(err)
	}
	return scrub(os.RemoveAll(root.dir))
}

// MaxFileBytes is the most that Write takes. Zero is no limit.
func (r *Root) MaxFileBytes() int64 {
	return r.box.options.MaxFileBytes
}
