package agent

import "context"

// maxDroppedAnswers is how many answers in a row a turn throws away for its speaker's
// new messages, so that someone who keeps typing is still answered.
const maxDroppedAnswers = 2

// Steering lets what a speaker says during their turn change its course.
type Steering interface {
	// Pending reports whether the speaker has said more.
	Pending(ctx context.Context) (bool, error)
	// Join adds what they said to the journal, as one message with Joined set, and
	// returns it. It returns nil if nothing waits.
	Join(ctx context.Context) (*Message, error)
	// Withdraw takes back the text of the last reply, and reports false if the chat has begun to see it.
	Withdraw() bool
}

func (r *run) speakerSaidMore(ctx context.Context) (bool, error) {
	if r.turn.Steering == nil {
		return false, nil
	}
	return r.turn.Steering.Pending(ctx)
}

func (r *run) joinNewMessages(ctx context.Context) error {
	if r.turn.Steering == nil {
		return nil
	}
	message, err := r.turn.Steering.Join(ctx)
	if message != nil {
		r.history.Current = append(r.history.Current, *message)
	}
	return err
}

// dropOutdatedAnswer reports whether an answer gives way to its speaker's new messages. Its tokens still count.
func (r *run) dropOutdatedAnswer(ctx context.Context, answer Reply) (bool, error) {
	if r.droppedAnswers == maxDroppedAnswers {
		return false, nil
	}
	// An answer that has been paid for is not lost to a failed read: the messages then start the next turn.
	if more, err := r.speakerSaidMore(ctx); err != nil || !more || !r.turn.Steering.Withdraw() {
		return false, nil
	}
	r.droppedAnswers++
	return true, r.turn.Journal.Spend(ctx, answer.Usage)
}
