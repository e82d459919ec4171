package store

import (
	"context"

	"skillgate/agent"
)

// DropWaiting gives up the unsent messages of a session's turns, and returns them:
// those of one speaker's turns, or for an empty speaker anyone's. why is what the model is told.
func (s *Store) DropWaiting(ctx context.Context, session agent.SessionID, speaker string, why agent.Wording) ([]Delivery, error) {
	return s.drop(ctx, why, `session = $3 AND done_at = 0 AND speaker <> '' AND $4 IN (speaker, '')`, session, speaker)
}

// DropDelivery gives up a message that waits, or takes one that failed off the
// operator's list. It reports whether there was such a message.
func (s *Store) DropDelivery(ctx context.Context, id int64) (bool, error) {
	dropped, err := s.drop(ctx, agent.Wording{En: "the operator dropped it", Zh: "已被运维人员丢弃"}, `id = $3 AND (done_at = 0 OR failed)`, id)
	return len(dropped) > 0, err
}

// drop finishes the rows that match a condition, whose arguments start at $3.
func (s *Store) drop(ctx context.Context, why agent.Wording, condition string, args ...any) (dropped []Delivery, err error) {
	err = s.Write(ctx, func(t *Tx) error {
		dropped, err = Collect(t.Queries, deliveryFields, `
			UPDATE outbox SET done_at = $1, failed = FALSE, loss = CASE WHEN loss = '' THEN $2 ELSE loss END
			WHERE `+condition+` RETURNING `+deliveryColumns, append([]any{t.Now, AsWording(&why)}, args...)...)
		for i := 0; err == nil && i < len(dropped); i++ {
			err = t.deleteFile(dropped[i].Key)
		}
		return err
	})
	return dropped, err
}

// TakeLosses returns the session's undelivered messages that the model has not been told of, oldest first, and marks them as told.
// Another try of this turn gets them again. So does the turn after a quiet one, since that stays out of the history.
func (turn *Turn) TakeLosses(ctx context.Context) ([]Delivery, error) {
	const untold = `session = $1 AND loss <> '' AND speaker <> '' AND
		(loss_turn_id IN (0, $2) OR (SELECT outcome FROM turns WHERE turns.id = loss_turn_id) = '` + string(Quiet) + `')`
	if turn.noLosses {
		return nil, nil
	}
	lost, err := Collect(turn.store.Read(ctx), deliveryFields, `SELECT `+deliveryColumns+` FROM outbox WHERE `+untold+` ORDER BY id`, turn.Session, turn.ID)
	if err != nil || len(lost) == 0 {
		return nil, err
	}
	return lost, turn.commit(ctx, lazy, func(t *Tx) error {
		return t.Exec(`UPDATE outbox SET loss_turn_id = $2 WHERE `+untold+` AND id <= $3`, turn.Session, turn.ID, lost[len(lost)-1].ID)
	})
}
