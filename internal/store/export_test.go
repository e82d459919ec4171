package store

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
