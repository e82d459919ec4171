package browser

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"time"
)

// maxPictureBytes is the room for a screenshot in one message.
const maxPictureBytes = 64 << 20

var (
	errGone     = errors.New("the browser has ended")
	errNoAnswer = errors.New("the browser has not answered in time")
	errRefused  = errors.New("the browser could not read the page")
)

// message is an answer or an event of the DevTools protocol.
type message struct {
	ID     int
	Method string
	Params json.RawMessage
	Result json.RawMessage
	Error  *struct{ Message string }
}

// session speaks the DevTools protocol over a pipe, on which a NUL ends each message. One goroutine uses it.
type session struct {
	pipe     io.Writer
	messages chan message
	lastID   int
	// tab is the id of the attached tab's session, once there is one.
	tab string
	// observe sees each event.
	observe func(message)
}

// newSession reads until the pipe closes. Its user must call close.
func newSession(pipe io.ReadWriter, maxHTMLBytes int64) *session {
	s := &session{pipe: pipe, messages: make(chan message), observe: func(message) {}}
	go func() {
		defer close(s.messages)
		scanner := bufio.NewScanner(pipe)
		scanner.Buffer(nil, maxPictureBytes+6*int(maxHTMLBytes))
		scanner.Split(func(data []byte, _ bool) (int, []byte, error) {
			if end := bytes.IndexByte(data, 0); end >= 0 {
				return end + 1, data[:end], nil
			}
			return 0, nil, nil
		})
		for scanner.Scan() {
			var m message
			if json.Unmarshal(scanner.Bytes(), &m) == nil {
				s.messages <- m
			}
		}
	}()
	return s
}

// close lets the reader run on to the pipe's end.
func (s *session) close() {
	go func() {
		for range s.messages {
			continue
		}
	}()
}

func (s *session) send(method string, params any) error {
	s.lastID++
	encoded, _ := json.Marshal(struct { // the parameters are plain values
		ID      int    `json:"id"`
		Method  string `json:"method"`
		Params  any    `json:"params,omitempty"`
		Session string `json:"sessionId,omitempty"`
	}{s.lastID, method, params, s.tab})
	if _, err := s.pipe.Write(append(encoded, 0)); err != nil {
		return errGone
	}
	return nil
}

// next returns the next message, after observe has seen it if it is an event.
func (s *session) next(deadline <-chan time.Time) (message, error) {
	select {
	case m, open := <-s.messages:
		if !open {
			return m, errGone
		}
		if m.Method == "Inspector.targetCrashed" {
			return m, errors.New("the page crashed the browser, as one that needs too much memory does")
		} else if m.Method != "" {
			s.observe(m)
		}
		return m, nil
	case <-deadline:
		return message{}, errNoAnswer
	}
}

// call runs a command, and decodes its answer into result unless that is nil.
func (s *session) call(method string, params, result any) error {
	return s.callUntil(nil, method, params, result)
}

func (s *session) callUntil(deadline <-chan time.Time, method string, params, result any) error {
	if err := s.send(method, params); err != nil {
		return err
	}
	for id := s.lastID; ; {
		switch m, err := s.next(deadline); {
		case err != nil:
			return err
		case m.ID != id:
		case m.Error != nil:
			return fmt.Errorf("%w: %.200s", errRefused, m.Error.Message)
		case result == nil:
			return nil
		default:
			return json.Unmarshal(m.Result, result)
		}
	}
}
