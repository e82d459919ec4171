package app

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/bots"
	"skillgate/config"
)

// byProfile converts each profile once, and returns what finds a session's by any of its ids. One that has none gets
// the zero profile's.
func byProfile[T any](c *config.Config, convert func(config.Profile) T) func(...agent.SessionID) T {
	converted := []T{convert(config.Profile{})}
	for _, profile := range c.Profiles {
		converted = append(converted, convert(profile))
	}
	return func(ids ...agent.SessionID) T {
		return converted[1+slices.IndexFunc(c.Profiles, func(p config.Profile) bool {
			return slices.ContainsFunc(ids, func(id agent.SessionID) bool { return p.Covers(string(id)) })
		})]
	}
}

// chatProfiles keeps a topic or thread that has no model of its own at its group's, if that has an address of
// its own. Any member can open a thread on any message, which would otherwise take it to another provider.
func chatProfiles(c *config.Config) func(...agent.SessionID) bots.Profile {
	profileOf := byProfile(c, func(p config.Profile) bots.Profile {
		return bots.Profile{Instructions: p.Instructions, Model: p.Model, Zone: p.Location(), Listen: p.Listen}
	})
	return func(ids ...agent.SessionID) bots.Profile {
		profile := profileOf(ids...)
		var groups []agent.SessionID
		for _, id := range ids {
			chat, _ := id.Chat()
			groups = append(groups, agent.NewSessionID(id.Platform(), chat, ""))
		}
		if model := profileOf(groups...).Model; profile.Model == "" && c.Models[model].HasOwnAddress() {
			profile.Model = model
		}
		return profile
	}
}

// aliases returns what finds all ids of a session, or nil if no profile could ask for them.
func (a *App) aliases(c *config.Config) func(context.Context, agent.SessionID) ([]agent.SessionID, error) {
	if len(c.Profiles) == 0 {
		return nil
	}
	return a.store.Aliases
}

func skillScopes(c *config.Config) func(...agent.SessionID) skills.Scope {
	return byProfile(c, func(p config.Profile) skills.Scope {
		scope := skills.Scope{AlwaysActive: p.AlwaysActive}
		if p.Skills != nil || len(c.Skills.ProfileOnly) > 0 {
			scope.Has = func(id string) bool { return c.HasSkill(p, id) }
		}
		return scope
	})
}

// skillWarnings reads the catalog only for a config that has something to check.
func (a *App) skillWarnings(c *config.Config) []string {
	if len(c.Profiles)+len(c.Skills.ProfileOnly) == 0 {
		return nil
	}
	var ids []string
	for _, skill := range a.gate.Catalog().Skills {
		ids = append(ids, skill.ID)
	}
	return c.SkillWarnings(ids)
}

func namedModels(c *config.Config) (map[string]bots.NamedModel, error) {
	models := map[string]bots.NamedModel{}
	for name, m := range c.Models {
		model, err := connectModel(c, m.Provider, c.FallbacksOf(m))
		if err != nil {
			return nil, fmt.Errorf("models.%s: %w", name, err)
		}
		models[name] = bots.NamedModel{
			Model: model, ModelName: m.Model, ContextTokens: m.ContextTokens, Vision: *m.Vision, Who: m.Who,
			UsesSummarizer:  c.LLM.Summary != nil && m.MaySend(config.UseSummary, c.LLM.Summary.Endpoint),
			UsesTranscriber: m.MaySend(config.UseTranscription, c.Transcription.Endpoint),
		}
	}
	return models, nil
}

// modelOf returns the model that answers in a session. Without the running bot it cannot be told whether
// a choice by /model still holds, so a model with an address of its own is then preferred.
func (a *App) modelOf(ctx context.Context, session agent.SessionID) (config.Model, error) {
	c := a.latest.Load()
	named := func(name string) config.Model {
		if model, ok := c.Models[name]; ok {
			return model
		}
		return config.Model{Provider: c.LLM.Provider}
	}
	if runtime := a.runtime.Load(); runtime != nil {
		if name, known, err := runtime.ModelOf(ctx, session); known {
			return named(name), err
		}
	}
	ids, idsErr := a.store.Aliases(ctx, session)
	choice, choiceErr := a.store.ModelChoice(ctx, session)
	model := named(choice.Model)
	if !model.HasOwnAddress() {
		model = named(chatProfiles(c)(ids...).Model)
	}
	return model, errors.Join(idsErr, choiceErr)
}
