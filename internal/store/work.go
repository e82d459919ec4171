package store

import (
	"context"
	"fmt"
	"slices"
	"time"

	"skillgate/agent"
)

// WorkKind is a kind of background work that a commit can cause.
type WorkKind string

// The kinds of work.
const (
	RunTurns    WorkKind = "turns"
	RunSideTurn WorkKind = "side_turns"
	Deliver     WorkKind = "deliveries"
	QueueDue    WorkKind = "schedules"
)

// Work says where there is something to do. QueueDue has no session.
type Work struct {
	Kind    WorkKind        `json:"kind"`
	Session agent.SessionID `json:"session,omitempty"`
	// Turn is the id of a side turn.
	Turn int64 `json:"turn,omitempty"`
	// Background marks RunTurns for which no person's message waits. It is a hint, and does not tell work apart.
	Background bool `json:"background,omitempty"`
}

func (w Work) lockName() string {
	if w.Turn != 0 {
		return fmt.Sprint(w.Kind, ":", w.Turn)
	}
	return string(w.Kind) + ":" + string(w.Session)
}

// Handler starts work without blocking. It returns a channel that closes when
// the work ends, or nil if it started nothing new.
type Handler func(Work) <-chan struct{}

// OnWork sets who is told of work, straight after the commit that causes it.
func (s *Store) OnWork(handler Handler) { s.handler.Store(&handler) }

func (s *Store) handle(work Work) <-chan struct{} {
	if handler := s.handler.Load(); handler != nil {
		return (*handler)(work)
	}
	return nil
}

// TakeShare takes wake-ups from the queue that all nodes publish to, and passes them to the handler: up to capacity at once of each
// kind, until ctx ends. On SQLite it returns at once.
func (s *Store) TakeShare(ctx context.Context, capacity int) error {
	if db, ok := s.db.(*postgres); ok {
		return db.takeShare(ctx, capacity, s.handle)
	}
	return nil
}

// OwnWork is Own for one session's turns or deliveries. A SQLite store needs no
// lock for that: each session has only one process that runs it.
func (s *Store) OwnWork(ctx context.Context, work Work) (context.Context, func(), error) {
	if !s.Shared() {
		return ctx, func() {}, nil
	}
	return s.Own(ctx, work.lockName())
}

// wakeup is work to announce, at once or at a time.
type wakeup struct {
	work Work
	at   time.Time
}

// wake makes the commit start a session's worker.
func (t *Tx) wake(kind WorkKind, session agent.SessionID) error {
	t.wakeups = append(t.wakeups, wakeup{work: Work{Kind: kind, Session: session}})
	return nil
}

// KeepWork sets the test for work that this node starts itself, which is quicker than a job. On PostgreSQL all other work is
// published, for whichever node has room.
func (s *Store) KeepWork(hasRoom func(Work) bool) { s.hasRoom.Store(&hasRoom) }

// announce starts or publishes work that has been committed.
func (s *Store) announce(ctx context.Context, wakeups []wakeup) {
	db, shared := s.db.(*postgres)
	hasRoom := s.hasRoom.Load()
	var published []wakeup
	for _, w := range wakeups {
		if w.work.Kind == RunTurns {
			s.arrivals.Add(1)
		}
		if !shared || w.at.IsZero() && hasRoom != nil && (*hasRoom)(w.work) {
			s.handle(w.work)
		} else {
			published = append(published, w)
		}
	}
	if len(published) > 0 {
		db.publish(ctx, published)
	}
}

const (
	turnsDue = `SELECT inbox.session, CASE WHEN side THEN turn_id ELSE 0 END AS side_turn, background
		FROM inbox LEFT JOIN turns ON turns.id = inbox.turn_id WHERE done_at = 0 AND COALESCE(wait_until, 0) <= $1`
	deliveriesDue = `SELECT session FROM outbox WHERE done_at = 0 GROUP BY session HAVING MAX(retry_at) <= $1`
)

// DueWork lists all sessions with turns to run or messages to deliver now, owned
// or not. It reads only open rows, so its cost does not grow with the store.
func (s *Store) DueWork(ctx context.Context) ([]Work, error) {
	return Collect(s.Read(ctx), func(w *Work) []any { return []any{&w.Kind, &w.Session, &w.Turn, &w.Background} }, `
		SELECT 'deliveries', session, 0, FALSE FROM (`+deliveriesDue+`) AS d UNION ALL
		SELECT CASE WHEN side_turn = 0 THEN 'turns' ELSE 'side_turns' END, session, side_turn, MIN(CASE WHEN background THEN 1 ELSE 0 END) = 1
		FROM (`+turnsDue+`) AS t GROUP BY session, side_turn`, time.Now())
}

// UnownedWork is DueWork without the work whose lock some node holds.
func (s *Store) UnownedWork(ctx context.Context) ([]Work, error) {
	due, err := s.DueWork(ctx)
	if err != nil || len(due) == 0 || !s.Shared() {
		return due, err
	}
	held, err := Column[int64](s.Read(ctx), heldLocks)
	slices.Sort(held)
	return slices.DeleteFunc(due, func(work Work) bool {
		_, owned := slices.BinarySearch(held, lockKey(work.lockName()))
		return owned
	}), err
}

// IsDue reports whether DueWork would list this work.
func (s *Store) IsDue(ctx context.Context, work Work) (bool, error) {
	if work.Kind == Deliver {
		return Found(s.Read(ctx).Row(deliveriesDue+` AND session = $2`, time.Now(), work.Session).Scan(new(string)))
	}
	return Found(s.Read(ctx).Row(`SELECT 1 FROM (`+turnsDue+` AND inbox.session = $2) AS t WHERE side_turn = $3 LIMIT 1`,
		time.Now(), work.Session, work.Turn).Scan(new(int)))
}

// Backlog measures the queues.
type Backlog struct {
	Inbox, Outbox, Undelivered int
	// OldestIn and OldestOut are zero when nothing waits.
	OldestIn, OldestOut time.Time
}

// Backlog counts the messages that wait for a turn, or for delivery, or were given up.
func (s *Store) Backlog(ctx context.Context) (b Backlog, err error) {
	err = s.Read(ctx).Row(`SELECT * FROM
		(SELECT COUNT(*), COALESCE(MIN(accepted_at), 0) FROM inbox WHERE done_at = 0 AND turn_id = 0) AS i,
		(SELECT COUNT(*), COALESCE(MIN(queued_at), 0) FROM outbox WHERE done_at = 0) AS o,
		(SELECT COUNT(*) FROM outbox WHERE failed) AS f`,
	).Scan(&b.Inbox, AsTime(&b.OldestIn), &b.Outbox, AsTime(&b.OldestOut), &b.Undelivered)
	return b, err
}
