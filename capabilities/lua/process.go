package lua

import (
	"context"
	"errors"
	"fmt"
	"time"

	"skillgate/agent"
	"skillgate/internal/confine/child"
)

// execution is one run of a script for a caller.
type execution struct {
	caller  agent.Caller
	program program
	timeout time.Duration
	printed output
}

// execute runs the script in a process of its own, which is gone when it
// returns. If ctx ends first, the error is its cause.
func (r *runner) execute(ctx context.Context, run *execution) error {
	ctx, cancel := context.WithTimeoutCause(ctx, run.timeout, child.ErrTimeout) // it bounds serveFiles too
	defer cancel()
	_, err := scriptJob.Exec(ctx, run.program, child.Call{
		Streams: child.Streams{Output: &run.printed}, MemoryMB: r.options.MemoryMB, Timeout: run.timeout,
		Answer: child.Answering(func(asked request) reply {
			answer, refusal := r.serveFiles(ctx, run.caller, asked)
			if refusal != nil {
				return reply{Error: refusal.Error()}
			}
			return answer
		}),
	})
	switch {
	case errors.Is(err, child.ErrTimeout):
		return fmt.Errorf("the script timed out: it was stopped after %s", run.timeout)
	case errors.Is(err, child.ErrMemory):
		return fmt.Errorf("the script ran out of memory: the limit is %d MB", r.options.MemoryMB)
	case errors.Is(err, child.ErrDied):
		// The Go runtime can crash without saying why when the kernel refuses it memory.
		return fmt.Errorf("the script failed: %w; most likely it ran out of memory: the limit is %d MB", err, r.options.MemoryMB)
	case errors.Is(err, child.ErrStart):
		return errors.New("could not start the script just now: try again")
	}
	return err
}
