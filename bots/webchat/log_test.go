package webchat

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/bots"
	"skillgate/internal/confine/attachments"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestForgettingEmptiesThePageAtOnceAndSparesWhatComesBeforeTheErasureEnds(t *testing.T) {
	storetest.Data = []store.Data{Data}
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		ctx, adapter, at := t.Context(), New(db), bots.Address{Chat: "operator", Private: true}
		send := func(text string) {
			_, err := adapter.Send(ctx, bots.Outbound{Key: text, To: at, Markdown: text}, "")
			require.NoError(t, err)
		}
		shown := func() (texts []string) {
			versions, err := adapter.Versions(ctx, sessionOf(at), 0, 10)
			require.NoError(t, err)
			for _, version := range versions {
				message, err := adapter.Message(ctx, sessionOf(at), version.ID)
				require.NoError(t, err)
				texts = append(texts, message.Text)
			}
			return texts
		}
		box, err := sandbox.New(sandbox.Options{Dir: t.TempDir() + "/{session}"})
		require.NoError(t, err)

		send("before")
		require.NoError(t, db.Forget(ctx, sessionOf(at)))
		assert.Empty(t, shown())
		send("after")
		require.NoError(t, db.FinishErasures(ctx, sessionOf(at), attachments.Folders{Sandbox: box}))
		assert.Equal(t, []string{"after"}, shown())
	})
}
