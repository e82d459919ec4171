package tasks

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/bots"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plaintext"
)

// The names of the origins, which are a stored format.
const (
	taskOrigin   = "tasks"
	resultOrigin = "task results"
	rowsOrigin   = "rows of stopped tasks"
)

// maxRecordBytes is how much of a result joins the chat's history.
const maxRecordBytes = 32 << 10

const briefing = "You are now task %d. You work alone beside the chat, see none of it, and start no other task. " +
	"Call task_plan first, and again as you finish steps. Older tool results are shortened when room runs out, so after reading a source " +
	"write down what matters, with its address, before your next call. Deliver files with files_send. " +
	"Your answer is posted in the chat as it is, and nothing else of your work is kept: make it the whole result. You have %d steps.\n\nThe goal:\n"

const toldRemark = "a message for this task, which any reply without a call ends; to wait on for a question's answers, call task_plan"

var (
	taskUnfinished = phrase.Phrase{En: "Task %d did not finish.", Zh: "任务 %d 未能完成。"}
	askerGone      = phrase.Phrase{En: "Task %d has ended: the person who asked for it may no longer use this bot.", Zh: "任务 %d 已终止：其发起人已无权使用本机器人。"}
	askerUnchecked = phrase.Phrase{
		En: "Task %d has ended: I could not check whether the person who asked for it may still use this bot.",
		Zh: "任务 %d 已终止：无法确认其发起人是否仍有权使用本机器人。",
	}
	filesClosed = phrase.Phrase{En: "Task %d has ended: the person who asked for it may no longer use files here.", Zh: "任务 %d 已终止：其发起人已无权使用这里的文件。"}
	toldTooLate = phrase.Phrase{En: "Task %d ended before it had read the last thing that it was told.", Zh: "任务 %d 在读到最后一条补充内容之前已经结束。"}
)

// detail goes with a task's goal, and with what it is told. Its JSON is a stored format.
type detail struct {
	// Own is set if the model had read no outside text when it wrote the message.
	Own        bool `json:"own,omitempty"`
	ByOperator bool `json:"by_operator,omitempty"`
	// Table is set for task_each, whose goal is the instruction.
	Table *table `json:"table,omitempty"`
}

func detailOf(message store.Incoming) (d detail, err error) {
	err = json.Unmarshal(message.Detail, &d)
	return d, err
}

// run is one try at a task.
type run struct {
	tasks
	turn   bots.Turn
	id     int64
	table  *table
	status *status
	// converting has a place for each file that may be converted at once.
	converting chan struct{}
}

func (t tasks) origin(turn bots.Turn) (bots.Origin, error) {
	d, err := detailOf(turn.Message)
	id, language := turn.Stored().ID, turn.Speaker.Language
	r := run{tasks: t, turn: turn, id: id, table: d.Table, converting: make(chan struct{}, conversionsAtOnce), status: &status{
		id: id, title: titleOf(turn.Message), language: language, currency: cmp.Or(t.host.Config.Budget.Currency, "USD"),
	}}
	origin := bots.Origin{
		Origin: agent.Origin{Unattended: true}, NotifiesSpeaker: true, OnlyOnce: true, MaxSteps: t.limits.MaxSteps, Timeout: t.limits.Timeout,
		Remark: toldRemark, Unfinished: taskUnfinished.In(language, id),
		Input: r.input, Provenance: provenance, Status: r.status.show, Observe: r.status.observe, Check: r.check, End: r.end,
	}
	if r.table != nil {
		origin.Run = r.readFiles
	}
	return origin, err
}

func (r run) input() string {
	return r.turn.Header(bots.Label(r.turn.Speaker)) + "\n" + fmt.Sprintf(briefing, r.id, r.limits.MaxSteps) + r.turn.Message.Text
}

// provenance passes on the mark of the turn that wrote a message. The addresses that a model writes do not become known by that.
func provenance(message store.Incoming) (p bots.Provenance) {
	if d, err := detailOf(message); err == nil && message.Origin == taskOrigin {
		if p.Own = d.Own; d.ByOperator {
			p.Named = []string{message.Text}
		}
	}
	return p
}

