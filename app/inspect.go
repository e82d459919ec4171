package app

import (
	"context"

	"skillgate/agent/skills"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/ops"
	"skillgate/internal/ops/check"
)

// inspect sets the features up as Run does, but opens no store.
func inspect(c *config.Config) (setup feature.Setup, warnings []string, err error) {
	a := &App{config: c}
	defer a.closeFeatures()
	if setup.Config, err = c, a.openFeatures(); err == nil {
		warnings, err = a.configure(c)
	}
	if err == nil {
		setup.Catalog, setup.Groups = a.gate.Catalog(), a.groups
	}
	return setup, warnings, err
}

// Catalog returns the skills that a config gives the bot.
func Catalog(c *config.Config) (skills.Catalog, error) {
	setup, _, err := inspect(c)
	return setup.Catalog, err
}

// Inspect gathers what doctor reports of the features. After an error it still has the checks that need no tools.
func Inspect(ctx context.Context, c *config.Config) (ops.Inspection, error) {
	setup, warnings, err := inspect(c)
	inspection := checkFeatures(ctx, setup)
	inspection.Catalog, inspection.Warnings = setup.Catalog, warnings
	return inspection, err
}

// Probes returns the features' checks of the services that a config names.
func Probes(ctx context.Context, c *config.Config) []check.Probe {
	return checkFeatures(ctx, feature.Setup{Config: c}).Probes
}

func checkFeatures(ctx context.Context, setup feature.Setup) (inspection ops.Inspection) {
	for _, f := range builtInFeatures() {
		if f.Check != nil {
			findings, probes := f.Check(ctx, setup)
			inspection.Findings, inspection.Probes = append(inspection.Findings, findings...), append(inspection.Probes, probes...)
		}
	}
	return inspection
}
