package bots

import (
	"context"
	"errors"
	"slices"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

const consoleCommandName = "console"

var (
	consoleLink = phrase.Phrase{
		En: "This link signs you in to the web console. It works once, and only for a short while. Do not pass it on.\n\n%s",
		Zh: "点击此链接登录网页控制台。链接仅可使用一次，且很快会过期，请勿转发。\n\n%s",
	}
	consoleInPrivate = phrase.Phrase{En: "Send `/console` in a private chat with me.", Zh: "请在与我的私聊中发送 `/console`。"}
	consoleIsOff     = phrase.Phrase{En: "The web console is off. It needs `console.listen` in the config.", Zh: "网页控制台未开启，需要在配置中设置 `console.listen`。"}
	notAnOperator    = phrase.Phrase{En: "The web console is only for the people in `console.operators`. Your id is %s.", Zh: "只有 `console.operators` 中的人可以使用网页控制台。你的 ID 是 %s。"}
	consoleInShell   = phrase.Phrase{En: "Run `skillgate console link` to get a link.", Zh: "请运行 `skillgate console link` 获取链接。"}
	operatorStopped  = phrase.Phrase{En: "An operator stopped this request.", Zh: "运维人员已停止此请求。"}
)

// WebConsole is what /console needs. A person is a platform and an id, such as "tg:42".
type WebConsole interface {
	HasConsole() bool
	MayOperate(person string) bool
	ConsoleLink(ctx context.Context, person string) (string, error)
}

func (in received) person() string { return string(in.session.Platform()) + ":" + in.From.ID }

func (p *platform) consoleCommand(ctx context.Context, in received, _ []string) (store.Outgoing, error) {
	switch console := in.settings.Console; {
	case console == nil || !console.HasConsole():
		return in.say(consoleIsOff), nil
	case p.name == agent.Terminal:
		return in.say(consoleInShell), nil
	case !console.MayOperate(in.person()):
		return in.say(notAnOperator, phrase.Code(in.person())), nil
	case !in.At.Private:
		return in.say(consoleInPrivate), nil
	}
	link, err := in.settings.Console.ConsoleLink(ctx, in.person())
	return in.say(consoleLink, link), err
}

// operatorAsksForLink reports whether a message is an operator's /console, which needs no other admission.
func (in received) operatorAsksForLink() bool {
	c, _ := findCommand(in.Inbound)
	return c != nil && c.name == consoleCommandName && in.At.Private && in.settings.Console != nil && in.settings.Console.MayOperate(in.person())
}

// StopTurn ends a turn for an operator, and tells its chat. It reports whether the turn was still open.
func (r *Runtime) StopTurn(ctx context.Context, session agent.SessionID, id int64, actor string) (stopped bool, err error) {
	open, err := r.store.OpenTurns(ctx, session)
	i := slices.IndexFunc(open, func(turn *store.Turn) bool { return turn.ID == id })
	if i < 0 {
		return false, err
	}
	turn := open[i]
	notice := store.Outgoing{Session: session, To: turn.Messages[len(turn.Messages)-1].At, Markdown: operatorStopped.In(turn.Speaker.Language)}
	if err := turn.Stop(ctx, actor, notice); errors.Is(err, store.ErrTurnEnded) {
		return false, nil
	} else if err != nil {
		return false, err
	}
	if p := r.platforms[session.Platform()]; p != nil {
		p.cleanUpStopped(turn)
	}
	return true, nil
}

// Standing returns a user with the rights that a turn of theirs would have in a session, and whether they may talk there.
func (r *Runtime) Standing(ctx context.Context, session agent.SessionID, private bool, user string) (speaker agent.Speaker, admitted bool, err error) {
	speaker.ID = user
	p, settings := r.platforms[session.Platform()], r.settings.Load()
	if p == nil {
		speaker.Admin = session.Platform() == agent.Terminal
		return speaker, speaker.Admin, nil
	}
	speaker = p.speaker(settings, speaker)
	admitted, err = p.admittedIn(ctx, settings, session, private, speaker)
	return speaker, admitted, err
}
