package store

import (
	"context"
	"database/sql/driver"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

// maxPipelined bounds the statements that a transaction holds back.
const maxPipelined = 100

// pipeline runs a PostgreSQL transaction in few round trips, which are most of its cost. A
// statement whose result nobody reads is held back, and travels with the next one whose result is read.
// Its error therefore comes from a later call. It has ended the transaction either way.
type pipeline struct {
	conn  *pgxpool.Conn
	batch pgx.Batch
}

// queue copies the arguments, which the caller may change before they are sent.
func (p *pipeline) queue(query string, args []any) (_ *pgx.QueuedQuery, err error) {
	values := make([]any, len(args))
	for i, arg := range args {
		if values[i], err = driver.DefaultParameterConverter.ConvertValue(arg); err != nil {
			return nil, err
		}
	}
	return p.batch.Queue(query, values...), nil
}

func (p *pipeline) flush(ctx context.Context) error {
	batch := p.batch
	p.batch = pgx.Batch{}
	return p.conn.SendBatch(ctx, &batch).Close()
}

func (p *pipeline) exec(ctx context.Context, query string, args []any) error {
	_, err := p.queue(query, args)
	if err != nil || p.batch.Len() < maxPipelined && !hasBytes(args) {
		return err
	}
	return p.flush(ctx)
}

// hasBytes reports whether a statement has a file's chunk. That is sent at once: it is large, and its buffer may be used again.
func hasBytes(args []any) bool {
	for _, arg := range args {
		if _, ok := arg.([]byte); ok {
			return true
		}
	}
	return false
}

// mustChange has the server fail, by dividing by the count of rows, so that COMMIT can travel in the same batch.
func (p *pipeline) mustChange(_ context.Context, unchanged func() error, query string, args []any) error {
	const divisionByZero = "22012"
	queued, err := p.queue(`WITH changed AS (`+query+` RETURNING 1) SELECT 1 / COUNT(*) FROM changed`, args)
	if err != nil {
		return err
	}
	queued.Fn = func(results pgx.BatchResults) error {
		_, err := results.Exec()
		if failure, ok := errors.AsType[*pgconn.PgError](err); ok && failure.Code == divisionByZero {
			return unchanged()
		}
		return err
	}
	return nil
}

func (p *pipeline) insert(_ context.Context, id *int64, query string, args []any) error {
	queued, err := p.queue(query+` RETURNING id`, args)
	if err == nil {
		queued.QueryRow(func(row pgx.Row) error { return row.Scan(id) })
	}
	return err
}

func (p *pipeline) count(ctx context.Context, query string, args []any) (rows int64, err error) {
	queued, err := p.queue(query, args)
	if err != nil {
		return 0, err
	}
	queued.Exec(func(tag pgconn.CommandTag) error {
		rows = tag.RowsAffected()
		return nil
	})
	err = p.flush(ctx)
	return rows, err
}

func (p *pipeline) each(ctx context.Context, visit func(Scanner) error, query string, args []any) error {
	queued, err := p.queue(query, args)
	if err != nil {
		return err
	}
	queued.Query(func(rows pgx.Rows) error { return visitRows(rows, visit) })
	return p.flush(ctx)
}

func (p *pipeline) commit(ctx context.Context) error {
	p.batch.Queue(`COMMIT`).Exec(func(tag pgconn.CommandTag) error {
		if tag.String() == "ROLLBACK" {
			return pgx.ErrTxCommitRollback
		}
		return nil
	})
	return p.flush(ctx)
}

// close rolls back what was not committed. The pool drops a connection on which that fails.
func (p *pipeline) close(ctx context.Context) {
	const idle = 'I'
	if p.conn.Conn().PgConn().TxStatus() != idle {
		_, _ = p.conn.Exec(ctx, `ROLLBACK`)
	}
	p.conn.Release()
}

// pooled runs each statement on any connection, outside a transaction.
type pooled struct{ pool *pgxpool.Pool }

func (p pooled) each(ctx context.Context, visit func(Scanner) error, query string, args []any) error {
	rows, err := p.pool.Query(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	return visitRows(rows, visit)
}
