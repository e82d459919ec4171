package bots

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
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

// asking has a tool that needs consent, and a model that calls it for each word "work" and
// otherwise answers with the last result. It returns the count of the tool's runs.
func asking(r *rig, consent agent.Consent) *atomic.Int64 {
	var runs atomic.Int64
	r.tool = agent.Admission{Consent: &consent, Run: func(context.Context) agent.Result {
		return agent.Result{JSON: json.RawMessage(fmt.Sprintf(`{"ok":true,"run":%d}`, runs.Add(1)))}
	}}
	r.answer = func(_ context.Context, request agent.Request) (agent.Reply, error) {
		last := lastMessage(request)
		if last.Role == agent.RoleTool {
			return textReply("result: " + last.Text), nil
		}
		reply := textReply("heard " + firstLine(request))
		for i := range strings.Count(last.Text, "work") {
			reply.Calls = append(reply.Calls, agent.ToolCall{Name: "work", Arguments: fmt.Sprintf(`{"n":%d,"text":%q}`, i, firstLine(request))})
		}
		return reply, nil
	}
	return &runs
}

var actsInShop = agent.Consent{Reason: agent.ActsElsewhere, Service: "shop"}

func (r *rig) sayInPrivate(from, text string) {
	message := r.inbound(from, text)
	message.At.Chat, message.At.Private = from, true
	require.NoError(r.t, r.receiver().Accept(r.t.Context(), message))
}

func TestWaitingTurnsHoldUpNobodyAndGoOnInAnyOrder(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := newRig(t, db)
		runs := asking(r, actsInShop)
		r.start().say("ann", "work for ann")
		r.expect("/deny 1")
		r.say("bob", "work and work for bob")
		r.expect("/deny 2")
		r.say("ann", "still there?")
		r.expect("heard still there?")
		assert.Contains(t, r.lastRequest().Messages[2].Text, "not run yet")

		r.say("bob", "/approve")
		r.expect(`"run":2`)
		r.say("ann", "/deny")
		r.expect("the user denied this call")
		r.say("ann", "and now?")
		r.expect("heard and now?")

		var roles []string
		for _, message := range r.lastRequest().Messages {
			roles = append(roles, string(message.Role))
			assert.NotContains(t, message.Text, "not run yet")
		}
		assert.Equal(t, "user assistant user assistant tool tool assistant user assistant tool assistant user", strings.Join(roles, " "))
		assert.EqualValues(t, 2, runs.Load())
		found, err := db.TurnsBefore(t.Context(), rigSession, 0, 3)
		require.NoError(t, err)
		assert.Len(t, found.Turns[0].Messages, 5, "a page finds bob's turn, which lies before ann's older one")
	})
}

func TestASummaryDoesNotSwallowAWaitingTurn(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		r := newRig(t, db)
		asking(r, actsInShop)
		var summaries atomic.Int64
		answer := r.answer
		r.settings.Agent.ContextTokens, r.answer = 4000, func(ctx context.Context, request agent.Request) (agent.Reply, error) {
			if !strings.HasPrefix(request.System, "Summarise") {
				return answer(ctx, request)
			}
			summaries.Add(1)
			assert.NotContains(t, lastMessage(request).Text, "zebra")
			return textReply("the gist"), nil
		}
		r.start().say("ann", "work on the zebra")
		r.expect("/deny 1")
		for i := 0; summaries.Load() == 0; i++ {
			require.Less(t, i, 50)
			r.say("bob", fmt.Sprintf("chat %d.\n%s", i, strings.Repeat("word ", 400)))
			r.expect(fmt.Sprintf("heard chat %d.", i))
		}
		r.say("ann", "/approve")
		r.expect(`"run":1`)
		messages := r.lastRequest().Messages
		assert.Contains(t, messages[len(messages)-3].Text, "work on the zebra")
	})
}

func TestStopSparesWhatOthersWaitForAndRecordsWhoWithdrewACard(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	runs := asking(r, actsInShop)
	r.start()
	for i, person := range []string{"ann", "bob", "boss"} {
		r.say(person, "work")
		r.expect(fmt.Sprint("/deny ", i+1))
	}
	states := func() (lines []string) {
		page, err := r.store.TurnsBefore(t.Context(), rigSession, 0, 9)
		require.NoError(t, err)
		slices.SortFunc(page.Approvals, func(a, b store.ApprovalState) int { return int(a.ID - b.ID) })
		for _, call := range page.Approvals {
			lines = append(lines, strings.TrimSpace(fmt.Sprint(call.Decision, " ", call.DecidedBy)))
		}
		return lines
	}
	r.say("bob", "/stop")
	r.say("boss", "/stop")
	assert.Equal(t, []string{"", "withdrawn test:bob", "withdrawn test:boss"}, states())
	r.say("boss", "/stop")
	assert.Equal(t, "withdrawn test:boss", states()[0])
	r.settle()
	assert.Zero(t, runs.Load())
}

