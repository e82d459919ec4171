package bots

import (
	"cmp"
	"context"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// Profile is what some sessions have in place of the common settings. The zero value changes nothing.
type Profile struct {
	// Instructions, if set, replace the agent's.
	Instructions *string
	// Model is a key of Settings.Models.
	Model string
	Zone  *time.Location
	// Listen follows a group's unaddressed talk.
	Listen bool
}

// NamedModel is a model that a profile or /model can put in the place of the agent's.
type NamedModel struct {
	Model agent.Model
	// ModelName is the provider's name for it.
	ModelName     string
	ContextTokens int
	Vision        bool
	// Who may choose it: "everyone", "admins" or user ids.
	Who []string
	// UsesSummarizer and UsesTranscriber let its chats go to those common providers. Otherwise the
	// model writes its own summaries, and voice messages are not transcribed.
	UsesSummarizer, UsesTranscriber bool
}

func (m NamedModel) openTo(person agent.Speaker) bool {
	return slices.Contains(m.Who, "everyone") || person.Admin && slices.Contains(m.Who, "admins") || slices.Contains(m.Who, person.ID)
}

// profiles works out the settings of one platform's sessions.
type profiles struct {
	store     *store.Store
	admission *admission
}

func (p profiles) profile(ctx context.Context, settings *Settings, session agent.SessionID) (Profile, error) {
	if settings.Profile == nil {
		return Profile{}, nil
	}
	ids, err := p.store.Aliases(ctx, session)
	return settings.Profile(ids...), err
}

// zone is that of the times that the turn's chat and model are told.
func (t *turnRun) zone() *time.Location {
	return cmp.Or(t.settings.zone, t.options.Zone)
}

// chosenModel returns the named model that /model gave a session, or "". A choice
// holds only while the model is configured, and whoever chose it still may.
func (p profiles) chosenModel(ctx context.Context, settings *Settings, session agent.SessionID) (string, error) {
	if len(settings.Models) == 0 {
		return "", nil
	}
	choice, err := p.store.ModelChoice(ctx, session)
	if err != nil || choice == (store.ModelChoice{}) || !settings.Models[choice.Model].openTo(p.admission.speaker(settings, agent.Speaker{ID: choice.By})) {
		return "", err
	}
	return choice.Model, nil
}

// sessionSettings returns the settings with a session's own instructions, model and zone.
func (p profiles) sessionSettings(ctx context.Context, common *Settings, session agent.SessionID) (*Settings, error) {
	profile, err := p.profile(ctx, common, session)
	if err != nil {
		return common, err
	}
	chosen, err := p.chosenModel(ctx, common, session)
	named, hasModel := common.Models[cmp.Or(chosen, profile.Model)]
	if err != nil || !hasModel && profile.Instructions == nil && profile.Zone == nil {
		return common, err
	}
	own := *common
	own.Agent, own.zone = new(*common.Agent), profile.Zone
	if profile.Instructions != nil {
		own.Agent.Instructions = *profile.Instructions
	}
	if hasModel {
		own.Agent.Model, own.Agent.ContextTokens = named.Model, named.ContextTokens
		own.ModelName, own.Vision, own.namedModel = named.ModelName, named.Vision, cmp.Or(chosen, profile.Model)
		if !named.UsesSummarizer {
			own.Agent.Summarizer = nil
		}
		if !named.UsesTranscriber {
			own.Transcribe = nil
		}
	}
	return &own, nil
}
