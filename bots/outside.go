package bots

import (
	"context"
	"errors"
	"log/slog"
	"slices"

	"skillgate/agent"
	"skillgate/internal/confine/links"
	"skillgate/internal/store"
)

// typedProvenance counts what a sender typed or spoke as their own words, and what they forwarded or quoted as passed on.
func typedProvenance(m store.Incoming) (p Provenance) {
	isFile := func(a store.Attachment) bool { return AttachmentKind(a.Kind) != AttachedVoice }
	p.Own = !m.Forwarded && m.Quote.Text == "" && !slices.ContainsFunc(m.Attachments, isFile)
	if !m.Forwarded {
		p.Named = []string{m.Text}
	} else if !m.RepeatsBot {
		p.PassedOn = []string{m.Text}
	}
	if !m.RepeatsBot && m.Quote.Text != "" {
		p.PassedOn = append(p.PassedOn, m.Quote.Text)
	}
	return p
}

func (t *turnRun) provenance(m store.Incoming) Provenance {
	if t.origin.Provenance == nil {
		return Provenance{}
	}
	return t.origin.Provenance(m)
}

// onlyFrom is the OnlyFrom of the user's message that these make.
func (t *turnRun) onlyFrom(messages []store.Incoming) string {
	if t.hasOutsideTitle() || slices.ContainsFunc(messages, func(m store.Incoming) bool { return !t.provenance(m).Own }) {
		return ""
	}
	return t.speaker.ID
}

// learnAddresses makes the addresses in a turn's messages known, apart from those that the model wrote.
func (t *turnRun) learnAddresses(ctx context.Context, messages []store.Incoming) {
	var named, passedOn []string
	for _, m := range messages {
		p := t.provenance(m)
		named, passedOn = append(named, p.Named...), append(passedOn, p.PassedOn...)
	}
	book := links.Book{Store: t.store, Session: t.turn.Session}
	if err := errors.Join(book.AddNamed(ctx, t.speaker.ID, links.In(named...)), book.AddLinked(ctx, links.In(passedOn...))); err != nil {
		slog.Warn("a message's addresses were not recorded, so fetching them will ask", "session", t.turn.Session, "turn", t.turn.ID, "error", err)
	}
}

// vetLinks shows an answer's unknown addresses in full, and allows a preview if it has none.
// A reply without an answer may quote the model too, and is treated as if it had read outside text.
func (t *turnRun) vetLinks(ctx context.Context, reply *store.Outgoing, answer *agent.Message) {
	caller := t.caller()
	caller.Outside, caller.Instructions = answer == nil || answer.OnlyFrom == "", t.settings.Agent.Instructions
	reply.Markdown, reply.Previewable = t.options.Skills.VetLinks(ctx, caller, reply.Markdown)
}
