package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"
)

// nextReply asks the model for the turn's next step.
func (r *run) nextReply(ctx context.Context) (Reply, error) {
	offer, err := r.offer(ctx)
	if err != nil {
		return Reply{}, err
	}
	if err := r.loadBackground(ctx); err != nil {
		return Reply{}, err
	}
	if err := r.leaveOutLargeSkills(ctx, offer); err != nil {
		return Reply{}, err
	}
	started := time.Now()
	r.writesAs = r.onlyFrom(offer.hasOutsideNotes())
	reply, err := r.askUntilAccepted(ctx, offer)
	if err != nil {
		return Reply{}, err
	}
	reply.OnlyFrom, reply.Step = r.writesAs, r.step(offer, time.Since(started))
	r.markStep(&reply.Message, offer)
	if err := errors.Join(r.countLostCall(ctx, reply), r.reportLackOfRoom(ctx, offer)); err != nil {
		return Reply{}, errors.Join(err, r.spend(ctx, reply.Usage))
	}
	return reply, nil
}

// askUntilAccepted sends the request. If the provider finds it too long, the
// conversation in it is halved until it fits. After any other failure, and when
// halving does not help, the refused part is looked for and left out.
func (r *run) askUntilAccepted(ctx context.Context, offer Offer) (Reply, error) {
	fixed := r.fixedTokens(offer)
	if fixed >= r.agent.ContextTokens {
		return Reply{}, tooLong(fixed) // giving up history would not help
	}
	if fixed >= r.ceiling { // the prompt has grown since the ceiling was found
		r.ceiling = r.agent.ContextTokens
	}
	fullRoom, fullCeiling := max(r.room, (fixed+r.ceiling)/2), r.ceiling
	for {
		// The conversation gets at least half of what the prompt and tools leave.
		r.room = max(r.room, (fixed+r.ceiling)/2)
		if err := r.makeRoom(ctx, offer); err != nil {
			return Reply{}, err
		}
		request := r.request(offer, r.recovery.leftOut)
		size := requestTokens(request)
		if size > r.agent.ContextTokens {
			return Reply{}, tooLong(size)
		}
		reply, err := r.ask(ctx, r.agent.Model, request, func(soFar string) { r.emit(Event{Kind: TextGrew, Text: soFar, Outside: r.writesAs == ""}) })
		failure, failed := errors.AsType[*ModelError](err)
		if !failed || failure.Outage || failure.Flagged {
			return reply, err
		}
		canShrink := size <= r.room // past the room, the request is as short as it gets
		if !canShrink {
			r.room, r.ceiling = fullRoom, fullCeiling
		}
		if !canShrink || !r.meansTooLong(failure, request) {
			if reply, err = r.askWithoutRefusedParts(ctx, offer, failure, canShrink); !errors.Is(err, errShrink) {
				return reply, err
			}
			r.recovery.overflow = failure.Kind
		}
		r.room, r.ceiling = 0, size
	}
}

// meansTooLong reports whether a failure is known to ask for a shorter conversation.
// "Too large" may also be said of a picture.
func (r *run) meansTooLong(failure *ModelError, request Request) bool {
	return failure.Kind == r.recovery.overflow || failure.Kind == FailureTooLong && !slices.ContainsFunc(request.Messages, hasPictures)
}

// ask makes one model call within the budget. The reply always has token counts, and the
// caller counts them. Attempts that fail on the way are counted here, and end the call at a cap.
func (r *run) ask(ctx context.Context, model Model, request Request, onText func(string)) (Reply, error) {
	if err := r.checkBudgetForCall(ctx); err != nil {
		return Reply{}, err
	}
	asking, giveUp := context.WithCancelCause(ctx)
	defer giveUp(nil)
	request.Session, request.Speaker, request.Whole = r.turn.Caller.Session, r.turn.Caller.Speaker.ID, true
	var discarded bool
	request.Discard = func(sent Request, got Reply) {
		discarded = true
		err := r.spend(ctx, r.measure(sent, got))
		if err == nil && ctx.Err() == nil {
			err = r.checkBudget(ctx)
		}
		if err != nil {
			giveUp(err)
		}
	}
	var streamed int
	reply, err := model.Complete(asking, request, func(soFar string) {
		if streamed = len(soFar); onText != nil {
			onText(soFar)
		}
	})
	switch {
	case err == nil:
		reply.Role, reply.Usage = RoleAssistant, r.measure(request, reply)
		return reply, nil
	case ctx.Err() == nil && asking.Err() != nil:
		return Reply{}, context.Cause(asking)
	case !discarded && (streamed > 0 || ctx.Err() != nil && reply.Usage.Model != ""):
		// A stopped call is billed too, or /stop would be a way around the budget.
		reply.Written = streamed
		return Reply{}, errors.Join(err, r.spend(ctx, r.measure(request, reply)))
	}
	return Reply{}, err
}

// measure returns the tokens and cost of a reply, by estimate if the provider gave none, and reports them.
func (r *run) measure(request Request, reply Reply) Usage {
	if reply.Usage.Input+reply.Usage.Output == 0 {
		reply.Usage.Input, reply.Usage.Output = requestTokens(request), max(messageTokens(reply.Message), reply.Written/bytesPerToken)
		reply.Usage.Estimated = true
	}
	usage := r.agent.Priced(reply)
	r.emit(Event{Kind: TokensSpent, Usage: usage})
	return usage
}

// countLostCall takes the call that a crash cut off to have had the input of the one that repeats it.
func (r *run) countLostCall(ctx context.Context, repeated Reply) error {
	if !r.lostCall {
		return nil
	}
	r.lostCall = false
	used := Usage{Model: repeated.Usage.Model, Input: repeated.Usage.Input, Estimated: true}
	return r.spend(ctx, r.measure(Request{}, Reply{Message: Message{Usage: used}, Price: repeated.Price}))
}

// spend counts a reply that is not going to be stored, even if the turn has been stopped.
func (r *run) spend(ctx context.Context, usage Usage) error {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	return r.turn.Journal.Spend(ctx, usage)
}

func tooLong(size int) error {
	return &ModelError{Kind: FailureTooLong, Cause: fmt.Errorf(
		"the instructions, active skills and last step take about %d tokens, more than the context window holds", size)}
}

func failedWith(err error, kind FailureKind) bool {
	failure, ok := errors.AsType[*ModelError](err)
	return ok && failure.Kind == kind
}

func flagged(err error) bool {
	failure, ok := errors.AsType[*ModelError](err)
	return ok && failure.Flagged
}
