package accounts

import (
	"crypto/rand"
	"time"

	"skillgate/internal/store"
)

// followUp queues a text as the next message of whoever made a request, in the same place. id is the request's in the inbox.
// It queues nothing if the request is older than maxAge, was erased or stopped, or /new has cleared it since.
func followUp(t *store.Tx, id int64, maxAge time.Duration, text string) (queued bool, err error) {
	var request store.Incoming
	stands, err := store.Found(t.Row(`
		SELECT inbox.session, inbox.body FROM inbox JOIN turns ON turns.id = inbox.turn_id
		WHERE inbox.id = $1 AND inbox.accepted_at > $2 AND inbox.body <> '{}' AND turns.outcome <> $3 AND EXISTS (
			SELECT 1 FROM messages WHERE messages.session = inbox.session AND messages.turn_id = turns.id
				AND messages.id > COALESCE((SELECT MAX(cleared) FROM summaries WHERE summaries.session = inbox.session), 0))`,
		id, t.Now.Add(-maxAge), store.Stopped).Scan(&request.Session, store.AsJSON(&request)))
	if !stands {
		return false, err
	}
	if err := t.Serialize("queue:" + string(request.Session)); err != nil {
		return false, err
	}
	return true, t.Queue(store.Incoming{
		Key: "follow-up:" + rand.Text(), Session: request.Session, From: request.From, At: request.At, ChatTitle: request.ChatTitle, ReceivedAt: t.Now, Text: text,
	})
}
