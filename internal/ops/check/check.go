// Package check holds what doctor and init report: findings, and the probes that contact a service to make them.
package check

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"
)

// Verdict says how a check went.
type Verdict string

// The verdicts.
const (
	Passed  Verdict = "ok"
	Warned  Verdict = "warning"
	Failed  Verdict = "failure"
	Skipped Verdict = "skipped"
)

// Finding is a line of doctor's report.
type Finding struct {
	Check   string  `json:"check"`
	Verdict Verdict `json:"status"`
	Detail  string  `json:"detail"`
	Advice  string  `json:"advice,omitempty"`
}

// Pass reports a check that found nothing wrong.
func Pass(name, detail string) Finding { return Finding{name, Passed, detail, ""} }

// Skip reports a check that was not made, and why.
func Skip(name, detail string) Finding { return Finding{name, Skipped, detail, ""} }

// Warn reports something that works but is probably not meant.
func Warn(name, detail, advice string) Finding { return Finding{name, Warned, detail, advice} }

// Fail reports something that does not work.
func Fail(name, detail, advice string) Finding { return Finding{name, Failed, detail, advice} }

// AnyFailed reports whether one of the findings is a failure.
func AnyFailed(findings []Finding) bool {
	return slices.ContainsFunc(findings, func(f Finding) bool { return f.Verdict == Failed })
}

// Probe is a check that contacts something. Run is given the probe's Name.
type Probe struct {
	Name string
	Run  func(ctx context.Context, name string) []Finding
}

// RunAll runs probes side by side, each within the timeout, and keeps their order.
func RunAll(ctx context.Context, timeout time.Duration, probes ...Probe) []Finding {
	results := make([][]Finding, len(probes))
	var running sync.WaitGroup
	for i, p := range probes {
		running.Go(func() { results[i] = p.within(ctx, timeout) })
	}
	running.Wait()
	return slices.Concat(results...)
}

func (p Probe) within(ctx context.Context, timeout time.Duration) []Finding {
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	findings := p.Run(ctx, p.Name)
	if ctx.Err() != nil && AnyFailed(findings) {
		return []Finding{Fail(p.Name, fmt.Sprint("no answer within ", timeout),
			"Check its address, the network and any HTTPS_PROXY. If it is only slow, give doctor a longer --timeout.")}
	}
	return findings
}

// Named returns the probes that have a name.
func Named(name string, probes []Probe) []Probe {
	return slices.DeleteFunc(probes, func(p Probe) bool { return p.Name != name })
}
