package crashtest

import (
	"fmt"
	"os/exec"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/storetest"
)

func TestAFullDiskLosesNothingAndWorkResumes(t *testing.T) {
	t.Parallel()
	if _, err := exec.LookPath("prlimit"); err != nil {
		t.Skip("no prlimit, with which to keep a running process from writing files")
	}
	w := newWorld(t, setup{chats: outageChats, maxSessions: 128})
	node := ready(w.start())
	limitFiles := func(size string) func() {
		return func() {
			output, err := exec.Command("prlimit", fmt.Sprint("--pid=", node.Pid), "--fsize="+size+":").CombinedOutput()
			require.NoError(t, err, "%s", output)
		}
	}
	w.sitOut(node, limitFiles("0"), limitFiles("unlimited"))

	sum := w.verify(0)
	assert.Equal(t, 2, sum.Charges)
	assert.Zero(t, sum.UnknownOutcomes, "a result waits for the disk, and is not thrown away")
}

func TestALostDatabaseLosesNothingAndWorkResumes(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{chats: outageChats, maxSessions: 128, postgres: storetest.PostgresURL(t)})
	link := newLink(t, w.postgres)
	node := ready(w.startOn(link.url))
	w.sitOut(node, link.cut, link.restore)
	assert.Equal(t, 2, w.verify(1).Charges)

	link.cut()
	node.Stop() // it does not wait for the database
}

func TestAnAnswerWaitsForAFullPostgresDiskAndIsNotPaidForAgain(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{chats: 1, maxSessions: 128, postgres: storetest.PostgresURL(t)})
	node := ready(w.start())
	refuseAnswers(t, w.postgres, "disk_full")
	asked := w.countModelCalls()

	w.post(w.chats[0], short)
	node.AwaitLog(`the turn waits`)
	storetest.Exec(t, w.postgres, `DROP FUNCTION refuse CASCADE`)
	w.awaitAnswers()
	assert.EqualValues(t, 1, asked.Load())
}

// refuseAnswers has PostgreSQL raise a condition in place of storing an answer of the model.
func refuseAnswers(t *testing.T, postgres, condition string) {
	storetest.Exec(t, postgres, `
		CREATE FUNCTION refuse() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RAISE `+condition+`; END';
		CREATE TRIGGER refuse BEFORE INSERT ON messages FOR EACH ROW WHEN (NEW.body LIKE '%piece%') EXECUTE FUNCTION refuse()`)
}

const outageChats = 7

// sitOut takes the store away from chats at every stage, and gives it back.
func (w *world) sitOut(node *bottest.Process, fail, mend func()) {
	t, sending, inTools, late, waiting := w.t, w.chats[:2], w.chats[2:4], w.chats[4:6], w.chats[6]
	held := w.trap(func(e event) bool {
		return e.moment == inTool || e.moment == inSend && strings.Contains(e.text, "piece3")
	})
	for i := range 2 {
		w.post(sending[i], long)
		w.post(inTools[i], charging)
	}
	held.await(4)
	w.post(waiting, cut)

	logged := len(node.Log())
	fail()
	held.release(true)
	for _, c := range late {
		c.say(short)
	}
	time.Sleep(4 * time.Second) // eight sweeps, in which nothing may happen

	for _, c := range late {
		assert.False(t, c.Acknowledged(c.said[0].id), "chat %d was acknowledged", c.n)
	}
	for _, c := range sending {
		w.change(func() { assert.Equal(t, 2, c.sends, "sends to chat %d", c.n) })
	}
	assertQuiet(t, node.Log()[logged:])
	mend()
	began := time.Now()
	w.awaitAnswers()
	t.Logf("all answered %v after the store came back", time.Since(began).Round(time.Millisecond))
}

// assertQuiet wants an outage logged, but not at each attempt.
func assertQuiet(t *testing.T, log string) {
	assert.Contains(t, log, "level=ERROR")
	times := map[string]int{}
	for _, message := range regexp.MustCompile(`msg="[^"]*"`).FindAllString(log, -1) {
		times[message]++
	}
	for message, n := range times {
		assert.LessOrEqual(t, n, 4, "lines with %s", message)
	}
}
