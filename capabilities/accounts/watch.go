package accounts

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

const (
	watchEvery = 500 * time.Millisecond
	// usualPollEvery and slowDownBy are those of RFC 8628.
	usualPollEvery = 5 * time.Second
	slowDownBy     = 5 * time.Second
)

// Run follows the links that are out until ctx ends: it polls device flows, and
// tells a group when its member's link could not be delivered. Every node may run it.
func (m *Manager) Run(ctx context.Context) {
	var polls sync.WaitGroup
	defer polls.Wait()
	warnings := rate.Sometimes{Interval: time.Minute}
	for ticks := time.Tick(watchEvery); ; {
		select {
		case <-ctx.Done():
			return
		case <-ticks:
		}
		if !m.inUse() {
			continue
		}
		due, err := m.store.signInsToPoll(ctx)
		for _, row := range due {
			polls.Go(func() { _ = storeFailed(ctx, m.poll(ctx, row)) }) // which logs it
		}
		if err := errors.Join(err, m.reportUndelivered(ctx)); err != nil && ctx.Err() == nil {
			warnings.Do(func() { slog.Warn("the open sign-ins could not be read", "error", err) })
		}
	}
}

// poll asks the service once whether the person has agreed.
func (m *Manager) poll(ctx context.Context, row SignInRow) error {
	p, err := m.open(row)
	flow, isDevice := p.service.Flow.(DeviceFlow)
	if err != nil || !isDevice {
		return nil // another node may still have its service; if not, it expires
	}
	// The row is taken for as long as the call may last. If this node dies, another goes on after that.
	taken := time.Now().Add(flowTimeout)
	if mine, err := m.store.putOffPoll(ctx, row, taken); !mine {
		return err
	}
	row.PollAt = taken
	bounded, cancel := context.WithTimeout(ctx, flowTimeout)
	defer cancel()
	token, failure := flow.Poll(bounded, p.Asker, p.Data)
	interrupted := failure != nil && bounded.Err() != nil
	ctx = context.WithoutCancel(ctx)
	if errors.Is(failure, ErrSlowDown) {
		p.PollEvery += slowDownBy
		if row.Sealed, err = m.sealer.seal(signInLabel(row), p.details); err != nil {
			return err
		}
	}
	if interrupted || errors.Is(failure, ErrPending) || errors.Is(failure, ErrSlowDown) {
		_, err := m.store.putOffPoll(ctx, row, time.Now().Add(p.PollEvery))
		return err
	}
	if current, err := m.store.endSignIn(ctx, row.ID); !current {
		return err
	}
	if failure != nil {
		return m.store.Enqueue(ctx, p.notice(p.failed(failure)))
	}
	_, err = m.save(ctx, p, token, false)
	return err
}

func (m *Manager) reportUndelivered(ctx context.Context) error {
	rows, err := m.store.signInsUndelivered(ctx)
	for _, row := range rows {
		var notices []store.Outgoing
		if p, err := m.open(row); err == nil && p.Origin != row.Session {
			text := cannotWrite.In(p.Asker.Language, phrase.Code(cmp.Or(p.Asker.Name, p.Asker.ID)), phrase.Code("/connect "+row.Service))
			notices = append(notices, store.Outgoing{Session: p.Origin, Markdown: text})
		}
		err = errors.Join(err, m.store.reportUndelivered(ctx, row.ID, notices...))
	}
	return err
}
