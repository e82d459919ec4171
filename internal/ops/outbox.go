package ops

import (
	"context"
	"fmt"
	"math"
	"strconv"
	"time"

	"skillgate/agent"
	"skillgate/internal/ops/logging"
	"skillgate/internal/store"
)

// AllMessages stands for every id in the outbox.
const AllMessages = "all"

// OutboxLine is a message that still waits, or was given up.
type OutboxLine struct {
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

func newOutboxLine(d store.Delivery) OutboxLine {
	state := "waiting"
	if d.Done {
		state = "failed"
	}
	return OutboxLine{d.ID, d.Session, state, d.Attempts, d.QueuedAt, d.RetryAt, logging.Redact(d.Error), d.Markdown, d.File}
}

// Undelivered lists the messages that still wait, or were given up.
func (o Operator) Undelivered(ctx context.Context) ([]OutboxLine, error) {
	return o.OldestUndelivered(ctx, math.MaxInt32)
}

// OldestUndelivered is the start of Undelivered.
func (o Operator) OldestUndelivered(ctx context.Context, limit int) (lines []OutboxLine, err error) {
	deliveries, err := o.Store.OldestUndelivered(ctx, limit)
	for _, delivery := range deliveries {
		lines = append(lines, newOutboxLine(delivery))
	}
	return lines, err
}

// Retry makes an undelivered message, or AllMessages, due now. It returns how many that were.
func (o Operator) Retry(ctx context.Context, id string) (count int, err error) {
	return o.changeUndelivered(ctx, id, "", o.Store.RetryDelivery)
}

// Drop gives up an undelivered message, or AllMessages, of one session if that is not empty. It returns how many that were.
func (o Operator) Drop(ctx context.Context, id, session string) (count int, err error) {
	var only agent.SessionID
	if session != "" {
		if only, err = agent.ParseSessionID(session); err != nil {
			return 0, err
		}
		if only, err = o.Store.Original(ctx, only); err != nil {
			return 0, err
		}
	}
	return o.changeUndelivered(ctx, id, only, o.Store.DropDelivery)
}

func (o Operator) changeUndelivered(ctx context.Context, id string, only agent.SessionID, change func(context.Context, int64) (bool, error)) (count int, err error) {
	deliveries, err := o.Store.Undelivered(ctx)
	if err != nil {
		return 0, err
	}
	for _, delivery := range deliveries {
		if id != AllMessages && id != strconv.FormatInt(delivery.ID, 10) || only != "" && only != delivery.Session {
			continue
		}
		if changed, err := change(ctx, delivery.ID); err != nil {
			return count, err
		} else if changed {
			count++
		}
	}
	if count == 0 && id != AllMessages {
		return 0, fmt.Errorf("no undelivered message has the id %q: give one from skillgate outbox list, or all", id)
	}
	return count, nil
}
