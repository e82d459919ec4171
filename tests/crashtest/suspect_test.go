package crashtest

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/storetest"
)

func TestAMessageThatCrashesTheProcessIsSetAsideAndNoOtherIs(t *testing.T) {
	eachStore(t, func(t *testing.T, postgres string) {
		w := newWorld(t, setup{chats: 4, maxSessions: 128, postgres: postgres})
		victim, bystanders := w.chats[0], w.chats[1:]
		poison := victim.say(short)
		for _, c := range bystanders {
			c.say(charging)
		}
		w.crashInModel(2, len(w.chats))

		var crashes atomic.Int32
		w.watch(func(e event) bool {
			switch {
			case e.moment != inModel:
			case strings.Contains(e.text, poison.name):
				crashes.Add(1)
				e.node.Crash()
			default:
				time.Sleep(200 * time.Millisecond) // beside the poison, it would never finish
			}
			return true
		})
		for range 3 {
			node := w.start()
			bottest.Await(t, node, "the crash", func() bool { return exited(node) })
		}
		w.start()

		w.expect(victim, "I tried this message 5 times")
		assert.Equal(t, 3, w.verify(3, bystanders...).Charges)
		w.expect(victim, victim.say(short).marks()[0])
		assert.EqualValues(t, 3, crashes.Load())
	})
}

// suspects says how near to being set aside the turns have come.
func (w *world) suspects() string {
	var logs strings.Builder
	for _, node := range w.nodes {
		logs.WriteString(node.Log())
	}
	tries := func(n int) int { return strings.Count(logs.String(), fmt.Sprint(" try=", n)) }
	return fmt.Sprintf("%d third tries, %d fourth, %d fifth", tries(3), tries(4), tries(5))
}

func exited(node *bottest.Process) bool {
	select {
	case <-node.Exited:
		return true
	default:
		return false
	}
}

// crashInModel starts nodes one after another, and kills each once so many turns wait for the model.
func (w *world) crashInModel(times, turns int) {
	w.t.Helper()
	held := w.trap(at(inModel))
	for n := range times {
		node := w.start()
		held.await((n + 1) * turns)
		node.Crash()
	}
	held.release(false)
}

func TestASuspectHoldsUpNewMessagesOnlyAfterAnotherCrash(t *testing.T) {
	eachStore(t, func(t *testing.T, postgres string) {
		w := newWorld(t, setup{chats: 2, maxSessions: 128, postgres: postgres})
		suspect, other := w.chats[0].say(short), w.chats[1]
		w.crashInModel(2, 1)

		held := w.trap(func(e event) bool { return e.moment == inModel && strings.Contains(e.text, suspect.name) })
		node := w.start()
		held.await(1)
		w.expect(other, w.post(other, short).marks()[0])
		node.Crash()

		w.start()
		held.await(2)
		late := w.post(other, short)
		time.Sleep(time.Second) // two sweeps, in which nothing may happen
		assert.NotContains(t, strings.Join(other.texts(), ""), late.name)
		held.release(true)
		w.verify(0)
	})
}

func TestATurnThatAWorkingStoreKeepsRefusingIsSetAside(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{chats: 1, maxSessions: 128, postgres: storetest.PostgresURL(t)})
	ready(w.start())
	refuseAnswers(t, w.postgres, "data_exception")
	asked := w.countModelCalls()

	w.post(w.chats[0], short)
	w.expect(w.chats[0], "I tried this message 5 times")
	assert.EqualValues(t, 5, asked.Load())
}

func (w *world) countModelCalls() *atomic.Int32 {
	var calls atomic.Int32
	w.watch(func(e event) bool {
		if e.moment == inModel {
			calls.Add(1)
		}
		return true
	})
	return &calls
}

func TestAShutdownIsNoTry(t *testing.T) {
	eachStore(t, func(t *testing.T, postgres string) {
		w := newWorld(t, setup{chats: 1, maxSessions: 128, postgres: postgres})
		w.chats[0].say(charging)
		w.crashInModel(4, 1) // one more would set it aside

		held, node := w.trap(at(inModel)), w.start()
		held.await(1)
		node.Stop()
		held.release(false)

		w.resume()
		assert.Equal(t, 1, w.verify(0).Charges)
	})
}

func TestLosingTheDatabaseIsNoTryEvenIfAnotherNodeGoesOn(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{chats: 1, maxSessions: 128, postgres: storetest.PostgresURL(t)})
	links, held := []*link{newLink(t, w.postgres), newLink(t, w.postgres)}, w.trap(at(inModel))
	w.startOn(links[0].url)
	w.post(w.chats[0], charging)
	for outage := range 5 {
		owner := held.await(outage + 1).node
		links[outage%2].cut()
		w.startOn(links[(outage+1)%2].url)
		held.await(outage + 2)
		links[outage%2].restore()
		owner.Stop() // what it knows must be in the store by now
	}
	held.release(true)
	assert.Equal(t, 1, w.verify(0).Charges)
}
