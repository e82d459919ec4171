package store

import (
	"crypto/rand"
	"time"

	"skillgate/agent"
)

// RequestID names a message that began or joined a turn.
type RequestID int64

// RequestOf returns the newest message of a caller's open turn, or 0.
func (q Queries) RequestOf(caller agent.Caller) (id RequestID, err error) {
	err = q.Row(`SELECT COALESCE(MAX(id), 0) FROM inbox WHERE session = $1 AND done_at = 0 AND turn_id = $2 AND turn_id > 0`, caller.Session, caller.Turn).Scan(&id)
	return id, err
}

// FollowUp queues a text as the next message of whoever made a request, in the same place. It queues
// nothing if the request is older than maxAge, was erased or stopped, or /new has cleared it since.
func (t *Tx) FollowUp(id RequestID, maxAge time.Duration, text string) (queued bool, err error) {
	var request Incoming
	stands, err := Found(t.Row(`
		SELECT inbox.session, inbox.body FROM inbox JOIN turns ON turns.id = inbox.turn_id
		WHERE inbox.id = $1 AND inbox.accepted_at > $2 AND inbox.body <> '{}' AND turns.outcome <> $3 AND EXISTS (
			SELECT 1 FROM messages WHERE messages.session = inbox.session AND messages.turn_id = turns.id
				AND messages.id > COALESCE((SELECT MAX(cleared) FROM summaries WHERE summaries.session = inbox.session), 0))`,
		id, t.Now.Add(-maxAge), Stopped).Scan(&request.Session, AsJSON(&request)))
	if !stands {
		return false, err
	}
	if err := t.Serialize("queue:" + string(request.Session)); err != nil {
		return false, err
	}
	queue, err := t.queue(request.Session)
	if err != nil {
		return false, err
	}
	return true, t.addWaiting(Incoming{
		Key: "follow-up:" + rand.Text(), Session: request.Session, From: request.From, At: request.At, ChatTitle: request.ChatTitle, ReceivedAt: t.Now, Text: text,
	}, queue)
}
