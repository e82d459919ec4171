package lua

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/confine/child"
)

const (
	jobIDLength   = 10
	maxNameLength = 64
	// listedEnded is how many jobs a listing has room for beside the running ones.
	listedEnded = 20
	// A stop waits so long for the job's owner, and looks so often.
	stopTimeout  = 10 * time.Second
	stopInterval = 20 * time.Millisecond
)

type startArgs struct {
	runArgs
	Name string `json:"name,omitempty" jsonschema:"shown in the report"`
}

type jobArgs struct {
	JobID string `json:"job_id"`
}

// jobView is a job as the model sees it.
type jobView struct {
	JobID     string    `json:"job_id"`
	Name      string    `json:"name"`
	Path      string    `json:"path"`
	Status    JobState  `json:"status"`
	StartedAt time.Time `json:"started_at,omitzero"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
	// Failure is the job's own error. The key `error` would mean that the tool call failed.
	Failure string `json:"failure,omitempty"`
	Output  string `json:"output,omitempty"`
}

func (r *runner) summarize(job Job) jobView {
	zone := cmp.Or(r.options.Location, time.UTC)
	return jobView{
		JobID: job.ID, Name: job.Name, Path: job.Path, Status: job.State,
		StartedAt: job.StartedAt.In(zone).Truncate(time.Second), EndedAt: job.EndedAt.In(zone).Truncate(time.Second),
	}
}

func (r *runner) startJob(ctx context.Context, caller agent.Caller, args startArgs) (jobView, error) {
	if caller.Operator {
		return jobView{}, errors.New("a job cannot be started by `cap call`, since it would die with the command: use lua_run_script, or start it from a chat")
	}
	if caller.Origin.Outsider {
		return jobView{}, errors.New("a hook's turn cannot start a job, since that would outlast it: use lua_run_script")
	}
	if utf8.RuneCountInString(args.Name) > maxNameLength {
		return jobView{}, fmt.Errorf("a job's name has at most %d characters", maxNameLength)
	}
	caller.Reach = new(agent.Reach) // a job's output is for the whole chat, so it opens no private file
	run, err := r.prepare(caller, args.runArgs, r.options.JobTimeout)
	if err != nil {
		return jobView{}, err
	}
	if _, err := r.liveJobs(ctx, caller.Session); err != nil { // dead jobs must not fill the caps
		return jobView{}, err
	}
	job := Job{
		ID: strings.ToLower(rand.Text()[:jobIDLength]), Session: caller.Session, State: jobRunning, Person: string(child.PersonOf(caller)),
		Name: cmp.Or(strings.TrimSpace(args.Name), path.Base(run.program.Path)), Path: run.program.Path, Language: caller.Speaker.Language,
	}
	return r.summarize(job), r.launch(ctx, job, run)
}

type jobList struct {
	Jobs []jobView `json:"jobs"`
}

func (r *runner) listJobs(ctx context.Context, caller agent.Caller, _ struct{}) (jobList, error) {
	live, err := r.liveJobs(ctx, caller.Session)
	if err != nil {
		return jobList{}, err
	}
	jobs, err := r.store().jobs(ctx, caller.Session, len(live)+listedEnded)
	if err != nil {
		return jobList{}, capabilities.Unavailable("look up the jobs", err)
	}
	list := jobList{Jobs: make([]jobView, len(jobs))}
	for i, job := range jobs {
		list.Jobs[i] = r.summarize(job)
	}
	return list, nil
}

func (r *runner) getJob(ctx context.Context, caller agent.Caller, args jobArgs) (jobView, error) {
	if _, err := r.liveJobs(ctx, caller.Session); err != nil { // a dead job must not show as running
		return jobView{}, err
	}
	job, exists, err := r.store().job(ctx, caller.Session, args.JobID)
	if err != nil {
		return jobView{}, capabilities.Unavailable("look up the job", err)
	}
	if !exists {
		return jobView{}, errors.New("job not found: lua_list_async_jobs gives the ids of this chat's jobs")
	}
	view := r.summarize(job)
	view.Failure, view.Output = job.Error, fitOutput(job.Output, caller)
	return view, nil
}

// stopJob succeeds for a job that has ended already; its status says how.
func (r *runner) stopJob(ctx context.Context, caller agent.Caller, args jobArgs) (jobView, error) {
	if _, err := r.stopWhere(ctx, caller.Session, func(job Job) bool { return job.ID == args.JobID }); err != nil {
		return jobView{}, err
	}
	return r.getJob(ctx, caller, args)
}

type stopResult struct {
	Stopped int `json:"stopped"`
}

func (r *runner) stopAllJobs(ctx context.Context, caller agent.Caller, _ struct{}) (stopResult, error) {
	count, err := r.stopWhere(ctx, caller.Session, func(Job) bool { return true })
	return stopResult{Stopped: count}, err
}

// stopWhere stops the chosen jobs of a session, wherever they run. It returns
// once they have ended, so that the guard is free by then.
func (r *runner) stopWhere(ctx context.Context, session agent.SessionID, chosen func(Job) bool) (int, error) {
	live, err := r.liveJobs(ctx, session)
	var asked []string
	for _, job := range live {
		if !chosen(job) {
			continue
		}
		if stop := r.localStop(job.ID); stop != nil {
			stop(errStopped)
		} else if err := r.store().askJobToStop(ctx, job.ID); err != nil {
			return 0, capabilities.Unavailable("stop the job", err)
		}
		asked = append(asked, job.ID)
	}
	timeout := time.After(stopTimeout)
	for slices.ContainsFunc(live, func(job Job) bool { return slices.Contains(asked, job.ID) }) {
		select {
		case <-ctx.Done():
			return 0, context.Cause(ctx)
		case <-timeout:
			return 0, errors.New("the stop was requested, but is not confirmed yet: check with lua_list_async_jobs")
		case <-time.After(stopInterval):
		}
		live, err = r.liveJobs(ctx, session)
	}
	return len(asked), err
}
