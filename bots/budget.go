package bots

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

// budgetsSpent take the time at which the budget resets.
var budgetsSpent = map[agent.BudgetScope]phrase.Phrase{
	agent.UserBudget:        {En: "You have used up your daily token budget. It resets at %s.", Zh: "你今日的 token 额度已用完，将于 %s 重置。"},
	agent.SessionBudget:     {En: "This chat has used up its daily token budget. It resets at %s.", Zh: "本会话今日的 token 额度已用完，将于 %s 重置。"},
	agent.TotalBudget:       {En: "This bot has used up its daily token budget. It resets at %s.", Zh: "本机器人今日的 token 额度已用完，将于 %s 重置。"},
	agent.UserCostBudget:    {En: "You have used up your daily budget. It resets at %s.", Zh: "你今日的费用额度已用完，将于 %s 重置。"},
	agent.DailyCostBudget:   {En: "This bot has used up its daily budget. It resets at %s.", Zh: "本机器人今日的费用额度已用完，将于 %s 重置。"},
	agent.MonthlyCostBudget: {En: "This bot has used up its monthly budget. It resets at %s.", Zh: "本机器人本月的费用额度已用完，将于 %s 重置。"},
}

// budgetKeys are the config keys that lift the caps.
var budgetKeys = map[agent.BudgetScope]string{
	agent.UserBudget: "budget.user_daily_tokens", agent.SessionBudget: "budget.session_daily_tokens", agent.TotalBudget: "budget.daily_tokens",
	agent.UserCostBudget: "budget.user_daily_cost", agent.DailyCostBudget: "budget.daily_cost", agent.MonthlyCostBudget: "budget.monthly_cost",
}

var (
	budgetKey     = phrase.Phrase{En: "The operator can raise %s.", Zh: "运维人员可调高 %s。"}
	budgetReached = phrase.Phrase{
		En: "%s has reached %s (%s), and is refused until %s. Raise that key to lift the cap; 0 is no cap.",
		Zh: "%s 已达到 %s 的上限（%s），在 %s 之前将被拒绝。调高该配置项即可解除；0 表示不设上限。",
	}
	budgetNearlySpent = phrase.Phrase{En: "%s has reached 80%% of %s: %s.", Zh: "%s 的费用已达上限的 80%%（%s）：%s。"}
	someoneOn         = phrase.Phrase{En: "Someone on %s", Zh: "%s 上的一位用户"}
	thisBot           = phrase.Phrase{En: "This bot", Zh: "本机器人"}

	statusCost      = phrase.Phrase{En: "\n- Your cost today: %s\n- This chat's cost today: %s", Zh: "\n- 你今日的费用：%s\n- 本会话今日的费用：%s"}
	statusTotalCost = phrase.Phrase{En: "\n- Everyone's cost today: %s\n- Everyone's cost this month: %s", Zh: "\n- 今日总费用：%s\n- 本月总费用：%s"}
	costUnknown     = phrase.Phrase{En: "unknown", Zh: "未知"}
	costAtLeast     = phrase.Phrase{En: "at least %s", Zh: "至少 %s"}
)

// budgetReset returns the midnight at which a budget starts again.
func budgetReset(scope agent.BudgetScope, zone *time.Location) string {
	year, month, day := time.Now().In(zone).Date()
	if day++; scope == agent.MonthlyCostBudget {
		month, day = month+1, 1
	}
	return time.Date(year, month, day, 0, 0, 0, 0, zone).Format("2006-01-02 15:04 MST")
}

func ofBudget(spent, limit int64) string {
	if limit == 0 {
		return fmt.Sprint(spent)
	}
	return fmt.Sprintf("%d / %d", spent, limit)
}

// ofCostBudget words a cost, with its cap if there is one.
func ofCostBudget(language string, cost store.Cost, limit agent.Money, currency string) string {
	spent := cost.Amount.Rounded()
	switch {
	case cost.Unknown() && limit == 0:
		return costUnknown.In(language)
	case cost.Unknown():
		spent = costUnknown.In(language)
	case cost.Partial():
		spent = costAtLeast.In(language, spent)
	}
	if limit > 0 {
		spent += " / " + limit.Rounded()
	}
	return spent + " " + phrase.Literal(currency)
}

// costStatus returns the lines of /status that are about money.
func costStatus(ctx context.Context, in Received) (string, error) {
	costs, err := in.platform.store.Costs(ctx, in.Session, in.From)
	language, limits := in.From.Language, in.settings.Agent.CostBudget
	show := func(cost store.Cost, limit agent.Money) string {
		return ofCostBudget(language, cost, limit, in.settings.Agent.Currency)
	}
	text := statusCost.In(language, show(costs.User, limits.User), show(costs.Session, 0))
	if in.From.Admin {
		text += statusTotalCost.In(language, show(costs.Day, limits.Day), show(costs.Month, limits.Month))
	}
	return text, err
}

