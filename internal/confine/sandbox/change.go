package sandbox

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// Digest is the SHA-256 of a file's content, in lower-case hex.
type Digest string

func digestOf(sum hash.Hash) Digest { return Digest(hex.EncodeToString(sum.Sum(nil))) }

type entryKind string

const (
	kindAbsent entryKind = ""
	kindFile   entryKind = "file"
	kindFolder entryKind = "folder"
	kindLink   entryKind = "link"
	// kindSpecial is a FIFO, socket or device, which cannot be brought back.
	kindSpecial entryKind = "special"
)

// state is what a path holds. Its JSON is a stored format.
type state struct {
	Kind entryKind `json:"kind,omitempty"`
	// Digest is empty for a file that was not read.
	Digest  Digest      `json:"sha256,omitempty"`
	Size    int64       `json:"size,omitempty"`
	Mode    fs.FileMode `json:"mode,omitempty"`
	ModTime time.Time   `json:"modified,omitzero"`
	Target  rawPath     `json:"target,omitempty"`
}

// same compares content, and neither mode nor time.
func (s state) same(other state) bool {
	return s.Kind == other.Kind && s.Digest == other.Digest && s.Size == other.Size && s.Target == other.Target
}

// describe returns the state of an entry, without its digest.
func describe(folder *os.Root, name string, info fs.FileInfo) state {
	switch mode := info.Mode(); {
	case mode.IsRegular():
		return state{Kind: kindFile, Size: info.Size(), Mode: mode.Perm(), ModTime: info.ModTime()}
	case mode.IsDir():
		return state{Kind: kindFolder}
	case mode&fs.ModeSymlink != 0:
		target, _ := folder.Readlink(name) // it fails only if the link has just gone
		return state{Kind: kindLink, Target: rawPath(target)}
	}
	return state{Kind: kindSpecial}
}

// inspect returns what a path holds now. It follows no link at the end of the path,
// and leaves out the digest of a file that is larger than maxBytes or cannot be read.
func inspect(root *os.Root, name string, maxBytes int64) (state, error) {
	info, err := root.Lstat(name)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return state{}, nil
	} else if err != nil {
		return state{}, err
	}
	now := describe(root, name, info)
	if now.Kind == kindFile && now.Size <= maxBytes {
		now.Digest, _ = readDigest(root, name, now.Size, io.Discard)
	}
	return now, nil
}

// readDigest hashes up to size bytes of a regular file, and copies them to out.
func readDigest(root *os.Root, name string, size int64, out io.Writer) (Digest, error) {
	file, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return "", err
	}
	defer file.Close()
	sum := sha256.New()
	if _, err := io.Copy(io.MultiWriter(sum, out), io.NewSectionReader(file, 0, size)); err != nil {
		return "", err
	}
	return digestOf(sum), nil
}

// change is one line of a trash's journal: a path that was written, deleted or moved.
// Its JSON is a stored format.
type change struct {
	At time.Time `json:"at"`
	author
	Path     rawPath `json:"path"`
	InSkills bool    `json:"in_skills,omitempty"`
	// MovedFrom is set for a move, which has no Before and After.
	MovedFrom rawPath `json:"moved_from,omitempty"`
	Before    state   `json:"before,omitzero"`
	After     state   `json:"after,omitzero"`
	// Kept is set while the change holds a copy of Before in the trash.
	Kept bool `json:"kept,omitempty"`
	// UndoneBy is the key of the Undo that took the change back.
	UndoneBy string `json:"undone_by,omitempty"`
	// ByUndo marks a change that an Undo made.
	ByUndo bool `json:"by_undo,omitempty"`
}

// author is who made a change. Turn is zero for a change outside a turn.
type author struct {
	Turn   int64  `json:"turn,omitempty"`
	Person string `json:"person,omitempty"`
}

func (c change) isMove() bool { return c.MovedFrom != "" }

// netChanges merges a turn's successive changes of a path, and leaves out those that cancel each other.
func netChanges(changes []change) (net []change) {
	type place struct {
		path     rawPath
		inSkills bool
	}
	latest := map[place]int{}
	for _, c := range changes {
		at := place{c.Path, c.InSkills}
		if c.isMove() {
			clear(latest)
		} else if i, seen := latest[at]; seen && net[i].After.same(c.Before) {
			net[i].After = c.After
			continue
		} else {
			latest[at] = len(net)
		}
		net = append(net, c)
	}
	return slices.DeleteFunc(net, func(c change) bool { return !c.isMove() && c.Before.same(c.After) })
}

// newFolders returns the changes that make the missing parents of another's path, outermost first.
func newFolders(root *os.Root, c change) (changes []change) {
	for parent := filepath.Dir(string(c.Path)); parent != "."; parent = filepath.Dir(parent) {
		if _, err := root.Lstat(parent); err == nil {
			break
		}
		changes = append(changes, change{Path: rawPath(parent), InSkills: c.InSkills, ByUndo: c.ByUndo, After: state{Kind: kindFolder}})
	}
	slices.Reverse(changes)
	return changes
}

// rawPath is a path that may hold any bytes, as those that a command makes do. JSON
// would replace what is not UTF-8, so there it is quoted as in Go.
type rawPath string

func (p rawPath) MarshalText() ([]byte, error) {
	quoted := strconv.Quote(string(p))
	return []byte(quoted[1 : len(quoted)-1]), nil
}

func (p *rawPath) UnmarshalText(text []byte) error {
	plain, err := strconv.Unquote(`"` + string(text) + `"`)
	*p = rawPath(plain)
	return err
}

// within reports whether p is the folder or lies below it.
func (p rawPath) within(folder rawPath) bool {
	return folder == "." || p == folder || strings.HasPrefix(string(p), string(folder)+"/")
}
