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

// groupCommitter is SQLite's one writer. Whoever gets its turn commits all the
// changes that are waiting, so under load many share one sync, and alone a
// change waits for nothing.
type groupCommitter struct {
	mu      sync.Mutex
	waiting []*pendingChange

	turn       chan struct{} // holding its one place guards the fields below
	conn       *sql.Conn
	statements *prepared
	mode       durability
}

type pendingChange struct {
	how    durability
	change func(*tx) error
	err    error
	done   chan struct{}
}

func newGroupCommitter(conn *sql.Conn) *groupCommitter {
	return &groupCommitter{turn: make(chan struct{}, 1), conn: conn, statements: &prepared{source: conn}, mode: synced}
}

func (g *groupCommitter) commit(how durability, change func(*tx) error) error {
	mine := &pendingChange{how: how, change: change, done: make(chan struct{})}
	g.mu.Lock()
	g.waiting = append(g.waiting, mine)
	g.mu.Unlock()
	select {
	case <-mine.done:
	case g.turn <- struct{}{}:
		g.commitWaiting()
		<-g.turn
	}
	return mine.err
}

// lend lets a read use the writer's connection while that is idle. Its page cache
// is warm, whereas every commit empties those of the other connections.
func (g *groupCommitter) lend() (runner, func()) {
	select {
	case g.turn <- struct{}{}:
		return g.statements, func() { <-g.turn }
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
		if err != nil { // also in place of its own error, which may rest on a change that is now undone
			pending.err = err
		}
		close(pending.done)
	}
}

// run applies a batch. A change that fails is undone alone; an error that run
// returns has undone them all.
func (g *groupCommitter) run(batch []*pendingChange) (err error) {
	q := queries{ctx: context.Background(), runner: g.statements}
	needsSync := slices.ContainsFunc(batch, func(p *pendingChange) bool { return p.how == synced })
	if err := g.setMode(durability(needsSync)); err != nil {
		return err
	}
	if err := q.exec(`BEGIN IMMEDIATE`); err != nil {
		return err
	}
	defer func() {
		if err != nil {
			_ = q.exec(`ROLLBACK`) // fails when SQLite has done it, as on a full disk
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
	return q.exec(`COMMIT`)
}

func applyEach(q queries, batch []*pendingChange) error {
	for _, pending := range batch {
		if err := q.exec(`SAVEPOINT change`); err != nil {
			return err
		}
		if pending.err = pending.apply(q); pending.err != nil {
			if err := q.exec(`ROLLBACK TO change`); err != nil {
				return errors.Join(pending.err, err) // it took the transaction with it, as a full disk does
			}
		}
		if err := q.exec(`RELEASE change`); err != nil {
			return err
		}
	}
	return nil
}

// apply turns a panic into an error, or the one writer would stay taken for ever.
func (p *pendingChange) apply(q queries) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			err = fmt.Errorf("panic: %v\n%s", cause, debug.Stack())
		}
	}()
	return p.change(&tx{queries: q, now: time.Now()})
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
	g.turn <- struct{}{}
	defer func() { <-g.turn }()
	g.statements.close()
	return g.conn.Close()
}
