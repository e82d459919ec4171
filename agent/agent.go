// Package agent runs one turn of a conversation: ask the model, run its calls,
// record the results, repeat. It declares what it needs, and imports no other
// package of Skillgate.
package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// Agent is a model with its tools and limits. It keeps no state between turns.
type Agent struct {
	Model Model
	// Summarizer shortens long histories. Nil is Model.
	Summarizer Model
	Tools      Toolbox
	// FindRefused, if set, looks for the parts for which a provider refuses a request. Package refusal has one.
	FindRefused func(context.Context, Refused) (Finding, error)
	// Instructions are the operator's persona and rules.
	Instructions string
	// MaxSteps is the most replies of the model in one turn.
	MaxSteps      int
	ContextTokens int
	Budget        Tokens
	// CostBudget is in Currency, a label. Empty is US dollars.
	CostBudget Costs
	Currency   string
}

// Turn is one speaker's request, new or resumed.
type Turn struct {
	Caller  Caller
	Journal Journal
	// Place tells the model where it is. It ends the system prompt's fixed part, so it should seldom change.
	Place string
	// Input makes the user's message, whose text is never blank. It sets OnlyFrom if that holds
	// only the speaker's words. It is not called once the journal has the message.
	Input func(ctx context.Context) Message
	// LoadImage reads a picture of the history. Nil sends no pictures.
	LoadImage func(path string) ([]byte, error)
	// LoadBackground returns the text of each span of background messages, less what has been deleted. Nil sends none.
	LoadBackground func(ctx context.Context, spans []BackgroundSpan) ([]string, error)
	// CutShort is set if the turn's last try died with its process.
	CutShort bool
	// Observe, if set, is told of progress. It must not block.
	Observe func(Event)
	// Steering, if set, lets the speaker's later messages join the turn.
	Steering Steering
	// SaveOmissions, if set, stores History.Omissions for later turns, and tells the
	// chat of the parts that were added.
	SaveOmissions func(ctx context.Context, all []Omission, added []Part) error
	// SummarizeEarly, if set, lets the turn give an Outcome.Summarize. It is Journal.Compact for a turn
	// that has ended, and must do nothing if the summary or a message has changed since History.
	SummarizeEarly func(ctx context.Context, summary string, through int64) error
	// SummariesFail is set while the session's early summaries keep failing. A history that has grown too long is then given up.
	SummariesFail bool
}

// Outcome has an Answer, or calls that are Awaiting.
type Outcome struct {
	// Answer is not in the journal yet: the caller commits it together with its delivery.
	Answer *Reply
	// Awaiting are the last reply's calls that need a press. Run the turn again once they are decided.
	Awaiting []Question
	// Summarize is set with an Answer if a summary of the older turns is due. Call it once the
	// turn has ended. The next turns need not wait for it.
	Summarize func(ctx context.Context, observe func(Event)) error
}

// Errors that end a turn for good, as do *ModelError and *BudgetError. After any
// other error of Run, the turn can be run again and goes on where it was.
var (
	ErrStepLimit   = errors.New("the turn reached its step limit")
	ErrEmptyAnswer = errors.New("the model's answer was empty")
	// ErrCutBeforeAnswer is an ErrEmptyAnswer caused by the output limit.
	ErrCutBeforeAnswer = fmt.Errorf("%w: it reached its length limit first", ErrEmptyAnswer)
)

// run is a turn in progress.
type run struct {
	agent *Agent
	turn  Turn
	// history is as the speaker may see it, and grows with the turn.
	history   History
	recovery  recovery
	shrinking shrinking
	// hasShrunk is set if requests leave out a result that the model can read back.
	hasShrunk bool
	// compacted is set once the turn has stored a summary.
	compacted bool
	// room is the tokens that a request should stay within, and ceiling those that it
	// must. Both shrink when the provider finds one too long.
	room, ceiling int
	// writesAs is the OnlyFrom that the model's next reply will be stored with.
	writesAs string
	// summaryIsOutside is set if the stored summary must count as outside text, since no later message says otherwise.
	summaryIsOutside bool
	// droppedAnswers counts the answers in a row that were thrown away because the speaker had written more.
	droppedAnswers int
	// budgetJustChecked holds from the check that begins a turn to its first model call.
	budgetJustChecked bool
	// lostCall is set if the last try died while it waited for the reply that is asked for next.
	lostCall bool
}

