package app

import (
	"cmp"
	"fmt"
	"maps"
	"os"
	"slices"

	"skillgate/agent/skills"
	"skillgate/capabilities"
	"skillgate/capabilities/accounts"
	"skillgate/capabilities/files"
	"skillgate/capabilities/lua"
	"skillgate/capabilities/mcp"
	"skillgate/capabilities/memory"
	"skillgate/capabilities/office"
	"skillgate/capabilities/scheduler"
	"skillgate/capabilities/skill"
	"skillgate/capabilities/web"
	"skillgate/config"
	"skillgate/internal/clients"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/ops"
)

// openTools makes the built-in groups. A new one is a line in a.builtIn.
func (a *App) openTools() error {
	if err := a.openSandbox(); err != nil {
		return err
	}
	c := a.config
	a.gate = capabilities.NewGate(c.Skills.Dir, a.store)
	a.accounts = accounts.New(ops.AccountOptions(c, a.store, a.gate.Allows))
	a.lua = lua.New(lua.Options{
		Sandbox: a.sandbox, Store: a.store, MayUse: a.gate.MayUse, Location: c.Location(),
		MemoryMB: c.Lua.MemoryMB, Timeout: c.Lua.Timeout, JobTimeout: c.Lua.JobTimeout,
		MaxJobsPerSession: c.Lua.MaxJobsPerSession, MaxJobsPerPerson: c.Lua.MaxJobsPerPerson, MaxJobs: c.Lua.MaxJobs,
	})
	a.scheduler = scheduler.New(a.store, scheduler.Options{
		Zone: c.Location(), MinInterval: c.Scheduler.MinInterval, MaxPerSession: c.Scheduler.MaxPerSession,
	})
	webGroup, err := web.New(web.Options{
		AllowPrivate: c.Web.AllowPrivate, Proxy: c.Web.Proxy, Timeout: c.Web.Timeout, MaxBytes: c.Web.MaxBytes,
		Search: web.Search(c.Web.Search), Sandbox: a.sandbox,
	})
	if err != nil {
		return err
	}
	a.builtIn = []capabilities.Group{
		skill.Group(a.gate),
		files.Group(a.fileOptions()),
		a.lua.Group(),
		a.scheduler.Group(),
		memory.New(a.store, memory.Options(c.Memory)),
		a.historyGroup(),
		webGroup,
		office.Group(office.Options{Sandbox: a.sandbox}),
	}
	if err := a.addShell(); err != nil {
		return err
	}
	a.builtIn = slices.Concat(a.builtIn, a.openWorkspace(), a.added.groups)
	serverOptions, err := clients.MCPOptions(c, a.accounts)
	if err != nil {
		return err
	}
	serverOptions.Reserved, serverOptions.Sandbox = reservedTools, a.sandbox
	a.servers = mcp.NewPool(serverOptions)
	return nil
}

func (a *App) fileOptions() files.Options {
	c := a.config
	return files.Options{
		Sandbox: a.sandbox, Store: a.store, MaxReadBytes: int(c.Files.MaxReadBytes), Zone: c.Location(),
		SkillsDir: c.Skills.Dir, ReadableSkillFile: a.gate.ReadableSkillFile, VetLinks: a.gate.VetLinks, SkipSkillApproval: !c.Skills.ApproveWrites,
	}
}

func (a *App) openSandbox() (err error) {
	c := a.config
	if err := os.MkdirAll(c.Skills.Dir, 0o750); err != nil {
		return fmt.Errorf("cannot create the skills folder: %w", err)
	}
	a.sandbox, err = sandbox.New(sandbox.Options{
		Dir:          c.Files.Dir,
		Alias:        a.workAlias(),
		StateDir:     ops.FilesStateDir(c),
		Forbidden:    append([]string{ops.StoreDir(c), c.Skills.Dir}, c.Source.Files...),
		MaxFileBytes: c.Files.MaxFileBytes, MaxSessionBytes: c.Files.MaxSessionBytes, TrashRetention: c.Files.TrashRetention,
	})
	return err
}

// configureGate applies the settings of the tools that a reload may change.
func (a *App) configureGate(c *config.Config) (warnings []string, err error) {
	var groups []string
	for _, group := range a.builtIn {
		groups = append(groups, group.Name)
	}
	var servers []mcp.Server
	for _, name := range slices.Sorted(maps.Keys(c.MCP)) {
		groups = append(groups, "mcp_"+name)
		servers = append(servers, clients.MCPServer(name, c.MCP[name]))
	}
	// A rule for the shell is no mistake while the shell is off.
	if err := c.CheckGroups(append(groups, skills.ShellGroup)); err != nil {
		return nil, err
	}
	access := map[string]capabilities.Access{}
	for group, rule := range c.Access {
		if !slices.Contains(groups, group) {
			continue
		}
		confirm := cmp.Or(rule.Confirm, &config.Approve{All: true})
		access[group] = capabilities.Access{
			Who: rule.Who, Sessions: rule.Sessions, ApproveAll: rule.Approve.All, Approve: rule.Approve.Tools,
			ConfirmNone: !confirm.All && len(confirm.Tools) == 0, Confirm: confirm.Tools,
		}
	}
	served := a.servers.Configure(servers)
	a.accounts.Configure(a.accountServices())
	builtIn, yielded := yieldNames(a.builtIn, a.servers.Claimant)
	warnings, err = a.gate.Configure(capabilities.Options{
		Groups: slices.Concat(builtIn, served),
		Access: access, AlwaysActive: c.Skills.AlwaysActive, Scope: skillScopes(c), MaxTools: c.LLM.MaxTools, TrustedHosts: c.Web.TrustedHosts,
		ContextTokens: c.LLM.ContextTokens, InstructionBytes: len(c.Agent.Instructions), Hooks: hookSkills(c),
	})
	return slices.Concat(c.Warnings(), yielded, warnings, a.skillWarnings(c)), err
}
