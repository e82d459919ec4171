package app

import (
	"context"
	"errors"
	"log/slog"

	"skillgate/capabilities/shell"
	"skillgate/internal/clients"
	"skillgate/internal/confine/jail"
	"skillgate/internal/ops"
)

// workAlias lets the file tools take the paths that commands print.
func (a *App) workAlias() string {
	if !a.config.Shell.Enabled {
		return ""
	}
	return jail.WorkDir
}

// addShell adds cap_shell if it is enabled and its sandbox works here. Without it, the rest of the bot runs.
func (a *App) addShell() error {
	if !a.config.Shell.Enabled {
		return nil
	}
	options, err := clients.Shell(a.config)
	if err != nil {
		return err
	}
	options.Jail, err = ops.OpenJail(context.Background(), a.config)
	if off, ok := errors.AsType[*jail.Unavailable](err); ok {
		slog.Warn("the shell stays off", "reason", off.Reason, "advice", off.Advice)
		return nil
	}
	options.Sandbox, options.Gate, options.Auditor = a.sandbox, a.gate, a.store
	a.builtIn = append(a.builtIn, shell.Group(options))
	return err
}
