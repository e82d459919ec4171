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
	"skillgate/internal/pace"
)

// Model asks its providers in turn. It is safe for concurrent use and needs no closing.
type Model struct {
	providers  []*provider
	retries    int
	retryDelay time.Duration
	cooldown   time.Duration
	health     healthLog
}

var _ agent.NamedModel = (*Model)(nil)

// New checks the options. It makes no request.
func New(options Options) (*Model, error) {
	m := &Model{retries: options.Retries, retryDelay: cmp.Or(options.RetryDelay, defaultRetryDelay), cooldown: options.Cooldown}
	for i, settings := range append([]Provider{options.Provider}, options.Fallbacks...) {
		p, err := newProvider(settings, options)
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

// Name is the first provider's host and model.
func (m *Model) Name() string { return m.providers[0].id }

// Complete implements agent.Model.
func (m *Model) Complete(ctx context.Context, request agent.Request, onText func(soFar string)) (agent.Reply, error) {
	var reply agent.Reply
	err := m.ask(ctx, job{
		request: request, barest: isBarest(request),
		attempt: func(p *provider) (failed *failure) {
			reply, failed = p.complete(ctx, request, onText)
			reply.Usage.Model, reply.Price = p.Model, p.Price
			return failed
		},
	})
	restoreArgumentNames(reply.Calls, request.Tools)
	return reply, err
}

// job is one thing to ask of whichever provider can do it.
type job struct {
	// request is empty for a transcription.
	request agent.Request
	attempt func(*provider) *failure
	// barest says that no smaller request could be made.
	barest bool
}

// barestBytes is the most text in a request that nobody would refuse for its size.
const barestBytes = 256

func isBarest(request agent.Request) bool {
	return len(request.Tools) == 0 && len(request.Messages) == 1 && len(request.Messages[0].Images) == 0 &&
		len(request.System)+len(request.Messages[0].Text) <= barestBytes
}

// ask tries each provider until one succeeds. When none does, the error has the
// kind of the first failure and the causes of all.
func (m *Model) ask(ctx context.Context, j job) error {
	all := &agent.ModelError{Outage: true}
	for _, p := range m.readyFirst() {
		failed := m.retry(ctx, j, p)
		if failed == nil {
			p.coolsAt.Store(nil)
			m.health.note(p, "")
			return nil
		}
		cause := errors.New(p.describe(failed))
		// The loop can shorten a long request, and a fallback would hide the need. A flagged one goes to nobody else.
		if failed.kind == agent.FailureTooLong || failed.flagged {
			return &agent.ModelError{Kind: failed.kind, Cause: cause, Flagged: failed.flagged}
		}
		down := m.isDown(ctx, j, p, failed)
		if ctx.Err() != nil {
			return ctx.Err()
		}
		if down || !j.request.Trial && blamesProvider(failed) {
			m.health.note(p, cause.Error())
		}
		if down {
			p.coolsAt.Store(new(time.Now().Add(max(m.cooldown, failed.retryAfter))))
		}
		all.Kind, all.Cause = cmp.Or(all.Kind, failed.kind), errors.Join(all.Cause, cause)
		all.Outage = all.Outage && (down || failed.answering)
	}
	return all
}

// isDown tells an outage from the refusal of one chat's request, which must not
// send other chats to a fallback. Where that matters and the failure leaves it
// open, the provider is sent the barest request.
func (m *Model) isDown(ctx context.Context, j job, p *provider, failed *failure) bool {
	switch {
	case failed.isOutage():
		return true
	case j.request.Trial, failed.kind == agent.FailureRejected, len(m.providers) == 1:
		return false
	case j.barest:
		return true
	}
	return !p.accepts(ctx, barestSample(j.request))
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

func (m *Model) retry(ctx context.Context, j job, p *provider) *failure {
	waits := backoff.ExponentialBackOff{InitialInterval: m.retryDelay, RandomizationFactor: 0.25, Multiplier: 2, MaxInterval: maxRetryWait / 2}
	for retries := 0; ; retries++ {
		failed := j.attempt(p)
		if failed == nil || ctx.Err() != nil || j.request.Trial {
			return failed
		}
		slog.Warn("model request failed", "session", j.request.Session, "kind", failed.kind, "attempt", retries+1, "cause", p.describe(failed))
		if retries >= m.retries || !failed.mayPass() {
			return failed
		}
		if !pace.Sleep(ctx, max(waits.NextBackOff(), failed.retryAfter)) {
			return failed
		}
	}
}
