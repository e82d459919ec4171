package ops

import (
	"context"
	"errors"
	"maps"
	"slices"
	"time"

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
	// Inspect sets the tools up as the bot does, but with no store.
	Inspect func(*config.Config) (catalog skills.Catalog, warnings []string, err error)
}

// Examine returns the findings about files first, and then those about services.
func (d Doctor) Examine(ctx context.Context, c *config.Config) []check.Finding {
	findings := slices.Concat(checkConfig(c), checkFolders(c), checkFont(), d.checkTools(ctx, c))
	probes := slices.Concat(platforms.Probes(c), ModelProbes(c), SearchProbes(c))
	if store := (check.Probe{Name: "store", Run: storeCheck(c)}); c.Store.PostgresURL == "" {
		findings = append(findings, check.RunAll(ctx, d.Timeout, store)...)
	} else {
		probes = slices.Insert(probes, 0, store)
	}
	if c.UsesAccounts() {
		probes = append(probes, accountsProbe(c))
	}
	for _, name := range slices.Sorted(maps.Keys(c.MCP)) {
		if missing := checkCommand(name, c.MCP[name]); missing != nil {
			findings = append(findings, missing...)
		} else {
			probes = append(probes, MCPProbe(c, name))
		}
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
		findings = append(findings, check.Warn("platform", err.Error(), "`skillgate serve` needs one; `skillgate chat` does not."))
	case err != nil:
		findings = append(findings, check.Fail("platform", err.Error(), "Copy both from the app's Credentials page."))
	}
	return findings
}
