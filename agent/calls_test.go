package agent_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/testkit/fake/fakemodel"
)

func TestSeveralCallsRunInOrderAndStayInTheHistory(t *testing.T) {
	r := scripted(t, calls(call("look", "a"), call("send", "b")), done)
	assert.Equal(t, "done", r.say("go"))
	results := []string{`{"ok":true,"data":"a"}`, `{"ok":true,"data":"b"}`}
	assert.Equal(t, results, r.lastRequest().Results())

	r.restart()
	r.say("again")
	var sent []string
	for _, message := range r.lastRequest().Messages {
		sent = append(sent, message.Text)
	}
	assert.Equal(t, []string{"go", "", results[0], results[1], "done", "again"}, sent)
}

func TestAnActivationShowsInTheVeryNextRequest(t *testing.T) {
	r := scripted(t, fakemodel.CallTool("activate_skill", `{"skill_id":"extra"}`), done)
	r.say("go")
	before, after := r.server.Requests()[0], r.server.Requests()[1]
	assert.False(t, before.HasTool("extra"))
	assert.NotContains(t, before.System, "Use extra.")
	assert.True(t, after.HasTool("extra"))
	assert.Contains(t, after.Instructions(), "Use extra.")
}

func TestABadCallIsNotRunAndTheModelIsToldWhy(t *testing.T) {
	for why, bad := range map[string]reply{
		"not one valid JSON object": fakemodel.CallTool("send", `{"tag":"a`),
		`JSON object: [`:            fakemodel.CallTool("send", `[{"tag":"a"}]`),
		"invalid arguments":         fakemodel.CallTool("send", `{"tag":7}`),
		"cut off":                   {Calls: []fakemodel.Call{call("send", "a")}, Cut: true},
		"no tool named":             calls(call("send it!", "a")),
		"no such tool":              calls(call("post", "a")),
		"extra was not called":      calls(call("extra", "a")),
		"internal error":            fakemodel.CallTool("broken", ""),
	} {
		t.Run(why, func(t *testing.T) {
			r := scripted(t, bad, done)
			r.say("go")
			assert.Empty(t, r.ran)
			assert.Contains(t, r.lastRequest().Last().Text, `{"ok":false`)
			assert.Contains(t, r.lastRequest().Last().Text, why)
		})
	}
}

func TestOnlyThirtyTwoCallsOfAReplyRun(t *testing.T) {
	var many reply
	for i := range 100 {
		many.Calls = append(many.Calls, call("look", fmt.Sprint(i)))
	}
	r := scripted(t, many, done)
	r.say("go")
	assert.Len(t, r.ran, 32)
	assert.Contains(t, r.lastRequest().Last().Text, "this one and all after it were dropped")
}

func TestTheSameCallForEverEndsAtTheStepLimit(t *testing.T) {
	same := call("look", "a")
	same.ID = "call_0"
	r := scripted(t, calls(same))
	for turn := 1; turn <= 2; turn++ {
		_, err := r.try("go")
		require.ErrorIs(t, err, agent.ErrStepLimit)
		assert.Len(t, r.server.Requests(), turn*r.MaxSteps)
	}
	assert.Empty(t, r.server.Violations())
}

func TestTheSessionGoesOnAfterATurnWithoutAnAnswer(t *testing.T) {
	r := scripted(t, fakemodel.Text(" \n"), reply{Text: "half", Broken: true}, done)
	_, err := r.try("one")
	require.ErrorIs(t, err, agent.ErrEmptyAnswer)
	_, err = r.try("two")
	require.Equal(t, agent.FailureUnavailable, failureKind(err))
	r.say("three")
	assert.Len(t, r.lastRequest().Messages, 5)
	assert.NotContains(t, string(r.lastRequest().Body), "half")
}

