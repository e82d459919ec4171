package openai

import (
	"slices"
	"sync"
	"time"

	"skillgate/agent"
)

// healthLog keeps the result of the latest request to each of a Model's providers.
type healthLog struct {
	mu     sync.Mutex
	latest map[*provider]agent.ProviderHealth
}

// note records a failure, or with an empty problem an answer.
func (l *healthLog) note(p *provider, problem string) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.latest == nil {
		l.latest = map[*provider]agent.ProviderHealth{}
	}
	l.latest[p] = agent.ProviderHealth{Host: p.base.Host, Model: p.Model, At: time.Now(), Problem: problem}
}

// blamesProvider reports whether a failure says something of the provider, and not only of one request.
func blamesProvider(failed *failure) bool {
	return !failed.answering && slices.Contains([]agent.FailureKind{
		agent.FailureAuth, agent.FailureQuota, agent.FailureRateLimit, agent.FailureTimeout, agent.FailureUnavailable, agent.FailureNotFound,
	}, failed.kind)
}

// Health implements agent.HealthReporter.
func (m *Model) Health() (all []agent.ProviderHealth) {
	m.health.mu.Lock()
	defer m.health.mu.Unlock()
	for _, p := range m.providers {
		if health, asked := m.health.latest[p]; asked {
			all = append(all, health)
		}
	}
	return all
}

// Health implements agent.HealthReporter.
func (t *Transcriber) Health() []agent.ProviderHealth { return t.model.Health() }
