package crashtest

import (
	"context"
	"io"
	"net"
	"net/url"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"
)

// link is a loopback proxy in front of the test database, which can be cut.
type link struct {
	// url reaches the database through the link.
	url string
	t   *testing.T

	mu     sync.Mutex
	up     context.Context
	down   context.CancelFunc
	relays sync.WaitGroup
}

func newLink(t *testing.T, database string) *link {
	address, err := url.Parse(database)
	require.NoError(t, err)
	if address.Port() == "" {
		t.Skip("the URL of the PostgreSQL server must name a host and a port")
	}
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { listener.Close() })
	server := address.Host
	address.Host = listener.Addr().String()
	l := &link{url: address.String(), t: t}
	l.restore()
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			l.mu.Lock()
			up := l.up
			l.relays.Go(func() { relay(up, client, server) })
			l.mu.Unlock()
		}
	}()
	return l
}

func relay(up context.Context, client net.Conn, address string) {
	defer client.Close()
	open, end := context.WithCancel(up)
	defer end()
	server, err := new(net.Dialer).DialContext(open, "tcp", address)
	if err != nil {
		return
	}
	defer server.Close()
	pass := func(to, from net.Conn) {
		_, _ = io.Copy(to, from) // whatever ends one way ends both
		end()
	}
	go pass(client, server)
	go pass(server, client)
	<-open.Done()
}

// cut returns when every connection is closed. Each new one is closed too, until restore.
func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down()
	l.relays.Wait()
}

func (l *link) restore() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.up, l.down = context.WithCancel(l.t.Context())
}
