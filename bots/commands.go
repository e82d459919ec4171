package bots

import (
	"context"
	"errors"
	"strings"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

// builtInCommands are those that every bot has.
func builtInCommands() []Command {
	return []Command{
		{Name: "start", Help: helpStart, Run: helpCommand},
		{Name: "help", Help: helpHelp, Run: helpCommand},
		{Name: "new", Help: helpNew, Run: newCommand},
		{Name: "forget", Help: helpForget, Run: forgetCommand},
		{Name: "stop", Help: helpStop, Run: stopCommand},
		{Name: "skills", Help: helpSkills, Usage: skillsUsage, Run: skillsCommand},
		{Name: "model", Help: helpModel, Usage: modelUsage, Run: modelCommand},
		{Name: "status", Help: helpStatus, Run: statusCommand},
		{Name: "id", Help: helpID, Run: idCommand},
		{Name: "approve", Help: helpApprove, Run: decideCommand(agent.Approved)},
		{Name: "deny", Help: helpDeny, Run: decideCommand(agent.Denied)},
		{Name: "allowed", Help: helpAllowed, Usage: allowedUsage, Run: allowedCommand},
		{Name: "pair", Help: helpPair, Run: pairCommand},
	}
}

func helpCommand(_ context.Context, in Received, _ []string) (store.Outgoing, error) {
	lines := []string{introduction.In(in.From.Language), ""}
	for _, entry := range in.platform.options.Commands.Menu(in.From.Language)[1:] {
		lines = append(lines, "- /"+entry.Name+": "+entry.Description)
	}
	return in.Reply(strings.Join(lines, "\n")), nil
}

func idCommand(_ context.Context, in Received, _ []string) (store.Outgoing, error) {
	return in.Say(yourIDs, phrase.Code(in.From.ID), phrase.Code(in.At.Chat), phrase.Code(string(in.Session))), nil
}

func newCommand(ctx context.Context, in Received, _ []string) (store.Outgoing, error) {
	if !in.At.Private && !in.From.Admin {
		return in.Say(AdminsOnly), nil
	}
	// First, so that a guard's refusal leaves everything as it was.
	if err := in.platform.options.Skills.Deactivate(ctx, in.Caller(), skills.All); err != nil {
		return in.refusal(err)
	}
	wasOpen, err := in.platform.reset(ctx, in)
	if err == nil {
		err = in.platform.store.Audit(ctx, in.Caller(), agent.ActionReset, "/new", agent.Wording{})
	}
	if !wasOpen || err != nil {
		return in.Say(startedAfresh), err
	}
	// The turn may have activated another skill before it stopped.
	if err := in.platform.options.Skills.Deactivate(ctx, in.Caller(), skills.All); err != nil {
		return in.refusal(err)
	}
	return in.Say(startedAfresh), nil
}

func statusCommand(ctx context.Context, in Received, _ []string) (store.Outgoing, error) {
	all, skillsErr := in.platform.options.Skills.Skills(ctx, in.Caller())
	turn, turnErr := in.platform.store.OpenTurn(ctx, in.Session)
	waiting, waitingErr := in.platform.store.Waiting(ctx, in.Session)
	own, ownErr := in.platform.profiles.sessionSettings(ctx, in.settings, in.Session)
	spent, spentErr := in.platform.store.SpentToday(ctx, in.Session, in.From)

	language, budget := in.From.Language, in.settings.Agent.Budget
	var active []string
	for _, skill := range all {
		if skill.State != skills.Off {
			active = append(active, phrase.Code(skill.ID))
		}
	}
	if len(active) == 0 {
		active = []string{none.In(language)}
	}
	state := stateIdle
	if turn != nil && turn.WaitUntil.IsZero() {
		state = stateWorking
	} else if turn != nil {
		state = stateAwaiting
	}
	text := status.In(language, phrase.Code(own.ModelName), strings.Join(active, ", "), state.In(language), len(waiting),
		ofBudget(spent.User, budget.User), ofBudget(spent.Session, budget.Session))
	if in.From.Admin {
		text += statusTotal.In(language, ofBudget(spent.Total, budget.Total))
	}
	costs, costsErr := costStatus(ctx, in)
	return in.Reply(text + costs), errors.Join(skillsErr, turnErr, waitingErr, ownErr, spentErr, costsErr)
}
