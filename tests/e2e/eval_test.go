package e2e

import (
	"encoding/json"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake/fakemodel"
)

func TestARealTurnIsSavedAsACaseAndComparesModels(t *testing.T) {
	t.Parallel()
	b := bottest.NewBot(t, bottest.TelegramPolling, func(request fakemodel.Request) fakemodel.Reply {
		switch request.Model {
		case "lazy":
			return fakemodel.Text("done")
		case "locked":
			return fakemodel.Error(401, "invalid_api_key", "wrong key "+bottest.APIKey)
		}
		reply := bottest.Obedient(request)
		reply.Usage = fakemodel.Usage{Input: 100, Output: 20}
		return reply
	}, bottest.Extra{LLM: "price: {input: 1000, output: 0}", Platform: "streaming: false"}).Up()
	session := b.Session(b.Group(1))
	b.Ask(b.InGroup(b.Member, operatorOpenFiles+`call files_write {"path":"n.md","content":"milk"}`), "done")
	b.Write("turn.yaml", b.MustRun("sessions", "case", session, "1"))
	assert.Contains(t, b.Run("sessions", "case", session, "2").Stderr, "no such turn")
	usage, shown := b.MustRun("usage", "--json"), b.Texts(b.Group(1))

	result := b.Run("eval", "turn.yaml")
	assert.Zero(t, result.Code, result.Stdout)
	assert.Contains(t, result.Stdout, "PASS  turn-1: 3 model call(s); 300 tokens in, 60 out; 0.30 USD")
	assert.Equal(t, "[1/1] turn-1, with test-model\n", result.Stderr)

	result = b.Run("eval", "turn.yaml", "--json", "--model", "test-model", "--model", "lazy", "--repeat", "2")
	assert.Equal(t, 1, result.Code)
	type played struct {
		Name, Model string
		Passed      bool
		Runs        int
	}
	var report struct{ Cases []played }
	require.NoError(t, json.Unmarshal([]byte(result.Stdout), &report))
	assert.Equal(t, []played{{"turn-1", "test-model", true, 2}, {"turn-1", "lazy", false, 2}}, report.Cases)

	result = b.Run("eval", "--model", "locked")
	assert.Equal(t, 1, result.Code)
	assert.Contains(t, result.Stderr, "locked could not be reached in 3 plays in a row")
	assert.NotContains(t, result.Stdout+result.Stderr, bottest.APIKey)

	assert.Equal(t, usage, b.MustRun("usage", "--json"))
	assert.Equal(t, shown, b.Texts(b.Group(1)))
}
