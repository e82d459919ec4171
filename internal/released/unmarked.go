package released

import (
	"context"
	"reflect"
	"slices"

	"skillgate/agent"
	"skillgate/internal/store"
)

// markBatch is how many turns one commit marks.
const markBatch = 100

// markFunc changes one turn's messages in place. It returns the IDs of those that no shared summary may
// draw on. After a crash or a failed commit it is given the same turn again, marked or not.
type markFunc func(speaker agent.Speaker, messages []agent.Message) (restricted []int64)

// markChat passes an unmarked chat's turns to mark, oldest first, and stores the changes. A summary that drew
// on a restricted message is deleted, so that the next turn writes it anew. Several nodes may do this at once.
func markChat(ctx context.Context, s *store.Store, session agent.SessionID, mark markFunc) error {
	for after, more := int64(0), true; more; {
		var turns []markedTurn
		err := s.Write(ctx, func(t *store.Tx) error {
			if err := t.LockHistory(session); err != nil {
				return err
			}
			var err error
			turns, err = store.Collect(t.Queries, func(turn *markedTurn) []any { return []any{&turn.id, store.AsJSON(&turn.speaker)} }, `
				SELECT id, speaker FROM turns WHERE session = $1 AND id > $2 AND EXISTS (SELECT 1 FROM chats WHERE session = $1 AND unmarked)
				ORDER BY id LIMIT $3`, session, after, markBatch)
			if err != nil {
				return err
			} else if len(turns) == 0 {
				return t.Exec(`UPDATE chats SET unmarked = FALSE WHERE session = $1`, session)
			}
			return markTurns(s, t, session, turns, mark)
		})
		if err != nil {
			return err
		}
		if more = len(turns) > 0; more {
			after = turns[len(turns)-1].id
		}
	}
	return nil
}

type markedTurn struct {
	id      int64
	speaker agent.Speaker
}

func markTurns(s *store.Store, t *store.Tx, session agent.SessionID, turns []markedTurn, mark markFunc) error {
	stored := map[int64][]agent.Message{}
	err := t.Each(func(row store.Scanner) error {
		var message agent.Message
		var turn int64
		err := row.Scan(&message.ID, &turn, store.AsJSON(&message))
		stored[turn] = append(stored[turn], message)
		return err
	}, `SELECT id, turn_id, body FROM messages WHERE session = $1 AND turn_id BETWEEN $2 AND $3 ORDER BY id`, session, turns[0].id, turns[len(turns)-1].id)
	if err != nil {
		return err
	}
	var restricted []int64
	for _, turn := range turns {
		messages := slices.Clone(stored[turn.id])
		restricted = append(restricted, mark(turn.speaker, messages)...)
		for i, message := range messages {
			if reflect.DeepEqual(message, stored[turn.id][i]) {
				continue
			}
			if err := rewriteMarked(s, t, session, message); err != nil {
				return err
			}
		}
	}
	if len(restricted) == 0 {
		return nil
	}
	return t.DropSummaryOf(session, restricted)
}

// rewriteMarked also takes a remark that is no longer shared out of the search index.
func rewriteMarked(s *store.Store, t *store.Tx, session agent.SessionID, message agent.Message) error {
	if message.SharedText() != message.Text {
		if err := s.TellChanged(t, session, store.EntryID{Source: store.SourceMessage, ID: message.ID}, true); err != nil {
			return err
		}
	}
	return t.Exec(`UPDATE messages SET body = $2 WHERE id = $1`, message.ID, store.AsJSON(message))
}
