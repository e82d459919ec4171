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
	offer, err := r.Tools.Offer(ctx, r.caller())
	if err != nil {
		return Reply{}, err
	}
	if err := r.loadTalk(ctx); err != nil {
		return Reply{}, err
	}
	if err := r.leaveOutLargeSkills(ctx, offer); err != nil {
		return Reply{}, err
	}
	started := time.Now()
	reply, err := r.askUntilAccepted(ctx, offer)
	if err != nil {
		return Reply{}, err
	}
	reply.Step = r.step(offer, time.Since(started))
	r.markStep(&reply.Message, offer)
	return reply, r.reportLackOfRoom(ctx, offer)
}

// askUntilAccepted sends the request. If the provider finds it too long, the
// conversation in it is halved until it fits. After any other failure, and when
// halving does not help, the refused part is looked for and left out.
func (r *run) askUntilAccepted(ctx context.Context, offer Offer) (Reply, error) {
	fixed := r.fixedTokens(offer)
	if fixed >= r.ContextTokens {
		return Reply{}, tooLong(fixed) // giving up history would not help
	}
	if fixed >= r.ceiling { // the prompt has grown since the ceiling was found
		r.ceiling = r.ContextTokens
	}
	fullRoom, fullCeiling := max(r.room, (fixed+r.ceiling)/2), r.ceiling
	for {
		// The conversation gets at least half of what the prompt and tools leave.
		r.room = max(r.room, (fixed+r.ceiling)/2)
		if err := r.makeRoom(ctx, offer); err != nil {
			return Reply{}, err
		}
		request := r.request(offer, r.leftOut)
		size := requestTokens(request)
		if size > r.ContextTokens {
			return Reply{}, tooLong(size)
		}
		reply, err := r.ask(ctx, r.Model, request, func(soFar string) { r.emit(Event{Kind: TextGrew, Text: soFar}) })
		failure, failed := errors.AsType[*ModelError](err)
		if !failed || failure.Outage {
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
			r.overflow = failure.Kind
		}
		r.room, r.ceiling = 0, size
	}
}

// meansTooLong reports whether a failure is known to ask for a shorter conversation.
// "Too large" may also be said of a picture.
func (r *run) meansTooLong(failure *ModelError, request Request) bool {
	return failure.Kind == r.overflow || failure.Kind == FailureTooLong && !slices.ContainsFunc(request.Messages, hasPictures)
}

// ask makes one model call within the budget. The reply always has token counts.
func (r *run) ask(ctx context.Context, model Model, request Request, onText func(string)) (Reply, error) {
	if err := r.checkBudget(ctx); err != nil {
		return Reply{}, err
	}
	request.Session, request.Whole = r.Caller.Session, true
	reply, err := model.Complete(ctx, request, onText)
	stopped := err != nil && ctx.Err() != nil && reply.Usage.Model != ""
	if err != nil && !stopped {
		return Reply{}, err
	}
	reply.Role = RoleAssistant
	if reply.Usage.Input+reply.Usage.Output == 0 {
		reply.Usage.Input, reply.Usage.Output = requestTokens(request), messageTokens(reply.Message)
		reply.Usage.Estimated = true
	}
	reply.Usage = r.priced(reply)
	r.emit(Event{Kind: TokensSpent, Usage: reply.Usage})
	if stopped {
		// A stopped call is billed too, or /stop would be a way around the budget.
		return Reply{}, errors.Join(err, r.spend(ctx, reply.Usage))
	}
	return reply, nil
}

// spend counts a reply that is not going to be stored, even if the turn has been stopped.
func (r *run) spend(ctx context.Context, usage Usage) error {
	if ctx.Err() != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(context.WithoutCancel(ctx), time.Second)
		defer cancel()
	}
	return r.Journal.Spend(ctx, usage)
}

func tooLong(size int) error {
	return &ModelError{Kind: FailureTooLong, Cause: fmt.Errorf(
		"the instructions, active skills and last step take about %d tokens, more than the context window holds", size)}
}

func failedWith(err error, kind FailureKind) bool {
	failure, ok := errors.AsType[*ModelError](err)
	return ok && failure.Kind == kind
}
