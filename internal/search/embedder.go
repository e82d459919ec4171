package search

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"skillgate/agent"
	"skillgate/agent/openai"
	"skillgate/config"
	"skillgate/internal/clients"
	"skillgate/internal/text/plaintext"
)

const (
	// EmbedBatch is the most texts in a request. DashScope takes no more.
	EmbedBatch = 10
	// A text is cut to maxEmbeddedBytes, and halved down to minEmbeddedBytes while the model refuses it.
	maxEmbeddedBytes = 2000
	minEmbeddedBytes = 200
	// A search waits questionPatience for its question's vector. After a failure, searches do not ask for questionRest.
	questionPatience = 5 * time.Second
	questionRest     = 15 * time.Second
)

// What a result says when it was found by words alone.
const (
	NoteNoEmbeddings = "Searched by words only: if nothing fits, try other words, in the language of the texts."
	noteFailing      = "Search by meaning is failing, so this was searched by words only: if nothing fits, try other words."
	NoteOtherModel   = "Searched by words only. Tell the user that the operator must change embeddings.model, since its provider now runs another model under that name."
	notePrivate      = "Searched by words only, as this chat's model keeps it from the provider of embeddings."
)

// Meter holds embeddings to the budgets. It is a feature.Meter.
type Meter interface {
	Check(ctx context.Context, caller agent.Caller) error
	Spend(ctx context.Context, caller agent.Caller, reply agent.Reply) error
}

// Embedder makes the vectors of one config, and counts what they cost.
type Embedder struct {
	// Model names the vectors. Those of another name cannot be compared with them.
	Model string

	config *config.Config
	meter  Meter
	client *openai.Embedder
	// restsUntil is in Unix nanoseconds.
	restsUntil atomic.Int64
}

// NewEmbedder returns nil for a config without embeddings. It contacts nothing. Probe needs no meter.
func NewEmbedder(c *config.Config, meter Meter) (*Embedder, error) {
	e := c.Embeddings
	if e.Model == "" {
		return nil, nil
	}
	client, err := openai.NewEmbedder(openai.Options{
		Provider: openai.Provider{BaseURL: e.BaseURL, APIKey: e.APIKey, Model: e.Model, Headers: e.Headers, Price: clients.Price(e.Price)},
	}, e.Dimensions)
	if err != nil {
		return nil, fmt.Errorf("embeddings: %w", err)
	}
	if e.Dimensions > 0 {
		e.Model += fmt.Sprintf(" (%d)", e.Dimensions)
	}
	return &Embedder{Model: e.Model, config: c, meter: meter, client: client}, nil
}

// Probe embeds one word, uncounted, and returns the vector's length.
func (e *Embedder) Probe(ctx context.Context) (dimensions int, err error) {
	vectors, _, err := e.client.Embed(ctx, []string{"hello"})
	if err != nil {
		return 0, err
	}
	return len(vectors[0]), nil
}

// Question returns a question's vector, or else a note for the result that says why there is none. The question
// comes from the chats of these models, each of which may keep it from the provider. e may be nil.
func (e *Embedder) Question(ctx context.Context, caller agent.Caller, text string, models ...config.Model) (vector Vector, note string) {
	switch {
	case e == nil:
		return nil, NoteNoEmbeddings
	case slices.ContainsFunc(models, func(m config.Model) bool { return !m.MaySend(config.UseEmbeddings, e.config.Embeddings.Endpoint) }):
		return nil, notePrivate
	case time.Now().UnixNano() < e.restsUntil.Load():
		return nil, noteFailing
	}
	patient, cancel := context.WithTimeout(ctx, questionPatience)
	defer cancel()
	vectors, err := e.Embed(patient, caller, []string{text})
	if err != nil {
		slog.Warn("a question was not embedded", "session", caller.Session, "error", err)
		if errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
			e.restsUntil.Store(time.Now().Add(questionRest).UnixNano())
		}
		return nil, noteFailing
	}
	return vectors[0], ""
}

// Embed returns the vectors of up to EmbedBatch texts, at a caller's expense. A caller without a turn
// is held only to the total budget. With an error come the leading vectors that were paid for.
func (e *Embedder) Embed(ctx context.Context, payer agent.Caller, texts []string) (vectors []Vector, err error) {
	capped := payer
	if payer.Turn == 0 {
		capped = agent.Caller{}
	}
	if err := e.meter.Check(ctx, capped); err != nil {
		return nil, err
	}
	cut := make([]string, len(texts))
	for i, text := range texts {
		cut[i] = plaintext.CutBytes(text, maxEmbeddedBytes)
	}
	if vectors, err = e.request(ctx, payer, cut); !Refused(err) {
		return vectors, err
	}
	// Servers differ in how they refuse a long text, and none says which it was.
	for _, text := range cut {
		one, err := e.request(ctx, payer, []string{text})
		for Refused(err) && len(text) > minEmbeddedBytes {
			text = plaintext.CutBytes(text, len(text)/2)
			one, err = e.request(ctx, payer, []string{text})
		}
		if err != nil {
			return vectors, err
		}
		vectors = append(vectors, one...)
	}
	return vectors, nil
}

// Refused reports whether an error may be due to the texts, and not to the provider.
func Refused(err error) bool {
	failure, ok := errors.AsType[*agent.ModelError](err)
	// llama.cpp answers 500, as for an outage.
	return ok && (failure.Kind == agent.FailureTooLong || failure.Kind == agent.FailureRejected || strings.Contains(err.Error(), "too large"))
}

func (e *Embedder) request(ctx context.Context, payer agent.Caller, texts []string) ([]Vector, error) {
	floats, reply, err := e.client.Embed(ctx, texts)
	if err != nil {
		return nil, err
	}
	if err := e.meter.Spend(ctx, payer, reply); err != nil {
		slog.Warn("embeddings were not counted", "session", payer.Session, "error", err)
	}
	vectors := make([]Vector, len(floats))
	for i, values := range floats {
		vectors[i] = Quantize(values)
	}
	return vectors, nil
}
