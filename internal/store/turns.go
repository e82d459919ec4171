package store

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync/atomic"
	"time"

	"skillgate/agent"
	"skillgate/internal/pace"
)

const (
	// maxMerged is the most messages of one sender that make one turn.
	maxMerged = 20
	diskRetry = 500 * time.Millisecond
)

// ErrTurnEnded fails the writes of a turn that was stopped, reset or deleted.
var ErrTurnEnded = errors.New("the turn has been ended")

// Outcome says how a turn ended.
type Outcome string

// The outcomes of a turn.
const (
	Answered   Outcome = "answered"
	Failed     Outcome = "failed"
	Stopped    Outcome = "stopped"
	OverBudget Outcome = "budget"
	StepLimit  Outcome = "step_limit"
	SetAside   Outcome = "set_aside"
	TimedOut   Outcome = "timeout"
	// Quiet is an unattended turn that had nothing to say.
	Quiet Outcome = "quiet"
)

// Turn is an open turn, and its agent.Journal.
type Turn struct {
	ID      int64
	Session agent.SessionID
	Speaker agent.Speaker
	Chat    Chat
	// Messages are the speaker's, oldest first. There is at least one.
	Messages  []Incoming
	StartedAt time.Time
	// Side is set if it runs beside the session's queue.
	Side bool
	// Resumed is false only for a turn that NextTurn has just begun.
	Resumed bool
	// Last is set if no other message was waiting when the turn began.
	Last bool
	// Tries counts attempts since the last successful tool call.
	Tries     int
	Preview   string
	WaitUntil time.Time
	// Approvals counts the calls that it has asked about.
	Approvals int
	// Worked is how long it had run before its last wait for a press.
	Worked time.Duration
	// SpeakerPresent is set by its runner where even the operator can press a button in the chat.
	SpeakerPresent bool

	store       *Store
	startedCall string
	// alone is set if no other turn was open when the turn began.
	alone bool
	// noLosses is set if none of the session's messages had been lost when the turn began.
	noLosses bool
	// arrivals is the store's count of them when the turn began.
	arrivals uint64
	// erasures is the session's count of them when History was read.
	erasures atomic.Int64
	// readAt is the history as this run of the turn first read it.
	readAt atomic.Pointer[historyVersion]
}

// NextTurn returns the session's running turn, or one whose wait is over, or begins one. It returns nil if
// there is nothing to do yet, with a time if a message asked to be held until then.
func (s *Store) NextTurn(ctx context.Context, session agent.SessionID) (turn *Turn, heldUntil time.Time, err error) {
	err = s.commit(ctx, lazy, func(t *Tx) error {
		if err := t.Serialize(string(session)); err != nil {
			return err
		}
		state, err := t.sessionState(session)
		if err == nil && state.turnOpen {
			turn, heldUntil, err = s.turnToResume(t, session, state, `NOT side`)
		}
		if err == nil && turn == nil && heldUntil.IsZero() {
			turn, heldUntil, err = s.beginTurn(t, session, state)
		}
		return err
	})
	if err != nil {
		return nil, time.Time{}, err
	}
	return turn, heldUntil, nil
}

// OpenTurn returns the first of OpenTurns, or nil.
func (s *Store) OpenTurn(ctx context.Context, session agent.SessionID) (*Turn, error) {
	turns, err := s.OpenTurns(ctx, session)
	if len(turns) == 0 {
		return nil, err
	}
	return turns[0], nil
}

// OpenTurns returns the session's turns that have not ended: the running one, if any, then those that wait, and last the side turns.
func (s *Store) OpenTurns(ctx context.Context, session agent.SessionID) ([]*Turn, error) {
	return s.openTurns(s.Read(ctx), session, `TRUE`)
}

