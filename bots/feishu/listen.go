package feishu

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/cenkalti/backoff/v5"

	"skillgate/bots"
	"skillgate/internal/pace"
	"skillgate/internal/platforms/feishuapi"
)

// Listen receives messages until ctx ends, or Feishu rejects the credentials.
// Every node listens: Feishu hands each event to one of them.
func (a *Adapter) Listen(ctx context.Context, receiver bots.Receiver) error {
	a.receiver.Store(&receiver)
	defer a.receiver.Store(nil)
	pauses := a.reconnect
	for {
		err := a.listenOnce(ctx, receiver, func(validFor time.Duration) {
			pauses.Reset()
			receiver.Health(nil, validFor)
		})
		if ctx.Err() != nil {
			return nil
		}
		receiver.Health(err, 0)
		if errors.Is(err, feishuapi.ErrCredentials) {
			return err
		}
		slog.Warn("feishu: not connected, trying again", "error", err)
		pause := pauses.NextBackOff()
		if errors.Is(err, errQuotaSpent) {
			pause = quotaPause
		}
		if !pace.Sleep(ctx, pause) {
			return nil
		}
	}
}

func (a *Adapter) listenOnce(ctx context.Context, receiver bots.Receiver, alive func(validFor time.Duration)) error {
	if a.bot.Load() == nil || !a.api.HasToken() {
		if _, err := a.Check(ctx); err != nil {
			return err
		}
	}
	if a.options.Mode != modeWebhook {
		return a.serveSocket(ctx, receiver, alive)
	}
	alive(0)
	<-ctx.Done()
	return ctx.Err()
}

func reconnectPauses() backoff.ExponentialBackOff {
	return backoff.ExponentialBackOff{
		InitialInterval: 200 * time.Millisecond, MaxInterval: 10 * time.Second,
		Multiplier: 1.3, RandomizationFactor: 0.3,
	}
}
