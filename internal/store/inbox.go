package store

import (
	"context"
	"encoding/json"
	"log/slog"
	"slices"
	"time"

	"skillgate/agent"
)

// Incoming is a message that waits for a turn. Its JSON is a stored format.
type Incoming struct {
	// Key is unique among all platforms' messages.
	Key     string          `json:"-"`
	Session agent.SessionID `json:"-"`
	// SentAt places the message among the waiting ones. Zero is after them all.
	SentAt time.Time `json:"-"`
	// RefusedAfter counts the messages that a full queue turned away while this one was the last in it.
	RefusedAfter int `json:"-"`

	From        agent.Speaker `json:"from"`
	At          Address       `json:"at,omitzero"`
	ChatTitle   string        `json:"chat_title,omitempty"`
	Topic       string        `json:"topic,omitempty"`
	ReceivedAt  time.Time     `json:"received_at"`
	Text        string        `json:"text"`
	Quote       Quote         `json:"quote,omitzero"`
	Attachments []Attachment  `json:"attachments,omitempty"`
	// QuotedKey is the Key of the quoted message, if its sender can recall that.
	QuotedKey string `json:"quoted_key,omitempty"`
	// Forwarded marks words that the sender passed on, and RepeatsBot a quote or forward of the bot's own.
	Forwarded  bool `json:"forwarded,omitempty"`
	RepeatsBot bool `json:"repeats_bot,omitempty"`
	// HoldUntil delays the turn, for the rest of an album or a long paste.
	HoldUntil time.Time `json:"hold_until,omitzero"`

	// Origin names the kind of turn that the message begins, unless a person typed it. Only that origin reads Detail.
	Origin string          `json:"origin,omitempty"`
	Detail json.RawMessage `json:"detail,omitempty"`
	// Skills count as active for its turn.
	Skills []string `json:"skills,omitempty"`
	// OwnHistory says that its turn sees none of the session's history, and that the turn's messages never join that.
	OwnHistory bool `json:"own_history,omitempty"`
}

// Typed reports whether a person wrote the message. Any other gets a turn of its own.
func (m Incoming) Typed() bool { return m.Origin == "" }

// Address is a place in a chat. The zero value is the session's own chat.
type Address struct {
	Chat    string `json:"chat"`
	Thread  string `json:"thread,omitempty"`
	Message string `json:"message,omitempty"`
	Private bool   `json:"private,omitempty"`
}

// Quote is the message that another one replies to.
type Quote struct {
	Author string `json:"author,omitempty"`
	Text   string `json:"text"`
}

// Attachment is a file that is still with the platform.
type Attachment struct {
	Kind string `json:"kind"`
	Ref  string `json:"ref"`
	Name string `json:"name"`
	// Owner is set for a file that came with the Quote: the person who posted that, such as "tg:42".
	Owner string `json:"owner,omitempty"`
}

// Accept stores messages in one synced commit, and drops those it has seen.
// A message is refused if maxWaiting others already wait in its session. The chat
// then gets the overflow notice, but only for the first refusal in a row, and the last
// message that waits counts the refusals.
func (s *Store) Accept(ctx context.Context, messages []Incoming, maxWaiting int, overflow func(Incoming) Outgoing) error {
	queues := make([]string, len(messages))
	for i, message := range messages {
		queues[i] = "queue:" + string(message.Session)
	}
	slices.Sort(queues) // in one order, so that two batches cannot wait for each other
	queues = slices.Compact(queues)
	return s.Write(ctx, func(t *Tx) error {
		for _, queue := range queues {
			if err := t.Serialize(queue); err != nil {
				return err
			}
		}
		for _, message := range messages {
			if err := t.accept(message, maxWaiting, overflow); err != nil {
				return err
			}
		}
		return nil
	})
}

