package terminal

import (
	"slices"
	"strings"

	"skillgate/bots"
)

// choices are a card's buttons: Allow, any wider ways to allow, and Deny.
type choices []bots.Button

func (c choices) allow() string { return c[0].Command }
func (c choices) deny() string  { return c[len(c)-1].Command }

// offersMore reports whether the card can be allowed for the job, or always.
func (c choices) offersMore() bool { return len(c) > 2 }

// typed returns the button's command that a line in lower case spells, with or without the card's number.
func (c choices) typed(line string) (command string, ok bool) {
	words := strings.Fields(line)
	for _, button := range c {
		full := strings.Fields(button.Command)
		if slices.Equal(words, full) || slices.Equal(words, slices.Delete(slices.Clone(full), 1, 2)) {
			return button.Command, true
		}
	}
	return "", false
}
