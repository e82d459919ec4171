package console

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"net/url"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/internal/ops"
	"skillgate/internal/store"
)

const (
	overviewDays     = 14
	overviewFailures = 5
	// longWait is how long a message may wait in a queue before that needs attention.
	longWait = 10 * time.Minute
)

type overview struct {
	Waiting   waitingCounts
	Problems  []skills.Problem
	Warnings  []string
	Troubles  []string
	Charts    []chart
	AsOf      time.Time
	Failures  []Failure
	OpenTurns int
	Nodes     []nodeLine
	Shared    bool
	Providers []providerLine
	// FailingProviders has the newest failure of each, from any node.
	FailingProviders []agent.ProviderHealth
	// FailingServices are the MCP servers and APIs that did not give their tools when this node last wanted them.
	FailingServices map[string]capabilities.SourceHealth
	// FailedToday counts turns.
	FailedToday int64
	Today       string
	// Running are the chats of the oldest turns in progress.
	Running []titled[agent.SessionID]
}

// Calm reports whether nothing needs attention.
func (page overview) Calm() bool {
	return page.Waiting.total()+len(page.Problems)+len(page.Warnings)+len(page.Troubles)+len(page.FailingProviders)+len(page.FailingServices) == 0 && page.FailedToday == 0 &&
		!page.InboxIsSlow() && !page.OutboxIsSlow() && !slices.ContainsFunc(page.Nodes, nodeLine.troubled)
}

// InboxIsSlow reports whether a message has waited long for its turn.
func (page overview) InboxIsSlow() bool {
	return page.Waiting.Inbox > 0 && time.Since(page.Waiting.OldestIn) > longWait
}

// OutboxIsSlow reports whether a message has waited long though no send has failed, as when its platform is off.
func (page overview) OutboxIsSlow() bool {
	return page.Waiting.Outbox > 0 && len(page.Waiting.Troubles) == 0 && time.Since(page.Waiting.OldestOut) > longWait
}

// SendsFail reports whether a platform has failed to take a message that is still tried.
func (page overview) SendsFail(platform agent.Platform) bool {
	return slices.ContainsFunc(page.Waiting.Troubles, func(trouble sendTrouble) bool { return trouble.Platform == platform })
}

// FailureOf returns how a provider's latest request failed, or nil.
func (page overview) FailureOf(host, model string) *agent.ProviderHealth {
	for i, health := range page.FailingProviders {
		if health.Host == host && health.Model == model {
			return &page.FailingProviders[i]
		}
	}
	return nil
}

type nodeLine struct {
	store.Node
	This, Silent bool
}

type providerLine struct {
	Key, Model, Host string
	Priced           bool
	// AnsweredAt is when it last answered this node. It is zero if it has not, or has failed since.
	AnsweredAt time.Time
}

func overviewPage(v *visit) error {
	page := overview{
		Problems: v.console.gate.Catalog().Problems, Warnings: v.ops.Config.WarningsIn(v.lang.code), Shared: v.ops.Store.Shared(), Providers: providers(v.ops.Config),
		FailingServices: failingServices(v), Troubles: v.console.troubles(v.ctx, v.lang.code),
	}
	for _, health := range v.console.runtime().ProviderHealth() {
		for i, line := range page.Providers {
			if line.Host == health.Host && line.Model == health.Model && health.Problem == "" {
				page.Providers[i].AnsweredAt = health.At
			}
		}
	}
	open, err := store.Column[agent.SessionID](v.ops.Store.Browse(v.ctx), `SELECT session FROM turns WHERE ended_at = 0 ORDER BY started_at`)
	if page.OpenTurns = len(open); err == nil {
		page.Running, err = withTitles(v, slices.Compact(open[:min(len(open), overviewFailures)]), func(id agent.SessionID) agent.SessionID { return id })
	}
	var waitingErr, failuresErr error
	page.Waiting, waitingErr = countWaiting(v)
	page.Failures, failuresErr = v.db().failuresBefore(v.ctx, filter{}, 0, overviewFailures)
	if err := errors.Join(err, waitingErr, failuresErr, page.readCharts(v), page.readNodes(v)); err != nil {
		return err
	}
	return v.render("overview", "overview", v.t("Overview"), page)
}

