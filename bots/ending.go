package bots

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plaintext"
)

const (
	// noReply is the answer with which a turn that may stay quiet posts nothing.
	noReply = "NO_REPLY"

	// An answer past maxAnswerBytes would be dozens of messages. It is sent as a file, with its beginning.
	maxAnswerBytes  = 128 << 10
	longAnswerRunes = 500
)

var (
	turnTimedOut = phrase.Phrase{
		En: "I stopped after %s, the time limit for one turn, without finishing. Tell me if I should go on.",
		Zh: "已达到单轮 %s 的时间上限，任务尚未完成。需要继续请告诉我。",
	}
	outputLimitReached = phrase.Phrase{
		En: "The model reached its output limit before it wrote an answer, most likely while reasoning. Ask for less at once, or have the operator raise `max_output_tokens`.",
		Zh: "模型在写出回答之前已达到输出上限，多半用在了推理上。请把问题拆小，或请运维人员调高 `max_output_tokens`。",
	}
	answerInFile = phrase.Phrase{En: "The answer is too long for a chat, so all of it is in this file. It begins: %s", Zh: "回答过长，全文见此文件。开头为：%s"}
)

// ending turns the agent's result into what the chat is told. It passes on
// an error after which the turn should be tried again. Beside an error, answer is what a turn at its limit has found.
func (t *turnRun) ending(ctx context.Context, answer *agent.Reply, runErr error) (ending store.Ending, err error) {
	reached, overBudget := errors.AsType[*agent.BudgetError](runErr)
	if runErr != nil && !overBudget {
		var final bool
		if ending, final = t.failureFor(runErr); !final {
			return ending, runErr
		}
	}
	interim, err := t.interim(ctx, answer)
	if err != nil {
		return ending, err
	}
	interim = slices.Concat(t.fileNotices, interim)
	switch {
	case runErr == nil:
		return t.answered(interim, answer), nil
	case answer != nil:
		ending.Answer, interim = &answer.Message, append(interim, answer.Text)
		ending.Replies[0] = t.reply(KindFailure, append(interim, ending.Replies[0].Markdown))
		return ending, nil
	case overBudget:
		return t.overBudget(ctx, reached, interim)
	}
	ending.Replies[0] = t.reply(KindFailure, slices.Concat(interim, []string{t.origin.Unfinished, ending.Replies[0].Markdown}))
	if errors.Is(runErr, agent.ErrEmptyAnswer) && !errors.Is(runErr, agent.ErrCutBeforeAnswer) {
		return t.endedEmpty(ctx, ending, interim)
	}
	return ending, nil
}

// endedEmpty ends a turn whose last reply was empty. The last thing that the model wrote beside
// a call is then its answer, however short. If it wrote nothing, the turn ends with failure.
func (t *turnRun) endedEmpty(ctx context.Context, failure store.Ending, interim []string) (store.Ending, error) {
	last, err := t.lastRemark(ctx)
	switch {
	case err != nil, last == "" && !t.origin.MayStayQuiet:
		return failure, err
	case t.origin.MayStayQuiet:
		// An empty answer is deliberate here. A remark like "let me look" must not be posted in its place at each run.
		if len(interim) == 0 {
			return t.answered(nil, nil), nil
		}
		return store.Ending{Outcome: store.Answered, Replies: []store.Outgoing{t.reply(KindAnswer, interim)}}, nil
	case !slices.Contains(interim, last):
		interim = append(interim, last)
	}
	return t.answered(interim, nil), nil
}

// lastRemark returns the last text that the model wrote beside a call, if any.
func (t *turnRun) lastRemark(ctx context.Context) (string, error) {
	if !t.madeCalls.Load() {
		return "", nil
	}
	history, err := t.turn.History(ctx)
	for _, message := range slices.Backward(history.Current) {
		if text := strings.TrimSpace(message.Text); len(message.Calls) > 0 && text != "" {
			return text, err
		}
	}
	return "", err
}

