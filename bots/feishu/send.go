package feishu

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"log/slog"
	"net/http"
	"strconv"
	"strings"

	"skillgate/bots"
)

// Send sends one part: the file, if there is one, and then each card of the text.
// Feishu shows a repeated attempt only once, for an hour.
func (a *Adapter) Send(ctx context.Context, message bots.Outbound, cursor string) (next string, err error) {
	parts := split(message)
	if message.File != nil {
		parts = append([]part{{}}, parts...)
	}
	index, err := strconv.Atoi(cmp.Or(cursor, "0"))
	if err != nil || index < 0 || index >= len(parts) {
		return "", fmt.Errorf("%w: it has no part %q", bots.ErrUndeliverable, cmp.Or(cursor, "0"))
	}
	if err := a.pacer.Wait(ctx, message.To.Chat); err != nil {
		return "", err
	}
	if index > 0 {
		message.File, message.Replaces = nil, ""
		if message.To.Thread == "" {
			message.To.Message = "" // only the first part quotes the question
		}
	}
	if err := a.sendPart(ctx, message, parts[index], uuid(message.Key, strconv.Itoa(index))); err != nil {
		a.heed(message.To.Chat, err)
		return "", classify(err)
	}
	if index+1 < len(parts) {
		next = strconv.Itoa(index + 1)
	}
	return next, nil
}

func (a *Adapter) sendPart(ctx context.Context, message bots.Outbound, p part, uuid string) error {
	old := decodeRef(message.Replaces)
	if old.Message != "" && message.File == nil {
		if replaced, err := a.replace(ctx, old, p); replaced || err != nil {
			return err
		}
	}
	err := a.sendAnew(ctx, message, p, uuid)
	if old.Message != "" && (err == nil || refused(err)) {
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
	_, err = a.deliver(ctx, message.To, body, uuid)
	if body.Type == "interactive" && hasCode(err, badCardCodes...) {
		slog.Warn("feishu: a card was refused, and goes as text", "chat", message.To.Chat, "error", err)
		_, err = a.deliver(ctx, message.To, p.degraded(), uuid)
	}
	return err
}

type sendRequest struct {
	payload
	ReceiveID string `json:"receive_id,omitempty"`
	InThread  bool   `json:"reply_in_thread,omitempty"`
	UUID      string `json:"uuid"`
}

// deliver posts a message as close to its question as it can: as a reply to it,
// elsewhere in its thread, or else in the chat. Private chats need no quoting.
func (a *Adapter) deliver(ctx context.Context, to bots.Address, body payload, uuid string) (storedMessage, error) {
	request := sendRequest{payload: body, UUID: uuid, InThread: to.Thread != ""}
	original := to.Message
	if request.InThread && original == "" {
		original, _ = a.threads.get(to.Thread)
	}
	if original != "" && (request.InThread || !to.Private) {
		if sent, err := a.post(ctx, messagePath(original)+"/reply", request); !hasCode(err, noReplyCodes...) {
			return sent, err
		}
	}
	if request.InThread {
		latest, err := a.latestInThread(ctx, to.Thread)
		if err != nil {
			return storedMessage{}, err
		}
		if latest != "" {
			if sent, err := a.post(ctx, messagePath(latest)+"/reply", request); !hasCode(err, noReplyCodes...) {
				return sent, err
			}
		}
	}
	idType := "chat_id"
	if isUser(to.Chat) {
		idType = "open_id"
	}
	return a.post(ctx, "/im/v1/messages?receive_id_type="+idType, sendRequest{payload: body, UUID: uuid, ReceiveID: to.Chat})
}

func isUser(id string) bool { return strings.HasPrefix(id, "ou_") }

func (a *Adapter) post(ctx context.Context, path string, request sendRequest) (storedMessage, error) {
	var answer envelope[storedMessage]
	err := a.api.call(ctx, http.MethodPost, path, request, &answer)
	return answer.Data, err
}

// heed holds back a chat's messages and previews if err is a rate limit.
func (a *Adapter) heed(chat string, err error) (limited bool) {
	wait := retryAfter(err)
	if wait > 0 {
		a.pacer.Pause(chat, wait)
	}
	return wait > 0
}

// uuid names one message for Feishu's deduplication, within its 50 characters.
func uuid(key, part string) string {
	return fmt.Sprintf("%.16x", sha256.Sum256([]byte(key+"\x00"+part)))
}