// openTurns takes a further condition, whose arguments start at $2.
func (s *Store) openTurns(q Queries, session agent.SessionID, condition string, args ...any) (turns []*Turn, err error) {
	err = q.Each(func(row Scanner) error {
		turn := &Turn{store: s, Session: session, Resumed: true}
		turns = append(turns, turn)
		return row.Scan(&turn.ID, AsJSON(&turn.Speaker), &turn.Tries, &turn.startedCall, &turn.Preview,
			AsTime(&turn.WaitUntil), AsTime(&turn.StartedAt), &turn.Worked, &turn.Approvals, &turn.Chat.Title, &turn.Chat.Private, &turn.Side)
	}, `
		SELECT id, speaker, tries, started_call, preview, wait_until, started_at, worked_ms * 1000000,
			(SELECT COUNT(*) FROM approvals WHERE turn_id = turns.id), COALESCE(title, ''), COALESCE(private, FALSE), side
		FROM turns LEFT JOIN chats USING (session) WHERE session = $1 AND ended_at = 0 AND `+condition+` ORDER BY side, wait_until > 0 AND NOT side, id`,
		append([]any{session}, args...)...)
	for i := 0; err == nil && i < len(turns); i++ {
		turns[i].Messages, err = q.openMessages(session, turns[i].ID)
	}
	if err != nil {
		return nil, err
	}
	// A turn without messages has ended between the two reads.
	return slices.DeleteFunc(turns, func(turn *Turn) bool { return len(turn.Messages) == 0 }), nil
}

// sessionState is what the start of a turn needs to know, read in one query.
type sessionState struct {
	turnOpen, hasLosses, erasing bool
	chat                         Chat
}

func (q Queries) sessionState(session agent.SessionID) (state sessionState, err error) {
	err = q.Row(`
		SELECT EXISTS (SELECT 1 FROM turns WHERE session = $1 AND ended_at = 0 AND NOT side), EXISTS (SELECT 1 FROM outbox WHERE session = $1 AND loss <> ''),
			`+turnsHeld+`, COALESCE(title, ''), COALESCE(private, FALSE)
		FROM (SELECT 1) AS one LEFT JOIN chats ON session = $1`, session).Scan(&state.turnOpen, &state.hasLosses, &state.erasing, &state.chat.Title, &state.chat.Private)
	return state, err
}

// beginTurn returns a turn whose ID is set by the end of the transaction.
func (s *Store) beginTurn(t *Tx, session agent.SessionID, state sessionState) (*Turn, time.Time, error) {
	waiting, err := t.openMessages(session, 0)
	if err != nil || len(waiting) == 0 {
		return nil, time.Time{}, err
	}
	if state.erasing {
		return nil, t.Now.Add(erasureHold), nil
	}
	messages := mergeable(waiting)
	last := messages[len(messages)-1]
	if last.HoldUntil.After(t.Now) {
		return nil, last.HoldUntil, nil
	}
	turn := &Turn{store: s, Session: session, Speaker: last.From, Messages: messages, StartedAt: t.Now, Tries: 1, Last: len(messages) == len(waiting)}
	turn.Chat, turn.noLosses, turn.arrivals = state.chat.after(last), !state.hasLosses, s.arrivals.Load()
	turn.alone = !state.turnOpen
	err = t.Insert(&turn.ID, `INSERT INTO turns (session, speaker, started_at, origin) VALUES ($1, $2, $3, $4)`, session, AsJSON(turn.Speaker), t.Now, last.Origin)
	for i := 0; err == nil && i < len(messages); i++ {
		err = t.Exec(`UPDATE inbox SET turn_id = (SELECT id FROM turns WHERE session = $2 AND ended_at = 0 AND wait_until = 0 AND NOT side) WHERE key = $1`, messages[i].Key, session)
	}
	if err == nil {
		err = t.countTurn(session, turn.Chat, last.Topic)
	}
	if err == nil && last.Typed() {
		err = t.RecordMember(session, last.From)
	}
	return turn, time.Time{}, err
}

