package main

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"skillgate/agent"
	"skillgate/config"
	"skillgate/internal/store"
)

type outboxCommand struct {
	List  outboxListCommand  `cmd:"" help:"List the messages that still wait, or were given up."`
	Retry outboxRetryCommand `cmd:"" help:"Have serve send a listed message again, now."`
}

type outboxListCommand struct{ listing }

type outboxLine struct {
	ID       int64           `json:"id"`
	Session  agent.SessionID `json:"session"`
	State    string          `json:"state"`
	Attempts int             `json:"attempts"`
	QueuedAt time.Time       `json:"queued_at"`
	RetryAt  time.Time       `json:"retry_at,omitzero"`
	Error    string          `json:"error,omitempty"`
	Text     string          `json:"text"`
	File     string          `json:"file,omitempty"`
}

func newOutboxLine(d store.Delivery) outboxLine {
	state := "waiting"
	if d.Done {
		state = "failed"
	}
	return outboxLine{d.ID, d.Session, state, d.Attempts, d.QueuedAt, d.RetryAt, redact(d.Error), d.Markdown, d.File}
}

func (c outboxListCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(settings *config.Config, db *store.Store) error {
		deliveries, err := db.Undelivered(ctx)
		if err != nil {
			return err
		}
		var lines []outboxLine
		for _, delivery := range deliveries {
			lines = append(lines, newOutboxLine(delivery))
		}
		stamp := stamper(settings)
		return printList(c.listing, lines, []string{"ID", "SESSION", "STATE", "ATTEMPTS", "QUEUED", "MESSAGE", "ERROR"}, func(l outboxLine) []string {
			return []string{fmt.Sprint(l.ID), string(l.Session), l.State, fmt.Sprint(l.Attempts), stamp(l.QueuedAt), shorten(cmp.Or(l.File, l.Text), cellRunes/2), l.Error}
		})
	})
}

type outboxRetryCommand struct {
	ID string `arg:"" help:"An id from the list, or \"all\"."`
}

func (c outboxRetryCommand) Run(ctx context.Context, path configFlag) error {
	return path.withStore(ctx, func(_ *config.Config, db *store.Store) error {
		deliveries, err := db.Undelivered(ctx)
		if err != nil {
			return err
		}
		count := 0
		for _, delivery := range deliveries {
			if c.ID != "all" && c.ID != strconv.FormatInt(delivery.ID, 10) {
				continue
			}
			if due, err := db.RetryDelivery(ctx, delivery.ID); err != nil {
				return err
			} else if due {
				count++
			}
		}
		if count == 0 && c.ID != "all" {
			return fmt.Errorf("no undelivered message has the id %q: give one from skillgate outbox list, or all", c.ID)
		}
		fmt.Printf("Queued %d message(s) again.\n", count)
		return nil
	})
}
