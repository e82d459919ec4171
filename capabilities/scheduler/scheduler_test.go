package scheduler

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

const (
	topic agent.SessionID = "tg::-100::7"
	first string          = `{"schedule_id":1}`
)

var ann = agent.Caller{Session: topic, Speaker: agent.Speaker{ID: "1", Name: "Ann"}}

// rig is a scheduler on a fake clock, which starts at midnight UTC on a Tuesday.
type rig struct {
	*Scheduler
	t   *testing.T
	now time.Time
}

func newRig(t *testing.T, s *store.Store) *rig {
	r := &rig{t: t, now: moment(t, "2030-01-01T00:00:00Z")}
	r.Scheduler = New(s, Options{MinInterval: time.Minute, MaxPerSession: 3, Skills: capabilities.NewGate(t.TempDir(), s).SkillsForLater, Now: func() time.Time { return r.now }})
	return r
}

// call returns a tool's result, or the text of its error.
func (r *rig) call(caller agent.Caller, name, arguments string) string {
	tools := r.Group().Tools
	i := slices.IndexFunc(tools, func(tool capabilities.Tool) bool { return tool.Name == "scheduler_"+name })
	ran, err := tools[i].Run(r.t.Context(), caller, []byte(arguments))
	result := ran.JSON
	if err != nil {
		return err.Error()
	}
	return string(result)
}

func (r *rig) annAdds(when string) {
	require.Contains(r.t, r.call(ann, "add", `{"prompt":"p",`+when+`}`), `"ok":true`)
}

// after moves the clock, fires, ends each turn that follows, and returns their messages.
func (r *rig) after(d time.Duration, ending store.Ending) (fired []store.Incoming) {
	r.now = r.now.Add(d)
	require.NoError(r.t, r.fireDue(r.t.Context()))
	for {
		turn, _, err := r.store.NextTurn(r.t.Context(), topic)
		require.NoError(r.t, err)
		if turn == nil {
			return fired
		}
		var run runDetail
		require.NoError(r.t, json.Unmarshal(turn.Messages[0].Detail, &run))
		ending.Commit = run.countFailures(ending.Outcome, store.Outgoing{Session: topic, Markdown: "paused"})
		require.NoError(r.t, turn.End(r.t.Context(), ending))
		fired = append(fired, turn.Messages...)
	}
}

func (r *rig) runsAfter(d time.Duration) int {
	return len(r.after(d, store.Ending{Outcome: store.Answered}))
}

func (r *rig) told() (texts []string) {
	for {
		delivery, due, err := r.store.NextDelivery(r.t.Context(), topic)
		require.NoError(r.t, err)
		if !due {
			return texts
		}
		texts = append(texts, delivery.Markdown)
		delivery.Done = true
		require.NoError(r.t, r.store.SaveDelivery(r.t.Context(), delivery))
	}
}

func TestNineInShanghaiFiresAtOneUTC(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	assert.JSONEq(t, `{"ok":true,"schedule_id":1,"prompt":"Brief me","cron":"0 9 * * *","timezone":"Asia/Shanghai",
		"next_run":"2030-01-01T09:00:00+08:00","next_weekday":"Tuesday","creator":"Ann"}`,
		r.call(ann, "add", `{"prompt":"Brief me","cron":"0 9 * * *","timezone":"Asia/Shanghai"}`))
	assert.Zero(t, r.runsAfter(time.Hour-time.Millisecond))
	assert.Equal(t, 1, r.runsAfter(time.Millisecond))
	assert.Zero(t, r.runsAfter(day-time.Millisecond))
	assert.Equal(t, 1, r.runsAfter(time.Millisecond))
}