func TestAScheduleAsksItsCreatorInPrivateOrElseInItsChat(t *testing.T) {
	for name, reachable := range map[string]bool{"in private": true, "in its chat": false} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, storetest.Open(t))
			runs := asking(r, actsInShop)
			r.refuse = func(message Outbound, _ string) error {
				if message.To.Chat == "ann" && !reachable {
					return ErrChatGone
				}
				return nil
			}
			r.start().startSchedule()
			card := r.expect("/deny 1")
			assert.Len(t, card.Buttons, 4)
			r.startSchedule()
			open, err := r.store.Unanswered(t.Context(), rigSession)
			require.NoError(t, err)
			assert.Len(t, open, 1, "no run piles up behind one that waits")

			if reachable {
				assert.Equal(t, "ann", card.To.Chat)
				r.sayInPrivate("ann", "/approve")
			} else {
				assert.Equal(t, "room", card.To.Chat)
				require.Len(t, card.Mentions, 1)
				assert.Equal(t, "ann", card.Mentions[0].UserID)
				r.say("ann", "/approve")
			}
			assert.Equal(t, "room", r.expect("result: ").To.Chat)
			assert.EqualValues(t, 1, runs.Load())
		})
	}
}

func TestAnUnansweredCardIsShownOnceAndIsNoFailedRun(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	runs := asking(r, actsInShop)
	r.settings.ApprovalTimeout = time.Millisecond
	r.answer = func(context.Context, agent.Request) (agent.Reply, error) { return callReply("", "{}"), nil } // until the step limit
	r.start().startSchedule()
	r.settle()

	assert.Len(t, slices.DeleteFunc(r.texts(), func(text string) bool { return !strings.Contains(text, "/deny") }), 1)
	schedules, err := Scheduler.List(t.Context(), r.store, rigSession)
	require.NoError(t, err)
	assert.Zero(t, schedules[0].Failures)
	assert.Zero(t, runs.Load())
}

func TestAHookAsksTheAdminsWhoCanAllowItAlways(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	asking(r, actsInShop)
	r.start()
	post := func() {
		require.NoError(t, PostEvent(t.Context(), r.store, rigSession, "ci", "work"))
	}
	post()
	assert.Equal(t, "boss", r.expect("/deny 1").To.Chat)
	r.say("ann", "/approve 1")
	r.expect("Only an admin")
	r.sayInPrivate("boss", "/approve always")
	r.expect(`"run":1`)
	post()
	r.expect(`"run":2`)
	r.say("boss", "/allowed")
	r.expect("hook:ci")
}

func TestAConsentForEachTimeCannotBeWidened(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	runs := asking(r, agent.Consent{Reason: "pays", Service: "bank", EachTime: true})
	r.start().say("ann", "work")
	assert.Len(t, r.expect("will run in `bank`").Buttons, 2)
	r.say("ann", "/approve always")
	r.expect(`"run":1`)
	r.say("ann", "work")
	r.expect("/deny 2")
	assert.EqualValues(t, 1, runs.Load())
}

func TestACardWithLongArgumentsAttachesThoseOfEveryCall(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	asking(r, actsInShop)
	text := "work work work " + strings.Repeat("x", 1500)
	r.start().say("ann", text)
	card := r.expect("/deny 1")
	assert.Less(t, len(card.text), 1024)
	var calls []struct {
		Tool      string
		Arguments struct{ Text string }
	}
	require.NoError(t, json.Unmarshal([]byte(card.file), &calls))
	require.Len(t, calls, 3)
	assert.Equal(t, text, calls[2].Arguments.Text)
}

func TestACardShowsWhatTheModelWroteAsEscapes(t *testing.T) {
	assert.Equal(t, `{"title":"报告","body":"a\u202eb"}`, showArguments(`{"title": "\u62a5\u544a", "body": "a\u202eb"}`, 0))
}
