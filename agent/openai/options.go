// Package openai is the agent's model: any OpenAI-compatible provider, reached
// through go-openai. Every provider's quirk ends here, and so do retries,
// deadlines and fallbacks.
package openai

import (
	"time"

	"skillgate/agent"
)

// Options names the providers to ask and says how hard to try.
type Options struct {
	Provider
	// Fallbacks are asked in order when the provider fails. They inherit nothing.
	Fallbacks []Provider
	// Retries is how often a passing failure is tried again at each provider.
	Retries int
	// RetryDelay is the first wait, which then doubles. Zero is half a second.
	RetryDelay time.Duration
	// Cooldown is how long a provider that failed is asked last.
	Cooldown time.Duration
	// CallTimeout bounds one request, however steadily its answer trickles in. Zero is ten minutes.
	CallTimeout time.Duration
	// CacheSecret keeps a provider from working out the chat behind a prompt cache key, or
	// the person behind a safety identifier. All nodes need the same one. Empty is the API key.
	CacheSecret string
}

// Provider is one model at one endpoint.
type Provider struct {
	// BaseURL may carry a query, such as Azure's api-version.
	BaseURL string
	// APIKey is sent as a bearer token, unless it is empty.
	APIKey string
	Model  string
	// API, if empty, is Responses at OpenAI's own address and Chat elsewhere.
	API API
	// AddTools says whether the Responses API takes tools in the middle of a conversation. Nil is true only at
	// OpenAI's own address: a server that ignores them would leave the model without its tools.
	AddTools *bool
	// Price is nil if it is unknown.
	Price *agent.Price
	// Headers go with each request; api-version among them goes in the query.
	Headers map[string]string
	// ExtraBody adds fields to each chat request, and wins over the settings below.
	ExtraBody map[string]any

	Temperature     *float64
	MaxOutputTokens int
	// TokenLimitField is max_tokens (also when empty) or max_completion_tokens.
	TokenLimitField string
	DisableStream   bool

	// FirstByteTimeout bounds the wait for an answer's first piece and IdleTimeout
	// that for each later one. Zero is two minutes.
	FirstByteTimeout time.Duration
	IdleTimeout      time.Duration
}

const (
	defaultTimeout     = 2 * time.Minute
	defaultCallTimeout = 10 * time.Minute
	// sampleTimeout bounds a small request that only tests what a provider accepts.
	sampleTimeout     = 15 * time.Second
	defaultRetryDelay = 500 * time.Millisecond
	// maxRetryWait is the longest a chat is kept waiting for one retry.
	maxRetryWait = time.Minute
	// maxCooldown bounds the cool-down that a Retry-After can ask for.
	maxCooldown = time.Hour

	maxStreamBytes = 128 << 20 // a stream on the wire, framing included
	maxAnswerBytes = 8 << 20   // one event, a whole JSON answer, or what a stream adds up to
	maxErrorBytes  = 64 << 10
	maxCalls       = 1024
)
