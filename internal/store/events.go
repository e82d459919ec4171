package store

import (
	"context"
	"errors"
	"time"

	"skillgate/agent"
)

const (
	// hookSpeakerPrefix starts the Speaker.ID of a hook's turns. It is a stored format.
	hookSpeakerPrefix = "@hook:"
	// fromHook is the SQL condition for an outbox row that an event caused.
	fromHook = `speaker LIKE '` + hookSpeakerPrefix + `%'`
)

// eventsSentAt is the sent_at of every event. It sorts them behind all of people's messages, and in order of arrival.
var eventsSentAt = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

// ErrTooManyEvents refuses an event while too many of its hook's wait for a turn or to be sent.
var ErrTooManyEvents = errors.New("too many events of this hook are waiting")

// Event is what a hook adds to an Incoming, whose Text is the payload. Its JSON is a stored format.
type Event struct {
	Hook string `json:"hook"`
	// Kind is the sender's name for this kind of event, if it gave one.
	Kind   string `json:"kind,omitempty"`
	Prompt string `json:"prompt,omitempty"`
	// Relayed is set if Text has been queued for the chat already, and the turn only adds it to the history.
	Relayed bool `json:"relayed,omitempty"`
}

// HookSpeaker stands for a hook where a person would. No platform's user has such an id.
func HookSpeaker(hook string) agent.Speaker {
	return agent.Speaker{ID: hookSpeakerPrefix + hook, Name: "hook " + hook}
}

// EventKey is the inbox key of a hook's event.
func EventKey(hook, id string) string { return string(agent.Hook) + ":" + hook + ":" + id }

// AcceptEvent stores an event, and what it posts at once, in one synced commit. It does
// nothing for one that it has seen. Each hook has maxWaiting places of its own in a
// session, so events never take those of people's messages.
func (s *Store) AcceptEvent(ctx context.Context, event Incoming, maxWaiting int, posts ...Outgoing) error {
	event.SentAt = eventsSentAt
	prefix := EventKey(event.Event.Hook, "")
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

// isEvent reports whether a hook began the turn. Such a turn sees none of the session's
// history, and its messages, which hold the payload, never become part of it.
func (turn *Turn) isEvent() bool { return turn.Messages[0].Event != nil }

// eventMessages returns the messages of an event's turn. They are the session's newest, so the search ends at the first older one.
func (turn *Turn) eventMessages(q Queries) ([]agent.Message, error) {
	return Collect(q, func(m *agent.Message) []any { return []any{&m.ID, AsJSON(m)} }, `
		SELECT id, body FROM messages WHERE session = $1 AND turn_id = $2
			AND id > COALESCE((SELECT id FROM messages WHERE session = $1 AND turn_id < $2 ORDER BY id DESC LIMIT 1), 0)
		ORDER BY id`, turn.Session, turn.ID)
}
