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
	helpForget     = phrase.Phrase{En: "Erase this chat's stored history", Zh: "彻底删除本会话保存的记录"}
	forgetQuestion = phrase.Phrase{
		En: "Erase all that I have stored of this chat's history: its messages, summary, kept talk and the files that were sent to me? This cannot be undone. Notes, reminders, other files, and other threads or topics stay.\n\nTo go on, press the button or send `/forget confirm`.",
		Zh: "要彻底删除本会话保存的全部记录吗？包括消息、摘要、保存的群聊内容以及发给我的文件，删除后无法恢复。笔记、定时任务、其他文件和其他话题的记录会保留。\n\n确认请点击按钮，或发送 `/forget confirm`。",
	}
	forgetLabel     = phrase.Phrase{En: "Erase", Zh: "删除"}
	cancelLabel     = phrase.Phrase{En: "Cancel", Zh: "取消"}
	forgetCancelled = phrase.Phrase{En: "Nothing was erased.", Zh: "未删除任何内容。"}
	forgotten       = phrase.Phrase{
		En: "This chat's stored history is erased, with the files that were sent to me and their copies. Files that were made or edited from them stay, and so do other threads or topics.",
		Zh: "本会话保存的记录已删除，发给我的文件及其副本也已删除。根据这些文件制作或修改而成的文件会保留，其他话题的记录也会保留。",
	}
	stillErasing = phrase.Phrase{
		En: "I can no longer see any of it, and the rest of the deleting goes on in the background.",
		Zh: "这些内容我已无法看到，剩余的删除会在后台完成。",
	}
	filesRemain = phrase.Phrase{En: "Some files could not be removed. The operator's log says why.", Zh: "部分文件未能删除，原因见运维日志。"}
)

// forgetCommand is "/forget", which asks, and "/forget confirm|cancel", which is what its buttons say.
func forgetCommand(ctx context.Context, in Received, args []string) (reply store.Outgoing, err error) {
	if !in.At.Private && !in.From.Admin {
		return in.Say(AdminsOnly), nil
	}
	switch strings.ToLower(strings.Join(args, " ")) {
	case "confirm", "yes":
		if reply, err = forget(ctx, in); err != nil {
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

func forget(ctx context.Context, in Received) (store.Outgoing, error) {
	// A turn that begins during the erasure must find no history.
	if _, err := in.platform.reset(ctx, in); err != nil {
		return store.Outgoing{}, err
	}
	if err := in.platform.store.Audit(ctx, in.Caller(), agent.ActionErase, "history", agent.Wording{}); err != nil {
		return store.Outgoing{}, err
	}
	if err := in.platform.store.Forget(ctx, in.Session); err != nil {
		return store.Outgoing{}, err
	}
	return in.SayErased(forgotten), nil
}

// SayErased starts the erasure that the store has just recorded, waits a moment, and answers with done and with whether anything is
// left.
func (in Received) SayErased(done phrase.Phrase) store.Outgoing {
	reply := in.Say(done)
	if err := in.platform.eraser.finish(in.Session); errors.Is(err, store.ErrFilesRemain) {
		reply.Markdown += " " + filesRemain.In(in.From.Language)
	} else if err != nil {
		reply.Markdown += " " + stillErasing.In(in.From.Language)
	}
	return reply
}
