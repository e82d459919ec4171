package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"net"
	"net/http"
	"sync"
)

// tlsHandshake is the first byte that a TLS client sends.
const tlsHandshake = 0x16

var errOtherHost = errors.New("the host of the tunnel, of TLS and of the request must be the same")

// tunnel answers CONNECT, and serves the requests inside as if it were the host.
func (p *Proxy) tunnel(w http.ResponseWriter, r *http.Request, to target) {
	raw, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer raw.Close()
	defer context.AfterFunc(r.Context(), func() { raw.Close() })()
	if _, err := io.WriteString(raw, "HTTP/1.1 200 Connection established\r\n\r\n"); err != nil {
		return
	}
	first, err := buffered.Peek(1)
	if err != nil {
		return
	}
	// Past its buffered bytes, that reader would cancel r's context at the first read that
	// times out, which is how net/http ends its wait after each request inside.
	var inner net.Conn = bufferedConn{raw, io.MultiReader(io.LimitReader(buffered, int64(buffered.Reader.Buffered())), raw)}
	// Node sends plain HTTP through a tunnel too.
	if first[0] == tlsHandshake {
		inner = tls.Server(inner, &tls.Config{GetCertificate: func(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
			if hello.ServerName != "" && split(hello.ServerName, to.port) != to {
				_ = p.record(Event{Host: to.String(), Refusal: errOtherHost.Error()})
				return nil, errOtherHost
			}
			return p.authority.issue(to.host)
		}})
	}
	serveConn(r.Context(), inner, func(w http.ResponseWriter, r *http.Request) {
		if split(r.Host, to.port) != to {
			p.refuse(w, http.StatusForbidden, to, errOtherHost)
			return
		}
		p.forward(w, r, to)
	})
}

// bufferedConn is a connection whose first bytes have already been read into a buffer.
type bufferedConn struct {
	net.Conn
	whole io.Reader
}

func (c bufferedConn) Read(p []byte) (int, error) { return c.whole.Read(p) }

// serveConn serves HTTP on one connection until it closes.
func serveConn(ctx context.Context, conn net.Conn, handler http.HandlerFunc) {
	listener := &oneConn{next: make(chan net.Conn, 1), address: conn.LocalAddr()}
	listener.next <- conn
	server := newServer(ctx, handler)
	server.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateClosed {
			listener.Close()
		}
	}
	_ = server.Serve(listener) // it ends only by the listener's closing
}

// oneConn is a listener with a single connection.
type oneConn struct {
	next    chan net.Conn
	address net.Addr
	closing sync.Once
}

func (l *oneConn) Accept() (net.Conn, error) {
	if conn, open := <-l.next; open {
		return conn, nil
	}
	return nil, net.ErrClosed
}

func (l *oneConn) Close() error {
	l.closing.Do(func() { close(l.next) })
	return nil
}

func (l *oneConn) Addr() net.Addr { return l.address }
