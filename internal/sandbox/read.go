package sandbox

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
)

// File is a regular file that is open for reading. Size is its length when opened.
type File struct {
	*io.SectionReader
	io.Closer
}

// Open opens a regular file. It never waits for a FIFO or a device.
func (r *Root) Open(path string) (*File, error) {
	file, info, err := r.open(path, requireRegular)
	if err != nil {
		return nil, scrub(err)
	}
	return &File{io.NewSectionReader(scrubbed{file}, 0, info.Size()), file}, nil
}

// List returns the names in a folder, sorted. Those of folders, and of links to
// folders inside the root, end in "/".
func (r *Root) List(path string) ([]string, error) {
	folder, _, err := r.open(path, func(info fs.FileInfo) error {
		if !info.IsDir() {
			return ErrNotFolder
		}
		return nil
	})
	if errors.Is(err, fs.ErrNotExist) {
		if place, _ := r.Resolve(path); place.Target == "." {
			return []string{}, nil
		}
	}
	if err != nil {
		return nil, scrub(err)
	}
	defer folder.Close()
	entries, err := folder.ReadDir(-1)
	if err != nil {
		return nil, scrub(err)
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
		if entry.IsDir() || entry.Type() == fs.ModeSymlink && r.isFolder(filepath.Join(path, entry.Name())) {
			names[i] += "/"
		}
	}
	slices.Sort(names)
	return names, nil
}

func (r *Root) isFolder(path string) bool {
	place, err := r.Resolve(path)
	if err != nil {
		return false
	}
	info, err := os.Stat(filepath.Join(r.dir, place.Target))
	return err == nil && info.IsDir()
}

// open checks the kind of file twice: before opening, since that alone can set
// off a device, and after, since the file may have been swapped.
func (r *Root) open(path string, check func(fs.FileInfo) error) (*os.File, fs.FileInfo, error) {
	place, err := r.Resolve(path)
	if err != nil {
		return nil, nil, err
	}
	root, err := os.OpenRoot(r.dir)
	if err != nil {
		return nil, nil, err
	}
	defer root.Close()
	info, err := root.Stat(place.Target)
	if err == nil {
		err = check(info)
	}
	if err != nil {
		return nil, nil, err
	}
	file, err := root.OpenFile(place.Target, os.O_RDONLY|syscall.O_NONBLOCK|syscall.O_NOCTTY, 0)
	if err != nil {
		return nil, nil, err
	}
	if info, err = file.Stat(); err == nil {
		err = check(info)
	}
	if err != nil {
		file.Close()
		return nil, nil, err
	}
	return file, info, nil
}

// scrubbed keeps a file's path out of the errors of reading it.
type scrubbed struct{ file *os.File }

func (s scrubbed) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.file.ReadAt(p, offset)
	return n, scrub(err)
}
