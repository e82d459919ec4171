package app

import (
	"fmt"
	"maps"
	"slices"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/capabilities"
	"skillgate/config"
)

// hookSettings returns the hooks by name. rosters has an entry for each platform that there is.
func hookSettings(c *config.Config, rosters map[agent.Platform]bots.Roster) (map[string]bots.Hook, error) {
	all := map[string]bots.Hook{}
	for name, hook := range c.Hooks {
		session := agent.SessionID(hook.Session)
		if _, known := rosters[session.Platform()]; !known {
			return nil, fmt.Errorf("hooks.%s.session: there is no platform %q; send /id in the chat to learn its session", name, session.Platform())
		}
		all[name] = bots.Hook{
			Name: name, Secret: hook.Secret, Session: session,
			Prompt: hook.Prompt, Skills: hook.Skills, Relay: hook.Relay, PerMinute: hook.PerMinute,
		}
	}
	return all, nil
}

// hookSkills is what the gate checks of the hooks.
func hookSkills(c *config.Config) (all []capabilities.Pinning) {
	for _, name := range slices.Sorted(maps.Keys(c.Hooks)) {
		all = append(all, capabilities.Pinning{Subject: "hooks." + name + ".skills: a hook", Caller: agent.Caller{Session: agent.NewSessionID(agent.Hook, name, ""), AnswersIn: agent.SessionID(c.Hooks[name].Session), Pinned: c.Hooks[name].Skills, Origin: agent.Origin{Name: "hooks", Outsider: true, OwnSkills: true}}})
	}
	return all
}
