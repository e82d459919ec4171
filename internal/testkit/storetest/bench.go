package storetest

import (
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

// ReportCPU returns what reports this process's CPU time since the call, which a busy machine hardly changes. It lacks a database server's.
func ReportCPU(b *testing.B) (report func()) {
	used := func() int64 {
		var usage syscall.Rusage
		require.NoError(b, syscall.Getrusage(syscall.RUSAGE_SELF, &usage))
		return usage.Utime.Nano() + usage.Stime.Nano()
	}
	before := used()
	return func() { b.ReportMetric(float64(used()-before)/1e6/float64(b.N), "cpu-ms/op") }
}
