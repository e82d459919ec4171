package console

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/internal/ops"
	"skillgate/internal/store"
)

const (
	monthLayout = "2006-01"
	usageMonths = 24
)

type usageView struct {
	Month, By string
	// Earlier and Later are the months around it. There is none after the present one.
	Earlier, Later string
	Chart          chart
	Total          usageLine
	AsOf           time.Time
	Lines          paged[titled[usageLine]]
	Months         []monthLine
	Budgets        []budgetLine
}

type usageLine struct {
	ops.UsageLine
	Spent store.Cost
	// Share is its part of the month's cost, or tokens, in percent.
	Share string
}

type monthLine struct {
	Month  string
	Tokens int64
	Cost   store.Cost
}

func costOf(line ops.UsageLine) store.Cost {
	return store.Cost{Amount: *cmp.Or(line.Cost, new(agent.Money)), Calls: line.Calls, Priced: line.Calls - line.Unpriced}
}

func newUsageLine(line, total ops.UsageLine) usageLine {
	part, whole := int64(costOf(line).Amount), int64(costOf(total).Amount)
	if whole == 0 {
		part, whole = line.Input+line.Output, total.Input+total.Output
	}
	return usageLine{line, costOf(line), fmt.Sprintf("%.1f%%", 100*float64(part)/float64(max(whole, 1)))}
}

// month returns the start of the month that the query names, or else of the present one.
func (v *visit) month() (time.Time, error) {
	month, err := time.ParseInLocation(monthLayout, cmp.Or(v.query("month"), v.console.today().Format(monthLayout)), v.console.zone)
	if err != nil {
		return month, &refusal{http.StatusBadRequest, v.t("Not a month"), v.t("Give a year and a month, such as 2030-01.")}
	}
	return month, nil
}

// usageKey returns what the query wants kept apart, as ops.UsageQuery names it, or nothing.
func (v *visit) usageKey() string {
	if by := v.query("by"); slices.Contains(usageKeys, by) {
		return by
	}
	return ""
}

func usagePage(v *visit) error {
	month, err := v.month()
	if err != nil {
		return err
	}
	page := usageView{Month: month.Format(monthLayout), By: cmp.Or(v.usageKey(), "person"), Earlier: month.AddDate(0, -1, 0).Format(monthLayout)}
	if next := month.AddDate(0, 1, 0); next.Before(time.Now()) {
		page.Later = next.Format(monthLayout)
	}
	if err := page.readLines(v, month); err != nil {
		return err
	}
	spending, err := v.db().spendingSince(v.ctx, month.AddDate(0, 1-usageMonths, 0))
	if err != nil {
		return err
	}
	page.Chart = v.spendingChart(days(month, month.AddDate(0, 1, -1)), spending)
	page.Chart.linkDays(func(from, to string) string { return v.console.link("/chats", "from", from, "to", to) })
	page.Budgets = v.budgets(spending)
	for _, day := range slices.Backward(spending) {
		if name := day.Day[:len(monthLayout)]; len(page.Months) == 0 || page.Months[len(page.Months)-1].Month != name {
			page.Months = append(page.Months, monthLine{Month: name})
		}
		line := &page.Months[len(page.Months)-1]
		line.Tokens, line.Cost = line.Tokens+day.Tokens, addCosts(line.Cost, day.Cost)
	}
	return v.render("usage", "usage", v.t("Usage"), page)
}

// readLines makes a kept report again if it names someone whom another process has erased meanwhile.
func (page *usageView) readLines(v *visit, month time.Time) error {
	v.takeTime()
	reports := &v.console.reports
	linesReport := v.console.usageReport(month, page.By, number(v.query("skip")))
	linesReport.forgetIf(reports, func(kept usageTable) bool {
		return slices.ContainsFunc(kept.Rows, func(line ops.UsageLine) bool {
			stays, _ := v.db().hasUsage(v.ctx, month, line.Person, line.Session) // after an error the report is made again
			return !stays
		})
	})
	usage, asOf, err := linesReport.get(v.ctx, reports)
	if err != nil {
		return err
	}
	page.Total, page.AsOf = newUsageLine(usage.Total, usage.Total), asOf
	var lines []usageLine
	for _, line := range usage.Rows {
		if line.Person != "" {
			newest, err := v.db().personName(v.ctx, line.Person)
			if err != nil {
				return err
			}
			line.Name = cmp.Or(newest, line.Name)
		}
		lines = append(lines, newUsageLine(line, usage.Total))
	}
	rows, err := withTitles(v, lines, func(line usageLine) agent.SessionID { return line.Session })
	page.Lines = pageOf(rows, func(titled[usageLine]) string {
		return v.console.link("/usage", "month", page.Month, "by", page.By, "skip", fmt.Sprint(number(v.query("skip"))+pageSize))
	})
	return err
}

// usageCSV has a month's lines by one key, or without one by all four.
func usageCSV(v *visit) error {
	month, err := v.month()
	if err != nil {
		return err
	}
	by := []string{"day", "person", "session", "model"}
	if key := v.usageKey(); key != "" {
		by = []string{key}
	}
	v.takeTime()
	v.console.reports.making.Lock()
	usage, err := v.ops.Usage(v.ctx, ops.UsageQuery{Month: month, By: by})
	v.console.reports.making.Unlock()
	if err != nil {
		return err
	}
	slices.SortStableFunc(usage.Rows, func(a, b ops.UsageLine) int {
		return cmp.Or(cmp.Compare(a.Day, b.Day), cmp.Compare(costOf(b).Amount, costOf(a).Amount), cmp.Compare(b.Input+b.Output, a.Input+a.Output))
	})
	name := "usage-" + month.Format(monthLayout)
	if err := v.audit("", actionExport, name); err != nil {
		return err
	}
	heading := []string{
		"month", "day", "person", "name", "session", "chat", "model", "calls",
		"input_tokens", "cached_tokens", "output_tokens", "cost", "currency", "unpriced_calls",
	}
	return v.sendCSV(name, heading, func(row func(...string)) error {
		lines, err := withTitles(v, usage.Rows, func(line ops.UsageLine) agent.SessionID { return line.Session })
		for _, line := range lines {
			l, cost := line.Row, ""
			if l.Cost != nil {
				cost = l.Cost.String()
			}
			if l.DeletedChats {
				line.Chat.Title = v.t("Deleted chats")
			}
			row(month.Format(monthLayout), l.Day, l.Person, l.Name, string(l.Session), line.Chat.Title, l.Model, fmt.Sprint(l.Calls),
				fmt.Sprint(l.Input), fmt.Sprint(l.Cached), fmt.Sprint(l.Output), cost, usage.Currency, fmt.Sprint(l.Unpriced))
		}
		return err
	})
}
