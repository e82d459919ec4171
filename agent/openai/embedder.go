package openai

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"

	sdk "github.com/sashabaranov/go-openai"

	"skillgate/agent"
)

// Embedder turns texts into vectors, with a Model's retries.
type Embedder struct {
	model      *Model
	dimensions int
}

// NewEmbedder checks the options. Those that shape a chat request are unused. Zero dimensions leaves them to the model.
func NewEmbedder(options Options, dimensions int) (*Embedder, error) {
	model, err := New(options)
	return &Embedder{model, dimensions}, err
}

// Embed makes one request, and returns a vector for each text. The reply has only what was
// spent, and always a token count. It fails with ctx's error or a *agent.ModelError.
func (e *Embedder) Embed(ctx context.Context, texts []string) (vectors [][]float32, reply agent.Reply, err error) {
	err = e.model.ask(ctx, job{barest: true, attempt: func(p *provider) (failed *failure) {
		vectors, reply, failed = p.embed(ctx, texts, e.dimensions)
		return failed
	}})
	return vectors, reply, err
}

type embedding struct {
	// Index is left out by Gemini where it is 0.
	Index  int       `json:"index"`
	Vector []float32 `json:"embedding"`
}

func (p *provider) embed(ctx context.Context, texts []string, dimensions int) ([][]float32, agent.Reply, *failure) {
	ctx, cancel := context.WithTimeout(ctx, p.FirstByteTimeout)
	defer cancel()
	var answer struct {
		Data  []embedding `json:"data"`
		Usage usage       `json:"usage"`
	}
	client := p.client(func(request *http.Request) (*http.Response, error) {
		response, err := p.send(request, maxAnswerBytes)
		if err != nil {
			return nil, err
		}
		// The SDK would drop a reported cost, so it gets an empty answer.
		defer response.Body.Close()
		err = json.NewDecoder(response.Body).Decode(&answer)
		return &http.Response{StatusCode: http.StatusOK, Body: io.NopCloser(strings.NewReader("{}"))}, err
	})
	_, err := client.CreateEmbeddings(ctx, sdk.EmbeddingRequest{
		Model: sdk.EmbeddingModel(p.Model), Input: texts, EncodingFormat: sdk.EmbeddingEncodingFormatFloat, Dimensions: dimensions,
	})
	if err != nil {
		return nil, agent.Reply{}, failureOf(ctx, err)
	}
	slices.SortStableFunc(answer.Data, func(a, b embedding) int { return a.Index - b.Index })
	var vectors [][]float32
	for _, item := range answer.Data {
		if len(item.Vector) > 0 && len(item.Vector) == len(answer.Data[0].Vector) {
			vectors = append(vectors, item.Vector)
		}
	}
	if len(vectors) != len(texts) {
		return nil, agent.Reply{}, &failure{kind: agent.FailureRejected, detail: fmt.Sprintf("the answer has %d usable vectors for %d texts", len(vectors), len(texts))}
	}
	answer.Usage.Prompt = max(answer.Usage.Prompt, answer.Usage.Total) // some report only the total
	reply := answer.Usage.spent(0)
	if reply.Usage.Input == 0 {
		reply.Usage = agent.Usage{Input: agent.TextTokens(strings.Join(texts, " ")), Estimated: true}
	}
	reply.Usage.Model, reply.Price = p.Model, p.Price
	return vectors, reply, nil
}
