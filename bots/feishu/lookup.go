package feishu

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"net/url"
	"strconv"
	"sync"
	"time"

	"skillgate/bots"
)

const (
	maxRemembered = 4096
	// namePause is how long names are not asked for after a missing scope or an outage.
	namePause = 10 * time.Minute
)

// storedMessage is a message as the API returns it.
type storedMessage struct {
	ID      string `json:"message_id"`
	Type    string `json:"msg_type"`
	Deleted bool   `json:"deleted"`
	Sender  struct {
		ID   string `json:"id"` // an open id, or a bot's app id
		Type string `json:"sender_type"`
		Name string `json:"sender_name"`
	} `json:"sender"`
	Body struct {
		Content string `json:"content"`
	} `json:"body"`
	Mentions []mention `json:"mentions"`
}

type messageList = envelope[struct {
	Items []storedMessage `json:"items"`
}]

func messagePath(id string) string { return "/im/v1/messages/" + url.PathEscape(id) }

func (a *Adapter) getMessage(ctx context.Context, id string) (storedMessage, error) {
	const query = "?card_msg_content_type=user_card_content&with_sender_name=true"
	var list messageList
	err := a.api.call(ctx, http.MethodGet, messagePath(id)+query, nil, &list)
	switch {
	case hasCode(err, deletedCodes...):
		return storedMessage{ID: id, Deleted: true}, nil
	case err != nil:
		return storedMessage{}, err
	case len(list.Data.Items) == 0:
		return storedMessage{}, errors.New("feishu: the answer holds no message")
	}
	return list.Data.Items[0], nil
}

// addQuote adds the message that in replies to. Its files come along, since a file
// cannot hold a mention; but not in a thread, where every message quotes the first.
func (a *Adapter) addQuote(ctx context.Context, in *bots.Inbound, id string) error {
	message, err := a.getMessage(ctx, id)
	if hasCode(err, codeMissingScope, codeNoPermission) {
		a.scopeLog.Do(func() {
			slog.Warn("feishu: quotes need the scope im:message:readonly, or the one that the error names", "error", err)
		})
	}
	if err != nil {
		return err
	}
	bot := a.bot.Load()
	byBot := message.Sender.ID == a.options.AppID || message.Sender.ID == bot.OpenID
	in.Addressed = in.Addressed || byBot
	if message.Deleted {
		return nil
	}
	body := readContent(id, message.Type, message.Body.Content, message.Mentions, bot.OpenID)
	in.Quote = bots.Quote{Author: message.Sender.Name, Text: body.text}
	if body.text == "" && len(body.attachments) > 0 {
		in.Quote.Text = "[" + string(body.attachments[0].Kind) + " " + body.attachments[0].Name + "]"
	}
	if byBot {
		in.Quote.Author = bot.Name
	} else if in.Quote.Author == "" && message.Sender.Type == "user" {
		in.Quote.Author = a.nameOf(ctx, message.Sender.ID)
	}
	if !byBot && in.At.Thread == "" && message.Type != "audio" { // a transcript would pass for the asker's words
		in.Attachments = append(in.Attachments, body.attachments...)
	}
	return nil
}

// nameOf returns a person's name, or "" where the app may not read it.
func (a *Adapter) nameOf(ctx context.Context, openID string) string {
	if name, known := a.names.get(openID); known || ctx.Err() != nil || time.Now().Unix() < a.namesPausedUntil.Load() {
		return name
	}
	asked := struct {
		UserIDs []string `json:"user_ids"`
	}{[]string{openID}}
	var answer envelope[struct{ Users []struct{ Name string } }]
	err := a.api.call(ctx, http.MethodPost, "/contact/v3/users/basic_batch?user_id_type=open_id", asked, &answer)
	if hasCode(err, codeMissingScope) || err != nil && !refused(err) {
		a.namesPausedUntil.Store(time.Now().Add(namePause).Unix())
		slog.Debug("feishu: senders' names are not available", "error", err)
		return ""
	}
	var name string
	if users := answer.Data.Users; len(users) > 0 {
		name = users[0].Name
	}
	a.names.put(openID, name)
	return name
}

// latestInThread finds a message to reply to, since nothing can be sent to a thread's id.
// It returns "" if there is none, or the app may not read the thread.
func (a *Adapter) latestInThread(ctx context.Context, thread string) (string, error) {
	const path = "/im/v1/messages?container_id_type=thread&sort_type=ByCreateTimeDesc&page_size=20&container_id="
	var list messageList
	err := a.api.call(ctx, http.MethodGet, path+url.QueryEscape(thread), nil, &list)
	if refused(err) {
		slog.Warn("feishu: a thread cannot be read, so its message goes to the chat", "thread", thread, "error", err)
		return "", nil
	}
	for _, message := range list.Data.Items {
		if !message.Deleted {
			return message.ID, nil
		}
	}
	return "", err
}

// fromMillis reads the API's times. What is no number gives the zero time.
func fromMillis(text string) time.Time {
	millis, err := strconv.ParseInt(text, 10, 64)
	if err != nil {
		return time.Time{}
	}
	return time.UnixMilli(millis)
}

// memo remembers what can be looked up again. It starts afresh when full.
type memo struct {
	mu     sync.Mutex
	values map[string]string
}

func (m *memo) get(key string) (string, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	value, ok := m.values[key]
	return value, ok
}

func (m *memo) put(key, value string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.values == nil || len(m.values) >= maxRemembered {
		m.values = map[string]string{}
	}
	m.values[key] = value
}
