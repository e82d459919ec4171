// Package faketelegram is a loopback Bot API that refuses what Telegram refuses.
// It has no rate limits of its own: tests inject those with Intercept.
package faketelegram

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"skillgate/internal/testkit/fake"
)

// The bot's identity.
const (
	BotID       = 700100
	BotUsername = "skillgate_bot"
)

// Options sets the kind of server. The zero value is today's, at its strictest.
type Options struct {
	// LocalPath, if set, gives the path that getFile answers, as a self-hosted server in local mode does.
	LocalPath func(content []byte) string
	// SkipSchema leaves out the check against the published API, for benchmarks.
	SkipSchema bool
	// Old makes a server from before rich messages and drafts.
	Old bool
	// PrivacyMode withholds group messages other than commands and replies to the bot.
	PrivacyMode bool
}

// Server is the fake. Its methods may be called at once.
type Server struct {
	URL, Token string

	options     Options
	http        *httptest.Server
	closing     context.Context
	stop        context.CancelFunc
	pushing     sync.WaitGroup
	intercept   atomic.Pointer[func(Request) *Fault]
	latency     atomic.Int64
	connections atomic.Int64
	changed     fake.Signal // anything that a test can see
	queued      fake.Signal // the updates, or who is to get them

	mu         sync.Mutex
	chats      map[string]*chat
	files      map[string][]byte
	menus      map[string][]string
	presses    map[string]bool // by id: whether it has been answered
	calls      map[string]int
	violations []string
	botID      int64
	queue
}

var _ fake.Platform = (*Server)(nil)

// Request is one call of the bot's.
type Request struct {
	Method string
	// Fields has each parameter as it was sent; objects are JSON.
	Fields map[string]string
	File   *fake.File
}

// Fault is what happens to a request instead of the usual answer.
type Fault struct {
	// Code and Description make a Bot API error. RetryAfter, in seconds, goes with 429.
	Code        int
	Description string
	RetryAfter  int
	// Hang never answers, and Drop closes the connection.
	Hang, Drop bool
	// TakesEffect carries the request out first, so that only its answer is lost.
	TakesEffect bool

	migrateTo int64
	// violation marks a refusal that a correct bot would not have drawn.
	violation bool
}

func refuse(description string) *Fault {
	return &Fault{Code: http.StatusBadRequest, Description: "Bad Request: " + description}
}

func violation(format string, args ...any) *Fault {
	fault := refuse(fmt.Sprintf(format, args...))
	fault.violation = true
	return fault
}

// Start listens on a free loopback port.
func Start(options Options) *Server {
	s := &Server{
		Token: fmt.Sprint(BotID, ":fake-Token_for-tests"), options: options,
		chats: map[string]*chat{}, files: map[string][]byte{}, menus: map[string][]string{},
		presses: map[string]bool{}, calls: map[string]int{},
		queue: queue{nextUpdateID: 500_000, latest: map[string]*delivery{}},
	}
	s.closing, s.stop = context.WithCancel(context.Background())
	s.http = httptest.NewUnstartedServer(http.HandlerFunc(s.serve))
	s.http.Config.ConnState = s.countConnection
	s.http.Start()
	s.URL = s.http.URL
	s.pushing.Go(s.pushToWebhook)
	return s
}

// Close ends every open request and stops the server.
func (s *Server) Close() {
	s.stop()
	s.pushing.Wait()
	s.http.Close()
}

func (s *Server) countConnection(_ net.Conn, state http.ConnState) {
	switch state {
	case http.StateNew:
		s.connections.Add(1)
	case http.StateClosed, http.StateHijacked:
		s.connections.Add(-1)
		s.changed.Notify()
	}
}

// Idle reports whether no connection is open, so that all that a killed bot had sent has taken effect.
func (s *Server) Idle() bool { return s.connections.Load() == 0 }

// Intercept shows hook every request from now on, in place of any earlier hook.
// A nil result lets the request pass. The hook may block, and runs for several requests at once.
func (s *Server) Intercept(hook func(Request) *Fault) { s.intercept.Store(&hook) }

// Slow makes every call take this long.
func (s *Server) Slow(latency time.Duration) { s.latency.Store(int64(latency)) }

// SetBotID makes getMe name another bot.
func (s *Server) SetBotID(id int64) { s.change(func() { s.botID = id }) }

// Calls counts the requests for a method so far, refused ones included.
func (s *Server) Calls(method string) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[method]
}

