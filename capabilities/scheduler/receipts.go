package scheduler

import (
	"strings"

	"skillgate/agent"
	"skillgate/feature/receipt"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

var (
	scheduleAdded   = phrase.Phrase{En: "⏰ I set up schedule %d (%s):", Zh: "⏰ 已创建定时任务 %d（%s）："}
	scheduleRemoved = phrase.Phrase{En: "⏰ I removed schedule %d (%s):", Zh: "⏰ 已删除定时任务 %d（%s）："}
	schedulePaused  = phrase.Phrase{En: "⏰ I paused schedule %d (%s):", Zh: "⏰ 已暂停定时任务 %d（%s）："}
	scheduleResumed = phrase.Phrase{En: "⏰ I resumed schedule %d (%s):", Zh: "⏰ 已恢复定时任务 %d（%s）："}
)

// receipts tells the chat of a change that the model made after outside text. verb is what /schedules takes it back with.
func receipts(caller agent.Caller, sentence phrase.Phrase, schedule Schedule, verb string) []store.Notice {
	language, when := caller.Speaker.Language, nextRun(schedule)
	if schedule.Cron != "" || schedule.Every > 0 {
		when = rhythm(schedule, language)
	}
	return receipt.For(caller, func(id int64) string { return sentence.In(language, id, when) }, strings.TrimSpace(schedule.Prompt+"\n"+schedule.Watch), "/schedules "+verb)
}

func promptAuthor(caller agent.Caller) PromptAuthor {
	switch {
	case caller.Operator:
		return promptByOperator
	case caller.Outside:
		return promptAfterOutsideText
	}
	return promptByModel
}
