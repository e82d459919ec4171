package bots

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

const (
	firstRetry   = 250 * time.Millisecond
	longestRetry = 30 * time.Second
	giveUpAfter  = 24 * time.Hour
	// maxUnconfirmed is how often a part is sent that may have arrived each time.
	maxUnconfirmed = 2
	// maxSenders is the most chats that are sent to at once. On PostgreSQL each holds a lock.
	maxSenders = 512
)

// deliverDue sends a session's oldest message, if it is due, one part at a time.
func (p *platform) deliverDue(working context.Context, work store.Work) afterStep {
	if p.senders.Acquire(working, 1) != nil {
		return leaveToSweep
	}
	defer p.senders.Release(1)
	ctx, release, err := p.store.OwnWork(working, work)
	if err != nil {
		return leaveToSweep
	}
	defer release()
	delivery, due, err := p.store.NextDelivery(ctx, work.Session)
	for due && ctx.Err() == nil {
		next, sendErr := p.sendPart(ctx, delivery)
		if sendErr != nil && ctx.Err() != nil {
			break
		}
		delivery = p.advance(delivery, next, sendErr)
		if !p.record(working, ctx, delivery, errors.Is(sendErr, ErrChatGone)) {
			return leaveToSweep
		}
		due = !delivery.Done && delivery.RetryAt.IsZero()
	}
	if err != nil || ctx.Err() != nil {
		return leaveToSweep
	}
	return p.after(delivery.Last)
}

// record insists, even after the lock is lost: a part that was sent and is not
// recorded would be sent again. Only a later owner's write makes it give up.
func (p *platform) record(working, owned context.Context, delivery store.Delivery, chatGone bool) bool {
	ctx := context.WithoutCancel(owned)
	for {
		err := p.store.SaveDelivery(ctx, delivery)
		if err == nil && chatGone {
			err = p.store.PauseSchedules(ctx, delivery.Session)
		}
		if err == nil || errors.Is(err, store.ErrLockLost) || !pause(working, sweepEvery) {
			return err == nil
		}
	}
}

func (p *platform) sendPart(ctx context.Context, delivery store.Delivery) (next string, err error) {
	err = fmt.Errorf("%w: the adapter panicked", ErrUndeliverable) //nolint:wastedassign // it is the result after a panic
	defer survivePanic(delivery.Session)
	message := Outbound{
		Key: delivery.Key, Kind: OutboundKind(delivery.Kind), Markdown: delivery.Markdown, Replaces: MessageRef(delivery.Replaces),
	}
	if message.Kind == "" {
		message.Kind = KindNotice
	}
	for _, button := range delivery.Buttons {
		message.Buttons = append(message.Buttons, Button(button))
	}
	to, lookupErr := p.address(ctx, delivery.Session, delivery.To)
	if message.To = to; lookupErr != nil {
		return "", lookupErr
	}
	if delivery.File != "" {
		file, err := p.options.Sandbox.For(delivery.Session).Open(delivery.File)
		if err != nil {
			return "", fmt.Errorf("%w: %w", ErrUndeliverable, err)
		}
		defer file.Close()
		message.File = &File{Name: path.Base(delivery.File), Size: file.Size(), Content: file}
	}
	return p.adapter.Send(ctx, message, delivery.NextPart)
}

// address fills in an empty address with the session's own chat.
func (p *platform) address(ctx context.Context, session agent.SessionID, to store.Address) (Address, error) {
	if to.Chat != "" {
		return Address(to), nil
	}
	current, err := p.store.MovedTo(ctx, session)
	to.Chat, to.Thread = current.Chat()
	return Address(to), err
}

// advance works out a delivery's state after an attempt at one of its parts.
func (p *platform) advance(d store.Delivery, next string, err error) store.Delivery {
	d.RetryAt = time.Time{}
	if err != nil {
		p.options.Metrics.PlatformFailed(p.name, "send")
		slog.Warn("send failed", "session", d.Session, "outbox", d.ID, "attempt", d.Attempts+1, "error", err)
		d.Attempts, d.Error = d.Attempts+1, err.Error()
	}
	if errors.Is(err, ErrUnconfirmed) {
		d.Unconfirmed++
	}
	switch {
	case err == nil || d.Unconfirmed >= maxUnconfirmed:
		// An unconfirmed part has most likely arrived; the operator's list shows the doubt.
		d.Failed = d.Failed || err != nil
		d.NextPart, d.Done, d.Attempts, d.Unconfirmed = next, next == "", 0, 0
	case errors.Is(err, ErrUndeliverable), errors.Is(err, ErrChatGone), time.Since(d.QueuedAt) > giveUpAfter:
		d.Done, d.Failed = true, true
	default:
		wait := min(firstRetry<<min(d.Attempts-1, 16), longestRetry)
		if limit, ok := errors.AsType[*RateLimitError](err); ok {
			wait = max(limit.RetryAfter, firstRetry)
		}
		d.RetryAt = time.Now().Add(wait)
	}
	return d
}
