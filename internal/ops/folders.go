package ops

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"golang.org/x/sys/unix"

	"skillgate/config"
	"skillgate/internal/confine/atomicfile"
	"skillgate/internal/pace"
)

// folderMarksLock is held while folders are marked.
const folderMarksLock = "folder marks"

const foldersAdvice = "Mount the volume that the other nodes use. If the installation's files have moved here or are lost, run `skillgate store adopt`."

// UnsharedFolderError says that a folder is not the one in which the other nodes of the store keep their files.
type UnsharedFolderError struct {
	// Key is the config key behind Dir, and Reason completes a sentence about it.
	Key, Dir, Reason string
}

func (e *UnsharedFolderError) Error() string { return e.problem() + ". " + foldersAdvice }

func (e *UnsharedFolderError) problem() string {
	return fmt.Sprintf("%s (%s) is not shared with the other nodes of this PostgreSQL store: %s", e.Key, e.Dir, e.Reason)
}

// sharedFolder must be the same folder on every node of a PostgreSQL store. A file in it
// and a row in the store hold the same random token.
type sharedFolder struct {
	key, dir string
	// replaceable is set if it holds nothing of people's, so that another may take its place while no node serves.
	replaceable bool
}

func sharedFolders(c *config.Config) []sharedFolder {
	return []sharedFolder{{key: "files.dir", dir: filesRoot(c)}, {key: "data_dir", dir: FilesStateDir(c)}, {key: "skills.dir", dir: c.Skills.Dir, replaceable: true}}
}

// filesRoot is the folder that holds every session's files.
func filesRoot(c *config.Config) string {
	root, _, perSession := strings.Cut(c.Files.Dir, "{session}")
	if perSession {
		return filepath.Dir(root)
	}
	return root
}

// FolderMarkFiles are the files that no tool may reach.
func FolderMarkFiles(c *config.Config) (paths []string) {
	for _, folder := range sharedFolders(c) {
		paths = append(paths, folder.markFile())
	}
	return paths
}

func (f sharedFolder) markFile() string { return filepath.Join(f.dir, ".skillgate-mark-"+f.key) }

// folderState is how a folder compares with the store's mark.
type folderState int

const (
	folderShared   folderState = iota
	folderUnmarked             // the store has no mark for it
	folderCopied               // it has the token, in another file than the one that was written
	folderForeign              // it lacks the token
)

func (f sharedFolder) compare(mark folderMark) (folderState, error) {
	if mark.Token == "" {
		return folderUnmarked, nil
	}
	text, err := os.ReadFile(f.markFile())
	if errors.Is(err, fs.ErrNotExist) || err == nil && !slices.Contains(strings.Fields(string(text)), mark.Token) {
		return folderForeign, nil
	} else if err != nil {
		return folderForeign, err
	}
	// A copy differs in both. A chown changes only the time, and some network file systems number inodes for each client.
	found, err := f.identify(mark.Token)
	if found.Inode != mark.Inode && found.Changed != mark.Changed {
		return folderCopied, err
	}
	return folderShared, err
}

func (f sharedFolder) identify(token string) (folderMark, error) {
	var stat unix.Stat_t
	err := unix.Stat(f.markFile(), &stat)
	return folderMark{Token: token, Inode: stat.Ino, Changed: stat.Ctim.Nano()}, err
}

// writeMark gives the folder a new token, which no earlier copy of it has. The former
// one stays in the file, in case the process dies before the store has the new one.
func (f sharedFolder) writeMark(former folderMark) (folderMark, error) {
	token := rand.Text()
	err := os.MkdirAll(f.dir, 0o700)
	if err == nil {
		err = atomicfile.ReplaceAt(f.markFile(), strings.NewReader(token+"\n"+former.Token+"\n"), 0o644)
	}
	if err != nil {
		return folderMark{}, err
	}
	return f.identify(token)
}

// examinedFolder is a folder with the store's mark for it.
type examinedFolder struct {
	sharedFolder
	mark  folderMark
	state folderState
	// refusal is set if this process must not use the folder.
	refusal *UnsharedFolderError
}

