package bots

import (
	"cmp"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"skillgate/agent"
	"skillgate/internal/ops/metrics"
)

var (
	errNotConnected = errors.New("not connected yet")
	errSilent       = errors.New("no recent poll or pong")
)

// health tracks whether one platform can receive and send.
type health struct {
	platform agent.Platform
	metrics  *metrics.Metrics

	mu         sync.Mutex
	lastOK     time.Time
	validFor   time.Duration
	receiveErr error
	lastLogged time.Time

	suspension     *SuspendedError
	suspendedUntil time.Time
}

// problem returns what keeps the platform from being ready, or nil.
func (h *health) problem() error {
	if suspension := h.suspended(); suspension != nil {
		return suspension
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case h.receiveErr != nil:
		return h.receiveErr
	case h.lastOK.IsZero():
		return errNotConnected
	case h.validFor > 0 && time.Since(h.lastOK) > h.validFor:
		return errSilent
	}
	return nil
}

// suspended returns why the platform takes no messages at present, or nil.
func (h *health) suspended() *SuspendedError {
	h.mu.Lock()
	defer h.mu.Unlock()
	if time.Now().After(h.suspendedUntil) {
		return nil
	}
	return h.suspension
}

// received notes the result of a poll or pong.
func (h *health) received(err error, validFor time.Duration) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err != nil {
		h.metrics.PlatformFailed(h.platform, "receive")
		if h.receiveErr == nil || time.Since(h.lastLogged) > remindEvery {
			slog.Warn("cannot receive", "platform", h.platform, "error", err)
			h.lastLogged = time.Now()
		}
	} else {
		if h.receiveErr != nil || h.lastOK.IsZero() {
			slog.Info("ready", "platform", h.platform)
		}
		h.lastOK, h.validFor = time.Now(), validFor
	}
	h.receiveErr = err
}

// sent notes the result of a send.
func (h *health) sent(err error) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if err == nil {
		h.suspension = nil
		return
	}
	h.metrics.PlatformFailed(h.platform, "send")
	if suspension, ok := errors.AsType[*SuspendedError](err); ok {
		h.suspension, h.suspendedUntil = suspension, time.Now().Add(suspension.RetryAfter)
	}
}

// FailingProviders lists the providers whose latest request from this process failed, even if a fallback answered it.
func (r *Runtime) FailingProviders() []agent.ProviderHealth {
	return slices.DeleteFunc(r.ProviderHealth(), func(health agent.ProviderHealth) bool { return health.Problem == "" })
}

// ProviderHealth lists how the latest request from this process to each provider went.
func (r *Runtime) ProviderHealth() []agent.ProviderHealth {
	settings := r.settings.Load()
	reporters, models := slices.Clone(settings.Providers), []agent.Model{settings.Agent.Model, settings.Agent.Summarizer}
	for _, named := range settings.Models {
		models = append(models, named.Model)
	}
	for _, model := range models {
		if reporter, ok := model.(agent.HealthReporter); ok {
			reporters = append(reporters, reporter)
		}
	}
	var all []agent.ProviderHealth
	for _, reporter := range reporters {
		all = append(all, reporter.Health()...)
	}
	// Several models may share a provider. Its newest result counts.
	slices.SortFunc(all, func(a, b agent.ProviderHealth) int {
		return cmp.Or(cmp.Compare(a.Host, b.Host), cmp.Compare(a.Model, b.Model), b.At.Compare(a.At))
	})
	return slices.CompactFunc(all, func(a, b agent.ProviderHealth) bool { return a.Host == b.Host && a.Model == b.Model })
}
