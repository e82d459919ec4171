package store

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"skillgate/agent"
)

var _ agent.Journal = (*Turn)(nil)

// callIDSeparator is in no call's id.
const callIDSeparator = "\n"

// History reads only what came after the last compaction.
func (turn *Turn) History(ctx context.Context) (agent.History, error) {
	history := agent.History{StartedCalls: strings.Split(turn.startedCall, callIDSeparator)}
	q := turn.store.Read(ctx)
	if turn.Messages[0].OwnHistory {
		var err error
		if history.Current, err = turn.ownMessages(q); err != nil {
			return history, err
		}
		return history, turn.fillReadBack(q, history.Current)
	}
	var through, erasures, writtenAfter int64
	_, err := Found(q.Row(`SELECT summary, through, omissions, erasures, written_after FROM summaries WHERE session = $1`,
		turn.Session).Scan(&history.Summary, &through, AsJSON(&history.Omissions), &erasures, &writtenAfter))
	if err != nil {
		return history, err
	}
	turn.erasures.Store(erasures)
	history.SummaryIsNew = writtenAfter > 0
	turn.readAt.CompareAndSwap(nil, &historyVersion{through, erasures})
	waiting, err := turn.waitingTurns(q)
	if err != nil {
		return history, err
	}
	var message agent.Message
	var turnID int64
	var storedAt time.Time
	columns := []any{&message.ID, &turnID, AsTime(&storedAt), AsJSON(&message)}
	err = q.Each(func(row Scanner) error {
		message = agent.Message{}
		if err := row.Scan(columns...); err != nil {
			return err
		}
		if turnID == turn.ID {
			history.Current = append(history.Current, message)
		} else {
			message.Waiting = slices.Contains(waiting, turnID)
			history.Earlier, history.LastAt = append(history.Earlier, message), storedAt
			history.SummaryIsNew = history.SummaryIsNew && (message.ID <= writtenAfter || message.Role != agent.RoleUser)
		}
		return nil
	}, `SELECT id, turn_id, created_at, body FROM messages WHERE session = $1 AND id > $2 AND NOT withheld ORDER BY id`, turn.Session, through)
	history.Earlier = slices.Clip(history.Earlier)
	if err != nil {
		return history, err
	}
	return history, errors.Join(turn.fillReadBack(q, history.Earlier), turn.fillReadBack(q, history.Current))
}

// Append does not wait for the disk. StartCalls and End do, so no tool runs and no answer is sent before this message is safe.
func (turn *Turn) Append(ctx context.Context, message agent.Message) (id int64, err error) {
	// A tool that worked shows that the turn gets somewhere between crashes.
	progress := message.Role == agent.RoleTool && agent.Succeeded([]byte(message.Text))
	err = turn.commit(ctx, lazy, func(t *Tx) error {
		err := turn.update(t, addTokens+`, tries = CASE WHEN $4 THEN 1 ELSE tries END`, message.Usage.Input, message.Usage.Output, progress)
		if err != nil {
			return err
		}
		return turn.append(t, &id, message)
	})
	return id, turn.spendIfTooLate(ctx, &message, err)
}

// append sets id by the end of the transaction. If the message has tokens, the caller adds them to the turn's row.
func (turn *Turn) append(t *Tx, id *int64, message agent.Message) error {
	return turn.insert(t, id, message, turn.Messages[0].OwnHistory)
}

func (turn *Turn) insert(t *Tx, id *int64, message agent.Message, withheld bool) error {
	err := t.Insert(id, `INSERT INTO messages (session, turn_id, body, created_at, withheld, step) VALUES ($1, $2, $3, $4, $5, $6)`,
		turn.Session, turn.ID, AsJSON(message), t.Now, withheld, AsJSON(message.Step))
	if err == nil && message.Background != (agent.BackgroundSpan{}) {
		err = turn.store.tellShown(t, turn.Session, message.Background)
	}
	if err == nil && message.Usage != (agent.Usage{}) {
		err = turn.spend(t, message.Usage)
	}
	return err
}

// StartCalls is synced: after a power cut too, the calls must be known to have begun.
func (turn *Turn) StartCalls(ctx context.Context, callIDs []string) error {
	return turn.commit(ctx, synced, func(t *Tx) error { return turn.update(t, `started_call = $2`, strings.Join(callIDs, callIDSeparator)) })
}

// Compact moves the start of the history, unless the summary may hold words that have just been erased.
func (turn *Turn) Compact(ctx context.Context, summary string, through int64) error {
	return turn.commit(ctx, lazy, func(t *Tx) error {
		if err := turn.update(t, `tries = tries`); err != nil {
			return err
		}
		if erased, err := turn.erasedSince(t); erased || err != nil {
			return err
		}
		return t.summarize(turn.Session, summary, through)
	})
}

// historyVersion changes with each summary, fresh start and erasure.
type historyVersion struct{ through, erasures int64 }

// SummarizeEarly is Compact for a turn that has ended. It does nothing if the history has
// been summarised, cleared, erased or deleted since the turn first read it.
func (turn *Turn) SummarizeEarly(ctx context.Context, summary string, through int64) error {
	return turn.commit(ctx, lazy, func(t *Tx) error {
		if err := errors.Join(t.Serialize(string(turn.Session)), t.LockHistory(turn.Session)); err != nil {
			return err
		}
		if exists, err := t.Changes(`UPDATE turns SET tries = tries WHERE id = $1`, turn.ID); !exists {
			return err
		}
		read := turn.readAt.Load()
		return t.Exec(`
			INSERT INTO summaries (session, summary, through, written_after) VALUES ($1, $2, $3, COALESCE((SELECT MAX(id) FROM messages WHERE session = $1), 0))
			ON CONFLICT (session) DO UPDATE SET summary = $2, through = $3, written_after = excluded.written_after
				WHERE summaries.through = $4 AND summaries.erasures = $5`, turn.Session, summary, through, read.through, read.erasures)
	})
}

// SaveOmissions stores what the session's requests leave out, and queues the notices that say so.
func (turn *Turn) SaveOmissions(ctx context.Context, omissions []agent.Omission, notices ...Outgoing) error {
	return turn.commit(ctx, synced, func(t *Tx) error {
		if err := turn.update(t, `tries = tries`); err != nil {
			return err
		}
		err := t.Exec(`
			INSERT INTO summaries (session, summary, through, omissions) VALUES ($1, '', 0, $2)
			ON CONFLICT (session) DO UPDATE SET omissions = $2`, turn.Session, AsJSON(omissions))
		if err != nil {
			return err
		}
		return t.Enqueue(notices...)
	})
}

// summarize moves the start of the history. With no summary it starts afresh, and nothing is left out any more.
func (t *Tx) summarize(session agent.SessionID, summary string, through int64) error {
	return t.Exec(`
		INSERT INTO summaries (session, summary, through) VALUES ($1, $2, $3)
		ON CONFLICT (session) DO UPDATE SET summary = $2, through = $3,
			omissions = CASE WHEN $2 = '' THEN '[]' ELSE summaries.omissions END`, session, summary, through)
}
