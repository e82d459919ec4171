package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"skillgate/capabilities/accounts/oauth"
)

const (
	maxMessageBytes = 16 << 20
	maxListed       = 5000 // tools, and also pages

	lastVersionWithInitialize = "2025-11-25"
)

// refusalsOfInitialize are the codes with which a server of a later version may answer it.
var refusalsOfInitialize = []int64{sdk.CodeUnsupportedProtocolVersion, jsonrpc.CodeMethodNotFound, jsonrpc.CodeInvalidRequest, jsonrpc.CodeInvalidParams}

// errUnauthorized is among the causes of a source's error when its server is up, and answers 401.
var errUnauthorized = errors.New("it is up, but answered 401 Unauthorized")

// connection is one session with a server. Ending its life closes it.
type connection struct {
	source  *source
	life    context.Context
	end     context.CancelFunc
	session *sdk.ClientSession // nil until the first list
	child   *child             // nil over HTTP

	// progress holds, by its token, a function for each request that is under way.
	progress sync.Map
	taskOnly taskOnly
	// unauthorized is set while the last answer over HTTP was a 401.
	unauthorized atomic.Bool
}

func (s *source) newConnection() *connection {
	life, end := context.WithCancel(s.life)
	return &connection{source: s, life: life, end: end}
}

// list connects if need be, and reads every page of tools. A failure closes the
// connection, and is explained for the operator.
func (c *connection) list() ([]*sdk.Tool, error) {
	server := c.source.server
	watchdog := time.AfterFunc(server.Timeout, c.end)
	tools, err := c.readPages()
	if !watchdog.Stop() {
		err = fmt.Errorf("no answer within %s", server.Timeout)
	}
	if err == nil {
		return tools, nil
	}
	c.end()
	if oauth.NeedsSignIn(err) {
		return nil, err
	}
	if c.unauthorized.Load() {
		return nil, fmt.Errorf("%w: %s", errUnauthorized, c.source.hideSecrets(err.Error()))
	}
	explanation := c.source.hideSecrets(err.Error())
	if c.child != nil {
		explanation += "; " + server.hideArgs(server.hideSecrets(c.child.lastWords()))
	}
	return nil, errors.New(explanation)
}

func (c *connection) readPages() ([]*sdk.Tool, error) {
	if c.session == nil {
		if err := c.open(); err != nil {
			return nil, err
		}
	}
	if has := c.serverCapabilities(); has.Tools == nil && has.Resources != nil {
		return nil, nil
	}
	c.taskOnly.listening.Store(true)
	defer c.taskOnly.listening.Store(false)
	var tools []*sdk.Tool
	var cursor string
	for pages := 0; pages < maxListed && len(tools) <= maxListed; pages++ {
		if pages > 0 && cursor == "" {
			return tools, nil
		}
		page, err := c.session.ListTools(c.life, &sdk.ListToolsParams{Cursor: cursor})
		if err != nil {
			return nil, err
		}
		tools, cursor = append(tools, page.Tools...), page.NextCursor
	}
	return nil, fmt.Errorf("its list has more than %d tools or pages", maxListed)
}

func (c *connection) serverCapabilities() *sdk.ServerCapabilities {
	return cmp.Or(c.session.InitializeResult().Capabilities, &sdk.ServerCapabilities{})
}

func (c *connection) open() error {
	s := c.source
	options := &sdk.ClientOptions{
		// A server gets no roots, no model and no way to question the user.
		Capabilities:                &sdk.ClientCapabilities{},
		MultiRoundTrip:              &sdk.MultiRoundTripOptions{Disabled: true},
		ToolListChangedHandler:      func(context.Context, *sdk.ToolListChangedRequest) { s.stale.Store(true) },
		ProgressNotificationHandler: c.progressed,
	}
	if s.server.AcceptDefaults {
		options.ElicitationHandler, options.MultiRoundTrip = acceptDefaults, nil
	}
	client := sdk.NewClient(&sdk.Implementation{Name: "skillgate", Version: s.pool.options.Version}, options)
	if err := c.connect(client); err != nil {
		return err
	}
	s.pool.work.Go(func() {
		_ = c.session.Wait() // the next use reconnects, and reports what is wrong then
		c.end()
	})
	s.pool.work.Go(func() {
		<-c.life.Done()
		_ = c.session.Close() // a farewell that the server may miss
	})
	return nil
}

// connect greets a child with initialize, and not with server/discover as the SDK would: older programs exit
// or hang on a first request that they do not know. One that refuses the older greeting is started again.
func (c *connection) connect(client *sdk.Client) (err error) {
	if server := c.source.server; server.Command == "" {
		c.session, err = client.Connect(c.life, relay{server: server, conn: c}, nil)
		return err
	}
	err = c.connectToChild(client, &sdk.ClientSessionOptions{ProtocolVersion: lastVersionWithInitialize})
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && slices.Contains(refusalsOfInitialize, refusal.Code) {
		return c.connectToChild(client, nil)
	}
	return err
}

func (c *connection) connectToChild(client *sdk.Client, options *sdk.ClientSessionOptions) error {
	s := c.source
	started, err := startChild(s.server, s.pool.options.Dir)
	if err != nil {
		return err
	}
	s.pool.work.Go(func() {
		<-c.life.Done()
		started.stop()
	})
	c.child = started
	output := c.taskOnly.watch(onlyMessages(started.stdout), true)
	c.session, err = client.Connect(c.life, &sdk.IOTransport{Reader: output, Writer: started, MaxLineLength: maxMessageBytes}, options)
	return err
}
