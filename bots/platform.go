package bots

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// standbyRetry is how often a node asks whether it may become the one that listens.
const standbyRetry = time.Second

var (
	errNotConnected = errors.New("not connected yet")
	errSilent       = errors.New("no recent poll or pong")
)

// platform is the Runtime at work for one adapter, and that adapter's Receiver.
type platform struct {
	*Runtime
	adapter Adapter
	name    agent.Platform

	mu         sync.Mutex
	lastOK     time.Time
	validFor   time.Duration
	lastFailed error
	lastLogged time.Time
}

// Readiness says for each platform what keeps it from receiving, or nil.
func (r *Runtime) Readiness() map[agent.Platform]error {
	readiness := map[agent.Platform]error{}
	for name, p := range r.platforms {
		readiness[name] = p.trouble()
	}
	return readiness
}

func (p *platform) trouble() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case p.lastFailed != nil:
		return p.lastFailed
	case p.lastOK.IsZero():
		return errNotConnected
	case p.validFor > 0 && time.Since(p.lastOK) > p.validFor:
		return errSilent
	}
	return nil
}

func (p *platform) Health(err error, validFor time.Duration) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if err != nil {
		p.options.Metrics.PlatformFailed(p.name, "receive")
		if p.lastFailed == nil || time.Since(p.lastLogged) > remindEvery {
			slog.Warn("cannot receive", "platform", p.name, "error", err)
			p.lastLogged = time.Now()
		}
	} else {
		if p.lastFailed != nil || p.lastOK.IsZero() {
			slog.Info("ready", "platform", p.name)
		}
		p.lastOK, p.validFor = time.Now(), validFor
	}
	p.lastFailed = err
}

func (p *platform) Exclusively(ctx context.Context, work func(context.Context) error) error {
	for {
		owned, release, err := p.store.Own(ctx, "listen:"+string(p.name))
		switch {
		case err == nil:
			err = work(owned)
			lost := errors.Is(context.Cause(owned), store.ErrLockLost)
			release()
			if !lost {
				return err
			}
		case errors.Is(err, store.ErrOwned):
			p.Health(nil, 5*standbyRetry) // standing by is being ready
		default:
			p.Health(err, 0)
		}
		if !pause(ctx, standbyRetry) {
			return nil
		}
	}
}

func (p *platform) ChatMoved(ctx context.Context, from, to string) error {
	return p.store.RecordMove(ctx, agent.NewSessionID(p.name, from, ""), agent.NewSessionID(p.name, to, ""))
}
