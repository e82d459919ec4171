package lua

import (
	"fmt"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/confine/child"
	"skillgate/internal/testkit/storetest"
)

func TestAScriptThatAllocatesTwoGigabytesFailsAlone(t *testing.T) {
	n := newNode(t, storetest.Open(t))
	for _, source := range []string{
		`print(pcall(string.rep, "x", 2^31))`,
		`local s = "x" for i = 1, 31 do s = s .. s end`,
		`local t = {} for i = 1, 2048 do t[i] = ("x"):rep(2^20) end`,
		`local t = {} for i = 1, 2^25 do t[i] = {} end`,
	} {
		assert.Contains(t, n.run(source).Error, "ran out of memory: the limit is 64 MB", source)
	}
	r := n.run(`for i = 1, 300 do local garbage = ("x"):rep(2^20) end print("fine")`)
	assert.Equal(t, "fine\n", r.Output, r.Error)
}

func TestAScriptThatNeverEndsIsStoppedAtItsDeadline(t *testing.T) {
	n := newNode(t, storetest.Open(t), func(o *runnerOptions) { o.Timeout = 300 * time.Millisecond })
	for _, source := range []string{
		`while true do pcall(function() while true do end end) end`,
		`print(("a"):rep(200):find(("a*"):rep(20) .. "b"))`,
		`sleep(math.huge)`,
	} {
		call := n.script(source)
		call.TimeoutMS = 1 << 53
		assert.Equal(t, "the script timed out: it was stopped after 300ms", n.call("lua_run_script", call).Error, source)
	}
	assert.Contains(t, n.call("lua_run_script", runArgs{Path: "s.lua", TimeoutMS: 50}).Error, "after 50ms")
	assert.Contains(t, n.call("lua_run_script", runArgs{Path: "s.lua", TimeoutMS: -1}).Error, "negative")
}

func TestLongOutputKeepsItsStartAndEnd(t *testing.T) {
	n := newNode(t, storetest.Open(t))
	const source = `print("first") for i = 1, 1000 do print(("中"):rep(300)) end print("last")`
	for resultBytes, limit := range map[int]int{0: maxOutputBytes + 30, 1000: 600} {
		n.caller.ResultBytes = resultBytes
		printed := n.run(source).Output
		assert.Regexp(t, `(?s)^first\n.*\[output truncated\].*last\n$`, printed)
		assert.Less(t, len(printed), limit)
	}
}

func TestDirectRunsPastTheCapsAreRefused(t *testing.T) {
	n := newNode(t, storetest.Open(t))
	take := func(person child.Person) {
		_, err := n.directRuns.Take(person)
		require.NoError(t, err)
	}
	for range maxDirectRunsPerPerson {
		take(child.PersonOf(n.caller))
	}
	assert.Contains(t, n.run("").Error, "one person may run 4 scripts at once")

	n.caller.Speaker.ID = "another"
	for i := range maxDirectRuns - maxDirectRunsPerPerson - 1 {
		take(child.Person(fmt.Sprint(i)))
	}
	assert.True(t, n.run("").OK)
	take("last") // the run gave its place back
	assert.Contains(t, n.run("").Error, "16 scripts are running already")
}
