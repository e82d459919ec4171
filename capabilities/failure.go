package capabilities

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"strings"

	"skillgate/agent"
)

// Failure is a tool's error with more to say: the fields of the struct Details
// follow "ok":false and "error" in the result.
type Failure struct {
	Message string
	Details any
}

func (f *Failure) Error() string { return f.Message }

// Unavailable logs a failure whose text may name a host or a file, and returns a plain error for the model in its place.
// action completes "could not". It returns nil for nil, and does not log a cancellation.
func Unavailable(action string, err error, logged ...any) error {
	if err == nil {
		return nil
	} else if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	slog.Error("a tool could not "+action, append(logged, "error", err)...)
	return fmt.Errorf("could not %s just now: try again", action)
}

func failedResult(err error) json.RawMessage {
	plain := agent.FailedResult(err.Error())
	if failure, ok := errors.AsType[*Failure](err); ok {
		members := strings.TrimSuffix(strings.TrimPrefix(string(plain), "{"), "}")
		if result, err := prepend(members, failure.Details); err == nil {
			return result
		}
	}
	return plain
}

// refuse is the result of a call that did not run. g is nil if no group has the tool.
func (g *group) refuse(call agent.ToolCall, message string) json.RawMessage {
	if g == nil || g.RefusalDetails == nil {
		return agent.FailedResult(message)
	}
	return failedResult(&Failure{Message: message, Details: g.RefusalDetails(call.Arguments)})
}
