// Package library shares folders of documents with the chats. Each is indexed in the background,
// and is the skill and group library_NAME, whose tools search it, read it and send its files.
package library

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/confine/child"
	"skillgate/internal/format/document"
	"skillgate/internal/format/webpage"
	"skillgate/internal/ops/check"
	"skillgate/internal/search"
	"skillgate/internal/store"
)

// scanEvery is the rest between two looks at a folder.
const scanEvery = 10 * time.Second

var data = store.Data{Tables: []store.Table{
	{Name: "libraries", NoSession: true, Derived: true}, {Name: "library_files", NoSession: true, Derived: true},
	{Name: "library_passages", NoSession: true, Derived: true},
	// These were paid for, so they are copied.
	{Name: "library_vectors", NoSession: true},
}}

// Feature is the libraries of the library section.
func Feature() feature.Feature {
	return feature.Feature{Name: "library", Data: data, Jobs: []child.Servable{document.Job, webpage.Job}, Check: checkLibraries, Open: func(host *feature.Host) (feature.Parts, error) {
		s := &shelf{host: host, changed: make(chan struct{}, 1)}
		return feature.Parts{Configure: s.configure, Work: s.work, Health: s.health, Troubles: s.troubles}, nil
	}}
}

// shelf holds the libraries of the latest config.
type shelf struct {
	host    *feature.Host
	changed chan struct{}

	mu        sync.Mutex
	libraries []*library
}

func (s *shelf) configure(c *config.Config, fixed []capabilities.Group) (groups []capabilities.Group, err error) {
	libraries, err := openLibraries(c, s.host.Store, s.host.Meter)
	if err != nil {
		return nil, err
	}
	for _, l := range libraries {
		group := tools{l, s.host}.group()
		if err := checkNames(l.name, group, fixed); err != nil {
			return nil, err
		}
		groups = append(groups, group)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.libraries = libraries
	signal(s.changed)
	return groups, nil
}

// openLibraries needs a meter only if they are to embed.
func openLibraries(c *config.Config, s *store.Store, meter search.Meter) (libraries []*library, err error) {
	embedder, err := search.NewEmbedder(c, meter)
	if err != nil {
		return nil, err
	}
	for _, name := range slices.Sorted(maps.Keys(c.Library)) {
		l, err := newLibrary(name, c, s, embedder)
		if err != nil {
			return nil, fmt.Errorf("library.%s: %w", name, err)
		}
		libraries = append(libraries, l)
	}
	return libraries, nil
}

func checkNames(name string, group capabilities.Group, fixed []capabilities.Group) error {
	for _, other := range fixed {
		for _, tool := range other.Tools {
			if slices.ContainsFunc(group.Tools, func(own capabilities.Tool) bool { return own.Name == tool.Name }) {
				return fmt.Errorf("library.%s: needs another name, as %s has a tool %s", name, other.Name, tool.Name)
			}
		}
	}
	return nil
}

func (s *shelf) current() []*library {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.libraries
}

// work keeps every library's index up to date, and starts over at a reload.
func (s *shelf) work(ctx context.Context) {
	for ctx.Err() == nil {
		select {
		case <-s.changed:
		default:
		}
		libraries := s.current()
		running, stop := context.WithCancel(ctx)
		var workers sync.WaitGroup
		workers.Go(func() {
			if err := dropOthers(running, s.host.Store, libraries); err != nil && running.Err() == nil {
				slog.Warn("the index of a library that is no longer configured was not removed", "error", err)
			}
		})
		for _, l := range libraries {
			workers.Go(func() { l.keepIndexed(running) })
			if l.embedder != nil {
				workers.Go(func() { l.keepEmbedded(running) })
			}
		}
		select {
		case <-ctx.Done():
		case <-s.changed:
		}
		stop()
		workers.Wait()
	}
}

func (s *shelf) health(ctx context.Context, language string) (findings []check.Finding) {
	for _, l := range s.current() {
		findings = append(findings, l.findings(ctx, language)...)
	}
	return findings
}

// troubles names the libraries whose folders could not be read when they were last looked at.
func (s *shelf) troubles(ctx context.Context, language string) (all []string) {
	for _, l := range s.current() {
		if progress, err := l.index.progress(ctx); err == nil && progress.problem != "" {
			all = append(all, folderUnreadable.In(language, l.name))
		}
	}
	return all
}

// signal fills a channel of one place, without waiting.
func signal(channel chan struct{}) {
	select {
	case channel <- struct{}{}:
	default:
	}
}
