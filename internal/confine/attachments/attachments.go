// Package attachments saves the files that people send into a chat, and erases them again.
// The store records who sent each one, and its digest finds it wherever it has been moved or copied.
package attachments

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strconv"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
)

const (
	folder     = "attachments"
	talkPrefix = "talk"
)

// Owner is the turn or the kept talk that a file came with. One of its fields is set.
type Owner struct {
	Turn, Talk int64
}

// Path is where the owner's nth file is saved, as store.AttachmentAt reads it. name is the sender's, and untrusted.
func (o Owner) Path(n int, name string) string {
	owner := strconv.FormatInt(o.Turn, 10)
	if o.Talk != 0 {
		owner = talkPrefix + strconv.FormatInt(o.Talk, 10)
	}
	return fmt.Sprintf("%s/%s-%d-%s", folder, owner, n, sandbox.SafeName(name))
}

// Save records a file and writes it to its Path. If its message is erased meanwhile, the file does not stay.
func Save(ctx context.Context, records *store.Store, box *sandbox.Sandbox, file store.SentFile, content io.Reader) error {
	sender, err := records.ExpectFile(ctx, file)
	if err != nil {
		return err
	}
	root := box.ForCaller(agent.Caller{Session: file.Session, Speaker: sender})
	digest, err := root.Receive(file.Path, content)
	if err != nil {
		return err
	}
	info, err := root.Stat(file.Path)
	if err != nil {
		return err
	}
	file.FileContent = store.FileContent{SHA256: string(digest), Size: info.Size(), SavedAt: info.ModTime()}
	if err = records.FileSaved(context.WithoutCancel(ctx), file); errors.Is(err, store.ErrFileErased) {
		_, eraseErr := erase(root, sandbox.Purge{Paths: []string{file.Path}})
		return errors.Join(err, eraseErr)
	}
	return err
}

// erase removes the files at purge.Paths, what purge names in the trash, and the cache, which may hold what
// was read from them. It goes on past a file that fails, and returns the paths of the files and their copies.
func erase(root *sandbox.Root, purge sandbox.Purge) (paths []string, err error) {
	for _, path := range purge.Paths {
		if failure := root.Erase(path); !isAbsent(failure) {
			err = errors.Join(err, failure)
		}
	}
	trashed, purgeErr := root.Purge(purge)
	return append(trashed, purge.Paths...), errors.Join(err, purgeErr, root.Cache().Clear())
}

// isAbsent reports whether an error says that no file of the session's is at a path.
func isAbsent(err error) bool {
	return errors.Is(err, sandbox.ErrNotFound) || errors.Is(err, sandbox.ErrNotFolder) || errors.Is(err, sandbox.ErrSymlink) ||
		errors.Is(err, sandbox.ErrFolder) || errors.Is(err, sandbox.ErrNotEmpty)
}