func TestARunHasItsCreatorAndTheSkillsOfThatTime(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	require.NoError(t, r.store.ActivateSkill(t.Context(), topic, "cap_web", ""))
	scheduled := ann
	scheduled.Origin.Unattended, scheduled.Pinned = true, []string{"cap_web", "cap_files"}
	assert.Contains(t, r.call(scheduled, "add", `{"prompt":"p","at":"00:00:30"}`), "no sooner than 1m0s")
	r.call(scheduled, "add", `{"prompt":"Fetch the news","at":"00:05"}`)
	require.NoError(t, r.store.DeactivateSkills(t.Context(), topic, "cap_web"))
	_, err := r.store.Reset(t.Context(), topic)
	require.NoError(t, err)

	fired := r.after(time.Hour, store.Ending{Outcome: store.Answered})
	require.Len(t, fired, 1)
	assert.Equal(t, "Fetch the news", fired[0].Text)
	assert.Equal(t, ann.Speaker, fired[0].From)
	assert.Equal(t, []string{"cap_web", "cap_files", "cap_history"}, fired[0].Skills)
	assert.Equal(t, `{"ok":true,"schedules":[]}`, r.call(ann, "list", `{}`))
}

func TestADelayRunsOnceAndCannotBeChainedQuicklyWithNoSkillActivated(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	r.annAdds(`"at":"10m"`)
	assert.Zero(t, r.runsAfter(10*time.Minute-time.Millisecond))
	fired := r.after(time.Millisecond, store.Ending{Outcome: store.Answered})
	require.Len(t, fired, 1)
	scheduled := ann
	scheduled.Origin.Unattended = true
	assert.Contains(t, r.call(scheduled, "add", `{"prompt":"p","at":"in 1s"}`), "no sooner than 1m0s")
	assert.Zero(t, r.runsAfter(day))
}

func TestRunsMissedWhileDownCollapseIntoOne(t *testing.T) {
	place := store.Options{Dir: storetest.Dir(t)}
	before, err := store.Open(t.Context(), place)
	require.NoError(t, err)
	r := newRig(t, before)
	r.annAdds(`"every":"30m"`)
	r.annAdds(`"cron":"0,30 * * * *"`)
	require.NoError(t, before.Close())

	r = newRig(t, storetest.OpenAt(t, place))
	assert.Equal(t, 2, r.runsAfter(400*day+10*time.Minute))
	assert.Zero(t, r.runsAfter(19*time.Minute))
	assert.Equal(t, 2, r.runsAfter(time.Minute), "both keep their rhythm")
}

func TestProcessesThatFireTogetherFireOnce(t *testing.T) {
	storetest.EachPlace(t, func(t *testing.T, place store.Options) {
		r := newRig(t, storetest.OpenAt(t, place))
		other := New(storetest.OpenAt(t, place), r.options)
		r.annAdds(`"every":"1m"`)
		for range 5 {
			r.now = r.now.Add(time.Minute)
			stale, err := r.store.dueSchedules(t.Context(), r.now, 1)
			require.NoError(t, err)
			var firing sync.WaitGroup
			for _, s := range []*Scheduler{r.Scheduler, other, r.Scheduler, other} {
				firing.Go(func() { assert.NoError(t, s.fireDue(t.Context())) })
			}
			firing.Wait()
			assert.Equal(t, 1, r.runsAfter(0))
			require.NoError(t, other.fire(t.Context(), stale[0], r.now))
			assert.Zero(t, r.runsAfter(0), "nor does one that was slow")
		}
	})
}

func TestRunsDoNotPileUpBehindABusyChat(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	r.annAdds(`"every":"1m"`)
	for range 3 {
		r.now = r.now.Add(time.Minute)
		require.NoError(t, r.fireDue(t.Context()))
	}
	assert.Equal(t, 1, r.runsAfter(0))
}

func TestOneCallFiresMoreThanABatch(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	for i := range fireBatch {
		r.call(agent.Caller{Session: agent.SessionID(fmt.Sprint("tg::", i))}, "add", `{"prompt":"p","at":"00:01"}`)
	}
	r.annAdds(`"at":"00:02"`)
	assert.Equal(t, 1, r.runsAfter(time.Hour))
}

