// Package webchat is the platform behind the web console's chat page. Its chats are rows in the store,
// so a turn on one node shows on a page that another serves. The console signs people in and draws the page.
package webchat

import (
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/internal/store"
)

// Platform starts the ids of its sessions, such as "web::operator".
const Platform agent.Platform = "web"

// Adapter is the platform. Each chat is private, and has the id of the one person who writes in it.
type Adapter struct {
	Log
	// listening is closed once receiver is set.
	listening chan struct{}
	once      sync.Once
	receiver  bots.Receiver
}

var (
	_ bots.Describer    = (*Adapter)(nil)
	_ bots.Previewer    = (*Adapter)(nil)
	_ bots.StatusShower = (*Adapter)(nil)
	_ bots.Fetcher      = (*Adapter)(nil)
)

// New reads and writes nothing yet.
func New(db *store.Store) *Adapter { return &Adapter{Log: Log{db}, listening: make(chan struct{})} }

// Platform returns "web".
func (a *Adapter) Platform() agent.Platform { return Platform }

// Traits describes a page that one person reads.
func (a *Adapter) Traits() bots.Traits {
	return bots.Traits{
		Name: "a chat page in the browser", NoGroups: true, NoMentions: true, NoToasts: true, AnyLength: true, MaxFileBytes: MaxFileBytes,
		Previews: bots.PreviewRules{Sequenced: true},
	}
}

// Listen has nothing to connect to: messages come through Say and Press.
func (a *Adapter) Listen(ctx context.Context, receiver bots.Receiver) error {
	a.once.Do(func() {
		a.receiver = receiver
		close(a.listening)
	})
	receiver.Health(nil, 0)
	<-ctx.Done()
	return nil
}

