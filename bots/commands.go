package bots

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
)

// maxUnsentReplies is how many messages may wait in a chat's outbox before its commands go unanswered.
const maxUnsentReplies = 100

// command is answered at once, without the model and ahead of the session's queue.
// Its effect comes before its record, so a crash between them repeats it: each is safe to repeat.
type command struct {
	name string
	help phrase.Phrase
	run  func(p *platform, ctx context.Context, in received, args []string) (store.Outgoing, error)
}

func commands() []command {
	return []command{
		{"start", helpStart, (*platform).helpCommand},
		{"help", helpHelp, (*platform).helpCommand},
		{"new", helpNew, (*platform).newCommand},
		{"forget", helpForget, (*platform).forgetCommand},
		{"stop", helpStop, (*platform).stopCommand},
		{"undo", helpUndo, (*platform).undoCommand},
		{"skills", helpSkills, (*platform).skillsCommand},
		{"schedules", helpSchedules, (*platform).schedulesCommand},
		{"listen", helpListen, (*platform).listenCommand},
		{"notes", helpNotes, (*platform).notesCommand},
		{"model", helpModel, (*platform).modelCommand},
		{"status", helpStatus, (*platform).statusCommand},
		{"id", helpID, (*platform).idCommand},
		{"connect", helpConnect, (*platform).connectCommand},
		{"disconnect", helpDisconnect, (*platform).disconnectCommand},
		{"approve", helpApprove, decideCommand(agent.Approved)},
		{"deny", helpDeny, decideCommand(agent.Denied)},
		{"allowed", helpAllowed, (*platform).allowedCommand},
		{"pair", helpPair, (*platform).pairCommand},
		{consoleCommandName, phrase.Phrase{}, (*platform).consoleCommand},
	}
}

// Menu lists the chat commands in "en" or "zh".
func Menu(language string) []MenuEntry {
	var menu []MenuEntry
	for _, c := range commands() {
		if c.name != consoleCommandName { // it is for operators, who have the manual
			menu = append(menu, MenuEntry{Name: c.name, Description: c.help.In(language)})
		}
	}
	return menu
}

// IsCommand reports whether text starts with one of the chat commands. In a
// group, any other slash word is meant for another bot.
func IsCommand(text string) bool {
	c, _ := findCommand(Inbound{Text: text, Addressed: true})
	return c != nil
}

// findCommand returns nil for an ordinary message, which may well start with a slash.
func findCommand(in Inbound) (*command, []string) {
	text := strings.TrimSpace(in.Text)
	if !in.Addressed || !strings.HasPrefix(text, "/") {
		return nil, nil
	}
	words, all := strings.Fields(text), commands()
	i := slices.IndexFunc(all, func(c command) bool { return strings.EqualFold(c.name, words[0][1:]) })
	if i < 0 {
		return nil, nil
	}
	return &all[i], words[1:]
}

// runCommand carries out a command and queues its reply, which it returns. It does nothing for a redelivery.
func (p *platform) runCommand(ctx context.Context, in received, c *command, args []string) (store.Outgoing, error) {
	if seen, err := p.store.Seen(ctx, in.key()); seen || err != nil {
		return store.Outgoing{}, err
	}
	reply, err := c.run(p, ctx, in, args)
	if err != nil {
		return reply, fmt.Errorf("/%s: %w", c.name, err)
	}
	return reply, p.store.Handled(ctx, in.key(), reply, maxUnsentReplies)
}

func (p *platform) helpCommand(_ context.Context, in received, _ []string) (store.Outgoing, error) {
	lines := []string{introduction.In(in.From.Language), ""}
	for _, entry := range Menu(in.From.Language)[1:] {
		lines = append(lines, "- /"+entry.Name+": "+entry.Description)
	}
	return in.reply(strings.Join(lines, "\n")), nil
}

func (p *platform) idCommand(_ context.Context, in received, _ []string) (store.Outgoing, error) {
	return in.say(yourIDs, phrase.Code(in.From.ID), phrase.Code(in.At.Chat), phrase.Code(string(in.session))), nil
}

func (p *platform) newCommand(ctx context.Context, in received, _ []string) (store.Outgoing, error) {
	if !in.At.Private && !in.From.Admin {
		return in.say(adminsOnly), nil
	}
	// First, so that a guard's refusal leaves everything as it was.
	if err := p.options.Skills.Deactivate(ctx, in.caller(), skills.All); err != nil {
		return in.refusal(err)
	}
	if wasOpen, err := p.reset(ctx, in); !wasOpen {
		return in.say(startedAfresh), err
	}
	// The turn may have activated another skill before it stopped.
	if err := p.options.Skills.Deactivate(ctx, in.caller(), skills.All); err != nil {
		return in.refusal(err)
	}
	return in.say(startedAfresh), nil
}

func (p *platform) statusCommand(ctx context.Context, in received, _ []string) (store.Outgoing, error) {
	all, skillsErr := p.options.Skills.Skills(ctx, in.caller())
	turn, turnErr := p.store.OpenTurn(ctx, in.session)
	waiting, waitingErr := p.store.Waiting(ctx, in.session)
	own, ownErr := p.sessionSettings(ctx, in.settings, in.session)
	spent, spentErr := p.store.SpentToday(ctx, in.session, in.From)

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
	return in.reply(text + costs), errors.Join(skillsErr, turnErr, waitingErr, ownErr, spentErr, costsErr)
}
