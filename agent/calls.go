package agent

import (
	"context"
	"log/slog"
	"slices"
	"time"
)

const (
	// maxSideBySide is the most read-only calls that run at once.
	maxSideBySide = 8
	// abandonAfter is how long a cancelled turn waits for a tool. One that ignores its
	// context is then left behind, so that it cannot hold up the chat.
	abandonAfter = 2 * time.Second

	outcomeUnknown = "the bot restarted while this call ran, so its outcome is unknown; check before you repeat it"
	skippedForUser = "skipped: the user sent a new message before this call started; read it, then decide again"
)

// plannedCall is a call that has been judged. Either Run or Refusal is set.
type plannedCall struct {
	ToolCall
	Admission
	// question is set while the call waits for someone to allow it.
	question *Question
}

// runCalls runs those calls of the last reply that have no result yet, and records
// the results in the order of the calls. It stops at one that must wait for a
// press, and returns all that must.
func (r *run) runCalls(ctx context.Context) ([]Question, error) {
	for calls := unanswered(r.history.Current); len(calls) > 0; calls = unanswered(r.history.Current) {
		batch, err := r.nextBatch(ctx, calls)
		if err != nil {
			return nil, err
		}
		if question := batch[0].question; question != nil {
			return r.questions(ctx, *question, calls[1:])
		}
		if err := r.runBatch(ctx, batch); err != nil {
			return nil, err
		}
	}
	return nil, nil
}

// unanswered returns the calls of the last reply that no result names.
func unanswered(messages []Message) []ToolCall {
	last := len(messages) - 1
	for messages[last].Role == RoleTool {
		last--
	}
	return slices.DeleteFunc(slices.Clone(messages[last].Calls), func(call ToolCall) bool {
		return slices.ContainsFunc(messages[last+1:], func(result Message) bool { return result.CallID == call.ID })
	})
}

// nextBatch plans the leading calls that may run together: one that changes something,
// or several that only read. A call that lacks a press is alone in its batch.
func (r *run) nextBatch(ctx context.Context, calls []ToolCall) (batch []plannedCall, err error) {
	skip, err := r.speakerSaidMore(ctx)
	if err != nil {
		return nil, err
	}
	for _, call := range calls[:min(len(calls), maxSideBySide)] {
		planned, err := r.plan(ctx, call, skip)
		switch {
		case err != nil:
			return nil, err
		case planned.question == nil && (planned.Run == nil || planned.ReadOnly):
			batch = append(batch, planned)
		case len(batch) == 0:
			return []plannedCall{planned}, nil
		default:
			return batch, nil
		}
	}
	return batch, nil
}

// plan judges one call. With skip it is not run, unless a press has already allowed it.
func (r *run) plan(ctx context.Context, call ToolCall, skip bool) (plannedCall, error) {
	refuse := func(group, why string) (plannedCall, error) {
		return plannedCall{ToolCall: call, Admission: Admission{Group: group, Refusal: FailedResult(why)}}, nil
	}
	if call.Fault != "" {
		return refuse("", "not run: "+call.Fault)
	}
	if r.wasStarted(call) {
		return refuse("", outcomeUnknown)
	}
	admission, err := r.agent.Tools.Admit(ctx, r.callerOf(call), call)
	if err != nil || admission.Refusal != nil {
		return plannedCall{ToolCall: call, Admission: Admission{Group: admission.Group, Refusal: admission.Refusal}}, err
	}
	cleared, err := r.clear(ctx, call, admission)
	switch {
	case err != nil:
		return plannedCall{}, err
	case cleared.refusal != "":
		return refuse(admission.Group, cleared.refusal)
	case skip && !cleared.approved:
		return refuse(admission.Group, skippedForUser)
	}
	return plannedCall{ToolCall: call, Admission: admission, question: cleared.question}, nil
}

// wasStarted reports whether an earlier try of the turn began a call that is not safe to repeat.
func (r *run) wasStarted(call ToolCall) bool {
	return slices.Contains(r.history.StartedCalls, call.ID)
}

// runBatch starts the calls together, and records each result as soon as those before it are recorded.
func (r *run) runBatch(ctx context.Context, batch []plannedCall) error {
	if err := r.recordStarts(ctx, batch); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	abandon := make(chan struct{})
	context.AfterFunc(ctx, func() { time.AfterFunc(abandonAfter, func() { close(abandon) }) })
	events := &batchEvents{run: r}
	defer events.close()
	results := make([]chan Result, len(batch)) // each is closed after its one result
	defer func() {
		cancel()
		for _, result := range results {
			select {
			case <-result:
			case <-abandon:
			}
		}
	}()
	for i, call := range batch {
		results[i] = make(chan Result, 1)
		finish := func(result Result) { results[i] <- result; close(results[i]) }
		if call.Run == nil {
			finish(Result{JSON: call.Refusal, OwnWords: true})
			continue
		}
		events.emit(Event{Kind: ToolStarted, Call: call.ToolCall, Group: call.Group})
		go func() { finish(events.reporting(ctx, call)) }()
	}
	for i, call := range batch {
		var result Result
		select {
		case result = <-results[i]:
		case <-abandon:
			slog.Warn("a call did not end with its turn, and is left behind", "session", r.turn.Caller.Session, "tool", call.Name)
			return context.Cause(ctx)
		}
		message := Message{Role: RoleTool, CallID: call.ID, Quotes: call.Quotes, Text: capResult(validText(string(result.JSON)), resultBytes(r.room))}
		if r.turn.LoadImage != nil {
			message.Images = result.Images
		}
		message.OnlyFrom, message.FollowedLink = r.onlyFrom(!result.OwnWords), result.FollowedLink
		r.markResult(&message, call, result)
		if result.Original != nil {
			r.markReadBack(&message, result)
		}
		if err := r.record(ctx, message); err != nil {
			return err
		}
		events.emit(Event{Kind: ToolEnded, Call: call.ToolCall, Group: call.Group, Text: message.Text})
	}
	return nil
}

// recordStarts stores which calls must not be run again after a crash.
func (r *run) recordStarts(ctx context.Context, batch []plannedCall) error {
	var starting []string
	for _, call := range batch {
		if call.Run != nil && !call.Repeatable {
			starting = append(starting, call.ID)
		}
	}
	if len(starting) == 0 {
		return nil
	}
	// The record is replaced, so it must still name what an earlier try started and has no result.
	for _, call := range unanswered(r.history.Current) {
		if r.wasStarted(call) {
			starting = append(starting, call.ID)
		}
	}
	return r.turn.Journal.StartCalls(ctx, starting)
}
