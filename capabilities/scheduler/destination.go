package scheduler

import (
	"context"
	"errors"
	"strings"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/feature/destination"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

var (
	willPost = phrase.Phrase{
		En: "I will set up a schedule (%s) whose every answer is posted in your name to %s, without asking you again. Its task:",
		Zh: "我将创建定时任务（%s），每次的回答都会以你的名义发到%s，不再另行确认。任务内容：",
	}
	postHeading   = phrase.Phrase{En: "⏰ From a schedule of %s:", Zh: "⏰ 来自 %s 的定时任务："}
	postUnchecked = phrase.Phrase{
		En: "This answer of schedule %d was not posted to %s: I could not check whether its creator may still post there.",
		Zh: "定时任务 %d 的本次回答未发到 %s：无法确认其创建者是否仍可在那里发言。",
	}
	postRefused = phrase.Phrase{
		En: "This answer of schedule %d was not posted to %s, and the schedule is paused: its creator may no longer post there.",
		Zh: "定时任务 %d 的本次回答未发到 %s，任务已暂停：其创建者已不能在那里发言。",
	}
	postLost = phrase.Phrase{En: "An answer of schedule %d may not have reached %s:", Zh: "定时任务 %d 的一次回答可能未送达 %s："}
)

// confirmDestination words the one card that a schedule with a destination needs.
func (s *Scheduler) confirmDestination(ctx context.Context, caller agent.Caller, args addArgs) (agent.SessionID, capabilities.Confirmation, error) {
	schedule, err := s.plan(args, s.options.Now(), caller.Zone)
	if err != nil {
		return "", capabilities.Confirmation{}, err
	}
	to, err := s.options.Destinations.Find(ctx, caller, args.To)
	language, when := caller.Speaker.Language, phrase.Code(args.At+args.Every+args.Cron+", "+schedule.Timezone)
	task := phrase.Block(phrase.Visible(strings.TrimSpace(schedule.Prompt + "\n" + schedule.Watch)))
	return to.Session, capabilities.Confirmation{Shows: willPost.In(language, when, to.In(language)) + "\n\n" + task}, err
}

// deliver sends a run's final answer to its destination. All else that a run says stays in its own chat,
// and so does an answer that its creator may not post there now.
func (r *run) deliver(ctx context.Context, ending *store.Ending) (err error) {
	if r.To == "" || ending.Outcome != store.Answered || ending.Answer == nil {
		return nil
	}
	language, to, own := r.Speaker.Language, phrase.Code(string(r.To)), &ending.Replies[0]
	switch _, err = r.destinations.Find(ctx, r.Caller(), string(r.To)); {
	case errors.Is(err, destination.ErrRefused):
		own.Markdown += "\n\n" + postRefused.In(language, r.ID, to)
		_, err = r.table.pauseSchedule(ctx, r.Message.Session, r.ID)
	case err != nil:
		own.Markdown, err = own.Markdown+"\n\n"+postUnchecked.In(language, r.ID, to), ctx.Err()
	default:
		*own = r.FinalAnswer(ending, r.To, postHeading.In(language, phrase.Code(bots.Label(r.Speaker))))
		own.Fallback = &store.Fallback{Session: r.Message.Session, Markdown: postLost.In(language, r.ID, to)}
	}
	return err
}
