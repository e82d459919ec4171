package bots

import (
	"context"
	"errors"
	"strings"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

var (
	helpListen  = phrase.Phrase{En: "Follow this group's talk, or stop (admins)", Zh: "开始或停止跟进本群的聊天（管理员）"}
	listeningOn = phrase.Phrase{
		En: "I am listening: I keep what is said here, also when it is not addressed to me, so that I can sum it up and look things up. An admin's `/listen off` stops that and deletes what I kept.",
		Zh: "我正在跟进本群：这里的消息即使没有 @ 我也会保存，以便总结和查找。管理员发送 `/listen off` 可停止并删除已保存的内容。",
	}
	listeningOff = phrase.Phrase{
		En: "I am not listening: I keep only what is addressed to me. An admin's `/listen on` makes me follow the talk here.",
		Zh: "我没有跟进本群，只保存发给我的消息。管理员发送 `/listen on` 可让我跟进这里的聊天。",
	}
	listeningStopped = phrase.Phrase{
		En: "I have stopped listening, and deleted the talk that I had kept here, with its files. Files that were made from it stay.",
		Zh: "已停止跟进，并删除了在这里保存的聊天内容及其文件。根据这些内容制作的文件会保留。",
	}
	listenUsage      = phrase.Phrase{En: "Write `/listen`, `/listen on` or `/listen off`.", Zh: "请发送 `/listen`、`/listen on` 或 `/listen off`。"}
	listenOnlyGroups = phrase.Phrase{En: "`/listen` is for groups. Here I read every message anyway.", Zh: "`/listen` 仅用于群聊。这里的每条消息我都会读到。"}
	listenNeedsGroup = phrase.Phrase{
		En: "I only follow a group whose members are all admitted. Let this one in with `/pair`, or add its id %s to `allow`.",
		Zh: "我只跟进全体成员都已获准使用的群。请通过 `/pair` 允许本群，或把群 ID %s 加入 `allow`。",
	}

	helpForget     = phrase.Phrase{En: "Erase this chat's stored history", Zh: "彻底删除本会话保存的记录"}
	forgetQuestion = phrase.Phrase{
		En: "Erase all that I have stored of this chat's history: its messages, summary, kept talk and the files that were sent to me? This cannot be undone. Notes, schedules and other files stay.\n\nTo go on, press the button or send `/forget confirm`.",
		Zh: "要彻底删除本会话保存的全部记录吗？包括消息、摘要、保存的群聊内容以及发给我的文件，删除后无法恢复。笔记、定时任务和其他文件会保留。\n\n确认请点击按钮，或发送 `/forget confirm`。",
	}
	forgetLabel     = phrase.Phrase{En: "Erase", Zh: "删除"}
	cancelLabel     = phrase.Phrase{En: "Cancel", Zh: "取消"}
	forgetCancelled = phrase.Phrase{En: "Nothing was erased.", Zh: "未删除任何内容。"}
	forgotten       = phrase.Phrase{
		En: "This chat's stored history is erased, with the files that were sent to me and their copies. Files that were made or edited from them stay.",
		Zh: "本会话保存的记录已删除，发给我的文件及其副本也已删除。根据这些文件制作或修改而成的文件会保留。",
	}
	stillErasing = phrase.Phrase{
		En: "I can no longer see any of it, and the rest of the deleting goes on in the background.",
		Zh: "这些内容我已无法看到，剩余的删除会在后台完成。",
	}
	filesRemain = phrase.Phrase{En: "Some files could not be removed. The operator's log says why.", Zh: "部分文件未能删除，原因见运维日志。"}
)

// listenCommand is "/listen", which anyone may ask, or "/listen on|off".
func (p *platform) listenCommand(ctx context.Context, in Received, args []string) (store.Outgoing, error) {
	choice := store.ListenChoice(strings.ToLower(strings.Join(args, " ")))
	switch {
	case in.At.Private || p.name == agent.Terminal:
		return in.Say(listenOnlyGroups), nil
	case choice == "":
		if listens, err := p.listens(ctx, in.settings, in.Session); !listens {
			return in.Say(listeningOff), err
		}
		return p.sayListening(ctx, in), nil
	case choice != store.ListenOn && choice != store.ListenOff:
		return in.Say(listenUsage), nil
	case !in.From.Admin:
		return in.Say(adminsOnly), nil
	case choice == store.ListenOff:
		return p.stopListening(ctx, in)
	}
	if open, err := p.chatAdmitted(ctx, in.settings, in.Session); !open {
		return in.Say(listenNeedsGroup, phrase.Code(in.At.Chat)), err
	}
	return p.sayListening(ctx, in), p.store.SetListening(ctx, in.Session, store.ListenOn)
}

func (p *platform) sayListening(ctx context.Context, in Received) store.Outgoing {
	reply := in.Say(listeningOn)
	if overhearer, ok := p.adapter.(Overhearer); ok {
		ctx, cancel := context.WithTimeout(ctx, 2*overhearerTimeout)
		defer cancel()
		if advice := overhearer.OverhearingAdvice(ctx, in.At, in.From.Language); advice != "" {
			reply.Markdown += "\n\n" + advice
		}
	}
	return reply
}

func (p *platform) stopListening(ctx context.Context, in Received) (store.Outgoing, error) {
	if err := p.store.StopListening(ctx, in.Session); err != nil {
		return store.Outgoing{}, err
	}
	return p.eraseAndSay(in, listeningStopped), nil
}

// forgetCommand is "/forget", which asks, and "/forget confirm|cancel", which is what its buttons say.
func (p *platform) forgetCommand(ctx context.Context, in Received, args []string) (reply store.Outgoing, err error) {
	if !in.At.Private && !in.From.Admin {
		return in.Say(adminsOnly), nil
	}
	switch strings.ToLower(strings.Join(args, " ")) {
	case "confirm", "yes":
		if reply, err = p.forget(ctx, in); err != nil {
			return reply, err
		}
	case "cancel", "no":
		reply = in.Say(forgetCancelled)
	default:
		reply = in.Say(forgetQuestion)
		reply.Buttons = []store.Button{
			{Label: forgetLabel.In(in.From.Language), Command: "/forget confirm"},
			{Label: cancelLabel.In(in.From.Language), Command: "/forget cancel"},
		}
	}
	reply.Replaces = string(in.Pressed)
	return reply, nil
}

func (p *platform) forget(ctx context.Context, in Received) (store.Outgoing, error) {
	// A turn that begins during the erasure must find no history.
	if _, err := p.reset(ctx, in); err != nil {
		return store.Outgoing{}, err
	}
	if err := p.store.Audit(ctx, in.Caller(), agent.ActionErase, "history", ""); err != nil {
		return store.Outgoing{}, err
	}
	if err := p.store.Forget(ctx, in.Session); err != nil {
		return store.Outgoing{}, err
	}
	return p.eraseAndSay(in, forgotten), nil
}

// eraseAndSay starts the erasure that the store has just recorded, and says how far it has got.
func (p *platform) eraseAndSay(in Received, done phrase.Phrase) store.Outgoing {
	reply := in.Say(done)
	if err := p.eraser.finish(in.Session); errors.Is(err, store.ErrFilesRemain) {
		reply.Markdown += " " + filesRemain.In(in.From.Language)
	} else if err != nil {
		reply.Markdown += " " + stillErasing.In(in.From.Language)
	}
	return reply
}
