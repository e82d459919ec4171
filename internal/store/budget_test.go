package store_test

import (
	"database/sql"
	"errors"
	"fmt"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestCostsAddUpAndOutliveTheirSession(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx, turn := t.Context(), d.begin("hi")
		require.NoError(t, errors.Join(
			turn.Spend(ctx, agent.Usage{Model: "big", Input: 10, Cached: 4, Output: 3, Reasoning: 2, Cost: 7, Priced: true}),
			turn.Spend(ctx, agent.Usage{Model: "unpriced", Input: 1}),
			d.in("tg::2").begin("hi").Spend(ctx, agent.Usage{Model: "big", Input: 1, Cost: 5e12, Priced: true})))
		_, err := d.DeleteSession(ctx, "tg::2")
		require.NoError(t, err)

		costs, err := d.Costs(ctx, d.session, turn.Speaker)
		require.NoError(t, err)
		own, all := store.Cost{Amount: 7, Calls: 2, Priced: 1}, store.Cost{Amount: 5e12 + 7, Calls: 3, Priced: 2}
		assert.Equal(t, store.Costs{User: own, Session: own, Day: all, Month: all}, costs)

		rows, err := d.Usage(ctx, 1, d.session)
		require.NoError(t, err)
		assert.Equal(t, []any{int64(4), int64(2), new(agent.Money(7))}, []any{rows[0].Cached, rows[0].Reasoning, rows[0].Cost})
		assert.Nil(t, rows[1].Cost)
		today, err := time.Parse(time.DateOnly, rows[0].Day)
		require.NoError(t, err)
		for date, want := range map[time.Time]int{today: 2, today.AddDate(0, 0, -31): 0, today.AddDate(0, 0, 31): 0} {
			rows, err = d.UsageOfMonth(ctx, date, d.session)
			require.NoError(t, err)
			assert.Len(t, rows, want)
		}
	})
}

func TestAReplyThatComesAfterAStopIsCounted(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx, turn := t.Context(), d.begin("hi")
		require.NoError(t, turn.Stop(ctx, "tg:42"))
		reply := agent.Message{Role: agent.RoleAssistant, Usage: agent.Usage{Model: "big", Input: 10, Output: 3}}
		_, err := turn.Append(ctx, reply)
		require.ErrorIs(t, err, store.ErrTurnEnded)
		require.ErrorIs(t, turn.End(ctx, store.Ending{Outcome: store.Answered, Answer: &reply}), store.ErrTurnEnded)
		spent, err := turn.Spent(ctx)
		require.NoError(t, err)
		assert.EqualValues(t, 26, spent.User)
	})
}

func TestABudgetIsWarnedOfOnce(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		turn, other := d.begin("hi"), d.in("feishu::1").begin("hi")
		warn := func(turn *store.Turn, scope agent.BudgetScope, limit agent.Money) bool {
			first, err := turn.TellOnce(t.Context(), store.BudgetNotice{Scope: scope, Subject: limit.String()}, store.Outgoing{Session: "tg::9", Markdown: "80%"})
			require.NoError(t, err)
			return first
		}
		assert.True(t, warn(turn, agent.MonthlyCostBudget, 5))
		assert.True(t, warn(turn, agent.UserCostBudget, 5))
		assert.True(t, warn(other, agent.UserCostBudget, 5), "another person")
		assert.False(t, warn(turn, agent.UserCostBudget, 5))
		assert.False(t, warn(other, agent.MonthlyCostBudget, 5))
		assert.True(t, warn(other, agent.MonthlyCostBudget, 6), "a raised cap")
	})
}

// BenchmarkBudgetCheck is what a budget adds to each model call, as the day's usage grows.
func BenchmarkBudgetCheck(b *testing.B) {
	for _, rows := range []int{100, 100_000, 1_000_000} {
		b.Run(fmt.Sprint(rows, "_rows"), func(b *testing.B) {
			dir := b.TempDir()
			s := storetest.OpenAt(b, store.Options{Dir: dir, Zone: time.UTC})
			db, err := sql.Open("sqlite", filepath.Join(dir, "skillgate.db"))
			require.NoError(b, err)
			defer db.Close()
			_, err = db.Exec(`
				WITH RECURSIVE n (i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < $1)
				INSERT INTO usage (day, person, session, model, calls, estimated, input_tokens, output_tokens)
				SELECT date(), 'tg:' || i, 'tg::' || i, 'm', 1, 0, 10, 1 FROM n`, rows)
			require.NoError(b, err)
			for b.Loop() {
				spent, tokensErr := s.SpentToday(b.Context(), "tg::7", agent.Speaker{ID: "7"})
				_, costsErr := s.Costs(b.Context(), "tg::7", agent.Speaker{ID: "7"})
				require.NoError(b, errors.Join(tokensErr, costsErr))
				require.EqualValues(b, 11, spent.User)
			}
		})
	}
}
