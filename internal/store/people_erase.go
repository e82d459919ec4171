package store

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"slices"
	"strconv"
	"strings"
	"time"

	"skillgate/agent"
)

// erased stands where a person's id stood.
const erased = "erased"

// minErasedIDLength is the shortest id that is erased from texts. A shorter number may mean anything.
const minErasedIDLength = 6

// awaitedTurnAge is the age up to which erasing a person waits for someone else's running turn.
const awaitedTurnAge = 30 * time.Second

// stopPerson ends a person's open turns and gives up their waiting messages,
// so that a PersonData holds all of them. It reports whether a turn was open.
func (s *Store) stopPerson(ctx context.Context, person Person) (stopped bool, err error) {
	open, err := Collect(s.Read(ctx), func(m *Incoming) []any { return []any{&m.Key, &m.Session, AsJSON(m)} },
		`SELECT key, session, body FROM inbox WHERE done_at = 0 ORDER BY id DESC`)
	if err != nil {
		return false, err
	}
	for _, message := range open {
		if !person.is(message.Session, message.From) {
			continue
		}
		err := s.Write(ctx, func(t *Tx) error {
			if err := t.Serialize(string(message.Session)); err != nil {
				return err
			}
			if waited, err := t.Changes(`UPDATE inbox SET done_at = $2 WHERE key = $1 AND turn_id = 0`, message.Key, t.Now); waited || err != nil {
				return err
			}
			turns, err := s.openTurns(t.Queries, message.Session, `id = (SELECT turn_id FROM inbox WHERE key = $2)`, message.Key)
			if len(turns) == 0 {
				return err
			}
			stopped = true
			return turns[0].stop(t, "", nil)
		})
		if err != nil && !errors.Is(err, ErrTurnEnded) {
			return stopped, err
		}
	}
	return stopped, nil
}

// erasePerson removes all of a person's, with their files, in short commits. Usage and audit rows stay, without the
// person, and so do the keys in the inbox and outbox. If it is cut short, the next call finds the rest.
// A file that cannot be removed from a group keeps its record, by which the next call finds it, and stops nothing else.
func (s *Store) erasePerson(ctx context.Context, person Person, folders Folders) error {
	if stopped, err := s.stopPerson(ctx, person); err != nil {
		return err
	} else if stopped {
		time.Sleep(turnEndsWithin)
	}
	if err := s.awaitOthersTurns(ctx, person); err != nil {
		return err
	}
	f, err := s.PersonData(ctx, person)
	if err != nil {
		return err
	}
	for _, data := range s.data {
		if data.Unquote != nil {
			if err := data.Unquote(ctx, s, f.Person); err != nil {
				return err
			}
		}
	}
	// The quotations are found by the person's own rows, so those go after them.
	var remain error
	for _, selection := range f.Selections {
		if err := s.eraseTracesOf(ctx, f, selection, folders); errors.Is(err, ErrFilesRemain) {
			remain = errors.Join(remain, err)
		} else if err != nil {
			return err
		}
	}
	if err := s.eraseOwnedAndQueued(ctx, f); err != nil {
		return err
	}
	if err := s.eraseInGroups(ctx, f); err != nil {
		return err
	}
	if err := s.erasePrivateChats(ctx, f, folders); err != nil {
		return err
	}
	return cmp.Or(s.eraseMentions(ctx, f), remain)
}

// awaitOthersTurns lets the turns end that run in a person's groups. They have read the person's words, and may yet quote them.
func (s *Store) awaitOthersTurns(ctx context.Context, person Person) error {
	for ; ; time.Sleep(erasureHold) {
		runs, err := Found(s.Read(ctx).Row(`SELECT 1 FROM erasures JOIN turns USING (session)
			WHERE erasures.person = $1 AND stage < 2 AND ended_at = 0 AND wait_until = 0 AND NOT side AND started_at > $2 LIMIT 1`,
			person.String(), time.Now().Add(-awaitedTurnAge)).Scan(new(int)))
		if !runs {
			return err
		}
	}
}

// eraseTracesOf removes the files that a person sent into one session, and what quotes them or their words there.
func (s *Store) eraseTracesOf(ctx context.Context, f PersonData, selection Selection, folders Folders) error {
	who, private := f.Person.String(), f.IsPrivate(selection.Session)
	all, filesErr := s.SentFiles(ctx, selection.Session)
	sentAt, talkErr := s.Browse(ctx).attachmentsIn(selection)
	names, namesErr := s.Read(ctx).namesOf(f.Person, selection.Session)
	if err := errors.Join(filesErr, talkErr, namesErr); err != nil {
		return err
	}
	files := withRepliedFiles(all, func(file SentFile) bool { return private || file.Person == who }, sentAt)
	paths, err := s.removeFiles(ctx, selection.Session, folders, FileErasure{Erased: files, Person: f.Person})
	if (err == nil || errors.Is(err, ErrFilesRemain)) && !private {
		quoted := quotations{store: s, selection: selection, person: who, names: names, files: files, paths: paths, folders: folders}
		err = cmp.Or(quoted.erase(ctx), s.eraseSelectionInReaders(ctx, selection, f.Person), err)
	}
	if err != nil {
		return err
	}
	return s.deleteSentFiles(ctx, files)
}