func TestAStopInAToolLeavesEveryCallAnswered(t *testing.T) {
	r := scripted(t, calls(call("send", "a"), call("send", "b")), done)
	r.inTool = r.stop
	_, err := r.try("go")
	require.ErrorIs(t, err, context.Canceled)
	r.say("well?")
	assert.Equal(t, map[string]int{"a": 1}, r.ran)
	assert.Equal(t, 2, strings.Count(string(r.lastRequest().Body), "may or may not have run"))
}

func TestACrashAtAnyWriteRepeatsOnlyWhatIsSafe(t *testing.T) {
	unsafe := call("send", "unsafe")
	unsafe.ID = "an id with \x00 in it"
	answer := func(r request) reply {
		if r.Last().Role == "user" {
			return calls(call("look", "safe"), unsafe)
		}
		return done
	}
	var seen []string
	for moment := 1; ; moment++ {
		r := newRig(t, fakemodel.Options{}, answer)
		r.crashIn = moment
		if _, err := r.try("go"); err == nil {
			break
		}
		if r.restart(); r.open() {
			_, err := r.resume()
			require.NoError(t, err)
		}
		require.Len(t, r.lastRequest().Messages, 4)
		unknown := strings.Contains(r.lastRequest().Last().Text, "outcome is unknown")
		seen = append(seen, fmt.Sprint(r.ran["safe"], r.ran["unsafe"], unknown))
	}
	assert.Equal(t, []string{ // runs of each tool and what the model is told, for a crash before and after storing:
		"1 1 false", "1 1 false", // the user's message
		"1 1 false", "1 1 false", // the calls
		"2 1 false", "1 1 false", // the safe call's result
		"1 1 false", "1 0 true", // the start of the unsafe call
		"1 1 true", "1 1 false", // its result
		"1 1 false", "1 1 false", // the answer
	}, seen)
}

func TestEachCallWaitsForItsOwnApproval(t *testing.T) {
	first, second := call("pay", "a"), call("pay", "b")
	first.ID, second.ID = "same", "same"
	r := scripted(t, calls(first), calls(second), done)
	outcome, err := r.try("go")
	require.NoError(t, err)
	require.NotNil(t, outcome.Awaiting)
	assert.Empty(t, r.ran)

	r.restart()
	require.True(t, r.decide(agent.Approved))
	_, err = r.resume()
	require.NoError(t, err)
	require.True(t, r.decide(agent.Denied))
	r.configure() // the denial holds although the rule is gone
	_, err = r.resume()
	require.NoError(t, err)
	assert.Equal(t, map[string]int{"a": 1}, r.ran)
	assert.Contains(t, r.lastRequest().Last().Text, "an admin denied")
}

func TestAToolThatIgnoresTheEndOfItsTurnIsLeftBehindAndNotHeardAgain(t *testing.T) {
	r := scripted(t, calls(call("hang", "a")))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	release, reported := make(chan struct{}), make(chan struct{})
	hang := capabilities.Define("hang", "Hangs.", func(ctx context.Context, _ agent.Caller, _ toolArgs) (struct{}, error) {
		defer close(reported)
		agent.ReportProgress(ctx, "in time")
		cancel()
		<-release
		agent.ReportProgress(ctx, "too late")
		return struct{}{}, nil
	})
	_, err := r.gate.Configure(capabilities.Options{Groups: []capabilities.Group{{Name: "test", Tools: []capabilities.Tool{hang}}}})
	require.NoError(t, err)
	r.accept("go")
	turn, _, err := r.store.NextTurn(ctx, session)
	require.NoError(t, err)

	var heard []string
	_, err = r.Run(ctx, agent.Turn{
		Caller: agent.Caller{Session: session, Speaker: ann}, Journal: turn,
		Input: func(context.Context) agent.Message { return agent.Message{Role: agent.RoleUser, Text: "go"} },
		Observe: func(event agent.Event) {
			if event.Kind == agent.ToolProgressed {
				heard = append(heard, event.Text)
			}
		},
	})
	require.ErrorIs(t, err, context.Canceled)
	close(release)
	<-reported
	assert.Equal(t, []string{"in time"}, heard)
}
