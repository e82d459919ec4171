package web

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	maxRedirects   = 5
	maxURLBytes    = 8 << 10
	maxHeaderBytes = 256 << 10
	// lookupTimeout is short because a host behind a proxy may have no DNS at all.
	lookupTimeout = 3 * time.Second
)

var errNotPublic = errors.New("refused: the address is private, loopback or otherwise not public; only the operator can allow it, in web.allow_private")

type fetcher struct {
	options Options
	rule    rule
	client  *http.Client
	proxy   *url.URL
	lookup  func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

func newFetcher(options Options) (*fetcher, error) {
	r, err := newRule(options.AllowPrivate)
	if err != nil {
		return nil, err
	}
	f := &fetcher{options: options, rule: r, lookup: net.DefaultResolver.LookupNetIP}
	transport := &http.Transport{DisableKeepAlives: true, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: maxHeaderBytes}
	if options.Proxy == "" {
		transport.DialContext = f.dial
	} else {
		f.proxy, err = url.Parse(options.Proxy)
		if err != nil || f.proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, f.proxy.Scheme) {
			return nil, errors.New("web.proxy: write it like http://host:3128 or socks5://host:1080") // the value may hold a password
		}
		transport.Proxy = f.throughProxy
	}
	f.client = &http.Client{Transport: transport, CheckRedirect: func(_ *http.Request, via []*http.Request) error {
		if len(via) > maxRedirects {
			return fmt.Errorf("more than %d redirects", maxRedirects)
		}
		return nil
	}}
	return f, nil
}

// dial judges the very address that a socket is about to connect to, so neither
// a redirect nor a changing DNS answer gets round the rule.
func (f *fetcher) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: f.options.Timeout}
	if host, _, _ := net.SplitHostPort(address); !f.rule.lists(host) {
		dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
			if target, err := netip.ParseAddrPort(resolved); err != nil || !f.rule.allows(target.Addr()) {
				return errNotPublic
			}
			return nil
		}
	}
	return dialer.DialContext(ctx, network, address)
}

// throughProxy judges each request, redirects too, before the proxy hears of it.
// The proxy resolves the name again, and may get another answer.
func (f *fetcher) throughProxy(request *http.Request) (*url.URL, error) {
	host := canonical(request.URL.Hostname())
	if f.rule.lists(host) {
		return f.proxy, nil
	}
	ctx, cancel := context.WithTimeout(request.Context(), lookupTimeout)
	defer cancel()
	addresses, err := f.lookup(ctx, "ip", host)
	if err != nil && !looksPublic(host) || slices.ContainsFunc(addresses, func(ip netip.Addr) bool { return !f.rule.allows(ip) }) {
		return nil, errNotPublic
	}
	return f.proxy, nil
}

func (f *fetcher) download(ctx context.Context, address string) (page, error) {
	if len(address) > maxURLBytes {
		return page{}, fmt.Errorf("url is longer than %d bytes", maxURLBytes)
	}
	ctx, cancel := context.WithTimeout(ctx, f.options.Timeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, strings.TrimSpace(address), nil)
	if err != nil || request.URL.Hostname() == "" || request.URL.Scheme != "http" && request.URL.Scheme != "https" {
		return page{}, errors.New("url must be a whole http or https address, like https://example.org/page")
	}
	request.URL.RawQuery = escapeQuery(request.URL.RawQuery)
	request.Header.Set("User-Agent", "Mozilla/5.0 (compatible; Skillgate)")
	request.Header.Set("Accept", "text/html, text/*;q=0.9, */*;q=0.8")
	response, err := f.client.Do(request)
	if err != nil {
		return page{}, f.explain(err)
	}
	defer response.Body.Close()
	if response.StatusCode >= http.StatusMultipleChoices {
		return page{}, fmt.Errorf("the server answered %d %s", response.StatusCode, http.StatusText(response.StatusCode))
	}
	var body []byte
	if response.ContentLength <= f.options.MaxBytes {
		if body, err = io.ReadAll(io.LimitReader(response.Body, f.options.MaxBytes+1)); err != nil {
			return page{}, f.explain(err)
		}
	}
	if max(response.ContentLength, int64(len(body))) > f.options.MaxBytes {
		return page{}, fmt.Errorf("the page is larger than the limit of %d bytes (web.max_bytes)", f.options.MaxBytes)
	}
	return page{url: response.Request.URL, contentType: response.Header.Get("Content-Type"), body: body}, nil
}

// escapeQuery encodes spaces and non-ASCII text as a browser does. net/http
// would send them raw, which servers refuse.
func escapeQuery(query string) string {
	var escaped strings.Builder
	for _, b := range []byte(query) {
		if b <= ' ' || b > '~' || b == '"' {
			fmt.Fprintf(&escaped, "%%%02X", b)
		} else {
			escaped.WriteByte(b)
		}
	}
	return escaped.String()
}

// explain words a failure without the addresses of the operator's network.
func (f *fetcher) explain(err error) error {
	network, _ := errors.AsType[*net.OpError](err)
	_, unresolved := errors.AsType[*net.DNSError](err)
	switch {
	case errors.Is(err, errNotPublic):
		return errNotPublic
	case errors.Is(err, context.DeadlineExceeded):
		return fmt.Errorf("the page did not arrive within %s (web.timeout)", f.options.Timeout)
	case network != nil && f.proxy != nil:
		return errors.New("the connection through the proxy (web.proxy) failed")
	case unresolved:
		return errors.New("the host name could not be resolved: check its spelling")
	case network != nil:
		err = network.Err
	default:
		if whole, ok := errors.AsType[*url.Error](err); ok {
			err = whole.Err
		}
	}
	return fmt.Errorf("the fetch failed: %w", err)
}
