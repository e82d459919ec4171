package agent

import (
	"slices"
	"time"
)

// Step records what a model call was given. It is for the operator, and is never sent. Its JSON is a stored format.
type Step struct {
	// Millis is how long the reply took, with its retries and any summary that it needed.
	Millis int64   `json:"ms"`
	Grants []Grant `json:"grants,omitempty"`
	// Unchanged stands in for Grants that are those of the turn's previous step.
	Unchanged bool `json:"unchanged,omitempty"`
}

// Grant is some of a call's tools, and the reason that it had them.
type Grant struct {
	// Skill is empty for the tools that are always open.
	Skill  string      `json:"skill,omitempty"`
	Reason GrantReason `json:"reason"`
	Tools  []string    `json:"tools,omitempty"`
	// Withheld says why the skill gave fewer tools than it has, or none. WithheldZh is its Chinese.
	Withheld   string `json:"withheld,omitempty"`
	WithheldZh string `json:"withheld_zh,omitempty"`
}

// Withhold records why the skill gave fewer tools than it has.
func (g *Grant) Withhold(why Wording) { g.Withheld, g.WithheldZh = why.En, why.Zh }

// WhyWithheld returns what Withhold recorded.
func (g Grant) WhyWithheld() Wording { return Wording{En: g.Withheld, Zh: g.WithheldZh} }

// GrantReason says how tools came to be open.
type GrantReason string

// The reasons.
const (
	GrantOpen      GrantReason = "open"      // they need no skill
	GrantAlways    GrantReason = "always"    // the config keeps the skill active
	GrantActivated GrantReason = "activated" // the skill was activated in the session
	GrantPinned    GrantReason = "pinned"    // the turn's origin brought the skill
)

// leftOutOfRequest is recorded for an active skill whose tools were not all sent.
var leftOutOfRequest = Wording{
	En: "some tools were left out of the request, as they did not fit or the provider refused them",
	Zh: "部分工具因空间不足或被服务商拒绝，未随请求发送",
}

// step describes the call that has just been answered.
func (r *run) step(offer Offer, took time.Duration) *Step {
	grants := grantsOf(offer, r.recovery.leftOut.fromOffer(offer).Tools)
	unchanged := len(grants) > 0 && slices.EqualFunc(grants, r.recordedGrants(), func(a, b Grant) bool {
		return a.Skill == b.Skill && a.Reason == b.Reason && a.Withheld == b.Withheld && slices.Equal(a.Tools, b.Tools)
	})
	if unchanged {
		grants = nil
	}
	return &Step{Millis: took.Milliseconds(), Grants: grants, Unchanged: unchanged}
}

// recordedGrants returns the grants of the turn's previous step, if this run of the turn made that.
func (r *run) recordedGrants() []Grant {
	for _, message := range slices.Backward(r.history.Current) {
		if message.Step != nil && !message.Step.Unchanged {
			return message.Step.Grants
		}
	}
	return nil
}

// grantsOf narrows an offer's grants to the tools that were sent. Those that came with no skill go first.
func grantsOf(offer Offer, sent []ToolSpec) (grants []Grant) {
	open := Grant{Reason: GrantOpen}
	for _, tool := range sent {
		if !slices.ContainsFunc(offer.Grants, func(g Grant) bool { return slices.Contains(g.Tools, tool.Name) }) {
			open.Tools = append(open.Tools, tool.Name)
		}
	}
	if len(open.Tools) > 0 {
		grants = append(grants, open)
	}
	for _, grant := range offer.Grants {
		offered := len(grant.Tools)
		grant.Tools = slices.DeleteFunc(slices.Clone(grant.Tools), func(name string) bool {
			return !slices.ContainsFunc(sent, func(tool ToolSpec) bool { return tool.Name == name })
		})
		if len(grant.Tools) < offered {
			grant.Withhold(leftOutOfRequest)
		}
		grants = append(grants, grant)
	}
	return grants
}
