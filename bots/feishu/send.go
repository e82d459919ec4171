package feishu

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strconv"
	"strings"

	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"skillgate/bots"
	"skillgate/internal/platforms/feishuapi"
)

// Send sends one part: the file, if there is one, or a card of the text.
// Feishu shows a repeated attempt only once, for an hour.
func (a *Adapter) Send(ctx context.Context, message bots.Outbound, cursor string) (next string, err error) {
	parts, filePart := withButtons(a.parts.Split(message.Markdown, splitText, message.Mentions...), message), -1
	if message.File != nil {
		filePart = 0
		if message.Replaces != "" { // only text can take a preview's place
			filePart = len(parts)
		}
		parts = slices.Insert(parts, filePart, part{})
	}
	index, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || index < 0 || index >= len(parts) {
		return "", fmt.Errorf("%w: it has no part %q", bots.ErrUndeliverable, cmp.Or(cursor, "0"))
	}
	if err := a.pacer.Wait(ctx, message.To.Chat); err != nil {
		return "", err
	}
	if index == len(parts)-1 {
		a.parts.Forget(message.Markdown, message.Mentions...)
	}
	if index != filePart {
		message.File = nil
	}
	if index > 0 {
		message.Replaces = ""
		if message.To.Thread == "" {
			message.To.Message = "" // only the first part quotes the question
		}
	}
	err = a.sendPart(ctx, message, parts[index], uuid(message.Key, strconv.Itoa(index)))
	a.heed(message.To.Chat, err)
	if err = classify(err); index+1 < len(parts) && (err == nil || errors.Is(err, bots.ErrUndeliverable)) {
		next = strconv.Itoa(index + 1)
	}
	return next, err
}

func (a *Adapter) sendPart(ctx context.Context, message bots.Outbound, p part, uuid string) error {
	old := decodeRef(message.Replaces)
	if old.Message != "" && message.File == nil {
		if replaced, err := a.replace(ctx, old, p); replaced || err != nil {
			message.ReportShown(message.Replaces)
			return err
		}
	}
	err := a.sendAnew(ctx, message, p, uuid)
	if old.Message != "" && (err == nil || feishuapi.Refused(err)) {
		if err := a.DiscardPreview(ctx, message.To, message.Replaces); err != nil {
			slog.Warn("feishu: a replaced message could not be removed", "chat", message.To.Chat, "error", err)
		}
	}
	return err
}

func (a *Adapter) sendAnew(ctx context.Context, message bots.Outbound, p part, uuid string) (err error) {
	var body payload
	if message.File == nil {
		body = p.payload()
	} else if body, err = a.upload(ctx, message.File); err != nil {
		return err
	}
	if noCards, _ := a.noCards.get(message.To.Chat); noCards && body.Type == "interactive" {
		body = p.degraded()
	}
	id, err := a.deliver(ctx, message.To, body, uuid)
	if body.Type == "interactive" && feishuapi.HasCode(err, badCardCodes...) {
		slog.Warn("feishu: a card was refused, and goes as text", "chat", message.To.Chat, "error", err)
		id, err = a.deliver(ctx, message.To, p.degraded(), uuid)
	}
	if err == nil && message.File == nil {
		message.ReportShown(messageRef{Message: id}.encode())
	}
	return err
}

// deliver posts a message as close to its question as it can: as a reply to it,
// elsewhere in its thread, or else in the chat. Private chats need no quoting.
func (a *Adapter) deliver(ctx context.Context, to bots.Address, body payload, uuid string) (id string, err error) {
	inThread, original := to.Thread != "", to.Message
	reply := func(original string) (string, error) {
		answer, err := larkim.New(a.asApp).Message.Reply(ctx, larkim.NewReplyMessageReqBuilder().MessageId(original).
			Body(&larkim.ReplyMessageReqBody{MsgType: &body.Type, Content: &body.Content, ReplyInThread: &inThread, Uuid: &uuid}).Build())
		if err != nil {
			return "", err
		}
		return feishuapi.Value(answer.Data.MessageId), nil
	}
	if inThread && original == "" {
		original, _ = a.threads.get(to.Thread)
	}
	if original != "" && (inThread || !to.Private) {
		if id, err := reply(original); !feishuapi.HasCode(err, noReplyCodes...) {
			return id, err
		}
	}
	if inThread {
		latest, err := a.latestInThread(ctx, to.Thread)
		if err != nil {
			return "", err
		}
		if latest != "" {
			if id, err := reply(latest); !feishuapi.HasCode(err, noReplyCodes...) {
				return id, err
			}
		}
	}
	idType := "chat_id"
	if isUser(to.Chat) {
		idType = "open_id"
	}
	answer, err := larkim.New(a.asApp).Message.Create(ctx, larkim.NewCreateMessageReqBuilder().ReceiveIdType(idType).
		Body(&larkim.CreateMessageReqBody{ReceiveId: &to.Chat, MsgType: &body.Type, Content: &body.Content, Uuid: &uuid}).Build())
	if body.Type == "interactive" && feishuapi.HasCode(err, codeTypeNotTaken) {
		a.noCards.put(to.Chat, true)
	}
	if err != nil {
		return "", err
	}
	return feishuapi.Value(answer.Data.MessageId), nil
}

func isUser(id string) bool { return strings.HasPrefix(id, "ou_") }

// heed holds back a chat's messages and previews if err is a rate limit.
func (a *Adapter) heed(chat string, err error) (paused bool) {
	wait := feishuapi.RetryAfter(err)
	if wait > 0 {
		a.pacer.Pause(chat, wait)
	}
	return wait > 0
}

// uuid names one message for Feishu's deduplication, within its 50 characters.
func uuid(key, part string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(key+"\x00"+part)))
}
