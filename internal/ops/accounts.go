package ops

import (
	"path/filepath"

	"skillgate/config"
)

// AccountsKeyFile is the key that a SQLite store's accounts have when accounts.key
// is not set. It lies beside the store, where no tool can reach.
func AccountsKeyFile(c *config.Config) string { return filepath.Join(StoreDir(c), "accounts.key") }
