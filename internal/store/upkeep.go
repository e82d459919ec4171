package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"
)

const pruneBatch = 1000

// Prune removes inbox and outbox rows that were finished before a time. Each
// commit looks at the oldest few only, so messages are not held up.
func (s *Store) Prune(ctx context.Context, before time.Time) error {
	if err := s.keepLosses(ctx, before); err != nil {
		return err
	}
	for _, query := range []string{
		`DELETE FROM inbox WHERE id IN (SELECT id FROM inbox WHERE done_at > 0 ORDER BY id LIMIT $2) AND done_at BETWEEN 1 AND $1`,
		`DELETE FROM outbox WHERE id IN (SELECT id FROM outbox WHERE done_at > 0 ORDER BY id LIMIT $2) AND done_at BETWEEN 1 AND $1`,
		`DELETE FROM owners WHERE name IN (SELECT name FROM owners WHERE written_at <= $1 LIMIT $2) AND written_at <= $1`,
	} {
		if err := s.deleteInSteps(ctx, query, before); err != nil {
			return err
		}
	}
	return s.pruneFiles(ctx)
}

// deleteInSteps repeats a DELETE until it finds nothing. $1 is arg, and $2 the most rows of a step.
// It rests as long as each step took, so that other processes get the write lock too.
func (s *Store) deleteInSteps(ctx context.Context, query string, arg any) error {
	for {
		var deleted int64
		started := time.Now()
		err := s.commit(ctx, lazy, func(t *Tx) (err error) {
			deleted, err = t.Count(query, arg, pruneBatch)
			return err
		})
		if err != nil || deleted == 0 {
			return err
		}
		if deleted == pruneBatch {
			time.Sleep(min(time.Since(started), time.Second))
		}
	}
}

// OpenExisting opens the SQLite store in a folder, and never creates one.
func OpenExisting(ctx context.Context, dir string, data ...Data) (*Store, error) {
	if _, err := os.Stat(filepath.Join(dir, sqliteFile)); err != nil {
		return nil, fmt.Errorf("no SQLite store: %w", err)
	}
	return Open(ctx, Options{Dir: dir, Data: data})
}

// Backup writes a consistent copy of a SQLite store to a new file, while others go on writing.
func (s *Store) Backup(ctx context.Context, path string) error {
	db, ok := s.db.(*sqlite)
	if !ok {
		return errors.New("only a SQLite store can be backed up")
	}
	path, err := filepath.Abs(path) // SQLite would read a leading "file:" as a URI
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	defer file.Close()
	if _, err = db.pool.ExecContext(ctx, `VACUUM INTO $1`, path); err == nil {
		err = file.Sync()
	}
	if err != nil {
		os.Remove(path)
	}
	return err
}

// CopyTo copies a SQLite store into an empty PostgreSQL one, all or nothing, and
// returns the number of rows.
func (s *Store) CopyTo(ctx context.Context, target *Store) (rows int64, err error) {
	from, fromSQLite := s.db.(*sqlite)
	to, toPostgres := target.db.(*postgres)
	if !fromSQLite || !toPostgres {
		return 0, errors.New("a copy goes from SQLite to PostgreSQL")
	}
	snapshot, err := from.pool.BeginTx(ctx, &sql.TxOptions{ReadOnly: true})
	if err != nil {
		return 0, err
	}
	defer snapshot.Rollback() //nolint:errcheck // it only read
	var tables []string
	for _, table := range s.tables(func(t Table) bool { return !t.Derived }) {
		tables = append(tables, table.Name)
	}
	err = to.transact(ctx, synced, func(t *Tx) error {
		if err := claimEmpty(t, tables); err != nil {
			return err
		}
		for _, table := range tables {
			copied, err := copyTable(Queries{ctx: ctx, reader: &prepared{source: snapshot}}, t, table)
			if err != nil {
				return fmt.Errorf("table %s: %w", table, err)
			}
			rows += copied
		}
		return nil
	})
	return rows, err
}

// claimEmpty keeps other writers out of a PostgreSQL store, and fails if it has any row.
func claimEmpty(t *Tx, tables []string) error {
	if err := t.Exec(`LOCK TABLE ` + strings.Join(tables, ", ") + ` IN EXCLUSIVE MODE`); err != nil {
		return err
	}
	for _, table := range tables {
		if inUse, err := Found(t.Row(`SELECT 1 FROM ` + table + ` LIMIT 1`).Scan(new(int))); err != nil {
			return err
		} else if inUse {
			return fmt.Errorf("the PostgreSQL store is not empty (table %s has rows): copy into a new database", table)
		}
	}
	return nil
}

func copyTable(from Queries, to *Tx, table string) (rows int64, err error) {
	type tableColumn struct{ name, kind string }
	columns, err := Collect(from, func(c *tableColumn) []any { return []any{&c.name, &c.kind} },
		`SELECT name, type FROM pragma_table_info($1)`, table)
	if err != nil {
		return 0, err
	}
	var names, places []string
	var values []any
	for i, c := range columns {
		names, places = append(names, c.name), append(places, fmt.Sprintf("$%d", i+1))
		switch c.kind {
		case "TEXT":
			values = append(values, new(sql.NullString))
		case "BYTEA":
			values = append(values, new([]byte))
		case "BOOLEAN":
			values = append(values, new(bool))
		default:
			values = append(values, new(int64))
		}
	}
	list := strings.Join(names, ", ")
	insert := `INSERT INTO ` + table + ` (` + list + `) VALUES (` + strings.Join(places, ", ") + `)`
	err = from.Each(func(row Scanner) error {
		if err := row.Scan(values...); err != nil {
			return err
		}
		rows++
		return to.Exec(insert, values...)
	}, `SELECT `+list+` FROM `+table)
	if err != nil {
		return 0, err
	}
	// Ids go on from the highest ever given, also where that row has been deleted.
	var lastID int64
	if counted, err := Found(from.Row(`SELECT seq FROM sqlite_sequence WHERE name = $1 AND seq > 0`, table).Scan(&lastID)); !counted {
		return rows, err
	}
	return rows, to.Exec(`SELECT setval(pg_get_serial_sequence($1, 'id'), $2)`, table, lastID)
}
