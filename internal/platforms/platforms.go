// Package platforms lists the built-in chat platforms. A new one is a file here and an entry in All.
package platforms

import (
	"net/http"

	"skillgate/agent"
	"skillgate/bots"
	"skillgate/config"
	"skillgate/internal/ops/check"
)

const webhookMode = "webhook"

// Platform is one platform as a config sets it up.
type Platform struct {
	Name    agent.Platform
	Enabled bool
	Roster  bots.Roster
	// Connect makes the adapter, and mounts its webhook if it has one.
	Connect func(routes *http.ServeMux, commands bots.Commands) (bots.Adapter, error)
	// Probe is doctor's check of the credentials.
	Probe check.Probe
}

// All returns every built-in platform, on or off.
func All(c *config.Config) []Platform {
	return []Platform{telegramPlatform(c), feishuPlatform(c)}
}

// Probes returns the checks of the platforms that are on.
func Probes(c *config.Config) (probes []check.Probe) {
	for _, platform := range All(c) {
		if platform.Enabled {
			probes = append(probes, platform.Probe)
		}
	}
	return probes
}
