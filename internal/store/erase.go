package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"skillgate/agent"
)

const (
	// eraseBatch keeps each commit of an erasure short, so that other chats go on.
	eraseBatch = 200
	// maxResummarized is how many of the messages behind a deleted summary the next one is made from.
	maxResummarized = 1000
	// maxQuotedTalk is how many erased group messages are searched for in quotations. Past that, only those that a model was shown
	// are.
	maxQuotedTalk = 10_000
)

// Selection is some of a session's ended turns and kept talk, by their ids and in order.
type Selection struct {
	Session     agent.SessionID
	Turns, Talk []int64
}

// Has reports whether the selection holds this turn or this talk.
func (s Selection) Has(turn, talk int64) bool {
	_, hasTurn := slices.BinarySearch(s.Turns, turn)
	_, hasTalk := slices.BinarySearch(s.Talk, talk)
	return hasTurn || hasTalk
}

func (q Queries) wholeSelection(session agent.SessionID) (Selection, error) {
	turns, turnsErr := Column[int64](q, `SELECT id FROM turns WHERE session = $1 AND ended_at > 0 ORDER BY id`, session)
	talk, talkErr := Column[int64](q, `SELECT id FROM talk WHERE session = $1 ORDER BY id`, session)
	return Selection{session, turns, talk}, errors.Join(turnsErr, talkErr)
}

// InBatches changes rows a few at a time, each batch in a commit of its own. It rests as
// long as the last one took, so that other processes get the write lock too.
func InBatches[Row any](ctx context.Context, s *Store, rows []Row, change func(t *Tx, rows []Row) error) error {
	var took time.Duration
	for batch := range slices.Chunk(rows, eraseBatch) {
		time.Sleep(took)
		started := time.Now()
		if err := s.Write(ctx, func(t *Tx) error { return change(t, batch) }); err != nil {
			return err
		}
		took = time.Since(started)
	}
	return nil
}

// ForEach runs statements for each id, which is their $1.
func (t *Tx) ForEach(ids []int64, statements ...string) error {
	for _, id := range ids {
		for _, statement := range statements {
			if err := t.Exec(statement, id); err != nil {
				return err
			}
		}
	}
	return nil
}

// erase deletes a selection, with any summary that drew on it.
func (s *Store) erase(ctx context.Context, selection Selection) error {
	session := selection.Session
	messages, err := s.Read(ctx).messagesOf(selection)
	if err != nil {
		return err
	}
	err = InBatches(ctx, s, messages, func(t *Tx, ids []int64) error {
		if err := s.deleteEntries(t, session, SourceMessage, ids); err != nil {
			return err
		}
		if err := t.ForEach(ids, `DELETE FROM messages WHERE id = $1`); err != nil {
			return err
		}
		return t.DropSummaryOf(session, ids)
	})
	if err != nil {
		return err
	}
	err = InBatches(ctx, s, selection.Talk, func(t *Tx, ids []int64) error {
		if err := s.deleteEntries(t, session, SourceTalk, ids); err != nil {
			return err
		}
		return t.ForEach(ids, `DELETE FROM talk WHERE id = $1`)
	})
	if err != nil {
		return err
	}
	return InBatches(ctx, s, selection.Turns, func(t *Tx, ids []int64) error {
		return t.ForEach(ids, `DELETE FROM approvals WHERE turn_id = $1`,
			`UPDATE chats SET turns = turns - 1 WHERE session = (SELECT session FROM turns WHERE id = $1)`, `DELETE FROM turns WHERE id = $1`)
	})
}

func (q Queries) messagesOf(selection Selection) (messages []int64, err error) {
	if len(selection.Turns) == 0 {
		return nil, nil
	}
	err = q.Each(func(row Scanner) error {
		var id, turn int64
		err := row.Scan(&id, &turn)
		if selection.Has(turn, 0) {
			messages = append(messages, id)
		}
		return err
	}, `SELECT id, turn_id FROM messages WHERE session = $1 AND turn_id BETWEEN $2 AND $3 ORDER BY id`,
		selection.Session, selection.Turns[0], selection.Turns[len(selection.Turns)-1])
	return messages, err
}

// deleteEntries tells the features of rows that go. It also locks the session's history, so that the rows are not indexed again before they go.
func (s *Store) deleteEntries(t *Tx, session agent.SessionID, source Source, ids []int64) error {
	err := t.LockHistory(session)
	for i := 0; err == nil && i < len(ids); i++ {
		err = s.TellChanged(t, session, EntryID{source, ids[i]}, true)
	}
	return err
}

// DropSummaryOf deletes the session's summary if it drew on one of these messages. The others
// behind it return to the history, so the next turn summarises them again.
func (t *Tx) DropSummaryOf(session agent.SessionID, messages []int64) error {
	var summary string
	var through, cleared, unsearchable int64
	err := t.Row(`
		INSERT INTO summaries (session, summary, through, erasures) VALUES ($1, '', 0, 1)
		ON CONFLICT (session) DO UPDATE SET erasures = summaries.erasures + 1
		RETURNING summary, through, cleared, unsearchable`, session).Scan(&summary, &through, &cleared, &unsearchable)
	drewOn := func(id int64) bool {
		// Where a summary from before the upgrade began is not known.
		return id <= through && (id > cleared || cleared == unsearchable)
	}
	if err != nil || summary == "" || !slices.ContainsFunc(messages, drewOn) {
		return err
	}
	return t.Exec(`
		UPDATE summaries SET summary = '', through = COALESCE(
			(SELECT id FROM messages WHERE session = $1 AND id > $2 AND id <= $3 ORDER BY id DESC LIMIT 1 OFFSET $4), $2)
		WHERE session = $1`, session, cleared, through, maxResummarized)
}

// erasedSince reports whether any of the session's messages have been erased since the turn read its history. It locks the history.
func (turn *Turn) erasedSince(t *Tx) (bool, error) {
	if err := t.LockHistory(turn.Session); err != nil {
		return false, err
	}
	return Found(t.Row(`SELECT 1 FROM summaries WHERE session = $1 AND erasures <> $2`, turn.Session, turn.erasures.Load()).Scan(new(int)))
}

// emptyBodies leaves rows of the inbox and outbox with only their keys, which catch duplicates.
// A message that was still to be sent is given up.
func (s *Store) emptyBodies(ctx context.Context, inbox, outbox []int64) error {
	err := InBatches(ctx, s, inbox, func(t *Tx, ids []int64) error {
		return t.ForEach(ids, `UPDATE inbox SET body = '{}' WHERE id = $1 AND done_at > 0`)
	})
	if err != nil {
		return err
	}
	return InBatches(ctx, s, outbox, func(t *Tx, ids []int64) error {
		return t.ForEach(ids, `DELETE FROM outbox_files WHERE key = (SELECT key FROM outbox WHERE id = $1)`, `
			UPDATE outbox SET body = '{}', speaker = '', next_part = '', error = '', loss = '', file_bytes = 0, failed = FALSE,
				done_at = CASE WHEN done_at = 0 THEN queued_at ELSE done_at END WHERE id = $1`)
	})
}