func TestThreeFailuresInARowPauseAScheduleAndTellTheChat(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	r.annAdds(`"every":"30m"`)
	for _, outcome := range []store.Outcome{store.Failed, store.Failed, store.Answered, store.Failed, store.OverBudget, store.Failed, store.Failed} {
		assert.Empty(t, r.told())
		assert.Len(t, r.after(30*time.Minute, store.Ending{Outcome: outcome}), 1)
	}
	assert.Equal(t, []string{"paused"}, r.told())
	assert.Zero(t, r.runsAfter(day))
	assert.Contains(t, r.call(ann, "list", `{}`), `"paused":true,"failures":3`)

	r.call(ann, "resume", first)
	assert.NotContains(t, r.call(ann, "list", `{}`), "failures")
	assert.Equal(t, 1, r.runsAfter(30*time.Minute))
}

func TestResumingSkipsThePauseButMakesUpASingleRun(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		r := newRig(t, s)
		r.annAdds(`"every":"1h"`)
		r.annAdds(`"at":"01:00"`)
		assert.Contains(t, r.call(ann, "pause", first), `"paused":true`)
		r.call(ann, "pause", `{"schedule_id":2}`)
		assert.Zero(t, r.runsAfter(150*time.Minute))

		for range 2 {
			assert.Contains(t, r.call(ann, "resume", first), `"next_run":"2030-01-01T03:00:00Z"`)
		}
		assert.Zero(t, r.runsAfter(0))
		r.call(ann, "resume", `{"schedule_id":2}`)
		assert.Equal(t, 1, r.runsAfter(0))
		assert.Equal(t, 1, r.runsAfter(30*time.Minute))

		assert.Equal(t, `{"ok":true,"schedule_id":1}`, r.call(ann, "remove", first))
		assert.Zero(t, r.runsAfter(day))
	})
}

func TestOnlyTheCreatorOrAnAdminInTheSameChatChangesASchedule(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	r.annAdds(`"every":"1h"`)
	elsewhere := agent.Caller{Session: "tg::-100", Speaker: agent.Speaker{ID: "1", Admin: true}}
	member := agent.Caller{Session: topic, Speaker: agent.Speaker{ID: "2"}}
	assert.Equal(t, `{"ok":true,"schedules":[]}`, r.call(elsewhere, "list", `{}`))
	for _, tool := range []string{"pause", "resume", "remove"} {
		assert.Contains(t, r.call(elsewhere, tool, first), "has no schedule 1")
		assert.Contains(t, r.call(member, tool, first), "only its creator or an admin")
	}
	member.Speaker.Admin = true
	assert.Contains(t, r.call(member, "pause", first), `"ok":true`)
	assert.Contains(t, r.call(agent.Caller{Session: topic, Operator: true}, "remove", first), `"ok":true`)
}

func TestPromptsAndTheirNumberAreBounded(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	add := func(prompt string) string { return r.call(ann, "add", `{"every":"1h","prompt":"`+prompt+`"}`) }
	assert.Contains(t, add(" "), "between 1 and 8000 bytes")
	assert.Contains(t, add(strings.Repeat("x", maxPromptBytes+1)), "between 1 and 8000 bytes")
	for range 3 {
		assert.Contains(t, add(strings.Repeat("x", maxPromptBytes)), `x…"`)
	}
	assert.Contains(t, add("x"), "may have 3 schedules")
}

func TestAScheduleThatCannotBeReadPausesAlone(t *testing.T) {
	r := newRig(t, storetest.Open(t))
	_, err := r.store.AddSchedule(t.Context(), Schedule{Session: topic, NextAt: r.now, Cron: "@daily", Timezone: "Gone/Away"}, 1)
	require.NoError(t, err)
	r.annAdds(`"every":"1h"`)
	assert.Equal(t, 1, r.runsAfter(time.Hour))
	assert.Equal(t, 1, r.runsAfter(time.Hour))
	assert.Equal(t, []string{pausedUnreadable.In("en", 1)}, r.told())
}

func BenchmarkFireDueWithNothingDue(b *testing.B) {
	s := New(storetest.Open(b), Options{})
	for range 1000 {
		_, err := s.store.AddSchedule(b.Context(), Schedule{Session: topic, NextAt: time.Now().Add(day)}, 1000)
		require.NoError(b, err)
	}
	for b.Loop() {
		require.NoError(b, s.fireDue(b.Context()))
	}
}
