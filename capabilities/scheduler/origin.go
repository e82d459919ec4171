package scheduler

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/feature/destination"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plaintext"
)

const (
	// originName is a stored format.
	originName = "schedules"
	// maxFailures is how many failed runs in a row pause a schedule.
	maxFailures  = 3
	dueTextRunes = 1000
)

// singleRunRetries are the waits after which a one-time schedule is tried again while the model is away.
var singleRunRetries = []time.Duration{5 * time.Second, 20 * time.Second}

var scheduleUnchecked = phrase.Phrase{
	En: "Schedule %d did not run this time: I could not check whether its creator may still use this bot.",
	Zh: "定时任务 %d 本次未执行：无法确认其创建者是否仍有权使用本机器人。",
}

var (
	cardHeadingAway  = phrase.Phrase{En: "Your schedule %d in %s needs your answer.", Zh: "你的定时任务 %d（%s）需要你确认。"}
	schedulesSkipped = phrase.Phrase{En: "Until then, recurring schedules are skipped without further notice.", Zh: "在此之前，重复的定时任务将被跳过，不再另行通知。"}
	scheduleFlagged  = phrase.Phrase{
		En: "Schedule %d is paused, since the provider's usage policy forbids its request.",
		Zh: "定时任务 %d 已暂停：其请求违反了模型服务商的使用政策。",
	}
	scheduleDue         = phrase.Phrase{En: "⏰ This was due now, and I could not carry it out: %s", Zh: "⏰ 以下事项已到时间，但我未能执行：%s"}
	pausedAfterFailures = phrase.Phrase{
		En: "Schedule %d is paused after %d failed runs. Ask me to resume it when the cause is mended.",
		Zh: "定时任务 %d 连续失败 %d 次，已暂停。问题解决后可让我恢复。",
	}
	scheduleOrphaned = phrase.Phrase{
		En: "Schedule %d did not run and is paused: its creator may no longer use this bot.",
		Zh: "定时任务 %d 未执行并已暂停：其创建者已无权使用本机器人。",
	}
)

// runDetail goes with a run's message, whose Text is the prompt. Its JSON is a stored format.
type runDetail struct {
	ID       int64           `json:"schedule_id"`
	PromptBy PromptAuthor    `json:"prompt_by,omitempty"`
	Watch    string          `json:"watch,omitempty"`
	To       agent.SessionID `json:"to,omitempty"`
	// SingleRun is the schedule, if it was for once and so has been removed.
	SingleRun *Schedule `json:"single_run,omitempty"`
}

// run is the turn of a schedule that has come due.
type run struct {
	bots.Turn
	runDetail
	table        Table
	tools        agent.Toolbox
	destinations destination.Finder

	// check fills these in for a run that starts small.
	answerIDs   []int64
	answers     []pastAnswer
	change      *change
	fetchFailed bool
}

// Origins describes a schedule's turn. It has its creator's rights as they are when it runs, and its chat's files.
func (s *Scheduler) Origins() bots.Origins {
	return bots.Origins{originName: func(turn bots.Turn) (bots.Origin, error) {
		r, language := &run{Turn: turn, table: s.store, tools: s.options.Tools, destinations: s.options.Destinations}, turn.Speaker.Language
		err := json.Unmarshal(turn.Message.Detail, &r.runDetail)
		origin := bots.Origin{
			Origin: agent.Origin{Unattended: true}, MayStayQuiet: true, NotifiesSpeaker: true, OnlyOnce: r.SingleRun != nil,
			Remark:       r.remark(),
			Unfinished:   scheduleDue.In(language, phrase.Literal(plaintext.Excerpt(turn.Message.Text, dueTextRunes))),
			AskInPrivate: func(group string) string { return cardHeadingAway.In(language, r.ID, group) },
			Skipped:      func(spent, _ string, _ bool) string { return spent + " " + schedulesSkipped.In(language) },
			Provenance:   r.provenance, Check: r.check, End: r.end,
		}
		if turn.Message.OwnHistory {
			origin.Input = r.input
		}
		return origin, err
	}}
}

func (d runDetail) remark() string {
	remark := fmt.Sprintf("schedule %d is due: carry it out now", d.ID)
	if d.To != "" {
		remark += "; your final answer, and nothing else, is posted to another chat, " + string(d.To)
	}
	return remark
}

