package mcp

import (
	"context"
	"net/http"
	"strings"
	"sync/atomic"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"skillgate/capabilities/accounts/oauth"
	"skillgate/internal/remote"
)

// turnedAwayKey finds, in a call's context, the flag that is set when that very
// request met 404: the server had forgotten the session, and ran nothing. The
// SDK's own error for this also reaches calls that the server had accepted.
type turnedAwayKey struct{}

// relay is the way to a server on HTTP. It adds the server's headers to each
// request, and bounds the answers.
type relay struct {
	server serverSettings
	// conn is nil for a request outside any session.
	conn *connection
}

func (r relay) client() *http.Client {
	return &http.Client{Transport: r, CheckRedirect: remote.StayOnHost}
}

// Connect returns a connection that closes when life ends. The SDK's own would
// outlive it, waiting for its notification stream with no deadline.
func (r relay) Connect(life context.Context) (sdk.Connection, error) {
	transport := sdk.StreamableClientTransport{
		Endpoint:     r.server.URL,
		HTTPClient:   r.client(),
		MaxEventSize: maxMessageBytes,
	}
	if s := r.conn.source; s.account != nil {
		transport.OAuthHandler = s.account
	} else if r.server.OAuth != nil {
		transport.OAuthHandler = s.pool.protected(r.server).NewClientCredential()
	}
	conn, err := transport.Connect(life)
	if err == nil {
		context.AfterFunc(life, func() { conn.Close() })
	}
	return conn, err
}

func (r relay) RoundTrip(request *http.Request) (*http.Response, error) {
	ctx := request.Context()
	request = request.Clone(ctx)
	for name, value := range r.server.Headers {
		request.Header.Set(name, value)
	}
	response, err := http.DefaultTransport.RoundTrip(request)
	if err != nil {
		return nil, err
	}
	if flag, ok := ctx.Value(turnedAwayKey{}).(*atomic.Bool); ok && request.Method == http.MethodPost {
		flag.Store(response.StatusCode == http.StatusNotFound && request.Header.Get("Mcp-Session-Id") != "")
	}
	response.Body = http.MaxBytesReader(nil, response.Body, maxMessageBytes)
	if r.conn == nil {
		return response, nil
	}
	if err := r.conn.observe(request, response); err != nil {
		response.Body.Close()
		return nil, err
	}
	return response, nil
}

// observe notes what an exchange shows and the SDK does not pass on.
func (c *connection) observe(request *http.Request, response *http.Response) error {
	response.Body = c.taskOnly.watch(response.Body, strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream"))
	if request.Method == http.MethodPost {
		c.unauthorized.Store(response.StatusCode == http.StatusUnauthorized)
	}
	s := c.source
	if s.server.OAuth != nil {
		s.tokens.note(oauth.Bearer(request))
	}
	if s.account == nil {
		return nil
	}
	return s.account.Observe(request, response.StatusCode)
}
