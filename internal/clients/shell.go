package clients

import (
	"maps"
	"slices"

	"skillgate/capabilities/shell"
	"skillgate/config"
	"skillgate/internal/confine/address"
	"skillgate/internal/confine/egress"
)

// Shell holds the settings of the shell section. The caller adds what commands work with.
func Shell(c *config.Config) (shell.Options, error) {
	s := c.Shell
	guard, err := address.NewGuard(c.Web.AllowPrivate, c.Web.Proxy)
	options := shell.Options{
		SkillsDir: c.Skills.Dir, Zone: c.Location(), Guard: guard, Hosts: s.Hosts,
		Timeout: s.Timeout, MaxTimeout: max(s.Timeout, s.MaxTimeout), MaxOutputBytes: s.MaxOutputBytes,
		MaxPerSession: s.MaxPerSession, MaxPerPerson: s.MaxPerPerson, MaxCommands: s.MaxCommands,
	}
	for _, name := range slices.Sorted(maps.Keys(s.Secrets)) {
		secret := s.Secrets[name]
		options.Secrets = append(options.Secrets, shell.Secret{
			Secret: egress.Secret{Name: name, Value: secret.Value, Hosts: secret.Hosts}, Skills: secret.Skills,
		})
	}
	return options, err
}
