package telegram

import (
	"context"
	"errors"
	"hash/crc32"
	"strconv"
	"strings"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"skillgate/bots"
	"skillgate/internal/format/markdown"
	"skillgate/internal/pace"
)

const (
	// typingInterval renews the sign before its five seconds are up.
	typingInterval = 4 * time.Second
	// draftRenewal repeats a draft before its thirty seconds are up.
	draftRenewal = 20 * time.Second
	// previewRunes is how much of an answer's end a preview is made from.
	previewRunes = 3000
	placeholder  = "…"
	draftPrefix  = "draft/"
)

// messageRef is "<chat>:<message>". A draft's is "draft/<id>". Both are stored.
func messageRef(chat string, id int) bots.MessageRef {
	return bots.MessageRef(chat + ":" + formatID(id))
}

func parseMessageRef(ref bots.MessageRef) (chat string, id int, ok bool) {
	chat, number, _ := strings.Cut(string(ref), ":")
	id, err := strconv.Atoi(number)
	return chat, id, err == nil
}

// Typing shows "typing…" until ctx ends. The next message clears the sign.
func (a *Adapter) Typing(ctx context.Context, to bots.Address) {
	params := &bot.SendChatActionParams{ChatID: to.Chat, MessageThreadID: addressed(to).thread, Action: models.ChatActionTyping}
	for wait := time.Duration(0); pace.Sleep(ctx, wait); {
		if wait = a.pacer.Paused(to.Chat); wait > 0 {
			continue
		}
		err := a.call(ctx, a.timeouts.request, func(ctx context.Context) error {
			_, err := a.api.SendChatAction(ctx, params)
			return err
		})
		wait = typingInterval
		if flood, ok := errors.AsType[*bot.TooManyRequestsError](err); ok { // the sign waits; answers need not
			wait = max(wait, time.Duration(flood.RetryAfter)*time.Second)
		}
	}
}

// MarkWaiting puts a pair of eyes on a message. A chat may have that reaction turned off.
func (a *Adapter) MarkWaiting(ctx context.Context, message bots.Address) error {
	id, err := strconv.Atoi(message.Message)
	if err != nil || a.pacer.Paused(message.Chat) > 0 {
		return err
	}
	eyes := models.ReactionType{Type: models.ReactionTypeTypeEmoji, ReactionTypeEmoji: &models.ReactionTypeEmoji{Type: models.ReactionTypeTypeEmoji, Emoji: "👀"}}
	return a.call(ctx, a.timeouts.request, func(ctx context.Context) error {
		_, err := a.api.SetMessageReaction(ctx, &bot.SetMessageReactionParams{ChatID: message.Chat, MessageID: id, Reaction: []models.ReactionType{eyes}})
		return err
	})
}

// OpenPreview names a draft in a private chat. In a group it posts a
// placeholder, or returns bots.ErrSkipped if the rate limit has no room for one.
func (a *Adapter) OpenPreview(ctx context.Context, to bots.Address, key string) (ref bots.MessageRef, err error) {
	if !a.options.Streaming {
		return "", nil
	}
	if !isGroup(to.Chat) && !a.noDrafts.Load() {
		id := crc32.ChecksumIEEE([]byte(key))>>1 | 1 // positive, and never zero
		return bots.MessageRef(draftPrefix + formatID(int64(id))), nil
	}
	out := addressed(to)
	out.text = split(placeholder)[0]
	err = a.spare(ctx, to.Chat, func(ctx context.Context) error {
		posted, err := a.create(ctx, out, form{plain: true})
		if err == nil {
			ref = messageRef(to.Chat, posted.ID)
		}
		return err
	})
	return ref, err
}

// UpdatePreview shows the answer so far; of a long one, its newest part.
func (a *Adapter) UpdatePreview(ctx context.Context, to bots.Address, preview bots.MessageRef, source string) error {
	draft, isDraft := strings.CutPrefix(string(preview), draftPrefix)
	if isDraft && a.noDrafts.Load() {
		return nil
	}
	return a.spare(ctx, to.Chat, func(ctx context.Context) error {
		parts := split(markdown.Tail(source, previewRunes))
		if len(parts) == 0 {
			return nil
		}
		out := addressed(to)
		out.text, out.noLinkPreview = parts[len(parts)-1], true
		if chat, id, ok := parseMessageRef(preview); ok {
			out.chat = chat
			return a.edit(ctx, out, id, form{})
		}
		_, err := a.api.SendMessageDraft(ctx, &bot.SendMessageDraftParams{
			ChatID: out.chat, MessageThreadID: out.thread, DraftID: draft, Text: out.text.html(), ParseMode: models.ParseModeHTML,
		})
		if isUnknownMethod(err) || says(err, "textdraft_peer_invalid") { // some servers keep drafts for bots with topics
			a.noDrafts.Store(true)
		}
		return err
	})
}

// spare makes a preview's request if the rate limits have room for it now.
func (a *Adapter) spare(ctx context.Context, chat string, request func(context.Context) error) error {
	if a.previewPauses.Paused(chat) > 0 || !a.pacer.Spare(chat) {
		return bots.ErrSkipped
	}
	err := a.call(ctx, a.timeouts.request, request)
	if flood, ok := errors.AsType[*bot.TooManyRequestsError](err); ok {
		a.previewPauses.Pause(chat, time.Duration(max(flood.RetryAfter, 1))*time.Second)
		return bots.ErrSkipped
	}
	return a.classify(chat, err)
}

// DiscardPreview deletes a placeholder. A draft fades by itself.
func (a *Adapter) DiscardPreview(ctx context.Context, _ bots.Address, preview bots.MessageRef) error {
	if chat, id, ok := parseMessageRef(preview); ok {
		return a.remove(ctx, chat, id)
	}
	return nil
}
