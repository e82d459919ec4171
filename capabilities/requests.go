package capabilities

import (
	"context"
	"errors"
	"fmt"

	"skillgate/agent"
	"skillgate/internal/confine/links"
)

var errCopyDropped = errors.New("the copy of that page has just been dropped: call again")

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
		return errCopyDropped
	} else if c.guarded && c.exact == links.Unknown && !to.SameSite(c.fetched) {
		if standing, err := c.known.standing(ctx, to); err != nil || standing == links.Unknown {
			return fmt.Errorf("it redirects to another site, so fetch that address itself if you need it: %s", address)
		}
	}
	r.lastHost = to.Host()
	return r.audit(ctx, to)
}

// MayLoad is what a tool that Fetches asks before it lets a page reach a host. The page chooses all else in its
// requests, and knows only its own address. So if the model made that up, it reaches only its site and trusted hosts.
func MayLoad(ctx context.Context, origin string) error {
	r, _ := ctx.Value(requestsKey{}).(*requests)
	if r == nil {
		return nil
	}
	to := links.Parse(origin)
	if c := r.call; c.Kept && c.guarded {
		return errCopyDropped
	} else if c.guarded && c.exact == links.Unknown && !to.SameSite(c.fetched) && !to.HostIn(c.known.hosts) {
		return errors.New("a page whose address nobody has named reaches only its own site")
	}
	return r.audit(ctx, to)
}

// MaySubmit reports whether a fetched page may post data by itself, as one that confirms an order
// might. After outside text, only a page that the speaker or the operator named may.
func MaySubmit(ctx context.Context) bool {
	r, _ := ctx.Value(requestsKey{}).(*requests)
	return r == nil || !r.call.guarded || r.call.exact == links.Named
}

func (r *requests) audit(ctx context.Context, to links.Address) error {
	err := r.auditor.Audit(ctx, r.call.caller, agent.ActionConnect, clip(to.Host()), agent.Wording{})
	return Unavailable("record the request", err, "session", r.call.caller.Session)
}
