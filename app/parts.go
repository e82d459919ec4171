package app

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"

	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/confine/jail"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/ops"
	"skillgate/internal/ops/check"
)

// openFeatures makes the sandbox and the gate, and then each feature's parts.
func (a *App) openFeatures() error {
	if err := a.openSandbox(); err != nil {
		return err
	}
	a.gate = capabilities.NewGate(a.config.Skills.Dir, a.store)
	a.meter.store = a.store
	host := &feature.Host{
		Config: a.config, Store: a.store, Sandbox: a.sandbox, Gate: a.gate, Meter: &a.meter, Runtime: a.runtime.Load, Node: thisNode(a.runtime.Load), Probes: Probes,
		ModelOf: a.modelOf, Health: a.health, Troubles: a.troubles, Reviews: a.reviews,
	}
	a.node = host.Node
	for _, f := range append(builtInFeatures(), a.added.features...) {
		if f.Open == nil {
			continue
		}
		parts, err := f.Open(host)
		if err != nil {
			return err
		}
		if a.added.adapt != nil {
			parts = a.added.adapt(parts)
		}
		a.parts, a.groups, a.commands = append(a.parts, parts), append(a.groups, parts.Groups...), append(a.commands, parts.Commands...)
	}
	return a.commands.Check()
}

func (a *App) health(ctx context.Context, language string) (findings []check.Finding) {
	for _, parts := range a.parts {
		if parts.Health != nil {
			findings = append(findings, parts.Health(ctx, language)...)
		}
	}
	return findings
}

func (a *App) troubles(ctx context.Context, language string) (all []string) {
	for _, parts := range a.parts {
		if parts.Troubles != nil {
			all = append(all, parts.Troubles(ctx, language)...)
		}
	}
	return all
}

func (a *App) reviews() (all []feature.Reviews) {
	for _, parts := range a.parts {
		all = append(all, parts.Reviews...)
	}
	return all
}

func (a *App) closeFeatures() {
	for _, parts := range slices.Backward(a.parts) {
		if parts.Close != nil {
			parts.Close()
		}
	}
}

func (a *App) openSandbox() (err error) {
	c := a.config
	if err := os.MkdirAll(c.Skills.Dir, 0o750); err != nil {
		return fmt.Errorf("cannot create the skills folder: %w", err)
	}
	alias := "" // it lets the file tools take the paths that commands print
	if c.Shell.Enabled {
		alias = jail.WorkDir
	}
	forbidden := append([]string{ops.StoreDir(c), c.Skills.Dir}, ops.SecretPaths(c)...)
	a.sandbox, err = sandbox.New(sandbox.Options{
		Dir:          c.Files.Dir,
		Alias:        alias,
		StateDir:     ops.FilesStateDir(c),
		Forbidden:    forbidden,
		MaxFileBytes: c.Files.MaxFileBytes, MaxSessionBytes: c.Files.MaxSessionBytes, TrashRetention: c.Files.TrashRetention,
	})
	return err
}

// configure applies the settings that a reload may change to the features and the gate.
func (a *App) configure(c *config.Config) (warnings []string, err error) {
	a.meter.budgets.Store(budgetsOf(c))
	a.latest.Store(c)
	groups := slices.Clip(a.groups)
	var names, off []string
	var pinnings []capabilities.Pinning
	for _, parts := range a.parts {
		if parts.Pinnings != nil {
			pinnings = append(pinnings, parts.Pinnings(c)...)
		}
		if off = append(off, parts.GroupsOff...); parts.Configure != nil {
			described, err := parts.Configure(c, a.groups)
			if err != nil {
				return nil, err
			}
			groups = append(groups, described...)
		}
	}
	for _, group := range groups {
		names = append(names, group.Name)
	}
	if err := c.CheckGroups(slices.Concat(names, off)); err != nil {
		return nil, err
	}
	access := map[string]capabilities.Access{}
	for group, rule := range c.Access {
		if !slices.Contains(names, group) {
			continue
		}
		confirm := cmp.Or(rule.Confirm, &config.Approve{All: true})
		access[group] = capabilities.Access{
			Who: rule.Who, Sessions: rule.Sessions, ApproveAll: rule.Approve.All, Approve: rule.Approve.Tools,
			ConfirmNone: !confirm.All && len(confirm.Tools) == 0, Confirm: confirm.Tools,
		}
	}
	warnings, err = a.gate.Configure(capabilities.Options{
		Groups: groups, OwnSkillsDir: a.sandbox.OwnSkillsDir,
		Access: access, AlwaysActive: c.Skills.AlwaysActive, KeepIdle: !c.Skills.CloseIdle, Scope: skillScopes(c), Aliases: a.aliases(c),
		MaxTools: c.LLM.MaxTools, TrustedHosts: c.Web.TrustedHosts,
		ContextTokens: c.LLM.ContextTokens, InstructionBytes: len(c.Agent.Instructions), Pinnings: pinnings,
	})
	return slices.Concat(c.Warnings(), warnings, a.skillWarnings(c)), err
}
