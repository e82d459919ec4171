package mcp

import (
	"maps"
	"slices"

	"skillgate/capabilities"
	"skillgate/capabilities/accounts"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/confine/address"
	"skillgate/internal/ops/build"
	"skillgate/internal/remote"
)

// Feature is the servers of the mcp section, a group for each.
func Feature(signIns *accounts.Manager) feature.Feature {
	return feature.Feature{Name: "mcp", Check: checkServers, Open: func(host *feature.Host) (feature.Parts, error) {
		options, err := optionsOf(host.Config, signIns)
		if err != nil {
			return feature.Parts{}, err
		}
		options.Sandbox = host.Sandbox
		pool := newPool(options)
		return feature.Parts{Close: pool.Close, Configure: func(c *config.Config, fixed []capabilities.Group) ([]capabilities.Group, error) {
			groups := pool.configure(serversOf(c), remote.ToolNames(fixed))
			signIns.Offer("mcp", pool.services())
			return groups, nil
		}}, nil
	}}
}

func serversOf(c *config.Config) (servers []serverSettings) {
	for _, name := range slices.Sorted(maps.Keys(c.MCP)) {
		servers = append(servers, serverOf(name, c.MCP[name]))
	}
	return servers
}

// serverOf describes the server mcp.NAME.
func serverOf(name string, s config.MCPServer) serverSettings {
	return serverSettings{
		Name: name, Description: s.Description, Command: s.Command, Args: s.Args, Env: s.Env,
		URL: s.URL, Headers: s.Headers, OAuth: s.OAuth, Tools: s.Tools, Timeout: s.Timeout, AcceptDefaults: s.AcceptDefaults,
	}
}

// optionsOf is what all servers share. Addresses that they name for signing in pass web_fetch's address rule.
func optionsOf(c *config.Config, manager *accounts.Manager) (poolOptions, error) {
	guard, err := address.NewGuard(c.Web.AllowPrivate, c.Web.Proxy)
	if err != nil {
		return poolOptions{}, err
	}
	return poolOptions{Dir: c.Source.Dir, Version: build.Version(), Accounts: manager, Discovery: guard.Transport()}, nil
}
