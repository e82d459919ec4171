package store

import (
	"context"
	"fmt"
	"strings"
	"time"

	"skillgate/agent"
)

// AddAddresses keeps the digests of a session's known addresses until a time, or for the zero
// time as long as the session. It also drops those whose time has passed. Losing the
// commit to a power cut loses what followed it too, so it does not wait for the disk.
func (s *Store) AddAddresses(ctx context.Context, session agent.SessionID, until time.Time, digests []string) error {
	return s.commit(ctx, lazy, func(t *Tx) error {
		err := t.Serialize("addresses:" + string(session))
		if err == nil && !until.IsZero() {
			err = t.Exec(`DELETE FROM addresses WHERE session = $1 AND expires_at > 0 AND expires_at < $2`, session, t.Now)
		}
		for i := 0; err == nil && i < len(digests); i++ {
			err = t.Exec(`
				INSERT INTO addresses (session, digest, expires_at) VALUES ($1, $2, $3)
				ON CONFLICT (session, digest) DO UPDATE SET expires_at = $3 WHERE addresses.expires_at < $4`,
				session, digests[i], until, until.Add(-24*time.Hour)) // a page that is read again the same day writes nothing
		}
		return err
	})
}

// FindAddresses returns those of a few digests that the session has.
func (s *Store) FindAddresses(ctx context.Context, session agent.SessionID, digests []string) ([]string, error) {
	args, places := []any{session}, make([]string, len(digests))
	for i, digest := range digests {
		args, places[i] = append(args, digest), fmt.Sprint("$", i+2)
	}
	return Column[string](s.Read(ctx), `SELECT digest FROM addresses WHERE session = $1 AND digest IN (`+strings.Join(places, ", ")+`)`, args...)
}
