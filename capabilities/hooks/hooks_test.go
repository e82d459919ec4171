package hooks_test

import (
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/capabilities/hooks"
	"skillgate/internal/store"
)

const secret = "a-secret-of-some-length"

// bot has the hooks "ci", "relay" and "standard", and "open", which lacks a secret.
type bot struct {
	routes    *http.ServeMux
	perMinute int
	failure   error
	events    []hooks.Event
}

func newBot() *bot {
	b := &bot{routes: http.NewServeMux(), perMinute: 1000}
	b.routes.Handle(hooks.Route, hooks.NewHandler(b))
	return b
}

func (b *bot) Hook(name string) (hooks.Hook, bool) {
	hook := hooks.Hook{Name: name, Secret: secret, Relay: name == "relay", PerMinute: b.perMinute}
	if name == "open" {
		hook.Secret = ""
	}
	if name == "standard" {
		hook.Secret = "whsec_" + base64.StdEncoding.EncodeToString([]byte(secret))
	}
	return hook, name == "standard" || name == "ci" || name == "relay" || name == "open"
}

func (b *bot) AcceptEvent(_ context.Context, _ hooks.Hook, event hooks.Event) error {
	if b.failure == nil {
		b.events = append(b.events, event)
	}
	return b.failure
}

// post takes headers as "Name: value".
func (b *bot) post(name, body string, headers ...string) *httptest.ResponseRecorder {
	request, answer := httptest.NewRequestWithContext(context.Background(), http.MethodPost, "/hooks/"+name, strings.NewReader(body)), httptest.NewRecorder()
	for _, header := range headers {
		key, value, _ := strings.Cut(header, ": ")
		request.Header.Set(key, value)
	}
	b.routes.ServeHTTP(answer, request)
	return answer
}

const bearer = "Authorization: Bearer " + secret

func signature(key, body string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(body))
	return fmt.Sprintf("X-Hub-Signature-256: sha256=%x", mac.Sum(nil))
}

func TestTheSecretIsCheckedBeforeAnythingElse(t *testing.T) {
	full, over := strings.Repeat("x", 1<<20), strings.Repeat("x", 1<<20+1)
	for name, c := range map[string]struct {
		hook, body, header string
		want               int
	}{
		"a bearer token":            {"ci", "hi", bearer, 202},
		"in other letter case":      {"ci", "hi", "authorization: bearer " + secret, 202},
		"GitLab's token":            {"ci", "hi", "X-Gitlab-Token: " + secret, 202},
		"GitHub's signature":        {"ci", "hi", signature(secret, "hi"), 202},
		"a body at the limit":       {"ci", full, signature(secret, full), 202},
		"no secret":                 {"ci", "hi", "Accept: */*", 401},
		"a beginning of the secret": {"ci", "hi", bearer[:len(bearer)-1], 401},
		"another scheme":            {"ci", "hi", "Authorization: Basic " + secret, 401},
		"another body's signature":  {"ci", "hi", signature(secret, "ho"), 401},
		"another key's signature":   {"ci", "hi", signature("other", "hi"), 401},
		"an unknown name":           {"cd", "hi", bearer, 401},
		"a hook without a secret":   {"open", "hi", signature("", "hi"), 401},
		"too large, wrong secret":   {"ci", over, signature("other", over), 401},
		"too large":                 {"ci", over, bearer, 413},
		"too large, and signed":     {"ci", over + over, signature(secret, over+over), 413},
		"empty":                     {"ci", " \r\n", bearer, 400},
		"not text":                  {"ci", "\xff\xfe", bearer, 400},
	} {
		b := newBot()
		assert.Equal(t, c.want, b.post(c.hook, c.body, c.header).Code, name)
		assert.Equal(t, c.want == http.StatusAccepted, len(b.events) == 1, name)
	}
}

