package store

import (
	"context"
	"errors"
	"slices"
	"time"

	"skillgate/agent"
)

// An erasure that a chat asks for is one short commit, which hides what it covers. FinishErasures does the rest.

// ErrErasureWaits means that an erasure goes on once the session's running turn has ended.
var ErrErasureWaits = errors.New("the erasure waits for a turn")

// erasureStage is how far an erasure has got. It is a stored format.
type erasureStage int64

// An erasure starts at stage zero. Until stageDeleting, other rows may quote what goes, so no turn begins in the session.
const (
	// stageWaiting has erased the quotations, but a running turn may yet add some.
	stageWaiting erasureStage = iota + 1
	stageDeleting
)

const (
	// erasureHold is how long a turn waits before it asks again whether it may begin.
	erasureHold = 100 * time.Millisecond
	// talkPart is how much kept talk is deleted before the next look for a newer erasure.
	talkPart = 2000

	// turnsHeld is the SQL condition that an erasure keeps turns from beginning in the session $1.
	turnsHeld = `EXISTS (SELECT 1 FROM erasures WHERE session = $1 AND stage < 2)`
	// TalkVisible is the SQL condition that no erasure covers a row of talk in the session $1.
	TalkVisible = `NOT EXISTS (SELECT 1 FROM erasures WHERE erasures.session = $1 AND talk.id BETWEEN talk_from AND talk_through
		AND erasures.person IN ('', talk.person))`
	// MessageVisible is the same for a row of messages.
	MessageVisible = `NOT EXISTS (SELECT 1 FROM erasures WHERE erasures.session = $1 AND messages.id <= messages_through)`
)

// erasure is a row of erasures. Its JSON is a stored format.
type erasure struct {
	id      int64
	session agent.SessionID
	stage   erasureStage
	// person, such as "tg:42", is set if they are being erased in all sessions.
	person string
	// talkFrom is zero when all talk up to talkThrough goes.
	talkFrom, talkThrough, messagesThrough int64

	// Forget is set when all of the history goes, up to these rows and this time.
	Forget *forgetting `json:"forget,omitempty"`
	// Whole is set, with Forget, when the session itself goes.
	Whole bool `json:"whole,omitempty"`
	// Recalled is the inbox row of a message that was taken back after a turn had begun with it.
	Recalled int64 `json:"recalled,omitempty"`
	// Quoted is the key of a message that was taken back after someone had replied to it.
	Quoted string `json:"quoted,omitempty"`
}

type forgetting struct {
	Turn   int64     `json:"turn"`
	Inbox  int64     `json:"inbox"`
	Outbox int64     `json:"outbox"`
	At     time.Time `json:"at"`
}

func (t *Tx) addErasure(e erasure) error {
	return t.Exec(`INSERT INTO erasures (session, person, talk_from, talk_through, messages_through, body) VALUES ($1, $2, $3, $4, $5, $6)`,
		e.session, e.person, e.talkFrom, e.talkThrough, e.messagesThrough, AsJSON(e))
}

// addErasureOfTalk adds an erasure that also covers all of the session's kept talk, even what retention has pruned.
func (s *Store) addErasureOfTalk(t *Tx, e erasure) error {
	if err := t.LockHistory(e.session); err != nil {
		return err
	}
	var fetched int64
	err := t.Row(`SELECT COALESCE((SELECT MAX(id) FROM talk WHERE session = $1), 0), COALESCE((SELECT MAX(talk_id) FROM sent_files WHERE session = $1), 0)`,
		e.session).Scan(&e.talkThrough, &fetched)
	if err != nil {
		return err
	}
	e.talkThrough = max(e.talkThrough, fetched)
	if err := s.tellCleared(t, e.session); err != nil {
		return err
	}
	return t.addErasure(e)
}

// EraseTalk begins to erase all of a session's kept talk.
func (s *Store) EraseTalk(t *Tx, session agent.SessionID) error {
	return s.addErasureOfTalk(t, erasure{session: session})
}

// Forget begins to erase a session's ended turns, kept talk and sent files, and the bodies in its inbox and
// outbox. Call Reset first, which ends the open turn and drops the summary. Messages that wait for a turn stay.
func (s *Store) Forget(ctx context.Context, session agent.SessionID) error {
	return s.forget(ctx, session, false)
}

