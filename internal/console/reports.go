package console

import (
	"sync"
	"time"
)

const (
	// A report that was made from more than largeReport rows is kept for reportLife. Smaller ones are always fresh.
	largeReport = 5000
	reportLife  = 5 * time.Minute
	maxReports  = 8
)

// reportCache makes one report at a time, so that operators never take all of the store's connections, and keeps the large ones.
type reportCache struct {
	mu   sync.Mutex
	kept map[string]*keptReport
}

type keptReport struct {
	value  any
	madeAt time.Time
}

// report returns what build makes, or made lately under the same key. asOf is zero unless the report is kept.
func report[T any](cache *reportCache, key string, build func() (value T, rows int, err error)) (value T, asOf time.Time, err error) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if kept := cache.kept[key]; kept != nil {
		return kept.value.(T), kept.madeAt, nil
	}
	value, rows, err := build()
	if err != nil || rows <= largeReport {
		return value, asOf, err
	}
	if cache.kept == nil || len(cache.kept) >= maxReports {
		cache.kept = map[string]*keptReport{}
	}
	asOf = time.Now()
	cache.kept[key] = &keptReport{value, asOf}
	time.AfterFunc(reportLife, func() {
		cache.mu.Lock()
		defer cache.mu.Unlock()
		delete(cache.kept, key)
	})
	return value, asOf, nil
}

// forget drops the report that is kept under a key, if it is outdated.
func forget[T any](cache *reportCache, key string, outdated func(T) bool) {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	if kept := cache.kept[key]; kept != nil && outdated(kept.value.(T)) {
		delete(cache.kept, key)
	}
}

func (cache *reportCache) clear() {
	cache.mu.Lock()
	defer cache.mu.Unlock()
	cache.kept = nil
}
