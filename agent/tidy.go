package agent

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"
)

const (
	// An early summary leaves keptTurns before the one that has just ended. It is written once the
	// older ones take earlySummaryBytes, and as much as all that stays, or once there are earlySummaryCount messages.
	keptTurns         = 3
	earlySummaryBytes = 6 << 10
	earlySummaryCount = 120
	// longTextBytes is the size from which a message is kept from a summary for as long as a new piece stays.
	longTextBytes = 4 << 10

	// minIdleBytes is how much idle skills must have added to past requests before closing them is worth breaking the provider's
	// cache.
	minIdleBytes = 64 << 10

	// maxSummaryLines is how many of the results that a summary has replaced it names.
	maxSummaryLines = 4
)

// errNoSummary is an early summary that no model wrote.
var errNoSummary = errors.New("no model wrote the summary")

// Activation is the stored state of a skill in a session.
type Activation struct {
	SkillID string
	// CallID names the model's call that activated it. It is empty if a person did.
	CallID string
	// IdleTurns have begun since its tools were last used. It is counted only with a CallID, and only so far as it matters.
	IdleTurns int
	// Gap is about the most turns that have lately passed between two uses.
	Gap int
	// Closed is set once it has been deactivated as idle.
	Closed bool
}

// offer returns what the next request has. Idle skills close first, at a moment when that costs no cache.
func (r *run) offer(ctx context.Context) (Offer, error) {
	r.planShrinking()
	offer, err := r.agent.Tools.Offer(ctx, r.caller())
	if err == nil && offer.CloseIdle != nil && r.mayCloseIdle(offer) {
		if err = offer.CloseIdle(ctx); err == nil {
			offer, err = r.agent.Tools.Offer(ctx, r.caller())
		}
	}
	if r.hasShrunk && !slices.ContainsFunc(r.recovery.leftOut.fromOffer(offer).Tools, func(tool ToolSpec) bool { return tool.Name == ResultReader }) {
		r.shrinking = shrinking{}
	}
	return offer, err
}

// mayCloseIdle reports whether this is a cheap moment to close idle skills: after an activation, or at a turn's start after a pause or
// a summary. Closing that is overdue happens at a turn's start anyway.
func (r *run) mayCloseIdle(offer Offer) bool {
	for _, message := range slices.Backward(r.history.Current) {
		if message.Role == RoleAssistant {
			return slices.ContainsFunc(offer.Skills, func(skill ActiveSkill) bool {
				return slices.ContainsFunc(message.Calls, func(call ToolCall) bool { return call.ID == skill.CallID })
			})
		}
	}
	// Closing breaks the cache, so the provider charges for the whole request again.
	worthIt := offer.IdleBytes >= minIdleBytes+3*r.shrinking.heldBytes(func(*heldPiece) bool { return true })
	return worthIt || offer.IdleOverdue || r.history.Current[0].AfterPause || r.history.SummaryIsNew
}

func (h History) afterPause() bool { return !h.LastAt.IsZero() && time.Since(h.LastAt) > cacheLasts }

// earlySummary returns Outcome.Summarize for a turn that has its answer.
func (r *run) earlySummary() func(context.Context, func(Event)) error {
	if r.turn.SummarizeEarly == nil || r.compacted || r.recovery.summaryFailed {
		return nil
	}
	old := r.earlySummaryCount()
	if old == 0 {
		return nil
	}
	return func(ctx context.Context, observe func(Event)) error {
		r.turn.Observe = observe
		summary, err := r.summaryOf(ctx, old)
		if flagged(err) { // or each later summary would send them again
			summary = r.summaryWithGap()
		} else if summary == "" {
			return cmp.Or(err, errNoSummary)
		}
		return errors.Join(err, r.turn.SummarizeEarly(ctx, summary, r.history.Earlier[old].ID-1))
	}
}

// earlySummaryCount returns how many of the earlier messages a summary should replace now. Some always stay.
func (r *run) earlySummaryCount() (old int) {
	var starts []int
	for i, message := range r.history.Earlier {
		if message.Role == RoleUser && !message.Joined {
			starts = append(starts, i)
		}
	}
	if len(starts) < 2 {
		return 0
	}
	many := len(r.history.Earlier)+len(r.history.Current) >= earlySummaryCount
	for turn, start := range starts[:len(starts)-1] {
		age, end := len(starts)-turn, starts[turn+1]
		needed := age <= keptTurns || slices.ContainsFunc(r.history.Earlier[start:end], func(m Message) bool {
			return r.shrinking.holds(m) || m.Role != RoleTool && len(m.Text) >= longTextBytes && age < forNewPiece.atMost
		})
		if needed && (!many || len(r.history.Earlier)+len(r.history.Current)-start < earlySummaryCount*2/3) {
			break
		}
		old = end
	}
	if many || old == 0 {
		return old
	}
	earlier := r.shrinking.apply(r.history.Earlier)
	if tokens(earlier[:old]) < max(min(earlySummaryBytes/bytesPerToken, r.room/4), tokens(earlier[old:])+tokens(r.shrinking.apply(r.history.Current))) {
		return 0
	}
	return old
}

// summaryOf returns the summary that replaces the present one and the first count messages, or "" if no
// model writes one. It ends with the lines of the last large results, so that the model can read them back.
func (r *run) summaryOf(ctx context.Context, count int) (string, error) {
	messages := r.screened(r.history.Earlier[:count], r.summaryReader())
	// A line quotes its call, so the lines are made again from what the summary's readers may see.
	shrinking := planShrinking(r.shrinking.roomBytes, r.history.Summary, messages, r.history.Earlier[count:], r.history.Current)
	if len(r.shrinking.lines) == 0 {
		shrinking.lines = nil
	}
	summary, err := r.summarize(ctx, shrinking.apply(messages))
	if summary == "" {
		return "", err
	}
	_, lines := splitSummary(r.history.Summary)
	lines = append(lines, ResultLines(messages)...)
	for len(lines) > maxSummaryLines || len(strings.Join(lines, "\n")) > r.summaryBytes()/4 {
		lines = lines[1:]
	}
	return strings.Join(append([]string{summary}, lines...), "\n"), nil
}

// splitSummary separates what a model wrote from the lines that summaryOf added.
func splitSummary(summary string) (written string, lines []string) {
	var text strings.Builder
	for line := range strings.Lines(summary) {
		if trimmed := strings.TrimSpace(line); strings.HasPrefix(trimmed, "{") && strings.HasSuffix(trimmed, `"`+ResultReader+`"}`) {
			lines = append(lines, trimmed)
		} else {
			text.WriteString(line)
		}
	}
	return strings.TrimSpace(text.String()), lines
}
