package main

import (
	"fmt"

	"skillgate/agent"
	"skillgate/agent/openai"
	"skillgate/bots"
	"skillgate/config"
)

func provider(p config.Provider) openai.Provider {
	return openai.Provider{
		BaseURL: p.BaseURL, APIKey: p.APIKey, Model: p.Model, Headers: p.Headers, ExtraBody: p.ExtraBody,
		Temperature: p.Temperature, MaxOutputTokens: p.MaxOutputTokens, TokenLimitField: p.TokenLimitField,
		DisableStream: !p.Stream, FirstByteTimeout: p.FirstByteTimeout, IdleTimeout: p.IdleTimeout,
	}
}

func (a *app) newAgent(c *config.Config) (*agent.Agent, error) {
	options := openai.Options{Provider: provider(c.LLM.Provider), Retries: c.LLM.Retries, Cooldown: c.LLM.Cooldown}
	for _, fallback := range c.LLM.Fallbacks {
		options.Fallbacks = append(options.Fallbacks, provider(fallback))
	}
	model, err := openai.New(options)
	if err != nil {
		return nil, fmt.Errorf("llm: %w", err)
	}
	made := &agent.Agent{
		Model: model, Tools: a.gate, Instructions: c.Agent.Instructions,
		MaxSteps: c.Agent.MaxSteps, ContextTokens: c.LLM.ContextTokens,
		Budget: agent.Tokens{User: c.Budget.UserDailyTokens, Session: c.Budget.SessionDailyTokens, Total: c.Budget.DailyTokens},
	}
	if c.LLM.Summary != nil {
		if made.Summarizer, err = openai.New(openai.Options{Provider: provider(*c.LLM.Summary), Retries: c.LLM.Retries}); err != nil {
			return nil, fmt.Errorf("llm.summary: %w", err)
		}
	}
	return made, nil
}

// settings holds all that a reload may change, apart from the gate's.
func (a *app) settings(c *config.Config) (s bots.Settings, err error) {
	s = bots.Settings{
		ModelName: c.LLM.Model, Vision: c.LLM.Vision, Language: c.Language,
		MaxQueue: c.Agent.MaxQueue, ApprovalTimeout: c.Agent.ApprovalTimeout,
		Rosters: map[agent.Platform]bots.Roster{
			agent.Telegram: {Allow: c.Telegram.Allow, Admins: c.Telegram.Admins},
			agent.Feishu:   {Allow: c.Feishu.Allow, Admins: c.Feishu.Admins},
		},
	}
	if t := c.Transcription; t.Model != "" {
		transcriber, err := openai.NewTranscriber(openai.Options{
			Provider: openai.Provider{BaseURL: t.BaseURL, APIKey: t.APIKey, Model: t.Model, Headers: t.Headers}, Retries: c.LLM.Retries,
		})
		if err != nil {
			return s, fmt.Errorf("transcription: %w", err)
		}
		s.Transcribe = transcriber.Transcribe
	}
	s.Agent, err = a.newAgent(c)
	return s, err
}
