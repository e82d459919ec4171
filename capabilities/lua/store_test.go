package lua

import (
	"fmt"
	"sync"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestJobCapsHoldAcrossProcesses(t *testing.T) {
	storetest.EachPlace(t, func(t *testing.T, place store.Options) {
		nodes := []Store{{storetest.OpenAt(t, place)}, {storetest.OpenAt(t, place)}}
		var starts sync.WaitGroup
		for i := range 8 {
			starts.Go(func() {
				if err := nodes[i%2].StartJob(t.Context(), Job{ID: fmt.Sprint(i), Session: "tg::1"}, JobCaps{PerSession: 2, Overall: 3}); err != nil {
					assert.ErrorIs(t, err, errSessionJobsFull)
				}
			})
		}
		starts.Wait()
		require.NoError(t, nodes[0].StartJob(t.Context(), Job{ID: "third", Session: "tg::2"}, JobCaps{PerSession: 2, Overall: 3}))
		assert.ErrorIs(t, nodes[1].StartJob(t.Context(), Job{ID: "fourth", Session: "tg::3"}, JobCaps{PerSession: 2, Overall: 3}), errJobsFull)
	})
}

func TestAJobEndsAndReportsOnceAndIsThenPruned(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		s := Store{db}
		ctx := t.Context()
		require.NoError(t, s.StartJob(ctx, Job{ID: "running", Session: "tg::1"}, JobCaps{PerSession: 2, Overall: 2}))
		job := Job{ID: "ended", Session: "tg::1", Name: "sum", State: jobDone, Output: "a\x00b"}
		require.NoError(t, s.StartJob(ctx, job, JobCaps{PerSession: 2, Overall: 2}))
		require.NoError(t, s.endJob(ctx, job, "first"))
		require.NoError(t, s.endJob(ctx, Job{ID: job.ID, Session: job.Session, State: jobInterrupted}, "second"))
		require.NoError(t, s.saveJobOutput(ctx, job.ID, "late"))

		reports, err := s.Undelivered(ctx)
		require.NoError(t, err)
		require.Len(t, reports, 1)
		assert.Equal(t, store.Outgoing{Session: "tg::1", Markdown: "first"}, reports[0].Outgoing)
		_, exists, err := s.job(ctx, "tg::2", job.ID)
		require.NoError(t, err)
		assert.False(t, exists, "another session's job")

		left := func(before time.Time) (jobs []string) {
			require.NoError(t, s.pruneJobs(ctx, before))
			stored, err := s.jobs(ctx, "tg::1", 10)
			require.NoError(t, err)
			for _, job := range stored {
				jobs = append(jobs, string(job.State)+" "+job.Output)
			}
			return jobs
		}
		assert.Equal(t, []string{"running ", "done a\uFFFDb"}, left(time.Now().Add(-time.Hour)))
		assert.Equal(t, []string{"running "}, left(time.Now().Add(time.Hour)))
	})
}

func TestOnePersonsJobsAreCappedAcrossSessions(t *testing.T) {
	storetest.Each(t, func(t *testing.T, db *store.Store) {
		s := Store{db}
		caps := JobCaps{PerSession: 9, PerPerson: 1, Overall: 9}
		first := Job{ID: "a", Session: "tg::-1::1", Person: "tg:7", State: jobDone}
		second := Job{ID: "b", Session: "tg::-1::2", Person: "tg:7"}
		require.NoError(t, s.StartJob(t.Context(), first, caps))
		assert.ErrorIs(t, s.StartJob(t.Context(), second, caps), errPersonJobsFull)
		assert.NoError(t, s.StartJob(t.Context(), Job{ID: "c", Session: second.Session, Person: "tg:8"}, caps))
		require.NoError(t, s.endJob(t.Context(), first, "done"))
		assert.NoError(t, s.StartJob(t.Context(), second, caps))
	})
}
