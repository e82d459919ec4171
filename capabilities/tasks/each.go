package tasks

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/bmatcuk/doublestar/v4"
	"golang.org/x/sync/errgroup"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
)

const (
	maxFiles   = 1000
	maxColumns = 50
	// filesAtOnce is how many files one task has with the model.
	filesAtOnce = 10
	// A search for files ends after so many entries: the root may be a whole disk.
	maxEntries   = 50_000
	maxGlobBytes = 200
	maxWildcards = 10
	// saveTimeout is how long an answer that has been paid for may take to be stored, once the task has been interrupted.
	saveTimeout = 2 * time.Second
)

type eachArgs struct {
	Glob        string   `json:"glob" jsonschema:"the files, like *.pdf or invoices/**/*.pdf"`
	Instruction string   `json:"instruction" jsonschema:"what to take from each file, and in what form"`
	Columns     []string `json:"columns" jsonschema:"the file's name is added by itself"`
	SaveAs      string   `json:"save_as" jsonschema:"ends in .xlsx or .csv"`
}

func (t tasks) startEach(ctx context.Context, caller agent.Caller, args eachArgs) (started, error) {
	wanted, err := newTable(args.Columns, args.SaveAs)
	if err := errors.Join(err, checkText("instruction", args.Instruction)); err != nil {
		return started{}, err
	}
	if _, err := t.skillsFor(ctx, caller, []string{filesSkill}); err != nil {
		return started{}, fmt.Errorf("task_each reads and writes files, but %w", err)
	}
	root := t.filesOf(caller.Session, caller.Speaker, caller.Turn)
	place, err := root.Resolve(args.SaveAs)
	if err != nil {
		return started{}, fmt.Errorf("save_as: %w", err)
	}
	wanted.SaveAs = place.Name
	files, err := matching(ctx, root, args.Glob, place.Name)
	if err != nil {
		return started{}, err
	}
	return t.begin(ctx, caller, request{key: callKey(caller, args), goal: args.Instruction, table: wanted, files: files})
}

// filesOf opens no private file, as the table is posted to the whole chat.
func (t tasks) filesOf(session agent.SessionID, speaker agent.Speaker, turn int64) *sandbox.Root {
	return t.host.Files(agent.Caller{Session: session, Speaker: speaker, Turn: turn, Reach: new(agent.Reach)})
}

// matching lists the files whose name or path fits a glob, in any letter case, apart from one.
func matching(ctx context.Context, root *sandbox.Root, glob, except string) (files []string, err error) {
	pattern, entries := strings.ToLower(strings.TrimPrefix(strings.TrimSpace(glob), "./")), 0
	if len(pattern) > maxGlobBytes || strings.Count(pattern, "*")+strings.Count(pattern, "{") > maxWildcards || !doublestar.ValidatePattern(pattern) {
		return nil, fmt.Errorf("glob must be a pattern such as invoices/*.pdf, with at most %d bytes and %d wildcards", maxGlobBytes, maxWildcards)
	}
	fits := func(name string) bool { return doublestar.MatchUnvalidated(pattern, strings.ToLower(name)) }
	err = root.Walk(".", func(name string, info fs.FileInfo) error {
		if !info.IsDir() && name != except && (fits(name) || fits(path.Base(name))) {
			files = append(files, name)
		}
		if entries++; entries > maxEntries {
			return fmt.Errorf("this chat has more than %d files and folders, which is too many to search", maxEntries)
		} else if len(files) > maxFiles {
			return fmt.Errorf("more than %d files match, which is the most for one task: narrow the glob", maxFiles)
		}
		return ctx.Err()
	})
	if len(files) == 0 && (err == nil || errors.Is(err, sandbox.ErrNotFound)) {
		return nil, errors.New("no file matches the glob; all that people have sent is attachments/*")
	}
	return files, err
}

// readFiles puts each file that has no row yet to the model. The table is made when the task ends, however it does.
func (r run) readFiles(ctx context.Context, a *agent.Agent, turn agent.Turn) (agent.Outcome, error) {
	files, err := r.files(ctx)
	if err != nil {
		return agent.Outcome{}, err
	}
	unread := len(slices.DeleteFunc(slices.Clone(files), func(f file) bool { return f.Reading != nil }))
	r.status.change(func() { r.status.files, r.status.read = len(files), len(files)-unread })

	// After a failure no further file is begun, but those with the model are awaited: they are being paid for.
	group, going := errgroup.WithContext(ctx)
	group.SetLimit(filesAtOnce)
	progressed := sync.OnceValue(func() error { return r.turn.Progressed(ctx) })
	for place, f := range files {
		if f.Reading != nil {
			continue
		}
		group.Go(func() error {
			if going.Err() != nil {
				return context.Cause(going)
			}
			if err := r.readAndSave(ctx, a, turn, place, f.Path); err != nil {
				return err
			}
			r.status.change(func() { r.status.read++ })
			return progressed()
		})
	}
	if err := group.Wait(); err != nil {
		return agent.Outcome{}, err
	}
	return agent.Outcome{Answer: &agent.Reply{Message: agent.Message{Role: agent.RoleAssistant, Text: r.table.SaveAs}}}, nil
}

func (r run) readAndSave(ctx context.Context, a *agent.Agent, turn agent.Turn, place int, name string) error {
	if _, err := turn.Steering.Pending(ctx); err != nil { // it fails when the asker's rights have changed
		return err
	}
	row, usage, err := r.read(ctx, a, turn, name)
	if err != nil {
		return err
	}
	saving, cancel := context.WithCancel(context.WithoutCancel(ctx))
	defer cancel()
	defer context.AfterFunc(ctx, func() { time.AfterFunc(saveTimeout, cancel) })()
	if usage != (agent.Usage{}) {
		err = turn.Journal.Spend(saving, usage)
	}
	return errors.Join(err, r.saveReading(saving, place, row))
}
