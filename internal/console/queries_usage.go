package console

import (
	"context"
	"fmt"
	"time"

	"skillgate/agent"
	"skillgate/internal/ops"
	"skillgate/internal/store"
)

// usageKeys are what a month's usage can be kept apart by, as ops.UsageQuery names them.
var usageKeys = []string{"person", "session", "model", "day"}

// usageTable is a page of a month's lines, and one more if more follow: the dearest first, or by day in order.
type usageTable struct {
	Rows  []ops.UsageLine
	Total ops.UsageLine
}

// usageReport takes one of usageKeys, and any time of a month.
func (c *Console) usageReport(month time.Time, by string, skip int64) report[usageTable] {
	name := month.Format(monthLayout)
	return report[usageTable]{fmt.Sprint("usage ", name, by, skip), func(ctx context.Context) (table usageTable, rows int64, err error) {
		table, err = queries{c.store}.usageTable(ctx, name, by, skip)
		return table, table.Total.Calls, err
	}}
}

func (s queries) usageTable(ctx context.Context, month, by string, skip int64) (table usageTable, err error) {
	const sums = `COALESCE(MAX(name), ''), COALESCE(MAX(session), '') = '', COALESCE(SUM(calls), 0), COALESCE(SUM(calls - priced), 0), COALESCE(SUM(estimated), 0),
		COALESCE(SUM(input_tokens), 0), COALESCE(SUM(cached_tokens), 0), COALESCE(SUM(output_tokens), 0), SUM(CASE WHEN priced > 0 THEN cost END)
		FROM usage WHERE day BETWEEN $1 AND $2`
	key, order := by, `SUM(cost) DESC, SUM(input_tokens + output_tokens) DESC, 1`
	switch by {
	case "person":
		key = `CASE WHEN session = '' THEN '' ELSE person END`
	case "day":
		order = `1`
	}
	err = s.Browse(ctx).Each(func(row store.Scanner) error {
		var line ops.UsageLine
		var value string
		err := row.Scan(append([]any{&value}, usageFields(&line)...)...)
		line.DeletedChats = line.DeletedChats && value == ""
		switch by {
		case "person":
			line.Person = value
		case "session":
			line.Session, line.Name = agent.SessionID(value), ""
		case "model":
			line.Model, line.Name = value, ""
		default:
			line.Day, line.Name = value, ""
		}
		table.Rows = append(table.Rows, line)
		return err
	}, `SELECT `+key+`, `+sums+` GROUP BY 1 ORDER BY `+order+` LIMIT $3 OFFSET $4`, month+"-01", month+"-31", pageSize+1, skip)
	if err == nil {
		err = s.Browse(ctx).Row(`SELECT `+sums, month+"-01", month+"-31").Scan(usageFields(&table.Total)...)
	}
	return table, err
}

func usageFields(l *ops.UsageLine) []any {
	return []any{&l.Name, &l.DeletedChats, &l.Calls, &l.Unpriced, &l.Estimated, &l.Input, &l.Cached, &l.Output, &l.Cost}
}
