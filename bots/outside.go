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

// ownWords reports whether a message holds nothing but what its sender wrote or spoke.
func ownWords(m store.Incoming) bool {
	if m.ScheduleID != 0 {
		return m.PromptBy == store.PromptByModel || m.PromptBy == store.PromptByOperator
	}
	isFile := func(a store.Attachment) bool { return AttachmentKind(a.Kind) != AttachedVoice }
	return m.Event == nil && !m.Forwarded && m.Quote.Text == "" && !slices.ContainsFunc(m.Attachments, isFile)
}

// onlyFrom is the OnlyFrom of the user's message that these make.
func (t *turnRun) onlyFrom(messages []store.Incoming) string {
	if slices.ContainsFunc(messages, func(m store.Incoming) bool { return !ownWords(m) }) {
		return ""
	}
	return t.speaker.ID
}

// learnAddresses makes the addresses in a turn's messages known, apart from those that the model wrote.
func (t *turnRun) learnAddresses(ctx context.Context, messages []store.Incoming) {
	var named, passedOn []string
	for _, m := range messages {
		switch {
		case m.Event != nil:
			named, passedOn = append(named, m.Event.Prompt), append(passedOn, m.Text)
		case m.PromptBy == store.PromptByModel, m.PromptBy == store.PromptAfterOutsideText:
		case !m.Forwarded:
			named = append(named, m.Text)
		case !m.RepeatsBot:
			passedOn = append(passedOn, m.Text)
		}
		if !m.RepeatsBot {
			passedOn = append(passedOn, m.Quote.Text)
		}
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
