package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"sync/atomic"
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

type provider struct {
	Provider
	endpoint
	// id marks the messages that this provider wrote. It is a stored format.
	id string
	// opening is a request's JSON up to the end of the operator's own fields.
	opening []byte

	quirks  atomic.Uint32
	coolsAt atomic.Pointer[time.Time]
}

func newProvider(settings Provider) (*provider, error) {
	if settings.Model == "" {
		return nil, errors.New("model is not set")
	}
	settings.FirstByteTimeout = cmp.Or(settings.FirstByteTimeout, defaultTimeout)
	settings.IdleTimeout = cmp.Or(settings.IdleTimeout, defaultTimeout)
	endpoint, err := newEndpoint(settings)
	if err != nil {
		return nil, err
	}
	opening, err := encodeSettings(settings)
	if err != nil {
		return nil, err
	}
	return &provider{Provider: settings, endpoint: endpoint, id: endpoint.base.Host + "/" + settings.Model, opening: opening}, nil
}

// complete asks once, and again for each quirk that a refusal reveals.
func (p *provider) complete(ctx context.Context, request agent.Request, onText func(string)) (agent.Reply, *failure) {
	known := quirk(p.quirks.Load())
	for {
		body, err := p.encode(request, known)
		if err != nil {
			return agent.Reply{}, &failure{kind: agent.FailureRejected, detail: err.Error()}
		}
		reply, failed := p.exchange(ctx, body, onText)
		revealed := failed.quirk() &^ known
		if revealed == 0 {
			return reply, failed
		}
		slog.Info("adapting requests to the provider", "session", request.Session, "cause", p.describe(failed))
		known |= revealed
		p.quirks.Or(uint32(revealed & lasting))
	}
}

// exchange sends one request and reads its answer, within the deadlines.
func (p *provider) exchange(ctx context.Context, body []byte, onText func(string)) (agent.Reply, *failure) {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	deadline := time.AfterFunc(p.FirstByteTimeout, func() { cancel(context.DeadlineExceeded) })
	defer deadline.Stop()

	stream, err := p.client(p.mendChat(body)).CreateChatCompletionStream(ctx, sdk.ChatCompletionRequest{Model: p.Model})
	if err != nil {
		return agent.Reply{}, failureOf(ctx, err)
	}
	defer stream.Close()

	answer := answer{onText: onText}
	for {
		var piece chunk
		data, err := stream.RecvRaw()
		deadline.Stop()
		if err == nil {
			err = piece.decode(data)
		}
		if err != nil {
			deadline.Reset(drainWait)
			// Some gateways send [DONE] and no finish reason, and some the reverse.
			if answer.finish != "" || answer.begun && errors.Is(err, io.EOF) {
				return answer.reply(p.id)
			}
			return agent.Reply{}, failureOf(ctx, fmt.Errorf("no complete answer: %w", err))
		}
		if failed := answer.add(piece, data); failed != nil {
			return agent.Reply{}, failed
		}
		if answer.finish == "" {
			deadline.Reset(p.IdleTimeout)
		} else {
			deadline.Reset(min(p.IdleTimeout, usageWait))
		}
	}
}

// encodeSettings returns an unclosed JSON object, ready for more fields.
func encodeSettings(settings Provider) ([]byte, error) {
	limitField := cmp.Or(settings.TokenLimitField, "max_tokens")
	if limitField != "max_tokens" && limitField != "max_completion_tokens" {
		return nil, errors.New("token_limit_field must be max_tokens or max_completion_tokens")
	}
	fields := map[string]any{}
	if settings.Temperature != nil {
		fields["temperature"] = *settings.Temperature
	}
	if settings.MaxOutputTokens > 0 {
		fields[limitField] = settings.MaxOutputTokens
	}
	for name, value := range settings.ExtraBody {
		switch name {
		case "model", "messages", "tools", "stream", "stream_options":
			return nil, fmt.Errorf("extra_body may not set %q", name)
		}
		fields[name] = value
	}
	if len(fields) == 0 {
		return []byte("{"), nil
	}
	data, err := json.Marshal(fields)
	if err != nil {
		return nil, fmt.Errorf("extra_body: %w", err)
	}
	data[len(data)-1] = ','
	return data, nil
}
