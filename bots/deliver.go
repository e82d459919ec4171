package bots

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"path"
	"sync/atomic"
	"time"

	"golang.org/x/sync/semaphore"
	"golang.org/x/time/rate"

	"skillgate/agent"
	"skillgate/internal/confine/links"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/pace"
	"skillgate/internal/store"
)

const (
	firstRetry   = 250 * time.Millisecond
	longestRetry = 30 * time.Second
	giveUpAfter  = 24 * time.Hour
	// maxUnconfirmed is how often a part is sent that may have arrived each time.
	maxUnconfirmed = 2
	// lateAfter is how many failed attempts, about half a minute's worth, make a part late.
	lateAfter = 8
	// maxSenders is the most chats that are sent to at once. On PostgreSQL each holds a lock.
	maxSenders = 512
)

// Why the sender itself gives a message up.
var (
	errFileGone      = fmt.Errorf("%w: its file cannot be opened", ErrUndeliverable)
	errKeepsCrashing = fmt.Errorf("%w: the process died each time that it was sent", ErrUndeliverable)
)

// sender delivers one platform's share of the outbox.
type sender struct {
	adapter  Adapter
	store    *store.Store
	sandbox  *sandbox.Sandbox
	settings *atomic.Pointer[Settings]
	health   *health
	chatGone []func(context.Context, agent.SessionID) error
	// slots has maxSenders places, and is shared by all platforms.
	slots *semaphore.Weighted
	// suspectSlot is the dispatcher's: turns and sends that may crash the process run one at a time.
	suspectSlot *semaphore.Weighted
	// startedAt tells the messages that have been through a restart from those that have not.
	startedAt  time.Time
	firstRetry time.Duration
	// storeLog thins out the warnings while the store is down.
	storeLog rate.Sometimes
}

// deliverNext sends a session's next message, if it is due, one part at a time.
func (s *sender) deliverNext(work context.Context, due store.Work) afterStep {
	if s.slots.Acquire(work, 1) != nil {
		return exitWorker
	}
	defer s.slots.Release(1)
	locked, unlock, err := s.store.OwnWork(work, due)
	if err != nil {
		s.warn(work, "a chat's messages could not be locked", due.Session, err)
		return exitWorker
	}
	defer unlock()
	delivery, sendNow, err := s.store.NextDelivery(locked, due.Session)
	s.warn(work, "a message could not be read from the outbox", due.Session, err)
	for sendNow && err == nil && locked.Err() == nil {
		delivery, err = s.deliverPart(work, locked, delivery)
		sendNow = !delivery.Done && delivery.RetryAt.IsZero()
	}
	if err != nil && !errors.Is(err, store.ErrDropped) || locked.Err() != nil {
		return exitWorker
	}
	if delivery.Last && delivery.Done {
		return checkWakeups // what another node has queued meanwhile is rare, and the sweep finds it
	}
	return checkStore
}

func (s *sender) warn(work context.Context, what string, session agent.SessionID, err error) {
	if err != nil && work.Err() == nil && !errors.Is(err, store.ErrOwned) {
		s.storeLog.Do(func() { slog.Warn(what+", and will be tried again", "session", session, "error", err) })
	}
}

// deliverPart makes one attempt at a message's next part, and records the result.
func (s *sender) deliverPart(work, locked context.Context, before store.Delivery) (store.Delivery, error) {
	next, sendErr := "", errKeepsCrashing
	// The attempt that met the first crash was not counted.
	if before.Interrupted+1 < maxTries {
		endAttempt, err := s.countAttempt(work, locked, before)
		if err != nil {
			return before, err
		}
		next, sendErr = s.sendPart(locked, &before)
		if interrupted := sendErr != nil && locked.Err() != nil; interrupted {
			endAttempt(true)
			return before, sendErr
		}
		endAttempt(false)
		s.health.sent(sendErr)
	}
	after, lost := s.advance(before, next, sendErr)
	var notices []store.Outgoing
	switch {
	case lost && before.Fallback != nil:
		fallback, err := s.fallback(locked, before)
		if err != nil {
			return before, err
		}
		after.Done, after.Failed, notices = true, false, []store.Outgoing{fallback}
	case lost && !before.Failed: // one notice for a message, however many of its parts are lost
		notices = s.reportLoss(&after, sendErr)
	case after.Attempts >= lateAfter && !after.Warned && isUnexplained(sendErr) && s.warnOfDelay(locked, after):
		after.Warned, after.Attempts, after.RetryAt = true, 0, time.Time{}
	}
	err := s.record(work, locked, after, notices, errors.Is(sendErr, ErrChatGone))
	if err == nil {
		closeIfLate(locked, s.store, after)
	}
	return after, err
}

// fallback returns a message as it goes to its second choice of chat.
func (s *sender) fallback(ctx context.Context, d store.Delivery) (message store.Outgoing, err error) {
	message = store.Outgoing{
		Session: d.Fallback.Session, Markdown: d.Fallback.Markdown, Mentions: d.Fallback.Mentions,
		Kind: d.Kind, File: d.File, Buttons: d.Buttons, Origin: store.Origin{Language: d.Language},
	}
	if d.FileBytes > 0 {
		message.Content, err = io.ReadAll(s.store.OpenFile(ctx, d))
	}
	return message, err
}

