package store

import "context"

// Notice makes the message that tells a chat of a change to the row with an id.
type Notice func(id int64) Outgoing

// Notify queues notices in the commit of their change.
func (t *Tx) Notify(id int64, notices []Notice) error {
	var messages []Outgoing
	for _, notice := range notices {
		messages = append(messages, notice(id))
	}
	return t.Enqueue(messages...)
}

// WriteAndNotify runs a statement about the row with an id, and reports whether it changed that.
func (s *Store) WriteAndNotify(ctx context.Context, id int64, notices []Notice, query string, args ...any) (changed bool, err error) {
	err = s.Write(ctx, func(t *Tx) error {
		if changed, err = t.Changes(query, args...); !changed {
			return err
		}
		return t.Notify(id, notices)
	})
	return changed, err
}
