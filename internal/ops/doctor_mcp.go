package ops

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"skillgate/capabilities/accounts"
	"skillgate/capabilities/mcp"
	"skillgate/config"
	"skillgate/internal/clients"
	"skillgate/internal/ops/check"
)

// MCPProbe has a pool of its own, so that the server's process ends with the check.
func MCPProbe(c *config.Config, name string) check.Probe {
	return check.Probe{Name: "mcp " + name, Run: func(ctx context.Context, title string) []check.Finding {
		options, err := clients.MCPOptions(c, nil)
		if err != nil {
			return []check.Finding{check.Fail(title, err.Error(), "Correct the web section.")}
		}
		pool, server := mcp.NewPool(options), clients.MCPServer(name, c.MCP[name])
		defer pool.Close()
		if server.OAuth != nil && !server.OAuth.ClientCredentials {
			return []check.Finding{checkSignIn(ctx, title, pool, server)}
		}
		return []check.Finding{checkServerTools(ctx, title, pool, server)}
	}}
}

func checkServerTools(ctx context.Context, title string, pool *mcp.Pool, server mcp.Server) check.Finding {
	tools, err := pool.Configure([]mcp.Server{server})[0].Source.Tools(ctx)
	key := "mcp." + server.Name
	fail := func(advice string) check.Finding {
		return check.Fail(title, cmp.Or(errors.Unwrap(err), err).Error(), advice)
	}
	switch {
	case errors.Is(err, mcp.ErrUnauthorized) && server.OAuth != nil:
		return fail("Check " + key + ".oauth.client_id and client_secret.")
	case errors.Is(err, mcp.ErrUnauthorized):
		return fail("Check the token in " + key + ".headers, or let people sign in with " + key + ".oauth.")
	case err != nil && server.URL != "":
		return fail("Check that the server is up, and " + key + ".url and its headers.")
	case err != nil:
		return fail("Run " + key + ".command yourself, with its args and env, to see what it lacks.")
	case len(tools) < max(len(server.Tools), 1):
		return check.Warn(title, fmt.Sprint("tools on offer: only ", len(tools)), "Compare "+key+".tools with the names that the server has.")
	}
	return check.Pass(title, fmt.Sprint("tools on offer: ", len(tools)))
}

// checkSignIn uses nobody's account, so it goes only as far as the place where people sign in.
func checkSignIn(ctx context.Context, title string, pool *mcp.Pool, server mcp.Server) check.Finding {
	key := "mcp." + server.Name
	status, host, err := pool.CheckSignIn(ctx, server)
	switch {
	case errors.Is(err, mcp.ErrUnauthorized):
		return check.Fail(title, err.Error(), "Check "+key+".oauth. A private address for signing in must be listed in web.allow_private.")
	case err != nil:
		return check.Fail(title, err.Error(), "Check that the server is up, and "+key+".url.")
	}
	return check.Pass(title, fmt.Sprintf("it is up, and answers %d without an account; /connect signs in at %s", status, host))
}

// accountsProbe finds out whether the key opens what is stored.
func accountsProbe(c *config.Config) check.Probe {
	return check.Probe{Name: "accounts", Run: func(ctx context.Context, title string) []check.Finding {
		db, err := OpenStore(ctx, c)
		if err != nil {
			return []check.Finding{check.Skip(title, "the store cannot be opened")}
		}
		defer db.Close()
		all, unreadable, err := accounts.New(AccountOptions(c, db, nil)).Census(ctx)
		switch {
		case err != nil:
			return []check.Finding{check.Fail(title, err.Error(), "See the check of the store.")}
		case unreadable > 0:
			return []check.Finding{check.Fail(title, fmt.Sprintf("the key does not open %d of the %d connected accounts", unreadable, all),
				"Restore accounts.key, or the file "+AccountsKeyFile(c)+". Otherwise people must connect again.")}
		case c.HTTP.PublicURL == "":
			return []check.Finding{check.Pass(title, fmt.Sprintf("connected: %d; http.public_url is not set, so there is no callback page", all))}
		}
		return []check.Finding{check.Pass(title, fmt.Sprint("connected: ", all))}
	}}
}
