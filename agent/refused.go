package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"
)

// errShrink says that no part is refused in itself: the request is too long.
var errShrink = errors.New("a shorter conversation is accepted")

// Refused is a request that a provider has refused, with the means to try others in its place.
type Refused struct {
	Failure *ModelError
	// Suspects are what the request could go without, in groups of one kind. What would be missed least comes first.
	Suspects [][]Part
	// Barest is the smallest possible request: only the start of the user's message. Without builds the request less some parts.
	Barest  Request
	Without func([]Part) Request
	// Shortened lists what a short conversation around one part leaves out. It is nil if the request cannot shrink.
	Shortened func(around Part) []Part
	// BlamedBefore reports whether an earlier turn left a part out.
	BlamedBefore func(Part) bool
	// Ask makes a model call within the budget, and Spend counts a reply that is not used.
	Ask   func(context.Context, Request) (Reply, error)
	Spend func(context.Context, Usage) error
}

// Finding is what a search has learnt of a refused request.
type Finding struct {
	// Reply answers the request without the Culprits. It is nil if nothing helped.
	Reply    *Reply
	Culprits []Part
	// Believed is set if later turns should leave the culprits out too. With MayPass they do so only for a short while.
	Believed, MayPass bool
	// OnlyTooLong is set if the culprits are accepted in a short conversation.
	OnlyTooLong bool
}

// askWithoutRefusedParts returns the answer to a failed request, less the parts
// that it fails with, and remembers these. It returns the failure if nothing
// helps, and errShrink if mayShrink is set and only the size is at fault.
func (r *run) askWithoutRefusedParts(ctx context.Context, offer Offer, failure *ModelError, mayShrink bool) (Reply, error) {
	if r.agent.FindRefused == nil {
		return Reply{}, failure
	}
	refused := Refused{
		Failure: failure, Suspects: r.suspects(offer), Barest: r.barestRequest(), BlamedBefore: r.leftOutBefore, Spend: r.spend,
		Without: func(leftOut []Part) Request { return r.request(offer, slices.Concat(r.recovery.leftOut, leftOut)) },
		Ask: func(ctx context.Context, request Request) (Reply, error) {
			return r.ask(ctx, r.agent.Model, request, nil)
		},
	}
	if mayShrink {
		refused.Shortened = func(around Part) []Part { return r.shortened(around, slices.Concat(refused.Suspects...)) }
	}
	found, err := r.agent.FindRefused(ctx, refused)
	switch {
	case found.Reply == nil:
		return Reply{}, cmp.Or(err, error(failure))
	case found.OnlyTooLong:
		err = errShrink
	case errors.As(err, new(*ModelError)) || errors.As(err, new(*BudgetError)):
		found.Believed, err = false, nil // the search was cut short, but its reply is good
	}
	if err == nil {
		r.recovery.leftOut = append(r.recovery.leftOut, found.Culprits...)
		err = r.remember(ctx, found.until(), failure.Error(), found.Culprits...)
	}
	if err != nil {
		return Reply{}, cmp.Or(r.spend(ctx, found.Reply.Usage), err)
	}
	return *found.Reply, nil
}

func (f Finding) until() time.Time {
	switch {
	case !f.Believed || len(f.Culprits) == 0:
		return time.Time{}
	case f.MayPass:
		return time.Now().Add(transientRefusalLasts)
	}
	return time.Now().Add(refusalLasts)
}

// shortened returns the suspects that make the conversation long. The turns that
// hold the part around or a picture stay: pictures have limits of their own.
func (r *run) shortened(around Part, suspects []Part) []Part {
	staying, turn := parts{around}, Part{}
	for _, message := range r.history.Earlier {
		if message.Role == RoleUser {
			turn = messagePart(PartTurn, message)
		}
		if message.ID == around.Message || hasPictures(message) {
			staying = append(staying, turn)
		}
	}
	return slices.DeleteFunc(suspects, func(part Part) bool {
		isLong := slices.ContainsFunc(r.history.Current, func(m Message) bool { return m.ID == part.Message && len(m.Text) > messageStartBytes })
		return staying.has(part) || part.Kind != PartTurn && part.Kind != PartMessageEnd && (part.Kind != PartResult || !isLong)
	})
}

// suspects lists what the request could go without, in groups of one kind. What
// would be missed least comes first, among the groups and within each.
func (r *run) suspects(offer Offer) [][]Part {
	var pictures, schemas, tools, results, turns, notes, documents, prompt, ends parts
	earlier := r.shown(r.history.Earlier[r.recovery.unsent:], r.recovery.leftOut)
	messages := slices.Concat(earlier, r.shown(r.history.Current, r.recovery.leftOut))
	if r.recovery.leftOut.fromSummary(r.history.Summary) != "" {
		turns = append(turns, textPart(PartSummary, r.history.Summary))
	}
	for i, message := range messages {
		if hasPictures(message) && r.turn.LoadImage != nil {
			pictures = append(pictures, messagePart(PartPictures, message))
		}
		if message.Role == RoleUser && i < len(earlier) {
			turns = append(turns, messagePart(PartTurn, message))
		} else if message.Role == RoleUser && len(message.Text) > messageStartBytes {
			ends = append(ends, messagePart(PartMessageEnd, message))
		}
	}
	slices.SortStableFunc(messages, func(a, b Message) int { return cmp.Compare(len(b.Text), len(a.Text)) })
	for _, message := range messages {
		if message.Role == RoleTool {
			results = append(results, messagePart(PartResult, message))
		}
	}
	for _, tool := range lastOpenedFirst(r.recovery.leftOut.fromOffer(offer)) {
		schemas, tools = append(schemas, toolPart(PartSchema, tool)), append(tools, toolPart(PartTool, tool))
	}
	for _, note := range slices.Backward(offer.Notes) {
		notes = append(notes, textPart(PartNote, note.Line))
	}
	for _, skill := range slices.Backward(offer.Skills) {
		documents = append(documents, skillPart(PartSkill, skill))
	}
	if offer.Prompt != "" {
		prompt = parts{textPart(PartPrompt, offer.Prompt)}
	}

	var groups [][]Part
	for _, group := range []parts{pictures, schemas, tools, results, turns, notes, documents, prompt, ends} {
		if group = slices.DeleteFunc(group, r.recovery.leftOut.has); len(group) > 0 {
			groups = append(groups, group)
		}
	}
	return groups
}

// lastOpenedFirst returns an offer's tools, with those that are always open at the end.
func lastOpenedFirst(offer Offer) []ToolSpec {
	opener := func(tool ToolSpec) int {
		return slices.IndexFunc(offer.Skills, func(skill ActiveSkill) bool { return slices.Contains(skill.Tools, tool.Name) })
	}
	return slices.SortedStableFunc(slices.Values(offer.Tools), func(a, b ToolSpec) int { return cmp.Compare(opener(b), opener(a)) })
}
