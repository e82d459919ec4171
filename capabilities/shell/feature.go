package shell

import (
	"context"
	"errors"
	"log/slog"
	"maps"
	"slices"

	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/confine/address"
	"skillgate/internal/confine/egress"
	"skillgate/internal/confine/jail"
	"skillgate/internal/ops/check"
)

// Feature is commands in a sandbox. It is off unless it is enabled and its sandbox works here.
func Feature() feature.Feature {
	return feature.Feature{Name: "shell", Open: open, Check: func(ctx context.Context, setup feature.Setup) ([]check.Finding, []check.Probe) {
		return checkShell(ctx, setup.Config, setup.Catalog), nil
	}}
}

func open(host *feature.Host) (feature.Parts, error) {
	off := feature.Parts{GroupsOff: []string{groupName}}
	if !host.Config.Shell.Enabled {
		return off, nil
	}
	options, err := optionsOf(host.Config)
	if err != nil {
		return off, err
	}
	options.Jail, err = openJail(context.Background(), host.Config)
	if why, ok := errors.AsType[*jail.Unavailable](err); ok {
		slog.Warn("the shell stays off", "reason", why.Reason, "advice", why.Advice)
		return off, nil
	}
	options.Sandbox, options.Gate, options.Auditor = host.Sandbox, host.Gate, host.Store
	return feature.Parts{Groups: []capabilities.Group{newGroup(options)}}, err
}

// optionsOf holds the settings of the shell section. The caller adds what commands work with.
func optionsOf(c *config.Config) (groupOptions, error) {
	s := c.Shell
	guard, err := address.NewGuard(c.Web.AllowPrivate, c.Web.Proxy)
	options := groupOptions{
		SkillsDir: c.Skills.Dir, Zone: c.Location(), Guard: guard, Hosts: s.Hosts,
		Timeout: s.Timeout, MaxTimeout: max(s.Timeout, s.MaxTimeout), MaxOutputBytes: s.MaxOutputBytes,
		MaxPerSession: s.MaxPerSession, MaxPerPerson: s.MaxPerPerson, MaxCommands: s.MaxCommands,
	}
	for _, name := range slices.Sorted(maps.Keys(s.Secrets)) {
		secret := s.Secrets[name]
		options.Secrets = append(options.Secrets, secretSettings{
			Secret: egress.Secret{Name: name, Value: secret.Value, Hosts: secret.Hosts}, Skills: secret.Skills,
		})
	}
	return options, err
}
