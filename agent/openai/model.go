package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"skillgate/agent"
)

// Model asks its providers in turn. It is safe for concurrent use and needs no closing.
type Model struct {
	providers  []*provider
	retries    int
	retryDelay time.Duration
	cooldown   time.Duration
}

var _ agent.Model = (*Model)(nil)

// New checks the options. It makes no request.
func New(options Options) (*Model, error) {
	m := &Model{retries: options.Retries, retryDelay: cmp.Or(options.RetryDelay, defaultRetryDelay), cooldown: options.Cooldown}
	for i, settings := range append([]Provider{options.Provider}, options.Fallbacks...) {
		p, err := newProvider(settings)
		if err != nil && i > 0 {
			return nil, fmt.Errorf("fallback %d: %w", i, err)
		}
		if err != nil {
			return nil, err
		}
		m.providers = append(m.providers, p)
	}
	return m, nil
}

// Complete implements agent.Model.
func (m *Model) Complete(ctx context.Context, request agent.Request, onText func(soFar string)) (agent.Reply, error) {
	var reply agent.Reply
	err := m.ask(ctx, request.Session, func(p *provider) (failed *failure) {
		reply, failed = p.complete(ctx, request, onText)
		reply.Usage.Model = p.Model
		return failed
	})
	return reply, err
}

// ask runs attempt at each provider until one succeeds. When none does, the
// error has the kind of the first failure and the causes of all.
func (m *Model) ask(ctx context.Context, session agent.SessionID, attempt func(*provider) *failure) error {
	var kind agent.FailureKind
	var causes []error
	for _, p := range m.readyFirst() {
		failed := m.retry(ctx, session, p, attempt)
		if failed == nil {
			p.coolsAt.Store(nil)
			return nil
		}
		if ctx.Err() != nil {
			return ctx.Err()
		}
		cause := errors.New(p.describe(failed))
		if failed.kind == agent.FailureTooLong { // the loop can mend this, and a fallback would hide it
			return &agent.ModelError{Kind: failed.kind, Cause: cause}
		}
		if failed.kind != agent.FailureRejected { // one chat's request says nothing of the provider
			p.coolsAt.Store(new(time.Now().Add(max(m.cooldown, failed.retryAfter))))
		}
		kind, causes = cmp.Or(kind, failed.kind), append(causes, cause)
	}
	return &agent.ModelError{Kind: kind, Cause: errors.Join(causes...)}
}

// readyFirst keeps the configured order but puts cooling providers last, so
// that no call fails without every one having been asked.
func (m *Model) readyFirst() []*provider {
	var ready, cooling []*provider
	for _, p := range m.providers {
		if until := p.coolsAt.Load(); until != nil && time.Now().Before(*until) {
			cooling = append(cooling, p)
		} else {
			ready = append(ready, p)
		}
	}
	return slices.Concat(ready, cooling)
}

func (m *Model) retry(ctx context.Context, session agent.SessionID, p *provider, attempt func(*provider) *failure) *failure {
	waits := backoff.ExponentialBackOff{InitialInterval: m.retryDelay, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: maxRetryWait / 2}
	for retries := 0; ; retries++ {
		failed := attempt(p)
		if failed == nil || ctx.Err() != nil {
			return failed
		}
		slog.Warn("model request failed", "session", session, "kind", failed.kind, "attempt", retries+1, "cause", p.describe(failed))
		if retries >= m.retries || !failed.mayPass() {
			return failed
		}
		select {
		case <-time.After(max(waits.NextBackOff(), failed.retryAfter)):
		case <-ctx.Done():
			return failed
		}
	}
}
