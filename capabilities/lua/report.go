package lua

import (
	"strings"

	"skillgate/internal/text/phrase"
)

// maxReportedBytes is the most output that a report shows, so that it fits one chat message.
const maxReportedBytes = 3000

// report words a job's end for its chat.
func report(job Job) string {
	var sentence phrase.Phrase
	switch job.State {
	case jobDone:
		sentence = phrase.Phrase{En: "The Lua job %s (%s) has finished.", Zh: "Lua 任务 %s（%s）已完成。"}
	case jobStopped:
		sentence = phrase.Phrase{En: "The Lua job %s (%s) was stopped.", Zh: "Lua 任务 %s（%s）已停止。"}
	case jobInterrupted:
		sentence = phrase.Phrase{
			En: "The Lua job %s (%s) was interrupted by a restart or an outage, and will not run again by itself.",
			Zh: "Lua 任务 %s（%s）因重启或故障而中断，不会自动重新运行。",
		}
	default:
		sentence = phrase.Phrase{En: "The Lua job %s (%s) failed.", Zh: "Lua 任务 %s（%s）运行失败。"}
	}
	text := sentence.In(job.Language, phrase.Code(job.Name), phrase.Code(job.ID))
	if details := job.Output + job.Error; strings.TrimSpace(details) != "" {
		text += "\n\n" + phrase.Block(keepEnds(details, maxReportedBytes))
	}
	return text
}
