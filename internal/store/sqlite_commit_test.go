package store

import (
	"errors"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// commitTogether makes one batch of the changes, and returns their errors and the notes that are stored then.
func commitTogether(t *testing.T, pragma string, changes ...func(*Tx) error) (errs []error, stored []string) {
	db, err := openSQLite(t.Context(), t.TempDir())
	require.NoError(t, err)
	defer db.close()
	_, err = db.writer.conn.ExecContext(t.Context(), pragma)
	require.NoError(t, err)
	var batch []*pendingChange
	for _, change := range changes {
		batch = append(batch, &pendingChange{how: synced, change: change, done: make(chan struct{})})
	}
	db.writer.waiting = batch
	db.writer.commitWaiting()
	for _, pending := range batch {
		errs = append(errs, pending.err)
	}
	require.NoError(t, db.writer.commit(lazy, insertNote("afterwards")))
	stored, err = Column[string](db.reader(t.Context()), `SELECT content FROM notes ORDER BY id`)
	require.NoError(t, err)
	return errs, stored
}

func insertNote(content string) func(*Tx) error {
	return func(t *Tx) error { return t.Exec(`INSERT INTO notes (session, content) VALUES ('tg::1', $1)`, content) }
}

func TestAChangeThatFailsOrPanicsIsUndoneAlone(t *testing.T) {
	refused := errors.New("refused")
	errs, stored := commitTogether(t, `SELECT 1`,
		insertNote("first"),
		func(t *Tx) error { return errors.Join(insertNote("failed")(t), refused) },
		func(t *Tx) error { panic(insertNote("panicked")(t)) },
		insertNote("last"))

	assert.NoError(t, errs[0])
	assert.ErrorIs(t, errs[1], refused)
	assert.ErrorContains(t, errs[2], "panic")
	assert.NoError(t, errs[3])
	assert.Equal(t, []string{"first", "last", "afterwards"}, stored)
}

func TestAFullDiskTellsTheWholeBatchToWait(t *testing.T) {
	errs, stored := commitTogether(t, `PRAGMA max_page_count = 100`,
		insertNote("first"),
		func(*Tx) error { return ErrTurnEnded },
		func(t *Tx) error {
			return t.Exec(`INSERT INTO summaries (session, summary, through) VALUES ('tg::1', hex(zeroblob(1000000)), 0)`)
		},
		insertNote("last"))

	for n, err := range errs {
		assert.True(t, diskTrouble(err), "change %d: %v", n, err)
	}
	assert.Equal(t, []string{"afterwards"}, stored)
}

func TestANewStoreHasSmallPagesAndAWriteAheadLog(t *testing.T) {
	db, err := openSQLite(t.Context(), t.TempDir())
	require.NoError(t, err)
	defer db.close()
	var pageSize int
	var journal string
	require.NoError(t, db.pool.QueryRowContext(t.Context(), `SELECT * FROM pragma_page_size, pragma_journal_mode`).Scan(&pageSize, &journal))
	assert.Equal(t, 1024, pageSize)
	assert.Equal(t, "wal", journal)
}

func TestABatchIsSyncedIfAnyOfItsChangesAsksForIt(t *testing.T) {
	db, err := openSQLite(t.Context(), t.TempDir())
	require.NoError(t, err)
	defer db.close()
	const normal, full = 1, 2
	levelOf := func(how durability) (level int) {
		require.NoError(t, db.writer.commit(how, func(t *Tx) error {
			return db.writer.conn.QueryRowContext(t.ctx, `PRAGMA synchronous`).Scan(&level)
		}))
		return level
	}
	assert.Equal(t, []int{full, normal, full}, []int{levelOf(synced), levelOf(lazy), levelOf(synced)})

	db.writer.waiting = []*pendingChange{{how: synced, change: insertNote("synced"), done: make(chan struct{})}}
	assert.Equal(t, full, levelOf(lazy))
}