func TestAnEventSignedAsStandardWebhooksSaysIsTakenWhileItIsFresh(t *testing.T) {
	signed := func(key, body string, age time.Duration) []string {
		at := time.Now().Add(-age).Unix()
		mac := hmac.New(sha256.New, []byte(key))
		fmt.Fprintf(mac, "msg_1.%d.%s", at, body)
		return []string{"webhook-id: msg_1", fmt.Sprint("webhook-timestamp: ", at), "webhook-signature: v1,b2xk v1," + base64.StdEncoding.EncodeToString(mac.Sum(nil))}
	}
	b := newBot()
	assert.Equal(t, 202, b.post("standard", "hi", signed(secret, "hi", time.Minute)...).Code)
	assert.Equal(t, 202, b.post("ci", "hi", signed(secret, "hi", 0)...).Code)
	assert.Equal(t, 401, b.post("standard", "ho", signed(secret, "hi", 0)...).Code)
	assert.Equal(t, 401, b.post("standard", "hi", signed("other", "hi", 0)...).Code)
	assert.Equal(t, 401, b.post("standard", "hi", append(signed(secret, "hi", 0), "webhook-id: msg_2")...).Code)
	assert.Contains(t, b.post("standard", "hi", signed(secret, "hi", time.Hour)...).Body.String(), "check both clocks")
	assert.Equal(t, []hooks.Event{{ID: "msg_1", Text: "hi"}, {ID: "msg_1", Text: "hi"}}, b.events)
}

func TestBodiesAreReadAsTheirSendersMeanThem(t *testing.T) {
	const form = "Content-Type: application/x-www-form-urlencoded"
	for _, c := range []struct {
		hook, body, header string
		want               hooks.Event
	}{
		{"ci", "\uFEFF{\r\n \"text\": \"hi\"\r\n}", "Idempotency-Key: 7", hooks.Event{ID: "7", Text: `{"text":"hi"}`, IsJSON: true}},
		{"ci", "payload=" + url.QueryEscape(`{"a": "b c"}`), form, hooks.Event{Text: `{"a":"b c"}`, IsJSON: true}},
		{"ci", "a+b is 100%", form, hooks.Event{Text: "a+b is 100%"}},
		{"ci", "{broken", "X-GitHub-Delivery: 8", hooks.Event{ID: "8", Text: "{broken"}},
		{"ci", "one\r\ntwo\r\n", "X-Gitlab-Event: Push Hook", hooks.Event{Kind: "Push Hook", Text: "one\ntwo"}},
		{"relay", `{"text":"部署完成","more":1}`, "X-Gitlab-Event-UUID: 9", hooks.Event{ID: "9", Text: "部署完成"}},
		{"relay", `{"text":7}`, "X-GitHub-Event: push", hooks.Event{Kind: "push", Text: `{"text":7}`, IsJSON: true}},
	} {
		b := newBot()
		b.post(c.hook, c.body, bearer, c.header)
		assert.Equal(t, []hooks.Event{c.want}, b.events)
	}
}

func TestASenderIsToldWhenToTryAgain(t *testing.T) {
	b := newBot()
	b.perMinute = 2
	for range 5 {
		b.post("ci", "a stranger uses up none of the rate")
	}
	require.Equal(t, http.StatusAccepted, b.post("ci", "1", bearer).Code)
	require.Equal(t, http.StatusAccepted, b.post("ci", "2", bearer).Code)
	flood := b.post("ci", "3", bearer)
	assert.Equal(t, http.StatusTooManyRequests, flood.Code)
	assert.Equal(t, "30", flood.Header().Get("Retry-After"))

	for failure, want := range map[error]int{store.ErrTooManyEvents: 429, errors.New("/var/lib/db is away"): 503} {
		b.failure = failure
		answer := b.post("relay", "another hook has a rate of its own", bearer)
		assert.Equal(t, want, answer.Code)
		assert.Equal(t, "10", answer.Header().Get("Retry-After"))
		assert.NotContains(t, answer.Body.String(), "/var")
	}
}
