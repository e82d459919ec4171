package main

import (
	"context"
	"fmt"

	"skillgate/agent"
	"skillgate/internal/ops"
	"skillgate/internal/store"
)

type sessionsCommand struct {
	List   sessionsListCommand   `cmd:"" help:"List the sessions, the latest first."`
	Show   sessionsShowCommand   `cmd:"" help:"Print a session's transcript."`
	Export sessionsExportCommand `cmd:"" help:"Print all that a session holds, as JSON."`
	Case   sessionsCaseCommand   `cmd:"" help:"Print a turn as a case for skillgate eval."`
	Delete sessionsDeleteCommand `cmd:"" help:"Remove all that a session holds, files included."`
}

type sessionsListCommand struct{ listing }

func (c sessionsListCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(operator ops.Operator) error {
		sessions, err := operator.Store.Sessions(ctx)
		if err != nil {
			return err
		}
		stamp := stamper(operator.Config)
		return printList(c.listing, sessions, []string{"SESSION", "TURNS", "TOKENS", "LAST TURN"}, func(s store.SessionInfo) []string {
			return []string{string(s.ID), fmt.Sprint(s.Turns), fmt.Sprint(s.Tokens), stamp(s.LastTurn)}
		})
	})
}

// sessionArgument names a session that must exist.
type sessionArgument struct {
	ID string `arg:"" help:"The session, such as tg::-123456."`
}

func (a sessionArgument) with(ctx context.Context, path configFlag, work func(ops.Operator, agent.SessionID) error) error {
	return path.withStore(ctx, func(operator ops.Operator) error {
		session, err := operator.ExistingSession(ctx, a.ID)
		if err != nil {
			return err
		}
		return work(operator, session)
	})
}

type sessionsShowCommand struct{ sessionArgument }

func (c sessionsShowCommand) Run(ctx context.Context, path configFlag) error {
	return c.with(ctx, path, func(operator ops.Operator, session agent.SessionID) error {
		record, err := operator.Store.Export(ctx, session)
		if err != nil {
			return err
		}
		return printTranscript(record, stamper(operator.Config))
	})
}

type sessionsExportCommand struct{ sessionArgument }

func (c sessionsExportCommand) Run(ctx context.Context, path configFlag) error {
	return c.with(ctx, path, func(operator ops.Operator, session agent.SessionID) error {
		if err := operator.UseFolders(ctx); err != nil {
			return err
		}
		export, err := operator.ExportSession(ctx, session)
		if err != nil {
			return err
		}
		return printJSON(export)
	})
}

type sessionsDeleteCommand struct{ sessionArgument }

func (c sessionsDeleteCommand) Run(ctx context.Context, path configFlag) error {
	return c.with(ctx, path, func(operator ops.Operator, session agent.SessionID) error {
		if err := operator.UseFolders(ctx); err != nil {
			return err
		}
		if err := operator.DeleteSession(ctx, session); err != nil {
			return err
		}
		if operator.OwnFolder(session) == "" {
			fmt.Printf("Deleted %s and what was sent to it, but left its files: all sessions share %s.\n", session, operator.Config.Files.Dir)
		} else {
			fmt.Printf("Deleted %s and its files.\n", session)
		}
		return nil
	})
}
