package store

import (
	"context"
	"crypto/rand"
	"errors"
	"math"
	"time"

	"skillgate/agent"
	"skillgate/internal/format/markdown"
)

// ErrDropped means that a message was dropped, or its session deleted, while it was being sent.
var ErrDropped = errors.New("the message no longer waits to be sent")

// Outgoing is a message for a chat. Its JSON is a stored format.
type Outgoing struct {
	Session agent.SessionID `json:"-"`
	To      Address         `json:"to,omitzero"`
	// Kind is a bots.OutboundKind. Empty is a notice.
	Kind     string `json:"kind,omitempty"`
	Markdown string `json:"markdown"`
	// Mentions are the words of Markdown that notify someone.
	Mentions []markdown.Mention `json:"mentions,omitempty"`
	// File is the path or name of a file; Markdown is then its caption. Its bytes are
	// Content or those given to EnqueueFile, or else are read from the sandbox when it is sent.
	File     string   `json:"file,omitempty"`
	Buttons  []Button `json:"buttons,omitempty"`
	Replaces string   `json:"replaces,omitempty"`
	// Previewable lets the platform request the message's links, to show a preview.
	Previewable bool `json:"previewable,omitempty"`
	// Fallback, if set, is where the message goes if it cannot be delivered here.
	Fallback *Fallback `json:"fallback,omitempty"`
	// Commander is the id of the person whose command it answers.
	Commander string `json:"commander,omitempty"`
	// NoticeDepth is 1 for a notice about a lost message, and 2 for one about such a notice.
	NoticeDepth int `json:"notice_depth,omitempty"`

	// Content and Origin are stored apart, and are not read back into an Outgoing.
	Content []byte `json:"-"`
	Origin  Origin `json:"-"`
}

// Fallback is another session's chat, and a message's text for it. Its JSON is a stored format.
type Fallback struct {
	Session  agent.SessionID    `json:"session"`
	Markdown string             `json:"markdown"`
	Mentions []markdown.Mention `json:"mentions,omitempty"`
}

// Origin says where a message comes from.
type Origin struct {
	// Turn and Speaker are set for what a turn sends. /stop drops such messages, and the model learns of their loss.
	Turn    int64
	Speaker string
	// Language is that of any notice about the message, and of the answer to a press on it.
	Language string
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
	Language string
	// FileBytes is the size of the stored copy of File, or zero if there is none.
	FileBytes int64

	// NextPart is the adapter's cursor. Attempts counts the failures at that
	// part, and Unconfirmed those after which it may have arrived.
	NextPart    string
	Attempts    int
	Unconfirmed int
	// Interrupted counts the attempts at that part that began after a restart and never ended.
	Interrupted int
	RetryAt     time.Time
	Error       string
	// Warned is set once the chat has been told that the message is late.
	Warned bool
	// Loss tells the model why the message, or a part of it, did not arrive.
	Loss agent.Wording
	// Ref is the platform's reference to the part that has just been shown of a message with buttons. It is not read back.
	Ref string
	// Done is set once it is delivered or, with Failed, given up.
	Done, Failed bool
	// Last is set by NextDelivery if no message waits behind it.
	Last bool
}

const deliveryColumns = `id, key, session, body, queued_at, next_part, attempts, unconfirmed, retry_at, error, done_at > 0, failed,
	language, file_bytes, interrupted, warned, loss`

func deliveryFields(d *Delivery) []any {
	return []any{&d.ID, &d.Key, &d.Session, AsJSON(&d.Outgoing), AsTime(&d.QueuedAt),
		&d.NextPart, &d.Attempts, &d.Unconfirmed, AsTime(&d.RetryAt), &d.Error, &d.Done, &d.Failed,
		&d.Language, &d.FileBytes, &d.Interrupted, &d.Warned, AsWording(&d.Loss)}
}

// Enqueue adds a message to the outbox.
func (s *Store) Enqueue(ctx context.Context, message Outgoing) error {
	return s.Write(ctx, func(t *Tx) error { return t.Enqueue(message) })
}

func (t *Tx) Enqueue(messages ...Outgoing) error {
	for _, message := range messages {
		key := rand.Text()
		if err := t.addContent(key, message); err != nil {
			return err
		}
		if err := t.insertOutgoing(key, message, int64(len(message.Content))); err != nil {
			return err
		}
	}
	return nil
}

