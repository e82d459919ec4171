package library

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"skillgate/agent"
	"skillgate/config"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/libreoffice"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/pace"
	"skillgate/internal/search"
	"skillgate/internal/store"
)

// A long pass ends after passTime and the folder is listed again, so that a change does not wait behind a large import.
const passTime = 30 * time.Second

// library is one folder with its index.
type library struct {
	name, description string
	config            *config.Config
	folder            folder
	index             index
	// embedder is nil without embeddings.
	embedder *search.Embedder

	// rescan and reembed wake the workers.
	rescan, reembed chan struct{}
	// settled is closed when this process has first brought the index up to date, or found that another does.
	settled     chan struct{}
	settledOnce sync.Once
	// passed is set once this process has compared the folder with the index.
	passed atomic.Bool
	// embedFailure is why the last try at embedding ended.
	embedFailure atomic.Pointer[error]
}

func newLibrary(name string, c *config.Config, s *store.Store, embedder *search.Embedder) (*library, error) {
	folder, err := openFolder(c, c.Library[name].Dir)
	return &library{
		name: name, description: c.Library[name].Description, config: c, folder: folder, index: newIndex(s, name), embedder: embedder,
		rescan: make(chan struct{}, 1), reembed: make(chan struct{}, 1), settled: make(chan struct{}),
	}, err
}

// self is the library as one who starts child processes and pays for embeddings.
func (l *library) self() agent.Caller {
	return agent.Caller{Session: agent.NewSessionID("library", l.name, ""), Speaker: agent.Speaker{ID: l.name, Name: "library " + l.name}}
}

func (l *library) keepIndexed(ctx context.Context) {
	for failed := ""; ctx.Err() == nil; {
		err := l.update(ctx)
		if err == nil {
			failed = ""
		} else if ctx.Err() == nil && err.Error() != failed {
			failed = err.Error()
			slog.Warn("a library cannot be indexed", "library", l.name, "error", err)
		}
		l.settledOnce.Do(func() { close(l.settled) })
		signal(l.reembed)
		select {
		case <-ctx.Done():
		case <-l.rescan:
		case <-time.After(scanEvery):
		}
	}
}

// update brings the index up to date with the folder, unless another process is doing that.
func (l *library) update(ctx context.Context) error {
	ctx, release, err := l.index.Own(ctx, l.index.lock())
	if errors.Is(err, store.ErrOwned) {
		return nil
	} else if err != nil {
		return err
	}
	defer release()
	for done := false; !done && err == nil; {
		done, err = l.pass(ctx)
	}
	return err
}

// pass lists the folder, and reads the changed files until passTime is over.
func (l *library) pass(ctx context.Context) (done bool, err error) {
	onDisk, err := l.folder.list(ctx)
	if err != nil {
		if ctx.Err() == nil { // the index stays, since a volume may come back
			err = errors.Join(err, l.index.setProgress(ctx, 0, err.Error()))
		}
		return false, err
	}
	indexed, err := l.index.files(ctx)
	if err != nil {
		return false, err
	}
	if !l.passed.Swap(true) { // LibreOffice may have been installed since the last start
		for path, known := range indexed {
			if known.problem != "" && libreoffice.IsNeededFor(path) {
				indexed[path] = entry{}
			}
		}
	}
	changed := l.changed(onDisk, indexed)
	maps.DeleteFunc(indexed, func(path string, _ entry) bool { _, stays := onDisk[path]; return stays })
	if progress, err := l.index.progress(ctx); err != nil {
		return false, err
	} else if err := l.index.setProgress(ctx, max(len(changed)+len(indexed), min(progress.waiting, 1)), ""); err != nil {
		return false, err
	}
	for path := range indexed {
		if err := l.index.remove(ctx, path); err != nil {
			return false, err
		}
	}
	for began := time.Now(); len(changed) > 0 && time.Since(began) < passTime; changed = changed[1:] {
		if err := l.read(ctx, changed[0], onDisk[changed[0]]); err != nil {
			return false, err
		}
	}
	if len(changed) > 0 {
		signal(l.reembed)
		return false, nil
	}
	// The count goes to zero last, so that after a crash the next pass still gets here.
	if progress, err := l.index.progress(ctx); err != nil || progress.waiting == 0 {
		return true, err
	}
	if err := l.index.dropUnusedVectors(ctx); err != nil {
		return false, err
	}
	return true, l.index.setProgress(ctx, 0, "")
}

