package openai

import (
	"encoding/json"
	"strconv"

	"skillgate/agent"
)

// More than one call can take or cost.
const (
	maxTokens  = 100_000_000
	maxDollars = 10_000
)

// count is a number of tokens. Anything that cannot be one is -1, and fails no answer.
type count int

func (c *count) UnmarshalJSON(data []byte) error {
	switch number, err := strconv.ParseFloat(string(data), 64); {
	case string(data) == "null":
	case err == nil && number >= 0 && number <= maxTokens:
		*c = count(number)
	default:
		*c = -1
	}
	return nil
}

// usage is a provider's report of one call. The two APIs name the same figures differently.
type usage struct {
	Prompt            count        `json:"prompt_tokens"`
	PromptDetails     usageDetails `json:"prompt_tokens_details"`
	Completion        count        `json:"completion_tokens"`
	CompletionDetails usageDetails `json:"completion_tokens_details"`

	Input         count        `json:"input_tokens"`
	InputDetails  usageDetails `json:"input_tokens_details"`
	Output        count        `json:"output_tokens"`
	OutputDetails usageDetails `json:"output_tokens_details"`

	Total         count `json:"total_tokens"`
	CacheHits     count `json:"prompt_cache_hit_tokens"`     // DeepSeek
	Cached        count `json:"cached_tokens"`               // Kimi
	CacheCreation count `json:"cache_creation_input_tokens"` // Claude through LiteLLM

	// Cost is OpenRouter's, in US dollars. With the operator's own upstream key it is only the fee.
	Cost        json.RawMessage `json:"cost"`
	OwnKey      json.RawMessage `json:"is_byok"`
	CostDetails json.RawMessage `json:"cost_details"`
}

type usageDetails struct {
	Cached        count `json:"cached_tokens"`
	Reasoning     count `json:"reasoning_tokens"`
	CacheWrite    count `json:"cache_write_tokens"`
	CacheCreation count `json:"cache_creation_input_tokens"` // Qwen
}

// counted takes a report with an impossible figure for no report.
func (u usage) counted() agent.Usage {
	if min(u.Prompt, u.Completion, u.Input, u.Output) < 0 {
		return agent.Usage{}
	}
	input, output := max(u.Prompt, u.Input), max(u.Completion, u.Output)
	reasoning := max(0, u.CompletionDetails.Reasoning, u.OutputDetails.Reasoning)
	if input > 0 && u.Total > input+output { // Gemini counts reasoning only in the total
		output, reasoning = u.Total-input, max(reasoning, u.Total-input-output)
	}
	cached := min(input, max(0, u.PromptDetails.Cached, u.InputDetails.Cached, u.CacheHits, u.Cached))
	written := min(input-cached, max(0, u.PromptDetails.CacheWrite, u.InputDetails.CacheWrite, u.PromptDetails.CacheCreation, u.CacheCreation))
	return agent.Usage{Input: int(input), Output: int(output), Cached: int(cached), CacheWritten: int(written), Reasoning: int(min(reasoning, output))}
}

// dollars returns the cost that the provider reports, or nil.
func (u usage) dollars() *agent.Money {
	var cost *float64
	if json.Unmarshal(u.Cost, &cost) != nil || cost == nil {
		return nil
	}
	if string(u.OwnKey) == "true" {
		var details struct {
			Upstream *float64 `json:"upstream_inference_cost"`
		}
		if json.Unmarshal(u.CostDetails, &details) != nil || details.Upstream == nil {
			return nil
		}
		*cost += *details.Upstream
	}
	if *cost < 0 || *cost > maxDollars {
		return nil
	}
	return new(agent.MoneyOf(*cost))
}

// spent returns a reply that holds only what its call used. written counts the bytes that the model wrote.
func (u usage) spent(written int) agent.Reply {
	reply := agent.Reply{Message: agent.Message{Usage: u.counted()}, Dollars: u.dollars()}
	if reply.Usage == (agent.Usage{}) {
		reply.Written = written
	}
	return reply
}

// discard has the caller count an attempt whose reply it will not get.
func (p *provider) discard(request agent.Request, reply agent.Reply) {
	if request.Discard != nil {
		reply.Usage.Model, reply.Price = p.Model, p.Price
		request.Discard(request, reply)
	}
}
