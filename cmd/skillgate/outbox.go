package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"skillgate/internal/ops"
	"skillgate/internal/text/plaintext"
)

type outboxCommand struct {
	List  outboxListCommand  `cmd:"" help:"List the messages that still wait, or were given up."`
	Retry outboxRetryCommand `cmd:"" help:"Have serve send a listed message again, now."`
	Drop  outboxDropCommand  `cmd:"" help:"Give up a listed message for good."`
}

type outboxListCommand struct{ listing }

func (c outboxListCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(operator ops.Operator) error {
		lines, err := operator.Undelivered(ctx)
		if err != nil {
			return err
		}
		stamp := stamper(operator.Config)
		return printList(c.listing, lines, []string{"ID", "SESSION", "STATE", "ATTEMPTS", "QUEUED", "MESSAGE", "ERROR"}, func(l ops.OutboxLine) []string {
			return []string{fmt.Sprint(l.ID), string(l.Session), l.State, fmt.Sprint(l.Attempts), stamp(l.QueuedAt), plaintext.Clip(cmp.Or(l.File, l.Text), cellRunes/2), l.Error}
		})
	})
}

type outboxRetryCommand struct {
	ID string `arg:"" help:"An id from the list, or \"all\"."`
}

func (c outboxRetryCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(operator ops.Operator) error {
		count, err := operator.Retry(ctx, c.ID)
		if err != nil {
			return err
		}
		fmt.Printf("Queued %d message(s) again.\n", count)
		return nil
	})
}

type outboxDropCommand struct {
	ID      string `arg:"" optional:"" help:"An id from the list, or \"all\"."`
	Session string `placeholder:"ID" help:"Drop only this session's messages; without an id, all of them."`
}

func (c outboxDropCommand) Run(ctx context.Context, path configFlag) error {
	if c.ID == "" && c.Session == "" {
		return errors.New("say what to drop: an id from skillgate outbox list, all, or --session ID")
	}
	return path.withStore(ctx, func(operator ops.Operator) error {
		count, err := operator.Drop(ctx, cmp.Or(c.ID, ops.AllMessages), c.Session)
		if err != nil {
			return err
		}
		fmt.Printf("Dropped %d message(s).\n", count)
		return nil
	})
}