// mergeable returns the leading messages that one person typed in a row.
func mergeable(waiting []Incoming) []Incoming {
	first, n := waiting[0], 1
	for first.Typed() && n < min(len(waiting), maxMerged) &&
		waiting[n].Typed() && waiting[n].From.ID == first.From.ID {
		n++
	}
	return waiting[:n]
}

// OpenTurnIDs lists the turns that have not ended, on any node.
func (s *Store) OpenTurnIDs(ctx context.Context) ([]int64, error) {
	return Column[int64](s.Read(ctx), `SELECT id FROM turns WHERE ended_at = 0`)
}

// commit waits out a full or busy disk, so that what a model or a tool has
// already produced is not thrown away and paid for again.
func (turn *Turn) commit(ctx context.Context, how durability, change func(*Tx) error) error {
	for logged := false; ; logged = true {
		err := turn.store.commit(ctx, how, change)
		if !diskTrouble(err) && !postgresFull(err) {
			return err
		}
		if !logged {
			slog.Error("the store cannot be written; the turn waits", "session", turn.Session, "turn", turn.ID, "error", err)
		}
		if !pace.Sleep(ctx, diskRetry) {
			return err
		}
	}
}

// addTokens is the assignments that count a model call's input and output, $2 and $3.
const addTokens = `input_tokens = input_tokens + $2, output_tokens = output_tokens + $3`

// update changes the turn's row, with $1 as its id, or fails with ErrTurnEnded.
// Every write of a turn calls it first. That locks the row, so a concurrent /stop waits for the commit.
func (turn *Turn) update(t *Tx, assignments string, args ...any) error {
	return t.MustChange(ErrTurnEnded, `UPDATE turns SET `+assignments+` WHERE id = $1 AND ended_at = 0`, append([]any{turn.ID}, args...)...)
}

// AddTries counts a start, or with -1 takes back one whose end was no fault of the turn.
func (turn *Turn) AddTries(ctx context.Context, n int) error {
	return turn.commit(ctx, lazy, func(t *Tx) error {
		return turn.update(t, `tries = CASE WHEN tries + $2 > 0 THEN tries + $2 ELSE 0 END`, n)
	})
}

// SetPreview remembers the message that the answer is to replace.
func (turn *Turn) SetPreview(ctx context.Context, ref string) error {
	return turn.commit(ctx, lazy, func(t *Tx) error { return turn.update(t, `preview = $2`, ref) })
}

// Ending is all that the end of a turn commits at once.
type Ending struct {
	Outcome Outcome
	// Cause says why a turn failed. It is for the operator, and holds no secret.
	Cause string
	// Answer, if any, joins the history.
	Answer *agent.Message
	// Withhold keeps the turn's messages out of all later requests.
	Withhold bool
	// Record joins the history in place of the messages of a turn with its own history, which never do.
	Record []agent.Message
	// Replies go to the outbox.
	Replies []Outgoing
	// Commit, if set, adds to the commit. unanswered says that one of the turn's cards expired.
	Commit func(t *Tx, unanswered bool) error
}

// End ends the turn in one synced commit.
func (turn *Turn) End(ctx context.Context, ending Ending) error {
	err := turn.commit(ctx, synced, func(t *Tx) error { return turn.end(t, ending) })
	return turn.spendIfTooLate(ctx, ending.Answer, err)
}

