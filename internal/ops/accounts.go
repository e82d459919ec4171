package ops

import (
	"path/filepath"

	"skillgate/agent"
	"skillgate/capabilities/accounts"
	"skillgate/config"
	"skillgate/internal/store"
)

// AccountsKeyFile is the key that a SQLite store's accounts have when accounts.key
// is not set. It lies beside the store, where no tool can reach.
func AccountsKeyFile(c *config.Config) string { return filepath.Join(StoreDir(c), "accounts.key") }

// AccountOptions says how a config keeps people's accounts. allows is as in accounts.Options.
func AccountOptions(c *config.Config, db *store.Store, allows func(agent.Speaker, string) bool) accounts.Options {
	options := accounts.Options{Store: db, Key: c.Accounts.Key, PublicURL: c.HTTP.PublicURL, Allows: allows}
	if c.Store.PostgresURL == "" {
		options.KeyFile = AccountsKeyFile(c)
	}
	return options
}
