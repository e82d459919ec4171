package crashtest

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"time"
)

var (
	kills = flag.Int("kills", 12, "how often the tests under load kill a node")
	seed  = flag.Uint64("seed", 1, "chooses the messages, and the moments of the kills")
)

// load keeps every chat a few messages ahead of its answers.
type load struct {
	*world
	// stop ends the talk.
	stop func()
	// Under mu: events counts those of all moments, and firstSend is zero until one follows its reset.
	events    int
	firstSend time.Time
}

func (w *world) startLoad() *load {
	const ahead = 3
	l := &load{world: w}
	w.watch(func(e event) bool {
		w.change(func() {
			if l.events++; e.moment == inSend && l.firstSend.IsZero() {
				l.firstSend = time.Now()
			}
		})
		return true
	})
	random := rand.New(rand.NewPCG(*seed, 0))
	talk := func() bool {
		for _, c := range w.chats {
			w.mu.Lock()
			reached := c.reached
			w.mu.Unlock()
			for len(c.said) < reached+ahead {
				c.say([]kind{short, short, charging, charging, long}[random.IntN(5)])
			}
		}
		return false
	}
	ctx, cancel := context.WithCancel(w.t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		_ = w.Await(ctx, talk) // it only ends with ctx
	}()
	l.stop = func() { cancel(); <-ended }
	w.t.Cleanup(l.stop)
	return l
}

// runFor counts in events and not in time, so that a slow machine gets as far between two kills as a quick one.
func (l *load) runFor(events int) {
	l.t.Helper()
	l.change(func() { events += l.events })
	l.await("more work to be done", func() bool { return l.events >= events })
}

func spread(times []time.Duration) string {
	if len(times) == 0 {
		return "not seen"
	}
	slices.Sort(times)
	return fmt.Sprintf("median %v, longest %v, of %d",
		times[len(times)/2].Round(time.Millisecond), times[len(times)-1].Round(time.Millisecond), len(times))
}
