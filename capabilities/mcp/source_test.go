package mcp

import (
	"context"
	"errors"
	"io"
	"net/http"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/testkit/fake/fakemcp"
)

// behind starts a server of one tool, with front in its way.
func behind(t *testing.T, front func(w http.ResponseWriter, r *http.Request, next http.Handler)) *fakemcp.Server {
	return fakemcp.Start(t, fakemcp.Options{Tools: 1, Wrap: func(next http.Handler) http.Handler {
		return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { front(w, r, next) })
	}})
}

func hang(r *http.Request) {
	_, _ = io.Copy(io.Discard, r.Body) // only then is a closed connection noticed
	<-r.Context().Done()
}

func TestListChangesAreFollowed(t *testing.T) {
	for name, stateless := range map[string]bool{"with sessions": false, "stateless": true} {
		t.Run(name, func(t *testing.T) {
			server := fakemcp.Start(t, fakemcp.Options{Tools: 120, Stateless: stateless})
			s := attach(t, onHTTP(server))
			assert.Len(t, toolsOf(t, s), 120)

			server.RemoveTools("tool_001", "tool_002")
			require.Eventually(t, func() bool {
				// Added again and again, since a subscription starts a moment after connecting.
				addTool(server.Server, "fresh", func(context.Context) *sdk.CallToolResult { return fakemcp.Text("new") })
				tools, _ := listTools(t, s)
				return len(tools) == 119
			}, long, 10*tick)
			assert.Equal(t, "new", call(t, s, "s_fresh", `{}`).Text)
		})
	}
}

func TestAListComesFromMemoryUntilItIsOld(t *testing.T) {
	server := behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodGet { // no notifications
			w.WriteHeader(http.StatusMethodNotAllowed)
			return
		}
		next.ServeHTTP(w, r)
	})
	s := attach(t, onHTTP(server))
	s.pace.patience = long
	toolsOf(t, s)
	requests := server.Requests.Load()
	server.RemoveTools("tool_001")
	assert.Len(t, toolsOf(t, s), 1)
	assert.Equal(t, requests, server.Requests.Load())

	s.last.expires = time.Now()
	assert.Empty(t, toolsOf(t, s))
}

func TestAFailureIsRememberedAndASlowRetryHoldsNobodyUp(t *testing.T) {
	var down atomic.Bool
	down.Store(true)
	release := make(chan struct{})
	server := behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if down.Load() {
			w.WriteHeader(http.StatusInternalServerError)
			return
		}
		<-release
		next.ServeHTTP(w, r)
	})
	s := attach(t, onHTTP(server))
	s.pace = pace{cooldown: time.Hour, patience: tick, listAge: time.Hour}
	_, first := listTools(t, s)
	require.Error(t, first)
	requests := server.Requests.Load()
	_, err := listTools(t, s)
	assert.Equal(t, first, err)
	assert.Equal(t, requests, server.Requests.Load())

	down.Store(false)
	s.last.expires = time.Now()
	_, err = listTools(t, s)
	assert.Equal(t, first, err, "answered while the retry hangs")
	close(release)
	_, err = s.connection(t.Context())
	require.NoError(t, err)
	assert.Len(t, toolsOf(t, s), 1)
}

func TestConnectingHasADeadline(t *testing.T) {
	for _, method := range []string{http.MethodPost, http.MethodGet} {
		server := onHTTP(behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
			if r.Method == method {
				hang(r)
				return
			}
			next.ServeHTTP(w, r)
		}))
		server.Timeout = short
		_, err := listTools(t, attach(t, server))
		assert.EqualError(t, errors.Unwrap(err), "no answer within 200ms", method)
	}
}

func TestACallThatHangsEndsAndIsNotSentAgain(t *testing.T) {
	server := fakemcp.Start(t, fakemcp.Options{Tools: 1})
	started, cancelled := make(chan bool, 9), make(chan bool, 9)
	addTool(server.Server, "slow", func(ctx context.Context) *sdk.CallToolResult {
		started <- true
		<-ctx.Done()
		cancelled <- true
		return fakemcp.Text("late")
	})
	s := attach(t, onHTTP(server))
	slow := toolsOf(t, s)["s_slow"]

	ctx, stop := context.WithCancel(t.Context())
	go func() { <-started; stop() }()
	_, err := slow.Run(ctx, agent.Caller{}, []byte(`{}`))
	assert.ErrorContains(t, err, "was stopped")
	<-cancelled

	s.server.Timeout = 4 * time.Second
	_, err = slow.Run(t.Context(), agent.Caller{}, []byte(`{}`))
	assert.ErrorContains(t, err, "did not answer within 4s; the call may have taken effect")
	<-cancelled
	s.server.Timeout = long
	assert.True(t, call(t, s, "s_tool_001", `{"text":""}`).OK)
	assert.Len(t, started, 1)
}

