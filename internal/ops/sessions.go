package ops

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/bots/webchat"
	"skillgate/internal/confine/attachments"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/platforms"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
)

// FindSession checks an id that the operator typed, and follows a chat that has moved.
// The platform must be a built-in one, unless the store knows the session.
func (o Operator) FindSession(ctx context.Context, typed string) (agent.SessionID, error) {
	id, err := agent.ParseSessionID(typed)
	if err != nil {
		return "", err
	}
	var prefixes []string
	for _, platform := range platforms.All(o.Config) {
		prefixes = append(prefixes, string(platform.Name)+"::")
	}
	if id.Platform() != known.Terminal && id.Platform() != webchat.Platform && id.Platform() != known.Hook && !slices.Contains(prefixes, string(id.Platform())+"::") {
		if known, err := o.Store.HasSession(ctx, id); err != nil {
			return "", err
		} else if !known {
			return "", fmt.Errorf("%q is not a session id: it must start with %s or cli::, like tg::-123456", typed, strings.Join(prefixes, ", "))
		}
	}
	return o.Store.Original(ctx, id)
}

// ExistingSession is FindSession for a session that holds something. Its files
// alone count too, so that a deletion that was cut short can be run again.
func (o Operator) ExistingSession(ctx context.Context, typed string) (agent.SessionID, error) {
	session, err := o.FindSession(ctx, typed)
	if err != nil {
		return "", err
	}
	known, err := o.Store.HasSession(ctx, session)
	if err != nil {
		return "", err
	}
	if _, err := os.Lstat(o.OwnFolder(session)); err != nil && !known {
		return "", fmt.Errorf("there is no session %s: see skillgate sessions list", session)
	}
	return session, nil
}

// OwnFolder is where a session's files are. It is empty when all sessions share one folder.
func (o Operator) OwnFolder(session agent.SessionID) string {
	return sandbox.OwnFolder(o.Config.Files.Dir, session)
}

// SessionExport is all that a session holds, with a list of its files.
type SessionExport struct {
	store.SessionRecord
	Folder string         `json:"folder,omitempty"`
	Files  []ExportedFile `json:"files"`
	// Trash lists the earlier versions that are kept, newest first.
	Trash []ExportedFile `json:"trash,omitempty"`
	// SkillFiles are those of the session's own skills, with their former versions, in SkillsFolder.
	SkillsFolder string         `json:"skills_folder,omitempty"`
	SkillFiles   []ExportedFile `json:"skill_files,omitempty"`
}

// MarshalJSON adds the features' sections.
func (e SessionExport) MarshalJSON() ([]byte, error) {
	type fields SessionExport
	return store.JoinJSON(fields(e), e.Sections)
}

// ExportedFile is a file in a session's folder.
type ExportedFile struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

// ExportSession gathers all that a session holds.
func (o Operator) ExportSession(ctx context.Context, session agent.SessionID) (export SessionExport, err error) {
	export = SessionExport{Folder: o.OwnFolder(session), Files: []ExportedFile{}}
	if export.SessionRecord, err = o.Store.Export(ctx, session); err != nil {
		return export, err
	}
	if export.SkillsFolder, export.SkillFiles, err = o.listOwnSkills(session); err != nil {
		return export, err
	}
	if export.Trash, err = o.listTrash(session); err != nil || export.Folder == "" {
		return export, err
	}
	if err := fs.WalkDir(os.DirFS(export.Folder), ".", export.addFile); err != nil {
		return export, fmt.Errorf("cannot list %s: %w", export.Folder, err)
	}
	return export, nil
}

func (o Operator) listOwnSkills(session agent.SessionID) (folder string, files []ExportedFile, err error) {
	box, err := o.openSandbox()
	if err != nil {
		return "", nil, err
	}
	var found SessionExport
	if err = fs.WalkDir(os.DirFS(box.OwnSkillsDir(session)), ".", found.addFile); len(found.Files) == 0 {
		return "", nil, err
	}
	return box.OwnSkillsDir(session), found.Files, err
}

func (o Operator) listTrash(session agent.SessionID) (files []ExportedFile, err error) {
	box, err := o.openSandbox()
	if err != nil {
		return nil, err
	}
	copies, err := box.For(session).Trashed()
	if err != nil {
		return nil, fmt.Errorf("cannot list the trash: %w", err)
	}
	for _, version := range copies {
		files = append(files, ExportedFile{version.Path, version.Size})
	}
	return files, nil
}

func (e *SessionExport) addFile(path string, entry fs.DirEntry, err error) error {
	if err == nil && !entry.IsDir() {
		var info fs.FileInfo
		if info, err = entry.Info(); err == nil {
			e.Files = append(e.Files, ExportedFile{path, info.Size()})
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// DeleteSession erases a session with its files, also while the bot serves.
func (o Operator) DeleteSession(ctx context.Context, session agent.SessionID) error {
	box, err := o.openSandbox()
	if err != nil {
		return err
	}
	return o.Store.EraseSession(ctx, session, attachments.Folders{Sandbox: box})
}