func (s *Store) forget(ctx context.Context, session agent.SessionID, whole bool) error {
	return s.Write(ctx, func(t *Tx) error {
		e := erasure{session: session, Whole: whole, Forget: &forgetting{At: t.Now}}
		err := t.Row(`SELECT
			COALESCE((SELECT id FROM turns WHERE session = $1 AND ended_at > 0 ORDER BY id DESC LIMIT 1), 0),
			COALESCE((SELECT id FROM messages WHERE session = $1 AND turn_id NOT IN (SELECT id FROM turns WHERE session = $1 AND ended_at = 0) ORDER BY id DESC LIMIT 1), 0),
			COALESCE((SELECT MAX(id) FROM inbox), 0), COALESCE((SELECT MAX(id) FROM outbox), 0)`,
			session).Scan(&e.Forget.Turn, &e.messagesThrough, &e.Forget.Inbox, &e.Forget.Outbox)
		if err != nil {
			return err
		}
		if err := t.Exec(`DELETE FROM allowances WHERE session = $1`, session); err != nil {
			return err
		}
		if err := s.tellForgotten(t, session); err != nil {
			return err
		}
		return s.addErasureOfTalk(t, e)
	})
}

// Recall begins to erase a message that its sender has taken back, and returns the sessions that hold it or a reply to it.
// One that waits gets no turn. One that has yet to arrive in a chat that the store knows is dropped when it does.
func (s *Store) Recall(ctx context.Context, chat agent.SessionID, key string) (sessions []agent.SessionID, err error) {
	replying, err := s.Read(ctx).sessionsReplyingTo(chat, key)
	if err != nil {
		return nil, err
	}
	var holder agent.SessionID
	err = s.Write(ctx, func(t *Tx) (err error) {
		holder, err = s.recall(t, chat, key)
		for i := 0; err == nil && i < len(replying); i++ {
			err = t.addErasure(erasure{session: replying[i], Quoted: key})
		}
		return err
	})
	if err != nil || holder == "" {
		return replying, err
	}
	return append(replying, holder), nil
}

// recall returns the session in which it has begun to erase the message itself, if any.
func (s *Store) recall(t *Tx, chat agent.SessionID, key string) (agent.SessionID, error) {
	e := erasure{}
	kept, err := Found(t.Row(`SELECT id, session FROM talk WHERE key = $1`, key).Scan(&e.talkFrom, &e.session))
	if err != nil {
		return "", err
	}
	e.talkThrough = e.talkFrom
	accepted, err := Found(t.Row(`SELECT id, session FROM inbox WHERE key = $1 AND body <> '{}'`, key).Scan(&e.Recalled, &e.session))
	if err != nil {
		return "", err
	}
	if !kept && !accepted {
		query := `SELECT 1 FROM chats WHERE session = $1`
		for _, table := range s.tables(func(t Table) bool { return t.MarksChat }) {
			query += ` UNION ALL SELECT 1 FROM ` + table.Name + ` WHERE session = $1`
		}
		known, err := Found(t.Row(query+` LIMIT 1`, chat).Scan(new(int)))
		if known {
			_, err = t.MarkHandled(key, chat)
		}
		return "", err
	}
	if err := t.Serialize(string(e.session)); err != nil { // a turn may be taking the message
		return "", err
	}
	dropped, err := t.Changes(`UPDATE inbox SET body = '{}', done_at = $2 WHERE id = $1 AND turn_id = 0`, e.Recalled, t.Now)
	if err != nil || dropped && !kept {
		return "", err
	}
	return e.session, t.addErasure(e)
}

// ErasingSessions lists the sessions that have an unfinished erasure.
func (s *Store) ErasingSessions(ctx context.Context) ([]agent.SessionID, error) {
	return Column[agent.SessionID](s.Read(ctx), `SELECT DISTINCT session FROM erasures`)
}

