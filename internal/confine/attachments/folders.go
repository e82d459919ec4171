package attachments

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"path"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/confine/atomicfile"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
)

// Folders is the store.Folders of a sandbox.
type Folders struct {
	Sandbox *sandbox.Sandbox
}

// Shared reports whether other sessions have the same folder.
func (f Folders) Shared(session agent.SessionID) bool { return f.Sandbox.For(session).Shared() }

// Remove deletes a session's own folder, trash and cache.
func (f Folders) Remove(session agent.SessionID) error { return f.Sandbox.Remove(session) }

// Has reports whether there is a file at a path.
func (f Folders) Has(session agent.SessionID, path string) bool {
	info, err := f.Sandbox.For(session).Stat(path)
	return err == nil && info.Mode().IsRegular()
}

// Content reads a file to its end. It is zero if there is none.
func (f Folders) Content(session agent.SessionID, path string) (store.FileContent, error) {
	if !f.Has(session, path) {
		return store.FileContent{}, nil
	}
	file, err := f.Sandbox.For(session).Open(path)
	if err != nil {
		return store.FileContent{}, err
	}
	defer file.Close()
	digest := sha256.New()
	size, err := io.Copy(digest, file)
	return store.FileContent{SHA256: hex.EncodeToString(digest.Sum(nil)), Size: size, SavedAt: file.ModTime()}, err
}

// NoteOriginal tells the trash that a file's content is as its Person sent it.
func (f Folders) NoteOriginal(file store.SentFile) error {
	_, sender, _ := strings.Cut(file.Person, ":")
	return f.Sandbox.For(file.Session).NoteSent(sandbox.Digest(file.SHA256), sender)
}

// Attachments lists the files that are named as Owner.Path names them.
func (f Folders) Attachments(session agent.SessionID) (files []store.SentFile, err error) {
	err = f.Sandbox.For(session).Walk(folder, func(name string, info fs.FileInfo) error {
		if info.IsDir() {
			return fs.SkipDir
		}
		if file, ok := store.AttachmentAt(name); ok {
			files = append(files, file)
		}
		return nil
	})
	if isAbsent(err) {
		return nil, nil
	}
	return files, err
}

// Erase removes sent files with their identical copies, the drafts that a crash left, and what the trash and the cache
// hold of them. A person who is erased also loses the files that came from their own accounts.
func (f Folders) Erase(ctx context.Context, session agent.SessionID, erasure store.FileErasure) ([]string, error) {
	purge := sandbox.Purge{All: erasure.Everything, Person: erasure.Person.ID}
	kept := map[string]bool{}
	for _, file := range erasure.Kept {
		kept[file.SHA256] = true
	}
	var unshared []store.SentFile
	for _, file := range erasure.Erased {
		purge.Paths = append(purge.Paths, file.Path)
		if file.Size > 0 && !kept[file.SHA256] { // every empty file is a copy of every other
			unshared, purge.Digests = append(unshared, file), append(purge.Digests, sandbox.Digest(file.SHA256))
		}
	}
	var sharedErr, findErr error
	if len(erasure.Erased) > 0 && f.Shared(session) { // any chat may have read, replaced or deleted them
		sharedErr = f.Sandbox.PurgeEverywhere(sandbox.Purge{Paths: purge.Paths, Digests: purge.Digests}, session)
	}
	if len(erasure.Erased) > 0 {
		var copies, drafts []string
		copies, drafts, findErr = f.find(ctx, session, unshared)
		purge.Paths = slices.Concat(purge.Paths, copies, drafts)
	}
	fetched, fetchedErr := f.ownAccountFiles(session, erasure.Person)
	purge.Paths = append(purge.Paths, fetched...)
	paths, err := erase(f.Sandbox.For(session), purge)
	return paths, errors.Join(sharedErr, findErr, fetchedErr, err)
}

// ownAccountFiles lists what results from a person's own accounts have saved in a group, each folder after its content.
func (f Folders) ownAccountFiles(session agent.SessionID, person store.Person) (paths []string, err error) {
	if person == (store.Person{}) {
		return nil, nil
	}
	// A folder's name is a group's, followed by this.
	theirs := path.Base(sandbox.PrivateFolder(agent.Source{Person: person.String(), OwnAccount: true}))
	err = f.Sandbox.For(session).Walk(sandbox.PrivateName, func(name string, _ fs.FileInfo) error {
		if path.Dir(name) == sandbox.PrivateName && !strings.HasSuffix(name, theirs) {
			return fs.SkipDir
		}
		paths = append(paths, name)
		return nil
	})
	if isAbsent(err) {
		return nil, nil
	}
	slices.Reverse(paths)
	return paths, err
}

// Locate returns the paths that sent files and their identical copies have now.
func (f Folders) Locate(ctx context.Context, session agent.SessionID, files []store.SentFile) ([]string, error) {
	paths, _, err := f.find(ctx, session, files)
	for _, file := range files {
		if f.Has(session, file.Path) {
			paths = append(paths, file.Path)
		}
	}
	slices.Sort(paths)
	return slices.Compact(paths), err
}

// find walks a session's folder. It reads only the files that have the size of a sent one.
func (f Folders) find(ctx context.Context, session agent.SessionID, sent []store.SentFile) (copies, drafts []string, err error) {
	bySize := map[int64][]store.SentFile{}
	for _, file := range sent {
		bySize[file.Size] = append(bySize[file.Size], file)
	}
	walkErr := f.Sandbox.For(session).Walk(".", func(name string, info fs.FileInfo) error {
		switch candidates := bySize[info.Size()]; {
		case !info.Mode().IsRegular():
		case strings.HasPrefix(path.Base(name), atomicfile.DraftPrefix):
			drafts = append(drafts, name)
		case len(candidates) > 0 && info.Size() > 0:
			content, readErr := f.Content(session, name)
			if err = errors.Join(err, readErr); slices.ContainsFunc(candidates, func(file store.SentFile) bool { return isCopy(content, file.FileContent) }) {
				copies = append(copies, name)
			}
		}
		return ctx.Err()
	})
	return copies, drafts, errors.Join(err, walkErr)
}

// isCopy is false of a file that was there before the same was sent: that one is the original.
// A backup may have cut a file's time to the second.
func isCopy(file, sent store.FileContent) bool {
	return file.SHA256 == sent.SHA256 && (!file.SavedAt.Before(sent.SavedAt) || file.SavedAt.Equal(sent.SavedAt.Truncate(time.Second)))
}
