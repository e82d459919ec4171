package sandbox

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
)

// SkillsName starts the paths that mean the skills folder. No root may have an
// entry of that name, so that such a path never means two things.
const SkillsName = "@skills"

const (
	maxPathBytes = 1024
	maxLinks     = 40
)

var (
	errBadPath  = fmt.Errorf("a path has at most %d bytes and no control characters", maxPathBytes)
	errReserved = errors.New("the name @skills is reserved: only the file tools reach it, by a path that starts with @skills/")
	errLinkLoop = errors.New("too many levels of symbolic links")
)

// Place is a path that has passed the checks, relative to its root.
type Place struct {
	// Name is the cleaned path, and "." for the root itself.
	Name string
	// Target is where Name leads once links are followed.
	Target string
}

// Resolve checks a path, which need not exist. Every operation does so itself,
// and then goes through os.Root, which a link swapped in later cannot leave.
func (r *Root) Resolve(path string) (Place, error) {
	if len(path) > maxPathBytes || strings.ContainsFunc(path, unicode.IsControl) {
		return Place{}, errBadPath
	}
	realRoot, err := realPath(r.dir)
	if err != nil {
		return Place{}, err
	}
	if !filepath.IsAbs(path) {
		path = filepath.Join(r.dir, path)
	}
	name, inside := under(r.dir, path)
	if !inside {
		name, inside = under(realRoot, path)
	}
	if !inside && !r.shared && r.box.options.Alias != "" {
		name, inside = under(r.box.options.Alias, path)
	}
	if !inside {
		return Place{}, errOutside
	}
	if first, _, _ := strings.Cut(name, "/"); strings.EqualFold(first, SkillsName) {
		return Place{}, errReserved
	}

	named := filepath.Join(realRoot, name)
	reached, err := realPath(named)
	if err != nil {
		return Place{}, err
	}
	target, inside := under(realRoot, reached)
	if !inside {
		return Place{}, ErrSymlink
	}
	if anyCovers(r.forbidden, slices.Compact([]string{named, reached})...) {
		return Place{}, errForbidden
	}
	place := Place{Name: name, Target: target}
	if err := r.checkPrivate(place); err != nil {
		return Place{}, err
	}
	return place, nil
}

// under returns path relative to dir, and whether it is dir or lies below it.
func under(dir, path string) (string, bool) {
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// anyCovers reports whether one of the paths is one of the places, or lies below it. A place
// that exists is known by its identity, which sees through hard links, mounts
// and spellings; one that does not yet, by its name in any letter case.
func anyCovers(places []string, paths ...string) bool {
	var above []fs.FileInfo
	seen := map[string]bool{}
	for _, path := range paths {
		for ; !seen[path]; path = filepath.Dir(path) {
			seen[path] = true
			if info, err := os.Stat(path); err == nil {
				above = append(above, info)
			}
		}
	}
	return slices.ContainsFunc(places, func(place string) bool {
		if identity, err := os.Stat(place); err == nil {
			return slices.ContainsFunc(above, func(info fs.FileInfo) bool { return os.SameFile(info, identity) })
		}
		place, err := realPath(place)
		return err == nil && slices.ContainsFunc(paths, func(path string) bool {
			_, inside := under(strings.ToLower(place), strings.ToLower(path))
			return inside
		})
	})
}

// realPath follows the links in the part of an absolute path that exists,
// including a link whose target does not.
func realPath(path string) (string, error) {
	reached, links := "/", 0
	for rest := path; rest != ""; {
		var step string
		step, rest, _ = strings.Cut(rest, "/")
		next := filepath.Join(reached, step)
		target, err := os.Readlink(next)
		if err != nil {
			reached = next
			continue
		}
		if links++; links > maxLinks {
			return "", errLinkLoop
		}
		if filepath.IsAbs(target) {
			reached = "/"
		}
		rest = target + "/" + rest
	}
	return reached, nil
}
