package store

import "context"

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
