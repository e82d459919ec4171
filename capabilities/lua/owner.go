package lua

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"skillgate/capabilities"
)

const (
	pollInterval = time.Second
	// commitTimeout bounds one attempt to record a job's end, and so a shutdown.
	commitTimeout = 5 * time.Second
)

var errStopped = errors.New("the job was stopped")

func lockName(id string) string { return "job:" + id }

// launch stores a job and runs it in the background. The lock comes first and
// goes last: a stored job that runs without it has lost its owner.
func (r *runner) launch(ctx context.Context, job Job, run *execution) error {
	owned, unlock, err := r.store().Own(r.life, lockName(job.ID))
	if err != nil {
		return capabilities.Unavailable("start the job", err)
	}
	running, stop := context.WithCancelCause(owned)
	if !r.adopt(job.ID, stop) {
		unlock()
		return errors.New("the bot is shutting down: start the job again later")
	}
	release := func() {
		unlock()
		r.disown(job.ID)
	}
	caps := JobCaps{PerSession: r.options.MaxJobsPerSession, PerPerson: r.options.MaxJobsPerPerson, Overall: r.options.MaxJobs}
	if err := r.store().StartJob(ctx, job, caps); err != nil {
		release()
		return r.refusal(err)
	}
	go func() {
		defer release()
		r.record(owned, r.supervise(running, stop, job, run))
	}()
	return nil
}

func (r *runner) refusal(err error) error {
	switch {
	case errors.Is(err, errSessionJobsFull):
		return fmt.Errorf("this chat may run %d job(s) at once: wait for one to end, or stop one", r.options.MaxJobsPerSession)
	case errors.Is(err, errPersonJobsFull):
		return fmt.Errorf("one person may run %d job(s) at once, in all chats together: wait for one to end, or stop one", r.options.MaxJobsPerPerson)
	case errors.Is(err, errJobsFull):
		return fmt.Errorf("all chats together may run %d job(s) at once: try again later", r.options.MaxJobs)
	}
	return capabilities.Unavailable("start the job", err)
}

// adopt counts a job as this process's, unless that is shutting down.
func (r *runner) adopt(id string, stop context.CancelCauseFunc) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.life.Err() != nil {
		return false
	}
	r.stops[id] = stop
	r.working.Add(1)
	return true
}

func (r *runner) disown(id string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.stops, id)
	r.working.Done()
}

// localStop returns what stops a job of this process, or nil for any other.
func (r *runner) localStop(id string) context.CancelCauseFunc {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.stops[id]
}

// supervise runs the script and returns the job as it ended.
func (r *runner) supervise(ctx context.Context, stop context.CancelCauseFunc, job Job, run *execution) Job {
	polling := make(chan struct{})
	go func(job Job) {
		defer close(polling)
		r.poll(ctx, stop, job, &run.printed)
	}(job)
	err := r.execute(ctx, run)
	switch {
	case err == nil:
		job.State = jobDone
	case errors.Is(err, errStopped):
		job.State = jobStopped
	case ctx.Err() != nil:
		job.State = jobInterrupted
	default:
		job.State, job.Error = jobFailed, err.Error()
	}
	job.Output = run.printed.String()
	stop(nil)
	<-polling
	return job
}

// poll shares a job's output with other processes, and heeds their wish to stop it.
// A job whose row is gone, as when its session was deleted, stops too.
func (r *runner) poll(ctx context.Context, stop context.CancelCauseFunc, job Job, printed *output) {
	for ticks, saved := time.Tick(pollInterval), ""; ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		stored, exists, err := r.store().job(ctx, job.Session, job.ID)
		if err == nil && (!exists || stored.StopAsked) {
			stop(errStopped)
		} else if output := printed.String(); output != saved && r.store().saveJobOutput(ctx, job.ID, output) == nil {
			saved = output
		}
	}
}

// record commits a job's end and its report. It keeps trying for as long as the
// job is ours; after that, a sweep reports the job as interrupted.
func (r *runner) record(owned context.Context, job Job) {
	for {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(owned), commitTimeout)
		err := r.store().endJob(ctx, job, report(job))
		cancel()
		if err == nil {
			return
		}
		slog.Warn("the end of a Lua job could not be recorded", "session", job.Session, "job", job.ID, "error", err)
		select {
		case <-owned.Done():
			return
		case <-time.After(pollInterval):
		}
	}
}
