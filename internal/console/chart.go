package console

import (
	"fmt"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
)

// chart is a bar for each of some days.
type chart struct {
	Title, Total, Highest string
	// Tone is a CSS class.
	Tone        string
	First, Last string
	Bars        []bar
	// Link leads to what Total counts.
	Link string
}

// bar has its place in percent of the chart, so that the chart can have any size.
type bar struct {
	X, Y, Width, Height string
	Day, Value          string
	Empty               bool
	Link                string
}

// linkDays has the total and each bar lead to the page about their days.
func (c *chart) linkDays(address func(from, to string) string) {
	c.Link = address(c.Bars[0].Day, c.Bars[len(c.Bars)-1].Day)
	for i, bar := range c.Bars {
		c.Bars[i].Link = address(bar.Day, bar.Day)
	}
}

// days returns the dates from one to another, both included.
func days(first, last time.Time) (all []string) {
	for day := first; !day.After(last); day = day.AddDate(0, 0, 1) {
		all = append(all, day.Format(time.DateOnly))
	}
	return all
}

func newChart(title, tone string, days []string, value func(day string) int64, word func(int64) string) chart {
	const shortest = 1.5 // percent, so that a day with nothing still has its place
	var total, highest int64
	for _, day := range days {
		total, highest = total+value(day), max(highest, value(day))
	}
	c := chart{Title: title, Tone: tone, Total: word(total), Highest: word(highest), First: days[0][5:], Last: days[len(days)-1][5:]}
	percent := func(share float64) string { return fmt.Sprintf("%.2f%%", share) }
	slot := 100 / float64(len(days))
	for i, day := range days {
		height := max(shortest, 100*float64(value(day))/float64(max(highest, 1)))
		c.Bars = append(c.Bars, bar{
			X: percent(slot * (float64(i) + 0.12)), Width: percent(slot * 0.76), Y: percent(100 - height), Height: percent(height),
			Day: day, Value: word(value(day)), Empty: value(day) == 0,
		})
	}
	return c
}

func wordCount(n int64) string { return count(n) }

// spendingChart shows the cost, or the tokens where no call had a price.
func (v *visit) spendingChart(days []string, spending []daySpending) chart {
	byDay := map[string]daySpending{}
	for _, day := range spending {
		byDay[day.Day] = day
	}
	var total store.Cost
	for _, day := range days {
		total = addCosts(total, byDay[day].Cost)
	}
	if total.Unknown() {
		return newChart(v.t("Tokens"), "spending", days, func(day string) int64 { return byDay[day].Tokens }, wordCount)
	}
	c := newChart(v.t("Cost"), "spending", days, func(day string) int64 { return int64(byDay[day].Cost.Amount) },
		func(amount int64) string { return money(agent.Money(amount)) })
	c.Total = v.console.cost(v.lang, total)
	return c
}

func addCosts(a, b store.Cost) store.Cost {
	return store.Cost{Amount: a.Amount + b.Amount, Calls: a.Calls + b.Calls, Priced: a.Priced + b.Priced}
}

// today is the start of the present day in the bot's zone.
func (c *Console) today() time.Time {
	year, month, day := time.Now().In(c.zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, c.zone)
}
