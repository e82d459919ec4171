package storetest

import (
	"fmt"
	"os"
	"path"
	"syscall"
	"testing"

	"github.com/stretchr/testify/require"

	"skillgate/internal/store"
)

// Bench runs a benchmark on both databases, with their names after name.
func Bench(b *testing.B, name string, run func(b *testing.B, s *store.Store)) {
	b.Run(path.Join(name, "sqlite"), func(b *testing.B) { run(b, Open(b)) })
	b.Run(path.Join(name, "postgres"), func(b *testing.B) { run(b, OpenAt(b, store.Options{PostgresURL: PostgresURL(b)})) })
}

// ReportCPU returns what reports the CPU time since the call, which a busy machine hardly changes: this
// process's, and that of the store's connections to a PostgreSQL server on this Linux machine.
func ReportCPU(b *testing.B, s *store.Store) (report func()) {
	used := func() int64 {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		total := usage.Utime.Nano() + usage.Stime.Nano()
		if !s.Shared() {
			return total
		}
		pids, err := store.Column[int](s.Read(b.Context()), `SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND backend_type = 'client backend'`)
		require.NoError(b, err)
		for _, pid := range pids {
			var nanoseconds int64
			figures, _ := os.ReadFile(fmt.Sprintf("/proc/%d/schedstat", pid)) // a server elsewhere counts as zero
			_, _ = fmt.Sscan(string(figures), &nanoseconds)
			total += nanoseconds
		}
		return total
	}
	before := used()
	return func() { b.ReportMetric(float64(used()-before)/1e6/float64(b.N), "cpu-ms/op") }
}