func (t *Tx) accept(message Incoming, maxWaiting int, overflow func(Incoming) Outgoing) error {
	queue, err := t.queue(message.Session)
	if err != nil {
		return err
	}
	if queue.waiting < maxWaiting {
		return t.addWaiting(message, queue)
	}
	if isNew, err := t.MarkHandled(message.Key, message.Session); !isNew {
		return err
	}
	// An unattended turn may stay out of the history, so a person's message takes the count if there is one.
	err = t.Exec(`
		UPDATE inbox SET refused_after = refused_after + 1 WHERE id = (
			SELECT id FROM inbox WHERE session = $1 AND done_at = 0 AND turn_id = 0 AND sent_at < $2
			ORDER BY key NOT LIKE $3, sent_at DESC, id DESC LIMIT 1)`, message.Session, eventsSentAt, string(message.Session.Platform())+":%")
	if err != nil {
		return err
	}
	// The notice is keyed by the newest waiting message, so a flood gets one notice and not one each.
	if isNew, err := t.MarkHandled("overflow:"+queue.newestKey, message.Session); !isNew {
		return err
	}
	slog.Warn("messages are refused, as the session's queue is full", "session", message.Session)
	return t.Enqueue(overflow(message))
}

type queueState struct {
	waiting   int
	lastSent  time.Time
	newestKey string
}

// queue describes the waiting messages, apart from other systems' events.
func (q Queries) queue(session agent.SessionID) (state queueState, err error) {
	err = q.Row(`
		SELECT waiting, last_sent, COALESCE((SELECT key FROM inbox WHERE id = newest), '') FROM (
			SELECT COUNT(*) AS waiting, COALESCE(MAX(sent_at), 0) AS last_sent, MAX(id) AS newest
			FROM inbox WHERE session = $1 AND done_at = 0 AND turn_id = 0 AND sent_at < $2) AS queue`,
		session, eventsSentAt).Scan(&state.waiting, AsTime(&state.lastSent), &state.newestKey)
	return state, err
}

func (t *Tx) addWaiting(message Incoming, queue queueState) error {
	if message.SentAt.IsZero() {
		message.SentAt = queue.lastSent
	}
	isNew, err := t.Changes(`
		INSERT INTO inbox (key, session, body, sent_at, accepted_at, done_at, background) VALUES ($1, $2, $3, $4, $5, 0, $6)
		ON CONFLICT (key) DO NOTHING`,
		message.Key, message.Session, AsJSON(message), message.SentAt, t.Now, !message.Typed())
	if !isNew {
		return err
	}
	t.wakeups = append(t.wakeups, wakeup{work: Work{Kind: RunTurns, Session: message.Session, Background: !message.Typed()}})
	return nil
}

func (t *Tx) MarkHandled(key string, session agent.SessionID) (isNew bool, err error) {
	return t.Changes(`
		INSERT INTO inbox (key, session, body, sent_at, accepted_at, done_at) VALUES ($1, $2, '{}', 0, $3, $3)
		ON CONFLICT (key) DO NOTHING`, key, session, t.Now)
}

// Seen reports whether a message with this key has been stored.
func (s *Store) Seen(ctx context.Context, key string) (bool, error) {
	return s.Read(ctx).Seen(key)
}

func (q Queries) Seen(key string) (bool, error) {
	return Found(q.Row(`SELECT 1 FROM inbox WHERE key = $1`, key).Scan(new(int)))
}

// Handled records a message that needs no turn, with its reply, unless it has
// been seen. The reply is dropped if maxWaiting others are still undelivered.
func (s *Store) Handled(ctx context.Context, key string, reply Outgoing, maxWaiting int) error {
	return s.Write(ctx, func(t *Tx) error {
		if isNew, err := t.MarkHandled(key, reply.Session); !isNew {
			return err
		}
		var waiting int
		err := t.Row(`SELECT COUNT(*) FROM outbox WHERE session = $1 AND done_at = 0 AND NOT `+fromOutsider, reply.Session).Scan(&waiting)
		if err != nil {
			return err
		}
		if waiting >= maxWaiting {
			slog.Warn("a command's reply was dropped, as too many messages wait to be sent", "session", reply.Session)
			return nil
		}
		return t.Enqueue(reply)
	})
}

// Waiting returns a session's messages that have no turn yet, in order.
func (s *Store) Waiting(ctx context.Context, session agent.SessionID) ([]Incoming, error) {
	return s.Read(ctx).openMessages(session, 0)
}

// openMessages returns the messages of a turn, or for 0 those that have none.
func (q Queries) openMessages(session agent.SessionID, turnID int64) ([]Incoming, error) {
	return Collect(q, func(m *Incoming) []any { return []any{&m.Key, &m.Session, AsJSON(m), &m.RefusedAfter} },
		`SELECT key, session, body, refused_after FROM inbox WHERE session = $1 AND done_at = 0 AND turn_id = $2 AND NOT unread ORDER BY sent_at, id`,
		session, turnID)
}
