package console

import (
	"context"

	"skillgate/bots"
	"skillgate/bots/webchat"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/ops"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

var (
	consoleLink = phrase.Phrase{
		En: "This link signs you in to the web console. It works once, and only for a short while. Do not pass it on.\n\n%s",
		Zh: "点击此链接登录网页控制台。链接仅可使用一次，且很快会过期，请勿转发。\n\n%s",
	}
	consoleInPrivate = phrase.Phrase{En: "Send `/console` in a private chat with me.", Zh: "请在与我的私聊中发送 `/console`。"}
	consoleIsOff     = phrase.Phrase{En: "The web console is off. It needs `console.listen` in the config.", Zh: "网页控制台未开启，需要在配置中设置 `console.listen`。"}
	notAnOperator    = phrase.Phrase{En: "The web console is only for the people in `console.operators`. Your id is %s.", Zh: "只有 `console.operators` 中的人可以使用网页控制台。你的 ID 是 %s。"}
	consoleIsHere    = phrase.Phrase{En: "You are in the web console.", Zh: "你已在网页控制台中。"}
	consoleInShell   = phrase.Phrase{En: "Run `skillgate console link` to get a link.", Zh: "请运行 `skillgate console link` 获取链接。"}
)

var data = chatPageData(store.Table{Name: "console_passes", Person: "person", NoSession: true})

// Feature is the web console with its chat page, and the chat command that gives an operator a link to it.
func Feature() feature.Feature {
	return feature.Feature{Name: "console", Data: data, Open: func(host *feature.Host) (feature.Parts, error) {
		c := newConsole(host)
		parts := feature.Parts{
			// It has no line in the menu: operators have the manual.
			Commands: []bots.Command{{Name: "console", Run: c.linkCommand, Admits: c.admits}},
			Filter: func(message *bots.Inbound) bool {
				message.Text, message.Quote.Text = hideLinkTokens(message.Text), hideLinkTokens(message.Quote.Text)
				return true
			},
			Configure: func(next *config.Config, _ []capabilities.Group) ([]capabilities.Group, error) {
				if c.config.Store(next); host.Runtime() != nil {
					c.signOutFormerOperators(context.Background())
				}
				return nil, nil
			},
		}
		if address := host.Config.Console.Listen; address != "" {
			listener := feature.Listener{Key: "console.listen", Address: address, Handler: c}
			if host.Config.Source.ConsoleAlone {
				listener.OrAnyPort, listener.Started = address == config.ConsoleAloneAddress, c.welcome
			}
			parts.Listeners, parts.Upkeep = []feature.Listener{listener}, c.upkeep
			parts.Platforms = []feature.Platform{{Adapter: c.chat, Roster: chatRoster}}
		}
		return parts, nil
	}}
}

func (c *Console) operator() ops.Operator {
	return ops.Operator{Config: c.config.Load(), Store: c.store}
}

// admits lets an operator ask for a link with no other admission.
func (c *Console) admits(_ context.Context, in bots.Received) (bool, error) {
	return mayOperate(c.operator(), in.Person()), nil
}

func (c *Console) linkCommand(ctx context.Context, in bots.Received, _ []string) (bots.Reply, error) {
	switch operator := c.operator(); {
	case !hasConsole(operator):
		return in.Say(consoleIsOff), nil
	case in.Session.Platform() == webchat.Platform:
		return in.Say(consoleIsHere), nil
	case in.Traits().Trusted:
		return in.Say(consoleInShell), nil
	case !mayOperate(operator, in.Person()):
		return in.Say(notAnOperator, phrase.Code(in.Person())), nil
	case !in.At.Private:
		return in.Say(consoleInPrivate), nil
	}
	link, err := Link(ctx, c.operator(), in.Person())
	return in.Say(consoleLink, link), err
}
