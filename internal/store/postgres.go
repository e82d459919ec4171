package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/jackc/pgx/v5/stdlib"
	"github.com/pressly/goose/v3"
	"github.com/riverqueue/river"
	"github.com/riverqueue/river/riverdriver/riverpgxv5"
	"github.com/riverqueue/river/rivermigrate"
)

const (
	postgresConnections = 12
	connectTimeout      = 5 * time.Second
	statementTimeout    = 30 * time.Second
)

// dropDeadPeers makes the server drop, within ten seconds, a connection whose
// host is gone or frozen, and with it that connection's locks.
const dropDeadPeers = `
	SET tcp_keepalives_idle = '4s'; SET tcp_keepalives_interval = '2s'; SET tcp_keepalives_count = 2;
	SET tcp_user_timeout = '8s'; SET idle_in_transaction_session_timeout = '10s';`

// setOnConnect passes settings as statements: a pooler refuses them as start-up parameters.
func setOnConnect(config *pgx.ConnConfig, settings string) {
	config.AfterConnect = func(ctx context.Context, conn *pgconn.PgConn) error {
		ctx, cancel := context.WithTimeout(ctx, connectTimeout)
		defer cancel()
		return conn.Exec(ctx, settings).Close()
	}
}

type postgres struct {
	pool  *pgxpool.Pool
	locks *advisoryLocks
	jobs  *river.Client[pgx.Tx] // only inserts
}

func openPostgres(ctx context.Context, url string) (_ *postgres, err error) {
	config, err := pgxpool.ParseConfig(url)
	if err != nil { // its text may hold the password
		return nil, errors.New("store.postgres_url cannot be read: write it like postgres://user:password@host/database, with special characters percent-encoded")
	}
	config.ConnConfig.ConnectTimeout = connectTimeout
	setOnConnect(config.ConnConfig, dropDeadPeers)
	config.MaxConns = postgresConnections
	locks := newAdvisoryLocks(config.ConnConfig)
	// A server that has crashed may have lost a turn's lazy commits, so that turn must not
	// go on over a new connection before the next heartbeat has stopped it.
	config.AfterConnect = func(context.Context, *pgx.Conn) error {
		locks.check()
		return nil
	}
	pool, err := pgxpool.NewWithConfig(context.WithoutCancel(ctx), config)
	if err != nil {
		locks.close()
		return nil, fmt.Errorf("cannot open the PostgreSQL store: %w", err)
	}
	db := &postgres{pool: pool, locks: locks}
	defer func() {
		if err != nil {
			_ = db.close()
			err = fmt.Errorf("cannot open the PostgreSQL store: %w", err)
		}
	}()
	if err := db.migrate(ctx); err != nil {
		return nil, err
	}
	if db.jobs, err = river.NewClient(riverpgxv5.New(db.pool), riverConfig()); err != nil {
		return nil, err
	}
	return db, nil
}

func (db *postgres) migrate(ctx context.Context) error {
	guard, err := pgx.ConnectConfig(ctx, db.pool.Config().ConnConfig)
	if err != nil {
		return err
	}
	defer guard.Close(ctx)
	if _, err := guard.Exec(ctx, `SELECT pg_advisory_lock($1)`, lockKey("migrate")); err != nil {
		return err
	}
	standard := stdlib.OpenDBFromPool(db.pool)
	defer standard.Close()
	if err := migrate(ctx, standard, goose.DialectPostgres); err != nil {
		return err
	}
	if _, err := guard.Exec(ctx, `CREATE SEQUENCE IF NOT EXISTS epochs`); err != nil {
		return err
	}
	migrator, err := rivermigrate.New(riverpgxv5.New(db.pool), &rivermigrate.Config{Logger: riverLogger()})
	if err != nil {
		return err
	}
	_, err = migrator.Migrate(ctx, rivermigrate.DirectionUp, nil)
	return err
}

func (db *postgres) reader(ctx context.Context) Queries {
	return Queries{ctx: ctx, reader: pooled{db.pool}, timeout: statementTimeout}
}

func (db *postgres) commit(ctx context.Context, how durability, change func(*Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, statementTimeout)
	defer cancel()
	return db.transact(ctx, how, change)
}

func (db *postgres) transact(ctx context.Context, how durability, change func(*Tx) error) error {
	conn, err := db.pool.Acquire(ctx)
	if err != nil {
		return err
	}
	open := &pipeline{conn: conn}
	defer open.close(ctx)
	open.batch.Queue(`BEGIN`)
	if how == lazy {
		open.batch.Queue(`SET LOCAL synchronous_commit = off`)
	}
	t := &Tx{Queries: Queries{ctx: ctx, reader: open}, writer: open, Now: time.Now(), shared: true}
	if err := checkEpoch(t, ownerOf(ctx)); err != nil {
		return err
	}
	if err := change(t); err != nil {
		return err
	}
	return open.commit(ctx)
}

// postgresFull reports whether the server undid a commit for want of disk space.
func postgresFull(err error) bool {
	failure, ok := errors.AsType[*pgconn.PgError](err)
	return ok && failure.Code == "53100"
}

func (db *postgres) tryLock(ctx context.Context, name string) (context.Context, func(), error) {
	return db.locks.try(ctx, name)
}

// flushErased does nothing: the server's vacuum reclaims deleted rows.
func (db *postgres) flushErased(context.Context) {}

func (db *postgres) close() error {
	db.locks.close()
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		db.pool.Close()
	}()
	select {
	case <-closed:
	case <-time.After(time.Second): // River still waits for a server that hangs
	}
	return nil
}
