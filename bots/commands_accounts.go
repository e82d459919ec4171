package bots

import (
	"context"
	"log/slog"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/capabilities/accounts"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

// connectPatience is the longest that /connect holds up the platform's other messages.
const connectPatience = 2 * time.Second

var (
	helpConnect    = phrase.Phrase{En: "List your accounts, or connect one", Zh: "查看或连接你的账号"}
	helpDisconnect = phrase.Phrase{En: "Remove a connected account", Zh: "移除已连接的账号"}
	noAccounts     = phrase.Phrase{En: "Nothing here needs an account.", Zh: "这里没有需要连接账号的功能。"}
	serviceIsSlow  = phrase.Phrase{
		En: "The service is slow to answer. If you hear nothing within a minute, send `/connect` again.",
		Zh: "该服务响应较慢。如果一分钟内没有消息，请重新发送 `/connect`。",
	}
)

// connectCommand waits a moment for the service. A later outcome follows as a message of its own.
func (p *platform) connectCommand(ctx context.Context, in received, args []string) (store.Outgoing, error) {
	if p.options.Accounts == nil {
		return in.say(noAccounts), nil
	}
	if p.name == agent.Terminal {
		return in.reply(p.options.Accounts.Connect(ctx, in.caller(), true, args)), nil
	}
	replies, gaveUp := make(chan store.Outgoing), make(chan struct{})
	defer close(gaveUp)
	go func() {
		defer survivePanic(in.session)
		ctx := context.WithoutCancel(ctx)
		reply := in.reply(p.options.Accounts.Connect(ctx, in.caller(), in.At.Private, args))
		select {
		case replies <- reply:
		case <-gaveUp:
			if err := p.store.Enqueue(ctx, reply); err != nil {
				slog.Warn("the outcome of /connect was lost", "session", in.session, "error", err)
			}
		}
	}()
	select {
	case reply := <-replies:
		return reply, nil
	case <-time.After(connectPatience):
		return in.say(serviceIsSlow), nil
	}
}

func (p *platform) disconnectCommand(ctx context.Context, in received, args []string) (store.Outgoing, error) {
	if p.options.Accounts == nil {
		return in.say(noAccounts), nil
	}
	reply, err := p.options.Accounts.Disconnect(ctx, in.caller(), args)
	return in.reply(reply), err
}

// withoutSignInSecrets keeps sign-in links, and the codes that they lead to, from the store and the model.
// A message with such a code becomes a /connect if the person left that out, or else is not wanted.
func (p *platform) withoutSignInSecrets(message Inbound) (_ Inbound, wanted bool) {
	message.Text, message.Quote.Text = store.HideLinkPasses(message.Text), store.HideLinkPasses(message.Quote.Text)
	if !p.options.Accounts.InUse() {
		return message, true
	}
	message.Quote.Text = accounts.HideLinks(message.Quote.Text)
	if !slices.ContainsFunc(strings.Fields(message.Text), accounts.IsLandingAddress) {
		return message, true
	}
	message.Text = "/connect " + message.Text
	return message, message.Addressed && !message.Edited
}

// admits reports whether a message's sender is admitted. Whoever is admitted
// in a group may also use /connect and /disconnect in private.
func (p *platform) admits(ctx context.Context, in received) (bool, error) {
	if in.operatorAsksForLink() {
		return true, nil
	}
	admitted, err := p.admittedIn(ctx, in.settings, in.session, in.At.Private, in.From)
	if err != nil || !p.options.Accounts.InUse() || accounts.PersonOf(in.caller()) == "" {
		return admitted, err
	}
	switch c, _ := findCommand(in.Inbound); {
	case c == nil:
	case admitted && !in.At.Private: // a command starts no turn, which would record them
		return true, p.store.RecordMember(ctx, in.session, in.From)
	case !admitted && in.At.Private && (c.name == "connect" || c.name == "disconnect"):
		return p.admittedInSomeGroup(ctx, in)
	}
	return admitted, nil
}

// admittedInSomeGroup looks at the chats in which the sender has written, and then asks the platform about the allowed groups.
func (p *platform) admittedInSomeGroup(ctx context.Context, in received) (bool, error) {
	sessions, err := p.store.SessionsOf(ctx, accounts.PersonOf(in.caller()))
	if err != nil {
		return false, err
	}
	for _, session := range sessions {
		if admitted, err := p.chatAdmitted(ctx, in.settings, session); admitted || err != nil {
			return admitted, err
		}
	}
	groups := slices.DeleteFunc(slices.Clone(in.settings.Rosters[p.name].Allow), func(id string) bool {
		return !strings.HasPrefix(id, "-") && !strings.HasPrefix(id, "oc_") // a group's id on Telegram, and on Feishu
	})
	member, _ := p.memberOfAny(ctx, groups, in.From) // it logs a failure, and they count as a stranger
	return member, nil
}
