package feishu

import (
	"cmp"
	"net/http"
	"time"

	larkcore "github.com/larksuite/oapi-sdk-go/v3/core"

	"skillgate/agent"
	"skillgate/internal/pace"
	"skillgate/internal/platforms/feishuapi"
)

const (
	maxTries = 5
	// maxRateWait is the longest pause that a rate limit may ask for before the call fails instead.
	maxRateWait = 30 * time.Second
	firstPause  = 100 * time.Millisecond
)

// client makes the requests of one tool call, with its caller's rights.
type client struct {
	workspace *workspaceTools
	caller    agent.Caller
	zone      *time.Location
	signed    feishuapi.Sender
	// config is what the SDK's services take. Their errors are already worded for the model.
	config *larkcore.Config
}

func (w *workspaceTools) clientFor(caller agent.Caller) *client {
	c := &client{workspace: w, caller: caller, zone: cmp.Or(caller.Zone, w.options.Zone), signed: w.api.With(w.api.TenantToken)}
	if w.asPerson() {
		c.signed = w.api.With(c.personToken)
	}
	c.config = w.api.Config(c.send)
	return c
}

// send keeps to the endpoint's rate. It tries again after a rate limit, and after a
// failure that leaves the outcome open only if the request can do no harm twice.
func (c *client) send(request *http.Request) (*http.Response, error) {
	ctx, endpoint := request.Context(), endpointOf(request)
	unsure := false // whether any try may have been carried out, whatever a later one is told
	for try := 1; ; try++ {
		now := time.Now()
		wait := c.workspace.pacer.reserve(endpoint, now)
		if !pace.Sleep(ctx, wait) {
			return nil, ctx.Err()
		}
		response, err := c.signed(request)
		c.workspace.pacer.answered(endpoint, now.Add(wait), time.Now())
		if err == nil || ctx.Err() != nil {
			return response, err
		}
		unsure = unsure || outcomeUnknown(err)
		pause := feishuapi.RetryAfter(err)
		if pause == 0 && outcomeUnknown(err) && endpoint.repeatable {
			pause = firstPause << (try - 1)
		}
		if pause == 0 || pause > maxRateWait || try == maxTries {
			return nil, c.explain(err, endpoint, unsure)
		}
		if !pace.Sleep(ctx, pause) {
			return nil, ctx.Err()
		}
	}
}
