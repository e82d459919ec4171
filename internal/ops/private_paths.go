package ops

import (
	"path/filepath"
	"strings"

	"skillgate/config"
)

// PrivatePaths lists the files and folders that no program in a jail may see.
func PrivatePaths(c *config.Config) []string {
	files, _, perSession := strings.Cut(c.Files.Dir, "{session}")
	if perSession {
		files = filepath.Dir(files)
	}
	return append([]string{StoreDir(c), FilesStateDir(c), files, c.Skills.Dir}, c.Source.Files...)
}
