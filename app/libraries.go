package app

import (
	"context"

	"skillgate/capabilities/library"
	"skillgate/config"
	"skillgate/internal/store"
)

// LibraryStatus says how much of a library can be searched.
type LibraryStatus = library.Status

// Libraries reads what has changed in each of a config's libraries, and reports on them.
func Libraries(ctx context.Context, c *config.Config, s *store.Store) ([]LibraryStatus, error) {
	return library.Statuses(ctx, c, s)
}
