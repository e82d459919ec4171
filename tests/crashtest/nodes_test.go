package crashtest

import (
	"math/rand/v2"
	"syscall"
	"testing"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/storetest"
)

func (w *world) startThree() []*bottest.Process {
	nodes := []*bottest.Process{w.start(), w.start(), w.start()} // at once, on an empty database
	for _, node := range nodes {
		ready(node)
	}
	return nodes
}

// count asks the database for a number.
func count(t *testing.T, postgres, query string) (n int) {
	t.Helper()
	conn, err := pgx.Connect(t.Context(), postgres)
	require.NoError(t, err)
	defer conn.Close(t.Context())
	require.NoError(t, conn.QueryRow(t.Context(), query).Scan(&n))
	return n
}

func TestThreeNodesKilledInTurnLoseNothing(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{chats: 8, maxSessions: 128, postgres: storetest.PostgresURL(t)})
	nodes := w.startThree()
	l, random := w.startLoad(), rand.New(rand.NewPCG(*seed, 2))
	for kill := range *kills {
		l.runFor(10 + random.IntN(90))
		time.Sleep(time.Duration(random.IntN(3000)) * time.Microsecond)
		nodes[kill%3].Crash()
		nodes[kill%3] = ready(w.start())
	}
	l.stop()

	sum := w.verify(*kills)
	assert.Positive(t, sum.Charges)
	t.Logf("%d kills: %+v; %s", *kills, sum, w.suspects())
}

func TestThreeNodesShareTheWorkAndOnePolls(t *testing.T) {
	t.Parallel()
	w := newWorld(t, setup{chats: 60, maxSessions: 20, postgres: storetest.PostgresURL(t)})
	w.startThree()
	held := w.trap(at(inModel))
	for _, c := range w.chats {
		c.say(short)
	}
	turns := map[*bottest.Process]int{}
	for n := range w.chats {
		turns[held.await(n+1).node]++
	}
	assert.Len(t, turns, 3)

	const here = ` database = (SELECT oid FROM pg_database WHERE datname = current_database())`
	assert.GreaterOrEqual(t, count(t, w.postgres, `SELECT count(*) FROM pg_locks WHERE locktype = 'advisory' AND`+here), 60)
	assert.Equal(t, 3, count(t, w.postgres, `SELECT count(DISTINCT pid) FROM pg_locks WHERE locktype = 'advisory' AND objsubid = 1 AND`+here))
	assert.Less(t, count(t, w.postgres, `SELECT count(*) FROM pg_stat_activity WHERE datname = current_database()`), 60)

	held.release(true)
	w.verify(0)
	assert.Positive(t, count(t, w.postgres, `SELECT count(*) FROM river_job WHERE queue = 'turns' AND attempt > 0`), "turns that a full node handed on")
	assert.Zero(t, w.telegram.Conflicts())
}

// takeOver lets one node poll and begin a turn on each platform, ends its part
// with a signal, and waits until the others have asked the model in its place.
func takeOver(t *testing.T, signal syscall.Signal) (w *world, first *bottest.Process, held *trap) {
	t.Parallel()
	w = newWorld(t, setup{chats: 2, maxSessions: 128, postgres: storetest.PostgresURL(t)})
	held, first = w.trap(at(inModel)), w.start()
	for _, c := range w.chats {
		w.post(c, charging)
	}
	held.await(2)
	ready(w.start())
	ready(w.start())

	began := time.Now()
	first.Send(signal)
	held.await(4)
	t.Logf("turns were taken over after %v", time.Since(began).Round(time.Millisecond))
	w.post(w.chats[0], short)
	t.Logf("polling was taken over after %v", time.Since(began).Round(time.Millisecond))
	return w, first, held
}

func TestOthersTakeOverFromAKilledNode(t *testing.T) {
	w, _, held := takeOver(t, syscall.SIGKILL)
	held.release(true)
	assert.Equal(t, 2, w.verify(0).Charges)
}

func TestOthersTakeOverFromAFrozenNodeWhichThenCannotWrite(t *testing.T) {
	w, frozen, held := takeOver(t, syscall.SIGSTOP)
	// All three are told to charge. The new owners then wait in the tool, so the turns are still open.
	inTools := w.trap(at(inTool))
	close(held.open)
	inTools.await(2)
	stored := count(t, w.postgres, `SELECT count(*) FROM messages`)

	frozen.Send(syscall.SIGCONT)
	frozen.AwaitLog(`a turn was interrupted`)
	assert.Equal(t, stored, count(t, w.postgres, `SELECT count(*) FROM messages`))
	inTools.release(true)
	sum := w.verify(0)
	assert.Equal(t, 2, sum.Charges)
	assert.Zero(t, sum.UnknownOutcomes)

	for _, node := range w.nodes[1:] {
		node.Stop()
	}
	w.verify(0) // it is a node like any other again
}
