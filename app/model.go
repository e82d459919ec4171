package app

import (
	"cmp"
	"context"
	"fmt"

	"skillgate/agent"
	"skillgate/agent/openai"
	"skillgate/agent/refusal"
	"skillgate/bots"
	"skillgate/config"
	"skillgate/internal/clients"
)

// newModel returns the model that WithModel gave, or else that of the llm section.
func (a *App) newModel(c *config.Config) (agent.Model, error) {
	if a.added.model != nil {
		return pricedModel{a.added.model, clients.Price(c.LLM.Price)}, nil
	}
	model, err := connectModel(c, c.LLM.Provider, c.LLM.Fallbacks)
	if err != nil {
		return nil, fmt.Errorf("llm: %w", err)
	}
	return model, nil
}

func connectModel(c *config.Config, provider config.Provider, fallbacks []config.Provider) (*openai.Model, error) {
	options := clients.Options(c, provider)
	for _, fallback := range fallbacks {
		options.Fallbacks = append(options.Fallbacks, clients.Provider(fallback))
	}
	return openai.New(options)
}

// pricedModel gives llm.price to a program's own model.
type pricedModel struct {
	agent.Model
	price *agent.Price
}

func (m pricedModel) Complete(ctx context.Context, request agent.Request, onText func(string)) (agent.Reply, error) {
	reply, err := m.Model.Complete(ctx, request, onText)
	reply.Price = cmp.Or(reply.Price, m.price)
	return reply, err
}

func (a *App) newAgent(c *config.Config) (*agent.Agent, error) {
	model, err := a.newModel(c)
	if err != nil {
		return nil, err
	}
	made := budgetsOf(c)
	made.Model, made.Tools, made.Instructions = model, a.gate, c.Agent.Instructions
	made.MaxSteps, made.ContextTokens, made.FindRefused = c.Agent.MaxSteps, c.LLM.ContextTokens, refusal.Search
	if c.LLM.Summary != nil {
		if made.Summarizer, err = connectModel(c, *c.LLM.Summary, nil); err != nil {
			return nil, fmt.Errorf("llm.summary: %w", err)
		}
	}
	return made, nil
}

// settings holds all that a reload may change, apart from the gate's.
func (a *App) settings(c *config.Config) (s bots.Settings, err error) {
	s = bots.Settings{
		ModelName: c.LLM.Model, Vision: c.LLM.Vision, Language: c.Language,
		MaxQueue: c.Agent.MaxQueue, ApprovalTimeout: c.Agent.ApprovalTimeout, TurnTimeout: c.Agent.TurnTimeout, Steering: c.Agent.Steering,
		Rosters: a.rosters(c),
	}
	if len(c.Profiles) > 0 {
		s.Profile = chatProfiles(c)
	}
	for _, parts := range a.parts {
		if parts.CheckPlatforms == nil {
			continue
		}
		if err := parts.CheckPlatforms(c, func(name agent.Platform) bool { _, known := s.Rosters[name]; return known }); err != nil {
			return s, err
		}
	}
	if t := c.Transcription; t.Model != "" {
		transcriber, err := openai.NewTranscriber(clients.Service(c, t.Endpoint, t.Price))
		if err != nil {
			return s, fmt.Errorf("transcription: %w", err)
		}
		s.Transcribe, s.Providers = transcriber.Transcribe, append(s.Providers, transcriber)
	}
	if s.Models, err = namedModels(c); err != nil {
		return s, err
	}
	s.Agent, err = a.newAgent(c)
	return s, err
}
