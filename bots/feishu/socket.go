package feishu

import (
	"bytes"
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/gorilla/websocket"
	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"
	larkws "github.com/larksuite/oapi-sdk-go/v3/ws"
	"golang.org/x/sync/errgroup"

	"skillgate/bots"
	"skillgate/internal/pace"
	"skillgate/internal/platforms/feishuapi"
)

const (
	maxPingInterval = 30 * time.Second
	writeTimeout    = 10 * time.Second
	maxEventsAtOnce = 256
	// An event's pieces arrive together, so few are ever unfinished.
	maxPieces, maxUnfinished = 64, 16
)

// socket is one long connection. It speaks the SDK's frames but is not its
// ws.Client, which reorders events, hides pongs, prints to standard output,
// takes minutes to notice a dead peer and leaks a goroutine for each client.
type socket struct {
	conn         *websocket.Conn
	service      int32
	pingInterval time.Duration
	writing      sync.Mutex
	unfinished   map[string][][]byte
}

// serveSocket connects, and hands over events until the connection fails. It calls alive for each pong.
func (a *Adapter) serveSocket(ctx context.Context, receiver bots.Receiver, alive func(validFor time.Duration)) error {
	s, err := dial(ctx, a.api)
	if err != nil {
		return err
	}
	// Events that are being stored finish even if the connection does not last.
	var handlers errgroup.Group
	handlers.SetLimit(maxEventsAtOnce)
	defer func() { _ = handlers.Wait() }()

	pinging, stop := context.WithCancel(ctx)
	defer stop()
	go s.pingUntilDone(pinging)

	patience := 2*s.pingInterval + time.Second
	for deadline := time.Now().Add(patience); ; {
		frame, err := s.read(deadline)
		if err != nil {
			return fmt.Errorf("the long connection was lost: %w", err)
		}
		switch larkws.MessageType(larkws.Headers(frame.Headers).GetString(larkws.HeaderType)) {
		case larkws.MessageTypePong:
			deadline = time.Now().Add(patience)
			alive(patience)
		case larkws.MessageTypeEvent:
			if payload, whole := s.assemble(frame); whole {
				store := a.lineUp(parseEvent(payload))
				handlers.Go(func() error {
					answer, err := store(ctx, receiver)
					return s.acknowledge(frame, answer, err)
				})
			}
		}
	}
}

func dial(ctx context.Context, c *feishuapi.Client) (*socket, error) {
	var answer struct{ Data larkws.Endpoint }
	credentials := larkws.BootstrapRequest{AppID: c.AppID, AppSecret: c.AppSecret}
	request := &larkcore.ApiReq{HttpMethod: http.MethodPost, ApiPath: larkws.GenEndpointUri, Body: credentials}
	if err := feishuapi.Call(ctx, c.Anonymous(), request, &answer); err != nil {
		if feishuapi.Refused(err) {
			c.ForgetToken()
		}
		return nil, fmt.Errorf("asking for a long connection: %w", err)
	}
	// The address holds a ticket, so no error may quote it.
	address, err := url.Parse(answer.Data.Url)
	if err != nil {
		return nil, errors.New("the long connection's address is malformed")
	}
	dialer, err := dialerFor(*address, c.HTTP.Transport.(*http.Transport))
	if err != nil {
		return nil, err
	}
	conn, response, err := dialer.DialContext(ctx, answer.Data.Url, nil)
	if response != nil {
		defer response.Body.Close()
		if err != nil {
			err = fmt.Errorf("%s %s", response.Status, response.Header.Get(larkws.HeaderHandshakeMsg))
		}
	}
	if err != nil {
		return nil, fmt.Errorf("opening the long connection: %w", err)
	}
	conn.SetReadLimit(maxEventBytes)
	service, _ := strconv.ParseInt(address.Query().Get(larkws.ServiceID), 10, 32)
	s := &socket{conn: conn, service: int32(service), pingInterval: maxPingInterval, unfinished: map[string][][]byte{}}
	if asked := answer.Data.ClientConfig; asked != nil && asked.PingInterval > 0 {
		s.pingInterval = min(maxPingInterval, time.Duration(asked.PingInterval)*time.Second)
	}
	return s, nil
}

