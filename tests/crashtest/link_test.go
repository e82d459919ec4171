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

	mu   sync.Mutex
	up   context.Context
	down context.CancelFunc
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
			go l.relay(client, server)
		}
	}()
	return l
}

func (l *link) relay(client net.Conn, address string) {
	defer client.Close()
	l.mu.Lock()
	open, end := context.WithCancel(l.up)
	l.mu.Unlock()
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

// cut closes every connection, and each new one until restore.
func (l *link) cut() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.down()
}

func (l *link) restore() {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.up, l.down = context.WithCancel(l.t.Context())
}
