// Package ops is what operators do: the logic that the commands and the web console share. It prints nothing.
package ops

import (
	"context"
	"path/filepath"
	"time"

	"skillgate/config"
	"skillgate/internal/store"
)

// ServeLock is held by the one process that serves from a SQLite store.
const ServeLock = "serve"

// NodeReportEvery is how often a node on PostgreSQL says that it is alive.
const NodeReportEvery = 10 * time.Second

// Operator works on one installation's store and files.
type Operator struct {
	Config *config.Config
	Store  *store.Store
}

// StoreDir is the folder of the SQLite store.
func StoreDir(c *config.Config) string { return filepath.Join(c.DataDir, "store") }

// FilesStateDir is the folder of the sessions' caches.
func FilesStateDir(c *config.Config) string { return filepath.Join(c.DataDir, "files_state") }

// OpenStore opens the configured store, and creates or upgrades it if need be.
// Whatever lists, exports or erases sessions or people needs the features' data.
func OpenStore(ctx context.Context, c *config.Config, data ...store.Data) (*store.Store, error) {
	return store.Open(ctx, store.Options{Dir: StoreDir(c), PostgresURL: c.Store.PostgresURL, Zone: c.Location(), Data: data})
}
