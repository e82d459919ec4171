// Package clients turns sections of the config into the options of the clients that
// they describe. The running bot and doctor both use it, so doctor tries what the bot would.
package clients

import (
	"cmp"

	"skillgate/agent"
	"skillgate/agent/openai"
	"skillgate/config"
)

// Provider describes one model behind one API.
func Provider(p config.Provider) openai.Provider {
	return openai.Provider{
		BaseURL: p.BaseURL, APIKey: p.APIKey, Model: p.Model, Headers: p.Headers, ExtraBody: p.ExtraBody,
		API: openai.API(p.API), AddTools: p.AddTools, Price: Price(p.Price),
		Temperature: p.Temperature, MaxOutputTokens: p.MaxOutputTokens, TokenLimitField: p.TokenLimitField,
		DisableStream: !p.Stream, FirstByteTimeout: p.FirstByteTimeout, IdleTimeout: p.IdleTimeout,
	}
}

// Options describes a provider under the llm section's rules for trying again. It has no fallbacks.
func Options(c *config.Config, p config.Provider) openai.Options {
	return openai.Options{
		Provider: Provider(p), Retries: c.LLM.Retries, Cooldown: c.LLM.Cooldown, CallTimeout: c.LLM.CallTimeout,
		// The provider knows its own key, but never the bots'.
		CacheSecret: c.Telegram.Token + c.Feishu.AppSecret,
	}
}

// Price returns nil for a price that is not set.
func Price(p *config.Price) *agent.Price {
	if p == nil {
		return nil
	}
	price := &agent.Price{Input: agent.MoneyOf(*p.Input), CachedInput: agent.MoneyOf(*cmp.Or(p.CachedInput, p.Input)), Output: agent.MoneyOf(*p.Output)}
	if p.CacheWrite != nil {
		price.CacheWrite = new(agent.MoneyOf(*p.CacheWrite))
	}
	return price
}

// Service describes a model that does not chat, such as that of transcription.
func Service(c *config.Config, e config.Endpoint, price *config.Price) openai.Options {
	return openai.Options{
		Provider: openai.Provider{BaseURL: e.BaseURL, APIKey: e.APIKey, Model: e.Model, Headers: e.Headers, Price: Price(price)}, Retries: c.LLM.Retries,
	}
}
