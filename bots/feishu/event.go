package feishu

import (
	"cmp"
	"context"
	"encoding/json"
	"log/slog"
	"strings"
	"sync"
	"time"
	"unicode"

	larkevent "github.com/larksuite/oapi-sdk-go/v3/event"
	"github.com/larksuite/oapi-sdk-go/v3/event/dispatcher/callback"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/platforms/feishuapi"
)

const (
	maxEventBytes = 1 << 20
	// lookupBudget leaves half of Feishu's three seconds for storing the message.
	lookupBudget = 1500 * time.Millisecond
)

// event is a message, a press or a webhook's challenge, as either transport delivers it.
type event struct {
	Type      string                `json:"type"`
	Challenge string                `json:"challenge"`
	Token     string                `json:"token"`
	Header    larkevent.EventHeader `json:"header"`
	Body      json.RawMessage       `json:"event"`
}

// eventAnswer goes back with the acknowledgement of a challenge or a press.
type eventAnswer struct {
	Challenge string          `json:"challenge,omitempty"`
	Toast     *callback.Toast `json:"toast,omitempty"`
}

// storeEvent hands an event to the receiver.
type storeEvent func(context.Context, bots.Receiver) (eventAnswer, error)

type messageEvent struct {
	Sender struct {
		ID   userID `json:"sender_id"`
		Type string `json:"sender_type"`
	} `json:"sender"`
	Message struct {
		ID         string    `json:"message_id"`
		ParentID   string    `json:"parent_id"`
		ChatID     string    `json:"chat_id"`
		ChatType   string    `json:"chat_type"`
		ThreadID   string    `json:"thread_id"`
		CreateTime string    `json:"create_time"`
		Type       string    `json:"message_type"`
		Content    string    `json:"content"`
		Mentions   []mention `json:"mentions"`
	} `json:"message"`
}

type pressEvent struct {
	Operator struct {
		OpenID string `json:"open_id"`
	} `json:"operator"`
	Action struct {
		Value buttonValue `json:"value"`
	} `json:"action"`
	Context struct {
		MessageID string `json:"open_message_id"`
		ChatID    string `json:"open_chat_id"`
	} `json:"context"`
}

// parseEvent turns what is unreadable into an event of no kind, as a redelivery would be no better.
func parseEvent(payload []byte) (parsed event) {
	decode(payload, &parsed)
	return parsed
}

func decode(data []byte, into any) bool {
	err := json.Unmarshal(data, into)
	if err != nil {
		slog.Warn("feishu: skipped an unreadable event", "error", err)
	}
	return err == nil
}

// lineUp gives an event its place among those of its chat, and returns the
// function that stores it, which must be called. Events of other kinds are dropped.
func (a *Adapter) lineUp(e event) storeEvent {
	var message messageEvent
	var press pressEvent
	var added addedEvent
	var recalled recallEvent
	switch {
	case e.Header.EventType == "im.message.recalled_v1" && decode(e.Body, &recalled) && recalled.MessageID != "":
		return a.recall(recalled)
	case e.Header.EventType == "im.chat.member.bot.added_v1" && decode(e.Body, &added) && added.ChatID != "":
		return a.invite(added)
	case e.Header.EventType == "im.message.receive_v1" && decode(e.Body, &message) && message.fromPerson():
		return a.inOrder(message.Message.ChatID, func(ctx context.Context) (bots.Inbound, error) {
			return a.readMessage(ctx, message)
		})
	case e.Header.EventType == "card.action.trigger" && decode(e.Body, &press) && press.isCommand():
		return a.inOrder(press.Context.ChatID, func(ctx context.Context) (bots.Inbound, error) {
			return a.readPress(ctx, e.Header.EventID, press), nil
		})
	}
	return func(context.Context, bots.Receiver) (eventAnswer, error) { return eventAnswer{}, nil }
}

// inOrder lets lookups overlap, while a message that needs none cannot overtake one that does.
func (a *Adapter) inOrder(chat string, read func(context.Context) (bots.Inbound, error)) storeEvent {
	ahead, leave := a.lines.join(chat)
	return func(ctx context.Context, receiver bots.Receiver) (answer eventAnswer, err error) {
		defer leave()
		lookups, cancel := context.WithTimeout(ctx, a.lookupTime)
		defer cancel()
		inbound, err := read(lookups)
		if ahead != nil {
			<-ahead
		}
		if err == nil {
			answer, err = accept(ctx, receiver, inbound)
		}
		if err != nil && ctx.Err() == nil {
			a.storeLog.Do(func() {
				slog.Warn("feishu: an event was not stored, and is not acknowledged", "chat", chat, "error", err)
			})
		}
		return answer, err
	}
}

