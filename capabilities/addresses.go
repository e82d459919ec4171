package capabilities

import (
	"context"
	"log/slog"
	"slices"
	"sync"

	"skillgate/agent"
	"skillgate/internal/confine/links"
)

// addresses judges web addresses for one caller.
type addresses struct {
	book   links.Book
	person string
	// hosts are those that the operator trusts.
	hosts []string
	// operators lists the addresses in what the operator wrote.
	operators func() []links.Address
}

func (g *Gate) addresses(ctx context.Context, v view) addresses {
	a := addresses{book: links.Book{Store: g.store, Session: v.caller.ChatSession()}, person: v.caller.Speaker.ID, hosts: slices.Clip(v.trustedHosts)}
	for _, skill := range v.active {
		a.hosts = append(a.hosts, skill.Hosts...)
	}
	a.operators = sync.OnceValue(func() []links.Address { return v.operatorsAddresses(ctx) })
	return a
}

// operatorsAddresses reads the instructions, the skills, and what the open groups say of their tools.
func (v view) operatorsAddresses(ctx context.Context) []links.Address {
	texts := []string{v.caller.Instructions}
	openings := v.openings(ctx, v.open())
	for _, skill := range v.documented(openings) {
		texts = append(texts, skill.Document)
	}
	for _, skill := range v.usable(v.session.Skills) {
		texts = append(texts, skill.Summary)
	}
	for _, o := range openings {
		for _, tool := range o.tools {
			texts = append(texts, tool.Description)
		}
	}
	return links.In(texts...)
}

// exact returns the most trusted standing among an address's forms. It ignores the list of trusted hosts.
func (a addresses) exact(ctx context.Context, forms ...links.Address) (best links.Standing, err error) {
	for _, form := range forms {
		standing, err := a.book.Standing(ctx, a.person, form)
		if err != nil || standing == links.Named {
			return standing, err
		}
		best = max(best, standing)
	}
	if slices.ContainsFunc(forms, func(form links.Address) bool { return form.Among(a.operators()) }) {
		return links.Named, nil
	}
	return best, nil
}

// standing also counts an address on a trusted host as named.
func (a addresses) standing(ctx context.Context, forms ...links.Address) (links.Standing, error) {
	if forms[0].HostIn(a.hosts) {
		return links.Named, nil
	}
	return a.exact(ctx, forms...)
}

// unknown returns the mentions that are no known address.
func (a addresses) unknown(ctx context.Context, mentions []links.Mention) (unknown []links.Mention, err error) {
	for _, mention := range mentions {
		standing, err := a.standing(ctx, mention.Whole()...)
		if err != nil {
			return mentions, err
		}
		if standing == links.Unknown {
			unknown = append(unknown, mention)
		}
	}
	return unknown, nil
}

// VetLinks prepares Markdown that the model wrote for the chat. After outside text, an unknown
// address is shown in full, and previewable is false: a preview would request it.
func (g *Gate) VetLinks(ctx context.Context, caller agent.Caller, source string) (vetted string, previewable bool) {
	if !caller.Outside {
		return source, true
	}
	unknown := links.Shown(source)
	if len(unknown) == 0 {
		return source, true
	}
	v, err := g.view(ctx, caller)
	if err == nil {
		known := g.addresses(ctx, v)
		if unknown, err = known.unknown(ctx, unknown); err == nil {
			err = known.book.AddInvented(ctx, unknown)
		}
	}
	if err != nil {
		slog.Warn("the known addresses cannot be reached, so a message shows its links in full", "session", caller.Session, "error", err)
	}
	return links.Reveal(source, unknown), len(unknown) == 0
}
