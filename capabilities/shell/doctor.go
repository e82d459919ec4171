package shell

import (
	"context"
	"errors"
	"maps"
	"slices"
	"strings"

	"skillgate/agent/skills"
	"skillgate/config"
	"skillgate/internal/confine/jail"
	"skillgate/internal/ops"
	"skillgate/internal/ops/check"
)

// openJail tries the shell's sandbox. If it cannot be had, the error is a *jail.Unavailable.
func openJail(ctx context.Context, c *config.Config) (*jail.Jail, error) {
	if !strings.Contains(c.Files.Dir, "{session}") {
		return nil, &jail.Unavailable{Reason: "all sessions share files.dir", Advice: "Put {session} in files.dir, or leave the key out."}
	}
	return jail.New(ctx, jail.Options{
		Mounts:   c.Shell.Mounts,
		Private:  ops.PrivatePaths(c),
		MemoryMB: c.Shell.MemoryMB, TmpMB: c.Shell.TmpMB, MaxProcesses: c.Shell.MaxProcesses,
	})
}

// checkShell says why the shell is off, or else what the skills would miss in it.
func checkShell(ctx context.Context, c *config.Config, catalog skills.Catalog) (findings []check.Finding) {
	if !c.Shell.Enabled {
		return nil
	}
	sandbox, err := openJail(ctx, c)
	if off, ok := errors.AsType[*jail.Unavailable](err); ok {
		return []check.Finding{check.Fail("shell", "it stays off: "+off.Reason, off.Advice)}
	}
	findings = append(findings, check.Pass("shell", "commands run under bubblewrap"))
	for _, skill := range catalog.Skills {
		if len(skill.Programs()) == 0 {
			continue
		}
		if missing, err := sandbox.Missing(ctx, skill.Programs()); err != nil {
			return append(findings, check.Fail("shell", err.Error(), "Run doctor again."))
		} else if len(missing) > 0 {
			findings = append(findings, check.Warn("skill "+skill.ID, "programs missing inside the sandbox: "+strings.Join(missing, ", "),
				"Install them under /usr, or in the bin of a folder in shell.mounts."))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(c.Shell.Secrets)) {
		for _, id := range c.Shell.Secrets[name].Skills {
			if _, found := catalog.Find(id); !found {
				findings = append(findings, check.Warn("shell", "shell.secrets."+name+".skills: there is no skill "+id, "Install it, or mend the name."))
			}
		}
	}
	return findings
}
