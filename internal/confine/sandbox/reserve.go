package sandbox

import (
	"fmt"
	"io"
	"syscall"
)

const (
	// The reserve is the part of a disk that files leave to the store: a fifth of it, up to maxReserve.
	maxReserve      = 512 << 20
	reserveFraction = 5
	// checkDiskEvery is how many bytes a write takes between two looks at the disk.
	checkDiskEvery = 1 << 20
)

// ErrDiskFull refuses a file that would eat into the reserve.
var ErrDiskFull = fmt.Errorf("%w: the bot's disk is nearly full, and takes no more files until its operator makes room", ErrTooLarge)

// diskSpace measures the disk of a folder that exists. total is zero if it cannot.
type diskSpace func(dir string) (free, total int64)

func measureDisk(dir string) (free, total int64) {
	var disk syscall.Statfs_t
	if syscall.Statfs(dir, &disk) != nil {
		return 0, 0
	}
	return int64(disk.Bavail * uint64(disk.Bsize)), int64(disk.Blocks * uint64(disk.Bsize))
}

// shortfall returns how far below its reserve the disk's free space would be after a write of this size.
func (measure diskSpace) shortfall(dir string, bytes int64) int64 {
	free, total := measure(dir)
	if total == 0 {
		return 0
	}
	return max(reserveOf(total)+bytes-free, 0)
}

func reserveOf(total int64) int64 { return min(total/reserveFraction, maxReserve) }

func (measure diskSpace) require(dir string, bytes int64) error {
	if measure.shortfall(dir, bytes) > 0 {
		return ErrDiskFull
	}
	return nil
}

// DiskReserve returns the free bytes on the disk of a folder, and how many of them files may not take.
func DiskReserve(dir string) (free, reserve int64) {
	free, total := measureDisk(dir)
	return free, reserveOf(total)
}

// CheckRoomToQueue returns ErrDiskFull unless the store can take a copy of a file that is to be sent. Such
// copies do not stay, so they may use half of the reserve: people can still fetch their files from a full disk.
func (s *Sandbox) CheckRoomToQueue(bytes int64) error {
	if free, total := s.space(s.options.StateDir); total > 0 && free-bytes < reserveOf(total)/2 {
		return ErrDiskFull
	}
	return nil
}

// reserveGuard fails once what is read through it, and written to dir, has reached the reserve.
type reserveGuard struct {
	io.Reader
	space diskSpace
	dir   string
	// allowance is what may pass before the next look.
	allowance int
}

func (g *reserveGuard) Read(p []byte) (int, error) {
	n, err := g.Reader.Read(p)
	if g.allowance -= n; g.allowance < 0 {
		if err := g.space.require(g.dir, int64(n)); err != nil {
			return 0, err
		}
		g.allowance = checkDiskEvery
	}
	return n, err
}
