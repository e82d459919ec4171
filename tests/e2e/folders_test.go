package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
	"skillgate/internal/testkit/storetest"
)

func TestANodeWithFoldersOfItsOwnNeitherServesNorErases(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.FeishuWebhook, fakemodel.Script(fakemodel.Text("hi")),
		bottest.Extra{Sections: fmt.Sprintf("store: {postgres_url: %q}", storetest.PostgresURL(t))}).Up()
	b.Ask(b.Private(b.Member, "hello"), "hi")
	session := b.Session(b.PrivateChat(b.Member))
	b.MustRun("cap", "call", "files_write", `{"path":"sum.txt","content":"250"}`, "--session", session)
	read := []string{"cap", "call", "files_read", `{"path":"sum.txt"}`, "--session", session}

	other := bottest.NewHome(t)
	other.Write("skillgate.yaml", b.Read("skillgate.yaml"))
	refuses := func() {
		for _, command := range [][]string{{"serve"}, read, {"sessions", "delete", session}, {"people", "delete", "feishu:" + b.Member, "--yes"}, {"doctor"}} {
			result := other.Run(command...)
			assert.Equal(t, 1, result.Code, command)
			assert.Contains(t, result.Stdout+result.Stderr, "is not shared with the other nodes", command)
		}
	}
	refuses()
	require.NoError(t, os.RemoveAll(filepath.Join(other.Dir, "data")))
	require.NoError(t, os.CopyFS(filepath.Join(other.Dir, "data"), os.DirFS(filepath.Join(b.Dir, "data"))))
	refuses()
	assert.Contains(t, b.Run("doctor").Stdout, "bear this store's marks")

	b.Process.Stop()
	assert.Contains(t, other.MustRun(read...), "250", "the whole installation has moved")
	assert.Contains(t, b.Run(read...).Stderr, "skillgate store adopt")
	b.MustRun("store", "adopt")
	b.Up().Ask(b.Private(b.Member, "back"), "hi")
}

func TestByDefaultAPersonHasFiveMillionTokensADay(t *testing.T) {
	t.Parallel()
	model := fakemodel.Script(fakemodel.Reply{Text: "answered", Usage: fakemodel.Usage{Input: 4_999_999, Output: 1}})
	b := bottest.NewBot(t, bottest.TelegramPolling, model, bottest.Extra{}).Up()
	b.Ask(b.Private(b.Member, "one"), "answered")
	b.Ask(b.Private(b.Member, "two"), "budget.user_daily_tokens")
	b.Expect(b.PrivateChat(b.Admin), "has reached budget.user_daily_tokens (5000000)")

	b.Configure(bottest.Extra{Sections: "budget: {user_daily_tokens: 0}"})
	b.Process.AwaitLog("config reloaded")
	b.Ask(b.Private(b.Member, "three"), "answered")
}
