package store

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"sync"
	"time"
)

// groupCommitter is SQLite's one writer. The goroutine that takes connLock commits all
// the changes that are waiting. Under load many changes share one sync, and a lone change does not wait.
type groupCommitter struct {
	mu      sync.Mutex
	waiting []*pendingChange

	connLock   chan struct{} // a mutex that select can wait for; it guards the fields below
	conn       *sql.Conn
	statements *prepared
	mode       durability
}

type pendingChange struct {
	how    durability
	change func(*Tx) error
	err    error
	done   chan struct{}
}

func newGroupCommitter(conn *sql.Conn) *groupCommitter {
	return &groupCommitter{connLock: make(chan struct{}, 1), conn: conn, statements: &prepared{source: conn}, mode: synced}
}

func (g *groupCommitter) commit(how durability, change func(*Tx) error) error {
	mine := &pendingChange{how: how, change: change, done: make(chan struct{})}
	g.mu.Lock()
	g.waiting = append(g.waiting, mine)
	g.mu.Unlock()
	select {
	case <-mine.done:
	case g.connLock <- struct{}{}:
		g.commitWaiting()
		<-g.connLock
	}
	return mine.err
}

// lend lets a read use the writer's connection while that is idle. Its page cache
// is warm, whereas every commit empties those of the other connections.
func (g *groupCommitter) lend() (reader, func()) {
	select {
	case g.connLock <- struct{}{}:
		return g.statements, func() { <-g.connLock }
	default:
		return nil, nil
	}
}

func (g *groupCommitter) commitWaiting() {
	g.mu.Lock()
	batch := g.waiting
	g.waiting = nil
	g.mu.Unlock()
	if len(batch) == 0 {
		return
	}
	err := g.run(batch)
	for _, pending := range batch {
		if err != nil { // this replaces the change's own error, which another change that is now rolled back may have caused
			pending.err = err
		}
		close(pending.done)
	}
}

// run applies a batch. A change that fails is undone alone; an error that run
// returns has undone them all.
func (g *groupCommitter) run(batch []*pendingChange) (err error) {
	q := &Tx{Queries: Queries{ctx: context.Background(), reader: g.statements}, writer: g.statements}
	needsSync := slices.ContainsFunc(batch, func(p *pendingChange) bool { return p.how == synced })
	if err := g.setMode(durability(needsSync)); err != nil {
		return err
	}
	if err := q.Exec(`BEGIN IMMEDIATE`); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = q.Exec(`ROLLBACK`) // fails when SQLite has done it, as on a full disk
		}
	}()
	if len(batch) == 1 {
		err = batch[0].apply(q)
	} else {
		err = applyEach(q, batch)
	}
	if err != nil {
		return err
	}
	return q.Exec(`COMMIT`)
}

func applyEach(q *Tx, batch []*pendingChange) error {
	for _, pending := range batch {
		if err := q.Exec(`SAVEPOINT change`); err != nil {
			return err
		}
		if pending.err = pending.apply(q); pending.err != nil {
			if err := q.Exec(`ROLLBACK TO change`); err != nil {
				return errors.Join(pending.err, err) // it took the transaction with it, as a full disk does
			}
		}
		if err := q.Exec(`RELEASE change`); err != nil {
			return err
		}
	}
	return nil
}

// apply turns a panic into an error, or connLock would never be released.
func (p *pendingChange) apply(q *Tx) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return p.change(&Tx{Queries: q.Queries, writer: q.writer, Now: time.Now()})
}

func (g *groupCommitter) setMode(how durability) error {
	if how == g.mode {
		return nil
	}
	pragma := `PRAGMA synchronous = NORMAL`
	if how == synced {
		pragma = `PRAGMA synchronous = FULL`
	}
	// Not prepared ahead: a pragma takes effect when it is compiled.
	if _, err := g.conn.ExecContext(context.Background(), pragma); err != nil {
		return err
	}
	g.mode = how
	return nil
}

func (g *groupCommitter) close() error {
	g.connLock <- struct{}{}
	defer func() { <-g.connLock }()
	g.statements.close()
	return g.conn.Close()
}
