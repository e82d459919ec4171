package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"path"
	"slices"
	"strings"
)

// Walk visits what lies below a folder, in order of name, with paths that start
// at the root. It follows no link, and passes over forbidden and private places, and folders
// that cannot be read. visit may return fs.SkipDir for a folder; any other error
// ends the walk and is returned.
func (r *Root) Walk(folder string, visit func(name string, info fs.FileInfo) error) error {
	place, err := r.Resolve(folder)
	if err != nil {
		return err
	}
	root, err := os.OpenRoot(r.dir)
	if errors.Is(err, fs.ErrNotExist) && place.Target == "." {
		return nil
	} else if err != nil {
		return scrub(err)
	}
	defer root.Close()
	start, err := openFolder(root, place.Target)
	if err != nil {
		return scrub(err)
	}
	defer start.Close()
	var forbidden []fs.FileInfo
	for _, place := range r.forbidden {
		if info, err := os.Stat(place); err == nil {
			forbidden = append(forbidden, info)
		}
	}
	return walk(start, place.Name, func(_ *os.Root, name string, info fs.FileInfo) error {
		if r.hidesFromWalk(path.Join(place.Target, strings.TrimPrefix(name, place.Name+"/"))) || slices.ContainsFunc(forbidden, func(place fs.FileInfo) bool { return os.SameFile(place, info) }) {
			return fs.SkipDir
		}
		return visit(name, info)
	})
}

// walk opens each folder from its parent, so that an entry costs the same at any depth.
func walk(folder *os.Root, prefix string, visit func(folder *os.Root, path string, info fs.FileInfo) error) error {
	for _, info := range readFolder(folder) {
		name := path.Join(prefix, info.Name())
		err := visit(folder, name, info)
		if err == nil && info.IsDir() {
			if below, openErr := openFolder(folder, info.Name()); openErr == nil {
				err = walk(below, name, visit)
				below.Close()
			}
		}
		if err != nil && !errors.Is(err, fs.SkipDir) {
			return err
		}
	}
	return nil
}

// openFolder fails on a FIFO, where OpenRoot alone would wait for a writer. A running
// command can put one in a folder's place at any moment.
func openFolder(parent *os.Root, name string) (*os.Root, error) { return parent.OpenRoot(name + "/.") }

func readFolder(folder *os.Root) []fs.FileInfo {
	file, err := folder.Open(".")
	if err != nil {
		return nil
	}
	defer file.Close()
	infos, _ := file.Readdir(-1)
	slices.SortFunc(infos, func(a, b fs.FileInfo) int { return strings.Compare(a.Name(), b.Name()) })
	return infos
}

// Stat describes what a path leads to.
func (r *Root) Stat(path string) (fs.FileInfo, error) {
	place, err := r.Resolve(path)
	if err != nil {
		return nil, err
	}
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return nil, scrub(err)
	}
	defer root.Close()
	info, err := root.Stat(place.Target)
	return info, scrub(err)
}