// namesOf returns the names and usernames that a person has gone by in a session, apart from any that is part of another member's.
// Their id is among them, unless it is so short a number that it may stand for anything.
func (q Queries) namesOf(who Person, session agent.SessionID) ([]string, error) {
	names, ownErr := Column[string](q, `SELECT name FROM chat_members WHERE person = $1 UNION SELECT username FROM chat_members WHERE person = $1`, who.String())
	others, othersErr := Column[string](q, `SELECT name FROM chat_members WHERE session = $1 AND person <> $2`, session, who.String())
	speakers, speakersErr := Collect(q, func(s *agent.Speaker) []any { return []any{AsJSON(s)} }, `SELECT DISTINCT speaker FROM turns WHERE session = $1`, session)
	for _, speaker := range speakers {
		if speaker.ID == who.ID {
			names = append(names, speaker.Name)
		}
	}
	names = slices.DeleteFunc(names, func(name string) bool {
		return name == "" || slices.ContainsFunc(others, func(other string) bool { return strings.Contains(" "+other+" ", " "+name+" ") })
	})
	if len(who.ID) >= minErasedIDLength {
		names = append(names, who.ID)
	}
	return names, errors.Join(ownErr, othersErr, speakersErr)
}

func (s *Store) eraseOwnedAndQueued(ctx context.Context, f PersonData) error {
	for _, data := range s.data {
		if data.ErasePerson != nil {
			if err := data.ErasePerson(ctx, s, f); err != nil {
				return err
			}
		}
	}
	// The outbox first, as some of its rows were found through the inbox.
	if err := s.emptyBodies(ctx, nil, f.outbox); err != nil {
		return err
	}
	return s.emptyBodies(ctx, f.inbox, nil)
}

// eraseInGroups lets each group go on once the person's turns there are gone. Their talk, which may be much, is hidden, and goes last.
func (s *Store) eraseInGroups(ctx context.Context, f PersonData) (err error) {
	groups := slices.DeleteFunc(slices.Clone(f.Selections), func(selection Selection) bool { return f.IsPrivate(selection.Session) })
	for i := 0; err == nil && i < len(groups); i++ {
		if err = s.erase(ctx, Selection{Session: groups[i].Session, Turns: groups[i].Turns}); err == nil {
			_, err = s.WriteOne(ctx, `UPDATE erasures SET stage = $3 WHERE session = $1 AND person = $2`, groups[i].Session, f.Person.String(), int64(stageDeleting))
		}
	}
	for i := 0; err == nil && i < len(groups); i++ {
		if err = s.erase(ctx, Selection{Session: groups[i].Session, Talk: groups[i].Talk}); err == nil {
			err = s.forgetAddresses(ctx, groups[i].Session)
		}
	}
	return err
}

// anonymousID is new each time, so that rows which are keyed by it need not be merged.
func anonymousID() string { return erased + "-" + strings.ToLower(rand.Text()[:8]) }

// erasePrivateChats deletes the sessions. What is to stay moves to one whose id names nobody.
func (s *Store) erasePrivateChats(ctx context.Context, f PersonData, folders Folders) error {
	for _, session := range f.PrivateChats {
		anonymous := agent.NewSessionID(f.Person.Platform, anonymousID(), "")
		err := s.Write(ctx, func(t *Tx) error {
			for _, table := range s.tables(func(t Table) bool { return t.Outlives != "" }) {
				if err := t.Exec(`UPDATE `+table.Name+` SET session = $2 WHERE session = $1 AND `+table.Outlives, session, anonymous); err != nil {
					return err
				}
			}
			return nil
		})
		if err != nil {
			return err
		}
		if err := s.EraseSession(ctx, session, folders); err != nil {
			return err
		}
	}
	return nil
}

// eraseInSources takes the person out of the sources that others' messages draw on. Those stay as private as they were.
func (s *Store) eraseInSources(ctx context.Context, f PersonData) error {
	named, unnamed := `"person":`+strconv.Quote(f.Person.String()), `"person":"`+string(f.Person.Platform)+":"+erased+`"`
	for _, selection := range f.Selections {
		ids, err := Column[int64](s.Browse(ctx), `SELECT id FROM messages WHERE session = $1 AND body <> replace(body, $2, '')`, selection.Session, named)
		if err != nil {
			return err
		}
		err = InBatches(ctx, s, ids, func(t *Tx, ids []int64) error {
			err := t.LockHistory(selection.Session)
			for i := 0; err == nil && i < len(ids); i++ {
				err = t.Exec(`UPDATE messages SET body = replace(body, $2, $3) WHERE id = $1`, ids[i], named, unnamed)
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// eraseMentions takes the person out of the tables that name them.
func (s *Store) eraseMentions(ctx context.Context, f PersonData) error {
	who, platform := f.Person.String(), string(f.Person.Platform)
	if err := s.eraseInSources(ctx, f); err != nil {
		return err
	}
	audited, err := Column[int64](s.Read(ctx), `SELECT id FROM audit WHERE actor = $1 OR subject = $1`, who)
	if err != nil {
		return err
	}
	err = InBatches(ctx, s, audited, func(t *Tx, ids []int64) (err error) {
		for i := 0; err == nil && i < len(ids); i++ {
			err = t.Exec(`
				UPDATE audit SET actor = CASE WHEN actor = $2 THEN $3 ELSE actor END, subject = CASE WHEN subject = $2 THEN $3 ELSE subject END
				WHERE id = $1`, ids[i], who, platform+":"+erased)
		}
		return err
	})
	if err != nil {
		return err
	}
	return s.Write(ctx, func(t *Tx) error {
		for _, owned := range s.tables(Table.hasPerson) {
			if err := t.Exec(`DELETE FROM `+owned.Name+` WHERE `+owned.Person+` = $1`, who); err != nil {
				return err
			}
		}
		if err := t.Exec(`UPDATE approvals SET decided_by = $2 WHERE decided_by = $1`, who, platform+":"+erased); err != nil {
			return err
		}
		if err := t.Exec(`DELETE FROM pairings WHERE platform = $1 AND user_id = $2 AND NOT is_group`, platform, f.Person.ID); err != nil {
			return err
		}
		return t.Exec(`UPDATE usage SET person = $2, name = '' WHERE person = $1`, who, platform+":"+anonymousID())
	})
}
