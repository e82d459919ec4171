package bots

import (
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/plaintext"
)

const maxQuoteRunes = 2000

// input words the turn's messages for the model, and saves their attachments.
// The clock goes here and not into the system prompt, which providers cache.
func (t *turnRun) input(ctx context.Context) agent.Message {
	if t.origin.Input != nil {
		t.learnAddresses(ctx, t.turn.Messages)
		return agent.Message{Role: agent.RoleUser, Text: t.origin.Input(), OnlyFrom: t.onlyFrom(t.turn.Messages)}
	}
	input := t.inputOf(ctx, t.turn.Messages, 0)
	input.Text = strings.Join(append([]string{input.Text}, t.lossNotes(ctx)...), "\n")
	input.Background = t.chooseBackground(ctx)
	return input
}

// inputOf words some of the speaker's messages. attached counts the turn's attachments before them.
func (t *turnRun) inputOf(ctx context.Context, messages []store.Incoming, attached int) agent.Message {
	header := Label(t.speaker)
	if t.speaker.Admin {
		header += ", admin"
	}
	if t.origin.Remark != "" {
		header += ", " + t.origin.Remark
	}
	header += refusedNote(messages)
	t.learnAddresses(ctx, messages)
	input, lines := agent.Message{Role: agent.RoleUser, OnlyFrom: t.onlyFrom(messages)}, []string{t.header(messages[len(messages)-1], header)}
	for _, message := range messages {
		if quote := message.Quote; quote.Text != "" {
			lines = append(lines, fmt.Sprintf("[in reply to %s: %q]", PlainName(quote.Author), plaintext.Excerpt(quote.Text, maxQuoteRunes)))
			if length := utf8.RuneCountInString(quote.Text); length > maxQuoteRunes {
				lines = append(lines, fmt.Sprintf("[that is only the start of its %d characters]", length))
			}
		}
		if message.Text != "" {
			lines = append(lines, message.Text)
		}
		for _, attachment := range message.Attachments {
			attached++
			lines = append(lines, "["+t.saver().attach(ctx, attachment, attached, &input)+"]")
		}
	}
	if len(lines) == 1 {
		lines = append(lines, "[no text]")
	}
	input.Text = strings.Join(lines, "\n")
	return input
}

func (t *turnRun) header(message store.Incoming, rest string) string {
	return "[" + message.ReceivedAt.In(t.zone()).Format("Mon 2006-01-02 15:04 MST") + ", " + rest + "]"
}

// refusedNote tells the model of the messages that a full queue turned away after these.
func refusedNote(messages []store.Incoming) string {
	refused := 0
	for _, message := range messages {
		refused += message.RefusedAfter
	}
	if refused == 0 {
		return ""
	}
	return fmt.Sprintf("; %d later messages were dropped unread, as the chat's queue was full: say so where an answer may miss them", refused)
}

// Label names a person by name and id; the id cannot be chosen.
func Label(person agent.Speaker) string {
	if person.Name == "" || person.Name == person.ID {
		return person.ID
	}
	if person.ID == agent.OperatorID {
		return PlainName(person.Name)
	}
	return PlainName(person.Name) + " (" + person.ID + ")"
}

// PlainName keeps a chosen name from closing the brackets that it stands in.
func PlainName(name string) string {
	if name == "" {
		return "someone"
	}
	return plaintext.Name(name)
}
