package crashtest

import (
	"fmt"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/storetest"
)

func TestAKillAmongCallsThatRunSideBySide(t *testing.T) {
	eachStore(t, func(t *testing.T, postgres string) {
		w := newWorld(t, setup{chats: 2, maxSessions: 128, postgres: postgres})
		held, node := w.trap(at(inRead)), w.start()
		for _, chat := range w.chats {
			w.post(chat, browsing)
		}
		held.await(6) // all three of each chat at once
		node.Crash()
		held.release(false)

		w.resume()
		assert.Equal(t, tally{Messages: 4, Parts: 4, Charges: 2}, w.verify(0))
	})
}

func TestAKillBeforeAndAfterAMessageJoins(t *testing.T) {
	for _, joined := range []bool{false, true} {
		t.Run(fmt.Sprint("joined ", joined), func(t *testing.T) {
			eachStore(t, func(t *testing.T, postgres string) {
				w := newWorld(t, setup{chats: 2, maxSessions: 128, postgres: postgres})
				held, node := w.trap(at(inRead)), w.start()
				for _, chat := range w.chats {
					w.post(chat, browsing)
				}
				held.await(6)
				for _, chat := range w.chats {
					w.post(chat, charging)
				}
				if joined {
					reading := held
					held = w.trap(at(inModel))
					close(reading.open)
					assert.Contains(t, held.await(2).text, "charging")
				}
				node.Crash()
				held.release(false)

				w.resume()
				assert.Equal(t, tally{Messages: 6, Parts: 4, Charges: 4}, w.verify(0), "one answer for both messages")
			})
		})
	}
}

func TestAMessageJoinsATurnOnAnotherNode(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{chats: 6, maxSessions: 2, postgres: storetest.PostgresURL(t)})
	w.startThree()
	held := w.trap(at(inModel))
	for _, chat := range w.chats {
		w.post(chat, short)
	}
	held.await(6) // so on all three nodes, of which one polls Telegram
	for _, chat := range w.chats {
		w.post(chat, short)
	}
	held.release(true)
	w.awaitAnswers()
	assert.Equal(t, tally{Messages: 18, Parts: 12}, w.verify(0))
}
