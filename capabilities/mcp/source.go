package mcp

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"sync"
	"sync/atomic"
	"time"

	"skillgate/capabilities"
	"skillgate/capabilities/accounts/oauth"
	"skillgate/internal/remote"
)

var errClosed = errors.New("it was stopped or its settings changed")

// pace says how a source spaces its attempts.
type pace struct {
	// cooldown is how long a failure is remembered.
	cooldown time.Duration
	// patience is how long model calls wait for any attempt but the first.
	patience time.Duration
	// listAge is how long a list is trusted, since not every change is announced.
	listAge time.Duration
	// idle is how long an account's connection stays open unused.
	idle time.Duration
}

// source is one server as the gate sees it. It runs one attempt at a time, and
// all callers share that attempt's outcome.
type source struct {
	pool   *serverPool
	server serverSettings
	names  remote.Namespace
	pace   pace
	life   context.Context
	end    context.CancelFunc
	// stale asks for a new attempt: the list changed, or a call went wrong.
	stale  atomic.Bool
	calls  atomic.Int64 // those under way
	tokens recentTokens

	// These are set in the source of one account. The server's source guards usedAt.
	account *oauth.Credential
	idle    *time.Timer
	usedAt  time.Time

	mu      sync.Mutex
	last    *attempt // the latest that finished
	running *attempt
	// byAccount is used in place of the two above if the server needs an account.
	byAccount map[int64]*source
}

// attempt is one try at having a connection and its list of tools.
type attempt struct {
	started time.Time
	done    chan struct{} // closed when the fields below are set

	conn    *connection
	listing capabilities.Listing
	err     error
	expires time.Time
}

// unavailableError keeps its cause, which may name paths of the host, out of
// the text that a model reads. The cause holds no secret.
type unavailableError struct {
	server string
	cause  error
}

func (e unavailableError) Error() string {
	return fmt.Sprintf("the MCP server %s is unavailable (the operator's log says why); try again later", e.server)
}

func (e unavailableError) Unwrap() error { return e.cause }

func newSource(pool *serverPool, server serverSettings, names remote.Namespace) *source {
	life, end := context.WithCancel(pool.life)
	return &source{
		pool: pool, server: server, names: names, life: life, end: end, byAccount: map[int64]*source{},
		pace: pace{cooldown: 15 * time.Second, patience: 3 * time.Second, listAge: 5 * time.Minute, idle: idleAfter},
	}
}

// close takes the lock so that no attempt starts once it has returned.
func (s *source) close() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.end()
	for _, own := range s.byAccount {
		own.close()
	}
}

// Owns implements capabilities.Source.
func (s *source) Owns(tool string) bool { return s.names.Owns(tool) }

// listing connects if need be. When a later attempt is slow, it answers with the outcome of the one before.
func (s *source) listing(ctx context.Context) (capabilities.Listing, error) {
	last, running := s.attempts()
	if running == nil {
		return last.listing, last.err
	}
	var impatient <-chan time.Time
	if last != nil {
		impatient = time.After(time.Until(running.started.Add(s.pace.patience)))
	}
	select {
	case <-running.done:
		return running.listing, running.err
	case <-impatient:
		return last.listing, last.err
	case <-ctx.Done():
		return capabilities.Listing{}, ctx.Err()
	}
}

// connection returns a connection to call on.
func (s *source) connection(ctx context.Context) (*connection, error) {
	last, running := s.attempts()
	if running == nil {
		return last.conn, last.err
	}
	select {
	case <-running.done:
		return running.conn, running.err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// attempts returns the last attempt and, if that is out of date, its successor.
func (s *source) attempts() (last, running *attempt) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.life.Err() != nil {
		return &attempt{err: unavailableError{s.server.Name, errClosed}}, nil
	}
	if s.running == nil && s.outOfDate() {
		s.stale.Store(false)
		last, next := s.last, &attempt{started: time.Now(), done: make(chan struct{})}
		s.running = next
		s.pool.work.Go(func() { s.run(next, last) })
	}
	return s.last, s.running
}

func (s *source) outOfDate() bool {
	if s.last == nil || time.Now().After(s.last.expires) {
		return true
	}
	return s.last.err == nil && (s.stale.Load() || s.last.conn.life.Err() != nil)
}

// run lists the tools on the last connection, or failing that on a new one. It
// belongs to no caller, so one who gives up does not spoil it for the others.
func (s *source) run(a, last *attempt) {
	if last != nil && last.conn != nil {
		a.conn, a.listing, _ = s.list(last.conn)
	}
	var err error
	if a.conn == nil {
		a.conn, a.listing, err = s.list(s.newConnection())
	}
	a.expires = time.Now().Add(s.pace.listAge)
	if err != nil {
		a.err, a.expires = unavailableError{s.server.Name, err}, time.Now().Add(s.pace.cooldown)
		if s.life.Err() == nil && !oauth.NeedsSignIn(err) {
			slog.Warn("MCP server is unavailable", "server", s.server.Name, "error", err)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.last, s.running = a, nil
	close(a.done)
}

// list returns conn and its tools, or else closes conn.
func (s *source) list(conn *connection) (*connection, capabilities.Listing, error) {
	listed, err := conn.list()
	if err != nil {
		return nil, capabilities.Listing{}, err
	}
	return conn, capabilities.Listing{Tools: s.offer(conn, listed), Instructions: s.instructions(conn)}, nil
}
