package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"time"

	"skillgate/app"
	"skillgate/internal/ops"
	"skillgate/internal/ops/check"
	"skillgate/internal/ops/logging"
)

type doctorCommand struct {
	Offline bool          `help:"Check files only: contact nothing and start no MCP server."`
	Timeout time.Duration `default:"1m" help:"Longest wait for each service."`
	listing
}

func (d doctorCommand) Run(ctx context.Context, path configFlag) error {
	if d.Timeout <= 0 {
		return errors.New("--timeout must be more than zero, such as 30s")
	}
	findings := d.examine(ctx, path)
	if ctx.Err() != nil {
		return errors.New("interrupted")
	}
	if d.JSON {
		if err := printJSON(redacted(findings)); err != nil {
			return err
		}
	} else {
		printFindings(findings)
		fmt.Println("\n" + summary(findings))
	}
	if check.AnyFailed(findings) {
		return errReported
	}
	return nil
}

func (d doctorCommand) examine(ctx context.Context, path configFlag) []check.Finding {
	c, err := path.load()
	if err != nil {
		return []check.Finding{check.Fail("config", err.Error(), "Mend this and run doctor again for the other checks. `skillgate init` writes a new config.")}
	}
	slog.SetDefault(slog.New(slog.DiscardHandler)) // the report says it all
	return ops.Doctor{Offline: d.Offline, Timeout: d.Timeout, Inspect: app.Inspect}.Examine(ctx, c)
}

func redacted(findings []check.Finding) []check.Finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Detail = logging.Redact(findings[i].Detail)
	}
	return findings
}

func printFindings(findings []check.Finding) {
	for _, f := range redacted(findings) {
		lines := strings.Split(f.Check+": "+f.Detail, "\n")
		if f.Advice != "" {
			lines = append(lines, "-> "+f.Advice)
		}
		for _, line := range lines {
			fmt.Printf("%-8s %s\n", f.Verdict, printable(line))
			f.Verdict = ""
		}
	}
}

func summary(findings []check.Finding) string {
	count := map[check.Verdict]int{}
	for _, f := range findings {
		count[f.Verdict]++
	}
	return fmt.Sprintf("%d ok, %d with a warning, %d failed, %d skipped", count[check.Passed], count[check.Warned], count[check.Failed], count[check.Skipped])
}
