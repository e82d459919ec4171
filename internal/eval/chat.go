package eval

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"slices"
	"strings"
	"sync"
	"unicode"

	"skillgate/agent"
	"skillgate/bots"
)

const defaultPlatform agent.Platform = "eval"

const defaultGroup = "team"

// chat is the platform of one play: it speaks the case's steps, and keeps what the bot posts.
type chat struct {
	c         Case
	listening chan struct{}
	receiver  bots.Receiver

	mu          sync.Mutex
	sent        int
	posts       []post
	attachments map[string][]byte
	// language is that of the latest message. A real platform would tell each person's.
	language string
}

// post is a message of the bot's, with the content of its file.
type post struct {
	bots.Outbound
	content []byte
}

var (
	_ bots.Fetcher       = (*chat)(nil)
	_ bots.MemberChecker = (*chat)(nil)
)

func newChat(c Case) *chat {
	return &chat{c: c, listening: make(chan struct{}), attachments: map[string][]byte{}}
}

func (ch *chat) Platform() agent.Platform { return cmp.Or(ch.c.Chat.Platform(), defaultPlatform) }

func (ch *chat) Traits() bots.Traits {
	traits := bots.Traits{Name: "a chat service", AnyLength: true}
	if ch.c.Group {
		traits.GroupPrefix = ch.addressOf(Step{}).Chat
	}
	return traits
}

func (ch *chat) Listen(ctx context.Context, receiver bots.Receiver) error {
	ch.receiver = receiver
	receiver.Health(nil, 0)
	close(ch.listening)
	<-ctx.Done()
	return nil
}

func (ch *chat) Send(_ context.Context, message bots.Outbound, _ string) (_ string, err error) {
	kept := post{Outbound: message}
	if message.File != nil {
		if kept.content, err = io.ReadAll(message.File.Content); err != nil {
			return "", err
		}
	}
	ch.mu.Lock()
	defer ch.mu.Unlock()
	ch.posts = append(ch.posts, kept)
	return "", nil
}

func (ch *chat) Fetch(_ context.Context, ref string) (io.ReadCloser, error) {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	return io.NopCloser(bytes.NewReader(ch.attachments[ref])), nil
}

// IsMember puts everyone into the case's group.
func (ch *chat) IsMember(context.Context, string, string) (bool, error) { return true, nil }

func (ch *chat) postsFrom(first int) []post {
	ch.mu.Lock()
	defer ch.mu.Unlock()
	return slices.Clone(ch.posts[first:])
}

// addressOf returns where a step is spoken.
func (ch *chat) addressOf(step Step) bots.Address {
	id, thread := ch.c.Chat.Chat()
	switch own := cmp.Or(step.As, admin); {
	case step.Private:
		return bots.Address{Chat: own, Private: true}
	case ch.c.Group:
		return bots.Address{Chat: cmp.Or(id, defaultGroup), Thread: thread}
	default:
		return bots.Address{Chat: cmp.Or(id, own), Thread: thread, Private: true}
	}
}

func (ch *chat) sessionAt(at bots.Address) agent.SessionID {
	return agent.NewSessionID(ch.Platform(), at.Chat, at.Thread)
}

func (ch *chat) newMessage(person string, at bots.Address, text string) bots.Inbound {
	ch.sent++
	at.Message = fmt.Sprint(ch.sent)
	message := bots.Inbound{
		ID: at.Message, At: at, Text: text, Addressed: true, From: agent.Speaker{ID: person, Name: person, Language: ch.language},
	}
	if person == admin { // a real speaker has a name before the id and the role
		message.From.Name = "Alex"
	}
	if !at.Private {
		message.ChatTitle = "Team"
	}
	return message
}

func (ch *chat) say(ctx context.Context, step Step) error {
	ch.mu.Lock()
	if ch.language = "en"; strings.ContainsFunc(step.Say, func(r rune) bool { return unicode.Is(unicode.Han, r) }) {
		ch.language = "zh"
	}
	message := ch.newMessage(cmp.Or(step.As, admin), ch.addressOf(step), strings.TrimSpace(step.Say))
	for i, file := range step.Attach {
		attachment := bots.Attachment{Kind: bots.AttachedFile, Name: file.Name, Ref: fmt.Sprint(message.ID, ".", i)}
		if matchesGlob("*.jpg|*.jpeg|*.png|*.webp", strings.ToLower(path.Base(file.Name))) {
			attachment.Kind = bots.AttachedPhoto
		}
		ch.attachments[attachment.Ref], message.Attachments = file.Content, append(message.Attachments, attachment)
	}
	ch.mu.Unlock()
	return ch.receiver.Accept(ctx, message)
}

// pressLabel presses the newest button in the speaker's reach that has the step's label. The very words come before
// a label that only holds them. Allow and Deny are found in any language.
func (ch *chat) pressLabel(ctx context.Context, step Step) error {
	person, label := cmp.Or(step.As, admin), strings.ToLower(step.Press)
	for _, fits := range []func(bots.Button) bool{
		func(b bots.Button) bool { return strings.ToLower(b.Label) == label },
		func(b bots.Button) bool { return label == "allow" && strings.HasPrefix(b.Command, "/approve") },
		func(b bots.Button) bool { return label == "deny" && strings.HasPrefix(b.Command, "/deny") },
		func(b bots.Button) bool { return strings.Contains(strings.ToLower(b.Label), label) },
	} {
		for _, message := range slices.Backward(ch.postsFrom(0)) {
			inReach := message.To.Chat == person || message.To.Chat == ch.addressOf(step).Chat
			if i := slices.IndexFunc(message.Buttons, fits); i >= 0 && inReach {
				return ch.press(ctx, person, message, message.Buttons[i])
			}
		}
	}
	return errors.New(person + " was shown no button " + step.Press)
}

func (ch *chat) press(ctx context.Context, person string, on post, button bots.Button) error {
	at := on.To
	at.Private = !ch.c.Group || at.Chat != ch.addressOf(Step{}).Chat
	ch.mu.Lock()
	message := ch.newMessage(person, at, button.Command)
	ch.mu.Unlock()
	message.Pressed = bots.MessageRef(on.Key)
	_, err := ch.receiver.AcceptPress(ctx, message)
	return err
}
