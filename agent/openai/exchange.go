package openai

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	sdk "github.com/sashabaranov/go-openai"

	"skillgate/agent"
)

const (
	// usageWait is how long the token counts may trail a finished answer.
	usageWait = 5 * time.Second
	// drainWait is how long a finished stream may take to end, so that its connection is reused.
	drainWait = 250 * time.Millisecond
)

// collector adds the events of one API's stream up to a reply.
type collector interface {
	// add fails with a *failure, or with the reason why the event cannot be read.
	add(data []byte) error
	state() streamState
	// spent returns what the answer has used so far, as a reply with nothing else.
	spent() agent.Reply
	reply(provider string) (completion, *failure)
}

// streamState says how far an answer has come.
type streamState struct {
	// answering is set once the model has written anything.
	answering bool
	// finished is set when the answer is complete, and mayEnd when [DONE] would complete it.
	finished, mayEnd bool
	// awaitsUsage is set when token counts may follow the finish.
	awaitsUsage bool
}

// completion is a finished answer.
type completion struct {
	agent.Reply
	// callAsText is set when the model wrote its only tool calls as text. The Reply then holds only what it used.
	callAsText  bool
	fingerprint string
}

func finishCompletion(reply agent.Reply, text *visibleText) completion {
	callAsText := text.endsInCall() && reply.Calls == nil
	if callAsText {
		reply.Text, reply.Replay, reply.Cut = "", agent.Replay{}, false
	}
	return completion{Reply: reply, callAsText: callAsText}
}

// eventStream is the SDK's stream of either API.
type eventStream interface {
	RecvRaw() ([]byte, error)
	Close() error
}

func (p *provider) open(ctx context.Context, body []byte, onText func(string)) (eventStream, collector, error) {
	client := p.client(p.sendBody(body))
	if p.API == Responses {
		stream, err := client.CreateResponseStream(ctx, sdk.CreateResponseRequest{Model: p.Model})
		return stream, &responsesAnswer{onText: onText}, err
	}
	stream, err := client.CreateChatCompletionStream(ctx, sdk.ChatCompletionRequest{Model: p.Model})
	return stream, &answer{onText: onText}, err
}

// exchange sends one request and reads its answer, within the deadlines. After a
// failure the completion holds only what the call is known to have used.
func (p *provider) exchange(ctx context.Context, body []byte, onText func(string)) (completion, *failure) {
	ctx, stop := context.WithTimeoutCause(ctx, p.callTimeout, errCallTimeout)
	defer stop()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.AfterFunc(p.FirstByteTimeout, func() { cancel(context.DeadlineExceeded) })
	defer deadline.Stop()

	stream, answer, err := p.open(ctx, body, onText)
	if err != nil {
		return completion{}, failureOf(ctx, err)
	}
	defer stream.Close()
	got, failed := p.read(ctx, stream, answer, deadline)
	if failed == nil {
		return got, nil
	}
	spent := answer.spent()
	spent.Written = max(spent.Written, failed.unread)
	failed.answering = failed.answering || failed.kind.MayPass() && answer.state().answering
	return completion{Reply: spent}, failed
}

// read collects a stream's events, and moves the deadline on with each.
func (p *provider) read(ctx context.Context, stream eventStream, answer collector, deadline *time.Timer) (completion, *failure) {
	for {
		data, err := stream.RecvRaw()
		deadline.Stop()
		if err == nil {
			err = answer.add(data)
		}
		state := answer.state()
		if failed, ok := errors.AsType[*failure](err); ok {
			return completion{}, failed
		}
		switch {
		case err != nil:
			deadline.Reset(drainWait)
			// Some gateways send [DONE] and no finish reason, and some the reverse.
			if state.finished || state.mayEnd && errors.Is(err, io.EOF) {
				return answer.reply(p.id)
			}
			failed := failureOf(ctx, fmt.Errorf("no complete answer: %w", err))
			if broken, ok := errors.AsType[*brokenBodyError](err); ok {
				failed.unread = broken.size
			}
			return completion{}, failed
		case !state.finished:
			deadline.Reset(p.IdleTimeout)
		case state.awaitsUsage:
			deadline.Reset(min(p.IdleTimeout, usageWait))
		default:
			deadline.Reset(drainWait)
		}
	}
}
