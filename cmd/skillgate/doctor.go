package main

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"skillgate/config"
)

const checkTimeout = time.Minute

type doctorCommand struct {
	Offline bool          `help:"Check files only: contact nothing and start no MCP server."`
	Timeout time.Duration `default:"1m" help:"Longest wait for each service."`
	listing
}

type verdict string

const (
	passed  verdict = "ok"
	warned  verdict = "warning"
	failed  verdict = "failure"
	skipped verdict = "skipped"
)

// finding is a line of doctor's report. Advice goes with every warning and failure.
type finding struct {
	Check   string  `json:"check"`
	Verdict verdict `json:"status"`
	Detail  string  `json:"detail"`
	Advice  string  `json:"advice,omitempty"`
}

func anyFailed(findings []finding) bool {
	return slices.ContainsFunc(findings, func(f finding) bool { return f.Verdict == failed })
}

// probe is a check that contacts something.
type probe struct {
	name string
	run  func(ctx context.Context, name string) []finding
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
	if anyFailed(findings) {
		return errReported
	}
	return nil
}

func (d doctorCommand) examine(ctx context.Context, path configFlag) []finding {
	c, err := path.load()
	if err != nil {
		return []finding{{"config", failed, err.Error(), "Mend this and run doctor again for the other checks. `skillgate init` writes a new config."}}
	}
	slog.SetDefault(slog.New(slog.DiscardHandler)) // the report says it all
	findings := slices.Concat(checkConfig(c), checkFolders(c), checkTools(c))
	probes := slices.Concat(botProbes(c), modelProbes(c))
	if store := (probe{"store", storeCheck(c)}); c.Store.PostgresURL == "" {
		findings = append(findings, store.within(ctx, d.Timeout)...)
	} else {
		probes = slices.Insert(probes, 0, store)
	}
	for _, name := range slices.Sorted(maps.Keys(c.MCP)) {
		if missing := checkCommand(name, c.MCP[name]); missing != nil {
			findings = append(findings, missing...)
		} else {
			probes = append(probes, mcpProbe(c, name))
		}
	}
	if d.Offline {
		for _, p := range probes {
			findings = append(findings, finding{p.name, skipped, "not contacted (--offline)", ""})
		}
		return findings
	}
	return append(findings, runProbes(ctx, probes, d.Timeout)...)
}

// runProbes runs them side by side, and keeps their order.
func runProbes(ctx context.Context, probes []probe, timeout time.Duration) []finding {
	results := make([][]finding, len(probes))
	var running sync.WaitGroup
	for i, p := range probes {
		running.Go(func() { results[i] = p.within(ctx, timeout) })
	}
	running.Wait()
	return slices.Concat(results...)
}

func (p probe) within(ctx context.Context, timeout time.Duration) []finding {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	findings := p.run(ctx, p.name)
	if ctx.Err() != nil && anyFailed(findings) {
		return []finding{{p.name, failed, fmt.Sprint("no answer within ", timeout),
			"Check its address, the network and any HTTPS_PROXY. If it is only slow, give doctor a longer --timeout."}}
	}
	return findings
}

func checkConfig(c *config.Config) []finding {
	findings := []finding{{"config", passed, "no file; the settings are the environment's", ""}}
	if c.Source.Path != "" {
		findings[0].Detail = c.Source.Path
	}
	if err := c.CheckModel(); err != nil {
		findings = append(findings, finding{"model", failed, err.Error(), "Set these, or run `skillgate init`."})
	}
	switch err := c.CheckPlatforms(); {
	case err != nil && c.Feishu.AppID+c.Feishu.AppSecret == "":
		findings = append(findings, finding{"platform", warned, err.Error(), "`skillgate serve` needs one; `skillgate chat` does not."})
	case err != nil:
		findings = append(findings, finding{"platform", failed, err.Error(), "Copy both from the app's Credentials page."})
	}
	return findings
}

func redacted(findings []finding) []finding {
	findings = slices.Clone(findings)
	for i := range findings {
		findings[i].Detail = redact(findings[i].Detail)
	}
	return findings
}

func printFindings(findings []finding) {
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

func summary(findings []finding) string {
	count := map[verdict]int{}
	for _, f := range findings {
		count[f.Verdict]++
	}
	return fmt.Sprintf("%d ok, %d with a warning, %d failed, %d skipped", count[passed], count[warned], count[failed], count[skipped])
}
