package history

import (
	"strings"

	"skillgate/agent"
	"skillgate/internal/store"
)

const (
	ftsIDBits     = 31
	ftsIDMask     = 1<<ftsIDBits - 1
	ftsLastSecond = 1<<(63-ftsIDBits) - 1
)

func ftsRowID(saidAtMillis, id int64) int64 {
	return min(max(saidAtMillis/1000, 0), ftsLastSecond)<<ftsIDBits + id
}

// ftsIndex is SQLite's termIndex.
type ftsIndex struct{}

func (ftsIndex) add(t *store.Tx, session agent.SessionID, entry Entry, terms []string) error {
	// Not RETURNING: a statement with that makes FTS5 write out what it has gathered, each time.
	err := t.Exec(`INSERT INTO history_entries (session, source, source_id, said_at) VALUES ($1, $2, $3, $4)`,
		session, entry.ID.Source, entry.ID.ID, store.Millis(entry.SaidAt))
	if err != nil {
		return err
	}
	return t.Exec(`INSERT INTO history_terms (rowid, terms) VALUES ($1 + last_insert_rowid(), $2)`,
		ftsRowID(store.Millis(entry.SaidAt), 0), strings.Join(terms, " "))
}

func (ftsIndex) newest(q store.Queries, session agent.SessionID, expression string, span Span, limit int) ([]int64, error) {
	since, until := span.millis()
	return store.Column[int64](q, `
		SELECT id FROM history_terms CROSS JOIN history_entries ON id = history_terms.rowid & $8
		WHERE history_terms MATCH $2 AND history_terms.rowid BETWEEN $3 AND $4 AND session = $1 AND said_at BETWEEN $5 AND $6
		ORDER BY history_terms.rowid DESC LIMIT $7`,
		session, expression, ftsRowID(since, 0), ftsRowID(until, ftsIDMask), since, until, limit, ftsIDMask)
}

// some reads only the index, which has times to the second. Whoever reads the entries checks their session and time.
func (ftsIndex) some(q store.Queries, _ agent.SessionID, expression string, span Span, limit int) ([]int64, error) {
	since, until := span.millis()
	return store.Column[int64](q, `SELECT rowid & $5 FROM history_terms WHERE history_terms MATCH $1 AND rowid BETWEEN $2 AND $3 ORDER BY rowid DESC LIMIT $4`,
		expression, ftsRowID(since, 0), ftsRowID(until, ftsIDMask), limit, ftsIDMask)
}
