package mcp

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"skillgate/agent"
	"skillgate/internal/remote"
	"skillgate/internal/text/plaintext"
)

const (
	maxProgress = 120 // characters
	// codeResourceNotFound is what servers before the protocol's 2026 version answer for an unknown URI.
	codeResourceNotFound = -32002
)

// sendFunc makes one request. meta asks for reports of its progress.
type sendFunc func(ctx context.Context, conn *connection, meta sdk.Meta) error

// request sends a second time only if the server turned the first away unread. Its error is for the model.
func (s *source) request(ctx context.Context, caller agent.Caller, send sendFunc) error {
	s.calls.Add(1)
	defer s.calls.Add(-1)
	for first := true; ; first = false {
		conn, err := s.connection(ctx)
		var turnedAway atomic.Bool
		if err == nil {
			err = conn.whileAlive(context.WithValue(ctx, turnedAwayKey{}, &turnedAway), send)
		}
		switch needed := s.signInAfter(err, caller); {
		case needed != nil:
			return errors.New("the call was not made: " + needed.Invite(ctx))
		case err == nil || conn == nil:
			return err
		case ctx.Err() != nil:
			return errors.New("the call was stopped; it may have taken effect")
		case first && turnedAway.Load():
			conn.end()
		default:
			s.stale.Store(true) // the next use finds out whether the server still answers
			return s.callError(err)
		}
	}
}

// whileAlive waits for a request until the server has been silent about it for its timeout.
func (c *connection) whileAlive(ctx context.Context, send sendFunc) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(c.life, func() { cancel(nil) })()
	timeout := c.source.server.Timeout
	silence := time.AfterFunc(timeout, func() { cancel(context.DeadlineExceeded) })
	defer silence.Stop()

	token := rand.Text()
	c.progress.Store(token, func(report *sdk.ProgressNotificationParams) {
		silence.Reset(timeout)
		agent.ReportProgress(ctx, progressText(report, c.source.resultMask()))
	})
	defer c.progress.Delete(token)
	err := send(ctx, c, sdk.Meta{"progressToken": token})
	if err != nil && errors.Is(context.Cause(ctx), context.DeadlineExceeded) {
		return context.DeadlineExceeded
	}
	return err
}

func (c *connection) progressed(_ context.Context, request *sdk.ProgressNotificationClientRequest) {
	if request.Params == nil {
		return
	}
	token, _ := request.Params.ProgressToken.(string)
	if listener, ok := c.progress.Load(token); ok {
		listener.(func(*sdk.ProgressNotificationParams))(request.Params)
	}
}

func progressText(report *sdk.ProgressNotificationParams, hide func(string) string) string {
	text := plaintext.Fit(hide(report.Message), maxProgress)
	if report.Total > 0 {
		text = fmt.Sprintf("%.0f%% %s", 100*min(max(report.Progress/report.Total, 0), 1), text)
	} else if text == "" {
		text = fmt.Sprintf("%g", report.Progress)
	}
	return strings.TrimSpace(text)
}

func (s *source) callError(err error) error {
	reason := "failed: " + plaintext.Fit(s.hideSecrets(err.Error()), remote.MaxError)
	var refusal *jsonrpc.Error
	switch {
	case errors.As(err, &refusal) && (refusal.Code == jsonrpc.CodeInvalidParams || refusal.Code == codeResourceNotFound):
		return fmt.Errorf("the MCP server %s %s", s.server.Name, reason)
	case errors.Is(err, context.DeadlineExceeded):
		reason = fmt.Sprintf("did not answer within %s", s.server.Timeout)
	case errors.Is(err, context.Canceled):
		reason = "went away"
	}
	return fmt.Errorf("the MCP server %s %s; the call may have taken effect, so check before repeating it", s.server.Name, reason)
}

// acceptDefaults answers a server's form with nothing, and the SDK fills in its defaults.
// A form that requires an answer is declined.
func acceptDefaults(_ context.Context, request *sdk.ElicitRequest) (*sdk.ElicitResult, error) {
	form, _ := request.Params.RequestedSchema.(object)
	if len(children(form["properties"])) == 0 || len(children(form["required"])) > 0 {
		return &sdk.ElicitResult{Action: "decline"}, nil
	}
	return &sdk.ElicitResult{Action: "accept", Content: object{}}, nil
}
