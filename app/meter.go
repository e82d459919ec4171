package app

import (
	"context"
	"sync/atomic"

	"skillgate/agent"
	"skillgate/config"
	"skillgate/internal/ops/metrics"
	"skillgate/internal/store"
)

// meter is the features' feature.Meter.
type meter struct {
	store *store.Store
	// budgets follows reloads. counters is nil unless this process serves chats.
	budgets  atomic.Pointer[agent.Agent]
	counters atomic.Pointer[metrics.Metrics]
}

// budgetsOf returns an agent that has only the config's caps and currency.
func budgetsOf(c *config.Config) *agent.Agent {
	b := c.Budget
	return &agent.Agent{
		Budget:     agent.Tokens{User: b.UserDailyTokens, Session: b.SessionDailyTokens, Total: b.DailyTokens},
		CostBudget: agent.Costs{User: agent.MoneyOf(b.UserDailyCost), Day: agent.MoneyOf(b.DailyCost), Month: agent.MoneyOf(b.MonthlyCost)},
		Currency:   b.Currency,
	}
}

func (m *meter) Check(ctx context.Context, caller agent.Caller) error {
	budgets := *m.budgets.Load()
	if caller.Session == "" {
		budgets.Budget, budgets.CostBudget.User = agent.Tokens{Total: budgets.Budget.Total}, 0
	}
	return budgets.CheckBudget(ctx, m.store.LedgerOf(caller))
}

func (m *meter) Spend(ctx context.Context, caller agent.Caller, reply agent.Reply) error {
	usage := m.budgets.Load().Priced(reply)
	if counters := m.counters.Load(); counters != nil {
		counters.Observe(agent.Event{Kind: agent.TokensSpent, Usage: usage})
	}
	return m.store.Spend(context.WithoutCancel(ctx), caller, usage)
}
