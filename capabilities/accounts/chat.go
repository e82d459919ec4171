package accounts

import (
	"context"
	"slices"
	"strings"
	"time"

	"skillgate/bots"
	"skillgate/internal/text/phrase"
)

// connectPatience is the longest that /connect holds up the platform's other messages.
const connectPatience = 2 * time.Second

var (
	helpConnect    = phrase.Phrase{En: "List your accounts, or connect one", Zh: "查看或连接你的账号"}
	helpDisconnect = phrase.Phrase{En: "Remove a connected account", Zh: "移除已连接的账号"}
	serviceIsSlow  = phrase.Phrase{
		En: "The service is slow to answer. If you hear nothing within a minute, send `/connect` again.",
		Zh: "该服务响应较慢。如果一分钟内没有消息，请重新发送 `/connect`。",
	}
)

// connectCommand waits a moment for the service. A later outcome follows as a message of its own.
func (m *Manager) connectCommand(ctx context.Context, in bots.Received, args []string) (bots.Reply, error) {
	if in.Traits().Trusted {
		return in.Reply(m.Connect(ctx, in.Caller(), true, args)), nil
	}
	return in.ReplyWithin(ctx, connectPatience, serviceIsSlow, func(ctx context.Context) bots.Reply {
		return in.Reply(m.Connect(ctx, in.Caller(), in.At.Private, args))
	}), nil
}

func (m *Manager) disconnectCommand(ctx context.Context, in bots.Received, args []string) (bots.Reply, error) {
	reply, err := m.Disconnect(ctx, in.Caller(), args)
	return in.Reply(reply), err
}

// admits lets whoever is admitted in a group connect and disconnect in private.
func (m *Manager) admits(ctx context.Context, in bots.Received) (bool, error) {
	if !m.inUse() || holderOf(in.Caller()) == "" {
		return false, nil
	}
	return in.AdmittedInSomeGroup(ctx)
}

// hideSecrets keeps sign-in links, and the codes that they lead to, from the store and the model.
// A message with such a code becomes a /connect if the person left that out, or else is not wanted.
func (m *Manager) hideSecrets(message *bots.Inbound) (wanted bool) {
	if !m.inUse() {
		return true
	}
	message.Quote.Text = HideLinks(message.Quote.Text)
	if !slices.ContainsFunc(strings.Fields(message.Text), IsLandingAddress) {
		return true
	}
	message.Text = "/connect " + message.Text
	return message.Addressed && !message.Edited
}
