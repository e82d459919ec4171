package telegram

import (
	"context"
	"crypto/subtle"
	"encoding/json"
	"errors"
	"io"
	"log/slog"
	"net/http"

	"github.com/go-telegram/bot"
)

const (
	secretHeader   = "X-Telegram-Bot-Api-Secret-Token"
	maxUpdateBytes = 1 << 20
)

// serveWebhook lets ServeHTTP take updates until ctx ends. The webhook stays
// registered afterwards, so Telegram keeps what arrives during a restart.
func (l *listener) serveWebhook(ctx context.Context) error {
	l.listener.Store(l)
	defer l.listener.Store(nil)
	if l.options.WebhookURL != "" {
		if err := l.persist(ctx, func() error { return l.setWebhook(ctx) }); err != nil {
			return err
		}
	}
	l.receiver.Health(nil, 0)
	<-ctx.Done()
	return nil
}

func (a *Adapter) setWebhook(ctx context.Context) error {
	err := a.call(ctx, a.timeouts.request, func(ctx context.Context) error {
		_, err := a.api.SetWebhook(ctx, &bot.SetWebhookParams{
			URL:            a.options.WebhookURL,
			SecretToken:    a.options.WebhookSecret,
			AllowedUpdates: allowedUpdates,
			MaxConnections: 1, // more would reorder a chat's messages
		})
		return err
	})
	if errors.Is(err, bot.ErrorBadRequest) && !says(err, "resolve host") {
		return fatalError("Telegram refused telegram.webhook_url: " + err.Error())
	}
	return err
}

// ServeHTTP takes one update, and answers 200 only once it is stored. It answers
// 503 unless Listen is running in webhook mode.
func (a *Adapter) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	status := a.takeUpdate(w, r)
	if status != http.StatusOK {
		http.Error(w, http.StatusText(status), status)
	}
}

func (a *Adapter) takeUpdate(w http.ResponseWriter, r *http.Request) (status int) {
	l := a.listener.Load()
	switch {
	case r.Method != http.MethodPost:
		w.Header().Set("Allow", http.MethodPost)
		return http.StatusMethodNotAllowed
	case subtle.ConstantTimeCompare([]byte(r.Header.Get(secretHeader)), []byte(a.options.WebhookSecret)) != 1:
		return http.StatusUnauthorized
	case l == nil:
		return http.StatusServiceUnavailable
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxUpdateBytes))
	if _, tooLarge := errors.AsType[*http.MaxBytesError](err); tooLarge {
		return http.StatusRequestEntityTooLarge
	}
	if err != nil || !json.Valid(body) {
		return http.StatusBadRequest
	}
	if err := l.deliver(r.Context(), []json.RawMessage{body}); err != nil {
		slog.Warn("left an update for Telegram to deliver again", "error", err)
		return http.StatusServiceUnavailable
	}
	return http.StatusOK
}
