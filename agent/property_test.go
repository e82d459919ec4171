package agent_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/agent/openai"
	"skillgate/internal/store"
	"skillgate/internal/testkit/fake/fakemodel"
)

var seeds = flag.Uint64("seeds", 12, "how many random conversations to play")

// seedCount is lower in a short run, which is the race detector's.
func seedCount() uint64 {
	if testing.Short() {
		return 2
	}
	return *seeds
}

// chaos is a provider and a chat that do anything at any time.
type chaos struct {
	*rig
	mu     sync.Mutex
	random *rand.Rand
	tags   int
	// approved holds the arguments of the calls that an admin allowed.
	approved string
}

func (c *chaos) below(n int) int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.random.IntN(n)
}

func pick[T any](c *chaos, choices ...T) T { return choices[c.below(len(choices))] }

func (c *chaos) size() int { return c.below(pick(c, 20, 20, 300, 300, 3000, 3000, 20_000, 150_000)) }

func (c *chaos) text() string { return fill(c.below(len(texts)), c.size()) }

func (c *chaos) call() fakemodel.Call {
	c.tags++
	tool := pick(c, "look", "peek", "pop", "pop", "draw", "send", "send", "pay", "extra", "broken", "nothing", "", "名 字")
	call := sizedCall(tool, fmt.Sprint(tool, c.tags, "."), c.below(len(texts)), c.size())
	switch c.below(12) {
	case 0:
		call.Arguments = pick(c, "", "null", "[]", `"text"`, call.Arguments[:9], "{}{}", c.text())
	case 1:
		call.Arguments = `{"tag":"` + fill(1, c.size()) + `","unknown":1}`
	case 2:
		call.Name, call.Arguments = pick(c, "activate_skill", "deactivate_skill"), `{"skill_id":"extra"}`
	case 3:
		call.ID = pick(c, "sameSame1", "sameSame1", "\x00", fill(0, 5000))
	}
	return call
}

func (c *chaos) answer(r request) reply {
	answer := reply{Text: c.text(), Cut: c.below(10) == 0, Broken: c.below(20) == 0, NoUsage: c.below(4) == 0, NoIDs: c.below(4) == 0}
	switch c.below(20) {
	case 0:
		c.stop()
		<-r.Context.Done()
		return done
	case 1:
		return pick(c, fakemodel.Error(500, "", "oops"), fakemodel.Error(400, "", "no"), fakemodel.Error(401, "", "who?"), reply{Raw: "<html>"})
	case 2:
		answer.Text = pick(c, "", " \n")
	case 3, 4, 5:
		answer.Reasoning = c.text()
	}
	if !isSummary(r) {
		for range pick(c, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 2, 2, 3, pick(c, 5, 5, 40)) {
			answer.Calls = append(answer.Calls, c.call())
		}
	}
	return answer
}

// turn carries one message to its end, through crashes, stops and approvals.
func (c *chaos) turn(t *testing.T) {
	c.images = nil
	for range pick(c, 0, 0, 0, 1, 12) {
		c.images = append(c.images, agent.Image{Path: pick(c, "cat", "dog", "gone"), MediaType: "image/png"})
	}
	c.accept("[Ann] " + c.text())
	for tries := 0; tries == 0 || c.open(); tries++ {
		require.Less(t, tries, 200, "every turn ends")
		c.crashIn = pick(c, 0, 1+c.below(4), 1+c.below(20))
		outcome, err := c.resume()
		switch kind := failureKind(err); {
		case errors.Is(err, errCrash):
			if c.below(4) == 0 {
				c.restart()
			}
		case kind == agent.FailureTooLong:
			require.Less(t, c.ContextTokens, 8000, "only a tiny window cannot hold one step: %v", err)
		case kind == "" && err != nil:
			require.Contains(t, []error{context.Canceled, store.ErrTurnEnded, agent.ErrStepLimit, agent.ErrEmptyAnswer, agent.ErrCutBeforeAnswer}, cause(err))
		}
		if outcome.Awaiting != nil && c.below(8) == 0 {
			c.stop()
		} else if decision := pick(c, agent.Approved, agent.Denied); c.decide(decision) && decision == agent.Approved {
			for _, question := range outcome.Awaiting {
				c.approved += question.Call.Arguments
			}
		}
	}
}

func cause(err error) error {
	if errors.Is(err, context.Canceled) {
		return context.Canceled
	}
	return err
}

func TestWhateverHappensNoRequestIsRefusedAndNothingUnsafeRepeats(t *testing.T) {
	for seed := range seedCount() {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			c := &chaos{random: rand.New(rand.NewPCG(seed, 0))}
			rules := pick(c, fakemodel.Options{}, fakemodel.Options{RequireSignatures: true}, fakemodel.Options{Mistral: true}, fakemodel.Options{RequireReasoning: true})
			rules.ContextTokens, rules.NoRecord = pick(c, 1000+c.below(3000), 4000+c.below(12_000), 40_000), true
			c.rig = newRig(t, rules, func(r request) reply {
				answer := c.answer(r)
				if rules.Mistral {
					answer.Reasoning = "" // it never sends the field that it refuses
				}
				return answer
			})
			if rules == (fakemodel.Options{ContextTokens: rules.ContextTokens, NoRecord: true}) {
				c.api = openai.Responses // at the first restart, in the middle of the history
			}
			c.inTool = func() {
				if c.below(30) == 0 {
					c.stop()
				}
			}
			for range 15 {
				c.turn(t)
				if c.below(20) == 0 {
					_, err := c.store.Reset(t.Context(), session)
					require.NoError(t, err)
				}
			}
			assert.Empty(t, c.server.Violations())
			for tag, runs := range c.ran {
				assert.True(t, runs == 1 || strings.HasPrefix(tag, "look") || strings.HasPrefix(tag, "peek"), "%s ran %d times", tag, runs)
				assert.True(t, !strings.HasPrefix(tag, "pay") || strings.Contains(c.approved, tag), "%s ran unapproved", tag)
			}
		})
	}
}
