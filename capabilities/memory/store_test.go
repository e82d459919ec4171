package memory

import (
	"fmt"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestNotesBelongToOneSessionAndOutliveAReset(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		s := Store{db}
		ctx, one, other := t.Context(), agent.Caller{Session: "tg::1"}, agent.Caller{Session: "tg::2"}
		tea := Note{Content: "it's\x00 tea"}
		id, err := s.AddNote(ctx, one, tea, 1)
		require.NoError(t, err)
		again, err := s.AddNote(ctx, one, tea, 1)
		require.NoError(t, err)
		assert.Equal(t, id, again)
		_, err = s.AddNote(ctx, other, Note{Content: "coffee"}, 1)
		require.NoError(t, err)

		removed, err := s.removeNote(ctx, other, id)
		require.NoError(t, err)
		assert.False(t, removed)
		_, err = s.Reset(ctx, "tg::1")
		require.NoError(t, err)
		notes, err := s.notes(ctx, one)
		require.NoError(t, err)
		assert.Equal(t, []Note{{ID: id, Content: "it's\uFFFD tea"}}, notes)

		removed, err = s.removeNote(ctx, one, id)
		require.NoError(t, err)
		assert.True(t, removed)
	})
}

func TestTheCapOnNotesHoldsAcrossProcesses(t *testing.T) {
	storetest.EachPlace(t, func(t *testing.T, options store.Options) {
		stores := []Store{{storetest.OpenAt(t, options)}, {storetest.OpenAt(t, options)}}
		var writers sync.WaitGroup
		for i := range 20 {
			writers.Go(func() {
				if _, err := stores[i%2].AddNote(t.Context(), agent.Caller{Session: "tg::1"}, Note{Content: fmt.Sprint(i)}, 5); err != nil {
					assert.ErrorIs(t, err, errTooManyNotes)
				}
			})
		}
		writers.Wait()
		notes, err := stores[0].notes(t.Context(), agent.Caller{Session: "tg::1"})
		require.NoError(t, err)
		assert.Len(t, notes, 5)
	})
}
