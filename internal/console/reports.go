package console

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	"skillgate/internal/pace"
)

const (
	// A report that was made from more than largeReport rows is kept for reportLife. Smaller ones are always fresh.
	largeReport = 5000
	reportLife  = 5 * time.Minute
	// upkeepEvery is short enough that a report is made again before it lapses.
	upkeepEvery = 4 * time.Minute
	maxReports  = 64
)

// reportCache keeps the large reports.
type reportCache struct {
	// making is held while a report is made, so that operators never take all of the store's connections.
	making sync.Mutex

	mu   sync.Mutex
	kept map[string]keptReport
}

type keptReport struct {
	value  any
	madeAt time.Time
}

// report is a count over many rows. Its build also says how many.
type report[T any] struct {
	key   string
	build func(context.Context) (value T, rows int64, err error)
}

func (r report[T]) lookUp(cache *reportCache) (value T, madeAt time.Time, kept bool) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	maps.DeleteFunc(cache.kept, func(_ string, report keptReport) bool { return time.Since(report.madeAt) > reportLife })
	value, kept = cache.kept[r.key].value.(T)
	return value, cache.kept[r.key].madeAt, kept
}

// get returns the report as it is now, or as it was kept. asOf is zero unless it is kept.
func (r report[T]) get(ctx context.Context, cache *reportCache) (value T, asOf time.Time, err error) {
	if value, asOf, kept := r.lookUp(cache); kept {
		return value, asOf, nil
	}
	return r.renew(ctx, cache)
}

// renew makes the report, unless another call has done so while this one waited.
func (r report[T]) renew(ctx context.Context, cache *reportCache) (value T, asOf time.Time, err error) {
	asked := time.Now()
	cache.making.Lock()
	defer cache.making.Unlock()
	if value, asOf, kept := r.lookUp(cache); kept && asOf.After(asked) {
		return value, asOf, nil
	}
	value, rows, err := r.build(ctx)
	if err != nil || rows <= largeReport {
		return value, asOf, err
	}
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if cache.kept == nil || len(cache.kept) >= maxReports {
		cache.kept = map[string]keptReport{}
	}
	cache.kept[r.key] = keptReport{value, time.Now()}
	return value, cache.kept[r.key].madeAt, nil
}

// forgetIf drops the kept report if it is outdated.
func (r report[T]) forgetIf(cache *reportCache, outdated func(T) bool) {
	if value, _, kept := r.lookUp(cache); kept && outdated(value) {
		cache.mu.Lock()
		defer cache.mu.Unlock()
		delete(cache.kept, r.key)
	}
}

func (cache *reportCache) clear() {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	cache.kept = nil
}

// upkeep does ahead of time the work that grows with the store, so that no page waits for it.
func (c *Console) upkeep(ctx context.Context) {
	c.signOutFormerOperators(ctx)
	for wait := time.Duration(0); pace.Sleep(ctx, wait); wait = upkeepEvery {
		c.pruneChats(ctx)
		started := time.Now()
		if err := c.prepareReports(ctx); err == nil && wait == 0 {
			slog.Info("the web console's reports are prepared", "ms", time.Since(started).Milliseconds())
		} else if err != nil && ctx.Err() == nil {
			slog.Warn("the web console's reports were not prepared; its pages make them when asked", "error", err)
		}
	}
}

func (c *Console) prepareReports(ctx context.Context) error {
	_, _, err := c.turnsReport().renew(ctx, &c.reports)
	for i := 0; err == nil && i < len(usageKeys); i++ {
		_, _, err = c.usageReport(c.today(), usageKeys[i], 0).renew(ctx, &c.reports)
	}
	if err != nil {
		return err
	}
	return c.directory.update(ctx, queries{c.store})
}
