package store_test

import (
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/store"
)

func TestADuplicateIsDroppedWhileWaitingRunningOrDone(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		hi := d.message("42", "hi")
		require.NoError(t, errors.Join(d.atOnce(6, func(int) error { return d.offer(50, hi, hi) })...))
		require.NotNil(t, d.next())
		d.accept(hi)
		assert.Equal(t, [][]string{{"hi"}}, d.drain())
		d.accept(hi)
		assert.Empty(t, d.drain())

		for key, want := range map[string]bool{hi.Key: true, "other": false} {
			seen, err := d.Seen(t.Context(), key)
			require.NoError(t, err)
			assert.Equal(t, want, seen)
		}
	})
}

func TestOnlyOneSendersConsecutiveMessagesMerge(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		d.begin("running")
		scheduled := d.message("ann", "due")
		scheduled.Origin = "schedules"
		d.accept(d.message("42", "a"), d.message("42", "b"), d.message("ann", "c"), scheduled, d.message("ann", "d"), d.message("42", "e"))
		d.in("tg::2").accept(d.in("tg::2").message("42", "elsewhere"))
		assert.Equal(t, [][]string{{"running"}, {"a", "b"}, {"c"}, {"due"}, {"d"}, {"e"}}, d.drain())

		for i := range 21 {
			d.accept(d.message("42", fmt.Sprint(i)))
		}
		assert.Equal(t, []string{"20"}, d.drain()[1])
	})
}

func TestMessagesWaitInTheOrderOfSending(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		sentAt := func(text string, second int64) store.Incoming {
			message := d.message("42", text)
			message.SentAt = time.Unix(second, 0)
			return message
		}
		d.accept(sentAt("b", 2), sentAt("a", 1), sentAt("c", 2), d.message("42", "undated"))
		assert.Equal(t, [][]string{{"a", "b", "c", "undated"}}, d.drain())
	})
}

func TestAHeldMessageWaitsForItsRestOrItsTime(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		first, overdue := d.message("42", "first"), d.message("42", "overdue")
		first.HoldUntil, overdue.HoldUntil = time.Now().Add(time.Hour), time.Now().Add(-time.Second)
		d.accept(first)
		turn, until, err := d.NextTurn(t.Context(), d.session)
		require.NoError(t, err)
		assert.Nil(t, turn)
		assert.True(t, until.Equal(first.HoldUntil))

		d.accept(d.message("42", "rest"))
		assert.Equal(t, [][]string{{"first", "rest"}}, d.drain())
		d.accept(overdue)
		assert.Len(t, d.drain(), 1)
	})
}

func TestAFloodMeetsABoundedQueueAndOneNotice(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		other := d.in("tg::2")
		flood := func(name string) {
			require.NoError(t, errors.Join(d.atOnce(30, func(i int) error { return d.offer(3, d.message("42", fmt.Sprint(name, i))) })...))
		}
		flood("a")
		require.NoError(t, other.offer(3, other.message("7", "hi")))
		assert.Equal(t, []string{"full"}, d.outbox())
		assert.Len(t, d.drain()[0], 3)
		assert.Len(t, other.drain(), 1)

		flood("a")
		assert.Empty(t, d.drain(), "what was turned away stays so")
		flood("b")
		assert.Equal(t, []string{"full", "full"}, d.outbox())
	})
}

func TestBatchesInOppositeOrdersDoNotBlockEachOther(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		require.NoError(t, errors.Join(d.atOnce(20, func(i int) error {
			pair := []store.Incoming{d.message("42", fmt.Sprint(i/2)), d.in("tg::2").message("42", fmt.Sprint(i/2))}
			return d.offer(50, pair[i%2], pair[1-i%2])
		})...))
		assert.Len(t, d.drain()[0], 10)
	})
}

func TestAHandledMessageIsAnsweredOnceAndNotPastTheBacklog(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		for _, key := range []string{"a", "a", "b", "c"} {
			require.NoError(t, d.Handled(t.Context(), key, d.reply(key), 2))
		}
		assert.Equal(t, []string{"a", "b"}, d.outbox())
		assert.Empty(t, d.drain())
	})
}
