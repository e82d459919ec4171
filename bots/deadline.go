package bots

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"time"

	"skillgate/agent"
)

var (
	errTurnTimeout = errors.New("the turn ran past agent.turn_timeout")
	errPanicked    = errors.New("the turn hit a bug; the log has its stack")
)

func (t *turnRun) timeout() time.Duration { return cmp.Or(t.origin.Timeout, t.settings.TurnTimeout) }

func (t *turnRun) maxSteps() int { return cmp.Or(t.origin.MaxSteps, t.settings.Agent.MaxSteps) }

// withDeadline gives a turn what is left of its time. Waits for an approval and
// downtime do not count, so after a crash the stretch that was cut short starts again.
func (t *turnRun) withDeadline(ctx context.Context) (context.Context, context.CancelFunc) {
	if t.timeout() == 0 {
		return context.WithCancel(ctx)
	}
	return context.WithTimeoutCause(ctx, t.timeout()-t.turn.Worked, errTurnTimeout)
}

// runAgent reports a panic or a passed deadline as the turn's error.
func (t *turnRun) runAgent(ctx context.Context, turn agent.Turn) (outcome agent.Outcome, err error) {
	err = errPanicked //nolint:wastedassign // it is the result after a panic
	defer survivePanic(t.turn.Session)
	limited := *t.settings.Agent
	limited.MaxSteps = t.maxSteps()
	run := limited.Run
	if t.origin.Run != nil {
		run = func(ctx context.Context, turn agent.Turn) (agent.Outcome, error) {
			return t.origin.Run(ctx, &limited, turn)
		}
	}
	if outcome, err = run(ctx, turn); err != nil && errors.Is(context.Cause(ctx), errTurnTimeout) {
		err = errTurnTimeout
	}
	return outcome, err
}

// concludeTimeout bounds the last call of a turn that has reached a limit.
const concludeTimeout = 2 * time.Minute

// conclude asks the model for what it has found so far, if the turn has reached its limit of steps or time. It returns nil otherwise,
// or if that fails.
func (t *turnRun) conclude(ctx context.Context, turn agent.Turn, runErr error) *agent.Reply {
	if t.origin.Run != nil || !errors.Is(runErr, agent.ErrStepLimit) && !errors.Is(runErr, errTurnTimeout) {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, min(concludeTimeout, max(cmp.Or(t.timeout(), concludeTimeout), 10*time.Second)))
	defer cancel()
	if turn.LoadImage != nil {
		turn.LoadImage = func(path string) ([]byte, error) { return t.saver().loadImage(ctx, path) }
	}
	defer survivePanic(t.turn.Session)
	found, err := t.settings.Agent.Conclude(ctx, turn)
	if err != nil && !errors.As(err, new(*agent.BudgetError)) {
		slog.Warn("a turn at its limit could not say what it had found", "session", t.turn.Session, "turn", t.turn.ID, "error", err)
	}
	return found
}
