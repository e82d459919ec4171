package lua

import (
	"context"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

var data = store.Data{
	Tables: []store.Table{{Name: "jobs", Person: "person"}},
	ExportSession: func(q store.Queries, session agent.SessionID) (store.Sections, error) {
		return exportJobs(q, `session = $1`, session)
	},
	ExportSelection: func(q store.Queries, who store.Person, session agent.SessionID) (store.Sections, error) {
		return exportJobs(q, `session = $1 AND person = $2`, session, who.String())
	},
	Texts: func(q store.Queries, session agent.SessionID, person string) ([]store.Text, error) {
		return store.Collect(q, func(t *store.Text) []any {
			t.Goes, t.Output = true, true
			return []any{&t.ID, &t.Text, store.AsTime(&t.Since)}
		}, `SELECT key, name || $3 || output || error, started_at FROM jobs WHERE session = $1 AND person = $2 AND person <> ''`, session, person, "\n")
	},
	EraseDerived: emptyJobs,
	Running: func(q store.Queries, session agent.SessionID) ([]string, error) {
		return store.Column[string](q, `SELECT 'job:' || key FROM jobs WHERE session = $1 AND ended_at = 0`, session)
	},
}

type jobRecord struct {
	ID        string    `json:"id"`
	Name      string    `json:"name"`
	Path      string    `json:"path"`
	Person    string    `json:"person,omitempty"`
	State     JobState  `json:"state"`
	Output    string    `json:"output"`
	Error     string    `json:"error,omitempty"`
	StartedAt time.Time `json:"started_at"`
	EndedAt   time.Time `json:"ended_at,omitzero"`
}

func exportJobs(q store.Queries, where string, args ...any) (store.Sections, error) {
	jobs, err := store.Collect(q, func(j *jobRecord) []any {
		return []any{&j.ID, &j.Name, &j.Path, &j.Person, &j.State, &j.Output, &j.Error, store.AsTime(&j.StartedAt), store.AsTime(&j.EndedAt)}
	}, `SELECT key, name, path, person, state, output, error, started_at, ended_at FROM jobs WHERE `+where+` ORDER BY id`, args...)
	return store.Sections{"jobs": jobs}, err
}

// emptyJobs empties the output and the reports of a session's jobs that have ended since a time.
func emptyJobs(ctx context.Context, s *store.Store, session agent.SessionID, since time.Time) error {
	keys, err := store.Column[string](s.Read(ctx), `SELECT key FROM jobs WHERE session = $1 AND ended_at > 0 AND ended_at >= $2 AND output || error <> ''`, session, since)
	for i := 0; err == nil && i < len(keys); i++ {
		if err = s.EraseNotices(ctx, session, keys[i]); err == nil {
			_, err = s.WriteOne(ctx, `UPDATE jobs SET output = '', error = '' WHERE key = $1`, keys[i])
		}
	}
	return err
}
