// Package websearch asks a search service. Its errors are fit for a model and for
// an operator: they never quote the service, whose words might hold the key.
package websearch

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"net/url"
	"path"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf8"
)

const (
	// maxCount is the most results that every service gives at once.
	maxCount      = 20
	defaultCount  = 8
	maxQueryRunes = 400
	maxReplyBytes = 4 << 20
)

// Freshnesses lists the ages to which a search can be held.
var Freshnesses = []string{"day", "week", "month", "year"}

// ErrRateLimit is a refusal that passes by itself.
var ErrRateLimit = errors.New("the search service's rate limit is reached")

var (
	errKey        = errors.New("the search service rejected the API key: the operator must check web.search.api_key")
	errQuota      = errors.New("the search service's quota or credit is used up: the operator must raise it")
	errUnreadable = errors.New("the search service's reply is empty or not a list of results: the operator must check web.search.provider and base_url")
)

// statusError is a refusal that has not been explained yet.
type statusError int

func (s statusError) Error() string {
	return fmt.Sprintf("the search service answered %d %s", int(s), http.StatusText(int(s)))
}

// Options are the operator's settings.
type Options struct {
	Provider, APIKey string
	// BaseURL replaces the provider's own address, and is reached through the
	// environment's proxy, if any. Proxy is for the provider's own address.
	BaseURL, Proxy string
	Timeout        time.Duration
}

// Query is one search. Count and Freshness are optional.
type Query struct {
	Text      string
	Count     int
	Freshness string
}

// Result is one page that was found.
type Result struct {
	Title   string `json:"title"`
	URL     string `json:"url"`
	Snippet string `json:"snippet"`
}

// Client searches with one provider.
type Client struct {
	options  Options
	provider provider
	endpoint url.URL
	http     *http.Client
}

// New returns a client, or says which setting is wrong.
func New(options Options) (*Client, error) {
	p, known := providers[options.Provider]
	if !known {
		return nil, errors.New("web.search.provider: choose from searxng, brave, tavily, bocha")
	}
	endpoint, err := url.Parse(cmp.Or(options.BaseURL, p.origin))
	if err != nil || endpoint.Host == "" {
		return nil, errors.New("web.search.base_url: write it like http://localhost:8888")
	}
	endpoint.Path = completePath(endpoint.Path, p.path)
	transport := &http.Transport{Proxy: http.ProxyFromEnvironment, DisableKeepAlives: true, ForceAttemptHTTP2: true}
	if proxy, err := url.Parse(options.Proxy); err == nil && options.Proxy != "" && options.BaseURL == "" {
		transport.Proxy = http.ProxyURL(proxy)
	}
	// A redirect would take the key to a host that the operator did not name.
	stay := func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }
	return &Client{options, p, *endpoint, &http.Client{Transport: transport, CheckRedirect: stay}}, nil
}

// completePath adds as much of the API's path as the operator's lacks.
func completePath(given, api string) string {
	given = strings.TrimRight(given, "/")
	for start := api; start != "/"; start = path.Dir(start) {
		if prefix, found := strings.CutSuffix(given, start); found {
			return prefix + api
		}
	}
	return given + api
}

// Search returns the results in the service's order. Finding none is no error.
func (c *Client) Search(ctx context.Context, q Query) ([]Result, error) {
	q.Text, q.Count = strings.TrimSpace(q.Text), min(cmp.Or(q.Count, defaultCount), maxCount)
	switch {
	case q.Text == "" || utf8.RuneCountInString(q.Text) > maxQueryRunes:
		return nil, fmt.Errorf("query must have from 1 to %d characters", maxQueryRunes)
	case q.Count < 0:
		return nil, errors.New("count cannot be negative")
	case q.Freshness != "" && !slices.Contains(Freshnesses, q.Freshness):
		return nil, errors.New("freshness must be one of " + strings.Join(Freshnesses, ", "))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, c.options.Timeout, fmt.Errorf("the search service did not answer within %s (web.timeout)", c.options.Timeout))
	defer cancel()
	results, err := c.ask(ctx, q)
	if ctx.Err() != nil && err != nil {
		return nil, context.Cause(ctx)
	} else if err != nil {
		slog.Warn("a search failed", "provider", c.options.Provider, "error", err)
		return nil, err
	}
	results = slices.DeleteFunc(results, func(r Result) bool { return r.URL == "" })
	return results[:min(len(results), q.Count)], nil
}

func (c *Client) ask(ctx context.Context, q Query) ([]Result, error) {
	method, parameters, body := c.provider.encode(q)
	endpoint := c.endpoint
	endpoint.RawQuery = parameters
	request, err := http.NewRequestWithContext(ctx, method, endpoint.String(), body)
	if err != nil {
		return nil, unreachable(err)
	}
	request.Header.Set("Accept", "application/json")
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	if key := c.options.APIKey; c.provider.keyHeader != "" {
		request.Header.Set(c.provider.keyHeader, key)
	} else if key != "" {
		request.Header.Set("Authorization", "Bearer "+key)
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, unreachable(err)
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(io.LimitReader(response.Body, maxReplyBytes))
	if err != nil {
		return nil, unreachable(err)
	}
	if response.StatusCode != http.StatusOK {
		return nil, c.explain(response.StatusCode, response.Header, reply)
	}
	results, err := c.provider.results(reply)
	if status, ok := errors.AsType[statusError](err); ok {
		err = c.explain(int(status), response.Header, reply)
	}
	return results, err
}

// explain words a refusal. Brave tells a bad key and a spent quota only by a code in the body.
func (c *Client) explain(status int, header http.Header, reply []byte) error {
	switch {
	case c.provider.refusals[status] != nil:
		return c.provider.refusals[status]
	case status == http.StatusUnauthorized || status == http.StatusForbidden || bytes.Contains(reply, []byte("SUBSCRIPTION_TOKEN_INVALID")):
		return errKey
	case status == http.StatusPaymentRequired || bytes.Contains(reply, []byte("QUOTA_LIMITED")):
		return errQuota
	case status != http.StatusTooManyRequests:
		return statusError(status)
	}
	if seconds, err := strconv.Atoi(header.Get("Retry-After")); err == nil && seconds > 0 {
		return fmt.Errorf("%w: try again in %d s", ErrRateLimit, seconds)
	}
	return cmp.Or(c.provider.limited, fmt.Errorf("%w: try again in a moment, one search at a time", ErrRateLimit))
}

// unreachable logs the cause, which names the operator's network, without the URL, which holds the query.
func unreachable(err error) error {
	if whole, ok := errors.AsType[*url.Error](err); ok {
		err = whole.Err
	}
	slog.Warn("the search service cannot be reached", "error", err)
	return errors.New("the search service cannot be reached: the operator must check that it is up, and web.search.base_url")
}
