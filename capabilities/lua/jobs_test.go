package lua

import (
	"context"
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/agent/skills"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

const endless = `print("working") while true do sleep(1000) end`

func (n node) start(source string) result {
	return n.call("lua_run_script_async", startArgs{runArgs: n.script(source)})
}

// reports waits until the outbox has count messages.
func (n node) reports(count int) (texts []string) {
	var queued []store.Delivery
	require.Eventually(n, func() bool {
		queued, _ = n.options.Store.Undelivered(n.Context())
		return len(queued) >= count
	}, time.Minute, 10*time.Millisecond)
	for _, message := range queued {
		texts = append(texts, string(message.Session)+" "+message.Markdown)
	}
	return texts
}

func TestAJobOutlivesItsTurnAndReportsToItsChat(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		n := newNode(t, s)
		done := n.call("lua_run_script_async", startArgs{n.script("sleep(50) print('``` 42')"), "sum"})
		assert.Equal(t, jobRunning, done.Status)
		n.reports(1)
		n.caller.Speaker.Language = "zh"
		failed := n.start("error('boom')")
		assert.Equal(t, []string{
			fmt.Sprintf("tg::1 The Lua job `sum` (`%s`) has finished.\n\n````\n``` 42\n````", done.JobID),
			fmt.Sprintf("tg::1 Lua 任务 `s.lua`（`%s`）运行失败。\n\n```\nscript error: s.lua:1: boom\n```", failed.JobID),
		}, n.reports(2))

		assert.Equal(t, "``` 42\n", n.call("lua_get_async_job", jobArgs{done.JobID}).Output)
		assert.Contains(t, n.call("lua_get_async_job", jobArgs{failed.JobID}).Failure, "boom")
		assert.Equal(t, jobDone, n.call("lua_stop_async_job", jobArgs{done.JobID}).Status)
		jobs := n.call("lua_list_async_jobs", struct{}{}).Jobs
		require.Len(t, jobs, 2)
		assert.Equal(t, jobFailed, jobs[0].Status)
	})
}

func TestAJobHasADeadline(t *testing.T) {
	n := newNode(t, storetest.Open(t), func(o *runnerOptions) { o.JobTimeout = 50 * time.Millisecond })
	n.start(endless)
	assert.Regexp(t, `(?s)failed.*timed out`, n.reports(1)[0])
}

func TestALiveJobGuardsItsOwnSessionUntilItIsStopped(t *testing.T) {
	storetest.EachPlace(t, func(t *testing.T, place store.Options) {
		n, console := newNode(t, storetest.OpenAt(t, place)), newNode(t, storetest.OpenAt(t, place))
		console.caller.Operator = true
		assert.Contains(t, console.start(endless).Error, "cannot be started by `cap call`")
		job := jobArgs{n.start("print('working') while true do end").JobID}

		var blocked *skills.GuardError
		require.ErrorAs(t, console.gate.Deactivate(t.Context(), console.caller, "cap_lua_run"), &blocked)
		assert.Regexp(t, `^1 Lua async job\(s\) still running\. `, blocked.Reason)

		other := n.in("tg::2")
		assert.Equal(t, "2\n", other.run("print(1 + 1)").Output)
		assert.Contains(t, other.call("lua_stop_async_job", job).Error, "job not found")
		assert.Zero(t, other.call("lua_stop_all_async_jobs", struct{}{}).Stopped)
		assert.NoError(t, other.gate.Deactivate(t.Context(), other.caller, "cap_lua_run"))

		require.Eventually(t, func() bool { return console.call("lua_get_async_job", job).Output == "working\n" }, time.Minute, 50*time.Millisecond)
		assert.Equal(t, jobStopped, console.call("lua_stop_async_job", job).Status)
		assert.NoError(t, console.gate.Deactivate(t.Context(), console.caller, "cap_lua_run"))
		assert.Contains(t, n.reports(1)[0], "was stopped")
	})
}

func TestJobsAreCappedPerSessionAndOverall(t *testing.T) {
	n := newNode(t, storetest.Open(t))
	for range 2 {
		require.Empty(t, n.start(endless).Error)
	}
	assert.Contains(t, n.start(endless).Error, "this chat may run 2 job(s)")
	other := n.in("tg::2")
	require.True(t, other.start(endless).OK)
	assert.Contains(t, other.start(endless).Error, "all chats together may run 3 job(s)")
	assert.Equal(t, 2, n.call("lua_stop_all_async_jobs", struct{}{}).Stopped)
	assert.True(t, other.start(endless).OK)
}

func TestAShutdownEndsJobsAsInterrupted(t *testing.T) {
	n := newNode(t, storetest.Open(t))
	job := n.start(endless)
	n.exit()
	stored, _, err := n.store().job(t.Context(), n.caller.Session, job.JobID)
	require.NoError(t, err)
	assert.Equal(t, jobInterrupted, stored.State)
	assert.Contains(t, n.reports(1)[0], "was interrupted")
	assert.Contains(t, n.start(endless).Error, "shutting down")
}

func TestAJobWhoseProcessDiedIsReportedAndHoldsNothing(t *testing.T) {
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		n := newNode(t, s, func(o *runnerOptions) { o.MaxJobs = 1 })
		orphan := func(id string) { // a row with a free lock is what a crash leaves
			require.NoError(t, Store{s}.StartJob(t.Context(), Job{ID: id, Session: n.caller.Session, Name: "old"}, JobCaps{PerSession: 9, Overall: 9}))
		}
		orphan("guard")
		assert.NoError(t, n.gate.Deactivate(t.Context(), n.caller, "cap_lua_run"))
		orphan("cap")
		assert.True(t, n.in("tg::2").start(endless).OK)

		orphan("restart")
		ctx, cancel := context.WithCancel(t.Context())
		stopped := make(chan struct{})
		go func() {
			defer close(stopped)
			n.runner.run(ctx)
		}()
		reports := n.reports(3)
		cancel()
		<-stopped
		require.Len(t, reports, 3)
		assert.Contains(t, reports[2], "tg::1 The Lua job `old` (`restart`) was interrupted")
	})
}

func TestOneMemberCannotFillEveryPlaceFromManyTopics(t *testing.T) {
	n := newNode(t, storetest.Open(t), func(o *runnerOptions) { o.MaxJobsPerPerson = 1 })
	start := func(topic agent.SessionID, person string) string {
		in := n.in(topic)
		in.caller.Speaker.ID = person
		return in.call("lua_run_script_async", in.script("sleep(60000)")).Error
	}
	assert.Empty(t, start("tg::-1::1", "7"))
	assert.Contains(t, start("tg::-1::2", "7"), "one person may run 1 job(s) at once")
	assert.Empty(t, start("tg::-1::2", "42"))
}