func (turn *Turn) end(t *Tx, ending Ending) error {
	var usage agent.Usage
	if ending.Answer != nil {
		usage = ending.Answer.Usage
	}
	err := turn.update(t, addTokens+`, outcome = $4, ended_at = $5, cause = $6`, usage.Input, usage.Output, ending.Outcome, t.Now, ending.Cause)
	if err == nil && !turn.Side {
		err = t.Exec(`UPDATE inbox SET done_at = $3 WHERE session = $1 AND done_at = 0 AND turn_id = $2`, turn.Session, turn.ID, t.Now)
	}
	if err == nil && ending.Answer != nil {
		err = turn.append(t, new(int64), *ending.Answer)
	}
	if err == nil && ending.Withhold {
		err = t.Exec(`
			UPDATE messages SET withheld = TRUE WHERE session = $1 AND turn_id = $2
				AND id > COALESCE((SELECT through FROM summaries WHERE session = $1), 0)`, turn.Session, turn.ID)
	}
	if err == nil && len(ending.Record) > 0 {
		err = turn.record(t, ending.Record)
	}
	if err == nil {
		err = t.Enqueue(ending.Replies...)
	}
	if err == nil && (ending.Outcome == Quiet || turn.Speaker.IsOutsider()) {
		err = t.trimUnseenRuns(turn.Session)
	}
	if err == nil && turn.Approvals > 0 {
		err = t.Exec(`DELETE FROM allowances WHERE session = $1 AND turn_id = $2`, turn.Session, turn.ID)
	}
	if err == nil && ending.Commit != nil {
		var unanswered bool
		if unanswered, err = turn.wentUnanswered(t); err == nil {
			err = ending.Commit(t, unanswered)
		}
	}
	// A side turn's messages stay open for Commit to read. A model wrote them, and an erasure takes the inbox for people's own words.
	if err == nil && turn.Side {
		err = t.Exec(`UPDATE inbox SET done_at = $3, body = '{}' WHERE session = $1 AND done_at = 0 AND turn_id = $2`, turn.Session, turn.ID, t.Now)
	}
	return err
}

// Stop ends the turn from outside, and queues any notices in the same commit. Its runner can
// write no more. What it waits for is withdrawn in the name of actor, such as "tg:42".
func (turn *Turn) Stop(ctx context.Context, actor string, notices ...Outgoing) error {
	return turn.store.Write(ctx, func(t *Tx) error {
		if err := turn.stop(t, actor, turn.salvage); err != nil {
			return err
		}
		return t.Enqueue(notices...)
	})
}

// Abandon is Stop for a turn of which nothing may reach the chat any more.
func (turn *Turn) Abandon(ctx context.Context, actor string) error {
	return turn.store.Write(ctx, func(t *Tx) error { return turn.stop(t, actor, nil) })
}

func (turn *Turn) stop(t *Tx, actor string, commit func(*Tx, bool) error) error {
	if err := turn.end(t, Ending{Outcome: Stopped, Commit: commit}); err != nil {
		return err
	}
	if err := t.closeApprovals(turn, agent.Withdrawn, actor); err != nil {
		return err
	}
	if err := turn.tellStopped(t); err != nil {
		return err
	}
	return t.wake(RunTurns, turn.Session)
}

// Reset stops the session's open turns, of which it returns the first, and starts its history
// afresh. The old messages stay, for searches and the operator's transcript.
func (s *Store) Reset(ctx context.Context, session agent.SessionID) (stopped *Turn, err error) {
	err = s.Write(ctx, func(t *Tx) error {
		if err := t.Serialize(string(session)); err != nil {
			return err
		}
		// This locks the open turns' rows, so that none can end between being read and being stopped.
		if err := t.Exec(`UPDATE turns SET tries = tries WHERE session = $1 AND ended_at = 0`, session); err != nil {
			return err
		}
		open, err := s.openTurns(t.Queries, session, `TRUE`)
		stopped = nil
		for i := len(open) - 1; err == nil && i >= 0; i-- {
			stopped, err = open[i], open[i].stop(t, "", nil)
		}
		if err != nil {
			return err
		}
		var newest int64
		if err := t.Row(`SELECT COALESCE(MAX(id), 0) FROM messages WHERE session = $1`, session).Scan(&newest); err != nil {
			return err
		}
		if err := t.summarize(session, "", newest); err != nil {
			return err
		}
		// No summary that is made again reaches back past this moment.
		if err := t.Exec(`UPDATE summaries SET cleared = through WHERE session = $1`, session); err != nil {
			return err
		}
		return s.tellCleared(t, session)
	})
	return stopped, err
}
