package store

import (
	"context"
	"time"

	"skillgate/agent"
)

// DeliveryState says how far a turn's answer and files have got.
type DeliveryState string

// The states of a turn's delivery. Where its messages differ, the worst counts.
const (
	// Delivered is also the state of a turn that sent nothing.
	Delivered DeliveryState = ""
	Sending   DeliveryState = "sending"
	Retrying  DeliveryState = "retrying"
	Lost      DeliveryState = "lost"
	// Relayed is the state of a hook's post that no model wrote. It was queued before its turn began, so it belongs to none.
	Relayed DeliveryState = "relayed"
)

const (
	// isResult is the SQL condition for an outbox row that is a turn's answer, or a file that it sent.
	// A turn can succeed though its question or a notice was lost.
	isResult = `(outbox.body LIKE '%"kind":"answer"%' OR outbox.file_bytes > 0 AND outbox.body NOT LIKE '%"kind":"question"%')`
	// IsRetried is the SQL condition for a waiting row whose last attempt failed.
	IsRetried = `(attempts > 0 OR warned)`

	resultsOfTurn = `FROM outbox WHERE outbox.session = turns.session AND outbox.turn_id = turns.id AND ` + isResult
	// DeliveryOfTurn is the SQL for the DeliveryState of a row of turns.
	DeliveryOfTurn = `CASE
		WHEN turns.loss <> '' OR EXISTS (SELECT 1 ` + resultsOfTurn + ` AND outbox.loss <> '') THEN 'lost'
		WHEN EXISTS (SELECT 1 ` + resultsOfTurn + ` AND done_at = 0 AND ` + IsRetried + `) THEN 'retrying'
		WHEN EXISTS (SELECT 1 ` + resultsOfTurn + ` AND done_at = 0) THEN 'sending'
		WHEN input_tokens = 0 AND speaker LIKE '` + outsiderJSON + `' THEN 'relayed'
		ELSE '' END`
)

// UndeliveredMessage is a message that was lost, wholly or in part, or that the platform has so far failed to take.
type UndeliveredMessage struct {
	// Turn is 0 for a message that no turn sent, such as a command's reply or a hook's post.
	Turn int64
	Outgoing
	QueuedAt time.Time
	// Loss is zero while it is still tried. Error is the platform's last word.
	Loss  agent.Wording
	Error string
}

// readUndelivered reads those of the page's turns, and those of no turn from since up to the turn after the page.
func (p *TurnPage) readUndelivered(q Queries, session agent.SessionID, since time.Time, before int64) (err error) {
	p.Undelivered, err = Collect(q, func(m *UndeliveredMessage) []any {
		return []any{&m.Turn, AsJSON(&m.Outgoing), AsTime(&m.QueuedAt), AsWording(&m.Loss), &m.Error}
	}, `
		SELECT turn_id, body, queued_at, loss, error FROM outbox
		WHERE session = $1 AND (loss <> '' OR done_at = 0 AND `+IsRetried+`) AND (turn_id >= $2 AND turn_id < $3 OR turn_id = 0 AND queued_at >= $4
			AND queued_at < COALESCE((SELECT started_at FROM turns WHERE session = $1 AND id >= $3 ORDER BY id LIMIT 1), $5))
		ORDER BY id LIMIT $6`, session, p.Turns[0].ID, before, since, OrLast(0), maxPageEvents)
	return err
}

// keepLosses copies to their turns why the messages that were finished before a time did not arrive.
func (s *Store) keepLosses(ctx context.Context, before time.Time) error {
	const old = ` AND outbox.loss <> '' AND done_at BETWEEN 1 AND $1`
	_, err := s.WriteOne(ctx, `
		UPDATE turns SET loss = COALESCE((SELECT MAX(outbox.loss) `+resultsOfTurn+old+`), loss)
		WHERE id IN (SELECT turn_id FROM outbox WHERE turn_id <> 0`+old+`)`, before)
	return err
}
