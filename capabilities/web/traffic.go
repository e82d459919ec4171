package web

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"skillgate/capabilities"
	"skillgate/internal/confine/address"
	"skillgate/internal/confine/browser"
	"skillgate/internal/confine/egress"
)

// The limits on what one rendered page requests.
const (
	maxPageRequests = 1000
	maxPageBytes    = 100 << 20
	maxPostBytes    = 1 << 20
	maxHostsNamed   = 5
)

var (
	errOnlyReads   = errors.New("a rendered page only reads")
	errNoPosts     = errors.New("only a page that the user has named may post data")
	errPublicPage  = errors.New("a public page reaches no private address")
	errManyLoads   = fmt.Errorf("a page may make %d requests, and load %d MB", maxPageRequests, maxPageBytes>>20)
	errLargeUpload = fmt.Errorf("a page may post %d MB at once", maxPostBytes>>20)
)

// traffic sends the requests of one rendered page, under the address rule and the promise about outside text.
type traffic struct {
	fetcher *fetcher
	// call is the context of the tool's call, which the gate's checks need.
	call context.Context
	// listed reaches only web.allow_private, and may be nil.
	listed, public *http.Transport
	// outside is set for good once a document has come from a public address. Its scripts
	// could otherwise read the operator's network, and send on what they find.
	outside          atomic.Bool
	requests, loaded atomic.Int64

	mu sync.Mutex
	// origins holds the gate's verdict on each.
	origins map[string]error
	// failed holds why a host's request got no answer, and lastDocument why the latest request for a document got none.
	failed       map[string]error
	lastDocument error
}

func (f *fetcher) newTraffic(call context.Context) *traffic {
	listed, public := f.guard.Halves()
	t := &traffic{fetcher: f, call: call, public: egress.Pooled(public), origins: map[string]error{}, failed: map[string]error{}}
	if listed != nil {
		t.listed = egress.Pooled(listed)
	}
	return t
}

// RoundTrip implements http.RoundTripper.
func (t *traffic) RoundTrip(request *http.Request) (*http.Response, error) {
	isDocument := request.Header.Get("Upgrade-Insecure-Requests") != "" // Chromium sends it with each, a frame's too
	var response *http.Response
	err := t.admit(request)
	if err == nil {
		response, err = t.send(request, isDocument)
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if isDocument {
		t.lastDocument = err
	}
	if err == nil {
		response.Body = &countedBody{response.Body, &t.loaded}
	} else if request.Context().Err() == nil {
		t.failed[hostOf(request.URL)] = err
	}
	return response, err
}

// CloseIdleConnections is called as the proxy ends.
func (t *traffic) CloseIdleConnections() {
	t.public.CloseIdleConnections()
	if t.listed != nil {
		t.listed.CloseIdleConnections()
	}
}

// hostOf leaves out the scheme's own port, as people do.
func hostOf(to *url.URL) string {
	return strings.TrimSuffix(to.Host, map[string]string{"http": ":80", "https": ":443"}[to.Scheme])
}

func (t *traffic) admit(request *http.Request) error {
	switch {
	case t.requests.Add(1) > maxPageRequests || t.loaded.Load() > maxPageBytes:
		return errManyLoads
	case !slices.Contains([]string{http.MethodGet, http.MethodHead, http.MethodOptions, http.MethodPost}, request.Method):
		return errOnlyReads
	case request.Method == http.MethodPost && !capabilities.MaySubmit(t.call):
		return errNoPosts
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	origin := request.URL.Scheme + "://" + hostOf(request.URL)
	if _, judged := t.origins[origin]; !judged {
		t.origins[origin] = capabilities.MayLoad(t.call, origin)
	}
	return t.origins[origin]
}

func (t *traffic) send(request *http.Request, isDocument bool) (*http.Response, error) {
	body, err := io.ReadAll(io.LimitReader(request.Body, maxPostBytes+1))
	if err != nil || len(body) > maxPostBytes {
		return nil, cmp.Or(err, errLargeUpload)
	}
	through := func(transport *http.Transport) (*http.Response, error) {
		attempt := request.Clone(request.Context())
		if len(body) > 0 {
			attempt.Body = io.NopCloser(bytes.NewReader(body))
		}
		response, err := transport.RoundTrip(attempt)
		if err != nil {
			return nil, t.fetcher.explain(err)
		}
		return response, nil
	}
	outside := t.outside.Load()
	if t.listed != nil && !outside {
		if response, err := through(t.listed); !errors.Is(err, address.ErrNotPublic) {
			return response, err
		}
	}
	response, err := through(t.public)
	if errors.Is(err, address.ErrNotPublic) && t.listed != nil && outside {
		return nil, errPublicPage
	}
	if err == nil && isDocument {
		t.outside.Store(true)
	}
	return response, err
}

// whyNoPage prefers our own reason to the browser's, which saw only the proxy's error page.
func (t *traffic) whyNoPage(shown browser.Page, err error) error {
	t.mu.Lock()
	defer t.mu.Unlock()
	if err != nil {
		return cmp.Or(t.lastDocument, err)
	}
	if final, err := url.Parse(shown.URL); err == nil && t.failed[hostOf(final)] != nil && t.lastDocument != nil {
		return fmt.Errorf("%.300s was not loaded: %w", final.Redacted(), t.failed[hostOf(final)])
	}
	return statusError(shown.Status)
}

// refusals has a sentence for each reason why requests got no answer.
func (t *traffic) refusals() (sentences []string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	hosts := map[string][]string{}
	for _, host := range slices.Sorted(maps.Keys(t.failed)) {
		reason := t.failed[host].Error()
		if _, named := hosts[reason]; (named || len(hosts) < maxHostsNamed) && len(hosts[reason]) < maxHostsNamed {
			hosts[reason] = append(hosts[reason], host)
		}
	}
	for _, reason := range slices.Sorted(maps.Keys(hosts)) {
		sentences = append(sentences, fmt.Sprintf("what the page asked of %s (%.200s)", strings.Join(hosts[reason], ", "), reason))
	}
	return sentences
}

// countedBody breaks off once a page has loaded too much in all.
type countedBody struct {
	io.ReadCloser
	loaded *atomic.Int64
}

func (b *countedBody) Read(p []byte) (int, error) {
	n, err := b.ReadCloser.Read(p)
	if b.loaded.Add(int64(n)) > maxPageBytes {
		return n, errManyLoads
	}
	return n, err
}
