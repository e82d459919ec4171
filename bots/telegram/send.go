package telegram

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/go-telegram/bot"
	"github.com/go-telegram/bot/models"

	"skillgate/bots"
	"skillgate/internal/format/markdown"
)

const (
	maxButtons      = 100
	maxCommandBytes = 64
	buttonsPerRow   = 2
)

// outgoing is one Telegram message on its way.
type outgoing struct {
	chat            string
	thread, replyTo int
	text            part
	file            *bots.File
	keyboard        models.ReplyMarkup
	replaces        bots.MessageRef
	// noLinkPreview also rules out a rich message, which has no switch for that.
	noLinkPreview bool
	// shown, if set, is told the reference of what was posted or edited.
	shown func(bots.MessageRef)
}

// report passes on the result of a request that posts the message.
func (out outgoing) report(posted *models.Message, err error) error {
	if err == nil && posted != nil && out.shown != nil {
		out.shown(messageRef(out.chat, posted.ID))
	}
	return err
}

// Send makes one attempt at one part of message. The cursor is the part's number.
func (a *Adapter) Send(ctx context.Context, message bots.Outbound, cursor string) (next string, err error) {
	parts := a.parts.Split(message.Markdown, split, message.Mentions...)
	if message.File != nil && (len(parts) == 0 || !part(parts[0]).fits(maxCaptionLength)) {
		parts = slices.Insert(parts, 0, nil) // the file goes first, and its caption follows as text
	}
	index, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || index < 0 || index >= len(parts) {
		return "", fmt.Errorf("%w: it has %d parts, and none at %q", bots.ErrUndeliverable, len(parts), cursor)
	}
	out := addressed(message.To)
	out.text, out.noLinkPreview, out.shown = parts[index], message.NoLinkPreview, message.ReportShown
	if index == 0 {
		out.file, out.replaces = message.File, message.Replaces
	} else {
		out.replyTo = 0
	}
	if index+1 < len(parts) {
		next = strconv.Itoa(index + 1)
	} else {
		out.keyboard = keyboard(message.Buttons)
		a.parts.Forget(message.Markdown, message.Mentions...)
	}

	err = a.post(ctx, out)
	if supergroup := movedTo(err); supergroup != "" {
		out.chat, out.replyTo, out.replaces = supergroup, 0, "" // message ids do not move along
		err = a.post(ctx, out)
	}
	if err != nil && !errors.Is(err, bots.ErrUnconfirmed) && !errors.Is(err, bots.ErrUndeliverable) {
		return "", err
	}
	return next, err
}

// addressed starts an outgoing message. In a group it quotes the message that it answers.
func addressed(to bots.Address) outgoing {
	out := outgoing{chat: to.Chat}
	out.thread, _ = strconv.Atoi(to.Thread)
	if isGroup(to.Chat) {
		out.replyTo, _ = strconv.Atoi(to.Message)
	}
	return out
}

func (out outgoing) reply() *models.ReplyParameters {
	if out.replyTo == 0 {
		return nil
	}
	return &models.ReplyParameters{MessageID: out.replyTo, AllowSendingWithoutReply: true}
}

// keyboard leaves out the buttons for which Telegram would refuse the whole message.
func keyboard(buttons []bots.Button) models.ReplyMarkup {
	var keys []models.InlineKeyboardButton
	for _, button := range buttons {
		if len(keys) < maxButtons && len(button.Command) <= maxCommandBytes {
			keys = append(keys, models.InlineKeyboardButton{Text: button.Label, CallbackData: button.Command})
		}
	}
	if len(keys) < len(buttons) {
		slog.Warn("left out buttons past Telegram's limits", "count", len(buttons)-len(keys))
	}
	if len(keys) == 0 {
		return nil
	}
	return &models.InlineKeyboardMarkup{InlineKeyboard: slices.Collect(slices.Chunk(keys, buttonsPerRow))}
}