// changed lists the files to read: first those that the index has in an older form, then the new ones.
func (l *library) changed(onDisk, indexed map[string]entry) []string {
	var stale, added []string
	for _, path := range slices.Sorted(maps.Keys(onDisk)) {
		switch known, isKnown := indexed[path]; {
		case !isKnown:
			added = append(added, path)
		case known.version == onDisk[path].version:
		case known.version != unreadable || l.opens(path):
			stale = append(stale, path)
		}
	}
	return append(stale, added...)
}

func (l *library) opens(path string) bool {
	file, _, err := l.folder.open(path)
	return err == nil && file.Close() == nil
}

// read indexes one file. What is wrong with the file is stored as its problem, and is no error.
func (l *library) read(ctx context.Context, path string, listed entry) error {
	if listed.problem != "" {
		return l.index.put(ctx, path, listed, nil)
	}
	file, _, err := l.folder.open(path)
	if errors.Is(err, sandbox.ErrNotFound) {
		return l.index.remove(ctx, path)
	} else if err != nil {
		return l.index.put(ctx, path, entry{unreadable, err.Error()}, nil)
	}
	defer file.Close()
	text, problem, err := l.folder.text(ctx, child.PersonOf(l.self()), path, file)
	if ctx.Err() != nil || errors.Is(err, child.ErrBusy) || errors.Is(err, child.ErrStart) {
		return errors.Join(err, ctx.Err())
	} else if err != nil {
		problem = err.Error()
	}
	split := search.Split
	if hasEnding(path, ".csv", ".tsv") {
		split = search.SplitRows
	}
	return l.index.put(ctx, path, entry{versionOf(file.Size(), file.ModTime()), problem}, split(text))
}

// dropOthers removes all that is stored of the libraries that are no longer configured.
func dropOthers(ctx context.Context, s *store.Store, configured []*library) error {
	names, err := store.Column[string](s.Read(ctx), `SELECT name FROM libraries`)
	for _, name := range names {
		if err == nil && !slices.ContainsFunc(configured, func(l *library) bool { return l.name == name }) {
			err = s.WithLock(ctx, newIndex(s, name).lock(), newIndex(s, name).drop)
		}
	}
	return err
}

// The rest after a failure to embed doubles from minEmbedRest to maxEmbedRest.
const (
	minEmbedRest = 2 * time.Second
	maxEmbedRest = 5 * time.Minute
)

func (l *library) keepEmbedded(ctx context.Context) {
	for rest := minEmbedRest; ; {
		select {
		case <-ctx.Done():
			return
		case <-l.reembed:
		}
		err := l.embed(ctx)
		if l.embedFailure.Store(&err); err == nil || ctx.Err() != nil {
			rest = minEmbedRest
			if err := l.index.vectors.Prepare(l.index.Browse(ctx), l.embedder.Model); err != nil && ctx.Err() == nil {
				slog.Warn("a library's vectors cannot be read", "library", l.name, "error", err)
			}
			continue
		}
		slog.Warn("a library's passages were not all embedded", "library", l.name, "error", err, "again_in", rest)
		pace.Sleep(ctx, rest)
		rest = min(2*rest, maxEmbedRest)
		signal(l.reembed)
	}
}

// embed gives every passage a vector of today's model, unless another process is doing that.
func (l *library) embed(ctx context.Context) error {
	ctx, release, err := l.index.Own(ctx, l.index.lock()+":vectors")
	if errors.Is(err, store.ErrOwned) {
		return nil
	} else if err != nil {
		return err
	}
	defer release()
	model := l.embedder.Model
	if progress, err := l.index.progress(ctx); err != nil || progress.embedded == model {
		return err
	}
	// One text that the provider always refuses must not hold up those after it.
	var refusals error
	for after, refused := int64(0), 0; ; {
		batch, err := l.index.unembedded(ctx, model, after)
		if err != nil || len(batch) == 0 && refusals != nil {
			return errors.Join(err, refusals)
		} else if len(batch) == 0 {
			return l.index.markEmbedded(ctx, model, after)
		}
		texts := make([]string, len(batch))
		for i, p := range batch {
			texts[i] = p.embedded()
		}
		vectors, failure := l.embedder.Embed(ctx, l.self(), texts)
		if err := l.index.putVectors(context.WithoutCancel(ctx), model, batch, vectors); err != nil {
			return err
		}
		if after = batch[min(len(vectors), len(batch)-1)].id; failure == nil {
			refused = 0
		} else if refusals, refused = failure, refused+1; !search.Refused(failure) || refused > search.EmbedBatch {
			return failure
		}
	}
}
