// Package egress is the proxy through which a command reaches the hosts that the
// operator lists. It ends the command's TLS, so it sees every request: it checks the
// host, puts secrets in, and masks them in what comes back.
package egress

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"slices"
	"sync"

	"golang.org/x/net/netutil"

	"skillgate/internal/confine/address"
)

const (
	maxConnections = 64
	maxHeaderBytes = 64 << 10
	// maxEvents bounds what one command adds to the audit trail.
	maxEvents = 100
)

var (
	errNotListed    = errors.New("it is not among the hosts that commands may reach here; only the operator can add it, to shell.hosts")
	errTooManyHosts = fmt.Errorf("one command may try %d hosts", maxEvents)
	errNotAudited   = errors.New("the connection could not be recorded: try again")
)

// Event is a host that a command asked for.
type Event struct {
	// Host is host:port.
	Host string
	// Secret names the secret that was sent there, if any.
	Secret string
	// Refusal, if not empty, says why the host was not reached.
	Refusal string
}

// Withheld is a secret that a command may not use.
type Withheld struct {
	Hosts []string
	// Reason is given when one of those hosts is refused.
	Reason error
}

// Options says what one command may do.
type Options struct {
	Guard *address.Guard
	// Transport, if set, sends the requests in place of Guard, and must keep the address rule itself.
	Transport http.RoundTripper
	Hosts     []string
	// Secrets are those that the command may use. Their hosts are reachable too.
	Secrets []Secret
	// Withheld are the others. They serve only to explain a refusal.
	Withheld []Withheld
	Mask     Mask
	// Audit records each distinct event once. If it fails, the request is not sent.
	Audit func(Event) error
}

// Proxy serves one command.
type Proxy struct {
	options   Options
	authority *authority
	transport http.RoundTripper

	mu     sync.Mutex
	events []Event
}

// New makes a proxy with a certificate authority of its own.
func New(options Options) (*Proxy, error) {
	authority, err := newAuthority()
	transport := options.Transport
	if transport == nil {
		transport = Pooled(options.Guard)
	}
	return &Proxy{options: options, authority: authority, transport: transport}, err
}

// Pooled returns a guard's transport that keeps its connections for further requests.
func Pooled(guard *address.Guard) *http.Transport {
	transport := guard.Transport()
	transport.DisableKeepAlives, transport.MaxIdleConns = false, maxConnections
	return transport
}

// Certificate is what the command must trust, in PEM.
func (p *Proxy) Certificate() []byte { return p.authority.pem() }

// Refusals returns the events that are refusals, oldest first.
func (p *Proxy) Refusals() []Event {
	p.mu.Lock()
	defer p.mu.Unlock()
	return slices.DeleteFunc(slices.Clone(p.events), func(e Event) bool { return e.Refusal == "" })
}

// Serve answers until the listener is closed, and then ends every request.
func (p *Proxy) Serve(listener net.Listener) {
	ctx, cancel := context.WithCancel(context.Background())
	defer (&http.Client{Transport: p.transport}).CloseIdleConnections()
	defer cancel()
	server := newServer(ctx, p.route)
	defer server.Close()
	_ = server.Serve(netutil.LimitListener(listener, maxConnections)) // it ends only by the listener's closing
}

func newServer(ctx context.Context, handler http.HandlerFunc) *http.Server {
	return &http.Server{
		Handler: handler, MaxHeaderBytes: maxHeaderBytes,
		BaseContext: func(net.Listener) context.Context { return ctx },
		// A command's broken handshakes are not the operator's concern.
		ErrorLog: slog.NewLogLogger(slog.DiscardHandler, slog.LevelDebug),
	}
}

func (p *Proxy) route(w http.ResponseWriter, r *http.Request) {
	if r.Method != http.MethodConnect && r.URL.Scheme != "http" {
		http.Error(w, "This is a proxy: ask for an http:// address, or use CONNECT.", http.StatusBadRequest)
		return
	}
	to, err := parseTarget(r.URL.Host, "80")
	switch {
	case err != nil:
		http.Error(w, err.Error(), http.StatusBadRequest)
	case !to.listedIn(p.options.Hosts) && len(p.secretsFor(to)) == 0:
		p.refuse(w, http.StatusForbidden, to, p.whyNotListed(to))
	case r.Method == http.MethodConnect:
		p.tunnel(w, r, to)
	default:
		p.forward(w, r, to)
	}
}

func (p *Proxy) secretsFor(to target) []Secret {
	return slices.DeleteFunc(slices.Clone(p.options.Secrets), func(s Secret) bool { return !to.listedIn(s.Hosts) })
}

func (p *Proxy) whyNotListed(to target) error {
	for _, secret := range p.options.Withheld {
		if to.listedIn(secret.Hosts) {
			return secret.Reason
		}
	}
	return errNotListed
}

func (p *Proxy) refuse(w http.ResponseWriter, status int, to target, reason error) {
	_ = p.record(Event{Host: to.String(), Refusal: reason.Error()}) // it is refused either way
	http.Error(w, fmt.Sprintf("Skillgate's proxy refused %s: %v", to, reason), status)
}

func (p *Proxy) record(event Event) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case slices.Contains(p.events, event):
		return nil
	case len(p.events) == maxEvents:
		return errTooManyHosts
	case p.options.Audit(event) != nil:
		return errNotAudited
	}
	p.events = append(p.events, event)
	return nil
}
