package query

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"skillgate/internal/format/formula"
	"skillgate/internal/format/table"
)

// maxExactInteger is where a float64 stops counting by ones.
const maxExactInteger = 1 << 53

// database is SQLite in memory. It is never closed, since the process ends with the job.
type database struct{ conn *sql.Conn }

func openDatabase(ctx context.Context) (database, error) {
	if err := registerCollations(); err != nil {
		return database{}, err
	}
	// With _dqs, a misspelt "column" would be read as a text, and its sum be 0.
	pool, err := sql.Open("sqlite", ":memory:?_dqs=false&_pragma=temp_store(memory)&_pragma=journal_mode(off)")
	if err != nil {
		return database{}, err
	}
	conn, err := pool.Conn(ctx)
	if err == nil {
		// ATTACH and VACUUM INTO are SQLite's ways to a file, and both need this above zero.
		_, err = sqlite.Limit(conn, sqlite3.SQLITE_LIMIT_ATTACHED, 0)
	}
	return database{conn}, err
}

func (d database) load(ctx context.Context, name string, t *table.Table) error {
	columns := make([]string, len(t.Columns))
	for i, column := range t.Columns {
		columns[i] = quoted(column.Name) + " " + sqlType(t, i) + collation(t, i)
	}
	tx, err := d.conn.BeginTx(ctx, nil)
	if err != nil {
		return err
	}
	defer tx.Rollback() //nolint:errcheck // it fails after Commit
	if _, err := tx.ExecContext(ctx, fmt.Sprintf("CREATE TABLE %s (%s)", quoted(name), strings.Join(columns, ", "))); err != nil {
		return plainError(err)
	}
	insert, err := tx.PrepareContext(ctx, fmt.Sprintf("INSERT INTO %s VALUES (?%s)", quoted(name), strings.Repeat(", ?", len(columns)-1)))
	if err != nil {
		return plainError(err)
	}
	defer insert.Close()
	values := make([]any, len(columns))
	for _, row := range t.Rows {
		for i, value := range row.Values {
			values[i] = sqlValue(value, t.Columns[i].Type)
		}
		if _, err := insert.ExecContext(ctx, values...); err != nil {
			return plainError(err)
		}
	}
	return tx.Commit()
}

// sqlType keeps whole numbers whole, so that ids compare with text and their sums are exact.
func sqlType(t *table.Table, column int) string {
	switch {
	case t.Columns[column].Type != table.Numbers:
		return "TEXT"
	case slices.ContainsFunc(t.Rows, func(row table.Row) bool {
		number := row.Values[column].Number
		return number != math.Trunc(number) || math.Abs(number) > maxExactInteger
	}):
		return "REAL"
	}
	return "INTEGER"
}

func sqlValue(value formula.Value, column table.Type) any {
	switch {
	case value.Kind == formula.Empty || value.Kind == formula.Unknown:
		return nil
	case value.Kind == formula.Number && column == table.Numbers:
		return value.Number
	}
	return value.String()
}

// query runs a statement that can change nothing.
func (d database) query(ctx context.Context, statement string) (*sql.Rows, error) {
	if _, err := d.conn.ExecContext(ctx, "PRAGMA query_only = on"); err != nil {
		return nil, err
	}
	rows, err := d.conn.QueryContext(ctx, statement)
	return rows, plainError(err)
}

// plainError leaves out SQLite's result code.
func plainError(err error) error {
	failure, ok := errors.AsType[*sqlite.Error](err)
	switch {
	case !ok:
		return err
	case failure.Code() == sqlite3.SQLITE_READONLY:
		return errNotSelect
	}
	return errors.New(regexp.MustCompile(`^SQL logic error: | \(\d+\)$`).ReplaceAllString(err.Error(), ""))
}
