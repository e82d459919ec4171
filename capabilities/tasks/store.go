package tasks

import (
	"context"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// A task is a turn, and is exported and erased as one. Only a running task_each has rows of its own.
var data = store.Data{
	Tables: []store.Table{{Name: "task_files", Person: "person"}},
	ExportSession: func(q store.Queries, session agent.SessionID) (store.Sections, error) {
		return exportFiles(q, `session = $1`, session)
	},
	ExportPerson: func(q store.Queries, h store.PersonSummary) (store.Sections, error) {
		return exportFiles(q, `person = $1`, h.Person.String())
	},
	// A running task reads again the files that are left.
	EraseDerived: func(ctx context.Context, s *store.Store, session agent.SessionID, _ time.Time) error {
		return s.Write(ctx, func(tx *store.Tx) error {
			if err := tx.Exec(`DELETE FROM task_files WHERE session = $1 AND turn_id NOT IN (SELECT id FROM turns WHERE ended_at = 0)`, session); err != nil {
				return err
			}
			return tx.Exec(`UPDATE task_files SET reading = 'null' WHERE session = $1`, session)
		})
	},
	Salvage: salvage,
	// A day is time enough for the turn that sends a stopped task's rows.
	Prune: func(ctx context.Context, s *store.Store, now time.Time) error {
		return s.WriteLazily(ctx, func(tx *store.Tx) error {
			return tx.Exec(`DELETE FROM task_files WHERE NOT EXISTS (
				SELECT 1 FROM turns WHERE turns.id = task_files.turn_id AND (ended_at = 0 OR ended_at > $1))`, now.Add(-24*time.Hour))
		})
	},
}

// file is one of task_each's files. Reading is nil until the model has been asked.
type file struct {
	TaskID  int64    `json:"task_id"`
	Path    string   `json:"path"`
	Reading *reading `json:"reading"`
}

func (f file) hasCells() bool { return f.Reading != nil && len(f.Reading.Cells) > 0 }

func countRead(files []file) (read int) {
	for _, f := range files {
		if f.hasCells() {
			read++
		}
	}
	return read
}

// reading is a file's row of the table. Its JSON is a stored format.
type reading struct {
	// Cells is empty if the file failed.
	Cells   []string `json:"cells,omitempty"`
	Problem string   `json:"problem,omitempty"`
}

func filesWhere(q store.Queries, condition string, args ...any) ([]file, error) {
	return store.Collect(q, func(f *file) []any { return []any{&f.TaskID, &f.Path, store.AsJSON(&f.Reading)} },
		`SELECT turn_id, path, reading FROM task_files WHERE `+condition+` ORDER BY turn_id, place`, args...)
}

func exportFiles(q store.Queries, condition string, arg any) (store.Sections, error) {
	files, err := filesWhere(q, condition, arg)
	if len(files) == 0 {
		return nil, err
	}
	return store.Sections{"task_files": files}, err
}

func addFiles(tx *store.Tx, caller agent.Caller, id int64, paths []string) (err error) {
	for place := 0; err == nil && place < len(paths); place++ {
		err = tx.Exec(`INSERT INTO task_files (session, turn_id, place, person, path) VALUES ($1, $2, $3, $4, $5)`,
			caller.Session, id, place, agent.PersonOf(caller.Session, caller.Speaker), paths[place])
	}
	return err
}

func removeFiles(tx *store.Tx, session agent.SessionID, id int64) error {
	return tx.Exec(`DELETE FROM task_files WHERE session = $1 AND turn_id = $2`, session, id)
}

func (r run) files(ctx context.Context) ([]file, error) {
	return filesWhere(r.host.Store.Read(ctx), `session = $1 AND turn_id = $2`, r.turn.Message.Session, r.id)
}

func (r run) saveReading(ctx context.Context, place int, row reading) error {
	_, err := r.host.Store.WriteOne(ctx, `UPDATE task_files SET reading = $4 WHERE session = $1 AND turn_id = $2 AND place = $3`,
		r.turn.Message.Session, r.id, place, store.AsJSON(row))
	return err
}

// turnOf returns the turn that has taken the message with this key, or zero.
func turnOf(q store.Queries, key string) (id int64, err error) {
	_, err = store.Found(q.Row(`SELECT turn_id FROM inbox WHERE key = $1`, key).Scan(&id))
	return id, err
}

// sideTurnAskers names the person of each open side turn in all sessions, such as "tg:42".
func sideTurnAskers(q store.Queries) (people []string, err error) {
	err = q.Each(func(row store.Scanner) error {
		var turn store.Turn
		err := row.Scan(&turn.Session, store.AsJSON(&turn.Speaker))
		people = append(people, agent.PersonOf(turn.Session, turn.Speaker))
		return err
	}, `SELECT session, speaker FROM turns WHERE ended_at = 0 AND side`)
	return people, err
}
