package bots

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

// maxUnsentReplies is how many messages may wait in a chat's outbox before its commands go unanswered.
const maxUnsentReplies = 100

// Phrase is one of the bot's own sentences, in English and Chinese.
type Phrase = phrase.Phrase

// Reply is a command's answer. Received.Reply and Received.Say make one.
type Reply = store.Outgoing

// Command is a chat command. It is answered at once, without the model and ahead of the session's queue.
// It runs before its reply is stored, so a crash between the two repeats it: it must be safe to repeat.
type Command struct {
	// Name has no slash.
	Name string
	// Help is its line in the menu. Without one it is not listed.
	Help Phrase
	// Usage, if set, takes the place of a reply's buttons on a platform that has none.
	Usage Phrase
	// Run holds up the platform's other messages, so it must be quick. After an error the platform delivers the command again.
	Run func(ctx context.Context, in Received, args []string) (Reply, error)
	// Admits, if set, may let someone use the command in private who is not admitted there.
	Admits func(ctx context.Context, in Received) (bool, error)
}

// Commands are the chat commands that features add to the built-in ones.
type Commands []Command

func (c Commands) all() []Command { return append(builtInCommands(), c...) }

// Check refuses a name that is taken, or that a platform's menu would refuse.
func (c Commands) Check() error {
	seen := map[string]bool{}
	for _, command := range c.all() {
		if seen[command.Name] {
			return fmt.Errorf("two chat commands are named /%s", command.Name)
		}
		if command.Name == "" || len(command.Name) > 32 || strings.Trim(command.Name, "abcdefghijklmnopqrstuvwxyz0123456789_") != "" {
			return fmt.Errorf("a chat command's name has 1 to 32 lower-case letters, digits or underscores, unlike %q", command.Name)
		}
		seen[command.Name] = true
	}
	return nil
}

// Menu lists the commands in "en" or "zh".
func (c Commands) Menu(language string) (menu []MenuEntry) {
	for _, command := range c.all() {
		if command.Help != (Phrase{}) {
			menu = append(menu, MenuEntry{Name: command.Name, Description: command.Help.In(language)})
		}
	}
	return menu
}

// Has reports whether text starts with one of the commands. In a group, any other slash word is meant for another bot.
func (c Commands) Has(text string) bool {
	command, _ := c.find(Inbound{Text: text, Addressed: true})
	return command != nil
}

// find returns nil for an ordinary message, which may well start with a slash.
func (c Commands) find(in Inbound) (_ *Command, args []string) {
	text := strings.TrimSpace(in.Text)
	if !in.Addressed || !strings.HasPrefix(text, "/") {
		return nil, nil
	}
	words, all := strings.Fields(text), c.all()
	i := slices.IndexFunc(all, func(c Command) bool { return strings.EqualFold(c.Name, words[0][1:]) })
	if i < 0 {
		return nil, nil
	}
	return &all[i], words[1:]
}

// runCommand carries out a command and queues its reply, which it returns. It does nothing for a redelivery.
func (p *platform) runCommand(ctx context.Context, in Received, c *Command, args []string) (Reply, error) {
	if seen, err := p.store.Seen(ctx, in.Key()); seen || err != nil {
		return Reply{}, err
	}
	reply, err := c.Run(ctx, in, args)
	if err != nil {
		return reply, fmt.Errorf("/%s: %w", c.Name, err)
	}
	if len(reply.Buttons) > 0 && c.Usage != (Phrase{}) && p.traits().NoButtons {
		reply.Markdown, reply.Buttons = reply.Markdown+"\n\n"+c.Usage.In(in.From.Language), nil
	}
	if reply.Kind == kindToast {
		return reply, nil
	}
	reply.Commander = in.From.ID
	return reply, p.store.Handled(ctx, in.Key(), reply, maxUnsentReplies)
}

// kindToast marks the Reply of Received.Toast, which is never queued.
const kindToast = "toast"

// Toast answers without a message in the chat: only whoever pressed a button sees the sentence. Nothing is
// stored, so a command that changes something should call Tx.MarkHandled with Key in that commit.
func (in Received) Toast(sentence Phrase, args ...any) Reply {
	reply := in.Say(sentence, args...)
	reply.Kind = kindToast
	return reply
}

// Person names the sender by platform and id, such as "tg:42".
func (in Received) Person() string { return agent.PersonOf(in.Session, in.From) }

// Traits are those of the platform that the message came from.
func (in Received) Traits() Traits { return in.platform.traits() }

// ReplyWithin runs slow work for a command. If that outlasts patience it says meanwhile,
// and the work's own reply follows as a message of its own.
func (in Received) ReplyWithin(ctx context.Context, patience time.Duration, meanwhile Phrase, work func(context.Context) Reply) Reply {
	replies, gaveUp := make(chan Reply), make(chan struct{})
	defer close(gaveUp)
	go func() {
		defer survivePanic(in.Session)
		ctx := context.WithoutCancel(ctx)
		reply := work(ctx)
		select {
		case replies <- reply:
		case <-gaveUp:
			if err := in.platform.store.Enqueue(ctx, reply); err != nil {
				slog.Warn("the late reply to a command was lost", "session", in.Session, "error", err)
			}
		}
	}()
	select {
	case reply := <-replies:
		return reply
	case <-time.After(patience):
		return in.Say(meanwhile)
	}
}
