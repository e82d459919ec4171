package store

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/confine/links"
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

// forgetAddresses follows an erasure. It drops the digests of all addresses that stand in nothing that the session still keeps.
func (s *Store) forgetAddresses(ctx context.Context, session agent.SessionID) error {
	q, unused := s.Browse(ctx), map[string]bool{}
	digests, err := Column[string](q, `SELECT digest FROM addresses WHERE session = $1`, session)
	if len(digests) == 0 {
		return err
	}
	for _, digest := range digests {
		unused[digest] = true
	}
	keep := func(person string, texts ...string) {
		for _, digest := range links.Digests(person, texts...) {
			delete(unused, digest)
		}
	}
	for _, data := range s.data {
		if data.Texts != nil {
			texts, textsErr := data.Texts(q, session, "")
			for _, text := range texts {
				keep("", text.Text)
			}
			err = errors.Join(err, textsErr)
		}
	}
	speakers := map[int64]string{}
	err = errors.Join(err, q.Each(func(row Scanner) error {
		var turn Turn
		err := row.Scan(&turn.ID, AsJSON(&turn.Speaker))
		speakers[turn.ID] = turn.Speaker.ID
		return err
	}, `SELECT id, speaker FROM turns WHERE session = $1`, session), s.EachMessage(q, session, func(m StoredMessage) {
		if m.Role == agent.RoleTool {
			keep("", stringsIn(m.Text)...)
		} else {
			keep(speakers[m.Turn], m.Text)
		}
		for _, call := range m.Calls {
			keep("", stringsIn(call.Arguments)...)
		}
	}), q.Each(func(row Scanner) error {
		var talk Talk
		err := row.Scan(AsJSON(&talk))
		keep("", talk.Text)
		return err
	}, `SELECT body FROM talk WHERE session = $1 AND said_at > $2 AND body LIKE '%.%'`, session, time.Now().Add(-links.Retention)))
	if err != nil {
		return err
	}
	return InBatches(ctx, s, slices.Collect(maps.Keys(unused)), func(t *Tx, digests []string) error {
		err := t.Serialize("addresses:" + string(session))
		for i := 0; err == nil && i < len(digests); i++ {
			err = t.Exec(`DELETE FROM addresses WHERE session = $1 AND digest = $2`, session, digests[i])
		}
		return err
	})
}
