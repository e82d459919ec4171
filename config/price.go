package config

import "fmt"

// Price is what a million tokens of a model cost, in budget.currency. Load has checked that Input and Output are set.
type Price struct {
	Input       *float64 `key:"input" min:"0" max:"1000000" doc:"Price of a million input tokens."`
	CachedInput *float64 `key:"cached_input" min:"0" max:"1000000" doc:"Price of a million input tokens that the provider had cached. Left out, the same as input."`
	CacheWrite  *float64 `key:"cache_write" min:"0" max:"1000000" doc:"Price of a million input tokens that the provider reports as written to its cache. Left out, 1.25 times input."`
	Output      *float64 `key:"output" min:"0" max:"1000000" doc:"Price of a million output tokens, reasoning included."`
}

// CostCapKey names a cap on cost that is set, or is empty.
func (b Budget) CostCapKey() string {
	switch {
	case b.UserDailyCost > 0:
		return "budget.user_daily_cost"
	case b.DailyCost > 0:
		return "budget.daily_cost"
	case b.MonthlyCost > 0:
		return "budget.monthly_cost"
	}
	return ""
}

// checkPrices refuses half a price, and a cap on cost that some model would slip past.
func (c *Config) checkPrices(f *findings) {
	capKey := c.Budget.CostCapKey()
	checkWhole := func(key string, price *Price) {
		f.add(price != nil && (price.Input == nil || price.Output == nil), key+".price", "needs both input and output")
	}
	checkWhole("transcription", c.Transcription.Price)
	check := func(key string, p Provider) {
		checkWhole(key, p.Price)
		f.add(p.Price == nil && capKey != "", capKey, "needs a price for every model; set "+key+".price, to {input: 0, output: 0} if it is free")
	}
	if c.Images.Model != "" {
		check("images", Provider{Price: c.Images.Price})
	}
	check("llm", c.LLM.Provider)
	if c.Embeddings.Model != "" {
		check("embeddings", Provider{Price: c.Embeddings.Price})
	}
	for i, fallback := range c.LLM.Fallbacks {
		check(fmt.Sprintf("llm.fallbacks[%d]", i), fallback)
	}
	if c.LLM.Summary != nil {
		check("llm.summary", *c.LLM.Summary)
	}
	for _, named := range c.NamedProviders() {
		check(named.Key, named.Provider)
	}
}
