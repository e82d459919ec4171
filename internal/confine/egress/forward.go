package egress

import (
	"crypto/tls"
	"errors"
	"fmt"
	"net"
	"net/http"
	"os"
	"strings"
	"syscall"

	"skillgate/internal/confine/address"
)

var (
	errUnverified = errors.New("its TLS certificate could not be verified")
	errEncoded    = errors.New("its answer is compressed in a way that cannot be checked for secrets")
)

// forward sends a request on to a host that may be reached. It follows no redirect:
// the command does, with a request that is judged anew.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, to target) {
	outbound, events := p.outbound(r, to)
	for _, event := range events {
		if err := p.record(event); err != nil {
			p.refuse(w, http.StatusForbidden, to, err)
			return
		}
	}
	response, err := p.transport.RoundTrip(outbound)
	if _, unverified := errors.AsType[*tls.CertificateVerificationError](err); unverified {
		p.refuse(w, http.StatusBadGateway, to, errUnverified)
		return
	} else if errors.Is(err, address.ErrNotPublic) {
		p.refuse(w, http.StatusForbidden, to, address.ErrNotPublic)
		return
	} else if err != nil {
		http.Error(w, fmt.Sprintf("Skillgate's proxy got no answer from %s: %s.", to, cause(err)), http.StatusBadGateway)
		return
	}
	defer response.Body.Close()
	if len(p.options.Mask) > 0 && response.Body != http.NoBody && isEncoded(response.Header) {
		p.refuse(w, http.StatusBadGateway, to, errEncoded)
		return
	}
	p.answer(w, response)
}

// cause words a failed request anew, since the error may quote the host's answer, or name web.proxy.
func cause(err error) string {
	if _, unresolved := errors.AsType[*net.DNSError](err); unresolved {
		return "a name could not be resolved"
	}
	switch {
	case errors.Is(err, syscall.ECONNREFUSED):
		return "the connection was refused"
	case os.IsTimeout(err):
		return "it timed out"
	}
	return "the connection failed"
}

// outbound makes the request for the host, and the events to record before it is sent.
func (p *Proxy) outbound(r *http.Request, to target) (*http.Request, []Event) {
	outbound := r.Clone(r.Context())
	outbound.RequestURI, outbound.Close, outbound.Trailer = "", false, nil
	outbound.URL.Scheme, outbound.URL.Host, outbound.URL.User = "http", to.String(), nil
	dropHopHeaders(outbound.Header)
	if len(p.options.Mask) > 0 {
		outbound.Header.Del("Accept-Encoding") // the transport then unpacks the answer
	}
	events := []Event{{Host: to.String()}}
	if r.TLS == nil {
		return outbound, events
	}
	outbound.URL.Scheme = "https"
	for _, secret := range p.secretsFor(to) {
		outbound.Header.Del("Range") // a value that comes back in pieces would pass the mask
		if secret.insert(outbound.Header) {
			events = append(events, Event{Host: to.String(), Secret: secret.Name})
		}
	}
	return outbound, events
}

func (p *Proxy) answer(w http.ResponseWriter, response *http.Response) {
	mask := p.options.Mask
	dropHopHeaders(response.Header)
	if len(mask) > 0 && response.Request.Method != http.MethodHead {
		response.Header.Del("Content-Length")
	}
	for name, values := range response.Header {
		if lower := strings.ToLower(name); mask.Text(lower) != lower {
			continue
		}
		for _, value := range values {
			w.Header().Add(name, mask.Text(value))
		}
	}
	w.WriteHeader(response.StatusCode)
	if mask.copy(flushing{w}, response.Body) != nil {
		panic(http.ErrAbortHandler) // so that the command does not take a part for the whole
	}
}

func isEncoded(header http.Header) bool {
	encoding := strings.Join(header.Values("Content-Encoding"), "")
	return encoding != "" && !strings.EqualFold(encoding, "identity")
}

// dropHopHeaders removes what concerns one connection only. Without Upgrade there
// are no WebSockets, whose frames could not be masked.
func dropHopHeaders(header http.Header) {
	for _, name := range []string{"Connection", "Proxy-Connection", "Proxy-Authorization", "Keep-Alive", "Te", "Trailer", "Upgrade"} {
		header.Del(name)
	}
}

// flushing passes each piece of a stream on as it comes.
type flushing struct{ w http.ResponseWriter }

func (f flushing) Write(p []byte) (int, error) {
	n, err := f.w.Write(p)
	if err != nil {
		return n, err
	}
	return n, http.NewResponseController(f.w).Flush()
}