// countAttempt records an attempt before it is made, so that a send which keeps crashing the process is given up in the end. Only a
// message from before this process started can have done that, so newer ones skip the write. end removes the count again if takeBack
// is set.
func (s *sender) countAttempt(work, locked context.Context, d store.Delivery) (end func(takeBack bool), err error) {
	if !d.QueuedAt.Before(s.startedAt) {
		return func(bool) {}, nil
	}
	release := func() {}
	if d.Interrupted >= sharedTries {
		if release, err = acquire(locked, s.suspectSlot, 1); err != nil {
			return nil, err
		}
		slog.Warn("a send keeps being cut short, and runs as a suspect", "session", d.Session, "outbox", d.ID, "attempt", d.Interrupted+2)
	}
	counted := d
	counted.Interrupted++
	if err := s.record(work, locked, counted, nil, false); err != nil {
		release()
		return nil, err
	}
	return func(takeBack bool) {
		release()
		if takeBack {
			_ = s.record(work, locked, d, nil, false) // record has logged a failure, which only costs the message one try
		}
	}, nil
}

// record retries until the sent part is stored, even without the lock, or the part
// would be sent twice. It gives up only if a later owner has written, or at shutdown.
func (s *sender) record(work, locked context.Context, d store.Delivery, notices []store.Outgoing, chatGone bool) error {
	ctx, cancel := forLastWrite(locked, work)
	defer cancel()
	for {
		var err error
		for i := 0; chatGone && err == nil && i < len(s.chatGone); i++ {
			err = s.chatGone[i](ctx, d.Session)
		}
		if err == nil {
			err = s.store.SaveDelivery(ctx, d, notices...)
		}
		if err == nil || errors.Is(err, store.ErrDropped) || errors.Is(err, store.ErrLockLost) {
			return err
		}
		s.warn(ctx, "a message's progress could not be saved", d.Session, err)
		if !pace.Sleep(work, sweepEvery) {
			return err
		}
	}
}

// sendPart notes in d where a message with buttons was shown.
func (s *sender) sendPart(ctx context.Context, d *store.Delivery) (next string, err error) {
	err = fmt.Errorf("%w: the adapter panicked", ErrUndeliverable) //nolint:wastedassign // it is the result after a panic
	defer survivePanic(d.Session)
	message := Outbound{Key: d.Key, Kind: cmp.Or(OutboundKind(d.Kind), KindNotice), Markdown: d.Markdown, Mentions: d.Mentions, Replaces: MessageRef(d.Replaces)}
	message.NoLinkPreview, message.Buttons, message.Language = !d.Previewable && len(links.Shown(d.Markdown)) > 0, d.Buttons, d.Language
	if len(d.Buttons) > 0 {
		message.Shown = func(ref MessageRef) { d.Ref = string(ref) }
	}
	to, lookupErr := resolveAddress(ctx, s.store, d.Session, d.To)
	if message.To = to; lookupErr != nil {
		return "", lookupErr
	}
	switch {
	case d.FileBytes > 0:
		message.File = &File{Name: path.Base(d.File), Size: d.FileBytes, Content: s.store.OpenFile(ctx, *d)}
	case d.File != "":
		file, err := s.sandbox.For(d.Session).Open(d.File)
		if err != nil {
			return "", fmt.Errorf("%w: %w", errFileGone, err)
		}
		defer file.Close()
		message.File = &File{Name: path.Base(d.File), Size: file.Size(), Content: file}
	}
	return s.adapter.Send(ctx, message, d.NextPart)
}

// resolveAddress fills in an empty address with the session's own chat.
func resolveAddress(ctx context.Context, db *store.Store, session agent.SessionID, to store.Address) (Address, error) {
	if to.Chat != "" {
		return Address(to), nil
	}
	current, err := db.MovedTo(ctx, session)
	to.Chat, to.Thread = current.Chat()
	return Address(to), err
}

// advance works out a delivery's state after an attempt at one of its parts, and whether that part is lost.
func (s *sender) advance(d store.Delivery, next string, err error) (after store.Delivery, lost bool) {
	d.RetryAt, d.Interrupted = time.Time{}, 0
	if err != nil {
		slog.Warn("send failed", "session", d.Session, "outbox", d.ID, "attempt", d.Attempts+1, "error", err)
		d.Attempts, d.Error = d.Attempts+1, err.Error()
	}
	if errors.Is(err, ErrUnconfirmed) {
		d.Unconfirmed++
	}
	switch {
	case err == nil, d.Unconfirmed >= maxUnconfirmed, errors.Is(err, ErrUndeliverable) && next != "":
		d.Failed = d.Failed || err != nil
		d.NextPart, d.Done, d.Attempts, d.Unconfirmed = next, next == "", 0, 0
		return d, err != nil
	case errors.Is(err, ErrUndeliverable), errors.Is(err, ErrChatGone), time.Since(d.QueuedAt) > giveUpAfter,
		d.Warned && d.Attempts >= lateAfter && isUnexplained(err):
		if d.Failed {
			d.NextPart = "" // an earlier part is missing too, so the operator's retry starts over
		}
		d.Done, d.Failed = true, true
		return d, true
	}
	wait := min(s.firstRetry<<min(d.Attempts-1, 16), longestRetry)
	if limit, ok := errors.AsType[*RateLimitError](err); ok {
		wait = max(limit.RetryAfter, s.firstRetry)
	}
	if suspension, ok := errors.AsType[*SuspendedError](err); ok {
		wait = max(suspension.RetryAfter, s.firstRetry)
	}
	d.RetryAt = time.Now().Add(wait)
	return d, false
}

// isUnexplained reports whether a failed send could be either an outage, or something in this one message.
func isUnexplained(err error) bool {
	return err != nil && !errors.Is(err, ErrUndeliverable) && !errors.Is(err, ErrChatGone) &&
		!errors.As(err, new(*RateLimitError)) && !errors.As(err, new(*SuspendedError))
}
