package mcp

import (
	"maps"
	"slices"

	"skillgate/capabilities"
	"skillgate/capabilities/accounts"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/build"
	"skillgate/internal/confine/address"
)

// Feature is the servers of the mcp section, a group for each.
func Feature(signIns *accounts.Manager) feature.Feature {
	return feature.Feature{Name: "mcp", Check: checkServers, Open: func(host *feature.Host) (feature.Parts, error) {
		options, err := optionsOf(host.Config, signIns)
		if err != nil {
			return feature.Parts{}, err
		}
		options.Sandbox = host.Sandbox
		pool := NewPool(options)
		return feature.Parts{Close: pool.Close, Configure: func(c *config.Config, fixed []capabilities.Group) ([]capabilities.Group, error) {
			groups := pool.configure(serversOf(c), toolNames(fixed))
			signIns.Offer("mcp", pool.Services())
			return groups, nil
		}}, nil
	}}
}

func toolNames(groups []capabilities.Group) (names []string) {
	for _, group := range groups {
		for _, tool := range group.Tools {
			names = append(names, tool.Name)
		}
	}
	return names
}

func serversOf(c *config.Config) (servers []Server) {
	for _, name := range slices.Sorted(maps.Keys(c.MCP)) {
		servers = append(servers, serverOf(name, c.MCP[name]))
	}
	return servers
}

// serverOf describes the server mcp.NAME.
func serverOf(name string, s config.MCPServer) Server {
	server := Server{
		Name: name, Description: s.Description, Command: s.Command, Args: s.Args, Env: s.Env,
		URL: s.URL, Headers: s.Headers, Tools: s.Tools, Timeout: s.Timeout, AcceptDefaults: s.AcceptDefaults,
	}
	if o := s.OAuth; o != nil {
		server.OAuth = &OAuth{
			Shared: o.Per == "bot", ClientID: o.ClientID, ClientSecret: o.ClientSecret, Scopes: o.Scopes, ClientCredentials: o.Grant == "client_credentials",
		}
	}
	return server
}

// optionsOf is what all servers share. Addresses that they name for signing in pass web_fetch's address rule.
func optionsOf(c *config.Config, manager *accounts.Manager) (Options, error) {
	guard, err := address.NewGuard(c.Web.AllowPrivate, c.Web.Proxy)
	if err != nil {
		return Options{}, err
	}
	return Options{Dir: c.Source.Dir, Version: build.Version(), Accounts: manager, Discovery: guard.Transport()}, nil
}
