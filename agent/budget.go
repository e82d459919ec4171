package agent

import "context"

// BudgetError says which cap has been reached.
type BudgetError struct {
	Scope BudgetScope
}

// BudgetScope is what a cap counts.
type BudgetScope string

// The scopes of a budget: three of a day's tokens, and three of cost.
const (
	UserBudget    BudgetScope = "user"
	SessionBudget BudgetScope = "session"
	TotalBudget   BudgetScope = "total"

	UserCostBudget    BudgetScope = "user cost"
	DailyCostBudget   BudgetScope = "total cost"
	MonthlyCostBudget BudgetScope = "monthly cost"
)

func (e *BudgetError) Error() string {
	if e.Scope == MonthlyCostBudget {
		return "the " + string(e.Scope) + " budget is spent"
	}
	return "the daily " + string(e.Scope) + " budget is spent"
}

// Costs are what was spent, or caps, where zero is no cap.
type Costs struct {
	// User is one person's today, Day everyone's today, and Month everyone's this month.
	User, Day, Month Money
}

// checkBudgetForCall checks the budget, except before a turn's first call: begin has just done that.
func (r *run) checkBudgetForCall(ctx context.Context) error {
	if r.budgetJustChecked {
		r.budgetJustChecked = false
		return nil
	}
	return r.checkBudget(ctx)
}

func (r *run) checkBudget(ctx context.Context) error { return r.agent.CheckBudget(ctx, r.turn.Journal) }

// Ledger adds up what a speaker, their session and everyone have spent.
type Ledger interface {
	// Spent returns today's tokens.
	Spent(ctx context.Context) (Tokens, error)
	// SpentCost returns what counts against the caps on cost.
	SpentCost(ctx context.Context) (Costs, error)
}

// CheckBudget returns a *BudgetError if any cap has been reached.
func (a *Agent) CheckBudget(ctx context.Context, ledger Ledger) error {
	if err := a.checkCosts(ctx, ledger); err != nil || a.Budget == (Tokens{}) {
		return err
	}
	spent, err := ledger.Spent(ctx)
	switch {
	case err != nil:
		return err
	case reached(spent.Total, a.Budget.Total):
		return &BudgetError{TotalBudget}
	case reached(spent.Session, a.Budget.Session):
		return &BudgetError{SessionBudget}
	case reached(spent.User, a.Budget.User):
		return &BudgetError{UserBudget}
	}
	return nil
}

func (a *Agent) checkCosts(ctx context.Context, ledger Ledger) error {
	if a.CostBudget == (Costs{}) {
		return nil
	}
	spent, err := ledger.SpentCost(ctx)
	switch {
	case err != nil:
		return err
	case reached(spent.Month, a.CostBudget.Month):
		return &BudgetError{MonthlyCostBudget}
	case reached(spent.Day, a.CostBudget.Day):
		return &BudgetError{DailyCostBudget}
	case reached(spent.User, a.CostBudget.User):
		return &BudgetError{UserCostBudget}
	}
	return nil
}

func reached[T ~int64](spent, limit T) bool { return limit > 0 && spent >= limit }

// TextTokens estimates the tokens of a text for which a provider gave no figure.
func TextTokens(text string) int { return (len(text) + bytesPerToken - 1) / bytesPerToken }
