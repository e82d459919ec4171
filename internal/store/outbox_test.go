package store_test

import (
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/store"
)

func TestAMessageHoldsUpItsChatUntilItIsDeliveredOrGivenUp(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx := t.Context()
		next := func(d desk) (store.Delivery, bool) {
			delivery, due, err := d.NextDelivery(ctx, d.session)
			require.NoError(t, err)
			return delivery, due
		}
		retry := func(id int64) bool {
			exists, err := d.RetryDelivery(ctx, id)
			require.NoError(t, err)
			return exists
		}
		require.NoError(t, errors.Join(d.Enqueue(ctx, d.reply("a")), d.Enqueue(ctx, d.reply("b")), d.Enqueue(ctx, d.in("tg::2").reply("c"))))

		a, _ := next(d)
		a.NextPart, a.Attempts, a.Unconfirmed, a.Error, a.RetryAt = "2", 3, 1, "timeout", time.UnixMilli(time.Now().Add(time.Hour).UnixMilli())
		require.NoError(t, d.SaveDelivery(ctx, a))
		saved, due := next(d)
		assert.False(t, due)
		assert.Equal(t, a, saved)
		_, due = next(d.in("tg::2"))
		assert.True(t, due)

		a.Done, a.Failed = true, true
		require.NoError(t, d.SaveDelivery(ctx, a))
		b, due := next(d)
		assert.True(t, due)
		assert.NotEqual(t, a.Key, b.Key)
		b.Done = true
		require.NoError(t, d.SaveDelivery(ctx, b))
		assert.Equal(t, []string{"a", "c"}, d.outbox())

		assert.False(t, retry(b.ID), "a delivered message is not sent again")
		assert.True(t, retry(a.ID))
		again, due := next(d)
		assert.Equal(t, []any{true, a.Key, "2", 0, false}, []any{due, again.Key, again.NextPart, again.Attempts, again.Failed})
	})
}
