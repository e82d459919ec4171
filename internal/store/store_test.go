package store_test

import (
	"database/sql"
	"errors"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

// tamper runs a statement behind the store's back.
func (d desk) tamper(options store.Options, statement string) {
	if options.PostgresURL != "" {
		storetest.Exec(d.t, options.PostgresURL, statement)
		return
	}
	db, err := sql.Open("sqlite", filepath.Join(options.Dir, "skillgate.db"))
	require.NoError(d.t, err)
	defer db.Close()
	_, err = db.Exec(statement)
	require.NoError(d.t, err)
}

func TestManyOpenANewStoreAtOnceAndShareIt(t *testing.T) {
	storetest.EachPlace(t, func(t *testing.T, options store.Options) {
		d := desk{t: t, session: "tg::1"}
		require.NoError(t, errors.Join(d.atOnce(5, func(int) error {
			s, err := store.Open(t.Context(), options)
			if err != nil {
				return err
			}
			return errors.Join(s.Enqueue(t.Context(), d.reply("hi")), s.Close())
		})...))
		d.Store = storetest.OpenAt(t, options)
		assert.Len(t, d.outbox(), 5)
	})
}

func TestAStoreOfANewerVersionIsRefused(t *testing.T) {
	storetest.EachPlace(t, func(t *testing.T, options store.Options) {
		require.NoError(t, storetest.OpenAt(t, options).Ping(t.Context()))
		desk{t: t}.tamper(options, `INSERT INTO goose_db_version (version_id, is_applied) VALUES (9999, TRUE)`)
		_, err := store.Open(t.Context(), options)
		assert.ErrorContains(t, err, "a newer Skillgate wrote it (format 9999")
	})
}

func TestTextWithNULAndInvalidUTF8IsStored(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		const odd, asJSON, asText = "'a\x00b\xff汉$1", "'a\x00b\uFFFD汉$1", "'a\uFFFDb\uFFFD汉$1"
		ctx := t.Context()
		turn := d.begin(odd)
		assert.Equal(t, asJSON, turn.Messages[0].Text)
		require.NoError(t, errors.Join(turn.Compact(ctx, odd, 0), turn.Spend(ctx, agent.Usage{Model: odd}), turn.End(ctx, d.answer(odd))))
		turn = d.begin("more")
		assert.Equal(t, []string{asJSON, asJSON}, d.past(turn))
		assert.Equal(t, asText, d.history(turn).Summary)
		assert.Equal(t, []string{asJSON}, d.outbox())
	})
}

func TestActivationsKeepTheirOrderAndTheirSession(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx := t.Context()
		for _, id := range []string{"z", "a", "m", "z", "gone"} {
			require.NoError(t, errors.Join(d.ActivateSkill(ctx, "tg::1", id, ""), d.ActivateSkill(ctx, "tg::2", id, "")))
		}
		require.NoError(t, errors.Join(d.DeactivateSkills(ctx, "tg::1", "a", "never"), d.ForgetSkill(ctx, "gone")))
		for session, want := range map[agent.SessionID][]string{"tg::1": {"z", "m"}, "tg::2": {"z", "a", "m"}, "tg::3": {}} {
			active, err := d.ActiveSkills(ctx, session)
			require.NoError(t, err)
			assert.Equal(t, want, active)
		}
		sessions, err := d.SessionsWithSkill(ctx, "a")
		require.NoError(t, err)
		assert.Equal(t, []agent.SessionID{"tg::2"}, sessions)
	})
}

func TestAMovedChatKeepsItsSession(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx := t.Context()
		require.NoError(t, errors.Join(d.RecordMove(ctx, "tg::-1", "tg::-100"), d.RecordMove(ctx, "tg::-1", "tg::-100")))
		for id, want := range map[agent.SessionID][2]agent.SessionID{
			"tg::-1": {"tg::-1", "tg::-100"}, "tg::-100": {"tg::-1", "tg::-100"}, "tg::5": {"tg::5", "tg::5"},
		} {
			original, err := d.Original(ctx, id)
			require.NoError(t, err)
			today, err := d.MovedTo(ctx, id)
			require.NoError(t, err)
			assert.Equal(t, want, [2]agent.SessionID{original, today})
		}
	})
}

func TestWorkIsAnnouncedOnlyByACommitThatSucceeds(t *testing.T) {
	d := desk{storetest.Open(t), t, "tg::1"}
	var announced []store.WorkKind
	d.OnWork(func(work store.Work) <-chan struct{} {
		announced = append(announced, work.Kind)
		return nil
	})
	unstorable := d.message("42", "b")
	unstorable.ReceivedAt = time.Date(10_000, 1, 1, 0, 0, 0, 0, time.UTC)
	require.Error(t, d.offer(50, d.message("42", "a"), unstorable))
	require.NoError(t, d.begin("c").End(t.Context(), d.answer("C")))
	assert.Equal(t, []store.WorkKind{store.RunTurns, store.Deliver}, announced)
}
