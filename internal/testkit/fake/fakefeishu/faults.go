package fakefeishu

import (
	"slices"
	"time"
)

// Op is a kind of request.
type Op string

// The requests that the fake answers.
const (
	OpToken       Op = "token"
	OpConnect     Op = "connect" // asks for the long connection's address
	OpBotInfo     Op = "bot_info"
	OpName        Op = "name"
	OpSend        Op = "send" // a new message or a reply
	OpGet         Op = "get"
	OpList        Op = "list"
	OpPatch       Op = "patch"
	OpDelete      Op = "delete"
	OpReact       Op = "react"
	OpUnreact     Op = "unreact"
	OpUpload      Op = "upload"
	OpDownload    Op = "download"
	OpCardCreate  Op = "card_create"
	OpCardStream  Op = "card_stream"
	OpCardUpdate  Op = "card_update"
	OpCardSetting Op = "card_setting"
)

// Request is what Intercept sees.
type Request struct {
	Op   Op
	Path string
	Body []byte
}

// Fault replaces the answer to a request.
type Fault struct {
	// Status is 400 when zero. With no Code the body is not JSON, as from a proxy.
	Status, Code int
	// Message is the answer's msg.
	Message string
	// RetryAfter is in seconds.
	RetryAfter int
	// LoseAnswer carries the request out, and then drops the connection.
	LoseAnswer bool
}

// Fail answers the next requests of a kind with fault.
func (s *Server) Fail(op Op, times int, fault Fault) {
	s.change(func() { s.faults[op] = append(s.faults[op], slices.Repeat([]Fault{fault}, times)...) })
}

// Intercept shows hook each request before it is carried out. hook may block, and returns nil to let it pass.
func (s *Server) Intercept(hook func(Request) *Fault) { s.change(func() { s.intercept = hook }) }

// Calls counts the requests of a kind that have arrived.
func (s *Server) Calls(op Op) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.calls[op]
}

// AllCalls counts the requests of every kind.
func (s *Server) AllCalls() (all int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, count := range s.calls {
		all += count
	}
	return all
}

// Slow makes every call take this long.
func (s *Server) Slow(latency time.Duration) { s.change(func() { s.latency = latency }) }

func (s *Server) travel() {
	s.mu.Lock()
	latency := s.latency
	s.mu.Unlock()
	time.Sleep(latency / 2)
}

// Toasts lists what the answers to presses have shown.
func (s *Server) Toasts() []string {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.toasts)
}

// RevokeTokens makes every tenant token stale.
func (s *Server) RevokeTokens() { s.change(func() { clear(s.tokens) }) }

// Recall takes a message back, as its sender or an admin can. It returns an id for Acknowledged.
func (s *Server) Recall(id string) string {
	s.change(func() {
		m := s.messages[id]
		m.deleted = true
		s.deliveries["recall "+id] = s.raise(m.chat, "im.message.recalled_v1", object{"message_id": id, "chat_id": m.chat, "recall_type": "message_owner"})
	})
	return "recall " + id
}

// AnswerPings switches pongs off and on.
func (s *Server) AnswerPings(on bool) { s.change(func() { s.pongsOff = !on }) }

// Connections counts the open long connections.
func (s *Server) Connections() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return len(s.sockets)
}

// Disconnect drops every long connection.
func (s *Server) Disconnect() {
	s.change(func() {
		for _, socket := range s.sockets {
			socket.conn.Close()
		}
	})
}

func (s *Server) faultFor(request Request) (fault *Fault) {
	var hook func(Request) *Fault
	s.change(func() {
		s.calls[request.Op]++
		hook = s.intercept
		if queued := s.faults[request.Op]; len(queued) > 0 {
			fault, s.faults[request.Op] = &queued[0], queued[1:]
		}
	})
	if hook != nil {
		if injected := hook(request); injected != nil {
			return injected
		}
	}
	return fault
}
