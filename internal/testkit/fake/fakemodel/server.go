// Package fakemodel is a loopback OpenAI-compatible server for tests and
// benchmarks. It refuses what any of the real providers refuses, so a request
// that passes here is well formed for all of them.
package fakemodel

import (
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"skillgate/internal/testkit/fake"
)

// Options turns on the rules that only some providers have.
type Options struct {
	// APIKey must come as a bearer token or in Azure's api-key header. Empty admits anyone.
	APIKey string
	// ContextTokens is the most that Request.Tokens may be. Zero is no limit.
	ContextTokens int
	// RequireReasoning wants reasoning_content beside each tool call, as DeepSeek and Kimi do.
	RequireReasoning bool
	// RequireSignatures wants a thought signature on a message's first call, as Gemini does.
	RequireSignatures bool
	// Mistral wants call ids of nine letters or digits, and no other provider's fields.
	Mistral bool
	// RefuseStreamOptions treats stream_options as an unknown field.
	RefuseStreamOptions bool
	// RefuseEmptyContent wants null, and not "", as the content beside tool calls. Without it null is refused.
	RefuseEmptyContent bool
	// RefuseAddedTools knows no additional_tools item, as some gateways do not.
	RefuseAddedTools bool
	// NoRecord leaves Requests empty, for benchmarks.
	NoRecord bool
}

// Server is a running fake.
type Server struct {
	// URL is the base URL, ending in /v1.
	URL string

	options     Options
	answer      func(Request) Reply
	http        *httptest.Server
	stop        context.CancelFunc
	changed     fake.Signal
	callIDs     atomic.Int64
	connections atomic.Int64

	mu         sync.Mutex
	requests   []Request
	violations []string
}

// Start serves answer, which is called concurrently and only for well-formed
// requests. It may block, but must return once the request's Context ends.
func Start(answer func(Request) Reply) *Server { return StartWith(Options{}, answer) }

// StartWith is Start with more rules.
func StartWith(options Options, answer func(Request) Reply) *Server {
	ctx, stop := context.WithCancel(context.Background())
	s := &Server{options: options, answer: answer, stop: stop}
	s.http = httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	s.http.Config.BaseContext = func(net.Listener) context.Context { return ctx }
	s.http.Config.ConnState = func(_ net.Conn, state http.ConnState) {
		if state == http.StateNew {
			s.connections.Add(1)
		}
	}
	s.http.Start()
	s.URL = s.http.URL + "/v1"
	return s
}

// Script answers with each reply in turn, and then with the last one for ever.
func Script(replies ...Reply) func(Request) Reply {
	var asked atomic.Int64
	return func(Request) Reply { return replies[min(int(asked.Add(1)), len(replies))-1] }
}

// Close ends every request's Context and stops the server.
func (s *Server) Close() {
	s.stop()
	s.http.Close()
}

// Requests returns the requests that were not refused, oldest first. Each is
// recorded before it is answered.
func (s *Server) Requests() []Request {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.requests)
}

// Violations says why each refused request was refused.
func (s *Server) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

// Connections counts the connections accepted so far.
func (s *Server) Connections() int { return int(s.connections.Load()) }

// Await blocks until done is true, asking again after each request arrives.
func (s *Server) Await(ctx context.Context, done func() bool) error {
	return s.changed.Await(ctx, done)
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the client hung up
	}
	request := Request{Context: r.Context(), URL: r.URL, Header: r.Header, Body: body}
	refused := s.admit(r.Method, &request)
	s.record(request, refused)
	if refused != nil {
		s.write(w, request, Error(refused.status, refused.code, refused.message))
		return
	}
	s.write(w, request, s.answer(request))
}

func (s *Server) admit(method string, r *Request) *refusal {
	key := s.options.APIKey
	switch {
	case key != "" && r.Header.Get("Authorization") != "Bearer "+key && r.Header.Get("Api-Key") != key:
		return &refusal{http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided."}
	case method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/chat/completions"):
		return s.options.admitChat(r)
	case method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/responses"):
		return s.options.admitResponses(r)
	case method == http.MethodPost && strings.HasSuffix(r.URL.Path, "/audio/transcriptions"):
		return admitAudio(r)
	case method == http.MethodPost && strings.Contains(r.URL.Path, "/images/"):
		return admitDrawing(r)
	}
	return &refusal{http.StatusNotFound, "unknown_url", "Unknown request URL: " + method + " " + r.URL.Path}
}

func (s *Server) record(request Request, refused *refusal) {
	s.mu.Lock()
	if refused != nil {
		s.violations = append(s.violations, refused.message)
	} else if !s.options.NoRecord {
		s.requests = append(s.requests, request)
	}
	s.mu.Unlock()
	s.changed.Notify()
}
