package mcp

import (
	"context"
	"encoding/json"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/testkit/fake/fakemcp"
)

func TestProgressKeepsACallAliveButNotPastItsCallersDeadline(t *testing.T) {
	t.Parallel()
	const timeout = 4 * time.Second
	server := fakemcp.Start(t, fakemcp.Options{})
	sdk.AddTool(server.Server, &sdk.Tool{Name: "work"}, func(ctx context.Context, request *sdk.CallToolRequest, _ struct{}) (*sdk.CallToolResult, any, error) {
		for start := time.Now(); time.Since(start) < timeout+time.Second; time.Sleep(timeout / 20) {
			if err := request.Session.NotifyProgress(ctx, &sdk.ProgressNotificationParams{ProgressToken: request.Params.GetProgressToken()}); err != nil {
				return nil, nil, err
			}
		}
		return fakemcp.Text("finished"), nil, nil
	})
	s := attach(t, serverSettings{Name: "s", URL: server.URL, Timeout: timeout})
	assert.Equal(t, "finished", call(t, s, "s_work", `{}`).Text)

	ctx, cancel := context.WithTimeout(t.Context(), short)
	defer cancel()
	_, err := toolsOf(t, s)["s_work"].Run(ctx, agent.Caller{}, json.RawMessage(`{}`))
	require.ErrorContains(t, err, "the call was stopped")
}
