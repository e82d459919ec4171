package main

import (
	"context"
	"fmt"
	"slices"

	"skillgate/agent"
	"skillgate/config"
	"skillgate/internal/store"
)

type operatorCommands struct {
	Skill    skillCommand    `cmd:"" help:"List the skills."`
	Sessions sessionsCommand `cmd:"" help:"List, show, export and delete sessions."`
	Audit    auditCommand    `cmd:"" help:"Print who did what, where and when."`
	Usage    usageCommand    `cmd:"" help:"Print the tokens spent."`
	Pair     pairCommand     `cmd:"" help:"Admit strangers by their codes."`
	Outbox   outboxCommand   `cmd:"" help:"List and retry undelivered messages."`
	Store    storeCommand    `cmd:"" help:"Back up the SQLite store, or move it to PostgreSQL."`
}

// withStore runs the work of a command that needs no tools.
func (path configFlag) withStore(ctx context.Context, work func(*config.Config, *store.Store) error) error {
	c, err := path.load()
	if err != nil {
		return err
	}
	db, err := openStore(ctx, c)
	if err != nil {
		return err
	}
	defer db.Close()
	return work(c, db)
}

// findSession checks an id that the operator typed, and follows a chat that has moved.
func findSession(ctx context.Context, db *store.Store, typed string) (agent.SessionID, error) {
	id, err := agent.ParseSessionID(typed)
	if err != nil {
		return "", err
	}
	if !slices.Contains([]agent.Platform{agent.Telegram, agent.Feishu, agent.Terminal}, id.Platform()) {
		return "", fmt.Errorf("%q is not a session id: it must start with tg::, feishu:: or cli::, like tg::-123456", typed)
	}
	return db.Original(ctx, id)
}

// sessionFilter is the flag of the listings that can be narrowed to a session.
type sessionFilter struct {
	Session *string `placeholder:"ID" help:"Only this session, such as tg::-123456."`
}

// session is empty for all sessions.
func (f sessionFilter) session(ctx context.Context, db *store.Store) (agent.SessionID, error) {
	if f.Session == nil {
		return "", nil
	}
	return findSession(ctx, db, *f.Session)
}
