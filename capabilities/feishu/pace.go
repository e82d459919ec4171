package feishu

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"
)

// paceMargin allows for requests that take different times to arrive.
const paceMargin = 100 * time.Millisecond

// endpoint is a kind of request, with the rate that Feishu's docs allow an app.
type endpoint struct {
	// method, if set, must match, and path must be a part of the request's.
	method, path string
	calls        int
	per          time.Duration
	writes       bool
	// repeatable means that it only reads, sets a value, or carries an idempotency key.
	repeatable bool
}

// endpoints are matched in order.
var endpoints = [...]endpoint{
	{path: "/docs/v1/content", calls: 5, per: time.Second, repeatable: true},
	{path: "/documents/blocks/convert", calls: 5, per: time.Second, repeatable: true},
	{method: http.MethodGet, path: "/docx/", calls: 5, per: time.Second, repeatable: true},
	{path: "/docx/v1/documents/", calls: 3, per: time.Second, writes: true, repeatable: true},
	{path: "/docx/", calls: 3, per: time.Second, writes: true},
	{path: "/wiki/", calls: 100, per: time.Minute, repeatable: true},
	{path: "/search/v2/", calls: 100, per: time.Minute, repeatable: true},
	{path: "/drive/v1/metas/", calls: 16, per: time.Second, repeatable: true},
	{path: "/drive/v1/medias/", calls: 5, per: time.Second, writes: true, repeatable: true},
	{path: "/drive/v1/permissions/", calls: 100, per: time.Minute, writes: true, repeatable: true},
	{path: "/sheets/v3/", calls: 100, per: time.Minute, repeatable: true},
	{method: http.MethodGet, path: "/sheets/", calls: 100, per: time.Second, repeatable: true},
	{method: http.MethodPut, path: "/sheets/", calls: 100, per: time.Second, writes: true, repeatable: true},
	{path: "/records/batch_", calls: 50, per: time.Second, writes: true, repeatable: true},
	{path: "/bitable/", calls: 20, per: time.Second, repeatable: true},
	{method: http.MethodDelete, path: "/calendar/", calls: 16, per: time.Second, writes: true},
	{method: http.MethodGet, path: "/calendar/", calls: 16, per: time.Second, repeatable: true},
	{path: "/events", calls: 16, per: time.Second, writes: true, repeatable: true},
	{path: "/calendar/", calls: 16, per: time.Second, repeatable: true},
	{method: http.MethodGet, path: "/task/", calls: 16, per: time.Second, repeatable: true},
	{method: http.MethodPost, path: "/task/", calls: 10, per: time.Second, writes: true, repeatable: true},
}

func endpointOf(request *http.Request) endpoint {
	for _, e := range endpoints {
		if (e.method == "" || e.method == request.Method) && strings.Contains(request.URL.Path, e.path) {
			return e
		}
	}
	return endpoint{calls: 10, per: time.Second, writes: true}
}

// pacer keeps this process within each endpoint's rate. A token bucket would either
// overshoot a window by its burst, or delay the few calls that a usual job makes.
type pacer struct {
	mu     sync.Mutex
	latest map[endpoint][]time.Time
}

// reserve books the earliest moment for a call, and returns the wait until then.
func (p *pacer) reserve(e endpoint, now time.Time) time.Duration {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.latest == nil {
		p.latest = map[endpoint][]time.Time{}
	}
	booked, wait := p.latest[e], time.Duration(0)
	if len(booked) == e.calls {
		booked, wait = booked[1:], max(0, booked[0].Add(e.per+paceMargin).Sub(now))
	}
	p.latest[e] = append(booked, now.Add(wait))
	return wait
}

// answered moves the booking of a call that took longer than the margin, since it may have arrived only now.
func (p *pacer) answered(e endpoint, booking, now time.Time) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if i := slices.IndexFunc(p.latest[e], booking.Equal); i >= 0 && now.Sub(booking) > paceMargin {
		p.latest[e][i] = now.Add(-paceMargin)
	}
}
