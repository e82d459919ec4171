package ops

import (
	"cmp"
	"context"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// UsageQuery chooses what a usage report covers.
type UsageQuery struct {
	// Days counts today and the days before it.
	Days int
	// Month, if set, is any date of the calendar month to cover in place of Days.
	Month time.Time
	// Session is empty for all sessions.
	Session agent.SessionID
	// By names what to keep apart: day, person, session or model.
	By []string
}

// Usage sums up what was spent.
func (o Operator) Usage(ctx context.Context, query UsageQuery) (UsageReport, error) {
	var rows []store.UsageRow
	var err error
	if query.Month.IsZero() {
		rows, err = o.Store.Usage(ctx, query.Days, query.Session)
	} else {
		rows, err = o.Store.UsageOfMonth(ctx, query.Month, query.Session)
	}
	report := query.sum(rows)
	report.Currency = o.Config.Budget.Currency
	return report, err
}

// UsageLine is a sum of store.UsageRow. The keys that it sums over are empty.
type UsageLine struct {
	UsageKey
	// Name is the latest that the person went by.
	Name      string `json:"name,omitempty"`
	Calls     int64  `json:"calls"`
	Estimated int64  `json:"estimated_calls"`
	Input     int64  `json:"input_tokens"`
	Output    int64  `json:"output_tokens"`
	// Cached is a part of Input, and CachedShare that part from 0 to 1. Reasoning is a part of Output.
	Cached      int64   `json:"cached_tokens"`
	CachedShare float64 `json:"cached_share"`
	Reasoning   int64   `json:"reasoning_tokens"`
	// Cost leaves out the Unpriced calls, and is nil if those are all.
	Cost     *agent.Money `json:"cost"`
	Unpriced int64        `json:"unpriced_calls"`
}

// UsageKey is what the rows of a report are kept apart by.
type UsageKey struct {
	Day     string          `json:"day,omitempty"`
	Person  string          `json:"person,omitempty"`
	Session agent.SessionID `json:"session,omitempty"`
	Model   string          `json:"model,omitempty"`
	// DeletedChats stands in for the person and the session of what was spent in chats that have been deleted.
	DeletedChats bool `json:"deleted_chats,omitempty"`
}

// UsageReport is the answer to a UsageQuery.
type UsageReport struct {
	Rows     []UsageLine `json:"rows"`
	Total    UsageLine   `json:"total"`
	Currency string      `json:"currency"`
}

func (q UsageQuery) sum(rows []store.UsageRow) UsageReport {
	report, places := UsageReport{Rows: []UsageLine{}}, map[UsageKey]int{}
	names := map[string]string{}
	for _, row := range rows {
		if row.Name != "" {
			names[row.Person] = row.Name
		}
		key := q.key(row)
		if _, seen := places[key]; !seen {
			places[key] = len(report.Rows)
			report.Rows = append(report.Rows, UsageLine{UsageKey: key})
		}
		report.Rows[places[key]].add(row)
		report.Total.add(row)
	}
	for i, line := range report.Rows {
		report.Rows[i].Name = names[line.Person]
	}
	if len(rows) == 0 {
		report.Total.Cost = new(agent.Money)
	}
	return report
}

func (q UsageQuery) key(row store.UsageRow) UsageKey {
	kept := func(name, value string) string {
		if slices.Contains(q.By, name) {
			return value
		}
		return ""
	}
	key := UsageKey{Day: kept("day", row.Day), Model: kept("model", row.Model)}
	if row.OfDeletedChat() {
		key.DeletedChats = slices.Contains(q.By, "person") || slices.Contains(q.By, "session") || slices.Contains(q.By, "model") && row.Model == ""
		return key
	}
	key.Person, key.Session = kept("person", row.Person), agent.SessionID(kept("session", string(row.Session)))
	return key
}

func (l *UsageLine) add(row store.UsageRow) {
	l.Calls += row.Calls
	l.Estimated += row.Estimated
	l.Input += row.Input
	l.Output += row.Output
	l.Cached += row.Cached
	l.CachedShare = float64(l.Cached) / float64(max(l.Input, 1))
	l.Reasoning += row.Reasoning
	l.Unpriced += row.Calls - row.Priced
	if row.Cost != nil {
		l.Cost = cmp.Or(l.Cost, new(agent.Money))
		*l.Cost += *row.Cost
	}
}
