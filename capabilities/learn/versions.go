package learn

import (
	"context"
	"errors"
	"os"
	"path/filepath"

	"skillgate/agent"
	"skillgate/internal/setup/install"
	"skillgate/internal/store"
)

const (
	// lockName is held, across nodes, to change a proposal or a skill's folder.
	lockName = "learned skills"
	// versionsName holds a folder for each change, with the skill as it was before. The catalog passes over it.
	versionsName = ".versions"
	// maxVersions is how many former versions of one skill are kept.
	maxVersions = 20
)

// folder holds a session's own skills, or for "" those of all chats.
func (l *learner) folder(session agent.SessionID) install.Folder {
	if session == "" {
		return install.Folder(l.host.Config.Skills.Dir)
	}
	return install.Folder(l.host.Sandbox.OwnSkillsDir(session))
}

// versions returns a skill as a session has it of its own, and as all chats have it.
func (l *learner) versions(session agent.SessionID, id string) (own, shared install.Contents, err error) {
	if own, err = l.folder(session).Read(id); err == nil {
		shared, err = l.folder("").Read(id)
	}
	return own, shared, err
}

// former holds what a change replaced.
func (l *learner) former(c change) install.Folder {
	return install.Folder(filepath.Join(string(l.folder(c.Session)), versionsName, c.Key))
}

// hasBegun reports whether apply has kept what a change replaces.
func (l *learner) hasBegun(c change) bool {
	_, err := os.Stat(string(l.former(c)))
	return err == nil
}

// apply gives a skill these files, or with none removes it, and returns the change with its id. What the skill
// had is kept and recorded first, so the same call finishes a change that a crash cut short. Hold lockName.
func (l *learner) apply(ctx context.Context, c change, files install.Contents) (change, error) {
	folder, kept := l.folder(c.Session), l.former(c)
	recorded, err := readChanges(l.host.Store.Read(ctx), `session = $1 AND key = $2`, c.Session, c.Key)
	if err != nil {
		return c, err
	}
	if len(recorded) > 0 {
		return recorded[0], folder.Put(c.SkillID, files)
	}
	current, err := folder.Read(c.SkillID)
	if err == nil {
		err = os.MkdirAll(string(kept), 0o700)
	}
	if err == nil {
		err = kept.Put(c.SkillID, current)
	}
	if err != nil {
		return c, err
	}
	c.WasAbsent = len(current) == 0
	err = l.host.Store.Write(ctx, func(t *store.Tx) error {
		return t.Insert(&c.ID, `INSERT INTO skill_changes (session, skill_id, key, was_absent, created_at) VALUES ($1, $2, $3, $4, $5)`,
			c.Session, c.SkillID, c.Key, c.WasAbsent, t.Now)
	})
	if err == nil {
		err = folder.Put(c.SkillID, files)
	}
	if err == nil {
		err = l.dropOldVersions(ctx, c)
	}
	return c, err
}

func (l *learner) dropOldVersions(ctx context.Context, latest change) error {
	all, err := readChanges(l.host.Store.Read(ctx), `session = $1 AND skill_id = $2 ORDER BY id DESC`, latest.Session, latest.SkillID)
	for _, old := range all[min(len(all), maxVersions):] {
		_, deleteErr := l.host.Store.WriteOne(ctx, `DELETE FROM skill_changes WHERE id = $1`, old.ID)
		if err = errors.Join(err, deleteErr); err == nil {
			err = os.RemoveAll(string(l.former(old)))
		}
	}
	return err
}
