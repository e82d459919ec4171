package console

import (
	"fmt"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// budgetLine is one of the config's caps. Spent and Share are empty for one that each person or chat has to themselves.
type budgetLine struct {
	Name, Cap, Spent string
	// Share is in percent, and at most 100.
	Share   string
	Reached bool
}

// budgets takes the days of at least the present month.
func (v *visit) budgets(days []daySpending) (lines []budgetLine) {
	var today daySpending
	var month store.Cost
	now, budget := v.console.today(), v.ops.Config.Budget
	for _, day := range days {
		if strings.HasPrefix(day.Day, now.Format(monthLayout)) {
			month = addCosts(month, day.Cost)
		}
		if day.Day == now.Format(time.DateOnly) {
			today = day
		}
	}
	const each = -1
	add := func(name string, limit, spent int64, word func(int64) string) {
		line := budgetLine{Name: name, Cap: word(limit)}
		if limit == 0 {
			return
		}
		if spent != each {
			line.Spent, line.Share, line.Reached = word(spent), fmt.Sprintf("%.1f%%", min(100, 100*float64(spent)/float64(limit))), spent >= limit
		}
		lines = append(lines, line)
	}
	tokens := func(n int64) string { return v.t("%s tokens", count(n)) }
	amount := func(n int64) string { return money(agent.Money(n)) + " " + budget.Currency }
	add(v.t("This month"), int64(agent.MoneyOf(budget.MonthlyCost)), int64(month.Amount), amount)
	add(v.t("Today"), int64(agent.MoneyOf(budget.DailyCost)), int64(today.Cost.Amount), amount)
	add(v.t("Today"), budget.DailyTokens, today.Tokens, tokens)
	add(v.t("Each person, a day"), int64(agent.MoneyOf(budget.UserDailyCost)), each, amount)
	add(v.t("Each person, a day"), budget.UserDailyTokens, each, tokens)
	add(v.t("Each chat, a day"), budget.SessionDailyTokens, each, tokens)
	return lines
}
