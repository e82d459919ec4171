package ops

import (
	"context"
	"errors"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/config"
	"skillgate/internal/ops/check"
	"skillgate/internal/platforms"
)

// Doctor checks a config, and everything that it names.
type Doctor struct {
	// Offline contacts nothing and starts no MCP server.
	Offline bool
	// Timeout is the longest wait for each service.
	Timeout time.Duration
	// Inspect sets the features up as the bot does, but with no store, and asks for their checks.
	Inspect func(context.Context, *config.Config) (Inspection, error)
}

// Inspection is what the features say of a config.
type Inspection struct {
	Catalog skills.Catalog
	// Warnings name settings that are probably not meant.
	Warnings []string
	Findings []check.Finding
	Probes   []check.Probe
}

// Examine returns the findings about files first, and then those about services.
func (d Doctor) Examine(ctx context.Context, c *config.Config) []check.Finding {
	inspection, err := d.Inspect(ctx, c)
	findings := slices.Concat(checkConfig(c), checkFolders(c), checkTools(inspection, err), inspection.Findings)
	count := func(ctx context.Context, reply agent.Reply) {
		if opened, err := OpenStore(ctx, c); err == nil { // the store's own check reports a failure
			defer opened.Close()
			Operator{Config: c, Store: opened}.CountTest(ctx, reply)
		}
	}
	probes := slices.Concat(platforms.Probes(c), ModelProbes(c, count), inspection.Probes)
	if store := (check.Probe{Name: "store", Run: storeCheck(c)}); c.Store.PostgresURL == "" {
		findings = append(findings, check.RunAll(ctx, d.Timeout, store)...)
	} else {
		probes = slices.Insert(probes, 0, store)
	}
	if d.Offline {
		for _, probe := range probes {
			findings = append(findings, check.Skip(probe.Name, "not contacted (--offline)"))
		}
		return findings
	}
	return append(findings, check.RunAll(ctx, d.Timeout, probes...)...)
}

func checkConfig(c *config.Config) []check.Finding {
	findings := []check.Finding{check.Pass("config", "no file; the settings are the environment's")}
	if c.Source.Path != "" {
		findings[0].Detail = c.Source.Path
	}
	if err := c.CheckModel(); err != nil {
		findings = append(findings, check.Fail("model", err.Error(), "Set these, or run `skillgate init`."))
	}
	switch err := c.CheckPlatforms(); {
	case errors.Is(err, config.ErrNoPlatform):
		findings = append(findings, check.Warn("platform", err.Error(), "`skillgate serve` needs one of these; `skillgate chat` does not."))
	case err != nil:
		findings = append(findings, check.Fail("platform", err.Error(), "Copy both from the app's Credentials page."))
	}
	return findings
}
