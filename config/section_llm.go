package config

import "time"

// Endpoint is an OpenAI-compatible API. Load has applied inheritance from llm.
type Endpoint struct {
	BaseURL string            `key:"base_url" rule:"base_url" is:"filled" doc:"Address of the API. Left out, llm uses https://api.openai.com/v1 and the others use llm's."`
	APIKey  string            `key:"api_key" rule:"word" is:"secret" doc:"Key of the API. A local server may need none."`
	Headers map[string]string `key:"headers" names:"header" rule:"line" is:"secret" doc:"Extra HTTP headers."`
	Model   string            `key:"model" rule:"line" doc:"Name of the model."`
}

// Provider is a chat model.
type Provider struct {
	Endpoint
	API              string         `key:"api" enum:"chat|responses" doc:"Chat completions or the Responses API. Left out, responses at OpenAI's own address unless extra_body has a field of chat completions, and chat elsewhere."`
	AddTools         *bool          `key:"add_tools" doc:"On the Responses API, add an activated skill's tools after its document, which keeps the cache. Set it for a relay to OpenAI. Left out, only at OpenAI's own address."`
	Price            *Price         `key:"price" doc:"What a million tokens cost, in budget.currency. Left out, the cost is unknown unless the provider reports it."`
	ExtraBody        map[string]any `key:"extra_body" names:"line" doc:"Extra fields of each request, sent as they are."`
	Temperature      *float64       `key:"temperature" min:"0" max:"2" doc:"Sampling temperature. Left out, the provider chooses."`
	MaxOutputTokens  int            `key:"max_output_tokens" default:"0" min:"0" doc:"Longest reply; 0 lets the provider choose."`
	TokenLimitField  string         `key:"token_limit_field" default:"max_tokens" enum:"max_tokens|max_completion_tokens" doc:"Request field that carries max_output_tokens."`
	Stream           bool           `key:"stream" default:"true" doc:"Ask for streamed replies."`
	FirstByteTimeout time.Duration  `key:"first_byte_timeout" default:"2m" min:"1ms" doc:"Longest wait for a reply to begin."`
	IdleTimeout      time.Duration  `key:"idle_timeout" default:"2m" min:"1ms" doc:"Longest silence within a reply."`
}

// LLM is the llm section.
type LLM struct {
	Provider
	ContextTokens int           `key:"context_tokens" default:"128000" min:"1000" doc:"The model's context window."`
	MaxTools      int           `key:"max_tools" default:"128" min:"1" doc:"Most tools in a request; an activation past it is refused."`
	Vision        bool          `key:"vision" default:"true" doc:"Show photos to the model."`
	Retries       int           `key:"retries" default:"2" min:"0" max:"10" doc:"Further tries after a passing failure."`
	CallTimeout   time.Duration `key:"call_timeout" default:"10m" min:"1ms" doc:"Longest time for one request to any model, however steadily its reply trickles in."`
	Cooldown      time.Duration `key:"cooldown" default:"1m" min:"0s" doc:"How long a failed provider is passed over."`
	Fallbacks     []Provider    `key:"fallbacks" doc:"Providers to try, in order, when the main one fails."`
	Summary       *Provider     `key:"summary" doc:"A cheaper provider for summarising old turns."`
}

// Budget is the budget section.
type Budget struct {
	UserDailyTokens    int64   `key:"user_daily_tokens" default:"5000000" min:"0" doc:"Tokens a day for one person with their schedules, and for each hook; 0 is no cap."`
	SessionDailyTokens int64   `key:"session_daily_tokens" default:"0" min:"0" doc:"Tokens a day for one session; 0 is no cap."`
	DailyTokens        int64   `key:"daily_tokens" default:"0" min:"0" doc:"Tokens a day in all; 0 is no cap."`
	Currency           string  `key:"currency" default:"USD" rule:"line" doc:"Label of prices and costs. Nothing is converted."`
	UserDailyCost      float64 `key:"user_daily_cost" default:"0" min:"0" max:"1000000000" doc:"Cost a day for one person; 0 is no cap. A cap on cost needs a price on every model."`
	DailyCost          float64 `key:"daily_cost" default:"0" min:"0" max:"1000000000" doc:"Cost a day in all; 0 is no cap."`
	MonthlyCost        float64 `key:"monthly_cost" default:"0" min:"0" max:"1000000000" doc:"Cost in a calendar month in all; 0 is no cap."`
}

// defaultUserDailyTokens repeats the tag above.
const defaultUserDailyTokens = 5_000_000

// hasCap reports whether the operator has chosen a cap. The default one does not bound what a crowd spends.
func (b Budget) hasCap() bool {
	return b != Budget{Currency: b.Currency} && b != Budget{Currency: b.Currency, UserDailyTokens: defaultUserDailyTokens}
}
