package main

import (
	"context"
	"fmt"

	"golang.org/x/sync/errgroup"

	"skillgate/agent"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
)

// seed makes a store in which each of so many sessions has had one turn, answered and delivered.
func seed(dir string, sessions int) error {
	s, err := store.Open(context.Background(), store.Options{Dir: dir})
	if err != nil {
		return err
	}
	defer s.Close()
	group, ctx := errgroup.WithContext(context.Background())
	group.SetLimit(256)
	for n := range sessions {
		group.Go(func() error { return seedSession(ctx, s, fmt.Sprint(n+1)) })
	}
	return group.Wait()
}

func seedSession(ctx context.Context, s *store.Store, user string) error {
	session := agent.NewSessionID(known.Telegram, user, "")
	message := store.Incoming{Key: string(session), Session: session, From: agent.Speaker{ID: user}, Text: question}
	if err := s.Accept(ctx, []store.Incoming{message}, 1, nil); err != nil {
		return err
	}
	turn, _, err := s.NextTurn(ctx, session)
	if err != nil {
		return err
	}
	if _, err := turn.Append(ctx, agent.Message{Role: agent.RoleUser, Text: question}); err != nil {
		return err
	}
	err = turn.End(ctx, store.Ending{
		Outcome: store.Answered,
		Answer:  &agent.Message{Role: agent.RoleAssistant, Text: answer, Usage: agent.Usage{Model: "bench", Input: 500, Output: 20}},
		Replies: []store.Outgoing{{Session: session, Markdown: answer}},
	})
	if err != nil {
		return err
	}
	delivery, _, err := s.NextDelivery(ctx, session)
	if err != nil {
		return err
	}
	delivery.Done = true
	return s.SaveDelivery(ctx, delivery)
}
