//go:build !linux

package sandbox

import (
	"io/fs"
	"time"
)

// changeTime is only an estimate here, where no folder is leased to a program.
func changeTime(info fs.FileInfo) time.Time { return info.ModTime() }