// FinishErasures carries out a session's erasures in short commits. If it is cut short, the next call does the rest.
// It fails with ErrOwned while another process does that. After ErrFilesRemain all else is done.
func (s *Store) FinishErasures(ctx context.Context, session agent.SessionID, folders Folders) error {
	ctx, release, err := s.Own(ctx, "erase:"+string(session))
	if err != nil {
		return err
	}
	defer release()
	var remain error
	if err := s.Prepare(ctx, session, folders); errors.Is(err, ErrFilesRemain) {
		remain = err
	} else if err != nil {
		return err
	}
	for {
		var e erasure
		// Those that hold up turns go first.
		pending, err := Found(s.Read(ctx).Row(`
			SELECT id, session, stage, person, talk_from, talk_through, messages_through, body FROM erasures WHERE session = $1 ORDER BY stage, id LIMIT 1`,
			session).Scan(&e.id, &e.session, &e.stage, &e.person, &e.talkFrom, &e.talkThrough, &e.messagesThrough, AsJSON(&e)))
		if !pending && err == nil {
			s.db.flushErased(ctx)
			return remain
		}
		switch {
		case err != nil:
		case e.Whole || e.person != "":
			err = s.resumeDeletion(ctx, e, folders)
		case e.stage == stageDeleting:
			err = s.deleteCovered(ctx, e)
		default:
			err = s.eraseTraces(ctx, e, folders)
		}
		if errors.Is(err, ErrFilesRemain) {
			remain = err
		} else if err != nil {
			return err
		}
	}
}

func (q Queries) covered(e erasure) (selection Selection, err error) {
	selection.Session = e.session
	if selection.Talk, err = Column[int64](q, `SELECT id FROM talk WHERE session = $1 AND id BETWEEN $2 AND $3 ORDER BY id`, e.session, e.talkFrom, e.talkThrough); err != nil || e.Forget == nil {
		return selection, err
	}
	selection.Turns, err = Column[int64](q, `SELECT id FROM turns WHERE session = $1 AND id <= $2 AND ended_at > 0 ORDER BY id`, e.session, e.Forget.Turn)
	return selection, err
}

// eraseTraces removes an erasure's files and the quotations of what it covers, and moves it to its next stage.
func (s *Store) eraseTraces(ctx context.Context, e erasure, folders Folders) error {
	q := s.Browse(ctx)
	// A turn that waits for an approval reads its messages again when it goes on. A side turn is not waited for, as that would hold up the chat.
	turnRuns, err := Found(q.Row(`SELECT 1 FROM turns WHERE session = $1 AND ended_at = 0 AND wait_until = 0 AND NOT side`, e.session).Scan(new(int)))
	if err != nil {
		return err
	}
	next := stageDeleting
	if turnRuns && e.Forget == nil {
		if next = stageWaiting; e.stage == stageWaiting {
			return ErrErasureWaits
		}
	}
	quoted := quotations{store: s, folders: folders}
	if quoted.selection, err = q.covered(e); err != nil {
		return err
	}
	if _, err := Found(q.Row(`SELECT turn_id, body FROM inbox WHERE id = $1`, e.Recalled).Scan(&quoted.recalledIn, AsJSON(&quoted.recalled))); err != nil {
		return err
	}
	if quoted.replies, err = q.repliesTo(e.Quoted, `session = $1`, e.session); err != nil {
		return err
	}
	if quoted.files, err = s.filesCovered(ctx, e, &quoted); err != nil {
		return err
	}
	var remain error
	if len(quoted.files) > 0 || e.Forget != nil {
		if quoted.paths, remain = s.removeFiles(ctx, e.session, folders, FileErasure{Erased: quoted.files, Everything: e.Forget != nil}); remain != nil && !errors.Is(remain, ErrFilesRemain) {
			return remain
		}
	}
	if e.Forget != nil { // nothing else is left to quote anything
		err = s.eraseDerived(ctx, e.session, time.Time{})
	} else {
		err = quoted.erase(ctx)
	}
	if err == nil {
		if err = s.eraseInReaders(ctx, erasedElsewhere{session: e.session, goes: e.covers, folders: folders}); errors.Is(err, ErrFilesRemain) {
			remain, err = err, nil
		}
	}
	if err == nil && remain == nil && next == stageDeleting {
		err = s.deleteSentFiles(ctx, quoted.files)
	}
	if err == nil && next == stageDeleting {
		err = quoted.unquoteReplies(ctx)
	}
	if err == nil {
		_, err = s.WriteOne(ctx, `UPDATE erasures SET stage = $2 WHERE id = $1`, e.id, int64(next))
	}
	if err != nil {
		return err
	}
	return remain
}

