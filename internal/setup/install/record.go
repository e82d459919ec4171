package install

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"skillgate/agent/skills"
	"skillgate/internal/confine/atomicfile"
)

// Record says where an installed skill came from.
type Record struct {
	Source
	// Path is the skill's folder in the source.
	Path      string    `json:"path"`
	Commit    string    `json:"commit,omitempty"`
	Digest    string    `json:"digest"`
	Installed time.Time `json:"installed"`
}

func (r Record) String() string {
	if r.Commit == "" {
		return r.Location
	}
	return r.Location + " at " + r.Commit
}

func (f Folder) recordPath(id string) string {
	return f.path(filepath.Join(skills.RecordsFolder, id+".json"))
}

// installed returns the ids of the skills that are in place and have a record.
func (f Folder) installed() (ids []string) {
	files, _ := os.ReadDir(f.path(skills.RecordsFolder)) // it is made with the first record
	for _, file := range files {
		if id, isRecord := strings.CutSuffix(file.Name(), ".json"); isRecord && f.Has(id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// Record returns an installed skill's record.
func (f Folder) Record(id string) (record Record, err error) {
	if !f.Has(id) {
		return record, fmt.Errorf("the skills folder has no skill %q", id)
	}
	data, err := os.ReadFile(f.recordPath(id))
	if errors.Is(err, fs.ErrNotExist) {
		return record, fmt.Errorf("the skill %q did not come from `skillgate skill install`, so its source is not known", id)
	} else if err != nil {
		return record, err
	}
	if err := json.Unmarshal(data, &record); err != nil {
		return record, fmt.Errorf("%s: %w", f.recordPath(id), err)
	}
	return record, nil
}

// untouched reports whether a skill is exactly as it was installed.
func (f Folder) untouched(id string) bool {
	record, err := f.Record(id)
	if err != nil {
		return false
	}
	now, err := digest(f.path(id))
	return err == nil && now == record.Digest
}

func (f Folder) writeRecord(id string, record Record) error {
	data, err := json.MarshalIndent(record, "", "  ")
	if err != nil {
		return err
	}
	if err := os.MkdirAll(f.path(skills.RecordsFolder), 0o750); err != nil {
		return err
	}
	return atomicfile.ReplaceAt(f.recordPath(id), bytes.NewReader(append(data, '\n')), 0o640)
}
