package bots

import (
	"context"
	"log/slog"
	"maps"
	"sync"
	"time"

	"skillgate/agent"
)

const (
	// maxSummaries are written at once. A session that finds no room asks again after its next turn.
	maxSummaries   = 16
	summaryTimeout = 5 * time.Minute
	// summaryRest is how long a session waits after a failed summary before it tries again.
	summaryRest = 10 * time.Minute
	// failuresKept is how long a session's failed summaries are remembered after the last.
	failuresKept = 24 * time.Hour
	// soleSessionGrace lets a process that has one session finish its summary. Cut short, it would be paid for at every start.
	soleSessionGrace = 30 * time.Second
)

// summaries writes early summaries beside the sessions' next turns. One that is lost is only written later.
type summaries struct {
	done    sync.WaitGroup
	mu      sync.Mutex
	writing map[agent.SessionID]context.CancelFunc
	// failed has the sessions whose last summary failed.
	failed map[agent.SessionID]summaryFailures
}

// summaryFailures counts a session's summaries that have failed in a row.
type summaryFailures struct {
	count int
	last  time.Time
}

func (f summaryFailures) resting() bool { return time.Since(f.last) < summaryRest }

// keepFailing reports whether a session's summary has just failed, and not for the first time.
func (s *summaries) keepFailing(session agent.SessionID) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.failed[session].count > 1 && s.failed[session].resting()
}

// start reports whether it has begun to write a session's summary.
func (s *summaries) start(session agent.SessionID, write func(context.Context) error) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.failed[session].resting() || s.writing[session] != nil || len(s.writing) == maxSummaries {
		return false
	}
	if s.writing == nil {
		s.writing, s.failed = map[agent.SessionID]context.CancelFunc{}, map[agent.SessionID]summaryFailures{}
	}
	ctx, cancel := context.WithTimeout(context.Background(), summaryTimeout)
	s.writing[session] = cancel
	s.done.Go(func() {
		err := errPanicked
		defer func() { s.finish(session, err) }()
		defer survivePanic(session)
		err = write(ctx)
	})
	return true
}

func (s *summaries) finish(session agent.SessionID, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.writing[session]()
	delete(s.writing, session)
	if err == nil {
		delete(s.failed, session)
		slog.Info("old turns were summarised", "session", session)
		return
	}
	slog.Warn("an early summary was not written, and is tried again later", "session", session, "error", err)
	maps.DeleteFunc(s.failed, func(_ agent.SessionID, f summaryFailures) bool { return time.Since(f.last) > failuresKept })
	s.failed[session] = summaryFailures{count: s.failed[session].count + 1, last: time.Now()}
}

// close waits for the summaries that are being written, and cuts them short after grace. Call it once no turn runs.
func (s *summaries) close(grace time.Duration) {
	timer := time.AfterFunc(grace, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		for _, cancel := range s.writing {
			cancel()
		}
	})
	defer timer.Stop()
	s.done.Wait()
}

// startSummary begins the summary that an ended turn has found to be due, if any.
func (t *turnRun) startSummary() bool {
	summarize, observe := t.summarize, t.options.Metrics.Observe
	return summarize != nil && t.platform.summaries.start(t.turn.Session, func(ctx context.Context) error { return summarize(ctx, observe) })
}