// examineFolders changes nothing. A copy of a folder counts as a move, unless a node still serves from the original.
func (o Operator) examineFolders(ctx context.Context) (folders []examinedFolder, err error) {
	marks, err := o.folderMarks(ctx)
	if err != nil {
		return nil, err
	}
	for _, folder := range sharedFolders(o.Config) {
		examined := examinedFolder{sharedFolder: folder, mark: marks[folder.key]}
		if examined.state, err = folder.compare(examined.mark); err != nil {
			return nil, fmt.Errorf("cannot read the mark in %s: %w", folder.key, err)
		}
		reason := ""
		switch {
		case examined.state == folderForeign && !folder.replaceable:
			reason = "it lacks the mark that they left in theirs, so files would differ between nodes and erasing would miss some"
		case examined.state == folderForeign, examined.state == folderCopied:
			if reason, err = o.servingNode(ctx); err != nil {
				return nil, err
			} else if reason != "" {
				reason = "it is a copy or another folder, and the node " + reason + " still serves from the original"
			}
		}
		if reason != "" {
			examined.refusal = &UnsharedFolderError{folder.key, folder.dir, reason}
		}
		folders = append(folders, examined)
	}
	return folders, nil
}

// servingNode returns the name of a node that is alive, if there is one.
func (o Operator) servingNode(ctx context.Context) (string, error) {
	nodes, err := o.Store.Nodes(ctx)
	for _, node := range nodes {
		if time.Since(node.SeenAt) <= 3*NodeReportEvery {
			return node.Name, err
		}
	}
	return "", err
}

// UseFolders comes before any work on the files of a PostgreSQL store. It fails with an *UnsharedFolderError
// unless this process has the installation's folders, and marks them if they are new or have moved.
func (o Operator) UseFolders(ctx context.Context) error {
	if !o.Store.Shared() {
		return nil
	}
	folders, err := o.examineFolders(ctx)
	if err != nil || !slices.ContainsFunc(folders, func(f examinedFolder) bool { return f.state != folderShared }) {
		return err
	}
	_, err = o.markFolders(ctx, false)
	return err
}

// AdoptFolders makes this process's folders the installation's, and returns those that were not.
// Nodes that serve from others stop.
func (o Operator) AdoptFolders(ctx context.Context) (adopted []string, err error) {
	if !o.Store.Shared() {
		return nil, errors.New("only a PostgreSQL store marks its folders: with SQLite there is nothing to adopt")
	}
	return o.markFolders(ctx, true)
}

func (o Operator) markFolders(ctx context.Context, despiteRefusals bool) (marked []string, err error) {
	err = o.Store.WithLock(ctx, folderMarksLock, func(ctx context.Context) error {
		folders, err := o.examineFolders(ctx)
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(folders, func(f examinedFolder) bool { return f.refusal != nil }); i >= 0 && !despiteRefusals {
			return folders[i].refusal
		}
		for _, folder := range folders {
			if folder.state == folderShared {
				continue
			}
			// A folder that cannot be written goes without a mark: no node can make it differ.
			mark, err := folder.writeMark(folder.mark)
			if err != nil && !errors.Is(err, fs.ErrPermission) && !errors.Is(err, unix.EROFS) {
				return fmt.Errorf("cannot mark %s: %w", folder.key, err)
			}
			if mark == folder.mark {
				continue
			}
			if err := o.setFolderMark(ctx, folder.key, mark); err != nil {
				return err
			}
			marked = append(marked, folder.dir)
		}
		return nil
	})
	return marked, err
}

// WatchFolders returns an *UnsharedFolderError once the store has adopted folders that this node
// does not have. It returns nil when ctx ends.
func (o Operator) WatchFolders(ctx context.Context, every time.Duration) error {
	var checked map[string]folderMark
	for o.Store.Shared() && pace.Sleep(ctx, every) {
		marks, err := o.folderMarks(ctx)
		if err != nil || maps.Equal(marks, checked) { // an outage of the store is reported elsewhere
			continue
		}
		checked = marks
		for _, folder := range sharedFolders(o.Config) {
			if state, err := folder.compare(marks[folder.key]); err != nil {
				checked = nil
				slog.Warn("cannot read a folder's mark", "folder", folder.key, "error", err)
			} else if state == folderForeign {
				return &UnsharedFolderError{folder.key, folder.dir, "another folder has taken its place"}
			}
		}
	}
	return nil
}
