package store

import (
	"context"
	"time"
)

// EditWaiting gives a message that has no turn yet its sender's new text and files.
// Any other message stays as it is.
func (s *Store) EditWaiting(ctx context.Context, edited Incoming) error {
	return s.Write(ctx, func(t *Tx) error {
		if err := t.Serialize(string(edited.Session)); err != nil { // a turn may be taking the message
			return err
		}
		var message Incoming
		waits, err := Found(t.Row(`SELECT body FROM inbox WHERE key = $1 AND turn_id = 0 AND done_at = 0`, edited.Key).Scan(AsJSON(&message)))
		if !waits {
			return err
		}
		message.Text, message.Attachments = edited.Text, edited.Attachments
		return t.Exec(`UPDATE inbox SET body = $2 WHERE key = $1 AND turn_id = 0`, edited.Key, AsJSON(message))
	})
}

// clockSkew is how far a platform's clock may be ahead of ours.
const clockSkew = 2 * time.Second

// SeenAs reports whether a message was stored under a key that other messages may have
// had too. It is the same one if it had been sent by then, and the stored text, if any, agrees.
func (s *Store) SeenAs(ctx context.Context, key string, sentAt time.Time, text string) (bool, error) {
	if sentAt.Add(-clockSkew).After(s.lastAccepted) {
		return false, nil // only an earlier process can have used such a key
	}
	var stored Incoming
	seen, err := Found(s.Read(ctx).Row(`SELECT body FROM inbox WHERE key = $1 AND accepted_at >= $2`, key, sentAt.Add(-clockSkew)).Scan(AsJSON(&stored)))
	return seen && (stored.Text == "" || stored.Text == text), err
}
