package shell_test

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/agent"
)

func TestTimeIsLimited(t *testing.T) {
	t.Parallel()
	f := start(t, "timeout: 100ms, max_timeout: 300ms")
	assert.Contains(t, f.run("sleep 600").Error, "timed out after 100ms")
	assert.Contains(t, f.call(t.Context(), admin, "shell_run", `{"command":"sleep 600","timeout_s":0.2}`).Error, "timed out after 200ms")
	assert.Contains(t, f.call(t.Context(), admin, "shell_run", `{"command":"sleep 600","timeout_s":1e30}`).Error, "timed out after 300ms")
}

func TestLongOutputKeepsItsStartAndEnd(t *testing.T) {
	t.Parallel()
	f := start(t, "max_output_bytes: 1000")
	r := f.run("seq 200000")
	assert.True(t, r.OK && r.Truncated)
	assert.Regexp(t, `(?s)^1\n2\n.*\[1287895 bytes of output left out\].*199999\n200000\n$`, r.Output)
	assert.False(t, f.run("head -c 1000 /dev/zero").Truncated)

	cramped := admin
	cramped.ResultBytes = 1500
	r = f.runAs(cramped, "echo start; head -c 5000 /dev/zero; echo end")
	assert.LessOrEqual(t, len(r.raw), cramped.ResultBytes, "though JSON takes six bytes for each")
	assert.Regexp(t, `(?s)^start.*end\n$`, r.Output)
	if !testing.Short() {
		assert.Contains(t, f.run("cat /dev/zero").Error, "printed more than 1024 MB")
	}
}

func TestMemoryIsLimitedForOneProcessAndForAll(t *testing.T) {
	t.Parallel()
	f := start(t, "memory_mb: 64, tmp_mb: 1")
	assert.Equal(t, []string{"the limit on memory is 64 MB"}, f.run(`python3 -c 'b"x" * (100 << 20)'`).Notes)
	assert.Contains(t, f.run(`for i in 1 2 3; do python3 -c 'import time; x = b"x" * (30 << 20); time.sleep(600)' & done; wait`).Error,
		"too much memory; the limit is 64 MB")
	assert.Contains(t, f.run(`python3 -c 'import mmap, time; m = mmap.mmap(-1, 100 << 20); [m.write(b"x" * 4096) for _ in range(25600)]; time.sleep(600)'`).Error,
		"too much memory")
	for _, folder := range []string{"/tmp", "/dev/shm"} {
		assert.Equal(t, []string{"the limit on /tmp is 1 MB"}, f.run("head -c 2M /dev/zero > "+folder+"/big").Notes)
	}
}

func TestProcessesAreLimited(t *testing.T) {
	t.Parallel()
	f := start(t, "max_processes: 32")
	assert.Contains(t, f.run("for i in $(seq 60); do sleep 600 & done; wait").Error, "too many processes; the limit is 32")
	assert.Contains(t, f.run("ulimit -u 33").Output, "not permitted")
}

func TestAFileIsLimited(t *testing.T) {
	t.Parallel()
	f := start(t, "", "files: {max_file_bytes: 1000}")
	assert.Equal(t, []string{"the limit on a file's size is 1000 bytes"}, f.run("head -c 2000 /dev/zero > big").Notes)
	assert.Equal(t, "1000", f.output("stat -c %s big"))
}

func TestTheQuotaHoldsDuringAndAfterARun(t *testing.T) {
	t.Parallel()
	f := start(t, "", "files: {max_session_bytes: 10000}")
	f.output("head -c 6000 /dev/zero > old")

	during := f.run("mv old moved; mkdir hidden; head -c 6000 /dev/zero > hidden/new; chmod 0 hidden; sleep 600")
	assert.Contains(t, during.Error, "stopped: too large: a session's files may hold 10000 bytes")
	assert.Contains(t, during.Notes[0], `"hidden/new"`)
	assert.Contains(t, f.run("head -c 6000 /dev/zero > quick").Error, "10000 bytes")
	assert.Equal(t, "./moved", f.output("find . -type f"), "only what was new is removed")

	assert.Contains(t, f.run("dd if=/dev/zero bs=6000 count=1 status=none >> moved").Error, "10000 bytes")
	assert.Contains(t, f.run("echo more >> moved").Notes[0], "past their quota")
	assert.Equal(t, "12000", f.output("stat -c %s moved; rm moved"))
	f.output("echo room again > small")
}

func TestManyFilesAndDeepFoldersAreLimited(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	deep := f.run(`python3 -c 'import os
for _ in range(600): os.mkdir("level"); os.chdir("level")'`)
	assert.Contains(t, deep.Error, "a folder's path may have 1024 bytes")
	assert.NoDirExists(t, filepath.Join(f.work(admin), strings.Repeat("level/", 172)))
	f.output("rm -r level")
	if !testing.Short() {
		assert.Contains(t, f.run("seq 10050 | xargs touch").Error, "10000 files")
		assert.Equal(t, "10000", f.output("ls | wc -l"))
	}
}

func TestCommandsAtOnceAreLimitedForAChatAPersonAndTheNode(t *testing.T) {
	t.Parallel()
	f := start(t, "max_commands_per_session: 1, max_commands_per_person: 1, max_commands: 2", "access: {cap_shell: {who: everyone}}")
	third := agent.Caller{Session: "tg::3", Speaker: agent.Speaker{ID: "3"}}
	f.activate(member, "cap_shell")
	f.activate(third, "cap_shell")

	stopMember := f.hold(member, "")
	assert.Contains(t, f.runAs(inGroup, "true").Error, "this chat is already running 1")
	stopAdmin := f.hold(admin, "")
	assert.Contains(t, f.runAs(inGroup, "true").Error, "this person is already running 1")
	assert.Contains(t, f.runAs(third, "true").Error, "the bot is already running 2")
	stopMember()
	stopAdmin()
	assert.True(t, f.runAs(inGroup, "true").OK)
}
