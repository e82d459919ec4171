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
	builtIn := func(name string, help phrase.Phrase, run func(*platform, context.Context, Received, []string) (Reply, error)) Command {
		return Command{Name: name, Help: help, Run: func(ctx context.Context, in Received, args []string) (Reply, error) {
			return run(in.platform, ctx, in, args)
		}}
	}
	return []Command{
		builtIn("start", helpStart, (*platform).helpCommand),
		builtIn("help", helpHelp, (*platform).helpCommand),
		builtIn("new", helpNew, (*platform).newCommand),
		builtIn("forget", helpForget, (*platform).forgetCommand),
		builtIn("stop", helpStop, (*platform).stopCommand),
		builtIn("skills", helpSkills, (*platform).skillsCommand),
		builtIn("model", helpModel, (*platform).modelCommand),
		builtIn("status", helpStatus, (*platform).statusCommand),
		builtIn("id", helpID, (*platform).idCommand),
		builtIn("approve", helpApprove, decideCommand(agent.Approved)),
		builtIn("deny", helpDeny, decideCommand(agent.Denied)),
		builtIn("allowed", helpAllowed, (*platform).allowedCommand),
		builtIn("pair", helpPair, (*platform).pairCommand),
	}
}

func (p *platform) helpCommand(_ context.Context, in Received, _ []string) (store.Outgoing, error) {
	lines := []string{introduction.In(in.From.Language), ""}
	for _, entry := range p.options.Commands.Menu(in.From.Language)[1:] {
		lines = append(lines, "- /"+entry.Name+": "+entry.Description)
	}
	return in.Reply(strings.Join(lines, "\n")), nil
}

func (p *platform) idCommand(_ context.Context, in Received, _ []string) (store.Outgoing, error) {
	return in.Say(yourIDs, phrase.Code(in.From.ID), phrase.Code(in.At.Chat), phrase.Code(string(in.Session))), nil
}

func (p *platform) newCommand(ctx context.Context, in Received, _ []string) (store.Outgoing, error) {
	if !in.At.Private && !in.From.Admin {
		return in.Say(AdminsOnly), nil
	}
	// First, so that a guard's refusal leaves everything as it was.
	if err := p.options.Skills.Deactivate(ctx, in.Caller(), skills.All); err != nil {
		return in.refusal(err)
	}
	wasOpen, err := p.reset(ctx, in)
	if err == nil {
		err = p.store.Audit(ctx, in.Caller(), agent.ActionReset, "/new", agent.Wording{})
	}
	if !wasOpen || err != nil {
		return in.Say(startedAfresh), err
	}
	// The turn may have activated another skill before it stopped.
	if err := p.options.Skills.Deactivate(ctx, in.Caller(), skills.All); err != nil {
		return in.refusal(err)
	}
	return in.Say(startedAfresh), nil
}

func (p *platform) statusCommand(ctx context.Context, in Received, _ []string) (store.Outgoing, error) {
	all, skillsErr := p.options.Skills.Skills(ctx, in.Caller())
	turn, turnErr := p.store.OpenTurn(ctx, in.Session)
	waiting, waitingErr := p.store.Waiting(ctx, in.Session)
	own, ownErr := p.sessionSettings(ctx, in.settings, in.Session)
	spent, spentErr := p.store.SpentToday(ctx, in.Session, in.From)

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
	costs, costsErr := p.costStatus(ctx, in)
	return in.Reply(text + costs), errors.Join(skillsErr, turnErr, waitingErr, ownErr, spentErr, costsErr)
}
