package openai

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"strings"
	"sync/atomic"
	"time"

	"skillgate/agent"
)

const (
	// maxCallsAsText is how often a model that writes its call as text is asked again.
	maxCallsAsText = 2
	callAsTextNote = "Your last reply wrote a tool call as text, so it did not run. Make a real tool call, or answer in words."
)

type provider struct {
	Provider
	endpoint
	// id marks the messages that this provider wrote. It is a stored format.
	id string
	// opening is a request's JSON up to the end of the operator's own fields.
	opening     []byte
	callTimeout time.Duration
	cacheSecret string
	// addsTools is set where tools may be added in the middle of a conversation.
	addsTools bool

	// quirks are those that the provider has, and settled those that it is known not to have.
	quirks, settled atomic.Uint32
	coolsAt         atomic.Pointer[time.Time]
}

func newProvider(settings Provider, options Options) (p *provider, err error) {
	if settings.Model == "" {
		return nil, errors.New("model is not set")
	}
	p = &provider{Provider: settings, callTimeout: cmp.Or(options.CallTimeout, defaultCallTimeout), cacheSecret: options.CacheSecret}
	p.FirstByteTimeout = cmp.Or(p.FirstByteTimeout, defaultTimeout)
	p.IdleTimeout = cmp.Or(p.IdleTimeout, defaultTimeout)
	if p.endpoint, err = newEndpoint(settings); err != nil {
		return nil, err
	}
	if p.API, err = chooseAPI(settings, p.base); err != nil {
		return nil, err
	}
	if p.id = p.base.Host + "/" + p.Model; p.API == Responses {
		p.id += " (responses)" // neither API takes the other's reasoning
	}
	p.addsTools = p.API == Responses && *cmp.Or(p.AddTools, new(isOpenAI(p.base)))
	p.opening, err = encodeSettings(p.Provider)
	return p, err
}

// complete asks for a reply, and asks again when the model writes a tool call as text.
func (p *provider) complete(ctx context.Context, request agent.Request, onText func(string)) (agent.Reply, *failure) {
	for again := 0; ; again++ {
		got, failed := p.askInAcceptedForm(ctx, request, onText)
		if failed != nil || !got.callAsText || again == maxCallsAsText {
			return got.Reply, failed
		}
		slog.Warn("the model wrote a tool call as text, and is asked again; check the server's tool parser", "session", request.Session, "model", p.Model)
		if p.discard(request, got.Reply); again == 0 {
			request.System = strings.TrimSpace(request.System + "\n\n" + callAsTextNote)
		}
	}
}

// askAdapting asks once, and again for each quirk that a refusal reveals.
func (p *provider) askAdapting(ctx context.Context, request agent.Request, supposed quirk, onText func(string)) (completion, *failure) {
	known := quirk(p.quirks.Load()) | supposed
	for {
		body, err := p.encode(request, known)
		if err != nil {
			return completion{}, &failure{kind: agent.FailureRejected, detail: err.Error()}
		}
		got, failed := p.exchange(ctx, body, onText)
		if failed == nil {
			if failed = cutPrompt(request, got); failed != nil {
				got = completion{Reply: agent.Reply{Message: agent.Message{Usage: got.Usage}}}
			}
		}
		if failed != nil && (got.Written > 0 || got.Usage != agent.Usage{}) {
			p.discard(request, got.Reply)
		}
		revealed := failed.quirk() &^ known
		if request.Whole {
			revealed &^= refusesImage
		}
		if revealed == 0 {
			return got, failed
		}
		slog.Info("adapting requests to the provider", "session", request.Session, "cause", p.describe(failed))
		known |= revealed
		p.quirks.Or(uint32(revealed & lasting))
	}
}
