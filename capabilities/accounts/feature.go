package accounts

import (
	"context"
	"fmt"
	"net/http"

	"skillgate/bots"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/ops"
	"skillgate/internal/ops/check"
	"skillgate/internal/store"
)

// Feature is people's accounts at other services. It sets up m, a new Manager to which the features after it Offer theirs.
func Feature(m *Manager) feature.Feature {
	return feature.Feature{
		Name: "accounts",
		Data: data,
		Check: func(_ context.Context, setup feature.Setup) (_ []check.Finding, probes []check.Probe) {
			if setup.Config.UsesAccounts() {
				probes = append(probes, keyProbe(setup.Config))
			}
			return nil, probes
		},
		Open: func(host *feature.Host) (feature.Parts, error) {
			options := optionsOf(host.Config, host.Store)
			options.Allows = host.Gate.Allows
			m.setUp(options)
			return feature.Parts{
				Commands: []bots.Command{
					{Name: "connect", Help: helpConnect, Run: m.connectCommand, Admits: m.admits},
					{Name: "disconnect", Help: helpDisconnect, Run: m.disconnectCommand, Admits: m.admits},
				},
				Filter: m.hideSecrets,
				Routes: map[string]http.Handler{"GET " + callbackPath: m, "POST " + callbackPath: m},
				Work:   m.Run,
			}, nil
		},
	}
}

// optionsOf says how a config keeps people's accounts.
func optionsOf(c *config.Config, db *store.Store) Options {
	options := Options{Store: db, Key: c.Accounts.Key, PublicURL: c.HTTP.PublicURL}
	if c.Store.PostgresURL == "" {
		options.KeyFile = ops.AccountsKeyFile(c)
	}
	return options
}

// keyProbe finds out whether the key opens what is stored.
func keyProbe(c *config.Config) check.Probe {
	return check.Probe{Name: "accounts", Run: func(ctx context.Context, title string) []check.Finding {
		db, err := ops.OpenStore(ctx, c)
		if err != nil {
			return []check.Finding{check.Skip(title, "the store cannot be opened")}
		}
		defer db.Close()
		all, unreadable, err := New(optionsOf(c, db)).Census(ctx)
		switch {
		case err != nil:
			return []check.Finding{check.Fail(title, err.Error(), "See the check of the store.")}
		case unreadable > 0:
			return []check.Finding{check.Fail(title, fmt.Sprintf("the key does not open %d of the %d connected accounts", unreadable, all),
				"Restore accounts.key, or the file "+ops.AccountsKeyFile(c)+". Otherwise people must connect again.")}
		case c.HTTP.PublicURL == "":
			return []check.Finding{check.Pass(title, fmt.Sprintf("connected: %d; http.public_url is not set, so there is no callback page", all))}
		}
		return []check.Finding{check.Pass(title, fmt.Sprint("connected: ", all))}
	}}
}
