package lua

import (
	"context"
	"errors"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// Store reads and writes the table of background jobs.
type Store struct{ *store.Store }

func (r *runner) store() Store { return Store{r.options.Store} }

// JobState says whether a job runs, or how it ended. It is a stored format.
type JobState string

// The states of a job.
const (
	jobRunning     JobState = "running"
	jobDone        JobState = "done"
	jobFailed      JobState = "failed"
	jobStopped     JobState = "stopped"
	jobInterrupted JobState = "interrupted"
)

// The caps that refuse a new job.
var (
	errSessionJobsFull = errors.New("the session runs as many jobs as it may")
	errPersonJobsFull  = errors.New("the person runs as many jobs as one may")
	errJobsFull        = errors.New("as many jobs run as may")
)

// Job is a Lua script that runs in the background.
type Job struct {
	// ID is chosen by the job's owner, who locks it before it is stored.
	ID         string
	Session    agent.SessionID
	Name, Path string
	// Person started the job. One without counts for nobody.
	Person string
	// Language is that of the report to the chat.
	Language           string
	State              JobState
	StopAsked          bool
	Output, Error      string
	StartedAt, EndedAt time.Time
}

const jobColumns = `key, session, name, path, person, language, state, stop_asked, output, error, started_at, ended_at`

func jobFields(j *Job) []any {
	return []any{&j.ID, &j.Session, &j.Name, &j.Path, &j.Person, &j.Language, &j.State, &j.StopAsked,
		&j.Output, &j.Error, store.AsTime(&j.StartedAt), store.AsTime(&j.EndedAt)}
}

// JobCaps limits the jobs that run at once, on all nodes together.
type JobCaps struct{ PerSession, PerPerson, Overall int }

// StartJob stores a running job, unless one of the caps is reached.
func (s Store) StartJob(ctx context.Context, job Job, caps JobCaps) error {
	return s.Write(ctx, func(t *store.Tx) error {
		if err := t.Serialize("jobs"); err != nil {
			return err
		}
		var own, personal, all int
		err := t.Row(`SELECT count(*) FILTER (WHERE session = $1), count(*) FILTER (WHERE person = $2), count(*)
			FROM jobs WHERE ended_at = 0`, job.Session, job.Person).Scan(&own, &personal, &all)
		switch {
		case err != nil:
			return err
		case own >= caps.PerSession:
			return errSessionJobsFull
		case job.Person != "" && personal >= caps.PerPerson:
			return errPersonJobsFull
		case all >= caps.Overall:
			return errJobsFull
		}
		return t.Exec(`INSERT INTO jobs (key, session, name, path, person, language, state, started_at) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
			job.ID, job.Session, job.Name, job.Path, job.Person, job.Language, jobRunning, t.Now)
	})
}

// job returns one of a session's jobs, and whether there is such a job.
func (s Store) job(ctx context.Context, session agent.SessionID, id string) (job Job, exists bool, err error) {
	exists, err = store.Found(s.Read(ctx).Row(`SELECT `+jobColumns+` FROM jobs WHERE session = $1 AND key = $2`, session, id).Scan(jobFields(&job)...))
	return job, exists, err
}

// jobs returns up to limit of a session's jobs: the running ones first, then the newest.
func (s Store) jobs(ctx context.Context, session agent.SessionID, limit int) ([]Job, error) {
	return store.Collect(s.Read(ctx), jobFields, `SELECT `+jobColumns+` FROM jobs WHERE session = $1 ORDER BY ended_at > 0, id DESC LIMIT $2`, session, limit)
}

// runningJobs returns the jobs of all sessions that have not ended, oldest first.
func (s Store) runningJobs(ctx context.Context) ([]Job, error) {
	return store.Collect(s.Read(ctx), jobFields, `SELECT `+jobColumns+` FROM jobs WHERE ended_at = 0 ORDER BY id`)
}

// askJobToStop raises the flag that a job's owner polls.
func (s Store) askJobToStop(ctx context.Context, id string) error {
	_, err := s.WriteOne(ctx, `UPDATE jobs SET stop_asked = TRUE WHERE key = $1 AND ended_at = 0`, id)
	return err
}

// saveJobOutput records what a running job has printed so far.
func (s Store) saveJobOutput(ctx context.Context, id, output string) error {
	return s.WriteLazily(ctx, func(t *store.Tx) error {
		return t.Exec(`UPDATE jobs SET output = $2 WHERE key = $1 AND ended_at = 0`, id, output)
	})
}

// endJob records a job's state, output and error, and queues the report to its
// chat in the same commit. It does nothing for a job that has ended already.
func (s Store) endJob(ctx context.Context, job Job, report string) error {
	return s.Write(ctx, func(t *store.Tx) error {
		ended, err := t.Changes(`UPDATE jobs SET state = $2, output = $3, error = $4, ended_at = $5 WHERE key = $1 AND ended_at = 0`,
			job.ID, job.State, job.Output, job.Error, t.Now)
		if !ended {
			return err
		}
		return t.Enqueue(store.Outgoing{Session: job.Session, Markdown: report})
	})
}

// pruneJobs forgets the jobs that ended before a time.
func (s Store) pruneJobs(ctx context.Context, before time.Time) error {
	return s.WriteLazily(ctx, func(t *store.Tx) error {
		return t.Exec(`DELETE FROM jobs WHERE ended_at > 0 AND ended_at < $1`, before)
	})
}
