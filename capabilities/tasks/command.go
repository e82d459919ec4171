package tasks

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"strings"

	"skillgate/bots"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

var (
	helpTasks   = phrase.Phrase{En: "Show or stop the tasks that run here", Zh: "查看或停止这里正在进行的任务"}
	tasksUsage  = phrase.Phrase{En: "Write `/tasks`, or `/tasks stop` and a number.", Zh: "请发送 `/tasks`，或 `/tasks stop` 加编号。"}
	noTasks     = phrase.Phrase{En: "No task is running here.", Zh: "这里没有正在进行的任务。"}
	taskUnknown = phrase.Phrase{En: "No such task is running here: it may have ended.", Zh: "这里没有这项任务，可能已经结束。"}
	notYourTask = phrase.Phrase{En: "Only the person who asked for a task, or an admin, can stop it.", Zh: "只有任务的发起人或管理员可以停止它。"}
	taskStopped = phrase.Phrase{En: "Task %d is stopped. `/undo` takes back its changes to files.", Zh: "任务 %d 已停止。可用 `/undo` 撤销它对文件的改动。"}
	stopNumber  = phrase.Phrase{En: "Stop %d", Zh: "停止 %d"}
)

// command is "/tasks", or "/tasks stop ID", which is what the buttons say.
func (t tasks) command(ctx context.Context, in bots.Received, args []string) (bots.Reply, error) {
	if len(args) == 0 {
		return t.listCommand(ctx, in)
	}
	id, err := strconv.ParseInt(args[len(args)-1], 10, 64)
	if err != nil || len(args) != 2 || !strings.EqualFold(args[0], "stop") {
		return in.Say(tasksUsage), nil
	}
	switch _, err := t.stop(ctx, in.Caller(), idArgs{id}); {
	case errors.Is(err, errNoTask):
		return in.Say(taskUnknown), nil
	case errors.Is(err, errNotYours):
		return in.Say(notYourTask), nil
	default:
		return in.Say(taskStopped, id), err
	}
}

func stopCommand(id int64) string { return fmt.Sprint("/tasks stop ", id) }

func (t tasks) listCommand(ctx context.Context, in bots.Received) (bots.Reply, error) {
	open, err := t.open(ctx, in.Session)
	if len(open) == 0 {
		return in.Say(noTasks), err
	}
	reply, language := in.Reply(""), in.From.Language
	for _, turn := range open {
		reply.Markdown += fmt.Sprintf("- **%d**: %s · %s · %s\n",
			turn.ID, phrase.Code(titleOf(turn.Messages[0])), phrase.Code(bots.Label(turn.Speaker)), stateOf(turn).In(language))
		reply.Buttons = append(reply.Buttons, store.Button{Label: stopNumber.In(language, turn.ID), Command: stopCommand(turn.ID)})
	}
	return reply, nil
}
