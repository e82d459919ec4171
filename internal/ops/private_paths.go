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
	return append([]string{StoreDir(c), FilesStateDir(c), files, c.Skills.Dir}, SecretPaths(c)...)
}

// SecretPaths lists the config's own files, and the folder in which a platform's server keeps the files of every chat.
func SecretPaths(c *config.Config) []string {
	if c.Telegram.LocalFiles == "" {
		return c.Source.Files
	}
	return append([]string{c.Telegram.LocalFiles}, c.Source.Files...)
}