// answered ends a turn with its answer, which may be nil if there are interim answers, or quietly.
func (t *turnRun) answered(interim []string, answer *agent.Reply) store.Ending {
	ending, text := store.Ending{Outcome: store.Answered}, ""
	if answer != nil {
		ending.Answer, text = &answer.Message, answer.Text
	}
	if t.origin.MayStayQuiet {
		if text = withoutNoReply(text); text == "" {
			ending.Outcome, ending.Withhold = store.Quiet, true
			return ending
		}
	}
	parts := append(slices.Clip(interim), text)
	if answer != nil && answer.Cut {
		parts = append(parts, answerCut.In(t.speaker.Language))
	}
	ending.Replies = []store.Outgoing{t.reply(KindAnswer, parts)}
	return ending
}

// withoutNoReply removes the lines that say only noReply, with or without quotes and Markdown around it.
func withoutNoReply(text string) string {
	lines := slices.DeleteFunc(strings.Split(text, "\n"), func(line string) bool {
		return strings.EqualFold(strings.Trim(strings.ReplaceAll(line, `\`, ""), " \t\r*_`\"'“”[]().。!"), noReply)
	})
	rest := strings.TrimSpace(strings.Join(lines, "\n"))
	if strings.Trim(rest, "`\n") == "" { // the fence of a code block
		return ""
	}
	return rest
}

// reply joins paragraphs into one message for the turn's chat.
func (t *turnRun) reply(kind OutboundKind, paragraphs []string) store.Outgoing {
	text := strings.Join(slices.DeleteFunc(paragraphs, func(p string) bool { return p == "" }), "\n\n")
	if len(text) <= maxAnswerBytes || t.traits.AnyLength {
		return t.outgoing(kind, text)
	}
	message := t.outgoing(kind, answerInFile.In(t.speaker.Language, phrase.Literal(plaintext.Excerpt(text, longAnswerRunes))))
	message.File, message.Content = "answer.md", []byte(text)
	return message
}

// interim returns what the model wrote for the chat beside its tool calls, and did not say again later.
func (t *turnRun) interim(ctx context.Context, answer *agent.Reply) (interim []string, err error) {
	if !t.madeCalls.Load() || t.traits.ShowsAllText || t.turn.Side { // what a side turn writes on its way are notes to itself
		return nil, nil
	}
	history, err := t.turn.History(ctx)
	later := ""
	if answer != nil {
		later = answer.Text
	}
	for _, message := range slices.Backward(history.Current) {
		if text := strings.TrimSpace(message.Text); len(message.Calls) > 0 && agent.IsInterimAnswer(text) && !strings.Contains(later, text) {
			interim, later = append(interim, text), later+text
		}
	}
	slices.Reverse(interim)
	return interim, err
}

// failureFor words an error that ends a turn for good. final is false for any other.
func (t *turnRun) failureFor(err error) (ending store.Ending, final bool) {
	failure, modelFailed := errors.AsType[*agent.ModelError](err)
	switch {
	case modelFailed:
		slog.Error("model call failed", "session", t.turn.Session, "turn", t.turn.ID, "kind", failure.Kind, "error", failure.Cause)
		t.options.Metrics.ModelFailed(failure.Kind)
		ending = t.failure(store.Failed, err, modelFailure(failure.Kind))
		ending.Withhold = failure.Kind == agent.FailureRejected || failure.Kind == agent.FailureTooLong
	case errors.Is(err, errTurnTimeout):
		ending = t.failure(store.TimedOut, err, turnTimedOut, phrase.Duration(t.timeout()))
	case errors.Is(err, agent.ErrStepLimit):
		ending = t.failure(store.StepLimit, err, stepLimit, t.maxSteps())
	case errors.Is(err, agent.ErrCutBeforeAnswer):
		ending = t.failure(store.Failed, err, outputLimitReached)
	case errors.Is(err, agent.ErrEmptyAnswer):
		ending = t.failure(store.Failed, err, emptyAnswer)
	default:
		return ending, false
	}
	return ending, true
}

// failure ends a turn with a sentence for the chat, and its cause for the operator.
func (t *turnRun) failure(outcome store.Outcome, cause error, sentence phrase.Phrase, args ...any) store.Ending {
	return store.Ending{Outcome: outcome, Cause: cause.Error(), Replies: []store.Outgoing{t.outgoing(KindFailure, sentence.In(t.speaker.Language, args...))}}
}