// Await blocks until done is true, asking again after each change in any chat.
func (s *Server) Await(ctx context.Context, done func() bool) error {
	return s.changed.Await(ctx, done)
}

// Violations lists the requests that a correct bot would never have made.
func (s *Server) Violations() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.violations)
}

// change runs f under the lock, and then wakes those who wait.
func (s *Server) change(f func()) {
	defer s.changed.Notify()
	s.mu.Lock()
	defer s.mu.Unlock()
	f()
}

func (s *Server) serve(w http.ResponseWriter, r *http.Request) {
	if id, ok := strings.CutPrefix(r.URL.Path, "/file/bot"+s.Token+"/files/"); ok {
		s.serveFile(w, id)
		return
	}
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // the bot died in mid-request
	}
	method, ok := strings.CutPrefix(r.URL.Path, "/bot"+s.Token+"/")
	if !ok {
		answer(w, nil, &Fault{Code: http.StatusUnauthorized, Description: "Unauthorized"})
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	defer context.AfterFunc(s.closing, cancel)()

	r.Body = io.NopCloser(bytes.NewReader(body))
	oneWay := time.Duration(s.latency.Load()) / 2
	time.Sleep(oneWay)
	result, fault := s.handle(ctx, readRequest(method, r))
	time.Sleep(oneWay)
	if fault != nil && fault.violation {
		s.change(func() { s.violations = append(s.violations, method+": "+fault.Description) })
	}
	if fault != nil && fault.Hang {
		<-ctx.Done()
	}
	if fault != nil && (fault.Hang || fault.Drop) {
		panic(http.ErrAbortHandler)
	}
	answer(w, result, fault)
}

// readRequest takes a form of either kind, or a query. What it cannot read is missing, and refused as such.
func readRequest(method string, r *http.Request) Request {
	request := Request{Method: method, Fields: map[string]string{}}
	_ = r.ParseMultipartForm(2 * maxUploadBytes)
	for name := range r.Form {
		request.Fields[name] = r.Form.Get(name)
	}
	if r.MultipartForm == nil || len(r.MultipartForm.File) == 0 {
		return request
	}
	for field, kind := range map[string]string{"photo": "photo", "document": "file"} {
		if file, header, err := r.FormFile(field); err == nil {
			content, _ := io.ReadAll(file) // it is in memory
			request.File = &fake.File{Kind: kind, Name: header.Filename, Content: content}
			request.Fields[field] = "attach://" + field
		}
	}
	return request
}

func (s *Server) handle(ctx context.Context, request Request) (result any, fault *Fault) {
	var injected *Fault
	if hook := s.intercept.Load(); hook != nil && *hook != nil {
		injected = (*hook)(request)
	}
	if !s.options.SkipSchema {
		fault = checkSchema(request)
	}
	carryOut := fault == nil && (injected == nil || injected.TakesEffect)
	s.change(func() {
		s.calls[request.Method]++
		if carryOut && request.Method != "getUpdates" {
			result, fault = s.run(request)
		}
	})
	if carryOut && request.Method == "getUpdates" {
		result, fault = s.getUpdates(ctx, request)
	}
	if fault == nil {
		fault = injected
	}
	return result, fault
}

func answer(w http.ResponseWriter, result any, fault *Fault) {
	type parameters struct {
		RetryAfter int   `json:"retry_after,omitempty"`
		MigrateTo  int64 `json:"migrate_to_chat_id,omitempty"`
	}
	var body struct {
		OK          bool       `json:"ok"`
		Result      any        `json:"result,omitempty"`
		Code        int        `json:"error_code,omitempty"`
		Description string     `json:"description,omitempty"`
		Parameters  parameters `json:"parameters,omitzero"`
	}
	w.Header().Set("Content-Type", "application/json")
	if body.OK = fault == nil; body.OK {
		body.Result = result
	} else {
		body.Code, body.Description, body.Parameters = fault.Code, fault.Description, parameters{fault.RetryAfter, fault.migrateTo}
		w.WriteHeader(fault.Code)
	}
	_ = json.NewEncoder(w).Encode(body) // the bot may have gone
}

func (s *Server) serveFile(w http.ResponseWriter, id string) {
	s.mu.Lock()
	content, ok := s.files[id]
	s.mu.Unlock()
	if !ok {
		w.WriteHeader(http.StatusNotFound)
	}
	_, _ = w.Write(content)
}
