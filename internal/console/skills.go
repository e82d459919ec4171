package console

import (
	"maps"
	"path/filepath"
	"slices"
	"time"

	"skillgate/agent/skills"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/internal/ops"
	"skillgate/internal/ops/check"
	"skillgate/internal/setup/install"
)

// testTimeout ends a test of a service before the listener ends its page.
const testTimeout = 25 * time.Second

// serverLine is an MCP server. It has nothing of its address, arguments or environment, which may hold secrets.
type serverLine struct {
	Name, Description string
	// Program is empty for a server that is reached over HTTP.
	Program string
	SignIn  bool
	Access  config.Access
	Health  capabilities.SourceHealth
}

func skillsPage(v *visit) error {
	c := v.ops.Config
	page := struct {
		skills.Catalog
		Always map[string]bool
		// Installed says where `skillgate skill install` took a skill from, and Configured what kind of entry in the config made one.
		Installed, Configured map[string]string
		Undoable              []reviewSection
		Servers               []serverLine
		Libraries             []check.Finding
		Form                  accessForm
	}{Catalog: v.console.gate.Catalog(), Always: map[string]bool{}, Installed: map[string]string{}, Configured: map[string]string{}}
	for _, skill := range page.Skills {
		if record, err := install.Folder(c.Skills.Dir).Record(skill.ID); err == nil {
			page.Installed[skill.ID] = record.String()
		}
	}
	for _, id := range c.Skills.AlwaysActive {
		page.Always[id] = true
	}
	for _, name := range slices.Sorted(maps.Keys(c.MCP)) {
		server := c.MCP[name]
		line := serverLine{Name: name, Description: server.Description, SignIn: server.OAuth != nil, Access: c.Access["mcp_"+name]}
		line.Health = v.console.gate.HealthOf("mcp_" + name)
		if server.Command != "" {
			line.Program = filepath.Base(server.Command)
		}
		page.Servers, page.Configured["mcp_"+name] = append(page.Servers, line), v.t("MCP server")
	}
	for name := range c.APIs {
		page.Configured["api_"+name] = "API"
	}
	for name := range c.Library {
		page.Configured["library_"+name] = v.t("Library")
	}
	page.Libraries = v.console.health(v.ctx, v.lang.code)
	var err error
	if page.Undoable, err = listUndoable(v); err != nil {
		return err
	}
	if page.Form.Chats, err = v.db().chatsAfter(v.ctx, filter{}, chatCursor{}, pageSize); err != nil {
		return err
	}
	return v.render("skills", "skills", v.t("Skills and tools"), page)
}

func testModels(v *visit) error {
	return v.test("overview", "models", ops.ModelProbes(v.ops.Config, v.ops.CountTest)...)
}

func testServer(v *visit) error {
	name := v.r.PathValue("name")
	if _, known := v.ops.Config.MCP[name]; !known {
		return v.notFound()
	}
	return v.test("skills", "mcp_"+name, check.Named("mcp "+name, v.console.probes(v.ctx, v.ops.Config))...)
}

// test runs some of doctor's checks.
func (v *visit) test(section, subject string, probes ...check.Probe) error {
	if err := v.audit("", actionTest, subject); err != nil {
		return err
	}
	return v.render("findings", section, v.t("Test results"), check.RunAll(v.ctx, testTimeout, probes...))
}
