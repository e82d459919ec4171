package files

import (
	"context"

	"skillgate/bots"
	"skillgate/internal/text/phrase"
)

var (
	helpUndo  = phrase.Phrase{En: "Take back the last changes to files", Zh: "撤销上一次的文件改动"}
	undoUsage = phrase.Phrase{
		En: "`/undo` takes nothing after it: it takes back all file changes of one turn. For a single file, ask me to restore it.",
		Zh: "`/undo` 不带参数，它会撤销一轮对话的全部文件改动。如果只想恢复某个文件，请直接告诉我。",
	}
)

func (o Options) undoCommand(ctx context.Context, in bots.Received, args []string) (bots.Reply, error) {
	if len(args) > 0 {
		return in.Say(undoUsage), nil
	}
	markdown, err := o.undo(ctx, in.Caller(), in.Key())
	return in.Reply(markdown), err
}
