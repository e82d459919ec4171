package crashtest

import (
	"strings"
	"testing"
)

func TestASendThatKillsTheProcessIsGivenUpAndItsChatIsTold(t *testing.T) {
	eachStore(t, func(t *testing.T, postgres string) {
		w := newWorld(t, setup{chats: 1, maxSessions: 128, postgres: postgres})
		victim := w.chats[0]
		poison := victim.say(short)
		held := w.trap(func(e event) bool { return e.moment == inSend && strings.Contains(e.text, poison.name) })
		for try := 1; try <= 5; try++ {
			node := w.start()
			held.await(try)
			node.Crash()
		}
		held.release(false)

		w.start()
		w.expect(victim, "was not delivered: the bot crashed each time that it tried")
	})
}
