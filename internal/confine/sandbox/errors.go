package sandbox

import (
	"errors"
	"io/fs"
	"os"
	"syscall"
)

// The reasons for which a path or a write is refused.
var (
	errOutside   = errors.New("path outside sandbox")
	ErrSymlink   = errors.New("path escapes sandbox via symlink")
	errForbidden = errors.New("path is protected: the bot's own settings, store, skills and process are off limits")
	ErrNotFound  = errors.New("file or folder not found")
	ErrFolder    = errors.New("path is a folder, not a file")
	ErrNotFolder = errors.New("the path needs a folder where there is a file")
	errSpecial   = errors.New("path is not a regular file but a FIFO, socket or device")
	// ErrTooLarge is wrapped by every refusal for want of room: the size of one
	// file, a session's total, or the number of its files.
	ErrTooLarge = errors.New("too large")
)

// scrub drops the host's paths from an error of the file system.
func scrub(err error) error {
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return ErrNotFound
	case errors.Is(err, syscall.ENOTDIR):
		return ErrNotFolder
	}
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return scrub(failure.Err)
	}
	if failure, ok := errors.AsType[*os.LinkError](err); ok {
		return failure.Err
	}
	return err
}

func requireRegular(info fs.FileInfo) error {
	switch {
	case info.IsDir():
		return ErrFolder
	case !info.Mode().IsRegular():
		return errSpecial
	}
	return nil
}
