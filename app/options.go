package app

import (
	"errors"
	"os"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
)

// Option adds something to what the config describes.
type Option func(*additions)

type additions struct {
	features  []feature.Feature
	platforms []feature.Platform
	model     agent.Model
	reloads   <-chan os.Signal
	// adapt, if set, changes each feature's parts as they are opened.
	adapt func(feature.Parts) feature.Parts
}

// WithGroup adds a group of tools. It stands behind the gate like a built-in one, and the config's access section may name it.
func WithGroup(group capabilities.Group) Option {
	return WithFeature(feature.Feature{Name: group.Name, Open: func(*feature.Host) (feature.Parts, error) {
		return feature.Parts{Groups: []capabilities.Group{group}}, nil
	}})
}

// WithFeature adds a feature after the built-in ones: its tools, chat commands, routes and background work.
func WithFeature(f feature.Feature) Option {
	return func(a *additions) { a.features = append(a.features, f) }
}

// WithPlatform adds a chat platform, and says who may talk to the bot there.
func WithPlatform(adapter bots.Adapter, roster bots.Roster) Option {
	platform := feature.Platform{Adapter: adapter, Roster: func(*config.Config) bots.Roster { return roster }}
	return func(a *additions) { a.platforms = append(a.platforms, platform) }
}

// WithModel answers with this model in place of the provider of the llm section, whose limits still apply.
func WithModel(model agent.Model) Option {
	return func(a *additions) { a.model = model }
}

// WithReloadSignal makes Run read the config again at each signal, whether or not its files changed.
func WithReloadSignal(signals <-chan os.Signal) Option {
	return func(a *additions) { a.reloads = signals }
}

func gather(options []Option) (a additions) {
	for _, option := range options {
		option(&a)
	}
	return a
}

// makeServable switches the console on for a bot that has nothing but a model, and says what else is missing: a platform, or a model.
func (a additions) makeServable(c *config.Config) error {
	if len(a.platforms) == 0 && (a.checkModel(c) == nil || c.NamesProvider()) {
		c.UseConsoleIfAlone()
	}
	platformErr := c.CheckPlatforms()
	if len(a.platforms) > 0 && errors.Is(platformErr, config.ErrNoPlatform) {
		platformErr = nil
	}
	return errors.Join(a.checkModel(c), platformErr)
}

func (a additions) checkModel(c *config.Config) error {
	if a.model != nil {
		return nil
	}
	return c.CheckModel()
}