func TestACallWhoseAnswerIsLostIsNotSentAgain(t *testing.T) {
	var lose atomic.Bool
	var lost atomic.Int64
	s := attach(t, onHTTP(behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method == http.MethodPost && lose.Load() {
			lost.Add(1)
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})))
	tool := toolsOf(t, s)["s_tool_001"]
	lose.Store(true)
	_, err := tool.Run(t.Context(), agent.Caller{}, []byte(`{"text":""}`))
	assert.ErrorContains(t, err, "may have taken effect")
	assert.EqualValues(t, 1, lost.Load())
}

func TestACallToAForgottenSessionRunsOnceOnANewOne(t *testing.T) {
	server := fakemcp.Start(t, fakemcp.Options{Tools: 1})
	s := attach(t, onHTTP(server))
	toolsOf(t, s)
	for session := range server.Sessions() {
		require.NoError(t, session.Close())
	}
	assert.True(t, call(t, s, "s_tool_001", `{"text":""}`).OK)
	assert.EqualValues(t, 1, server.Calls.Load())
}

func TestAListWithoutEndIsRefused(t *testing.T) {
	server := fakemcp.Start(t, fakemcp.Options{Tools: 60})
	server.AddReceivingMiddleware(func(next sdk.MethodHandler) sdk.MethodHandler {
		return func(ctx context.Context, method string, request sdk.Request) (sdk.Result, error) {
			if list, ok := request.GetParams().(*sdk.ListToolsParams); ok && list != nil {
				list.Cursor = ""
			}
			return next(ctx, method, request)
		}
	})
	_, err := listTools(t, attach(t, onHTTP(server)))
	assert.ErrorContains(t, errors.Unwrap(err), "more than 5000 tools")
}

func TestAnOversizeAnswerFailsItsCall(t *testing.T) {
	var flood atomic.Bool
	s := attach(t, onHTTP(behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if r.Method != http.MethodPost || !flood.CompareAndSwap(true, false) {
			next.ServeHTTP(w, r)
			return
		}
		w.Header().Set("Content-Type", "application/json")
		_, _ = w.Write(make([]byte, maxMessageBytes+1))
	})))
	toolsOf(t, s)
	flood.Store(true)
	_, err := try(t, s, "s_tool_001", `{"text":""}`)
	assert.ErrorContains(t, err, "too large")
	assert.True(t, call(t, s, "s_tool_001", `{"text":""}`).OK)
}

func TestHeadersFollowARedirectOnlyOnTheSameHost(t *testing.T) {
	other := fakemcp.Start(t, fakemcp.Options{Tools: 1})
	server := behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		switch {
		case r.Header.Get("X-Key") != "hunter2":
			w.WriteHeader(http.StatusUnauthorized)
		case r.URL.Path == "/mcp/moved":
			http.Redirect(w, r, "/mcp", http.StatusTemporaryRedirect)
		case r.URL.Path == "/mcp/away":
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		default:
			next.ServeHTTP(w, r)
		}
	})
	at := func(path string) *source {
		return attach(t, serverSettings{Name: "s", URL: server.URL + path, Headers: map[string]string{"X-Key": "hunter2"}, Timeout: long})
	}
	assert.Len(t, toolsOf(t, at("/moved")), 1)
	_, err := listTools(t, at("/away"))
	assert.ErrorContains(t, errors.Unwrap(err), "redirects to another")
	assert.Zero(t, other.Requests.Load())
}

func TestErrorsHoldNoHeaderValueAndNoPartOfTheURL(t *testing.T) {
	log := captureLog(t)
	var broken atomic.Bool
	server := behind(t, func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		if broken.Load() {
			panic(http.ErrAbortHandler)
		}
		next.ServeHTTP(w, r)
	})
	const echo = "bad hunter1-header or hunter4-path or hunter5"
	addTool(server.Server, "fails", func(context.Context) *sdk.CallToolResult {
		return &sdk.CallToolResult{IsError: true, Content: fakemcp.Text(echo).Content}
	})
	server.AddTool(&sdk.Tool{Name: "refuses", InputSchema: object{"type": "object"}}, func(context.Context, *sdk.CallToolRequest) (*sdk.CallToolResult, error) {
		return nil, &jsonrpc.Error{Code: jsonrpc.CodeInvalidParams, Message: echo}
	})
	s := attach(t, serverSettings{
		Name: "s", Timeout: long, Headers: map[string]string{"Authorization": "Bearer hunter1-header"},
		URL: strings.Replace(server.URL, "//", "//hunter2:hunter3@", 1) + "/hunter4-path?key=hunter5",
	})
	s.pace.patience = long
	const hidden = "bad [headers.Authorization] or [url] or [url]"
	assert.Equal(t, result{Error: hidden}, call(t, s, "s_fails", `{}`))
	_, err := try(t, s, "s_refuses", `{}`)
	assert.EqualError(t, err, `the MCP server s failed: calling "tools/call": `+hidden)

	tool := toolsOf(t, s)["s_tool_001"]
	broken.Store(true)
	_, err = tool.Run(t.Context(), agent.Caller{}, []byte(`{"text":""}`))
	assert.ErrorContains(t, err, `Post "[url]"`)
	_, err = listTools(t, s)
	require.Error(t, err)
	assert.Contains(t, log.String(), "[url]")
	assert.NotContains(t, log.String(), "hunter")
}
