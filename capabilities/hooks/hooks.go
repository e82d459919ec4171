// Package hooks takes events from other systems over HTTP: it checks a hook's
// secret, limits what is taken, and hands the event to the bot.
package hooks

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"math"
	"net/http"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"skillgate/internal/store"
)

// Route is the pattern under which the handler must be mounted.
const Route = "POST /hooks/{name}"

const (
	maxBodyBytes = 1 << 20
	// queueRetry is how long a sender is asked to wait while the queue is full or the store is away.
	queueRetry = 10 * time.Second
	logEvery   = 30 * time.Second
)

// Receiver knows the hooks, and takes their events.
type Receiver interface {
	Hook(name string) (Hook, bool)
	AcceptEvent(ctx context.Context, hook Hook, event Event) error
}

type handler struct {
	receiver Receiver
	// decoy stands in for the secret of an unknown hook, which then takes as long to refuse as a known one.
	decoy string

	mu    sync.Mutex
	hooks map[string]*hookState
}

// hookState is kept for each configured name, and under "" for all unknown ones.
type hookState struct {
	limiter *rate.Limiter
	// refusalLogs thins out the warnings, for each status.
	refusalLogs sync.Map
}

// refusal is an answer other than 202. Its text is for the sender.
type refusal struct {
	status     int
	text       string
	retryAfter time.Duration
}

// NewHandler serves Route. It asks for a hook's settings at each request.
func NewHandler(receiver Receiver) http.Handler {
	return &handler{receiver: receiver, decoy: rand.Text(), hooks: map[string]*hookState{}}
}

func (h *handler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	hook, known := h.receiver.Hook(r.PathValue("name"))
	if !known || hook.Secret == "" {
		hook = Hook{Secret: h.decoy}
	}
	state := h.state(hook)
	refused := h.accept(r, hook, state)
	if refused == nil {
		w.WriteHeader(http.StatusAccepted)
		fmt.Fprintln(w, "accepted")
		return
	}
	log, _ := state.refusalLogs.LoadOrStore(refused.status, &rate.Sometimes{Interval: logEvery})
	log.(*rate.Sometimes).Do(func() {
		slog.Warn("an event was refused", "hook", hook.Name, "status", refused.status, "reason", refused.text)
	})
	if refused.retryAfter > 0 {
		w.Header().Set("Retry-After", fmt.Sprint(math.Ceil(refused.retryAfter.Seconds())))
	}
	if refused.status == http.StatusUnauthorized {
		w.Header().Set("WWW-Authenticate", "Bearer")
	}
	http.Error(w, refused.text, refused.status)
}

// accept returns nil once the event is stored. Only a sender who has the secret uses up the hook's rate.
func (h *handler) accept(r *http.Request, hook Hook, state *hookState) *refusal {
	body, refused := readAuthenticated(r, hook.Secret)
	if refused != nil {
		return refused
	}
	if !state.limiter.Allow() {
		return &refusal{
			http.StatusTooManyRequests, fmt.Sprintf("this hook takes %d events a minute", hook.PerMinute),
			time.Minute / time.Duration(max(hook.PerMinute, 1)),
		}
	}
	event, err := parseEvent(r.Header, body, hook.Relay)
	if err != nil {
		return &refusal{status: http.StatusBadRequest, text: err.Error()}
	}
	switch err := h.receiver.AcceptEvent(r.Context(), hook, event); {
	case errors.Is(err, store.ErrTooManyEvents):
		return &refusal{http.StatusTooManyRequests, "too many events of this hook are waiting", queueRetry}
	case err != nil:
		slog.Error("an event could not be stored", "hook", hook.Name, "error", err)
		return &refusal{http.StatusServiceUnavailable, "the event could not be stored: send it again", queueRetry}
	}
	return nil
}

// state starts afresh when a reload has changed the hook's rate.
func (h *handler) state(hook Hook) *hookState {
	h.mu.Lock()
	defer h.mu.Unlock()
	state := h.hooks[hook.Name]
	if state == nil || state.limiter.Burst() != hook.PerMinute {
		state = &hookState{limiter: rate.NewLimiter(rate.Limit(hook.PerMinute)/60, hook.PerMinute)}
		h.hooks[hook.Name] = state
	}
	return state
}