// warnOfBudgets tells the admins, once, of each cap on cost that is four fifths spent.
// If this fails, the next turn tells them.
func (t *turnRun) warnOfBudgets(ctx context.Context) {
	limits := t.settings.Agent.CostBudget
	if limits == (agent.Costs{}) {
		return
	}
	costs, err := t.store.Costs(ctx, t.turn.Session, t.turn.Speaker)
	for _, budget := range []struct {
		scope agent.BudgetScope
		cost  store.Cost
		limit agent.Money
	}{
		{agent.UserCostBudget, costs.User, limits.User},
		{agent.DailyCostBudget, costs.Day, limits.Day},
		{agent.MonthlyCostBudget, costs.Month, limits.Month},
	} {
		if err != nil || budget.limit == 0 || budget.cost.Amount < budget.limit-budget.limit/5 {
			continue
		}
		language, key := t.speaker.Language, budgetKeys[budget.scope]
		toAdmins := t.toAdminsAbout(budget.scope, func(spender string) string {
			return budgetNearlySpent.In(language, spender, phrase.Code(key), ofCostBudget(language, budget.cost, budget.limit, t.settings.Agent.Currency))
		})
		notice := store.BudgetNotice{Scope: budget.scope, Subject: "nearly " + budget.limit.String()}
		var first bool
		if first, err = t.turn.TellOnce(ctx, notice, toAdmins...); first {
			slog.Warn("a budget is 80% spent", "budget", key, "spent", budget.cost.Amount, "cap", budget.limit, "session", t.turn.Session)
		}
	}
	if err != nil {
		slog.Warn("cannot tell the admins of a nearly spent budget", "session", t.turn.Session, "error", err)
	}
}

func isPersonal(scope agent.BudgetScope) bool {
	return scope == agent.UserBudget || scope == agent.UserCostBudget
}

// budgetCap returns the amount at which a cap is set.
func (t *turnRun) budgetCap(scope agent.BudgetScope) string {
	tokens, costs, currency := t.settings.Agent.Budget, t.settings.Agent.CostBudget, " "+phrase.Literal(t.settings.Agent.Currency)
	return map[agent.BudgetScope]string{
		agent.UserBudget: fmt.Sprint(tokens.User), agent.SessionBudget: fmt.Sprint(tokens.Session), agent.TotalBudget: fmt.Sprint(tokens.Total),
		agent.UserCostBudget: costs.User.Rounded() + currency, agent.DailyCostBudget: costs.Day.Rounded() + currency, agent.MonthlyCostBudget: costs.Month.Rounded() + currency,
	}[scope]
}

// overBudget ends a turn that has reached a cap. paragraphs go before the notice. A person who writes is told each time. The admins
// are told once, and so is a chat whose unattended turns are skipped.
func (t *turnRun) overBudget(ctx context.Context, reached *agent.BudgetError, paragraphs []string) (store.Ending, error) {
	ending := store.Ending{Outcome: store.OverBudget, Cause: reached.Error(), Withhold: t.origin.Skipped != nil && !t.madeCalls.Load()}
	scope, language := reached.Scope, t.speaker.Language
	key, limit, reset := phrase.Code(budgetKeys[scope]), t.budgetCap(scope), budgetReset(scope, t.options.Zone)

	toAdmins := t.toAdminsAbout(scope, func(spender string) string { return budgetReached.In(language, spender, key, limit, reset) })
	toAdmins = slices.DeleteFunc(toAdmins, func(notice store.Outgoing) bool { return notice.Session == t.turn.Session })
	if first, err := t.turn.TellOnce(ctx, store.BudgetNotice{Scope: scope, Subject: "reached " + limit}, toAdmins...); err != nil {
		return ending, err
	} else if first {
		slog.Warn("a budget is spent", "budget", budgetKeys[scope], "cap", limit, "session", t.turn.Session)
	}

	spent, lift := budgetsSpent[scope].In(language, reset), " "+budgetKey.In(language, key)
	if t.origin.Skipped == nil {
		paragraphs = append(paragraphs, spent+lift)
	} else {
		source, skipped := t.origin.Name, t.origin.Skipped(spent, reset, isPersonal(scope))
		if t.origin.Outsider { // each has a budget of its own
			source = t.speaker.ID
		}
		notice := store.BudgetNotice{Scope: scope, Subject: fmt.Sprint("skipped ", limit, " ", source, " ", t.turn.Session)}
		if _, err := t.turn.TellOnce(ctx, notice, t.outgoing(KindFailure, skipped+lift)); err != nil {
			return ending, err
		}
	}
	if t.origin.OnlyOnce {
		paragraphs = append(paragraphs, t.origin.Unfinished)
	}
	if len(paragraphs) > 0 {
		ending.Replies = []store.Outgoing{t.reply(KindFailure, paragraphs)}
	}
	return ending, nil
}

// toAdminsAbout makes a notice about a cap for each admin. word gets the name of whoever reached the cap. A person is named only to
// the admins of their own platform, and is recorded as the notice's speaker, so that erasing them erases it.
func (t *turnRun) toAdminsAbout(scope agent.BudgetScope, word func(spender string) string) []store.Outgoing {
	spender, isPerson := thisBot.In(t.speaker.Language), false
	switch {
	case scope == agent.SessionBudget:
		spender, isPerson = phrase.Code(string(t.turn.Session)), t.turn.Chat.Private
	case isPersonal(scope) && t.origin.Outsider:
		spender = phrase.Code(t.speaker.Name)
	case isPersonal(scope):
		spender, isPerson = phrase.Code(Label(t.speaker)), true
	}
	notices := t.settings.toAllAdmins(word(spender))
	for i := 0; isPerson && i < len(notices); i++ {
		if platform := t.turn.Session.Platform(); notices[i].Session.Platform() == platform {
			notices[i].Origin.Speaker = t.speaker.ID
		} else {
			notices[i].Markdown = word(someoneOn.In(t.speaker.Language, phrase.Code(string(platform))))
		}
	}
	return notices
}

// toAllAdmins addresses a notice to the private chat of each admin, on every platform.
func (s *Settings) toAllAdmins(markdown string) (messages []store.Outgoing) {
	for name, roster := range s.Rosters {
		for _, admin := range roster.Admins {
			message := toPrivateChat(name, admin, "")
			message.Markdown = markdown
			messages = append(messages, message)
		}
	}
	return messages
}
