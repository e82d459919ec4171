package bots

import (
	"cmp"
	"fmt"

	"skillgate/agent"
)

// Introducer is an adapter that can tell the model who and where it is.
type Introducer interface {
	// Introduce makes no request. botName is empty until the platform has told it.
	Introduce() (platformName, botName string)
}

// place tells the model where it is. It is the same for every speaker, so that the prompt stays cached.
func (t *turnRun) place() string {
	if t.platform.name == agent.Terminal {
		return "You are in the operator's terminal."
	}
	platformName, botName := string(t.platform.name), ""
	if introducer, ok := t.platform.adapter.(Introducer); ok {
		platformName, botName = introducer.Introduce()
	}
	who := "You are on " + platformName
	if botName != "" {
		who += fmt.Sprintf(" as %q", plainName(botName))
	}
	if t.turn.Chat.Private {
		return who + ", in a private chat."
	}
	group := "a group"
	if title := t.turn.Chat.Title; title != "" {
		group = fmt.Sprintf("the group %q", plainName(title))
	}
	if _, thread := t.turn.Session.Chat(); thread != "" {
		group = "a topic of " + group
	}
	hearing := cmp.Or(t.hearing, "You hear only messages addressed to you.")
	return who + ", in " + group + ". " + hearing + " To notify someone who has written here, write @ and their name or id."
}
