package store

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"math"
	"strings"
	"time"

	"skillgate/agent"
)

// Deleting a session or a person begins as a chat's erasure does, with one commit that hides what goes and holds the turns
// that could read it. The caller then does the rest. If it dies, FinishErasures in any process takes over.

// turnEndsWithin is how long another process may take to cut short a turn that has been stopped.
const turnEndsWithin = time.Second

// ofWholeSession is the SQL condition that a row of erasures deletes its session.
const ofWholeSession = `body LIKE '%"whole":true%'`

// EraseSession deletes a session with its own folder. In a folder that all sessions share, only the files that were sent to it go.
func (s *Store) EraseSession(ctx context.Context, session agent.SessionID, folders Folders) error {
	e := erasure{session: session, Whole: true}
	return s.WithLock(ctx, e.deletionLock(), func(ctx context.Context) error {
		if err := s.forget(ctx, session, true); err != nil {
			return err
		}
		return s.finishDeletion(ctx, e, folders)
	})
}

// ErasePerson erases a person in all sessions. The audit trail says that actor erased someone.
func (s *Store) ErasePerson(ctx context.Context, person Person, folders Folders, actor string) error {
	e := erasure{person: person.String()}
	return s.WithLock(ctx, e.deletionLock(), func(ctx context.Context) error {
		err := s.Write(ctx, func(t *Tx) error {
			// The session of their own id gives a row even to someone who has written nowhere.
			sessions, err := Column[agent.SessionID](t.Queries, `
				SELECT session FROM chat_members WHERE person = $1 UNION SELECT session FROM sent_files WHERE person = $1 UNION SELECT CAST($2 AS TEXT)`,
				e.person, agent.NewSessionID(person.Platform, person.ID, ""))
			for i := 0; err == nil && i < len(sessions); i++ {
				err = t.addErasure(erasure{session: sessions[i], person: e.person, talkThrough: math.MaxInt64})
			}
			return errors.Join(err, t.Record(AuditEntry{Actor: actor, Action: agent.ActionErase, Subject: string(person.Platform) + ":" + erased}))
		})
		if err != nil {
			return err
		}
		return s.finishDeletion(ctx, e, folders)
	})
}

// deletionLock is a digest, as the name of a lock is stored for a while.
func (e erasure) deletionLock() string {
	return fmt.Sprintf("delete:%.16x", sha256.Sum256([]byte(cmp.Or(e.person, string(e.session)))))
}

// resumeDeletion fails with ErrOwned while the deletion's own process is still at it.
func (s *Store) resumeDeletion(ctx context.Context, e erasure, folders Folders) error {
	ctx, release, err := s.Own(ctx, e.deletionLock())
	if err != nil {
		return err
	}
	defer release()
	if open, err := Found(s.Read(ctx).Row(`SELECT 1 FROM erasures WHERE id = $1`, e.id).Scan(new(int))); !open {
		return err
	}
	return s.finishDeletion(ctx, e, folders)
}

// finishDeletion also ends a deletion at files that cannot be removed, since trying for ever would hold its chats for ever.
func (s *Store) finishDeletion(ctx context.Context, e erasure, folders Folders) (err error) {
	rows, key := `person = $1`, e.person
	if e.Whole {
		rows, key, err = `session = $1 AND person = ''`, string(e.session), s.eraseSession(ctx, e.session, folders)
		if err != nil { // the session may still be there, so what its chat has asked to erase is still to be done
			rows += ` AND ` + ofWholeSession
		}
	} else {
		platform, id, _ := strings.Cut(e.person, ":")
		err = s.erasePerson(ctx, Person{agent.Platform(platform), id}, folders)
	}
	if err != nil && !errors.Is(err, ErrFilesRemain) {
		return err
	}
	defer s.db.flushErased(ctx)
	_, endErr := s.WriteOne(ctx, `DELETE FROM erasures WHERE `+rows, key)
	return errors.Join(err, endErr)
}

// eraseSession removes the folder last, when no turn or job is left to write there.
func (s *Store) eraseSession(ctx context.Context, session agent.SessionID, folders Folders) error {
	var e erasure
	err := s.Read(ctx).Row(`SELECT body FROM erasures WHERE session = $1 AND `+ofWholeSession+` ORDER BY id DESC LIMIT 1`, session).Scan(AsJSON(&e))
	if err != nil {
		return err
	}
	stopped, err := s.Reset(ctx, session)
	if err == nil && folders.Shared(session) { // first, since only the store says which they are
		err = s.EraseSentFiles(ctx, session, folders, func(SentFile) bool { return true })
	}
	if err == nil {
		_, err = s.deleteSession(ctx, session, folders, e.Forget.Inbox)
	}
	if err != nil {
		return err
	}
	if stopped != nil {
		time.Sleep(turnEndsWithin)
	}
	if err := folders.Remove(session); err != nil {
		return fmt.Errorf("%s is gone from the store, but %w: %w", session, ErrFilesRemain, err)
	}
	return nil
}