// post edits the message that out replaces, or else removes that one and sends out anew.
func (a *Adapter) post(ctx context.Context, out outgoing) error {
	if chat, id, ok := parseMessageRef(out.replaces); ok {
		if chat == out.chat && out.file == nil {
			err := a.tryForms(ctx, out, a.timeouts.request, a.textForms(out), func(ctx context.Context, f form) error {
				return out.report(&models.Message{ID: id}, a.edit(ctx, out, id, f))
			})
			if errors.Is(err, bots.ErrUnconfirmed) { // an edit cannot show twice, so it is tried until it is confirmed
				return fmt.Errorf("telegram: the edit of message %d got no answer", id)
			}
			if !errors.Is(err, bots.ErrUndeliverable) {
				return err
			}
		}
		_ = a.remove(ctx, chat, id) // most often it is gone already
	}
	if out.file != nil {
		return a.upload(ctx, out)
	}
	return a.tryForms(ctx, out, a.timeouts.request, a.textForms(out), func(ctx context.Context, f form) error {
		return out.report(a.create(ctx, out, f))
	})
}

// form is one way to present a message.
type form struct {
	rich, plain, photo bool
}

// textForms lists the forms to try, the best first.
func (a *Adapter) textForms(out outgoing) []form {
	if out.text.wantsRich() && !out.noLinkPreview && !a.options.NoRichMessages && !a.noRichMessages.Load() {
		return []form{{rich: true}, {}, {plain: true}}
	}
	return []form{{}, {plain: true}}
}

func (f form) render(text part) (string, models.ParseMode) {
	if f.plain {
		return markdown.Plain(text), ""
	}
	return text.html(), models.ParseModeHTML
}

// tryForms goes on to the next form for as long as Telegram refuses the content.
// Its wording for that varies, so only refusals known to mean something else end it early.
func (a *Adapter) tryForms(ctx context.Context, out outgoing, timeout time.Duration, forms []form, send func(context.Context, form) error) (err error) {
	for _, f := range forms {
		if err := a.pacer.Wait(ctx, out.chat); err != nil {
			return err
		}
		err = a.classify(out.chat, a.call(ctx, timeout, func(ctx context.Context) error { return send(ctx, f) }))
		if f.rich && isUnknownMethod(err) {
			a.noRichMessages.Store(true)
			continue
		}
		if f.rich && errors.Is(err, statusError(http.StatusInternalServerError)) {
			continue // some rich content makes the server fail; in an outage the next form fails too
		}
		if !errors.Is(err, bots.ErrUndeliverable) || movedTo(err) != "" ||
			says(err, "message to edit not found", "can't be edited", "topic_closed", "rights to send text") {
			break
		}
	}
	return err
}

func (a *Adapter) create(ctx context.Context, out outgoing, f form) (*models.Message, error) {
	if f.rich {
		return a.api.SendRichMessage(ctx, &bot.SendRichMessageParams{
			ChatID: out.chat, MessageThreadID: out.thread, ReplyParameters: out.reply(), ReplyMarkup: out.keyboard,
			RichMessage: models.InputRichMessage{HTML: out.text.richHTML()},
		})
	}
	text, mode := f.render(out.text)
	return a.api.SendMessage(ctx, &bot.SendMessageParams{
		ChatID: out.chat, MessageThreadID: out.thread, ReplyParameters: out.reply(), ReplyMarkup: out.keyboard,
		Text: text, ParseMode: mode, LinkPreviewOptions: linkPreviews(a.options.LinkPreviews && !out.noLinkPreview),
	})
}

func (a *Adapter) edit(ctx context.Context, out outgoing, id int, f form) error {
	params := &bot.EditMessageTextParams{ChatID: out.chat, MessageID: id, ReplyMarkup: out.keyboard}
	if f.rich {
		params.RichMessage = &models.InputRichMessage{HTML: out.text.richHTML()}
	} else {
		params.Text, params.ParseMode = f.render(out.text)
		params.LinkPreviewOptions = linkPreviews(a.options.LinkPreviews && !out.noLinkPreview)
	}
	_, err := a.api.EditMessageText(ctx, params)
	return err
}

func (a *Adapter) remove(ctx context.Context, chat string, id int) error {
	err := a.call(ctx, a.timeouts.request, func(ctx context.Context) error {
		_, err := a.api.DeleteMessage(ctx, &bot.DeleteMessageParams{ChatID: chat, MessageID: id})
		return err
	})
	if says(err, "message to delete not found") {
		return nil
	}
	return err
}

func linkPreviews(on bool) *models.LinkPreviewOptions {
	if on {
		return nil
	}
	return &models.LinkPreviewOptions{IsDisabled: bot.True()}
}
