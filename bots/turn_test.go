package bots

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func (r *rig) transcript() []store.TurnRecord {
	turns, err := r.store.Transcript(r.t.Context(), rigSession)
	require.NoError(r.t, err)
	return turns
}

func TestWhatTheModelWritesBesideACallArrivesUnlessItIsARemark(t *testing.T) {
	recipe := strings.Repeat("1. Stir.\n", 19) + "2. Serve."
	for name, c := range map[string]struct{ beside, answer, want string }{
		"a recipe":      {recipe, "Noted.", recipe + "\n\nNoted."},
		"a remark":      {"Let me look.", "Found it.", "Found it."},
		"said again":    {recipe, "Here:\n" + recipe, "Here:\n" + recipe},
		"no more words": {recipe, "", recipe},
	} {
		r := newRig(t, storetest.Open(t))
		r.answer = oneCall(c.beside, "{}", c.answer)
		r.start().say("ann", "cook")
		r.settle()
		assert.Equal(t, []string{c.want}, r.texts(), name)
	}
}

func TestAnAnswerOfDozensOfMessagesComesAsOneFile(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r, answer := newRig(t, db), strings.Repeat("长 word / ", 60_000)+"end"
		r.answer = func(context.Context, agent.Request) (agent.Reply, error) { return textReply(answer), nil }
		r.start().say("ann", "go on")
		assert.True(t, answer == r.expect("too long for a chat").file)
	})
}

func TestAnApprovalIsOneMessageWhateverItsArguments(t *testing.T) {
	deep := `{"a":` + strings.Repeat("[", 900) + strings.Repeat("]", 900) + "}"
	long := `{"content":"` + strings.Repeat("x", 100_000) + `"}`
	for arguments, inFile := range map[string]bool{deep: false, long: true} {
		r := newRig(t, storetest.Open(t))
		r.tool.NeedsApproval, r.answer = true, oneCall("", arguments, "done")
		r.start().say("ann", "go")
		question := r.expect("Approval needed")
		assert.Len(t, question.Buttons, 2)
		if inFile {
			assert.Less(t, len(question.text), 1024)
			assert.JSONEq(t, arguments, question.file)
		} else {
			assert.Less(t, len(question.text), 4096)
			assert.Contains(t, question.text, arguments)
		}
	}
}

func BenchmarkNestedArguments(b *testing.B) {
	for _, depth := range []int{90, 900} {
		arguments := `{"a":` + strings.Repeat("[", depth) + strings.Repeat("]", depth) + "}"
		b.Run(fmt.Sprint("depth=", depth), func(b *testing.B) {
			for b.Loop() {
				b.ReportMetric(float64(len(showArguments(arguments, maxShownArguments))), "shown-bytes")
			}
		})
	}
}

func TestNothingOutlivesATurnsDeadline(t *testing.T) {
	for name, setUp := range map[string]func(*rig){
		"a model that trickles": func(r *rig) {
			r.answer = func(ctx context.Context, _ agent.Request) (agent.Reply, error) {
				<-ctx.Done()
				return agent.Reply{}, ctx.Err()
			}
		},
		"a tool that ignores its context": func(r *rig) {
			r.answer = oneCall("", "{}", "done")
			r.tool.Run = func(context.Context) agent.Result { <-r.t.Context().Done(); return agent.Result{JSON: nil} }
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRig(t, storetest.Open(t))
			r.settings.TurnTimeout = 300 * time.Millisecond
			setUp(r)
			r.start().say("ann", "go")
			r.expect("I stopped after 300ms, the time limit for one turn")
			turn := r.transcript()[0]
			assert.Equal(t, store.TimedOut, turn.Outcome)
			assert.Contains(t, turn.Cause, "agent.turn_timeout")
		})
	}
}

func TestATurnsTimeAddsUpAcrossApprovalsButLeavesOutTheWait(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		const thinking, waiting = 50 * time.Millisecond, 300 * time.Millisecond
		r := newRig(t, db)
		r.settings.TurnTimeout, r.tool.NeedsApproval = time.Hour, true
		deadline := make(chan time.Time, 1)
		r.answer = func(ctx context.Context, request agent.Request) (agent.Reply, error) {
			if at, _ := ctx.Deadline(); lastMessage(request).Role == agent.RoleTool {
				deadline <- at
			}
			time.Sleep(thinking)
			return oneCall("", "{}", "done")(ctx, request)
		}
		r.start()
		asked := time.Now()
		r.say("ann", "go")
		r.expect("Approval needed")
		time.Sleep(waiting)
		r.say("boss", "/approve")
		at := <-deadline
		assert.Less(t, time.Until(at), time.Hour-thinking)
		assert.Greater(t, at.Sub(asked), time.Hour+waiting-time.Millisecond)
	})
}

