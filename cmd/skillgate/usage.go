package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"skillgate/agent"
	"skillgate/config"
	"skillgate/internal/store"
)

type usageCommand struct {
	Days int      `default:"30" placeholder:"N" help:"Today and the days before it (default: ${default})."`
	By   []string `default:"day,person,session,model" enum:"day,person,session,model" placeholder:"KEY" help:"What to keep apart (default: ${default})."`
	sessionFilter
	listing
}

// usageLine is a sum of store.UsageRow. The keys that it sums over are empty.
type usageLine struct {
	usageKey
	Calls     int64 `json:"calls"`
	Estimated int64 `json:"estimated_calls"`
	Input     int64 `json:"input_tokens"`
	Output    int64 `json:"output_tokens"`
}

type usageKey struct {
	Day     string          `json:"day,omitempty"`
	Person  string          `json:"person,omitempty"`
	Session agent.SessionID `json:"session,omitempty"`
	Model   string          `json:"model,omitempty"`
}

type usageReport struct {
	Rows  []usageLine `json:"rows"`
	Total usageLine   `json:"total"`
}

func (c usageCommand) Run(ctx context.Context, path configFlag) error {
	if c.Days < 1 || c.Days > store.MaxUsageDays {
		return fmt.Errorf("--days must be from 1 to %d", store.MaxUsageDays)
	}
	return path.withStore(ctx, func(_ *config.Config, db *store.Store) error {
		session, err := c.session(ctx, db)
		if err != nil {
			return err
		}
		rows, err := db.Usage(ctx, c.Days, session)
		if err != nil {
			return err
		}
		if c.JSON {
			return printJSON(c.sum(rows))
		}
		return c.sum(rows).print()
	})
}

func (c usageCommand) sum(rows []store.UsageRow) usageReport {
	report, places := usageReport{Rows: []usageLine{}}, map[usageKey]int{}
	for _, row := range rows {
		key := c.key(row)
		if _, seen := places[key]; !seen {
			places[key] = len(report.Rows)
			report.Rows = append(report.Rows, usageLine{usageKey: key})
		}
		report.Rows[places[key]].add(row)
		report.Total.add(row)
	}
	return report
}

func (c usageCommand) key(row store.UsageRow) usageKey {
	kept := func(name, value string) string {
		if slices.Contains(c.By, name) {
			return value
		}
		return ""
	}
	return usageKey{kept("day", row.Day), kept("person", row.Person), agent.SessionID(kept("session", string(row.Session))), kept("model", row.Model)}
}

func (l *usageLine) add(row store.UsageRow) {
	l.Calls += row.Calls
	l.Estimated += row.Estimated
	l.Input += row.Input
	l.Output += row.Output
}

func (r usageReport) print() error {
	r.Total.Day = "total"
	heading := []string{"DAY", "PERSON", "SESSION", "MODEL", "CALLS", "INPUT", "OUTPUT", "TOKENS"}
	err := printList(listing{}, append(r.Rows, r.Total), heading, func(l usageLine) []string {
		estimated := l.Estimated > 0
		return []string{
			cmp.Or(l.Day, "*"), cmp.Or(l.Person, "*"), cmp.Or(string(l.Session), "*"), cmp.Or(l.Model, "*"), fmt.Sprint(l.Calls),
			tokenCount(l.Input, estimated), tokenCount(l.Output, estimated), tokenCount(l.Input+l.Output, estimated),
		}
	})
	if r.Total.Estimated > 0 {
		fmt.Printf("~ includes estimates: the provider gave no figures for %d of %d calls.\n", r.Total.Estimated, r.Total.Calls)
	}
	return err
}

func tokenCount(tokens int64, estimated bool) string {
	if estimated {
		return fmt.Sprint("~", tokens)
	}
	return fmt.Sprint(tokens)
}
