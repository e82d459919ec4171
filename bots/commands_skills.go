package bots

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"

	"skillgate/agent/skills"
	"skillgate/internal/store"
	"skillgate/internal/text/phrase"
	"skillgate/internal/text/plaintext"
)

const (
	maxSkillButtons = 40
	maxButtonID     = 48
	summaryRunes    = 100
	// activationTimeout keeps a slow MCP server from holding up the platform's acknowledgement.
	activationTimeout = 2 * time.Second
)

// skillsCommand is "/skills", or "/skills on|off ID", which is what its buttons say.
func skillsCommand(ctx context.Context, in Received, args []string) (store.Outgoing, error) {
	all, err := in.platform.options.Skills.Skills(ctx, in.Caller())
	if err != nil || len(args) == 0 {
		return skillList(in, all), err
	}
	id := strings.Join(args[1:], " ")
	if i := slices.IndexFunc(all, func(s skills.Status) bool { return buttonID(s.ID) == id }); i >= 0 {
		id = all[i].ID
	}
	switch verb := strings.ToLower(args[0]); {
	case verb == "on" && id != "":
		soon, cancel := context.WithTimeout(ctx, activationTimeout)
		defer cancel()
		if err = in.platform.options.Skills.Activate(soon, in.Caller(), id); err != nil && soon.Err() != nil {
			return in.Say(skillSlow), ctx.Err()
		}
	case verb == "off" && id != "":
		err = in.platform.options.Skills.Deactivate(ctx, in.Caller(), id)
	default:
		return in.Say(skillsUsage), nil
	}
	if err != nil {
		return in.refusal(err)
	}
	return skillsCommand(ctx, in, nil)
}

func skillList(in Received, all []skills.Status) store.Outgoing {
	reply := in.Say(skillsHeading)
	reply.Replaces = string(in.Pressed)
	for _, skill := range all {
		mark, verb := "⬜", "on"
		switch skill.State {
		case skills.On:
			mark, verb = "✅", "off"
		case skills.Always:
			mark, verb = "📌", ""
		}
		reply.Markdown += fmt.Sprintf("\n- %s %s %s", mark, phrase.Code(skill.ID), phrase.Literal(plaintext.Excerpt(skill.SummaryIn(in.From.Language), summaryRunes)))
		if verb != "" && len(reply.Buttons) < maxSkillButtons {
			reply.Buttons = append(reply.Buttons, store.Button{Label: mark + " " + skill.ID, Command: "/skills " + verb + " " + buttonID(skill.ID)})
		}
	}
	return reply
}

// buttonID stands for a skill in a button, whose command has room for 64 bytes and is split into words.
func buttonID(id string) string {
	if len(id) <= maxButtonID && !strings.ContainsFunc(id, unicode.IsSpace) {
		return id
	}
	return fmt.Sprintf("#%.8x", sha256.Sum256([]byte(id)))
}

// refusal words a skill change that was turned down. Any other error is passed on.
func (in Received) refusal(err error) (store.Outgoing, error) {
	if guard, ok := errors.AsType[*skills.GuardError](err); ok {
		return in.Say(skillGuarded, phrase.Code(guard.SkillID), phrase.Literal(guard.Reason)), nil
	}
	if refusal, ok := errors.AsType[skills.Refusal](err); ok {
		return in.Say(skillRefused, phrase.Literal(refusal.Wording().In(in.From.Language))), nil
	}
	return store.Outgoing{}, err
}
