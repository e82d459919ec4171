package bots

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestSummariesKeepFailingFromTheSecondFailureInARowUntilTheRestIsOver(t *testing.T) {
	var s summaries
	write := func(err error) bool {
		defer s.done.Wait()
		return s.start(rigSession, func(context.Context) error { return err })
	}
	endRest := func() {
		s.failed[rigSession] = summaryFailures{s.failed[rigSession].count, time.Now().Add(-summaryRest)}
	}
	for _, again := range []bool{false, true} {
		require.True(t, write(errors.New("away")))
		assert.Equal(t, again, s.keepFailing(rigSession))
		assert.False(t, write(nil), "it rests")
		endRest()
		assert.False(t, s.keepFailing(rigSession), "the next may work")
	}
	s.failed["x::gone"] = summaryFailures{1, time.Now().Add(-2 * failuresKept)}
	require.True(t, write(errors.New("away")))
	endRest()
	require.True(t, write(nil))
	assert.Empty(t, s.failed, "neither a session that has recovered is kept, nor one that never came back")
}
