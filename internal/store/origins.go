package store

import (
	"context"
	"errors"
	"time"

	"skillgate/agent"
)

const (
	// outsiderID is the LIKE pattern for the id of an agent.OutsiderSpeaker, and outsiderJSON that for the speaker's JSON.
	outsiderID   = `@%:%`
	outsiderJSON = `{"id":"@%:%","name":%`
	// fromOutsider is the SQL condition for an outbox row that another system caused.
	fromOutsider = `speaker LIKE '` + outsiderID + `'`
)

// eventsSentAt is the sent_at of every event. It sorts them behind all of people's messages, and in order of arrival.
var eventsSentAt = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// ErrTooManyEvents refuses an event while too many of its sender's wait for a turn or to be sent.
var ErrTooManyEvents = errors.New("too many events of this sender are waiting")

// AcceptEvent stores an event, and what it posts at once, in one synced commit. It does
// nothing for one that it has seen. Each sender, whose keys start with prefix, has maxWaiting places of its own in a
// session, so events never take those of people's messages.
func (s *Store) AcceptEvent(ctx context.Context, event Incoming, prefix string, maxWaiting int, posts ...Outgoing) error {
	event.SentAt = eventsSentAt
	return s.Write(ctx, func(t *Tx) error {
		if err := t.Serialize("queue:" + string(event.Session)); err != nil {
			return err
		}
		if seen, err := t.Seen(event.Key); seen || err != nil {
			return err
		}
		var waiting, unsent int
		err := t.Row(`SELECT
			(SELECT COUNT(*) FROM inbox WHERE session = $1 AND done_at = 0 AND `+waitsForTurnOrPress+` AND substr(key, 1, $2) = $3),
			(SELECT COUNT(*) FROM outbox WHERE session = $1 AND done_at = 0 AND speaker = $4)`,
			event.Session, len(prefix), prefix, event.From.ID).Scan(&waiting, &unsent)
		if err != nil {
			return err
		}
		if max(waiting, unsent) >= maxWaiting {
			return ErrTooManyEvents
		}
		if err := t.addWaiting(event, queueState{}); err != nil {
			return err
		}
		return t.Enqueue(posts...)
	})
}

// ownMessages returns the messages of a turn with its own history. A side turn knows where they start.
// Any other's are the session's newest, so the search ends at the first older one.
func (turn *Turn) ownMessages(q Queries) ([]agent.Message, error) {
	return Collect(q, func(m *agent.Message) []any { return []any{&m.ID, AsJSON(m)} }, `
		SELECT id, body FROM messages WHERE session = $1 AND turn_id = $2
			AND id > COALESCE((SELECT begun_after FROM turns WHERE id = $2 AND side),
				(SELECT id FROM messages WHERE session = $1 AND turn_id < $2 AND `+notOfSideTurn+` ORDER BY id DESC LIMIT 1), 0)
		ORDER BY id`, turn.Session, turn.ID)
}

// Queue adds a message that no person typed to its session's inbox, however full that is.
func (t *Tx) Queue(message Incoming) error {
	queue, err := t.queue(message.Session)
	if err != nil {
		return err
	}
	return t.addWaiting(message, queue)
}

// HasWaiting reports whether a session's message whose key starts with prefix waits for its turn, or for a press.
func (q Queries) HasWaiting(session agent.SessionID, prefix string) (bool, error) {
	return Found(q.Row(`SELECT 1 FROM inbox WHERE session = $1 AND done_at = 0 AND `+waitsForTurnOrPress+` AND substr(key, 1, $2) = $3 LIMIT 1`,
		session, len(prefix), prefix).Scan(new(int)))
}

// WakeAt has River announce a time at which something becomes due. On SQLite the sweep finds it.
func (t *Tx) WakeAt(at time.Time) {
	if t.shared {
		t.wakeups = append(t.wakeups, wakeup{Work{Kind: QueueDue}, at})
	}
}