func (r *run) provenance(m store.Incoming) (p bots.Provenance) {
	outside := func(answer pastAnswer) bool { return answer.OnlyFrom == "" }
	p.Own = (r.PromptBy == promptByModel || r.PromptBy == promptByOperator) && r.change == nil && !slices.ContainsFunc(r.answers, outside)
	if r.PromptBy != promptByModel && r.PromptBy != promptAfterOutsideText {
		p.Named = []string{m.Text}
	}
	return p
}

// check ends a run whose creator is not known to be admitted still. The schedule is paused, unless the platform merely did not answer.
func (r *run) check(ctx context.Context) (*store.Ending, error) {
	switch admitted, err := r.SpeakerAdmitted(ctx); {
	case errors.Is(err, bots.ErrMembershipUnknown) && ctx.Err() == nil:
		return r.Failure(err, scheduleUnchecked, r.ID), nil
	case err != nil:
		return nil, err
	case admitted:
		return r.prepare(ctx)
	}
	_, err := r.table.pauseSchedule(ctx, r.Message.Session, r.ID)
	return r.Failure(errors.New("the schedule's creator is no longer admitted"), scheduleOrphaned, r.ID), err
}

// prepare gathers what a run that starts small is told.
func (r *run) prepare(ctx context.Context) (*store.Ending, error) {
	if r.Watch != "" {
		if ending, err := r.checkPage(ctx); ending != nil || err != nil {
			return ending, err
		}
	}
	if !r.Message.OwnHistory {
		return nil, nil
	}
	return nil, r.loadAnswers(ctx)
}

// commit returns what the run's end stores.
func (r *run) commit(ending *store.Ending) func(*store.Tx, bool) error {
	outcome, keepAnswer := ending.Outcome, func(*store.Tx) error { return nil }
	if r.Message.OwnHistory && outcome == store.Answered && len(ending.Replies) > 0 {
		keepAnswer = r.record(ending)
	}
	count := r.countFailures(outcome, r.Notice(pausedAfterFailures, r.ID, maxFailures))
	return func(t *store.Tx, unanswered bool) error {
		return errors.Join(keepAnswer(t), r.settlePage(t, outcome), count(t, unanswered))
	}
}

// end gives a single run another try while the model is away, unless it has made calls, which would be made again.
func (r *run) end(ctx context.Context, ending *store.Ending, cause error) (err error) {
	ending.Commit = r.commit(ending)
	switch failure, modelFailed := errors.AsType[*agent.ModelError](cause); {
	case !modelFailed:
		err = r.deliver(ctx, ending)
	case r.SingleRun != nil && r.SingleRun.Retries < len(singleRunRetries) && !r.MadeCalls() && failure.Kind.MayPass():
		ending.Replies, ending.Withhold, ending.Commit = nil, true, r.putBack
	case r.SingleRun == nil && failure.Flagged:
		ending.Replies[0].Markdown += "\n\n" + scheduleFlagged.In(r.Speaker.Language, r.ID)
		_, err = r.table.pauseSchedule(ctx, r.Message.Session, r.ID)
	}
	return err
}

func (r *run) putBack(t *store.Tx, _ bool) error {
	again, at := *r.SingleRun, t.Now.Add(singleRunRetries[r.SingleRun.Retries])
	again.Retries++
	t.WakeAt(at)
	return t.Exec(`INSERT INTO schedules (id, session, body, next_at) VALUES ($1, $2, $3, $4)`, r.ID, r.Message.Session, store.AsJSON(again), at)
}

// countFailures returns the commit that counts failed runs in a row, and sends notice if this one pauses the schedule.
func (d runDetail) countFailures(outcome store.Outcome, notice store.Outgoing) func(*store.Tx, bool) error {
	return func(t *store.Tx, unanswered bool) error {
		if outcome == store.Answered || outcome == store.Quiet {
			return t.Exec(`UPDATE schedules SET failures = 0 WHERE id = $1`, d.ID)
		}
		// Neither a spent budget nor a card that nobody answered is the schedule's fault.
		if outcome == store.OverBudget || unanswered && outcome.IsFailure() {
			return nil
		}
		var paused bool
		_, err := store.Found(t.Row(`
			UPDATE schedules SET failures = failures + 1, paused = (failures + 1 >= $2) WHERE id = $1 AND NOT paused RETURNING paused`,
			d.ID, maxFailures).Scan(&paused))
		if !paused {
			return err
		}
		return t.Enqueue(notice)
	}
}