func (a *Adapter) awaitReceiver(ctx context.Context) error {
	select {
	case <-a.listening:
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

func sessionOf(at bots.Address) agent.SessionID {
	return agent.NewSessionID(Platform, at.Chat, at.Thread)
}

func inbound(session agent.SessionID, from agent.Speaker, id, text string) bots.Inbound {
	chat, thread := session.Chat()
	return bots.Inbound{ID: chat + ":" + id, From: from, At: bots.Address{Chat: chat, Thread: thread, Private: true}, Text: text, Addressed: true}
}

// Sent is a message as a person sends it.
type Sent struct {
	ID string
	// Text goes to the bot. Shown is what the chat keeps of it.
	Text, Shown string
	// Files are those that AddFile has stored.
	Files []File
}

// Say takes a person's message. A repeat of an id does nothing.
// The message shows only once the bot has accepted it, but takes its place before any reply.
func (a *Adapter) Say(ctx context.Context, session agent.SessionID, from agent.Speaker, sent Sent) error {
	if err := a.awaitReceiver(ctx); err != nil {
		return err
	}
	ref := "said:" + sent.ID
	if err := a.add(ctx, session, ref, Message{Kind: unaccepted, Text: sent.Shown, Files: sent.Files}); err != nil {
		return err
	}
	message := inbound(session, from, sent.ID, sent.Text)
	for _, file := range sent.Files {
		kind := bots.AttachedFile
		if file.IsPicture() {
			kind = bots.AttachedPhoto
		}
		message.Attachments = append(message.Attachments, bots.Attachment{Kind: kind, Ref: file.Ref, Name: file.Name})
	}
	if err := a.receiver.Accept(ctx, message); err != nil {
		return err
	}
	return a.markAccepted(ctx, session, ref)
}

// Press runs the command of one of a message's buttons, and returns a short line about it. It fails with
// ErrGone if the message no longer has that button.
func (a *Adapter) Press(ctx context.Context, session agent.SessionID, from agent.Speaker, id int64, command string) (toast string, err error) {
	message, err := a.Message(ctx, session, id)
	if err != nil {
		return "", err
	}
	if !slices.ContainsFunc(message.Buttons, func(button store.Button) bool { return button.Command == command }) {
		return "", ErrGone
	}
	return a.press(ctx, session, from, bots.MessageRef(message.ref), command)
}

// Stop is /stop, without a message of the person's.
func (a *Adapter) Stop(ctx context.Context, session agent.SessionID, from agent.Speaker) error {
	_, err := a.press(ctx, session, from, "", "/stop")
	return err
}

func (a *Adapter) press(ctx context.Context, session agent.SessionID, from agent.Speaker, on bots.MessageRef, command string) (toast string, err error) {
	if err := a.awaitReceiver(ctx); err != nil {
		return "", err
	}
	press := inbound(session, from, "press:"+rand.Text(), command)
	press.Pressed = on
	return a.receiver.AcceptPress(ctx, press)
}

// Send shows a message whole. One that replaces another keeps that one's place and reference, so it can be replaced again.
func (a *Adapter) Send(ctx context.Context, out bots.Outbound, _ string) (string, error) {
	session, ref := sessionOf(out.To), out.Key
	if out.Replaces != "" {
		ref = string(out.Replaces)
	}
	message := Message{Kind: Kind(cmp.Or(out.Kind, bots.KindNotice)), Text: out.Markdown}
	message.Buttons = out.Buttons
	if out.File != nil {
		if out.File.Size > MaxFileBytes {
			return "", &bots.RefusalError{Reason: bots.RefusedTooLarge, Detail: fmt.Sprint(MaxFileBytes>>20, " MiB")}
		}
		file, err := a.putFile(ctx, session, out.Key, out.File.Name, out.File.Content)
		if err != nil {
			return "", err
		}
		message.Files = []File{file}
	}
	err := a.put(ctx, session, ref, message)
	if err == nil {
		out.ReportShown(bots.MessageRef(ref))
	}
	return "", err
}

// ShowStatus posts a message, or edits the one that it replaces.
func (a *Adapter) ShowStatus(ctx context.Context, out bots.Outbound) (bots.MessageRef, error) {
	out.Replaces = cmp.Or(out.Replaces, bots.MessageRef(out.Key))
	_, err := a.Send(ctx, out, "")
	return out.Replaces, err
}

// Typing does nothing: the page asks the store whether a turn runs.
func (a *Adapter) Typing(context.Context, bots.Address) {}

// OpenPreview adds an empty message, which does not show until it has text.
func (a *Adapter) OpenPreview(ctx context.Context, to bots.Address, key string) (bots.MessageRef, error) {
	// It finishes even if the turn ends meanwhile, so that the answer learns of it.
	return bots.MessageRef(key), a.add(context.WithoutCancel(ctx), sessionOf(to), key, Message{Kind: Preview})
}

// UpdatePreview changes nothing once the answer has taken the preview's place.
func (a *Adapter) UpdatePreview(ctx context.Context, to bots.Address, preview bots.MessageRef, markdown string) error {
	return a.db.WriteLazily(ctx, func(t *store.Tx) error {
		return t.Exec(`UPDATE web_messages SET body = $3, version = version + 1 WHERE session = $1 AND ref = $2 AND kind = $4`,
			sessionOf(to), string(preview), store.AsJSON(Message{Text: markdown}), string(Preview))
	})
}

// DiscardPreview removes a message.
func (a *Adapter) DiscardPreview(ctx context.Context, to bots.Address, preview bots.MessageRef) error {
	_, err := a.db.WriteOne(ctx, `DELETE FROM web_messages WHERE session = $1 AND ref = $2`, sessionOf(to), string(preview))
	return err
}

// Fetch opens a file that a person has added.
func (a *Adapter) Fetch(ctx context.Context, ref string) (io.ReadCloser, error) {
	content, err := a.OpenFile(ctx, ref)
	return io.NopCloser(content), err
}

// UserOf returns the id under which someone from elsewhere, such as "tg:42", writes here. It is
// another person to the bot, with none of that one's notes, accounts or history.
func UserOf(person string) string { return strings.ReplaceAll(person, ":", ".") }
