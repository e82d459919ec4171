package store_test

import (
	"errors"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
)

func (d desk) decision(turn *store.Turn, callID string) agent.Decision {
	verdicts, err := turn.Verdicts(d.t.Context())
	require.NoError(d.t, err)
	for _, verdict := range verdicts {
		if verdict.CallID == callID {
			return verdict.Decision
		}
	}
	return agent.Unasked
}

func (d desk) trail(limit int) (lines []string) {
	entries, err := d.AuditTrail(d.t.Context(), d.session, limit)
	require.NoError(d.t, err)
	for _, e := range entries {
		lines = append(lines, fmt.Sprintf("%s %s %s:%s", e.Actor, e.Action, e.Subject, e.Detail))
	}
	return lines
}

func TestOnlyTheFirstOfManyAnswersCounts(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		approval := d.ask(d.begin("pay"), "c1", time.Hour)
		assert.Equal(t, []string{"allow?"}, d.outbox())
		assert.Nil(t, d.next(), "the turn is parked")
		pending, err := d.PendingApprovals(t.Context())
		require.NoError(t, err)
		require.Len(t, pending, 1)

		answers := []agent.Decision{agent.Approved, agent.Denied}
		errs := d.atOnce(8, func(i int) error { return d.decide(pending[0], answers[i%2], "7") })
		winner := slices.Index(errs, nil)
		require.NotEqual(t, -1, winner)
		assert.Equal(t, slices.Repeat([]error{store.ErrNotPending}, 7), slices.Delete(errs, winner, winner+1))
		turn := d.next()
		assert.Equal(t, answers[winner%2], d.decision(turn, "c1"))
		assert.Equal(t, agent.Unasked, d.decision(turn, "c2"))
		assert.Equal(t, []string{"tg:42 ask pay:", "tg:7 " + []string{"approve", "deny"}[winner%2] + " pay:"}, d.trail(9))

		d.ask(turn, "c2", time.Hour)
		require.ErrorIs(t, d.decide(approval, agent.Approved, "7"), store.ErrNotPending)
		assert.Nil(t, d.next(), "an old button does not wake the turn")
	})
}

func TestAnApprovalEndsWithItsTimeOrItsTurn(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx := t.Context()
		late := d.ask(d.begin("pay"), "c1", -time.Second)
		require.ErrorIs(t, d.decide(late, agent.Approved, "7"), store.ErrNotPending)
		d.next()
		turn := d.next()
		assert.Equal(t, agent.Expired, d.decision(turn, "c1"))

		stopped := d.ask(turn, "c2", time.Hour)
		require.NoError(t, turn.Stop(ctx, "tg:7"))
		assert.Equal(t, agent.Withdrawn, d.decision(turn, "c2"))
		require.ErrorIs(t, d.decide(stopped, agent.Approved, "7"), store.ErrNotPending)
		pending, err := d.PendingApprovals(ctx)
		require.NoError(t, err)
		assert.Empty(t, pending)
		assert.Equal(t, []string{"tg:42 ask pay:", "bot expire pay:nobody answered in time", "tg:42 ask pay:", "tg:7 withdraw pay:the turn was stopped"}, d.trail(9))
	})
}

func TestATurnThatWasOvertakenIsSearchableHoweverItEnds(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		stopped := d.begin("stopped")
		d.ask(stopped, "c", time.Hour)
		approval := d.ask(d.begin("allowed"), "c", time.Hour)
		d.end(d.begin("meanwhile"), "answer")
		require.Len(t, d.readAll(), 2)

		require.NoError(t, stopped.Stop(t.Context(), "tg:42"))
		require.NoError(t, d.decide(approval, agent.Approved, "42"))
		turn := d.next()
		verdicts, err := turn.Verdicts(t.Context())
		require.NoError(t, err)
		assert.True(t, verdicts[0].Consented, "an admin who allows their own call has consented to it")
		d.end(turn, "done")
		assert.ElementsMatch(t, []string{"stopped", "meanwhile", "answer", "allowed", "done"}, d.readAll())
	})
}

func TestTheAuditTrailGivesOneSessionsNewestEntries(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		audit := func(session agent.SessionID, subject string) error {
			return d.Audit(t.Context(), agent.Caller{Session: session, Operator: true}, agent.ActionCall, subject, agent.Wording{})
		}
		require.NoError(t, errors.Join(audit(d.session, "a"), audit(d.session, "b"), audit(d.session, "c"), audit("tg::2", "d")))
		assert.Equal(t, []string{"console call b:", "console call c:"}, d.trail(2))
		assert.Len(t, d.in("").trail(9), 4)
	})
}
