package jail

import (
	"context"
	"fmt"
	"os"
	"strconv"
	"strings"
	"time"
)

const watchEvery = 100 * time.Millisecond

// watch stops a command whose processes together pass a limit, which no rlimit does for memory.
func (j *Jail) watch(ctx context.Context, proc *os.File, stop context.CancelCauseFunc) {
	folder := fmt.Sprintf("/proc/self/fd/%d/", proc.Fd())
	for ticks := time.Tick(watchEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		switch memoryKB, threads := measure(folder); {
		case memoryKB > j.options.MemoryMB<<10:
			stop(ErrMemory)
		case threads >= j.options.MaxProcesses:
			stop(ErrProcesses)
		}
	}
}

// measure adds up the processes in a /proc. It counts threads as RLIMIT_NPROC does, process 1 included.
func measure(proc string) (memoryKB, threads int) {
	entries, _ := os.ReadDir(proc)
	for _, entry := range entries {
		pid, err := strconv.Atoi(entry.Name())
		if err != nil {
			continue
		}
		status, _ := os.ReadFile(proc + entry.Name() + "/status") // it may have ended
		for line := range strings.Lines(string(status)) {
			name, value, _ := strings.Cut(line, ":")
			number, _ := strconv.Atoi(strings.Trim(value, " \tkB\n"))
			switch {
			case name == "Threads":
				threads += number
			case pid != 1 && (name == "RssAnon" || name == "RssShmem" || name == "VmSwap"):
				memoryKB += number
			}
		}
	}
	return memoryKB, threads
}
