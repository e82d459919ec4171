package store_test

import (
	"errors"
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
)

func TestATurnResumesFromItsJournalAndEndsOnce(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx, turn := t.Context(), d.begin("hi")
		assert.False(t, turn.Resumed)
		require.NoError(t, errors.Join(turn.StartCalls(ctx, []string{"c1"}), turn.SetPreview(ctx, "m9"), turn.AddTries(ctx, 1)))

		again := d.next()
		assert.Equal(t, []any{turn.ID, true, 2, "m9", "42"}, []any{again.ID, again.Resumed, again.Tries, again.Preview, again.Speaker.ID})
		assert.Equal(t, []string{"c1"}, d.history(again).StartedCalls)
		assert.Equal(t, "hi", d.history(again).Current[0].Text)

		require.NoError(t, again.End(ctx, d.answer("hello")))
		require.ErrorIs(t, turn.End(ctx, d.answer("twice")), store.ErrTurnEnded)
		assert.Nil(t, d.next())
		assert.Equal(t, []string{"hello"}, d.outbox())
		assert.Equal(t, []string{"hi", "hello"}, d.past(d.begin("more")))
		assert.Empty(t, d.past(d.in("tg::2").begin("hi")))
	})
}

func TestRivalsBeginOneTurn(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		d.accept(d.message("42", "a"), d.message("7", "b"))
		require.NoError(t, errors.Join(d.atOnce(8, func(int) error {
			_, _, err := d.NextTurn(t.Context(), d.session)
			return err
		})...))
		open, err := d.OpenTurnIDs(t.Context())
		require.NoError(t, err)
		assert.Equal(t, []int64{d.next().ID}, open)
		assert.Equal(t, [][]string{{"a"}, {"b"}}, d.drain())
	})
}

func TestOnlyAToolThatWorkedResetsTheTries(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		turn := d.begin("hi")
		for result, tries := range map[string]int{`{"ok":false}`: 3, `{"ok":true}`: 1} {
			require.NoError(t, errors.Join(turn.AddTries(t.Context(), -9), turn.AddTries(t.Context(), 3)))
			_, err := turn.Append(t.Context(), agent.Message{Role: agent.RoleTool, Text: result})
			require.NoError(t, err)
			assert.Equal(t, tries, d.next().Tries)
		}
	})
}

func TestSummarisedAndWithheldMessagesLeaveTheHistory(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		require.NoError(t, d.begin("a").End(t.Context(), d.answer("A")))
		require.NoError(t, d.begin("b").End(t.Context(), d.answer("B")))
		refused := d.begin("c")
		require.NoError(t, refused.Compact(t.Context(), "gist", d.history(refused).Earlier[1].ID))
		require.NoError(t, refused.End(t.Context(), store.Ending{Outcome: store.Failed, Withhold: true}))
		turn := d.begin("d")
		assert.Equal(t, []string{"b", "B"}, d.past(turn))
		assert.Equal(t, "gist", d.history(turn).Summary)
	})
}

func TestAStoppedTurnWritesNothingButItsBill(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx, turn := t.Context(), d.begin("hi")
		d.accept(d.message("42", "waiting"))
		require.NoError(t, d.next().Stop(ctx, "tg:42"))
		_, appended := turn.Append(ctx, agent.Message{})
		for _, err := range []error{
			appended, turn.StartCalls(ctx, []string{"c1"}), turn.Compact(ctx, "gist", 1), turn.End(ctx, d.answer("late")),
			turn.AwaitApproval(ctx, store.Card{}, nil), turn.Stop(ctx, "tg:42"),
		} {
			assert.ErrorIs(t, err, store.ErrTurnEnded)
		}
		require.NoError(t, turn.Spend(ctx, agent.Usage{Model: "m", Input: 5}))
		spent, err := turn.Spent(ctx)
		require.NoError(t, err)
		assert.EqualValues(t, 5, spent.User)
		assert.Empty(t, d.outbox())
		assert.Equal(t, [][]string{{"waiting"}}, d.drain())
	})
}

func TestOfAStopAndAnAnswerExactlyOneWins(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		answered := 0
		for round := range 15 {
			turn := d.begin(fmt.Sprint(round))
			errs := d.atOnce(2, func(i int) error {
				if i == round%2 {
					return turn.Stop(t.Context(), "tg:42")
				}
				return turn.End(t.Context(), d.answer("done"))
			})
			require.ElementsMatch(t, []error{nil, store.ErrTurnEnded}, errs)
			if errs[round%2] != nil {
				answered++
			}
		}
		assert.Len(t, d.outbox(), answered)
	})
}

func TestNothingOfARunningTurnOutlivesAReset(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		for round := range 15 {
			ctx, turn := t.Context(), d.begin(fmt.Sprint(round))
			require.Empty(t, d.past(turn))
			require.Empty(t, d.history(turn).Summary)
			var stopped *store.Turn
			errs := d.atOnce(2, func(i int) (err error) {
				if i == 0 {
					stopped, err = d.Reset(ctx, d.session)
					return err
				}
				for range round % 3 {
					_, _ = turn.Append(ctx, agent.Message{Role: agent.RoleAssistant, Text: "step"})
					_ = turn.Compact(ctx, "gist", 0)
				}
				return turn.End(ctx, d.answer("done"))
			})
			require.NoError(t, errs[0])
			require.Equal(t, stopped != nil, errors.Is(errs[1], store.ErrTurnEnded))
		}
	})
}
