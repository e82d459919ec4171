package agent

import (
	"context"
	"log/slog"
	"slices"
	"time"
)

const (
	// A refused part is offered again after a while, since providers change. The
	// wait is shorter if the failure was of a kind that may pass.
	refusalLasts          = 24 * time.Hour
	transientRefusalLasts = time.Hour
	// maxOmissions bounds what a chat remembers. The oldest are forgotten first.
	maxOmissions = 512
)

// Omission records that a chat's requests have left a part out. The stored
// history is not touched. Its JSON is a stored format.
type Omission struct {
	Part
	// Model names the model that the part was kept from.
	Model string `json:"model,omitempty"`
	// Until is when the part is sent again. The record outlives that time, so the chat is told only once.
	Until time.Time `json:"until,omitzero"`
}

// recovery holds what a turn has found out about the requests that its provider refuses.
type recovery struct {
	// leftOut holds the parts that this turn's requests go without.
	leftOut parts
	// overflow is the kind of failure by which this provider turned out to mean "too long".
	overflow FailureKind
	// summaryFailed is set once no model would write a summary. The first
	// unsent messages of Earlier then stay out of this turn's requests.
	summaryFailed bool
	unsent        int
}

func (r *run) modelName() string {
	if named, ok := r.agent.Model.(NamedModel); ok {
		return named.Name()
	}
	return ""
}

// recallOmissions leaves out what earlier turns found the model to refuse.
func (r *run) recallOmissions() {
	for _, omission := range r.history.Omissions {
		if omission.Model == r.modelName() && time.Now().Before(omission.Until) && r.inHistory(omission) {
			r.recovery.leftOut = append(r.recovery.leftOut, omission.Part)
		}
	}
}

// inHistory is false for a part of a message, or a summary, that a newer summary has replaced.
func (r *run) inHistory(omission Omission) bool {
	if omission.Kind == PartSummary {
		return omission.Part == textPart(PartSummary, r.history.Summary)
	}
	return omission.Message == 0 || len(r.history.Earlier) > 0 && omission.Message >= r.history.Earlier[0].ID ||
		len(r.history.Current) > 0 && omission.Message >= r.history.Current[0].ID
}

func (r *run) leftOutBefore(part Part) bool {
	return slices.ContainsFunc(r.history.Omissions, func(o Omission) bool { return o.Part == part && o.Model == r.modelName() })
}

// remember stores that parts are left out until a time, and tells the log and
// the chat of those that are new. With the zero time, the next turn sends them again.
func (r *run) remember(ctx context.Context, until time.Time, cause string, leftOut ...Part) error {
	news := slices.DeleteFunc(slices.Clone(leftOut), r.leftOutBefore)
	if len(news) == 0 && until.IsZero() {
		return nil
	}
	omissions := slices.DeleteFunc(slices.Clone(r.history.Omissions), func(o Omission) bool {
		return !r.inHistory(o) || o.Model == r.modelName() && parts(leftOut).has(o.Part)
	})
	for _, part := range leftOut {
		omissions = append(omissions, Omission{Part: part, Model: r.modelName(), Until: until})
	}
	r.history.Omissions = omissions[max(0, len(omissions)-maxOmissions):]
	for _, part := range news {
		slog.Warn("a part of the request is left out", "session", r.turn.Caller.Session, "part", part.Kind, "name", part.Name, "message", part.Message, "cause", cause)
	}
	if r.turn.SaveOmissions == nil {
		return nil
	}
	return r.turn.SaveOmissions(ctx, r.history.Omissions, news)
}

// leaveOutLargeSkills keeps a skill that has outgrown the window from locking the
// chat. The largest go, until the prompt leaves an eighth of the window free.
func (r *run) leaveOutLargeSkills(ctx context.Context, offer Offer) error {
	r.recovery.leftOut = slices.DeleteFunc(r.recovery.leftOut, func(part Part) bool { return part.Kind == PartLargeSkill })
	var large parts
	for size := r.fixedTokens(offer); size > r.agent.ContextTokens*7/8; {
		var largest Part
		for _, skill := range offer.Skills {
			part := skillPart(PartLargeSkill, skill)
			if without := requestTokens(r.promptAndTools(offer, slices.Concat(r.recovery.leftOut, large, parts{part}))); without < size {
				largest, size = part, without
			}
		}
		if largest == (Part{}) {
			return nil // the skills are not the cause
		}
		large = append(large, largest)
	}
	r.recovery.leftOut = append(r.recovery.leftOut, large...)
	return r.remember(ctx, time.Time{}, "it is too large for llm.context_tokens", large...)
}
