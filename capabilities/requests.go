package capabilities

import (
	"context"
	"errors"
	"fmt"
	"log/slog"

	"skillgate/agent"
	"skillgate/internal/confine/links"
)

type requestsKey struct{}

// requests follows one fetch from host to host.
type requests struct {
	call    judgedCall
	auditor agent.Auditor
	// lastHost is empty until the first request.
	lastHost string
}

// MayRequest is what a tool that Fetches asks before each request, with the context of its call. It puts
// the host in the audit trail. An address that the model made up may hold data, so a redirect
// does not carry that on to a site that nobody has allowed.
func MayRequest(ctx context.Context, address string) error {
	r, _ := ctx.Value(requestsKey{}).(*requests)
	to := links.Parse(address)
	if r == nil || to.Host() == r.lastHost {
		return nil
	}
	if c := r.call; c.Kept && c.guarded {
		return errors.New("the copy of that page has just been dropped: call again")
	} else if c.guarded && c.exact == links.Unknown && !to.SameSite(c.fetched) {
		if standing, err := c.known.standing(ctx, to); err != nil || standing == links.Unknown {
			return fmt.Errorf("it redirects to another site, so fetch that address itself if you need it: %s", address)
		}
	}
	r.lastHost = to.Host()
	if err := r.auditor.Audit(ctx, r.call.caller, agent.ActionConnect, clip(to.Host()), ""); err != nil {
		slog.Error("a request could not be audited", "session", r.call.caller.Session, "error", err)
		return errors.New("the request could not be recorded: try again")
	}
	return nil
}
