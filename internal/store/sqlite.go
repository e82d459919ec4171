package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"log/slog"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/pressly/goose/v3"
	modernc "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

const (
	sqliteFile    = "skillgate.db"
	sqliteReaders = 2
	writeLockWait = 10 * time.Second
	// A turn changes a few bytes on each of some twenty pages, so small pages write
	// less. WAL fixes the page size; _journal_mode applies after every _pragma.
	sqlitePages = "_pragma=page_size(1024)&_journal_mode=WAL&_pragma=wal_autocheckpoint(4000)"
	// A small page cache keeps memory flat; the system's own cache does the rest.
	sqlitePragmas = sqlitePages + "&_pragma=busy_timeout(10000)&_pragma=synchronous(FULL)" +
		"&_pragma=cache_size(-512)&_pragma=temp_store(MEMORY)&_pragma=journal_size_limit(16777216)&_pragma=secure_delete(ON)"
)

type sqlite struct {
	dir    string
	pool   *sql.DB
	reads  *prepared
	writer *groupCommitter
}

func openSQLite(ctx context.Context, dir string) (_ *sqlite, err error) {
	if dir, err = filepath.Abs(dir); err != nil {
		return nil, err
	}
	if err := os.MkdirAll(filepath.Join(dir, "locks"), 0o700); err != nil {
		return nil, fmt.Errorf("cannot create the store's folder: %w", err)
	}
	path := filepath.Join(dir, sqliteFile)
	pool, err := sql.Open("sqlite", (&url.URL{Scheme: "file", Path: path, RawQuery: sqlitePragmas}).String())
	if err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			pool.Close()
			err = fmt.Errorf("cannot open the store %s: %w", path, err)
		}
	}()
	pool.SetMaxOpenConns(sqliteReaders + 1)
	pool.SetMaxIdleConns(sqliteReaders + 1)
	db := &sqlite{dir: dir, pool: pool, reads: &prepared{source: pool}}
	err = withLock(ctx, db, "migrate", func(ctx context.Context) error {
		if err := wipeFreeSpace(ctx, pool); err != nil {
			slog.Warn("rows that an earlier version deleted stay in the store's file; the next start tries again", "error", err)
		}
		return migrate(ctx, pool, goose.DialectSQLite3)
	})
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return nil, err
	}
	if _, err := conn.ExecContext(ctx, `PRAGMA busy_timeout = 100`); err != nil { // commit does the rest of the waiting
		conn.Close()
		return nil, err
	}
	db.writer = newGroupCommitter(conn)
	return db, nil
}

// wipeFreeSpace rewrites a database once, and marks that in its user_version. The first release
// ran without secure_delete, so what it deleted is still in the file, where no erasure reaches it.
func wipeFreeSpace(ctx context.Context, pool *sql.DB) error {
	var wiped bool
	if err := pool.QueryRowContext(ctx, `PRAGMA user_version`).Scan(&wiped); wiped || err != nil {
		return err
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		return err
	}
	defer conn.Close()
	// VACUUM's copy may be larger than the memory.
	_, err = conn.ExecContext(ctx, `PRAGMA temp_store = FILE; VACUUM; PRAGMA user_version = 1; PRAGMA wal_checkpoint(TRUNCATE)`)
	_, resetErr := conn.ExecContext(ctx, `PRAGMA temp_store = MEMORY`)
	return errors.Join(err, resetErr)
}

// reader ignores cancellation: a local read is quicker than watching for it.
func (db *sqlite) reader(context.Context) Queries {
	return Queries{ctx: context.Background(), reader: db.reads, borrow: db.writer.lend}
}

// commit waits for another program's write lock in short tries, since SQLite's own wait cannot be cancelled.
func (db *sqlite) commit(ctx context.Context, how durability, change func(*Tx) error) error {
	for started := time.Now(); ; {
		err := db.writer.commit(how, change)
		if !hasSQLiteCode(err, codes.SQLITE_BUSY) || ctx.Err() != nil || time.Since(started) > writeLockWait {
			return err
		}
	}
}