func failingServices(v *visit) map[string]capabilities.SourceHealth {
	failing := map[string]capabilities.SourceHealth{}
	for prefix, names := range map[string]iter.Seq[string]{"mcp_": maps.Keys(v.ops.Config.MCP), "api_": maps.Keys(v.ops.Config.APIs)} {
		for name := range names {
			if health := v.console.gate.HealthOf(prefix + name); health.Problem != "" {
				failing[prefix+name] = health
			}
		}
	}
	return failing
}

// turnsReport counts the turns of the overview's days.
func (c *Console) turnsReport() report[map[string]turnCount] {
	return report[map[string]turnCount]{"turns", func(ctx context.Context) (counts map[string]turnCount, rows int64, err error) {
		counts, err = queries{c.store}.turnCounts(ctx, c.today().AddDate(0, 0, 1-overviewDays))
		for _, day := range counts {
			rows += day.Turns
		}
		return counts, rows, err
	}}
}

func (page *overview) readCharts(v *visit) error {
	today := v.console.today()
	first := today.AddDate(0, 0, 1-overviewDays)
	counts, asOf, err := v.console.turnsReport().get(v.ctx, &v.console.reports)
	if err != nil {
		return err
	}
	spending, err := v.db().spendingSince(v.ctx, first)
	span := days(first, today)
	page.AsOf, page.FailedToday, page.Charts = asOf, counts[span[len(span)-1]].Failures, []chart{
		newChart(v.t("Turns"), "turns", span, func(day string) int64 { return counts[day].Turns }, wordCount),
		newChart(v.t("Failures"), "failures", span, func(day string) int64 { return counts[day].Failures }, wordCount),
		v.spendingChart(span, spending),
	}
	page.Today = span[len(span)-1]
	page.Charts[0].linkDays(func(from, to string) string { return v.console.link("/chats", "from", from, "to", to) })
	page.Charts[1].linkDays(func(from, to string) string { return v.console.link("/failures", "from", from, "to", to) })
	page.Charts[2].linkDays(func(_, to string) string {
		return v.console.link("/usage", "by", "day", "month", to[:len(monthLayout)])
	})
	return err
}

// readNodes puts this node first, as it is now, and the others as they last reported.
func (page *overview) readNodes(v *visit) error {
	this := v.console.node()
	page.Nodes = []nodeLine{{Node: this, This: true}}
	others, err := v.ops.Store.Nodes(v.ctx)
	for _, node := range others {
		if node.Name != this.Name {
			page.Nodes = append(page.Nodes, nodeLine{Node: node, Silent: time.Since(node.SeenAt) > 3*ops.NodeReportEvery})
		}
	}
	for _, node := range page.Nodes {
		for _, health := range node.FailingProviders {
			if known := page.FailureOf(health.Host, health.Model); known == nil {
				page.FailingProviders = append(page.FailingProviders, health)
			} else if health.At.After(known.At) {
				*known = health
			}
		}
	}
	return err
}

func (n nodeLine) troubled() bool {
	for _, problem := range n.Platforms {
		if problem != "" {
			return true
		}
	}
	return n.Silent
}

// providers gives only the host of each address, since the rest may hold a key.
func providers(c *config.Config) (lines []providerLine) {
	add := func(key string, p config.Provider) {
		line := providerLine{Key: key, Model: p.Model, Priced: p.Price != nil}
		if address, err := url.Parse(p.BaseURL); err == nil {
			line.Host = address.Host
		}
		lines = append(lines, line)
	}
	add("llm", c.LLM.Provider)
	for i, fallback := range c.LLM.Fallbacks {
		add(fmt.Sprintf("llm.fallbacks[%d]", i), fallback)
	}
	if c.LLM.Summary != nil {
		add("llm.summary", *c.LLM.Summary)
	}
	for _, named := range c.NamedProviders() {
		add(named.Key, named.Provider)
	}
	return lines
}

func failuresPage(v *visit) error {
	f, err := v.filter()
	if err != nil {
		return err
	}
	failures, err := v.db().failuresBefore(v.ctx, f, number(v.query("before")), pageSize+1)
	if err != nil {
		return err
	}
	return v.render("failures", "overview", v.t("Failed turns"), struct {
		Filter filter
		paged[Failure]
	}{f, pageOf(failures, func(last Failure) string {
		return v.console.link("/failures", f.pairs("before", fmt.Sprint(last.Turn))...)
	})})
}
