package bots

import (
	"context"
	"errors"
	"sync/atomic"
	"time"

	"skillgate/agent"
	"skillgate/internal/pace"
	"skillgate/internal/store"
)

// standbyRetry is how often a node asks whether it may become the one that listens.
const standbyRetry = time.Second

// platform is one adapter's Receiver. It stores the messages that admission lets in, and answers commands.
type platform struct {
	name         agent.Platform
	adapter      Adapter
	store        *store.Store
	options      *Options
	settings     *atomic.Pointer[Settings]
	dispatcher   *dispatcher
	sender       *sender
	eraser       *eraser
	health       *health
	waitingSigns *waitingSigns
	summaries    *summaries
	admission    *admission
	profiles     profiles
}

func (p *platform) Health(err error, validFor time.Duration) { p.health.received(err, validFor) }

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
		if !pace.Sleep(ctx, standbyRetry) {
			return nil
		}
	}
}

func (p *platform) ChatMoved(ctx context.Context, from, to string) error {
	session, moved := agent.NewSessionID(p.name, from, ""), agent.NewSessionID(p.name, to, "")
	if err := p.store.RecordMove(ctx, session, moved); err != nil {
		return err
	}
	// The platform may just have said that the bot was added there, as if it were a new group.
	if admitted, err := p.admission.chatAdmitted(ctx, p.settings.Load(), session); !admitted {
		return err
	}
	return p.store.WithdrawGroupPairing(ctx, moved)
}
