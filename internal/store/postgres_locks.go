package store

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

const (
	heartbeatEvery = time.Second
	lockTimeout    = 5 * time.Second
	// dropSilentOwner makes the server release the locks of a node that has sent nothing for ten seconds.
	dropSilentOwner = `SET idle_session_timeout = '10s';`
)

// heldLocks lists the keys of the locks that any node holds.
const heldLocks = `
	SELECT classid::bigint << 32 | objid::bigint FROM pg_locks
	WHERE locktype = 'advisory' AND objsubid = 1 AND granted AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`

// advisoryLocks holds all of a node's locks on one connection. When that breaks they
// are all lost, and the next attempt connects anew. One goroutine owns the connection,
// and sends all the requests that wait in one round trip.
type advisoryLocks struct {
	config   *pgx.ConnConfig
	requests chan *lockRequest
	checks   chan chan struct{}
	stop     context.CancelFunc
	stopped  chan struct{}

	conn *pgx.Conn
	held map[string]*ownership
}

// lockRequest takes a lock, or releases it. The owner's epoch stays zero if someone else has it.
type lockRequest struct {
	owner   *ownership
	release bool
	done    chan error
}

// ownership is a held lock, carried by the lock's context. Its epoch is a fencing
// token: each time a lock is taken, it gets a higher one.
type ownership struct {
	name   string
	epoch  int64
	cancel context.CancelCauseFunc
	// outer is the lock under which this one was taken, if any.
	outer *ownership
}

type ownershipKey struct{}

func ownerOf(ctx context.Context) *ownership {
	owner, _ := ctx.Value(ownershipKey{}).(*ownership)
	return owner
}

// checkEpoch fails a transaction if a later owner has written under any of its locks.
func checkEpoch(t *Tx, owner *ownership) error {
	if owner == nil {
		return nil
	}
	if err := checkEpoch(t, owner.outer); err != nil {
		return err
	}
	lost := func() error {
		owner.cancel(ErrLockLost)
		return ErrLockLost
	}
	return t.writer.mustChange(t.ctx, lost, `
		INSERT INTO owners (name, epoch, written_at) VALUES ($1, $2, $3)
		ON CONFLICT (name) DO UPDATE SET epoch = $2, written_at = $3 WHERE owners.epoch <= $2`,
		[]any{owner.name, owner.epoch, Millis(t.Now)})
}

func newAdvisoryLocks(config *pgx.ConnConfig) *advisoryLocks {
	ctx, stop := context.WithCancel(context.Background())
	l := &advisoryLocks{
		config: config.Copy(), requests: make(chan *lockRequest), checks: make(chan chan struct{}),
		stop: stop, stopped: make(chan struct{}), held: map[string]*ownership{},
	}
	setOnConnect(l.config, dropDeadPeers+dropSilentOwner)
	l.config.RuntimeParams["application_name"] = "skillgate locks"
	go l.serve(ctx)
	return l
}

func (l *advisoryLocks) try(ctx context.Context, name string) (context.Context, func(), error) {
	if ctx.Err() != nil {
		return nil, nil, context.Cause(ctx)
	}
	owner := &ownership{name: name, outer: ownerOf(ctx)}
	owned, cancel := context.WithCancelCause(context.WithValue(ctx, ownershipKey{}, owner))
	owner.cancel = cancel
	err := l.ask(ctx, &lockRequest{owner: owner})
	if err == nil && owner.epoch == 0 {
		err = ErrOwned
	}
	if err != nil {
		cancel(err)
		return nil, nil, err
	}
	return owned, func() {
		cancel(nil)
		_ = l.ask(context.Background(), &lockRequest{owner: owner, release: true}) // a failure frees it too
	}, nil
}

// ask can be cancelled only until the request is taken, or a lock could be granted to nobody.
func (l *advisoryLocks) ask(ctx context.Context, request *lockRequest) error {
	request.done = make(chan error, 1)
	select {
	case l.requests <- request:
		return <-request.done
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-l.stopped:
		return ErrLockLost
	}
}

// serve also sends heartbeats, which tell the server that this node lives, and find out when the locks are gone.
func (l *advisoryLocks) serve(ctx context.Context) {
	defer close(l.stopped)
	defer l.dropAll()
	for heartbeats := time.Tick(heartbeatEvery); ctx.Err() == nil; {
		select {
		case <-ctx.Done():
		case first := <-l.requests:
			l.carryOut(l.withWaiting(first))
		case <-heartbeats:
			l.heartbeat()
		case done := <-l.checks:
			l.heartbeat()
			close(done)
		}
	}
}

func (l *advisoryLocks) heartbeat() {
	if l.conn != nil {
		var batch pgx.Batch
		batch.Queue(`SELECT 1`)
		_ = l.send(&batch) // the owners learn of a failure through their contexts
	}
}

// check returns once the contexts of lost locks have ended.
func (l *advisoryLocks) check() {
	done := make(chan struct{})
	select {
	case l.checks <- done:
		<-done
	case <-l.stopped:
	}
}

func (l *advisoryLocks) withWaiting(first *lockRequest) []*lockRequest {
	for requests := []*lockRequest{first}; ; {
		select {
		case next := <-l.requests:
			requests = append(requests, next)
		default:
			return requests
		}
	}
}

func (l *advisoryLocks) carryOut(requests []*lockRequest) {
	var batch pgx.Batch
	for _, request := range requests {
		switch owner := request.owner; {
		case request.release && l.held[owner.name] == owner:
			delete(l.held, owner.name)
			batch.Queue(`SELECT pg_advisory_unlock($1)`, lockKey(owner.name))
		case !request.release && l.held[owner.name] == nil: // the server would grant a held one to this connection again
			l.held[owner.name] = owner
			batch.Queue(`SELECT CASE WHEN pg_try_advisory_lock($1) THEN nextval('epochs') ELSE 0 END`, lockKey(owner.name)).
				QueryRow(func(row pgx.Row) error { return row.Scan(&owner.epoch) })
		}
	}
	var err error
	if batch.Len() > 0 {
		err = l.send(&batch)
	}
	for _, request := range requests {
		if owner := request.owner; owner.epoch == 0 && l.held[owner.name] == owner {
			delete(l.held, owner.name)
		}
		request.done <- err
	}
}

// send runs under its own deadline, because a caller's cancellation would break the
// connection that all locks share. After any failure, all locks count as lost.
func (l *advisoryLocks) send(batch *pgx.Batch) (err error) {
	ctx, cancel := context.WithTimeout(context.Background(), lockTimeout)
	defer cancel()
	if l.conn == nil {
		l.conn, err = pgx.ConnectConfig(ctx, l.config)
	}
	if err == nil {
		err = l.conn.SendBatch(ctx, batch).Close()
	}
	if err != nil {
		l.dropAll()
	}
	return err
}

func (l *advisoryLocks) dropAll() {
	for _, owner := range l.held {
		owner.cancel(ErrLockLost)
	}
	clear(l.held)
	if l.conn != nil {
		ctx, cancel := context.WithTimeout(context.Background(), time.Second)
		defer cancel()
		l.conn.Close(ctx)
		l.conn = nil
	}
}

func (l *advisoryLocks) close() {
	l.stop()
	<-l.stopped
}
