package store

import (
	"context"
	"crypto/sha256"
	"encoding/binary"
	"errors"
	"time"

	"skillgate/internal/pace"
)

const lockRetry = 20 * time.Millisecond

var (
	// ErrOwned means that someone else, here or in another process, holds the lock.
	ErrOwned = errors.New("held by another owner")
	// ErrLockLost ends the context of a lock that was lost, and fails its writes.
	ErrLockLost = errors.New("the lock was lost")
)

// Own takes a named lock without waiting. The lock dies with its process. The
// returned context ends when it is lost or released, and every commit made with
// that context checks that no later owner has written.
func (s *Store) Own(ctx context.Context, name string) (owned context.Context, release func(), err error) {
	return s.db.tryLock(ctx, name)
}

// WithLock waits for a named lock and runs work under it.
func (s *Store) WithLock(ctx context.Context, name string, work func(context.Context) error) error {
	return withLock(ctx, s.db, name, work)
}

func withLock(ctx context.Context, db database, name string, work func(context.Context) error) error {
	for {
		owned, release, err := db.tryLock(ctx, name)
		if err == nil {
			defer release()
			return work(owned)
		}
		if !errors.Is(err, ErrOwned) {
			return err
		}
		if !pace.Sleep(ctx, lockRetry) {
			return context.Cause(ctx)
		}
	}
}

func lockKey(name string) int64 {
	sum := sha256.Sum256([]byte(name))
	return int64(binary.BigEndian.Uint64(sum[:]))
}
