package agent

import (
	"context"
	"slices"
)

// Consent says why the person who asked must allow a call before it runs.
type Consent struct {
	Reason ConsentReason `json:"reason"`
	// Hosts are the true hosts, in ASCII, that the call would reach.
	Hosts []string `json:"hosts,omitempty"`
	// Service is the tool's group or server, which tells the person where the call acts.
	Service string `json:"service,omitempty"`
	// EachTime asks for every such call: it cannot be allowed for a job, or always.
	EachTime bool `json:"each_time,omitempty"`
	// Shows, if set, is Markdown that the card has in place of the call's arguments. Digest identifies
	// all that it stands for. A press covers the call only while that stays the same.
	Shows  string `json:"-"`
	Digest string `json:"digest,omitempty"`
	// Also is a further reason of the same call. What is allowed for one reason does not waive another.
	Also *Consent `json:"also,omitempty"`
}

// ConsentReason is why a call asks. Its values are stored.
type ConsentReason string

// The reasons to ask.
const (
	// UnknownAddress is an address that no person named.
	UnknownAddress ConsentReason = "unknown_address"
	// ManyLinks is a turn that follows so many links from outside text that the choice among them could carry data.
	ManyLinks ConsentReason = "many_links"
	// ActsElsewhere is a change outside the chat.
	ActsElsewhere ConsentReason = "acts_elsewhere"
	// OwnAccount is a use of the speaker's own account in a group, which will read the answer.
	OwnAccount ConsentReason = "own_account"
	// NoUndo is a change to files that the trash cannot hold, or in a folder that chats share.
	NoUndo ConsentReason = "no_undo"
)

// Question is a call that waits for a press: an admin's, the speaker's, or both.
type Question struct {
	Call       ToolCall
	NeedsAdmin bool
	Consent    *Consent
}

// Scope is how far a speaker's consent reaches. Its values are stored.
type Scope string

// The scopes of a consent.
const (
	Once   Scope = ""
	ForJob Scope = "job"    // the rest of the turn
	Always Scope = "always" // the speaker's turns in that chat
)

// Allowance lets calls run that would otherwise ask the speaker for this reason.
type Allowance struct {
	Reason ConsentReason `json:"reason"`
	// Subject is a host for UnknownAddress, and otherwise a tool. Empty is every tool.
	Subject string `json:"subject"`
}

// Allowances returns what consent to a call of this tool allows besides the call, and for how long.
func (c Consent) Allowances(tool string, scope Scope) ([]Allowance, Scope) {
	allowances, lasting := c.ownAllowances(tool, scope)
	if c.Also != nil && lasting != Once {
		further, _ := c.Also.Allowances(tool, lasting)
		allowances = append(allowances, further...)
	}
	return allowances, lasting
}

// ownAllowances is Allowances for the first reason only.
func (c Consent) ownAllowances(tool string, scope Scope) ([]Allowance, Scope) {
	switch {
	case c.EachTime:
		return nil, Once
	case c.Reason == ManyLinks && scope != Always: // it is asked once for the job
		return []Allowance{{Reason: ManyLinks}}, ForJob
	case scope == Once:
		return nil, Once
	case c.Reason != UnknownAddress:
		return []Allowance{{c.Reason, tool}}, scope
	}
	var hosts []Allowance
	for _, host := range c.Hosts {
		hosts = append(hosts, Allowance{UnknownAddress, host})
	}
	return hosts, scope
}

// without returns the reasons that the given allowances do not cover, or nil.
func (c *Consent) without(given []Allowance, tool string) *Consent {
	if c == nil {
		return nil
	}
	rest := *c
	if rest.Also = c.Also.without(given, tool); c.coveredBy(given, tool) {
		return rest.Also
	}
	return &rest
}

