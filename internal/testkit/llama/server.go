// Package llama runs llama.cpp's real server on a tiny model. That shows what the
// server accepts and how it refuses, and nothing of how a real model chooses.
package llama

import (
	"bytes"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"sync"
	"testing"

	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
)

// Server is llama-server behind a relay that records what it is sent.
type Server struct {
	// URL is the base URL, ending in /v1.
	URL string

	mu        sync.Mutex
	exchanges []Exchange
}

// Exchange is one request, and the status that the server gave it.
type Exchange struct {
	Body   string
	Status int
}

// Start runs the server with a context window, and any further flags, until the test ends. It skips the
// test if SKILLGATE_TEST_LLAMA_SERVER is not set.
func Start(t testing.TB, contextTokens int, flags ...string) *Server {
	program := os.Getenv("SKILLGATE_TEST_LLAMA_SERVER")
	if program == "" {
		t.Skip("SKILLGATE_TEST_LLAMA_SERVER does not name llama.cpp's llama-server")
	}
	home := bottest.NewHome(t)
	home.Write("tiny.gguf", string(Model()))
	command := exec.Command(program, "--model", "tiny.gguf", "--host", "127.0.0.1", "--port", "0", "--jinja", "--no-webui",
		"--ctx-size", strconv.Itoa(contextTokens), "--parallel", "1", "--threads", "1")
	command.Dir, command.Args = home.Dir, append(command.Args, flags...)
	target, err := url.Parse(home.Start(command).AwaitLog(`server is listening on (http://\S+)\n`)[1])
	require.NoError(t, err)

	s := &Server{}
	relay := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return // the client hung up
		}
		r.Body = io.NopCloser(bytes.NewReader(body))
		proxy := httputil.NewSingleHostReverseProxy(target)
		proxy.ModifyResponse = func(response *http.Response) error {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.exchanges = append(s.exchanges, Exchange{string(body), response.StatusCode})
			return nil
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(relay.Close)
	s.URL = relay.URL + "/v1"
	return s
}

// Exchanges returns the requests so far, oldest first.
func (s *Server) Exchanges() []Exchange {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.exchanges)
}

// Last returns the newest request.
func (s *Server) Last() Exchange {
	exchanges := s.Exchanges()
	return exchanges[len(exchanges)-1]
}

// Refused returns the requests that did not get a 200.
func (s *Server) Refused() []Exchange {
	return slices.DeleteFunc(s.Exchanges(), func(e Exchange) bool { return e.Status == http.StatusOK })
}
