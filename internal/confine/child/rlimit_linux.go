//go:build !race

package child

import (
	"fmt"
	"os"
	"syscall"
)

const (
	// threadSlack is for the stacks of threads, which are mapped but hardly used.
	threadSlack = 64 << 20
	// arenaSlack is for address space that Go and the C library reserve ahead of use.
	arenaSlack = 256 << 20
)

// limitMemory sets a kernel limit, which stops an allocation that is too sudden for the watchdog.
// RLIMIT_DATA stops growth, but lets one allocation of any size through, because
// Go maps it over space that it has reserved. RLIMIT_AS stops that reservation.
func limitMemory(limit uint64) error {
	statm, err := os.ReadFile("/proc/self/statm")
	if err != nil {
		return fmt.Errorf("cannot cap the process's memory: %w", err)
	}
	var mapped, data, unused uint64
	if _, err := fmt.Sscan(string(statm), &mapped, &unused, &unused, &unused, &unused, &data); err != nil {
		return fmt.Errorf("cannot cap the process's memory: %w", err)
	}
	page := uint64(os.Getpagesize())
	for resource, bytes := range map[int]uint64{
		syscall.RLIMIT_DATA: data*page + limit + threadSlack,
		syscall.RLIMIT_AS:   mapped*page + limit + arenaSlack,
	} {
		// EPERM means that the operator has set a lower limit already.
		if err := syscall.Setrlimit(resource, &syscall.Rlimit{Cur: bytes, Max: bytes}); err != nil && !os.IsPermission(err) {
			return fmt.Errorf("cannot cap the process's memory: %w", err)
		}
	}
	return nil
}
