package store

import (
	"strings"

	"skillgate/agent"
)

// ftsSchema is part of a released migration. FTS5 returns matches in order of rowid and can stop
// at the first few, so a rowid is the entry's time in seconds, followed by 31 bits of its id.
const ftsSchema = `
	CREATE VIRTUAL TABLE history_terms USING fts5(terms, content='', contentless_delete=1, detail=none, tokenize=ascii);
	CREATE TRIGGER history_entry_deleted AFTER DELETE ON history_entries BEGIN
		DELETE FROM history_terms WHERE rowid = (old.said_at / 1000 << 31) + old.id;
	END;`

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

func (ftsIndex) add(t *Tx, session agent.SessionID, entry Entry, terms []string) error {
	// Not RETURNING: a statement with that makes FTS5 write out what it has gathered, each time.
	err := t.Exec(`INSERT INTO history_entries (session, source, source_id, said_at) VALUES ($1, $2, $3, $4)`,
		session, entry.ID.Source, entry.ID.ID, millis(entry.SaidAt))
	if err != nil {
		return err
	}
	return t.Exec(`INSERT INTO history_terms (rowid, terms) VALUES ($1 + last_insert_rowid(), $2)`,
		ftsRowID(millis(entry.SaidAt), 0), strings.Join(terms, " "))
}

func (ftsIndex) find(q Queries, session agent.SessionID, terms []string, span Span, limit int) ([]Entry, error) {
	since, until := span.millis()
	return q.entries(`
		SELECT `+entryColumns+` FROM history_terms CROSS JOIN history_entries ON id = history_terms.rowid & $8
		WHERE history_terms MATCH $2 AND history_terms.rowid BETWEEN $3 AND $4 AND session = $1 AND said_at BETWEEN $5 AND $6
		ORDER BY history_terms.rowid DESC LIMIT $7`,
		session, strings.Join(terms, " "), ftsRowID(since, 0), ftsRowID(until, ftsIDMask), since, until, limit, ftsIDMask)
}