func (a *Agent) newRun(turn Turn, history History) *run {
	r := &run{agent: a, turn: turn, history: history, room: requestRoom(a.ContextTokens), ceiling: a.ContextTokens}
	r.summaryIsOutside = history.summaryStandsAlone()
	r.history.Earlier = r.screened(r.history.Earlier, r.turn.Caller)
	return r
}

// Run carries a turn on from wherever its journal left off.
func (a *Agent) Run(ctx context.Context, turn Turn) (Outcome, error) {
	history, err := turn.Journal.History(ctx)
	if err != nil {
		return Outcome{}, err
	}
	r := a.newRun(turn, history)
	justBegun := len(r.history.Current) == 0
	if justBegun {
		if err := r.begin(ctx); err != nil {
			return Outcome{}, err
		}
	}
	r.recallOmissions()
	if !justBegun {
		r.lostCall = turn.CutShort && len(unanswered(r.history.Current)) == 0
		r.planShrinking() // a call that is still to run may be one that reads back
	}
	for ; ; justBegun = false {
		if awaiting, err := r.runCalls(ctx); awaiting != nil || err != nil {
			return Outcome{Awaiting: awaiting}, err
		}
		if r.steps() >= a.MaxSteps {
			return Outcome{}, ErrStepLimit
		}
		if !justBegun {
			if err := r.joinNewMessages(ctx); err != nil {
				return Outcome{}, err
			}
		}
		reply, err := r.nextReply(ctx)
		if err != nil {
			return Outcome{}, err
		}
		if len(reply.Calls) == 0 {
			if dropped, err := r.dropOutdatedAnswer(ctx, reply); err != nil {
				return Outcome{}, err
			} else if dropped {
				continue
			}
			return r.finish(ctx, reply)
		}
		r.droppedAnswers = 0
		reply.Calls = vetCalls(reply, slices.Concat(r.history.Earlier, r.history.Current))
		if err := r.record(ctx, reply.Message); err != nil {
			return Outcome{}, err
		}
	}
}

// begin checks the budget and records the user's message. A message over budget is not recorded, since no summary could be paid for to
// keep the history short.
func (r *run) begin(ctx context.Context) error {
	if err := r.checkBudget(ctx); err != nil {
		return err
	}
	r.budgetJustChecked = true
	input := r.turn.Input(ctx)
	input.Text, input.AfterPause = validText(input.Text), r.history.afterPause()
	input.OnlyFrom = r.onlyFrom(input.outsideTo(r.turn.Caller.Speaker) || input.Background != BackgroundSpan{})
	return r.record(ctx, input)
}

// validText makes a text the same, in size and bytes, before and after it is stored.
func validText(text string) string { return strings.ToValidUTF8(text, "\uFFFD") }

func (r *run) finish(ctx context.Context, reply Reply) (Outcome, error) {
	if strings.TrimSpace(reply.Text) != "" {
		return Outcome{Answer: &reply, Summarize: r.earlySummary()}, nil
	}
	if err := r.turn.Journal.Spend(ctx, reply.Usage); err != nil {
		return Outcome{}, err
	}
	if reply.Cut {
		return Outcome{}, ErrCutBeforeAnswer
	}
	return Outcome{}, ErrEmptyAnswer
}

func (r *run) record(ctx context.Context, message Message) (err error) {
	if message.ID, err = r.turn.Journal.Append(ctx, message.asStored()); err == nil {
		r.history.Current = append(r.history.Current, message)
	}
	return err
}

func (r *run) steps() (n int) {
	for _, message := range r.history.Current {
		if message.Role == RoleAssistant {
			n++
		}
	}
	return n
}

func (r *run) emit(event Event) {
	if r.turn.Observe != nil {
		r.turn.Observe(event)
	}
}

func (r *run) caller() Caller {
	caller := r.turn.Caller
	caller.ResultBytes, caller.HasShrunk = resultBytes(r.room), r.hasShrunk
	return caller
}
