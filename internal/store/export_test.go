package store

import (
	"context"
	"math"

	"skillgate/agent"
)

// Statements returns the SQL that a SQLite store has run since it was opened.
func (s *Store) Statements() (queries []string) {
	db := s.db.(*sqlite)
	for _, cache := range []*prepared{db.reads, db.writer.statements} {
		for query := range cache.statements.Range {
			queries = append(queries, query.(string))
		}
	}
	return queries
}

// DeleteSession removes the rows of a session that has no files.
func (s *Store) DeleteSession(ctx context.Context, session agent.SessionID) (existed bool, err error) {
	return s.deleteSession(ctx, session, nil, math.MaxInt64)
}