// dialerFor goes through the proxy that calls would take. Of their kinds, the
// websocket package knows only "http" and "socks5" by name.
func dialerFor(address url.URL, calls *http.Transport) (*websocket.Dialer, error) {
	dialer := &websocket.Dialer{HandshakeTimeout: writeTimeout}
	address.Scheme = strings.Replace(address.Scheme, "ws", "http", 1)
	chosen, err := calls.Proxy(&http.Request{URL: &address})
	if chosen == nil {
		return dialer, err
	}
	proxy := *chosen
	switch proxy.Scheme {
	case "socks5h":
		proxy.Scheme = "socks5"
	case "https":
		proxy.Scheme, proxy.Host = "http", net.JoinHostPort(proxy.Hostname(), cmp.Or(proxy.Port(), "443"))
		dialer.NetDialContext = new(tls.Dialer).DialContext
	}
	dialer.Proxy = http.ProxyURL(&proxy)
	return dialer, nil
}

// pingUntilDone closes the connection when it returns, which ends a waiting read.
func (s *socket) pingUntilDone(ctx context.Context) {
	defer s.conn.Close()
	for s.write(larkws.NewPingFrame(s.service)) == nil && pace.Sleep(ctx, s.pingInterval) {
	}
}

func (s *socket) read(deadline time.Time) (*larkws.Frame, error) {
	if err := s.conn.SetReadDeadline(deadline); err != nil {
		return nil, err
	}
	_, data, err := s.conn.ReadMessage()
	if err != nil {
		return nil, err
	}
	var frame larkws.Frame
	if err := frame.Unmarshal(data); err != nil {
		slog.Warn("feishu: skipped an unreadable frame", "error", err)
		return &larkws.Frame{}, nil
	}
	return &frame, nil
}

func (s *socket) write(frame *larkws.Frame) error {
	data, err := frame.Marshal()
	if err != nil {
		return err
	}
	s.writing.Lock()
	defer s.writing.Unlock()
	if err := s.conn.SetWriteDeadline(time.Now().Add(writeTimeout)); err != nil {
		return err
	}
	return s.conn.WriteMessage(websocket.BinaryMessage, data)
}

// acknowledge echoes a frame with its outcome. After a failure, or no echo, Feishu delivers the event again.
func (s *socket) acknowledge(frame *larkws.Frame, answer eventAnswer, outcome error) error {
	response := larkws.NewResponseByCode(http.StatusOK)
	if outcome != nil {
		response.StatusCode = http.StatusInternalServerError
	} else if answer.Toast != nil {
		response.Data = []byte(jsonText(answer))
	}
	frame.Payload = []byte(jsonText(response))
	return s.write(frame)
}

// assemble collects the pieces of a large event, and returns it with the last one.
func (s *socket) assemble(frame *larkws.Frame) (payload []byte, whole bool) {
	headers := larkws.Headers(frame.Headers)
	id, count, index := headers.GetString(larkws.HeaderMessageID), headers.GetInt(larkws.HeaderSum), headers.GetInt(larkws.HeaderSeq)
	if count <= 1 {
		return frame.Payload, true
	}
	if count > maxPieces || index < 0 || index >= count {
		return nil, false
	}
	if len(s.unfinished[id]) != count {
		if len(s.unfinished) >= maxUnfinished {
			clear(s.unfinished)
		}
		s.unfinished[id] = make([][]byte, count)
	}
	pieces := s.unfinished[id]
	pieces[index] = frame.Payload
	for _, piece := range pieces {
		if piece == nil {
			return nil, false
		}
	}
	delete(s.unfinished, id)
	return bytes.Join(pieces, nil), true
}
