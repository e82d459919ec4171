package bots

import (
	"log/slog"
	"runtime/debug"
	"sync"

	"skillgate/agent"
	"skillgate/internal/store"
)

// lanes runs one goroutine for each session's turns and one for its deliveries,
// for as long as there are any. An idle session costs nothing.
type lanes struct {
	mu      sync.Mutex
	open    map[store.Work]*lane
	drained bool
}

type lane struct {
	news chan struct{} // more work may have come
	done chan struct{}
}

// afterStep says what a lane does next.
type afterStep int

const (
	leaveToSweep afterStep = iota // the step failed, or the work is someone else's
	askForMore                    // more may be due
	awaitNews                     // nothing else was due when the step began
)

// start repeats step while it succeeds and work is due. If the lane is open
// already, start only tells it that there is news, and returns nil.
func (l *lanes) start(work store.Work, step func(news <-chan struct{}) afterStep, due func() bool) <-chan struct{} {
	l.mu.Lock()
	defer l.mu.Unlock()
	if open := l.open[work]; open != nil {
		select {
		case open.news <- struct{}{}:
		default:
		}
		return nil
	}
	if l.drained {
		return nil
	}
	if l.open == nil {
		l.open = map[store.Work]*lane{}
	}
	mine := &lane{news: make(chan struct{}, 1), done: make(chan struct{})}
	l.open[work] = mine
	go func() {
		defer close(mine.done)
		defer l.remove(work, mine)
		defer survivePanic(work.Session)
		for l.goesOn(work, mine, step(mine.news), due) {
		}
	}()
	return mine.done
}

// goesOn closes the lane unless work is due. News that comes while it asks makes it ask again.
func (l *lanes) goesOn(work store.Work, mine *lane, next afterStep, due func() bool) bool {
	for next != leaveToSweep {
		select {
		case <-mine.news:
			next = askForMore
		default:
		}
		if next == askForMore && due() {
			return true
		}
		l.mu.Lock()
		idle := len(mine.news) == 0
		if idle {
			delete(l.open, work)
		}
		l.mu.Unlock()
		if idle {
			break
		}
	}
	return false
}

func (l *lanes) remove(work store.Work, mine *lane) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.open[work] == mine {
		delete(l.open, work)
	}
}

// drain waits for all lanes, also those that open meanwhile, and then lets none open.
func (l *lanes) drain() {
	for {
		var waitFor *lane
		l.mu.Lock()
		for _, waitFor = range l.open {
			break
		}
		l.drained = waitFor == nil
		l.mu.Unlock()
		if waitFor == nil {
			return
		}
		<-waitFor.done
	}
}

// survivePanic, deferred, keeps one session's bug from ending all the others.
func survivePanic(session agent.SessionID) {
	if cause := recover(); cause != nil {
		slog.Error("panic", "session", session, "cause", cause, "stack", string(debug.Stack()))
	}
}
