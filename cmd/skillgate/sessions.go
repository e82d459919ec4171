package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/config"
	"skillgate/internal/sandbox"
	"skillgate/internal/store"
)

// turnEndsWithin is how long serve may take to cut short a turn whose row is gone.
const turnEndsWithin = time.Second

type sessionsCommand struct {
	List   sessionsListCommand   `cmd:"" help:"List the sessions, the latest first."`
	Show   sessionsShowCommand   `cmd:"" help:"Print a session's transcript."`
	Export sessionsExportCommand `cmd:"" help:"Print all that a session holds, as JSON."`
	Delete sessionsDeleteCommand `cmd:"" help:"Remove all that a session holds, files included."`
}

type sessionsListCommand struct{ listing }

func (c sessionsListCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(settings *config.Config, db *store.Store) error {
		sessions, err := db.Sessions(ctx)
		if err != nil {
			return err
		}
		stamp := stamper(settings)
		return printList(c.listing, sessions, []string{"SESSION", "TURNS", "TOKENS", "LAST TURN"}, func(s store.SessionInfo) []string {
			return []string{string(s.ID), fmt.Sprint(s.Turns), fmt.Sprint(s.Tokens), stamp(s.LastTurn)}
		})
	})
}

// sessionArgument names a session that must exist.
type sessionArgument struct {
	ID string `arg:"" help:"The session, such as tg::-123456."`
}

func (a sessionArgument) with(ctx context.Context, path configFlag, work func(*config.Config, *store.Store, agent.SessionID) error) error {
	return path.withStore(ctx, func(c *config.Config, db *store.Store) error {
		session, err := findSession(ctx, db, a.ID)
		if err != nil {
			return err
		}
		known, err := db.HasSession(ctx, session)
		if err != nil {
			return err
		}
		// Its files alone count too, so that a deletion that was cut short can be run again.
		if _, err := os.Lstat(ownFolder(c, session)); err != nil && !known {
			return fmt.Errorf("there is no session %s: see skillgate sessions list", session)
		}
		return work(c, db, session)
	})
}

// ownFolder is empty when all sessions share one.
func ownFolder(c *config.Config, session agent.SessionID) string {
	folder := strings.ReplaceAll(c.Files.Dir, "{session}", sandbox.FolderName(session))
	if folder == c.Files.Dir {
		return ""
	}
	return folder
}

type sessionsShowCommand struct{ sessionArgument }

func (c sessionsShowCommand) Run(ctx context.Context, path configFlag) error {
	return c.with(ctx, path, func(settings *config.Config, db *store.Store, session agent.SessionID) error {
		record, err := db.Export(ctx, session)
		if err != nil {
			return err
		}
		return printTranscript(record, stamper(settings))
	})
}

type sessionsExportCommand struct{ sessionArgument }

type sessionExport struct {
	store.SessionRecord
	Folder string         `json:"folder,omitempty"`
	Files  []exportedFile `json:"files"`
}

type exportedFile struct {
	Path  string `json:"path"`
	Bytes int64  `json:"bytes"`
}

func (c sessionsExportCommand) Run(ctx context.Context, path configFlag) error {
	return c.with(ctx, path, func(settings *config.Config, db *store.Store, session agent.SessionID) (err error) {
		export := sessionExport{Folder: ownFolder(settings, session), Files: []exportedFile{}}
		if export.SessionRecord, err = db.Export(ctx, session); err != nil {
			return err
		}
		if export.Folder != "" {
			if err := fs.WalkDir(os.DirFS(export.Folder), ".", export.addFile); err != nil {
				return fmt.Errorf("cannot list %s: %w", export.Folder, err)
			}
		}
		return printJSON(export)
	})
}

func (e *sessionExport) addFile(path string, entry fs.DirEntry, err error) error {
	if err == nil && !entry.IsDir() {
		var info fs.FileInfo
		if info, err = entry.Info(); err == nil {
			e.Files = append(e.Files, exportedFile{path, info.Size()})
		}
	}
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

type sessionsDeleteCommand struct{ sessionArgument }

// Run removes the files last, when no turn or job is left to write them anew.
func (c sessionsDeleteCommand) Run(ctx context.Context, path configFlag) error {
	return c.with(ctx, path, func(settings *config.Config, db *store.Store, session agent.SessionID) error {
		box, err := sandbox.New(sandbox.Options{Dir: settings.Files.Dir})
		if err != nil {
			return err
		}
		running, err := db.OpenTurn(ctx, session)
		if err != nil {
			return err
		}
		if _, err := db.DeleteSession(ctx, session); err != nil {
			return err
		}
		folder := ownFolder(settings, session)
		if folder == "" {
			fmt.Printf("Deleted %s, but left its files: all sessions share %s.\n", session, settings.Files.Dir)
			return nil
		}
		if running != nil {
			time.Sleep(turnEndsWithin)
		}
		if err := box.Remove(session); err != nil {
			return fmt.Errorf("%s is gone from the store, but %s could not be removed: %w", session, folder, err)
		}
		fmt.Printf("Deleted %s and its files.\n", session)
		return nil
	})
}
