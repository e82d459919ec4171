package bots

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"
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

// The most that a group's title may have and still be only a name.
const maxNameWords, maxNameBytes = 3, 24

// hasOutsideTitle reports whether place quotes a title that could say something. Any member may have written it.
// A few plain words, such as "R&D team", name no address and leave no room for an order.
func (t *turnRun) hasOutsideTitle() bool {
	title := t.turn.Chat.Title
	if t.traits.Place != "" || t.turn.Chat.Private {
		return false
	}
	words := strings.FieldsFunc(title, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
	return len(title) > maxNameBytes || len(words) > maxNameWords || strings.ContainsAny(title, "./:@")
}
