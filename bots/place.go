package bots

import (
	"cmp"
	"fmt"
)

// place tells the model where it is. It is the same for every speaker, so that the prompt stays cached.
func (t *turnRun) place() string {
	if t.traits.Place != "" {
		return t.traits.Place
	}
	who := "You are on " + cmp.Or(t.traits.Name, string(t.platform.name))
	if botName := t.traits.BotName; botName != "" {
		who += fmt.Sprintf(" as %q", PlainName(botName))
	}
	if t.turn.Chat.Private {
		return who + ", in a private chat."
	}
	group := "a group"
	if title := t.turn.Chat.Title; title != "" {
		group = fmt.Sprintf("the group %q", PlainName(title))
	}
	if _, thread := t.turn.Session.Chat(); thread != "" {
		group = "a topic of " + group
	}
	place := who + ", in " + group + ". " + cmp.Or(t.hearing, "You hear only messages addressed to you.")
	if t.traits.NoMentions {
		return place
	}
	return place + " To notify someone who has written here, write @ and their name or id."
}
