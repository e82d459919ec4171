package console

import (
	"context"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestOnlyALargeReportIsKeptAndOnlyForAWhile(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var cache reportCache
		made := 0
		get := func(key string, rows int) (edition int, kept bool) {
			edition, asOf, err := report[int]{key, func(context.Context) (int, int64, error) { made++; return made, int64(rows), nil }}.get(t.Context(), &cache)
			require.NoError(t, err)
			return edition, !asOf.IsZero()
		}
		expect := func(key string, rows, wantEdition int, wantKept bool) {
			t.Helper()
			edition, kept := get(key, rows)
			assert.Equal(t, []any{wantEdition, wantKept}, []any{edition, kept})
		}
		expect("small", largeReport, 1, false)
		expect("small", largeReport, 2, false)
		expect("large", largeReport+1, 3, true)
		expect("large", largeReport+1, 3, true)
		time.Sleep(reportLife + time.Second)
		expect("large", largeReport+1, 4, true)
		cache.clear()
		expect("large", largeReport+1, 5, true)
	})
}
