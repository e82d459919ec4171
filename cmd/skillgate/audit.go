package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"

	"skillgate/internal/ops"
	"skillgate/internal/store"
)

type auditCommand struct {
	sessionFilter
	Limit int `default:"1000" placeholder:"N" help:"Print the newest N entries, or with 0 all (default: ${default})."`
	listing
}

func (c auditCommand) Run(ctx context.Context, path configFlag) error {
	if c.Limit < 0 || c.Limit >= math.MaxInt32 {
		return fmt.Errorf("--limit must be from 0 to %d", math.MaxInt32-1)
	}
	return path.withStore(ctx, func(operator ops.Operator) error {
		session, err := c.session(ctx, operator)
		if err != nil {
			return err
		}
		limit := cmp.Or(c.Limit, math.MaxInt32-1)
		entries, err := operator.Store.AuditTrail(ctx, session, limit+1)
		if err != nil {
			return err
		}
		if len(entries) > limit {
			entries = entries[1:]
			defer fmt.Fprintln(os.Stderr, "There are older entries: --limit 0 prints all.")
		}
		stamp := stamper(operator.Config)
		return printList(c.listing, entries, []string{"TIME", "SESSION", "ACTOR", "ACTION", "SUBJECT", "DETAIL"}, func(e store.AuditEntry) []string {
			return []string{stamp(e.Time), string(e.Session), e.Actor, string(e.Action), e.Subject, e.Detail.En}
		})
	})
}
