package history

import (
	"context"
	"strings"

	"skillgate/bots"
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
)

// listenCommand is "/listen", which anyone may ask, or "/listen on|off".
func (l listener) listenCommand(ctx context.Context, in bots.Received, args []string) (bots.Reply, error) {
	choice := ListenChoice(strings.ToLower(strings.Join(args, " ")))
	switch {
	case in.At.Private || in.Traits().NoGroups:
		return in.Say(listenOnlyGroups), nil
	case choice == "":
		if listens, err := l.listens(ctx, in.Room()); !listens {
			return in.Say(listeningOff), err
		}
		return sayListening(ctx, in), nil
	case choice != ListenOn && choice != ListenOff:
		return in.Say(listenUsage), nil
	case !in.From.Admin:
		return in.Say(bots.AdminsOnly), nil
	case choice == ListenOff:
		if err := l.store.StopListening(ctx, in.Session); err != nil {
			return bots.Reply{}, err
		}
		return in.SayErased(listeningStopped), nil
	}
	if open, err := in.Room().Admitted(ctx); !open {
		return in.Say(listenNeedsGroup, phrase.Code(in.At.Chat)), err
	}
	return sayListening(ctx, in), l.store.SetListening(ctx, in.Session, ListenOn)
}

func sayListening(ctx context.Context, in bots.Received) bots.Reply {
	reply := in.Say(listeningOn)
	if advice := in.OverhearingAdvice(ctx); advice != "" {
		reply.Markdown += "\n\n" + advice
	}
	return reply
}
