package feishu

import (
	"context"
	"errors"
	"log/slog"
	"strconv"
	"time"

	larkcontact "github.com/larksuite/oapi-sdk-go/v3/service/contact/v3"
	larkim "github.com/larksuite/oapi-sdk-go/v3/service/im/v1"

	"skillgate/internal/platforms/feishuapi"
)

// namePause is how long names are not asked for after a missing scope or an outage.
const namePause = 10 * time.Minute

// storedMessage is a message that was fetched by its id.
type storedMessage struct {
	id, kind, content string
	mentions          []mention
	deleted           bool
	sentAt            time.Time
	// sender is an open id, or a bot's app id.
	sender, senderName string
	fromPerson         bool
	// bundle is the forwarded bundle that holds it, if any.
	bundle string
}

func fromAPI(m larkim.Message) storedMessage {
	sender := feishuapi.Value(m.Sender)
	stored := storedMessage{
		id: feishuapi.Value(m.MessageId), kind: feishuapi.Value(m.MsgType), content: feishuapi.Value(feishuapi.Value(m.Body).Content),
		deleted: feishuapi.Value(m.Deleted), sentAt: fromMillis(feishuapi.Value(m.CreateTime)), bundle: feishuapi.Value(m.UpperMessageId),
		sender: feishuapi.Value(sender.Id), senderName: feishuapi.Value(sender.SenderName), fromPerson: feishuapi.Value(sender.SenderType) == "user",
	}
	for _, one := range m.Mentions {
		one := feishuapi.Value(one)
		stored.mentions = append(stored.mentions, mention{
			Key: feishuapi.Value(one.Key), ID: userID{feishuapi.Value(one.Id)}, Name: feishuapi.Value(one.Name),
		})
	}
	return stored
}

// getMessage returns a message, and all that it holds if it is a forwarded bundle.
func (a *Adapter) getMessage(ctx context.Context, id string) (message storedMessage, held []storedMessage, err error) {
	answer, err := larkim.New(a.asApp).Message.Get(ctx, larkim.NewGetMessageReqBuilder().
		MessageId(id).CardMsgContentType("user_card_content").WithSenderName(true).Build())
	if feishuapi.HasCode(err, deletedCodes...) {
		return storedMessage{id: id, deleted: true}, nil, nil
	} else if err != nil {
		return message, nil, err
	}
	for _, item := range answer.Data.Items {
		if one := fromAPI(feishuapi.Value(item)); one.id == id && message.id == "" {
			message = one
		} else {
			held = append(held, one)
		}
	}
	if message.id == "" {
		err = errors.New("feishu: the answer does not hold the message")
	}
	return message, held, err
}

// nameOf returns a person's name, or "" where the app may not read it.
func (a *Adapter) nameOf(ctx context.Context, openID string) string {
	if name, known := a.names.get(openID); known || ctx.Err() != nil || time.Now().Unix() < a.namesPausedUntil.Load() {
		return name
	}
	started := time.Now()
	answer, err := larkcontact.New(a.asApp).User.BasicBatch(ctx, larkcontact.NewBasicBatchUserReqBuilder().UserIdType("open_id").
		Body(&larkcontact.BasicBatchUserReqBody{UserIds: []string{openID}}).Build())
	var name string
	switch {
	case err == nil && len(answer.Data.Users) > 0:
		name = feishuapi.Value(feishuapi.Value(answer.Data.Users[0]).Name)
	case ctx.Err() != nil && time.Since(started) < a.lookupTime*2/3: // an earlier lookup used up the time
		return ""
	case feishuapi.HasCode(err, codeMissingScope) || err != nil && !feishuapi.Refused(err):
		a.namesPausedUntil.Store(time.Now().Add(namePause).Unix())
		a.nameLog.Do(func() { slog.Warn("feishu: the model is not told senders' names", "error", err) })
		return ""
	}
	a.names.put(openID, name)
	return name
}

// latestInThread finds a message to reply to, since nothing can be sent to a thread's id.
// It returns "" if there is none, or the app may not read the thread.
func (a *Adapter) latestInThread(ctx context.Context, thread string) (string, error) {
	answer, err := larkim.New(a.asApp).Message.List(ctx, larkim.NewListMessageReqBuilder().
		ContainerIdType("thread").ContainerId(thread).SortType("ByCreateTimeDesc").PageSize(20).Build())
	if feishuapi.Refused(err) {
		slog.Warn("feishu: a thread cannot be read, so its message goes to the chat", "thread", thread, "error", err)
		return "", nil
	} else if err != nil {
		return "", err
	}
	for _, item := range answer.Data.Items {
		if message := fromAPI(feishuapi.Value(item)); !message.deleted {
			return message.id, nil
		}
	}
	return "", nil
}

// fromMillis reads the API's times. What is no number gives the zero time.
func fromMillis(text string) time.Time {
	millis, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}
