// Package store keeps all that must survive a crash, in SQLite or PostgreSQL.
// Its SQL runs on both; sqlite*.go and postgres*.go hold what differs: commits, locks, and how work
// is handed out. A feature keeps its queries in its own folder, and describes its tables with a Data.
package store

import (
	"context"
	"errors"
	"sync/atomic"
	"time"
)

// Options says where the store is.
type Options struct {
	// Dir holds the SQLite file and its locks, unless PostgresURL is set.
	Dir         string
	PostgresURL string
	// Zone decides when a day of usage ends. Nil is UTC.
	Zone *time.Location
	// Data is the features'. Without it their rows are neither exported, erased nor copied.
	Data []Data
}

// Store is safe for concurrent use, also by several processes.
type Store struct {
	db      database
	zone    *time.Location
	data    []Data
	handler atomic.Pointer[Handler]
	hasRoom atomic.Pointer[func(Work) bool]
	// arrivals counts the commits of this process that may have added a waiting message.
	arrivals atomic.Uint64
	// lastAccepted is when the newest message had come in, at the time of opening.
	lastAccepted time.Time
}

type database interface {
	reader(ctx context.Context) Queries
	// commit runs change in a transaction, and returns once that is as durable as asked.
	commit(ctx context.Context, how durability, change func(*Tx) error) error
	tryLock(ctx context.Context, name string) (owned context.Context, release func(), err error)
	// flushErased takes what has just been deleted out of the database's files, as far as it can.
	flushErased(ctx context.Context)
	close() error
}

type durability bool

const (
	// synced survives a power cut. It is for what is acknowledged or acted upon.
	synced durability = true
	// lazy survives the death of the process, and a power cut once any synced
	// commit has followed. It is for what can be worked out again.
	lazy durability = false
)

// Open opens the store, and creates or migrates it if need be.
func Open(ctx context.Context, options Options) (*Store, error) {
	s := &Store{zone: options.Zone, data: append([]Data{coreData}, options.Data...)}
	if s.zone == nil {
		s.zone = time.UTC
	}
	var err error
	if options.PostgresURL != "" {
		s.db, err = openPostgres(ctx, options.PostgresURL)
	} else {
		s.db, err = openSQLite(ctx, options.Dir)
	}
	if err != nil {
		return nil, err
	}
	_, err = Found(s.Read(ctx).Row(`SELECT accepted_at FROM inbox WHERE id = (SELECT MAX(id) FROM inbox)`).Scan(AsTime(&s.lastAccepted)))
	if err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

// Close releases the connections. Locks must have been released before.
func (s *Store) Close() error { return s.db.close() }

// Shared reports whether several nodes may serve from this store.
func (s *Store) Shared() bool {
	_, shared := s.db.(*postgres)
	return shared
}

// Ping reports whether the database answers.
func (s *Store) Ping(ctx context.Context) error {
	var one int
	return s.Read(ctx).Row(`SELECT 1`).Scan(&one)
}

// Read runs queries outside a transaction.
func (s *Store) Read(ctx context.Context) Queries { return s.db.reader(ctx) }

// Browse is Read for an operator's queries, which may be long: they never borrow the connection that the chats write on.
func (s *Store) Browse(ctx context.Context) Queries {
	q := s.Read(ctx)
	q.borrow = nil
	return q
}

// Write commits a change with a sync. change must not call the Store. It should have
// no effect but its SQL, since only that is rolled back if it fails.
func (s *Store) Write(ctx context.Context, change func(*Tx) error) error {
	return s.commit(ctx, synced, change)
}

// WriteLazily is Write without the sync, for what can be worked out again after a power cut.
func (s *Store) WriteLazily(ctx context.Context, change func(*Tx) error) error {
	return s.commit(ctx, lazy, change)
}

func (s *Store) commit(ctx context.Context, how durability, change func(*Tx) error) error {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	var committed *Tx
	err := s.db.commit(ctx, how, func(t *Tx) error {
		committed = t
		return change(t)
	})
	if err != nil {
		return err
	}
	s.announce(ctx, committed.wakeups)
	return nil
}

// WriteOne commits a single statement and reports whether it changed a row.
func (s *Store) WriteOne(ctx context.Context, query string, args ...any) (changed bool, err error) {
	err = s.Write(ctx, func(t *Tx) error {
		changed, err = t.Changes(query, args...)
		return err
	})
	return changed, err
}
