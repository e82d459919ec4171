package bots

import (
	"context"
	"strings"
	"time"

	"skillgate/agent"
	"skillgate/internal/pace"
)

// steering lets the speaker's later messages join a running turn. It reads them
// from the inbox, so it finds those that another node accepted too.
type steering struct {
	run      *turnRun
	progress *progress
}

// steering is nil for a turn that nobody may steer.
func (t *turnRun) steering(progress *progress) agent.Steering {
	if t.turn.Side {
		return sideSteering{steering{t, progress}}
	}
	if !t.settings.Steering || !t.origin.Steerable || t.traits.NoSteering {
		return nil
	}
	return steering{t, progress}
}

func (s steering) Pending(ctx context.Context) (bool, error) {
	messages, err := s.run.turn.Joinable(ctx)
	return len(messages) > 0, err
}

func (s steering) Join(ctx context.Context) (*agent.Message, error) {
	t := s.run
	messages, err := t.turn.Joinable(ctx)
	// The rest of an album is waited for once, so that a stream of them cannot hold the turn.
	if len(messages) > 0 {
		if wait := time.Until(messages[len(messages)-1].HoldUntil); wait > 0 && pace.Sleep(ctx, wait) {
			messages, err = t.turn.Joinable(ctx)
		}
	}
	if len(messages) == 0 {
		return nil, err
	}
	attached := 0
	for _, earlier := range t.turn.Messages {
		attached += len(earlier.Attachments)
	}
	input := t.inputOf(ctx, messages, attached)
	input.Text, input.Joined = strings.ToValidUTF8(input.Text, "\uFFFD"), true
	if input.ID, err = t.turn.Join(ctx, messages, input); err != nil {
		return nil, err
	}
	if !t.turn.Side {
		t.last = messages[len(messages)-1]
		t.to = t.last.At
	}
	return &input, nil
}

func (s steering) Withdraw() bool { return s.progress.withdraw() }
