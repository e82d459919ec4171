package crashtest

import (
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
)

func TestKillsUnderLoadLoseNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{chats: 8, maxSessions: 128})
	bottest.Binary(t) // the build is not part of the first start
	l, random := w.startLoad(), rand.New(rand.NewPCG(*seed, 1))
	var resumed []time.Duration
	for kill := range *kills {
		began := time.Now()
		l.change(func() { l.firstSend = time.Time{} })
		node := w.start()
		if kill%10 == 0 { // while it starts; the first time, while it creates the store
			time.Sleep(time.Duration(random.IntN(50)) * time.Millisecond)
		} else {
			l.runFor(10 + random.IntN(90))
			time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		}
		node.Crash()
		// On a busy machine the fake could carry out its last send after the next process's.
		bottest.Await(t, w.telegram, "the killed process's last requests", w.telegram.Idle)
		l.change(func() {
			if !l.firstSend.IsZero() && kill > 1 {
				resumed = append(resumed, l.firstSend.Sub(began))
			}
		})
	}
	l.stop()
	w.start()

	sum := w.verify(*kills)
	assert.Positive(t, sum.Charges)
	t.Logf("%d kills: %+v; %s", *kills, sum, w.suspects())
	t.Logf("from a start to its first answer: %s", spread(resumed))
}

func TestAKillAtEachMomentOfATurn(t *testing.T) {
	secondPart := func(e event) bool { return e.moment == inSend && strings.Contains(e.text, "piece3") }
	for name, c := range map[string]struct {
		kind    kind
		catch   func(event) bool
		arrives bool
		want    tally
	}{
		"in the model call":         {charging, at(inModel), false, tally{Messages: 4, Parts: 4, Charges: 2}},
		"in a tool":                 {charging, at(inTool), false, tally{Messages: 4, Parts: 4, Charges: 2, UnknownOutcomes: 2}},
		"before the send":           {charging, at(inSend), false, tally{Messages: 4, Parts: 4, Charges: 2}},
		"between a send and record": {long, secondPart, true, tally{Messages: 4, Parts: 8, Repeats: 1}},
	} {
		t.Run(name, func(t *testing.T) {
			eachStore(t, func(t *testing.T, postgres string) {
				w := newWorld(t, setup{chats: 2, maxSessions: 128, postgres: postgres})
				held, node := w.trap(c.catch), w.start()
				for _, chat := range w.chats {
					w.post(chat, c.kind)
				}
				held.await(2)
				node.Crash()
				held.release(c.arrives)
				for _, chat := range w.chats {
					if c.arrives {
						w.expect(chat, "piece3")
					}
				}

				w.resume()
				assert.Equal(t, c.want, w.verify(1))
			})
		})
	}
}

func TestAKillAfterReceipt(t *testing.T) {
	eachStore(t, func(t *testing.T, postgres string) {
		w := newWorld(t, setup{chats: 3, maxSessions: 1, postgres: postgres})
		held, node := w.trap(at(inModel)), w.start()
		w.post(w.chats[2], short)
		held.await(1) // it has the only slot, so no other turn begins
		w.post(w.chats[0], charging)
		w.post(w.chats[1], charging)
		node.Crash()
		held.release(false)

		w.resume()
		assert.Equal(t, tally{Messages: 6, Parts: 6, Charges: 2}, w.verify(0))
	})
}

// resume starts a node, and waits for the answers that are owed. No new message wakes it.
func (w *world) resume() {
	w.t.Helper()
	began := time.Now()
	w.start()
	w.awaitAnswers()
	w.t.Logf("all answered %v after the start", time.Since(began).Round(time.Millisecond))
}

func (w *world) awaitAnswers() {
	w.t.Helper()
	for _, c := range w.chats {
		for _, m := range c.said {
			marks := m.marks()
			w.expect(c, marks[len(marks)-1])
		}
	}
}

func TestAKillDuringAPreviewLeavesOneAnswer(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		model := fakemodel.Script(fakemodel.Reply{Text: "half an", Pieces: make(chan string)}, fakemodel.Text("the whole answer"))
		b := bottest.NewBot(t, transport, model, bottest.Extra{}).Up()
		b.Ask(b.InGroup(b.Member, "hello"), "half an")
		b.Process.Crash()

		b.Up().Expect(b.Group(1), "the whole answer")
		assert.Equal(t, []string{"the whole answer"}, b.Texts(b.Group(1)))
	}, bottest.TelegramPolling, bottest.FeishuSocket)
}