// EnqueueOne queues a message of text, and returns the id of its row in the outbox.
func (t *Tx) EnqueueOne(message Outgoing) (id int64, err error) {
	key := rand.Text()
	if err = t.insertOutgoing(key, message, 0); err == nil {
		err = t.Row(`SELECT id FROM outbox WHERE session = $1 AND done_at = 0 AND key = $2`, message.Session, key).Scan(&id)
	}
	return id, err
}

func (t *Tx) insertOutgoing(key string, message Outgoing, fileBytes int64) error {
	err := t.Exec(`
		INSERT INTO outbox (key, session, body, queued_at, turn_id, speaker, language, file_bytes) VALUES ($1, $2, $3, $4, $5, $6, $7, $8)`,
		key, message.Session, AsJSON(message), t.Now, message.Origin.Turn, message.Origin.Speaker, message.Origin.Language, fileBytes)
	if err != nil {
		return err
	}
	return t.wake(Deliver, message.Session)
}

// NextDelivery returns a session's oldest undelivered message, if it is due.
// What hooks have queued, and has not begun to arrive, goes after everything else.
func (s *Store) NextDelivery(ctx context.Context, session agent.SessionID) (d Delivery, due bool, err error) {
	const waiting = `SELECT ` + deliveryColumns + ` FROM outbox WHERE session = $1 AND done_at = 0 ORDER BY `
	oldest, err := Collect(s.Read(ctx), deliveryFields, waiting+`id LIMIT 2`, session)
	if len(oldest) > 1 { // only then is a sort needed
		oldest, err = Collect(s.Read(ctx), deliveryFields, waiting+`(`+fromOutsider+` AND next_part = ''), id LIMIT 2`, session)
	}
	if err != nil || len(oldest) == 0 {
		return d, false, err
	}
	d = oldest[0]
	d.Last = len(oldest) == 1
	return d, !d.RetryAt.After(time.Now()), nil
}

// SaveDelivery records how far a message has got, and queues any notices about it
// in the same commit. It fails with ErrDropped if the message no longer waits.
func (s *Store) SaveDelivery(ctx context.Context, d Delivery, notices ...Outgoing) error {
	var doneAt time.Time
	if d.Done {
		doneAt = time.Now()
	}
	return s.Write(ctx, func(t *Tx) error {
		err := t.MustChange(ErrDropped, `
			UPDATE outbox SET next_part = $2, attempts = $3, unconfirmed = $4, retry_at = $5, error = $6, failed = $7, done_at = $8,
				interrupted = $9, warned = $10, loss = $11, ref = $12
			WHERE id = $1 AND done_at = 0`,
			d.ID, d.NextPart, d.Attempts, d.Unconfirmed, d.RetryAt, d.Error, d.Failed, doneAt, d.Interrupted, d.Warned, AsWording(&d.Loss), d.Ref)
		if err != nil {
			return err
		}
		if d.Done && !d.Failed && d.FileBytes > 0 { // a failed one keeps its file, for the operator's retry
			if err := t.deleteFile(d.Key); err != nil {
				return err
			}
		}
		return t.Enqueue(notices...)
	})
}

// Undelivered lists the messages that still wait, or were given up.
func (s *Store) Undelivered(ctx context.Context) ([]Delivery, error) {
	return s.OldestUndelivered(ctx, math.MaxInt32)
}

// OldestUndelivered is the start of Undelivered.
func (s *Store) OldestUndelivered(ctx context.Context, limit int) ([]Delivery, error) {
	return Collect(s.Browse(ctx), deliveryFields, `
		SELECT `+deliveryColumns+` FROM outbox
		WHERE id IN (SELECT id FROM outbox WHERE done_at = 0 UNION ALL SELECT id FROM outbox WHERE failed) ORDER BY id LIMIT $1`, limit)
}

// RetryDelivery makes an undelivered message due: from the part at which it was given up,
// or from its start if later parts went. It reports whether there is such a message.
func (s *Store) RetryDelivery(ctx context.Context, id int64) (exists bool, err error) {
	err = s.Write(ctx, func(t *Tx) error {
		var session agent.SessionID
		exists, err = Found(t.Row(`
			UPDATE outbox SET done_at = 0, failed = FALSE, attempts = 0, unconfirmed = 0, retry_at = 0, queued_at = $2,
				interrupted = 0, warned = FALSE, loss = '', loss_turn_id = 0
			WHERE id = $1 AND (done_at = 0 OR failed) RETURNING session`, id, t.Now).Scan(&session))
		if !exists {
			return err
		}
		return t.wake(Deliver, session)
	})
	return exists, err
}
