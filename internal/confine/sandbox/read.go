package sandbox

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"time"
)

// File is a regular file that is open for reading. Size is its length when opened.
type File struct {
	*io.SectionReader
	file *os.File
	info fs.FileInfo
}

func newFile(file *os.File, info fs.FileInfo) *File {
	return &File{io.NewSectionReader(scrubbed{file}, 0, info.Size()), file, info}
}

// Close closes the file.
func (f *File) Close() error { return f.file.Close() }

// OS returns the open file, to hand to a child process. Its errors name the host's path.
func (f *File) OS() *os.File { return f.file }

// ModTime is when the file had last been changed as it was opened.
func (f *File) ModTime() time.Time { return f.info.ModTime() }

// Version is a text that changes when the file is changed or replaced, for a cache's key.
func (f *File) Version() string {
	return fmt.Sprint(f.info.Sys().(*syscall.Stat_t).Ino, f.info.Size(), f.info.ModTime().UnixNano())
}

// Open opens a regular file. It never waits for a FIFO or a device.
func (r *Root) Open(path string) (*File, error) {
	file, info, err := r.open(path, requireRegular)
	if err != nil {
		return nil, scrub(err)
	}
	return newFile(file, info), nil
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

// scrubbed wraps a file so that read errors do not show its path on the host.
type scrubbed struct{ file *os.File }

func (s scrubbed) ReadAt(p []byte, offset int64) (int, error) {
	n, err := s.file.ReadAt(p, offset)
	return n, scrub(err)
}
