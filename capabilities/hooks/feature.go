package hooks

import (
	"fmt"
	"maps"
	"net/http"
	"slices"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
)

// Feature is the route at which other systems post events, and the turns that these begin.
func Feature() feature.Feature {
	return feature.Feature{Name: "hooks", Open: func(host *feature.Host) (feature.Parts, error) {
		events := &inbox{store: host.Store}
		events.config.Store(host.Config)
		return feature.Parts{
			Origins:        bots.Origins{originName: origin},
			Routes:         map[string]http.Handler{Route: NewHandler(events)},
			Pinnings:       pinnings,
			Reloaded:       events.config.Store,
			CheckPlatforms: checkPlatforms,
		}, nil
	}}
}

func checkPlatforms(c *config.Config, exists func(agent.Platform) bool) error {
	for name, hook := range c.Hooks {
		if platform := agent.SessionID(hook.Session).Platform(); !exists(platform) {
			return fmt.Errorf("hooks.%s.session: there is no platform %q; send /id in the chat to learn its session", name, platform)
		}
	}
	return nil
}

func pinnings(c *config.Config) (all []capabilities.Pinning) {
	for _, name := range slices.Sorted(maps.Keys(c.Hooks)) {
		caller := agent.Caller{Session: filesOf(name), AnswersIn: agent.SessionID(c.Hooks[name].Session), Pinned: c.Hooks[name].Skills, Origin: rights}
		all = append(all, capabilities.Pinning{Subject: "hooks." + name + ".skills: a hook", Caller: caller})
	}
	return all
}