func (s *Store) filesCovered(ctx context.Context, e erasure, quoted *quotations) ([]SentFile, error) {
	all, err := s.SentFiles(ctx, e.session)
	if err != nil {
		return nil, err
	}
	chosen := func(file SentFile) bool {
		switch {
		case e.Quoted != "":
			return quoted.broughtByReply(file)
		case file.Talk != 0:
			return e.talkFrom <= file.Talk && file.Talk <= e.talkThrough
		case e.Forget != nil: // retention may have pruned every turn
			return file.Turn <= e.Forget.Turn || file.SavedAt.Before(e.Forget.At)
		}
		return file.Turn == quoted.recalledIn && slices.ContainsFunc(quoted.recalled.Attachments, func(a Attachment) bool { return a.Ref == file.Ref })
	}
	if e.talkFrom == 0 && e.Recalled == 0 { // a file that someone gave the bot by a reply is not talk
		return slices.DeleteFunc(all, func(file SentFile) bool { return !chosen(file) }), nil
	}
	sentAt, err := s.Read(ctx).attachmentsIn(quoted.selection)
	return withRepliedFiles(all, chosen, sentAt), err
}

// attachmentsIn returns when each file of a selection's talk was sent, by its ref.
func (q Queries) attachmentsIn(selection Selection) (map[string]time.Time, error) {
	sentAt := map[string]time.Time{}
	if len(selection.Talk) == 0 {
		return sentAt, nil
	}
	return sentAt, q.Each(func(row Scanner) error {
		var talk Talk
		err := row.Scan(TalkFields(&talk)...)
		for _, file := range talk.Attachments {
			if selection.Has(0, talk.ID) {
				sentAt[file.Ref] = talk.SaidAt
			}
		}
		return err
	}, `SELECT `+TalkColumns+` FROM talk WHERE session = $1 AND id BETWEEN $2 AND $3 AND body LIKE '%"attachments":%'`,
		selection.Session, selection.Talk[0], selection.Talk[len(selection.Talk)-1])
}

// deleteCovered deletes an erasure's own rows, and then the erasure. Of much talk it deletes
// only a part at each call, so that a later erasure, which holds up turns, need not wait for all.
func (s *Store) deleteCovered(ctx context.Context, e erasure) error {
	q := s.Browse(ctx)
	part, err := Column[int64](q, `SELECT id FROM talk WHERE session = $1 AND id BETWEEN $2 AND $3 ORDER BY id LIMIT $4`, e.session, e.talkFrom, e.talkThrough, talkPart)
	if err != nil {
		return err
	} else if len(part) == talkPart {
		return s.erase(ctx, Selection{Session: e.session, Talk: part})
	}
	selection, err := q.covered(e)
	if err != nil {
		return err
	}
	inbox, outbox := []int64{e.Recalled}, []int64{}
	if e.Forget != nil {
		var outboxErr error
		inbox, err = Column[int64](q, `SELECT id FROM inbox WHERE session = $1 AND id <= $2 AND done_at > 0 AND body <> '{}'`, e.session, e.Forget.Inbox)
		outbox, outboxErr = Column[int64](q, `SELECT id FROM outbox WHERE session = $1 AND id <= $2 AND body <> '{}'`, e.session, e.Forget.Outbox)
		if err = errors.Join(err, outboxErr, s.eraseForwardedQuestions(ctx, e.session, e.Forget.At)); err != nil {
			return err
		}
	}
	// The message of a turn that has not ended keeps its sender and address.
	err = s.editInbox(ctx, []int64{e.Recalled}, func(message *Incoming) { message.Text, message.Quote, message.Attachments = recalledText, Quote{}, nil })
	if err = errors.Join(err, s.emptyBodies(ctx, inbox, outbox)); err != nil {
		return err
	}
	if err := s.erase(ctx, selection); err != nil {
		return err
	}
	if err := s.forgetAddresses(ctx, e.session); err != nil {
		return err
	}
	_, err = s.WriteOne(ctx, `DELETE FROM erasures WHERE id = $1`, e.id)
	return err
}
