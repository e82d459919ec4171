package store

import "skillgate/agent"

// OfDeletedChat reports whether the row's chat has been deleted. Its Person then names nobody.
func (r UsageRow) OfDeletedChat() bool { return r.Session == "" }

// detachUsage keeps what a session spent, under no session and nobody's id, so that totals still add up once it is deleted.
func (t *Tx) detachUsage(session agent.SessionID) error {
	people, err := Column[string](t.Queries, `SELECT DISTINCT person FROM usage WHERE session = $1`, session)
	for i := 0; err == nil && i < len(people); i++ {
		err = t.Exec(`UPDATE usage SET session = '', person = $3, name = '' WHERE session = $1 AND person = $2`, session, people[i], anonymousID())
	}
	return err
}
