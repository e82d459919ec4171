package shell_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUnpackingPastTheQuotaLosesNoLog(t *testing.T) {
	t.Parallel()
	f := start(t, "", "files: {max_session_bytes: 10000}")
	before := f.output("for n in 1 2 3; do yes $n | head -c 4000 | gzip > $n.log.gz; done; sha256sum *")
	unpacked := f.run("gunzip *.gz")
	assert.Contains(t, unpacked.Error, "10000 bytes")
	assert.Contains(t, unpacked.Notes[0], "taken back")
	assert.Equal(t, before, f.output("sha256sum *"))
}

func TestWhatACommandDestroysCanBeRestored(t *testing.T) {
	t.Parallel()
	f := start(t, "")
	f.output("echo signed > contract; mkdir logs; echo one > logs/1")
	f.output("touch -r contract /tmp/then; echo ruined > contract; touch -r /tmp/then contract; rm -r logs")
	for _, path := range []string{"/work/contract", "logs"} {
		restored := f.call(t.Context(), admin, "files_restore", `{"path":"`+path+`"}`)
		require.True(t, restored.OK, restored.raw)
	}
	assert.Equal(t, "signed\none", f.output("cat contract logs/1"))
}

func TestACommandWaitsWhileAnotherTurnsRuns(t *testing.T) {
	t.Parallel()
	f, task := start(t, ""), admin
	task.Turn = 7
	stop := f.hold(task, "")
	refused := f.call(t.Context(), admin, "shell_run", `{"command":"touch early","timeout_s":0.2}`)
	assert.Contains(t, refused.Error, "another turn's command")

	waiting := make(chan result)
	go func() { waiting <- f.runAs(admin, "ls") }()
	stop()
	late := <-waiting
	assert.True(t, late.OK, late.raw)
	assert.NotContains(t, late.raw, "early")
}
