package console

import (
	"net/http"
	"testing"

	"github.com/stretchr/testify/assert"

	"skillgate/internal/testkit/bottest"
)

func TestATurnIsSavedAsACaseThatPlays(t *testing.T) {
	onBothStores(t, func(t *testing.T, storeSection string) {
		r := startRig(t, storeSection+consoleOn)
		r.Ask(r.Private(r.Member, "<b>hello</b> "+bottest.APIKey), "echo:")
		v := r.signIn()
		v.await(r.chatPath(r.Member), "Save as a case")
		saved := v.get(r.chatPath(r.Member)).follow("Save as a case")
		assert.Equal(t, "attachment; filename=turn-1.yaml", saved.Header.Get("Content-Disposition"))
		assert.Contains(t, saved.body, `say: "<b>hello</b> [secret]"`)
		r.Write("turn.yaml", saved.body)
		assert.Contains(t, r.MustRun("eval", "turn.yaml"), "PASS  turn-1")
		assert.Contains(t, v.get("/audit").text(), "exported turn 1")
		assert.Equal(t, http.StatusNotFound, v.get(r.chatPath(r.Admin)+"/case?turn=1").StatusCode, "it is another chat's turn")
	})
}
