package sandbox

import (
	"io/fs"
	"syscall"
	"time"
)

// changeTime is when a file or its attributes last changed.
func changeTime(info fs.FileInfo) time.Time {
	return time.Unix(info.Sys().(*syscall.Stat_t).Ctim.Unix())
}
