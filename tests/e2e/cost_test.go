package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/ops"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
)

func TestMoneyIsCountedWarnedOfAndCappedAndANewPriceLeavesThePastAlone(t *testing.T) {
	t.Parallel()
	// A zone in which it is about noon, so that no day ends during the test.
	hours := 12 - time.Now().UTC().Hour()
	now := time.Now().In(time.FixedZone("", hours*3600))
	sections := fmt.Sprintf("timezone: Etc/GMT%+d\nbudget: {currency: EUR, user_daily_cost: 2, monthly_cost: 4}", -hours)
	// A call costs 0.5 + 0.1 + 0.3.
	answer := fakemodel.Script(fakemodel.Reply{Text: "answered", Usage: fakemodel.Usage{Input: 1000, Cached: 500, Output: 100}})
	b := bottest.NewBot(t, bottest.TelegramPolling, answer,
		bottest.Extra{LLM: "api: responses\nprice: {input: 1000, cached_input: 200, output: 3000}", Sections: sections}).Up()
	admin := b.PrivateChat(b.Admin)

	for range 3 {
		b.Ask(b.Private(b.Member, "hello"), "answered")
	}
	assert.Contains(t, b.Expect(admin, "80% of budget.user_daily_cost: 1.80 / 2.00 EUR").Text, b.Member)
	b.Ask(b.Private(b.Member, "more"), "You have used up your daily budget")

	b.Process.Stop()
	b.Configure(bottest.Extra{LLM: "price: {input: 1000, output: 3000}", Sections: sections})
	b.Up()
	b.Ask(b.InGroup(b.User(3), "hello"), "answered")
	b.Expect(admin, "80% of budget.monthly_cost: 4.00 / 4.00 EUR")
	nextMonth := time.Date(now.Year(), now.Month()+1, 1, 0, 0, 0, 0, time.UTC)
	b.Ask(b.InGroup(b.Admin, "hello"), "its monthly budget. It resets at "+nextMonth.Format(time.DateOnly))
	status := b.Ask(b.Private(b.Admin, "/status"), "Everyone's cost this month: 4.00 / 4.00 EUR").Text
	assert.Contains(t, status, "Your cost today: 0.00 / 2.00 EUR")
	assert.Equal(t, 2, strings.Count(strings.Join(b.Texts(admin), "\n"), "80%"))
	assert.Contains(t, observeGet(t, b.Process.URL("http.listen")+"/metrics"), `skillgate_cost_total{model="test-model"} 1.3`)

	month := now.Format("2006-01")
	report := operatorJSON[ops.UsageReport](t, b.Home, "usage", "--month", month, "--by", "person", "--json")
	require.Len(t, report.Rows, 2)
	assert.Equal(t, []agent.Money{agent.MoneyOf(2.7), agent.MoneyOf(4)}, []agent.Money{*report.Rows[0].Cost, *report.Total.Cost})
	assert.Regexp(t, `tg:`+b.Member+` +User \d+ .* 50% +2\.70\n`, b.MustRun("usage", "--month", month))
	assert.Empty(t, operatorJSON[ops.UsageReport](t, b.Home, "usage", "--month", nextMonth.Format("2006-01"), "--json").Rows)
	assert.Contains(t, operatorRefused(t, b.Home, "usage", "--month", "2030-13"), "such as 2030-01")
}
