package history

import (
	"context"
	"slices"
	"strings"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/terms"
)

// indexBatch keeps each commit short while a long history is indexed.
const indexBatch = 250

// termIndex is each database's own full-text index over history_entries.
type termIndex interface {
	add(t *store.Tx, session agent.SessionID, entry Entry, terms []string) error
	// newest returns the ids of the newest entries whose terms meet an expression, and some those of any.
	newest(q store.Queries, session agent.SessionID, expression string, span Span, limit int) ([]int64, error)
	some(q store.Queries, session agent.SessionID, expression string, span Span, limit int) ([]int64, error)
}

func termIndexOf(postgres bool) termIndex {
	if postgres {
		return ginIndex{}
	}
	return ftsIndex{}
}

// Terms are scoped to their session, so a search costs nothing for what other sessions hold.
func textScope(session agent.SessionID) string    { return "text " + string(session) }
func speakerScope(session agent.SessionID) string { return "speaker " + string(session) }

// unindexed selects, for each source, the storedEntry rows after the id $2. A turn's
// messages wait for its end, when it is known whether they are withheld.
var unindexed = []struct {
	source store.Source
	query  string
}{
	{store.SourceMessage, `
		SELECT 'm', messages.id, created_at, body, speaker FROM messages JOIN turns ON turns.id = turn_id
		WHERE messages.session = $1 AND messages.id > $2 AND NOT withheld AND ended_at > 0 ORDER BY messages.id LIMIT $3`},
	{store.SourceTalk, `SELECT 't', id, said_at, body, '{}' FROM talk WHERE session = $1 AND id > $2 ORDER BY id LIMIT $3`},
}

// catchUp indexes what a session has stored since its newest entries. Doing that
// only when the history is read leaves turns, and chats that never search, without any cost.
func (s Store) catchUp(ctx context.Context, session agent.SessionID) error {
	for _, rows := range unindexed {
		var after int64
		for more := true; more; {
			err := s.WriteLazily(ctx, func(t *store.Tx) error {
				mark, err := indexMark(t, session, rows.source)
				if err != nil {
					return err
				}
				batch, err := store.Collect(t.Queries, storedEntryFields, rows.query, session, max(after, mark), indexBatch)
				for i := 0; err == nil && i < len(batch); i++ {
					after, err = batch[i].id.ID, index(t, session, batch[i].entry())
				}
				more = len(batch) == indexBatch
				return err
			})
			if err != nil {
				return err
			}
		}
	}
	return nil
}

// indexMark locks the session's history, and returns the id after which a source's rows are still to be indexed.
func indexMark(t *store.Tx, session agent.SessionID, source store.Source) (int64, error) {
	if err := t.LockHistory(session); err != nil {
		return 0, err
	}
	var indexed, unsearchable, erased int64
	err := t.Row(`SELECT
		COALESCE((SELECT source_id FROM history_entries WHERE session = $1 AND source = $2 ORDER BY source_id DESC LIMIT 1), 0),
		COALESCE((SELECT unsearchable FROM summaries WHERE session = $1 AND $2 = 'm'), 0),
		COALESCE((SELECT MAX(CASE WHEN $2 = 'm' THEN messages_through ELSE talk_through END) FROM erasures WHERE session = $1 AND talk_from = 0 AND person = ''), 0)`,
		session, source).Scan(&indexed, &unsearchable, &erased)
	return max(indexed, unsearchable, erased), err
}

func index(t *store.Tx, session agent.SessionID, entry Entry) error {
	text := entry.searched()
	if strings.TrimSpace(text) == "" {
		return nil
	}
	return termIndexOf(t.OnPostgres()).add(t, session, entry,
		slices.Concat(terms.OfText(textScope(session), text), terms.OfText(speakerScope(session), entry.From.ID+" "+entry.From.Name)))
}

// unindex reports whether there was such an entry. Its terms and its vector go with it.
func unindex(t *store.Tx, session agent.SessionID, id store.EntryID) (bool, error) {
	if err := vectorsOf(session).Delete(t, id.String()); err != nil {
		return false, err
	}
	return t.Changes(`DELETE FROM history_entries WHERE session = $1 AND source = $2 AND source_id = $3`, session, id.Source, id.ID)
}

// reindexMessage follows a change of a message's words, if it has been indexed.
func reindexMessage(t *store.Tx, session agent.SessionID, id store.EntryID) error {
	if indexed, err := unindex(t, session, id); !indexed {
		return err
	}
	var stored storedEntry
	err := t.Row(`SELECT 'm', messages.id, created_at, body, speaker FROM messages JOIN turns ON turns.id = turn_id WHERE messages.id = $1`,
		id.ID).Scan(storedEntryFields(&stored)...)
	if err != nil {
		return err
	}
	return index(t, session, stored.entry())
}

// indexPassed makes a stopped turn searchable if the index has passed its messages while it waited.
func indexPassed(t *store.Tx, session agent.SessionID, turn int64) error {
	if err := t.LockHistory(session); err != nil {
		return err
	}
	passed, err := store.Collect(t.Queries, storedEntryFields, `
		SELECT 'm', messages.id, created_at, body, speaker FROM messages JOIN turns ON turns.id = turn_id
		WHERE messages.session = $1 AND turn_id = $2 AND NOT withheld
			AND messages.id < (SELECT MAX(source_id) FROM history_entries WHERE session = $1 AND source = 'm')
		ORDER BY messages.id`, session, turn)
	for i := 0; err == nil && i < len(passed); i++ {
		err = index(t, session, passed[i].entry())
	}
	return err
}