// diskTrouble reports whether SQLite undid a commit for a reason that may pass.
func diskTrouble(err error) bool {
	return hasSQLiteCode(err, codes.SQLITE_FULL, codes.SQLITE_IOERR, codes.SQLITE_BUSY)
}

func hasSQLiteCode(err error, primaryCodes ...int) bool {
	failure, ok := errors.AsType[*modernc.Error](err)
	return ok && slices.Contains(primaryCodes, failure.Code()&0xff)
}

// tryLock locks a file, which the system frees when the process dies.
func (db *sqlite) tryLock(ctx context.Context, name string) (context.Context, func(), error) {
	path := filepath.Join(db.dir, "locks", fmt.Sprintf("%016x", uint64(lockKey(name))))
	for {
		file := flock.New(path)
		if locked, err := file.TryLock(); err != nil {
			return nil, nil, err
		} else if !locked {
			return nil, nil, ErrOwned
		}
		// The former owner may have removed the file between our opening and locking it.
		held, heldErr := file.Stat()
		if current, err := os.Stat(path); heldErr != nil || err != nil || !os.SameFile(held, current) {
			file.Close()
			continue
		}
		owned, cancel := context.WithCancel(ctx)
		return owned, sync.OnceFunc(func() {
			cancel()
			os.Remove(path)
			file.Close()
		}), nil
	}
}

// flushErased empties the write-ahead log. In the database itself, secure_delete has overwritten the rows.
func (db *sqlite) flushErased(ctx context.Context) {
	if _, err := db.pool.ExecContext(ctx, `PRAGMA wal_checkpoint(TRUNCATE)`); err != nil {
		slog.Warn("erased rows stay in the store's log until it is overwritten", "error", err)
	}
}

func (db *sqlite) close() error {
	return errors.Join(db.writer.close(), db.pool.Close())
}

// prepared compiles each statement once; in SQLite that is most of its cost.
type prepared struct {
	source interface {
		PrepareContext(ctx context.Context, query string) (*sql.Stmt, error)
	}
	statements sync.Map
}

func (p *prepared) statement(ctx context.Context, query string) (*sql.Stmt, error) {
	if known, ok := p.statements.Load(query); ok {
		return known.(*sql.Stmt), nil
	}
	statement, err := p.source.PrepareContext(ctx, query)
	if err != nil {
		return nil, err
	}
	known, raced := p.statements.LoadOrStore(query, statement)
	if raced {
		statement.Close()
	}
	return known.(*sql.Stmt), nil
}

func (p *prepared) result(ctx context.Context, query string, args []any) (sql.Result, error) {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return nil, err
	}
	return statement.ExecContext(ctx, args...)
}

func (p *prepared) exec(ctx context.Context, query string, args []any) error {
	_, err := p.result(ctx, query, args)
	return err
}

func (p *prepared) count(ctx context.Context, query string, args []any) (int64, error) {
	result, err := p.result(ctx, query, args)
	if err != nil {
		return 0, err
	}
	return result.RowsAffected()
}

func (p *prepared) mustChange(ctx context.Context, unchanged func() error, query string, args []any) error {
	rows, err := p.count(ctx, query, args)
	if err == nil && rows == 0 {
		return unchanged()
	}
	return err
}

func (p *prepared) insert(ctx context.Context, id *int64, query string, args []any) error {
	result, err := p.result(ctx, query, args)
	if err == nil {
		*id, err = result.LastInsertId()
	}
	return err
}

func (p *prepared) each(ctx context.Context, visit func(Scanner) error, query string, args []any) error {
	statement, err := p.statement(ctx, query)
	if err != nil {
		return err
	}
	rows, err := statement.QueryContext(ctx, args...) //nolint:rowserrcheck // visitRows checks it
	if err != nil {
		return err
	}
	defer rows.Close()
	return visitRows(rows, visit)
}

func (p *prepared) close() {
	for _, statement := range p.statements.Range {
		statement.(*sql.Stmt).Close()
	}
}
