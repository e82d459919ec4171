package main

import (
	"context"
	"fmt"
	"slices"

	"skillgate/agent"
	"skillgate/internal/store"
)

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
