package pace

import (
	"context"
	"strconv"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func limited() *Pacer {
	return New(Options{PerSecond: 30, ChatPerMinute: func(string) int { return 60 }})
}

// waited sends n messages and returns how long that took on the test's fake clock.
func waited(t *testing.T, p *Pacer, n int, chat func(i int) string) time.Duration {
	start := time.Now()
	for i := range n {
		require.NoError(t, p.Wait(t.Context(), chat(i)))
	}
	return time.Since(start).Round(time.Millisecond)
}

func oneChat(int) string { return "a" }

func TestLimitsHoldAfterABurst(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		assert.Equal(t, 10*time.Second, waited(t, limited(), 3+10, oneChat))
		assert.Equal(t, 10*time.Second, waited(t, limited(), 6+300, strconv.Itoa))
		assert.Zero(t, waited(t, New(Options{}), 1000, oneChat), "zero lifts the limits")
	})
}

func TestPreviewsNeverDelayAnAnswer(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p, previews := limited(), 0
		for i := range 100 {
			for p.Spare("a") {
				previews++
			}
			p.Spare(strconv.Itoa(i))
		}
		assert.Equal(t, 2, previews)
		assert.Zero(t, waited(t, p, 1, oneChat))
	})
}

func TestPreviewsGiveWayToWaitingAnswers(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := limited()
		for i := range 30 {
			go func() { assert.NoError(t, p.Wait(t.Context(), strconv.Itoa(i))) }()
		}
		time.Sleep(500 * time.Millisecond)
		assert.False(t, p.Spare("a"))
		time.Sleep(time.Second)
		assert.True(t, p.Spare("a"))
	})
}

func TestAPauseHoldsOnlyItsOwnChat(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		p := limited()
		p.Pause("a", 5*time.Minute)
		p.Pause("a", time.Second)
		ctx, cancel := context.WithCancel(t.Context())
		for range 50 {
			go func() { assert.ErrorIs(t, p.Wait(ctx, "a"), context.Canceled) }()
		}
		time.Sleep(2 * time.Minute)
		assert.Zero(t, waited(t, p, 6, strconv.Itoa))
		cancel()
		synctest.Wait()
		assert.False(t, p.Spare("a"))
		assert.Equal(t, 3*time.Minute, waited(t, p, 1, oneChat))
	})
}

func TestIdleChatsAreForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, p := range []*Pacer{limited(), New(Options{})} {
			waited(t, p, 1000, strconv.Itoa)
			time.Sleep(2 * sweepInterval)
			waited(t, p, 1, oneChat)
			assert.Len(t, p.chats, 1)
		}
	})
}
