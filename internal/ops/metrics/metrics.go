// Package metrics counts what the bot does, for Prometheus. No label holds a
// session, a person or anything else that users or models can multiply.
package metrics

import (
	"cmp"
	"context"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promauto"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"skillgate/agent"
	"skillgate/internal/store"
)

const scrapeTimeout = 5 * time.Second

// Metrics is a registry of its own.
type Metrics struct {
	registry *prometheus.Registry

	turns, tokens, toolCalls, modelFailures, platformErrors *prometheus.CounterVec
	cachedTokens, reasoningTokens, cost, unpricedCalls      *prometheus.CounterVec
	turnSeconds                                             *prometheus.HistogramVec
	queueAge, queueLength, platformReady                    *prometheus.GaugeVec
}

// New registers all the metrics.
func New() *Metrics {
	registry := prometheus.NewRegistry()
	with := promauto.With(registry)
	counter := func(name, help string, labels ...string) *prometheus.CounterVec {
		return with.NewCounterVec(prometheus.CounterOpts{Namespace: "skillgate", Name: name, Help: help}, labels)
	}
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return with.NewGaugeVec(prometheus.GaugeOpts{Namespace: "skillgate", Name: name, Help: help}, labels)
	}
	return &Metrics{
		registry:        registry,
		turns:           counter("turns_total", "Turns that have ended.", "platform", "outcome"),
		tokens:          counter("tokens_total", "Tokens, reported or estimated.", "model", "direction"),
		cachedTokens:    counter("cached_tokens_total", "Input tokens that the provider had cached.", "model"),
		reasoningTokens: counter("reasoning_tokens_total", "Output tokens that were reasoning.", "model"),
		cost:            counter("cost_total", "Cost of the calls that have one, in budget.currency.", "model"),
		unpricedCalls:   counter("unpriced_calls_total", "Model calls whose cost is unknown.", "model"),
		toolCalls:       counter("tool_calls_total", "Tool calls, refused ones included.", "group", "outcome"),
		modelFailures:   counter("model_failures_total", "Turns that no provider answered.", "kind"),
		platformErrors:  counter("platform_errors_total", "Failed polls, connections and sends.", "platform", "operation"),
		turnSeconds: with.NewHistogramVec(prometheus.HistogramOpts{
			Namespace: "skillgate", Name: "turn_seconds", Help: "Time from a turn's start to its end.",
			Buckets: []float64{0.1, 0.5, 1, 2, 5, 10, 30, 60, 120, 300},
		}, []string{"platform"}),
		queueAge:      gauge("queue_age_seconds", "Age of the oldest waiting message.", "queue"),
		queueLength:   gauge("queue_length", "Messages that wait, or were given up.", "queue"),
		platformReady: gauge("platform_ready", "1 while the last poll or pong is recent.", "platform"),
	}
}

// TurnEnded counts a turn.
func (m *Metrics) TurnEnded(platform agent.Platform, outcome store.Outcome, took time.Duration) {
	m.turns.WithLabelValues(string(platform), string(outcome)).Inc()
	m.turnSeconds.WithLabelValues(string(platform)).Observe(took.Seconds())
}

// Observe counts the tokens and tool calls among a turn's events.
func (m *Metrics) Observe(event agent.Event) {
	switch event.Kind {
	case agent.TokensSpent:
		m.spent(event.Usage)
	case agent.ToolEnded:
		outcome := "failed"
		if agent.Succeeded([]byte(event.Text)) {
			outcome = "ok"
		}
		m.toolCalls.WithLabelValues(cmp.Or(event.Group, "unknown"), outcome).Inc()
	}
}

func (m *Metrics) spent(usage agent.Usage) {
	m.tokens.WithLabelValues(usage.Model, "input").Add(float64(max(0, usage.Input)))
	m.tokens.WithLabelValues(usage.Model, "output").Add(float64(max(0, usage.Output)))
	m.cachedTokens.WithLabelValues(usage.Model).Add(float64(max(0, usage.Cached)))
	m.reasoningTokens.WithLabelValues(usage.Model).Add(float64(max(0, usage.Reasoning)))
	if usage.Priced {
		m.cost.WithLabelValues(usage.Model).Add(max(0, usage.Cost.Float64()))
	} else {
		m.unpricedCalls.WithLabelValues(usage.Model).Inc()
	}
}

// ModelFailed counts a turn that no provider answered.
func (m *Metrics) ModelFailed(kind agent.FailureKind) {
	m.modelFailures.WithLabelValues(string(kind)).Inc()
}

// PlatformFailed counts a failure to "receive" or to "send".
func (m *Metrics) PlatformFailed(platform agent.Platform, operation string) {
	m.platformErrors.WithLabelValues(string(platform), operation).Inc()
}

// Handler serves the metrics, and reads the gauges at each scrape. Call it once.
func (m *Metrics) Handler(db *store.Store, readiness func() map[agent.Platform]error) http.Handler {
	m.registry.MustRegister(collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	serve := promhttp.HandlerFor(m.registry, promhttp.HandlerOpts{MaxRequestsInFlight: 4})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		for platform, trouble := range readiness() {
			ready := 0.0
			if trouble == nil {
				ready = 1
			}
			m.platformReady.WithLabelValues(string(platform)).Set(ready)
		}
		ctx, cancel := context.WithTimeout(r.Context(), scrapeTimeout)
		defer cancel()
		m.measureQueues(ctx, db)
		serve.ServeHTTP(w, r)
	})
}

// measureQueues leaves the gauges out while the store is away, rather than stale.
func (m *Metrics) measureQueues(ctx context.Context, db *store.Store) {
	backlog, err := db.Backlog(ctx)
	if err != nil {
		m.queueAge.Reset()
		m.queueLength.Reset()
		return
	}
	m.queueLength.WithLabelValues("inbox").Set(float64(backlog.Inbox))
	m.queueLength.WithLabelValues("outbox").Set(float64(backlog.Outbox))
	m.queueLength.WithLabelValues("undelivered").Set(float64(backlog.Undelivered))
	m.queueAge.WithLabelValues("inbox").Set(age(backlog.OldestIn))
	m.queueAge.WithLabelValues("outbox").Set(age(backlog.OldestOut))
}

func age(oldest time.Time) float64 {
	if oldest.IsZero() {
		return 0
	}
	return time.Since(oldest).Seconds()
}