// check ends a task whose asker is not known to be admitted still, or has lost the right to its files.
func (r run) check(ctx context.Context) (*store.Ending, error) {
	if err := r.status.recall(ctx, r.host.Store, r.turn.Stored()); err != nil {
		return nil, err
	}
	if r.table != nil { // it reads and writes files without a call that the gate would judge
		usable, err := r.host.Gate.Skills(ctx, agent.Caller{Session: r.turn.Message.Session, Speaker: r.turn.Speaker})
		if err != nil {
			return nil, err
		}
		if !slices.ContainsFunc(usable, func(s skills.Status) bool { return s.ID == filesSkill }) {
			return r.turn.Failure(errors.New("the task's asker may no longer use files"), filesClosed, r.id), nil
		}
	}
	switch admitted, err := r.turn.SpeakerAdmitted(ctx); {
	case errors.Is(err, bots.ErrMembershipUnknown) && ctx.Err() == nil:
		return r.turn.Failure(err, askerUnchecked, r.id), nil
	case admitted || err != nil:
		return nil, err
	}
	return r.turn.Failure(errors.New("the task's asker is no longer admitted"), askerGone, r.id), nil
}

// end sends what is posted to the history too. That goes through the chat's queue, so that it falls between two turns.
func (r run) end(ctx context.Context, ending *store.Ending, cause error) error {
	if r.table != nil && (cause != nil || ending.Outcome == store.Answered) {
		if err := r.deliverTable(ctx, ending); err != nil {
			return err
		}
	}
	r.status.change(func() { r.status.ended = ending.Outcome })
	session, posted := r.turn.Message.Session, ending.Replies[0].Markdown
	if len(posted) > maxRecordBytes {
		posted = plaintext.CutBytes(posted, maxRecordBytes) + "\n[…the rest was posted, but is not kept here]"
	}
	ending.Commit = func(tx *store.Tx, _ bool) error {
		unread, err := tx.Told(session, r.id, true)
		if err == nil && slices.ContainsFunc(unread, isInstruction) {
			err = tx.Enqueue(r.turn.Notice(toldTooLate, r.id))
		}
		if err != nil {
			return err
		}
		err = tx.Queue(store.Incoming{
			Key: fmt.Sprint("task:result:", r.id), Session: session, From: r.turn.Message.From, At: r.turn.Message.At, ReceivedAt: tx.Now,
			Text: posted, Origin: resultOrigin, Detail: json.RawMessage(fmt.Sprint(r.id)), OwnHistory: true,
		})
		switch {
		case err != nil:
			return err
		case ending.Outcome == store.SetAside:
			return salvage(tx, r.turn.Stored())
		case ending.Answer == nil:
			unread, err = tx.Told(session, r.id, false) // what it has read is in no result
		}
		return errors.Join(err, passOn(tx, unread), removeFiles(tx, session, r.id))
	}
	return nil
}

func isInstruction(message store.Incoming) bool { return message.Origin == taskOrigin }

// passOn gives what a task has awaited, such as a question's answers, to turns of the chat.
func passOn(tx *store.Tx, told []store.Incoming) (err error) {
	for _, message := range slices.DeleteFunc(told, isInstruction) {
		if message.Key += ":passed-on"; err == nil {
			err = tx.Queue(message)
		}
	}
	return err
}

// resultTurn adds a task's result to the history, without the model. It counts as outside text, whatever the task has read.
func resultTurn(turn bots.Turn) (bots.Origin, error) {
	message := turn.Message
	ending := &store.Ending{Outcome: store.Answered, Record: []agent.Message{
		{Role: agent.RoleUser, Text: turn.Header(fmt.Sprintf("task %s of %s has ended", message.Detail, bots.Label(turn.Speaker))) + "\n[Post its result.]"},
		{Role: agent.RoleAssistant, Text: message.Text},
	}}
	// An erasure rewrites what the model wrote in the history, but takes the inbox for people's own words.
	ending.Commit = func(tx *store.Tx, _ bool) error {
		return tx.Exec(`UPDATE inbox SET body = '{}' WHERE key = $1`, message.Key)
	}
	return bots.Origin{Origin: agent.Origin{Unattended: true}, Check: func(context.Context) (*store.Ending, error) { return ending, nil }}, nil
}
