package store

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"skillgate/agent"
)

// reader runs queries: on a pool, a connection or a transaction.
type reader interface {
	each(ctx context.Context, visit func(Scanner) error, query string, args []any) error
}

// writer runs the statements of a transaction. All but count may leave their error to a later call.
type writer interface {
	exec(ctx context.Context, query string, args []any) error
	// mustChange fails with the error of unchanged if the statement changes no row.
	mustChange(ctx context.Context, unchanged func() error, query string, args []any) error
	// insert sets id to that of the new row, by the end of the transaction.
	insert(ctx context.Context, id *int64, query string, args []any) error
	count(ctx context.Context, query string, args []any) (int64, error)
}

// Queries reads with SQL that has $1 placeholders. A time.Time argument becomes milliseconds.
type Queries struct {
	ctx    context.Context
	reader reader
	// timeout bounds each statement, where a server could leave it hanging.
	timeout time.Duration
	// borrow, if set, returns an idle connection with a warm cache for one query, or nil.
	borrow func() (lent reader, giveBack func())
}

// Tx is a transaction.
type Tx struct {
	Queries
	writer writer
	Now    time.Time
	// shared is set on PostgreSQL, where transactions run side by side.
	shared bool
	// wakeups is the work that is announced after the commit.
	wakeups []wakeup
}

// Serialize makes the following statements wait until no other transaction holds the lock of this
// name, and holds it until the commit. A check followed by a write needs that.
// SQLite runs one transaction at a time anyway.
func (t *Tx) Serialize(name string) error {
	if !t.shared {
		return nil
	}
	return t.Exec(`SELECT pg_advisory_xact_lock(1, hashtext($1))`, name)
}

// OnPostgres reports which database the transaction is on, for the rare SQL that differs.
func (t *Tx) OnPostgres() bool { return t.shared }

// Exec may hold a statement back, so its error can come from a later call, and must fail the transaction.
func (t *Tx) Exec(query string, args ...any) error {
	return t.writer.exec(t.ctx, query, portable(args))
}

// MustChange fails the transaction with unchanged if the statement changes no row. On
// PostgreSQL that saves a round trip, as the failure may come from a later statement or the commit.
func (t *Tx) MustChange(unchanged error, query string, args ...any) error {
	return t.writer.mustChange(t.ctx, func() error { return unchanged }, query, portable(args))
}

// Insert adds a row whose id is wanted only after the commit.
func (t *Tx) Insert(id *int64, query string, args ...any) error {
	return t.writer.insert(t.ctx, id, query, portable(args))
}

// Changes runs a statement and reports whether it changed any row.
func (t *Tx) Changes(query string, args ...any) (bool, error) {
	rows, err := t.Count(query, args...)
	return rows > 0, err
}

// Count runs a statement and returns the number of rows that it changed.
func (t *Tx) Count(query string, args ...any) (int64, error) {
	return t.writer.count(t.ctx, query, portable(args))
}

// Scanner is a row of a result.
type Scanner interface {
	Scan(into ...any) error
}

// Each calls visit for every row. visit must not run SQL.
func (q Queries) Each(visit func(Scanner) error, query string, args ...any) error {
	ctx := q.ctx
	if q.timeout > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, q.timeout)
		defer cancel()
	}
	if q.borrow != nil {
		if lent, giveBack := q.borrow(); lent != nil {
			defer giveBack()
			q.reader = lent
		}
	}
	return q.reader.each(ctx, visit, query, portable(args))
}

// rowSet is what the results of both drivers have in common.
type rowSet interface {
	Scanner
	Next() bool
	Err() error
}

func visitRows(rows rowSet, visit func(Scanner) error) error {
	for rows.Next() {
		if err := visit(rows); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Row prepares a query of at most one row. Its Scan fails with sql.ErrNoRows if there is none.
func (q Queries) Row(query string, args ...any) Scanner { return oneRow{q, query, args} }

type oneRow struct {
	queries Queries
	query   string
	args    []any
}

func (r oneRow) Scan(into ...any) error {
	result := sql.ErrNoRows
	err := r.queries.Each(func(row Scanner) error {
		result = nil
		return row.Scan(into...)
	}, r.query, r.args...)
	if err != nil {
		return err
	}
	return result
}

// Found turns the error of a Scan into whether there was a row.
func Found(err error) (bool, error) {
	if errors.Is(err, sql.ErrNoRows) {
		return false, nil
	}
	return err == nil, err
}

// Collect returns all rows, never nil. fields lists where in a T the columns go.
func Collect[T any](q Queries, fields func(*T) []any, query string, args ...any) ([]T, error) {
	all := []T{}
	err := q.Each(func(row Scanner) error {
		var item T
		err := row.Scan(fields(&item)...)
		all = append(all, item)
		return err
	}, query, args...)
	return all, err
}

// Column returns the values of a query of one column.
func Column[T any](q Queries, query string, args ...any) ([]T, error) {
	return Collect(q, func(value *T) []any { return []any{value} }, query, args...)
}

// portable rewrites arguments into what both databases store alike:
// PostgreSQL refuses NUL and invalid UTF-8 in text.
func portable(args []any) []any {
	for i, arg := range args {
		switch value := arg.(type) {
		case string:
			args[i] = strings.ToValidUTF8(strings.ReplaceAll(value, "\x00", "\uFFFD"), "\uFFFD")
		case agent.SessionID: // spares the driver its reflection
			args[i] = string(value)
		case time.Time:
			args[i] = Millis(value)
		}
	}
	return args
}

// Millis is a time as it is stored.
func Millis(t time.Time) int64 {
	if t.IsZero() {
		return 0
	}
	return t.UnixMilli()
}

// AsTime scans milliseconds into a time, and 0 into the zero time.
func AsTime(into *time.Time) sql.Scanner { return timeColumn{into} }

type timeColumn struct{ into *time.Time }

func (c timeColumn) Scan(source any) error {
	ms, ok := source.(int64)
	if !ok {
		return fmt.Errorf("a stored time is a %T", source)
	}
	if *c.into = (time.Time{}); ms != 0 {
		*c.into = time.UnixMilli(ms)
	}
	return nil
}

// AsJSON passes a value as JSON text, or scans such text into a pointer.
func AsJSON(value any) jsonColumn { return jsonColumn{value} }

type jsonColumn struct{ value any }

func (c jsonColumn) Value() (driver.Value, error) {
	encoded, err := json.Marshal(c.value)
	return strings.ToValidUTF8(string(encoded), "\uFFFD"), err
}

func (c jsonColumn) Scan(source any) error {
	text, ok := source.(string)
	if !ok {
		return fmt.Errorf("stored JSON is a %T", source)
	}
	return json.Unmarshal([]byte(text), c.value)
}
