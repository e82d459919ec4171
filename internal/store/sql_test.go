package store

import (
	"errors"
	"fmt"
	"runtime"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
)

func openBare(t *testing.T) (*Store, *sqlite) {
	s, err := Open(t.Context(), Options{Dir: t.TempDir()})
	require.NoError(t, err)
	t.Cleanup(func() { s.Close() })
	return s, s.db.(*sqlite)
}

func TestAFailingChangeLeavesTheRestOfItsBatchWhole(t *testing.T) {
	s, db := openBare(t)
	failure, errs := errors.New("changed its mind"), make([]error, 6)
	var group sync.WaitGroup
	db.writer.connLock <- struct{}{} // so that all changes wait for one commit
	for i := range errs {
		group.Go(func() {
			errs[i] = s.Write(t.Context(), func(t *Tx) error {
				err := t.Exec(`INSERT INTO activations (session, skill_id) VALUES ('tg::1', $1)`, fmt.Sprint(i))
				switch i {
				case 1:
					return failure
				case 4:
					return t.Exec(`INSERT INTO activations (session, skill_id) VALUES ('tg::1', '4')`)
				}
				return err
			})
		})
	}
	for waiting := 0; waiting < len(errs); runtime.Gosched() {
		db.writer.mu.Lock()
		waiting = len(db.writer.waiting)
		db.writer.mu.Unlock()
	}
	<-db.writer.connLock
	group.Wait()

	assert.ErrorContains(t, errs[4], "UNIQUE")
	assert.Equal(t, []error{nil, failure, nil, nil, errs[4], nil}, errs)
	stored, err := s.ActiveSkills(t.Context(), "tg::1")
	require.NoError(t, err)
	assert.ElementsMatch(t, []string{"0", "2", "3", "5"}, stored)
}

// WalkHotPaths takes a message from a stranger's knock to its delivery, and sweeps.
func WalkHotPaths(t *testing.T, s *Store) {
	ctx, session, reply := t.Context(), agent.SessionID("tg::1"), Outgoing{Session: "tg::1"}
	read := func(_ any, err error) error { return err }
	next := func(key string) *Turn {
		require.NoError(t, s.Accept(ctx, []Incoming{{Key: key, Session: session, Origin: "schedules"}}, 1, nil))
		turn, _, err := s.NextTurn(ctx, session)
		require.NoError(t, err)
		return turn
	}
	turn, card := next("a"), Card{Questions: []agent.Question{{NeedsAdmin: true}}, ExpiresAt: time.Now().Add(time.Hour)}
	require.NoError(t, s.EnqueueFile(ctx, reply, strings.NewReader("x"), 1, true))
	require.NoError(t, s.Enqueue(ctx, Outgoing{Session: session, Origin: Origin{Speaker: "1"}})) // a second one needs the sort, and is lost below
	delivery, _, err := s.NextDelivery(ctx, session)
	delivery.Done = true
	require.NoError(t, errors.Join(err,
		read(s.Original(ctx, session)), read(s.Paired(ctx, "tg", "1")), read(s.Seen(ctx, "a")), s.Handled(ctx, "b", reply, 1),
		s.RequestPairing(ctx, session, agent.Speaker{}, func(string) Outgoing { return reply }),
		read(turn.History(ctx)), read(turn.Spent(ctx)), read(s.ActiveSkills(ctx, session)),
		read(turn.SpentCost(ctx)), read(s.ModelChoice(ctx, session)),
		read(turn.Append(ctx, agent.Message{Usage: agent.Usage{Input: 1}})), turn.StartCalls(ctx, []string{"c"}), turn.Compact(ctx, "", 0),
		turn.AwaitApproval(ctx, card, func(int64) []Outgoing { return nil }), read(s.PendingApprovals(ctx)),
		read(s.Decide(ctx, []Approval{{ID: 1, TurnID: 1, Session: session}}, Answer{Decision: agent.Approved, Admin: true})),
		read(turn.Verdicts(ctx)), read(turn.Allowances(ctx)),
		turn.End(ctx, Ending{Outcome: Quiet, Withhold: true}),
		read(s.DropWaiting(ctx, session, "1", agent.Wording{En: "stopped", Zh: "已停止"})), read(s.MovedTo(ctx, session)), s.SaveDelivery(ctx, delivery),
		read(s.DueWork(ctx)), read(s.OpenTurnIDs(ctx)), read(s.Backlog(ctx)),
		read(s.IsDue(ctx, Work{Kind: RunTurns, Session: session})), read(s.IsDue(ctx, Work{Kind: Deliver, Session: session}))))
	lost, err := next("c").TakeLosses(ctx)
	require.NoError(t, err)
	require.Len(t, lost, 1)
	require.NoError(t, read(s.Reset(ctx, session)))
}
