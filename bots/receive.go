package bots

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

// holdForMore is how long a turn waits for the rest of an album or a cut paste.
const holdForMore = time.Second

// Received is an Inbound whose session, rights and language are known.
type Received struct {
	Inbound
	Session  agent.SessionID
	platform *platform
	settings *Settings
}

// Key is the same for each delivery of the message.
func (in Received) Key() string { return messageKey(in.Session.Platform(), in.ID) }

func messageKey(platform agent.Platform, id string) string { return string(platform) + ":" + id }

// Caller is the sender, as a tool would see them.
func (in Received) Caller() agent.Caller {
	return agent.Caller{Session: in.Session, Speaker: in.From, Private: in.At.Private}
}

// Reply answers the message with Markdown.
func (in Received) Reply(markdown string) store.Outgoing {
	return store.Outgoing{
		Session: in.Session, To: store.Address(in.At), Kind: string(KindAnswer), Markdown: markdown,
		Origin: store.Origin{Language: in.From.Language},
	}
}

// Say answers the message with a sentence in its sender's language.
func (in Received) Say(sentence phrase.Phrase, args ...any) store.Outgoing {
	return in.Reply(sentence.In(in.From.Language, args...))
}

// Accept stores ordinary messages together. A command is carried out at once,
// but after the messages before it have been stored.
func (p *platform) Accept(ctx context.Context, messages ...Inbound) error {
	settings := p.settings.Load()
	var batch []store.Incoming
	for _, message := range messages {
		in, wanted, err := p.screen(ctx, settings, message, batch)
		if err != nil {
			return err
		}
		if !wanted {
			continue
		}
		command, args := p.options.Commands.find(in.Inbound)
		if command == nil && !in.Edited {
			batch = append(batch, incoming(in))
			continue
		}
		if err := p.queue(ctx, settings, batch); err != nil {
			return err
		}
		if batch = nil; in.Edited {
			err = p.store.EditWaiting(ctx, incoming(in))
		} else {
			_, err = p.runCommand(ctx, in, command, args)
		}
		if err != nil {
			return err
		}
	}
	return p.queue(ctx, settings, batch)
}

// screen decides whether a message is for the bot, and from someone it may answer.
// A group's other messages go to the Background.
func (p *platform) screen(ctx context.Context, settings *Settings, message Inbound, batch []store.Incoming) (in Received, wanted bool, err error) {
	if !message.Addressed && message.Text == "" && len(message.Attachments) == 0 {
		return in, false, nil
	}
	for _, filter := range p.options.Filters {
		if !filter(&message) {
			return in, false, nil
		}
	}
	message.From = p.admission.speaker(settings, message.From)
	in = Received{Inbound: message, platform: p, settings: settings, Session: agent.NewSessionID(p.name, message.At.Chat, message.At.Thread)}
	if !in.At.Private {
		if in.Session, err = p.store.Original(ctx, in.Session); err != nil {
			return in, false, err
		}
	}
	if seen, err := p.store.SeenInFormatOne(ctx, p.name, store.Address(in.At), in.WrittenAt, strings.TrimSpace(in.Text)); seen || err != nil {
		return in, false, err
	}
	if in.Edited { // it can only change a message that was admitted or kept
		waiting, err := p.store.Waiting(ctx, in.Session)
		wanted = slices.ContainsFunc(append(waiting, batch...), func(m store.Incoming) bool { return m.Key == in.Key() })
		if !wanted && err == nil && !in.At.Private {
			err = p.passOn(ctx, in)
		}
		return in, wanted, err
	}
	if !in.Addressed {
		if wanted, err = p.continuesLast(ctx, in, batch); !wanted && err == nil {
			err = p.passOn(ctx, in)
		}
		return in, wanted, err
	}
	if wanted, err = p.admits(ctx, in); errors.Is(err, ErrMembershipUnknown) {
		return in, false, p.store.Handled(ctx, in.Key(), in.Say(membershipUnknown), maxUnsentReplies)
	}
	if !wanted && err == nil {
		err = p.offerPairing(ctx, in)
	}
	return in, wanted, err
}

// continuesLast reports whether an unaddressed message is the rest of what its sender has just said to the bot.
func (p *platform) continuesLast(ctx context.Context, in Received, batch []store.Incoming) (bool, error) {
	open, err := p.store.Unanswered(ctx, in.Session)
	for _, earlier := range slices.Backward(append(open, batch...)) {
		if earlier.Session == in.Session && earlier.From.ID == in.From.ID && earlier.Typed() {
			justSaid := time.Since(earlier.ReceivedAt) < holdForMore
			return earlier.HoldUntil.After(time.Now()) || justSaid && (in.Forwarded || in.MoreLikely && len(in.Attachments) > 0), err
		}
	}
	return false, err
}

func incoming(in Received) store.Incoming {
	message := store.Incoming{
		Key: in.Key(), Session: in.Session, SentAt: in.SentAt, ReceivedAt: time.Now(),
		From: in.From, At: store.Address(in.At), ChatTitle: in.ChatTitle, Topic: in.Topic, Text: strings.TrimSpace(in.Text),
		Quote: store.Quote{Author: in.Quote.Author, Text: in.Quote.Text}, Forwarded: in.Forwarded, RepeatsBot: in.RepeatsBot,
	}
	if in.Quote.ID != "" {
		message.QuotedKey = messageKey(in.Session.Platform(), in.Quote.ID)
	}
	for _, attachment := range in.Attachments {
		stored := store.Attachment{Kind: string(attachment.Kind), Ref: attachment.Ref, Name: attachment.Name}
		if attachment.PostedBy != "" {
			stored.Owner = agent.PersonOf(in.Session, agent.Speaker{ID: attachment.PostedBy})
		}
		message.Attachments = append(message.Attachments, stored)
	}
	if parts := notUnderstoodMarks.FindAllString(in.Text+in.Quote.Text, 5); parts != nil {
		slog.Warn("part of a message was not understood", "session", in.Session, "parts", parts)
	}
	if in.MoreLikely {
		message.HoldUntil = message.ReceivedAt.Add(holdForMore)
	}
	return message
}

func (p *platform) queue(ctx context.Context, settings *Settings, batch []store.Incoming) error {
	if len(batch) == 0 {
		return nil
	}
	p.waitingSigns.watch(p.adapter, batch)
	return p.store.Accept(ctx, batch, settings.MaxQueue, func(refused store.Incoming) store.Outgoing {
		return store.Outgoing{
			Session: refused.Session, To: refused.At, Kind: string(KindFailure),
			Markdown: queueFull.In(refused.From.Language, settings.MaxQueue),
		}
	})
}