func (c Consent) coveredBy(given []Allowance, tool string) bool {
	needed, _ := c.ownAllowances(tool, Always)
	return len(needed) > 0 && !slices.ContainsFunc(needed, func(one Allowance) bool {
		return !slices.Contains(given, one) && !slices.Contains(given, Allowance{Reason: one.Reason})
	})
}

// What the model is told of a call that was not allowed.
const (
	deniedByAdmin   = "not run: an admin denied this call; do not try it another way"
	deniedBySpeaker = "not run: the user denied this call; do not try it another way"
	noAdminAnswered = "not run: no admin approved this call in time; do not try again, but say what is left undone"
	nobodyAnswered  = "not run: the user did not allow this call in time; do not try again, but say what is left undone"
	changedSince    = "not run: something has changed since the user was shown this call, such as a file; make it again to ask anew"
	rulesChanged    = "not run: this call now needs a permission that was not asked for; make it again to ask"
)

// clearance says whether a call is refused, must be asked about, or, with neither field set, may run.
type clearance struct {
	refusal  string
	question *Question
	// approved is set when this very call was allowed.
	approved bool
}

// clear decides on an admitted call from the answers that the turn has had and from what the speaker has allowed for longer.
func (r *run) clear(ctx context.Context, call ToolCall, admission Admission) (clearance, error) {
	// Read even if no press is needed now: a denial outlasts a change of the rules.
	verdicts, err := r.turn.Journal.Verdicts(ctx)
	if err != nil {
		return clearance{}, err
	}
	needs := Question{Call: call, NeedsAdmin: admission.NeedsApproval, Consent: admission.Consent}
	if needs.Consent != nil {
		given, err := r.turn.Journal.Allowances(ctx)
		if err != nil {
			return clearance{}, err
		}
		needs.Consent = needs.Consent.without(given, call.Name)
	}
	if i := slices.IndexFunc(verdicts, func(v Verdict) bool { return v.CallID == call.ID }); i >= 0 {
		return verdicts[i].clearance(needs), nil
	}
	if !needs.NeedsAdmin && needs.Consent == nil {
		return clearance{}, nil
	}
	// Someone who has let one card of this turn expire is taken to be away, and is sent no further card.
	for _, verdict := range verdicts {
		if verdict.Decision == Expired && verdict.AskedAdmin == needs.NeedsAdmin {
			return verdict.clearance(needs), nil
		}
	}
	return clearance{question: &needs}, nil
}

func (v Verdict) clearance(needs Question) clearance {
	switch {
	case v.Decision == Denied && v.BySpeaker:
		return clearance{refusal: deniedBySpeaker}
	case v.Decision == Denied:
		return clearance{refusal: deniedByAdmin}
	case v.Decision != Approved && v.LackedAdmin:
		return clearance{refusal: noAdminAnswered}
	case v.Decision != Approved:
		return clearance{refusal: nobodyAnswered}
	case needs.NeedsAdmin && !v.AskedAdmin, needs.Consent != nil && !v.Consented:
		return clearance{refusal: rulesChanged}
	case needs.Consent != nil && needs.Consent.Digest != v.Asked.Digest:
		return clearance{refusal: changedSince}
	}
	return clearance{approved: true}
}

// questions returns the first question and those of the reply's later calls, so that one card covers them.
// A tool that is not on offer is left for later, as an earlier call may yet open its group.
func (r *run) questions(ctx context.Context, first Question, later []ToolCall) ([]Question, error) {
	questions := []Question{first}
	if len(later) == 0 {
		return questions, nil
	}
	offer, err := r.agent.Tools.Offer(ctx, r.caller())
	if err != nil {
		return nil, err
	}
	for _, call := range later {
		if call.Name != first.Call.Name && !slices.ContainsFunc(offer.Tools, func(tool ToolSpec) bool { return tool.Name == call.Name }) {
			continue
		}
		planned, err := r.plan(ctx, call, false)
		if err != nil {
			return nil, err
		}
		if planned.question != nil {
			questions = append(questions, *planned.question)
		}
	}
	return questions, nil
}
