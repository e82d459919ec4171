package openai

import (
	"context"
	"log/slog"
	"net/http"
	"slices"

	"skillgate/agent"
)

// askInAcceptedForm asks once, and changes the request's form if that is what the
// provider refuses, in whatever words. A small sample in the same form tells such a
// refusal from that of a conversation. A form that was accepted once is not doubted again.
func (p *provider) askInAcceptedForm(ctx context.Context, request agent.Request, onText func(string)) (completion, *failure) {
	got, failed := p.askAdapting(ctx, request, 0, onText)
	doubts := p.formQuirks(request) &^ quirk(p.settled.Load()|p.quirks.Load())
	if doubts == 0 || failed != nil && !failed.mayBeAboutForm() {
		return got, failed
	}
	if failed == nil || p.accepts(ctx, formSample(request, doubts)) {
		p.settled.Or(uint32(doubts))
		return got, failed
	}
	for _, supposed := range eachThenAll(doubts) {
		other, refused := p.askAdapting(ctx, request, supposed, onText)
		if refused == nil {
			slog.Info("adapting requests to the provider", "session", request.Session, "cause", p.describe(failed))
			p.quirks.Or(uint32(supposed))
			return other, nil
		}
		if refused.flagged {
			return other, refused
		}
	}
	return got, failed
}

// formQuirks returns the quirks that would change the form of this request.
func (p *provider) formQuirks(request agent.Request) (quirks quirk) {
	if p.API == Chat && slices.ContainsFunc(request.Messages, func(m agent.Message) bool { return len(m.Calls) > 0 && m.Text == "" }) {
		quirks |= refusesEmptyContent
	}
	if p.takesCacheMarks() || p.takesCacheKey() && request.Session != "" {
		quirks |= refusesCacheHints
	}
	if p.API == Responses {
		quirks |= refusesEncrypted
	}
	if len(p.toolsToAdd(request, 0)) > 0 {
		quirks |= refusesAddedTools
	}
	return quirks
}

func eachThenAll(quirks quirk) (sets []quirk) {
	for rest := quirks; rest != 0; rest &= rest - 1 {
		sets = append(sets, rest&-rest)
	}
	return slices.Compact(append(sets, quirks))
}

// mayBeAboutForm also covers gateways that report what they cannot translate as their own error.
func (f *failure) mayBeAboutForm() bool {
	return !f.flagged && (f.kind == agent.FailureRejected || f.status == http.StatusInternalServerError && mentions(f.detail, "content", "text"))
}

// accepts reports whether the provider begins to answer a sample, and hangs up on it.
func (p *provider) accepts(ctx context.Context, sample agent.Request) (answered bool) {
	ctx, cancel := context.WithTimeout(ctx, sampleTimeout)
	defer cancel()
	got, failed := p.askAdapting(ctx, sample, 0, func(string) {
		answered = true
		cancel()
	})
	if failed == nil {
		p.discard(sample, got.Reply)
	}
	return answered || failed == nil
}

// barestSample is a request that every working provider accepts. It is sent, and counted, on behalf of another.
func barestSample(of agent.Request) agent.Request {
	return agent.Request{Session: of.Session, Speaker: of.Speaker, Discard: of.Discard, Messages: []agent.Message{{Role: agent.RoleUser, Text: "Say OK."}}}
}

// formSample is the smallest request that has the forms in doubt.
func formSample(of agent.Request, doubts quirk) agent.Request {
	sample := barestSample(of)
	if doubts&refusesAddedTools != 0 {
		sample.Tools, sample.Messages[0].Opens = []agent.ToolSpec{{Name: "ping", Description: "Test the connection."}}, []string{"ping"}
	}
	if doubts&refusesEmptyContent != 0 {
		sample.Tools = []agent.ToolSpec{{Name: "ping", Description: "Test the connection."}}
		sample.Messages = append(sample.Messages,
			agent.Message{Role: agent.RoleAssistant, Calls: []agent.ToolCall{{ID: "1", Name: "ping", Arguments: "{}"}}},
			agent.Message{Role: agent.RoleTool, CallID: "1", Text: `{"ok":true}`})
	}
	return sample
}
