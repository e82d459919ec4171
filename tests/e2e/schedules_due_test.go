package e2e

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities/scheduler"
	"skillgate/internal/store"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/storetest"
)

// No run ends, so a person who waited behind even one would never be answered.
func TestAPersonIsAnsweredWhileAThousandSchedulesAreDue(t *testing.T) {
	t.Parallel()
	const due, slots, theirShare = 1000, 16, 14
	b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
		if strings.Contains(request.LastUser(), "is due") {
			return hangs(request)
		}
		return bottest.Obedient(request)
	}, bottest.Extra{LLM: "first_byte_timeout: 20m", Allow: []string{"*"}, Sections: fmt.Sprintf("agent: {max_sessions: %d}", slots)})
	db := storetest.OpenAt(t, store.Options{Dir: filepath.Join(b.Dir, "data", "store")})
	require.NoError(t, db.Write(t.Context(), func(tx *store.Tx) (err error) {
		for n := 0; err == nil && n < due; n++ {
			id := fmt.Sprint(10_000 + n)
			schedule := scheduler.Schedule{Creator: agent.Speaker{ID: id}, Prompt: "hang", Timezone: "UTC", StartsSmall: true}
			err = tx.Exec(`INSERT INTO schedules (session, body, next_at) VALUES ($1, $2, $3)`, b.Session(id), store.AsJSON(schedule), tx.Now)
		}
		return err
	}))
	b.Up()
	bottest.Await(t, b.Model, "the schedules to fill their share", func() bool { return len(b.Model.Requests()) >= theirShare })
	b.Ask(b.Private(b.Member, "hello"), "echo: hello")

	require.Eventually(t, func() bool {
		work, err := db.DueWork(t.Context())
		return err == nil && len(work) >= due
	}, 3*time.Minute, 100*time.Millisecond, "every run is queued")
	b.Ask(b.Private(b.Member, "again"), "echo: again")
	assert.Len(t, b.Model.Requests(), theirShare+2)
}