func TestAReminderIsTriedAgainWhileTheModelIsAwayAndThenSaidInItsOwnWords(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r, reminder := newRig(t, db), Schedule{Prompt: "Call the dentist"}
		var up atomic.Bool
		r.answer = func(context.Context, agent.Request) (agent.Reply, error) {
			if up.Load() {
				return textReply("Time to call."), nil
			}
			return agent.Reply{}, &agent.ModelError{Kind: agent.FailureUnavailable, Cause: errors.New("HTTP 503")}
		}
		r.start().fire(reminder)
		up.Store(true)
		r.fire(reminder)
		assert.Equal(t, []string{"@ann Time to call."}, r.texts())
		assert.Len(t, r.lastRequest().Messages, 1, "the failed run is not in the history")
		assert.Contains(t, r.transcript()[0].Cause, "HTTP 503")

		up.Store(false)
		for range singleRunRetries + 1 {
			assert.Len(t, r.texts(), 1)
			r.fire(reminder)
		}
		assert.Regexp(t, `(?s)Call the dentist.*The model is unavailable`, r.texts()[1])
		left, err := Scheduler.List(t.Context(), db, rigSession)
		require.NoError(t, err)
		assert.Empty(t, left)
	})
}

func TestQuietRunsPostNothingAreNoFailureAndStayOutOfTheContext(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r, answers := newRig(t, db), make(chan string, 1)
		r.answer = func(context.Context, agent.Request) (agent.Reply, error) { return textReply(<-answers), nil }
		r.start()
		for _, answer := range []string{"NO_REPLY", "", "", " \n", "", "`NO_REPLY`.", "**no\\_reply**\n", "```\nNO_REPLY\n```", "It changed.\nNO_REPLY", "I will not say NO_REPLY."} {
			answers <- answer
			r.fire(Schedule{Prompt: "Watch", Every: time.Minute})
		}
		answers <- "NO_REPLY"
		r.say("ann", "what is the word?")
		r.settle()
		assert.Equal(t, []string{"@ann It changed.", "@ann I will not say NO_REPLY.", "NO_REPLY"}, r.texts())
		assert.Len(t, r.lastRequest().Messages, 5)
		assert.Equal(t, store.Quiet, r.transcript()[1].Outcome)
	})
}

func TestARunThatWasCutOffBeforeItsAnswerIsNotQuiet(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	r.answer = func(context.Context, agent.Request) (agent.Reply, error) { return agent.Reply{Cut: true}, nil }
	r.start().fire(Schedule{Prompt: "Call the dentist"})
	r.expect("could not carry it out: Call the dentist")
	assert.Contains(t, r.transcript()[0].Cause, "length limit")
}

func TestTheTranscriptKeepsOnlyTheLatestQuietRuns(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	r.start().say("ann", "hello")
	r.settle()
	for range 105 {
		r.fire(Schedule{Prompt: "NO_REPLY", Every: time.Minute})
	}
	turns := r.transcript()
	assert.Equal(t, []int{2, 0, 2}, []int{len(turns[0].Messages), len(turns[5].Messages), len(turns[6].Messages)})
}

// previewRig is a rig that shows previews. Its updates after the first hang for as long as the test runs.
type previewRig struct {
	*rig
	rules   PreviewRules
	updates atomic.Int32
}

func (p *previewRig) Traits() Traits                  { return Traits{Previews: p.rules} }
func (p *previewRig) Typing(context.Context, Address) {}
func (p *previewRig) OpenPreview(context.Context, Address, string) (MessageRef, error) {
	return "preview", nil
}
func (p *previewRig) DiscardPreview(context.Context, Address, MessageRef) error { return nil }

func (p *previewRig) UpdatePreview(context.Context, Address, MessageRef, string) error {
	count := p.updates.Add(1)
	if p.Notify(); count > 1 {
		<-p.t.Context().Done()
	}
	return nil
}

func TestAnUnchangedPreviewIsRenewedAndOneThatHangsHoldsUpNoAnswer(t *testing.T) {
	for sequenced, replaces := range map[bool]MessageRef{true: "preview", false: ""} {
		t.Run(string(replaces), func(t *testing.T) {
			t.Parallel()
			p := &previewRig{rig: newRig(t, storetest.Open(t)), rules: PreviewRules{Sequenced: sequenced, RenewEvery: time.Millisecond}}
			p.answer = oneCall("", "{}", "done")
			p.tool.Run = func(ctx context.Context) agent.Result {
				assert.NoError(t, p.Await(ctx, func() bool { return p.updates.Load() == 2 }))
				return agent.Result{JSON: json.RawMessage(`{"ok":true}`)}
			}
			p.start(p).say("ann", "go")
			assert.Equal(t, replaces, p.expect("done").Replaces)
		})
	}
}
