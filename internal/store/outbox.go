package store

import (
	"context"
	"crypto/rand"
	"time"

	"skillgate/agent"
)

// Outgoing is a message for a chat. Its JSON is a stored format.
type Outgoing struct {
	Session agent.SessionID `json:"-"`
	To      Address         `json:"to,omitzero"`
	// Kind is a bots.OutboundKind. Empty is a notice.
	Kind     string `json:"kind,omitempty"`
	Markdown string `json:"markdown"`
	// File is a path in the session's sandbox; Markdown is then its caption.
	File     string   `json:"file,omitempty"`
	Buttons  []Button `json:"buttons,omitempty"`
	Replaces string   `json:"replaces,omitempty"`
}

// Button is a chat command that can be pressed.
type Button struct {
	Label   string `json:"label"`
	Command string `json:"command"`
}

// Delivery is an outbox row: a message, and how far it has got.
type Delivery struct {
	Outgoing
	ID int64
	// Key is random, so that it is unique among all stores of one bot.
	Key      string
	QueuedAt time.Time

	// NextPart is the adapter's cursor. Attempts counts the failures at that
	// part, and Unconfirmed those after which it may have arrived.
	NextPart    string
	Attempts    int
	Unconfirmed int
	RetryAt     time.Time
	Error       string
	// Done is set once it is delivered or, with Failed, given up.
	Done, Failed bool
	// Last is set by NextDelivery if no message waits behind it.
	Last bool
}

const deliveryColumns = `id, key, session, body, queued_at, next_part, attempts, unconfirmed, retry_at, error, done_at > 0, failed`

func deliveryFields(d *Delivery) []any {
	return []any{&d.ID, &d.Key, &d.Session, asJSON(&d.Outgoing), asTime(&d.QueuedAt),
		&d.NextPart, &d.Attempts, &d.Unconfirmed, asTime(&d.RetryAt), &d.Error, &d.Done, &d.Failed}
}

// Enqueue adds a message to the outbox.
func (s *Store) Enqueue(ctx context.Context, message Outgoing) error {
	return s.write(ctx, func(t *tx) error { return t.enqueue(message) })
}

func (t *tx) enqueue(messages ...Outgoing) error {
	for _, message := range messages {
		err := t.exec(`INSERT INTO outbox (key, session, body, queued_at) VALUES ($1, $2, $3, $4)`,
			rand.Text(), message.Session, asJSON(message), t.now)
		if err != nil {
			return err
		}
		if err := t.wake(Deliver, message.Session); err != nil {
			return err
		}
	}
	return nil
}

// NextDelivery returns a session's oldest undelivered message, if it is due.
func (s *Store) NextDelivery(ctx context.Context, session agent.SessionID) (d Delivery, due bool, err error) {
	oldest, err := collect(s.read(ctx), deliveryFields,
		`SELECT `+deliveryColumns+` FROM outbox WHERE session = $1 AND done_at = 0 ORDER BY id LIMIT 2`, session)
	if err != nil || len(oldest) == 0 {
		return d, false, err
	}
	d = oldest[0]
	d.Last = len(oldest) == 1
	return d, !d.RetryAt.After(time.Now()), nil
}

// SaveDelivery records how far a message has got.
func (s *Store) SaveDelivery(ctx context.Context, d Delivery) error {
	var doneAt time.Time
	if d.Done {
		doneAt = time.Now()
	}
	_, err := s.writeOne(ctx, `
		UPDATE outbox SET next_part = $2, attempts = $3, unconfirmed = $4, retry_at = $5, error = $6, failed = $7, done_at = $8
		WHERE id = $1`, d.ID, d.NextPart, d.Attempts, d.Unconfirmed, d.RetryAt, d.Error, d.Failed, doneAt)
	return err
}

// Undelivered lists the messages that still wait, or were given up.
func (s *Store) Undelivered(ctx context.Context) ([]Delivery, error) {
	return collect(s.read(ctx), deliveryFields, `SELECT `+deliveryColumns+` FROM outbox WHERE done_at = 0 OR failed ORDER BY id`)
}

// RetryDelivery makes an undelivered message due, from the part that failed. It
// reports whether there is such a message.
func (s *Store) RetryDelivery(ctx context.Context, id int64) (exists bool, err error) {
	err = s.write(ctx, func(t *tx) error {
		var session agent.SessionID
		exists, err = found(t.row(`
			UPDATE outbox SET done_at = 0, failed = FALSE, attempts = 0, unconfirmed = 0, retry_at = 0, queued_at = $2
			WHERE id = $1 AND (done_at = 0 OR failed) RETURNING session`, id, t.now).Scan(&session))
		if !exists {
			return err
		}
		return t.wake(Deliver, session)
	})
	return exists, err
}
