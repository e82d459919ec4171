package lua

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/store"
)

const (
	sweepInterval = 3 * time.Second
	pruneInterval = time.Hour
	keepEnded     = 7 * 24 * time.Hour
)

// run reports the jobs that have lost their process, and forgets old ones, until
// ctx ends. It then ends this process's jobs as interrupted, and waits for that.
func (r *runner) run(ctx context.Context) {
	var pruned time.Time
	for ticks := time.Tick(sweepInterval); ctx.Err() == nil; {
		_, err := r.sweep(ctx)
		if err == nil && time.Since(pruned) > pruneInterval {
			pruned = time.Now()
			err = r.store().pruneJobs(ctx, pruned.Add(-keepEnded))
		}
		if err != nil && ctx.Err() == nil {
			slog.Warn("Lua jobs could not be checked", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-ticks:
		}
	}
	r.mu.Lock()
	r.shutDown()
	r.mu.Unlock()
	r.working.Wait()
}

// liveJobs returns those of a session's jobs that some process really runs.
func (r *runner) liveJobs(ctx context.Context, session agent.SessionID) ([]Job, error) {
	live, err := r.sweep(ctx)
	if err != nil {
		return nil, capabilities.Unavailable("look up the jobs", err)
	}
	return slices.DeleteFunc(live, func(job Job) bool { return job.Session != session }), nil
}

// sweep ends the jobs whose locks are free as interrupted, and returns the others.
func (r *runner) sweep(ctx context.Context) (live []Job, err error) {
	running, err := r.store().runningJobs(ctx)
	if err != nil || !slices.ContainsFunc(running, func(job Job) bool { return r.localStop(job.ID) == nil }) {
		return running, err
	}
	// One sweep at a time, or each could take the other's try of a lock for a live owner.
	err = r.store().WithLock(ctx, "job-sweep", func(ctx context.Context) error {
		for _, job := range running {
			switch err := r.interrupt(ctx, job); {
			case errors.Is(err, store.ErrOwned):
				live = append(live, job)
			case err != nil:
				return err
			}
		}
		return nil
	})
	return live, err
}

// interrupt fails with store.ErrOwned for a job that is alive.
func (r *runner) interrupt(ctx context.Context, job Job) error {
	owned, release, err := r.store().Own(ctx, lockName(job.ID))
	if err != nil {
		return err
	}
	defer release()
	job.State = jobInterrupted
	return r.store().endJob(owned, job, report(job))
}