func accept(ctx context.Context, receiver bots.Receiver, inbound bots.Inbound) (answer eventAnswer, err error) {
	if inbound.Pressed == "" {
		return answer, receiver.Accept(ctx, inbound)
	}
	toast, err := receiver.AcceptPress(ctx, inbound)
	if toast != "" {
		answer.Toast = &callback.Toast{Type: "info", Content: toast}
	}
	return answer, err
}

// lines holds the last place in each chat that has events under way.
type lines struct {
	last sync.Map
}

// join returns a channel that closes when the event ahead has left, or nil for the first.
func (l *lines) join(chat string) (ahead <-chan struct{}, leave func()) {
	place := make(chan struct{})
	if previous, ok := l.last.Swap(chat, place); ok {
		ahead = previous.(chan struct{})
	}
	return ahead, func() {
		l.last.CompareAndDelete(chat, place)
		close(place)
	}
}

func (e messageEvent) fromPerson() bool {
	return e.Sender.Type == "user" && e.Sender.ID.OpenID != "" && e.Message.ID != "" && e.Message.ChatID != ""
}

func (a *Adapter) readMessage(ctx context.Context, e messageEvent) (bots.Inbound, error) {
	m := e.Message
	body := a.readContent(m.ID, m.Type, m.Content, m.Mentions)
	inbound := bots.Inbound{
		ID:          m.ID,
		From:        agent.Speaker{ID: e.Sender.ID.OpenID},
		At:          bots.Address{Chat: m.ChatID, Thread: m.ThreadID, Message: m.ID, Private: m.ChatType == "p2p"},
		SentAt:      fromMillis(m.CreateTime),
		Text:        body.text,
		Attachments: body.attachments,
		// Pictures that are sent together arrive one by one, unmarked, and a bundle before its comment.
		MoreLikely: m.Type == "image" || m.Type == kindBundle,
		Forwarded:  m.Type == kindBundle,
	}
	if inbound.Text == "" && len(inbound.Attachments) == 0 {
		inbound.Text = "[a message without text]"
	}
	command := a.options.Commands.Has(body.text) && !body.mentionsOtherBot
	inbound.Addressed = inbound.At.Private || body.mentionsBot || command
	if m.ThreadID != "" {
		a.threads.put(m.ThreadID, m.ID)
	}
	var naming sync.WaitGroup // side by side, the lookups fit the time that one has
	defer naming.Wait()
	if inbound.Addressed {
		naming.Go(func() { a.nameOf(ctx, e.Sender.ID.OpenID) })
	}
	if inbound.Addressed && !inbound.At.Private {
		naming.Go(func() { a.lookUpTitle(ctx, m.ChatID) })
	}
	if m.Type == kindBundle {
		inbound.Text = a.readBundle(ctx, m.ID)
	}
	if m.ParentID == "" {
		a.firstInThread(inbound) // it brings its own files
	} else if err := a.addQuote(ctx, &inbound, m.ParentID); err != nil && !feishuapi.Refused(err) && !inbound.Addressed {
		return inbound, err // it may be a reply to the bot: the redelivery will tell
	}
	if naming.Wait(); inbound.Addressed {
		inbound.From.Name = a.nameOf(ctx, inbound.From.ID)
	}
	title, _ := a.titles.get(m.ChatID)
	inbound.ChatTitle = title.value
	inbound.From.Language = a.language(body.text)
	return inbound, nil
}

// language stands in for the tag that Feishu's events lack. Words speak for
// themselves; a command or a picture is taken for Chinese on Feishu, and not on Lark.
func (a *Adapter) language(text string) string {
	wordless := text == "" || a.options.Commands.Has(text)
	if wordless && a.options.APIURL == defaultAPIURL || strings.ContainsFunc(text, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
		return "zh"
	}
	return ""
}

func (e pressEvent) isCommand() bool {
	return e.Action.Value.Command != "" && e.Operator.OpenID != "" && e.Context.ChatID != ""
}

func (a *Adapter) readPress(ctx context.Context, eventID string, e pressEvent) bots.Inbound {
	value := e.Action.Value
	return bots.Inbound{
		ID:   eventID,
		From: agent.Speaker{ID: e.Operator.OpenID, Name: a.nameOf(ctx, e.Operator.OpenID), Language: cmp.Or(value.Language, a.language(value.Command))},
		At: bots.Address{
			Chat: e.Context.ChatID, Thread: value.Thread, Message: e.Context.MessageID, Private: value.Private,
		},
		Text:      value.Command,
		Addressed: true,
		Pressed:   messageRef{Message: e.Context.MessageID, Card: value.Card, Created: value.Created, Pressed: time.Now().UnixMilli()}.encode(),
	}
}
