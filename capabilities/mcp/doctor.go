package mcp

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os/exec"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/ops/check"
	"skillgate/internal/remote"
)

func checkServers(_ context.Context, setup feature.Setup) (findings []check.Finding, probes []check.Probe) {
	servers, reserved := serversOf(setup.Config), remote.ToolNames(setup.Groups)
	for _, server := range servers {
		findings = append(findings, checkNames(server, newNamespace(server.Name, servers, reserved), reserved)...)
		if missing := checkCommand(server.Name, setup.Config.MCP[server.Name]); missing != nil {
			findings = append(findings, missing...)
		} else {
			probes = append(probes, serverProbe(setup.Config, server.Name))
		}
	}
	return findings, probes
}

// checkNames says what a server's tools are called where a built-in tool has their usual name. It goes by the config alone.
func checkNames(server serverSettings, names remote.Namespace, reserved []string) []check.Finding {
	var renamed []string
	for _, taken := range reserved {
		tool, clashes := strings.CutPrefix(taken, names.Prefix)
		if clashes && (len(server.Tools) == 0 || slices.Contains(server.Tools, tool) || slices.Contains(server.Tools, taken)) {
			renamed = append(renamed, fmt.Sprintf("its %s is called %s, since %s is built in", tool, names.Name(tool), taken))
		}
	}
	if renamed == nil {
		return nil
	}
	return []check.Finding{check.Warn("mcp "+server.Name, "if the server has these tools: "+strings.Join(renamed, "; "),
		"Use those names in skills and scripts, or give the server another name. If it has none of them, list its tools in mcp."+server.Name+".tools.")}
}

// checkCommand has a finding if an MCP server's program is not there.
func checkCommand(name string, server config.MCPServer) []check.Finding {
	if _, err := exec.LookPath(server.Command); server.Command != "" && err != nil {
		return []check.Finding{check.Fail("mcp "+name, err.Error(), "Install the program, or set mcp."+name+".command to its full path.")}
	}
	return nil
}

// serverProbe has a pool of its own, so that the server's process ends with the check.
func serverProbe(c *config.Config, name string) check.Probe {
	return check.Probe{Name: "mcp " + name, Run: func(ctx context.Context, title string) []check.Finding {
		options, err := optionsOf(c, nil)
		if err != nil {
			return []check.Finding{check.Fail(title, err.Error(), "Correct the web section.")}
		}
		pool, server := newPool(options), serverOf(name, c.MCP[name])
		defer pool.Close()
		if server.needsAccount() {
			return []check.Finding{checkSignIn(ctx, title, pool, server)}
		}
		return []check.Finding{checkServerTools(ctx, title, pool, server)}
	}}
}

func checkServerTools(ctx context.Context, title string, pool *serverPool, server serverSettings) check.Finding {
	listing, err := pool.configure([]serverSettings{server}, nil)[0].Source.List(ctx, agent.Caller{})
	tools := listing.Tools
	key := "mcp." + server.Name
	fail := func(advice string) check.Finding {
		return check.Fail(title, cmp.Or(errors.Unwrap(err), err).Error(), advice)
	}
	switch {
	case errors.Is(err, errUnauthorized) && server.OAuth != nil:
		return fail("Check " + key + ".oauth.client_id and client_secret.")
	case errors.Is(err, errUnauthorized):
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
func checkSignIn(ctx context.Context, title string, pool *serverPool, server serverSettings) check.Finding {
	key := "mcp." + server.Name
	status, host, err := pool.checkSignIn(ctx, server)
	switch {
	case errors.Is(err, errUnauthorized):
		return check.Fail(title, err.Error(), "Check "+key+".oauth. A private address for signing in must be listed in web.allow_private.")
	case err != nil:
		return check.Fail(title, err.Error(), "Check that the server is up, and "+key+".url.")
	}
	return check.Pass(title, fmt.Sprintf("it is up, and answers %d without an account; /connect signs in at %s", status, host))
}
