package capabilities

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/links"
)

// maxFollowedLinks is how many links from outside text a turn follows without asking.
const maxFollowedLinks = 30

// judgedCall is a call with its effect and what is known of the addresses in it.
type judgedCall struct {
	Effect
	caller    agent.Caller
	arguments json.RawMessage
	known     addresses
	// guarded is set if the model has read outside text and the access rule has not switched off asking for this tool.
	guarded bool
	// unknown are the addresses in the arguments that nobody named, and linked is set if one is a link from outside text.
	unknown []links.Mention
	linked  bool
	// fetched is the address that the call requests, and exact its standing apart from trusted hosts.
	fetched links.Address
	exact   links.Standing
	// confirmation is set for an Effect with Confirm.
	confirmation *agent.Consent
}

func (g *Gate) judgeEffect(ctx context.Context, v view, owner *group, tool Tool, effect Effect, arguments json.RawMessage) (c judgedCall, err error) {
	c = judgedCall{Effect: effect, caller: v.caller, arguments: arguments, known: g.addresses(ctx, v)}
	c.guarded = v.caller.Outside && !v.caller.Operator && owner.access.confirms(tool)
	if c.Kind == Fetches {
		c.fetched = links.Parse(c.Address)
		if _, fragment, _ := strings.Cut(c.Address, "#"); fragment == "" || !c.ShowsFragment { // no fragment is ever known
			c.exact, err = c.known.exact(ctx, c.fetched)
		}
		if c.Kept || c.fetched.HostIn(c.known.hosts) {
			return c, err
		}
		if c.linked = c.exact == links.Linked; c.exact == links.Unknown {
			c.unknown = []links.Mention{links.One(c.Address)}
		}
		return c, err
	}
	if v.caller.Operator { // the operator wrote the arguments
		return c, nil
	}
	for _, mention := range links.Passed(arguments, c.Kind == LooksUp) {
		standing, err := c.known.standing(ctx, mention.Whole()...)
		if err != nil {
			return c, err
		}
		if c.linked = c.linked || standing == links.Linked && c.Kind == LooksUp; standing == links.Unknown {
			c.unknown = append(c.unknown, mention)
		}
	}
	return c, nil
}

// consent gives every reason why a call must wait for its speaker, or is nil.
func (c judgedCall) consent(owner *group) (first *agent.Consent) {
	next := &first
	if c.confirmation != nil && !c.caller.Operator {
		first = c.confirmation
		next = &first.Also
	}
	if !c.guarded {
		return first
	}
	need := func(reason agent.ConsentReason, hosts ...string) {
		*next = &agent.Consent{Reason: reason, Hosts: hosts, Service: owner.Name}
		next = &(*next).Also
	}
	if first == nil && (c.Kind == ActsElsewhere || len(owner.access.Confirm) > 0 && c.Kind != Fetches) {
		need(agent.ActsElsewhere)
	}
	if owner.UsesPersonsAccount && !c.caller.OneToOne {
		need(agent.OwnAccount)
	}
	if c.Undoable != nil && !c.Undoable() {
		need(agent.NoUndo)
	}
	if len(c.unknown) > 0 && (c.Kind == Fetches || c.Kind == LooksUp) {
		need(agent.UnknownAddress, links.Hosts(c.unknown)...)
	}
	if c.linked && c.caller.FollowedLinks >= maxFollowedLinks {
		if c.Kind == Fetches {
			need(agent.ManyLinks, c.fetched.Host())
		} else {
			need(agent.ManyLinks)
		}
	}
	return first
}

// begin records the addresses of a call that is about to run, and returns the context to run it in.
func (c judgedCall) begin(ctx context.Context, auditor agent.Auditor) (context.Context, error) {
	if c.confirmation != nil {
		ctx = context.WithValue(ctx, confirmedKey{}, c.confirmation.Digest)
	}
	if c.Kind != Fetches {
		return ctx, c.known.book.AddInvented(ctx, c.unknown)
	}
	ctx = context.WithValue(ctx, requestsKey{}, &requests{call: c, auditor: auditor})
	if c.Kept {
		return ctx, nil
	}
	if c.linked || !c.caller.Outside && c.exact == links.Unknown {
		return ctx, c.known.book.AddFetched(ctx, c.fetched)
	}
	return ctx, c.known.book.AddInvented(ctx, c.unknown)
}

// learn records the links in a result that came from outside, so that they may be followed without asking. It reports whether the
// result is outside text.
func (c judgedCall) learn(ctx context.Context, result json.RawMessage) (outside bool) {
	outside = c.Yields == OutsideText || c.Yields == OutsideLinks
	if c.Yields != OutsideLinks && c.Yields != OperatorText || !agent.Succeeded(result) {
		return outside
	}
	_, texts := links.Strings(result)
	found := slices.DeleteFunc(links.In(texts...), c.echoed())
	if len(found) > 0 && (c.Authentic == nil || c.Authentic()) {
		if err := c.known.book.AddLinked(ctx, found); err != nil && ctx.Err() == nil {
			slog.Warn("the links of a result were not recorded, so following them will ask", "session", c.caller.Session, "error", err)
		}
	}
	return outside
}

// echoed returns a test for the links that only repeat what the model wrote in the call.
func (c judgedCall) echoed() func(links.Address) bool {
	keys, written := links.Strings(c.arguments)
	echo := links.EchoOf(written, keys)
	return func(link links.Address) bool {
		switch c.Kind {
		case Fetches: // the model chose nothing in a known address, and its site has seen the rest
			return c.exact == links.Unknown && (link.Same(c.fetched) || !link.SameSite(c.fetched) && (echo.Builds(link) || echo.Names(link)))
		case Searches, InChat:
			return echo.Builds(link)
		}
		return echo.Builds(link) || echo.Names(link)
	}
}
