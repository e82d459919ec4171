package files

import (
	"context"
	"errors"
	"log/slog"
	"strings"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/text/phrase"
)

var (
	undoRestored = phrase.Phrase{En: "Restored: %s", Zh: "已恢复：%s"}
	undoRemoved  = phrase.Phrase{En: "Removed, since that turn made them: %s", Zh: "已移除（由那一轮创建）：%s"}
	undoChanged  = phrase.Phrase{En: "Left alone, since they have been changed since: %s", Zh: "未改动（之后又被修改过）：%s"}
	undoLost     = phrase.Phrase{En: "Cannot be undone, since the trash has no copy: %s", Zh: "无法撤销（回收站中没有副本）：%s"}
	undoNoRoom   = phrase.Phrase{En: "Not restored, since my disk is nearly full. The trash still has them: %s", Zh: "磁盘将满，未能恢复，副本仍在回收站中：%s"}
	undoFailed   = phrase.Phrase{En: "Could not be restored; the operator's log says why: %s", Zh: "未能恢复，原因见运维日志：%s"}
	undoMore     = phrase.Phrase{En: "%s and %d more", Zh: "%s 等，另有 %d 个"}
	undoScope    = phrase.Phrase{
		En: "Only files are taken back: not messages, notes, schedules or what was done in other services.",
		Zh: "仅撤销文件改动；消息、笔记、定时任务以及在其他服务中的操作不会撤销。",
	}
	undoNothing = phrase.Phrase{
		En: "There is nothing to undo: no turn of yours has file changes that I still keep.",
		Zh: "没有可撤销的内容：你没有仍在保留期内的文件改动。",
	}
	undoBusy   = phrase.Phrase{En: "I am still working here. Wait for the answer or send /stop, then /undo.", Zh: "我还在处理。请等待回复或发送 /stop，然后再发送 /undo。"}
	undoBroken = phrase.Phrase{En: "The undo did not finish. The operator's log says why.", Zh: "撤销未能完成，原因见运维日志。"}
)

// undoneNote tells the model. It names no file, since every speaker's requests hold it.
const undoneNote = "[Later, someone sent /undo, which took back file changes made here. Read a file again before you rely on what was done to it.]"

// undo is the chat command /undo. It takes back the file changes of the caller's last turn that made
// any, or for an admin anyone's, and returns the reply. Run again with the same key, it goes no further back.
func (o Options) undo(ctx context.Context, caller agent.Caller, key string) (markdown string, err error) {
	language := caller.Speaker.Language
	request := sandbox.UndoRequest{Key: key, Anyones: caller.Speaker.Admin}
	turns, err := o.Store.OpenTurns(ctx, caller.Session)
	if err != nil {
		return "", err
	}
	for _, open := range turns {
		// A turn that is at work may be about to make the change that the caller means.
		if open.WaitUntil.IsZero() && !open.Side && (request.Anyones || open.Speaker.ID == caller.Speaker.ID) {
			return undoBusy.In(language), nil
		}
		request.OpenTurns = append(request.OpenTurns, open.ID)
	}
	if caller.Speaker.Admin {
		if request.Skills, err = o.Sandbox.SkillsForCaller(o.SkillsDir, caller); err != nil {
			return "", err
		}
	}
	switch done, err := o.Sandbox.ForCaller(caller).Undo(request); {
	case errors.Is(err, sandbox.ErrNothingToUndo):
		return undoNothing.In(language) + " " + undoScope.In(language), nil
	case errors.Is(err, sandbox.ErrBusy):
		return undoBusy.In(language), nil
	case err != nil: // an error would have the platform send the command for ever
		slog.Error("an undo did not finish", "session", caller.Session, "error", err)
		return undoBroken.In(language), nil
	default:
		if len(done.Restored)+len(done.Removed) > 0 {
			if err := o.Store.AnnotateTurn(ctx, caller.Session, done.Turn, undoneNote); err != nil {
				return "", err
			}
		}
		return describeUndone(caller, done), nil
	}
}

func describeUndone(caller agent.Caller, done sandbox.Undone) string {
	var noRoom, failed []string
	for _, failure := range done.Failed {
		if errors.Is(failure.Cause, sandbox.ErrDiskFull) {
			noRoom = append(noRoom, failure.Path)
			continue
		}
		if failed = append(failed, failure.Path); len(failed) == 1 {
			slog.Error("a file was not restored", "session", caller.Session, "error", failure.Cause)
		}
	}
	language := caller.Speaker.Language
	var lines []string
	add := func(sentence phrase.Phrase, paths []string) {
		if len(paths) > 0 {
			lines = append(lines, sentence.In(language, listPaths(paths, language)))
		}
	}
	add(undoRestored, done.Restored)
	add(undoRemoved, done.Removed)
	add(undoChanged, done.Changed)
	add(undoLost, done.Lost)
	add(undoNoRoom, noRoom)
	add(undoFailed, failed)
	return strings.Join(append(lines, undoScope.In(language)), "\n\n")
}

func listPaths(paths []string, language string) string {
	var shown []string
	for _, path := range paths[:min(len(paths), maxListed)] {
		if strings.HasPrefix(path, sandbox.PrivateName+"/") { // the whole group reads the reply
			path = sandbox.PrivateName + "/…"
		}
		shown = append(shown, phrase.Code(strings.ToValidUTF8(path, "?")))
	}
	if more := len(paths) - len(shown); more > 0 {
		return undoMore.In(language, strings.Join(shown, ", "), more)
	}
	return strings.Join(shown, ", ")
}
