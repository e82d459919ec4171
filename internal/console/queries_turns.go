package console

import (
	"context"
	"slices"
	"time"

	"skillgate/agent"
	"skillgate/internal/store"
	"skillgate/internal/text/plainjson"
)

// Failure is a turn that ended without its answer.
type Failure struct {
	Turn    int64
	Session agent.SessionID
	store.Chat
	Outcome store.Outcome
	Cause   string
	EndedAt time.Time
}

// failuresBefore lists the failed turns of all sessions before an id, or with 0 the newest, newest first.
// A filter's Query is looked for in the chat's title and id, and in the cause.
func (s queries) failuresBefore(ctx context.Context, f filter, before int64, limit int) (found []Failure, err error) {
	since, until := f.span()
	words, batchSize := wordsOf(f.Query), limit
	if f.Query != "" {
		batchSize = directoryBatch
	}
	for {
		// The plus keeps SQLite on the index by id, which has the order.
		batch, err := store.Collect(s.Browse(ctx), func(f *Failure) []any {
			return []any{&f.Turn, &f.Session, &f.Title, &f.Private, &f.Outcome, &f.Cause, store.AsTime(&f.EndedAt)}
		}, `
			SELECT id, session, COALESCE(`+titleWithTopic+`, ''), COALESCE(private, FALSE), outcome, cause, ended_at FROM turns LEFT JOIN chats USING (session)
			WHERE `+store.TurnFailed+` AND id < $1 AND +started_at >= $3 AND +started_at < $4 ORDER BY id DESC LIMIT $2`,
			store.OrLast(before), batchSize, since, until)
		for _, failure := range batch {
			if before = failure.Turn; len(found) < limit && words.allIn(failure.Title+" "+string(failure.Session)+" "+failure.Cause) {
				found = append(found, failure)
			}
		}
		if err != nil || len(batch) < batchSize || len(found) == limit {
			return found, err
		}
	}
}

// matchingTurns lists the ids of a session's turns before one that pass a filter, newest first.
// Its Query is looked for in each message, with its calls, and in the cause of a failure.
func (s queries) matchingTurns(ctx context.Context, session agent.SessionID, f filter, before int64, limit int) (ids []int64, err error) {
	words, holdsWords := wordsOf(f.Query), map[int64]bool{}
	if len(words) > 0 {
		err = s.Browse(ctx).Each(func(row store.Scanner) error {
			var turn int64
			var message agent.Message
			err := row.Scan(&turn, store.AsJSON(&message))
			text := said(message.Text).Text
			for _, call := range message.Calls {
				text += " " + call.Name + " " + plainjson.Unescape(call.Arguments)
			}
			holdsWords[turn] = holdsWords[turn] || words.allIn(text)
			return err
		}, `SELECT turn_id, body FROM messages WHERE session = $1 AND turn_id < $2`, session, store.OrLast(before))
		if err != nil {
			return nil, err
		}
	}
	since, until := f.span()
	err = s.Browse(ctx).Each(func(row store.Scanner) error {
		var id int64
		var outcome store.Outcome
		var cause string
		err := row.Scan(&id, &outcome, &cause)
		if len(ids) < limit && (outcome.IsFailure() || !f.Failed) && (holdsWords[id] || words.allIn(cause)) {
			ids = append(ids, id)
		}
		return err
	}, `SELECT id, outcome, cause FROM turns WHERE session = $1 AND id < $2 AND started_at >= $3 AND started_at < $4 ORDER BY id DESC`,
		session, store.OrLast(before), since, until)
	return ids, err
}

// markTurns adds to some turns, which are newest first, what began each and what its chat was told of a failure.
func (s queries) markTurns(ctx context.Context, session agent.SessionID, turns []turnView) error {
	if len(turns) == 0 {
		return nil
	}
	return s.Browse(ctx).Each(func(row store.Scanner) error {
		var id int64
		var origin string
		var told store.Outgoing
		err := row.Scan(&id, &origin, store.AsJSON(&told))
		if i := slices.IndexFunc(turns, func(turn turnView) bool { return turn.ID == id }); i >= 0 {
			turns[i].BegunBy, turns[i].Told = origin, told.Markdown
		}
		return err
	}, `
		SELECT id, origin, COALESCE(CASE WHEN `+store.TurnFailed+` THEN (
			SELECT body FROM outbox WHERE outbox.session = turns.session AND turn_id = turns.id AND body LIKE '%"kind":"failure"%' ORDER BY id LIMIT 1) END, '{}')
		FROM turns WHERE session = $1 AND id BETWEEN $2 AND $3`, session, turns[len(turns)-1].ID, turns[0].ID)
}

// turnCount is the turns that began on a day, and how many of them failed.
type turnCount struct {
	Turns, Failures int64
}

// turnCounts counts the turns that began since a time, by day. Every zone's days begin on a quarter of an hour.
func (s queries) turnCounts(ctx context.Context, since time.Time) (map[string]turnCount, error) {
	counts := map[string]turnCount{}
	return counts, s.Browse(ctx).Each(func(row store.Scanner) error {
		var quarter time.Time
		var count turnCount
		err := row.Scan(store.AsTime(&quarter), &count.Turns, &count.Failures)
		day := counts[s.Day(quarter)]
		counts[s.Day(quarter)] = turnCount{day.Turns + count.Turns, day.Failures + count.Failures}
		return err
	}, `
		SELECT started_at / 900000 * 900000, COUNT(*), COUNT(CASE WHEN `+store.TurnFailed+` THEN 1 END) FROM turns
		WHERE id > COALESCE((SELECT id FROM turns WHERE started_at < $1 ORDER BY id DESC LIMIT 1), 0) GROUP BY 1`, since)
}

// daySpending is what everyone spent on a day.
type daySpending struct {
	Day    string
	Tokens int64
	Cost   store.Cost
}

// spendingSince lists the days from a time on that have any spending, oldest first.
func (s queries) spendingSince(ctx context.Context, since time.Time) ([]daySpending, error) {
	return store.Collect(s.Browse(ctx), func(d *daySpending) []any { return append([]any{&d.Day, &d.Tokens}, d.Cost.Fields()...) },
		`SELECT day, SUM(tokens), SUM(cost), SUM(calls), SUM(priced) FROM spending WHERE day >= $1 GROUP BY day ORDER BY day`, s.Day(since))
}

// sendTrouble is the messages that a platform has failed to take, and that are still tried.
type sendTrouble struct {
	Platform agent.Platform
	Messages int
	// Error is that of the newest of them.
	Error string
}

// sendTroubles lists the platforms that have such messages.
func (s queries) sendTroubles(ctx context.Context) (troubles []sendTrouble, err error) {
	places := map[agent.Platform]int{}
	err = s.Browse(ctx).Each(func(row store.Scanner) error {
		var session agent.SessionID
		var cause string
		if err := row.Scan(&session, &cause); err != nil {
			return err
		}
		if _, seen := places[session.Platform()]; !seen {
			places[session.Platform()], troubles = len(troubles), append(troubles, sendTrouble{Platform: session.Platform(), Error: cause})
		}
		troubles[places[session.Platform()]].Messages++
		return nil
	}, `SELECT session, error FROM outbox WHERE done_at = 0 AND `+store.IsRetried+` ORDER BY queued_at DESC`)
	return troubles, err
}
