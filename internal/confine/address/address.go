// Package address holds the rule for connections whose destination an outsider may
// choose: they reach public addresses, and those in web.allow_private.
package address

import (
	"context"
	"errors"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"syscall"
	"time"
)

const (
	maxHeaderBytes = 256 << 10
	// dialTimeout is a backstop: net/http goes on dialling after its request has ended.
	dialTimeout = time.Minute
	// lookupTimeout is short because a host behind a proxy may have no DNS at all.
	lookupTimeout = 3 * time.Second
)

// ErrNotPublic is the rule's refusal.
var ErrNotPublic = errors.New("refused: the address is private, loopback or otherwise not public; only the operator can allow it, in web.allow_private")

// Guard makes connections under the rule.
type Guard struct {
	rule   rule
	proxy  *url.URL
	lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
}

// NewGuard takes web.allow_private, and web.proxy or "", and says which is wrong.
func NewGuard(allowPrivate []string, proxy string) (*Guard, error) {
	r, err := newRule(allowPrivate)
	if err != nil {
		return nil, err
	}
	g := &Guard{rule: r, lookup: net.DefaultResolver.LookupNetIP}
	if proxy != "" {
		g.proxy, err = url.Parse(proxy)
		if err != nil || g.proxy.Host == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, g.proxy.Scheme) {
			return nil, errors.New("web.proxy: write it like http://host:3128 or socks5://host:1080") // the value may hold a password
		}
	}
	return g, nil
}

// Halves returns a guard that reaches only what web.allow_private lists, and one that reaches
// only public addresses. The first is nil if nothing is listed.
func (g *Guard) Halves() (listed, public *Guard) {
	if len(g.rule.ranges)+len(g.rule.hosts) > 0 {
		listed = new(*g)
		listed.rule.onlyListed = true
	}
	return listed, &Guard{proxy: g.proxy, lookup: g.lookup}
}

// Transport returns a transport that keeps the rule for every request, redirects
// too. It goes through the guard's proxy, if any, and never the environment's.
func (g *Guard) Transport() *http.Transport {
	transport := &http.Transport{DisableKeepAlives: true, ForceAttemptHTTP2: true, MaxResponseHeaderBytes: maxHeaderBytes}
	if g.proxy == nil {
		transport.DialContext = g.dial
	} else {
		transport.Proxy = g.throughProxy
	}
	return transport
}

// dial connects directly, whatever the proxy. It judges the very address that a socket
// is about to connect to, so neither a redirect nor a changing DNS answer gets round the rule.
func (g *Guard) dial(ctx context.Context, network, address string) (net.Conn, error) {
	dialer := net.Dialer{Timeout: dialTimeout}
	if host, _, _ := net.SplitHostPort(address); !g.rule.lists(host) {
		dialer.Control = func(_, resolved string, _ syscall.RawConn) error {
			if target, err := netip.ParseAddrPort(resolved); err != nil || !g.rule.allows(target.Addr()) {
				return ErrNotPublic
			}
			return nil
		}
	}
	return dialer.DialContext(ctx, network, address)
}

// throughProxy judges each request before the proxy hears of it. The proxy
// resolves the name again, and may get another answer.
func (g *Guard) throughProxy(request *http.Request) (*url.URL, error) {
	host := canonical(request.URL.Hostname())
	if g.rule.lists(host) {
		return g.proxy, nil
	}
	ctx, cancel := context.WithTimeout(request.Context(), lookupTimeout)
	defer cancel()
	addresses, err := g.lookup(ctx, "ip", host)
	if err != nil && (g.rule.onlyListed || !looksPublic(host)) || slices.ContainsFunc(addresses, func(ip netip.Addr) bool { return !g.rule.allows(ip) }) {
		return nil, ErrNotPublic
	}
	return g.proxy, nil
}
