package main

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"skillgate/internal/ops"
	"skillgate/internal/store"
	"skillgate/internal/text/plaintext"
)

const defaultUsageDays = 30

type usageCommand struct {
	Days  *int     `xor:"span" placeholder:"N" help:"Today and the days before it (default: 30)."`
	Month string   `xor:"span" placeholder:"YYYY-MM" help:"One calendar month, such as 2030-01."`
	By    []string `default:"day,person,session,model" enum:"day,person,session,model" placeholder:"KEY" help:"What to keep apart (default: ${default})."`
	sessionFilter
	listing
}

func (c usageCommand) Run(ctx context.Context, path configFlag) error {
	query, err := c.query()
	if err != nil {
		return err
	}
	return path.withStore(ctx, func(operator ops.Operator) error {
		if query.Session, err = c.session(ctx, operator); err != nil {
			return err
		}
		report, err := operator.Usage(ctx, query)
		if err != nil {
			return err
		}
		if c.JSON {
			return printJSON(report)
		}
		return printUsage(report)
	})
}

func (c usageCommand) query() (query ops.UsageQuery, err error) {
	query = ops.UsageQuery{Days: *cmp.Or(c.Days, new(defaultUsageDays)), By: c.By}
	if query.Days < 1 || query.Days > store.MaxUsageDays {
		return query, fmt.Errorf("--days must be from 1 to %d", store.MaxUsageDays)
	}
	if c.Month != "" {
		if query.Month, err = time.Parse("2006-1", strings.TrimSpace(c.Month)); err != nil {
			return query, fmt.Errorf("--month must be a year and a month, such as 2030-01, and not %q", c.Month)
		}
	}
	return query, nil
}

// printUsage leaves out the columns of the cached share and the cost while they would be empty.
func printUsage(r ops.UsageReport) error {
	r.Total.Day = "total"
	heading := []string{"DAY", "PERSON", "NAME", "SESSION", "MODEL", "CALLS", "INPUT", "OUTPUT", "TOKENS"}
	priced := r.Total.Cost != nil
	cached := priced || r.Total.Cached > 0
	if cached {
		heading = append(heading, "CACHED")
	}
	if priced {
		heading = append(heading, printable("COST ("+r.Currency+")"))
	} else {
		fmt.Println("The cost is unknown: no model had a price. Set llm.price.")
	}
	err := printList(listing{}, append(r.Rows, r.Total), heading, func(l ops.UsageLine) []string {
		estimated := l.Estimated > 0
		if l.DeletedChats {
			l.Session = "(deleted chats)"
		}
		return []string{
			cmp.Or(l.Day, "*"), cmp.Or(l.Person, "*"), cmp.Or(plaintext.Clip(l.Name, cellRunes), "*"), cmp.Or(string(l.Session), "*"), cmp.Or(l.Model, "*"),
			fmt.Sprint(l.Calls), tokenCount(l.Input, estimated), tokenCount(l.Output, estimated), tokenCount(l.Input+l.Output, estimated),
			fmt.Sprintf("%.0f%%", 100*l.CachedShare), costCell(l),
		}[:len(heading)]
	})
	if priced && r.Total.Unpriced > 0 {
		fmt.Printf("+ is a part of the cost: that of %d of %d calls is unknown.\n", r.Total.Unpriced, r.Total.Calls)
	}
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

func costCell(l ops.UsageLine) string {
	switch {
	case l.Cost == nil:
		return "unknown"
	case l.Unpriced > 0:
		return l.Cost.Rounded() + "+"
	}
	return l.Cost.Rounded()
}
