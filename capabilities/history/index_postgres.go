package history

import (
	"strings"

	"skillgate/agent"
	"skillgate/internal/store"
)

// ginScan is how many of the newest entries are read one by one before the index is asked.
const ginScan = 5000

// ginIndex is PostgreSQL's termIndex.
type ginIndex struct{}

func (ginIndex) add(t *store.Tx, session agent.SessionID, entry Entry, terms []string) error {
	return t.Exec(`INSERT INTO history_entries (session, source, source_id, said_at, terms) VALUES ($1, $2, $3, $4, $5::text::tsvector)`,
		session, entry.ID.Source, entry.ID.ID, entry.SaidAt, strings.Join(terms, " "))
}

// newest looks among the newest entries first, which soon fills the limit for common words. GIN returns
// all matches and in no order, so it is left with the rare ones. The planner cannot tell the two apart.
func (ginIndex) newest(q store.Queries, session agent.SessionID, expression string, span Span, limit int) ([]int64, error) {
	const newest = ` ORDER BY said_at DESC, id DESC`
	since, until := span.millis()
	ids, err := store.Column[int64](q, `
		SELECT id FROM (SELECT * FROM history_entries WHERE session = $1 AND said_at BETWEEN $3 AND $4`+newest+indexedLimit("$6")+`) AS recent
		WHERE terms @@ (SELECT $2::text::tsquery)`+newest+` LIMIT $5`, session, expression, since, until, limit, ginScan)
	if err != nil || len(ids) == limit {
		return ids, err
	}
	return store.Column[int64](q, ginMatches+newest+` LIMIT $5`, session, expression, since, until, limit)
}

func (ginIndex) some(q store.Queries, session agent.SessionID, expression string, span Span, limit int) ([]int64, error) {
	since, until := span.millis()
	return store.Column[int64](q, ginMatches+` LIMIT $5`, session, expression, since, until, limit)
}

const ginMatches = `
	WITH matches AS MATERIALIZED (SELECT session, id, said_at FROM history_entries WHERE terms @@ (SELECT $2::text::tsquery))
	SELECT id FROM matches WHERE session = $1 AND said_at BETWEEN $3 AND $4`
