package store

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"
	"strings"

	"skillgate/agent"
)

// A private chat can read the history of its person's groups. What is erased in a group is erased in those results too.

// erasedElsewhere says which of a session's entries go.
type erasedElsewhere struct {
	session agent.SessionID
	goes    func(EntryID) bool
	// speaker, if set, is the id of someone all of whose words go, also those that retention has pruned.
	speaker string
	// folders, if set, lose the files that were fetched from those entries.
	folders Folders
}

func (e erasure) covers(id EntryID) bool {
	if id.Source == SourceTalk {
		return e.talkFrom <= id.ID && id.ID <= e.talkThrough
	}
	return id.ID <= e.messagesThrough
}

// eraseInReaders empties the results that hold an entry that goes, with the answers that were made from them.
// After ErrFilesRemain all else is done.
func (s *Store) eraseInReaders(ctx context.Context, erased erasedElsewhere) (remain error) {
	for _, data := range s.data {
		if data.Readers == nil {
			continue
		}
		readers, err := data.Readers(s.Read(ctx), erased.session)
		for i := 0; err == nil && i < len(readers); i++ {
			if err = s.eraseInReader(ctx, readers[i], erased); errors.Is(err, ErrFilesRemain) {
				remain, err = err, nil
			}
		}
		if err != nil {
			return err
		}
	}
	return remain
}

func (s *Store) eraseInReader(ctx context.Context, reader agent.SessionID, erased erasedElsewhere) (err error) {
	quoted := quotations{store: s, selection: Selection{Session: reader}, elsewhere: erased, folders: erased.folders}
	if quoted.files, err = s.SentFiles(ctx, reader); err != nil {
		return err
	}
	quoted.files = slices.DeleteFunc(quoted.files, func(file SentFile) bool {
		return erased.folders == nil || file.TalkIn != erased.session || !erased.goes(EntryID{SourceTalk, file.Talk})
	})
	var remain error
	if len(quoted.files) > 0 {
		quoted.paths, remain = s.removeFiles(ctx, reader, erased.folders, FileErasure{Erased: quoted.files})
	}
	if err := cmp.Or(quoted.erase(ctx), remain); err != nil {
		return err
	}
	return s.deleteSentFiles(ctx, quoted.files)
}

func (s *Store) eraseSelectionInReaders(ctx context.Context, selection Selection, who Person) error {
	messages, err := s.Read(ctx).messagesOf(selection)
	if err != nil {
		return err
	}
	return s.eraseInReaders(ctx, erasedElsewhere{session: selection.Session, speaker: who.ID, goes: func(id EntryID) bool {
		if id.Source == SourceTalk {
			return selection.Has(0, id.ID)
		}
		_, found := slices.BinarySearch(messages, id.ID)
		return found
	}})
}

// eraseChangedInReaders follows messages that are about to lose some of their words. They are in order of id.
func (e *quotations) eraseChangedInReaders(ctx context.Context, changed []agent.Message) error {
	if len(changed) == 0 || e.elsewhere.goes != nil {
		return nil
	}
	return e.store.eraseInReaders(ctx, erasedElsewhere{session: e.selection.Session, goes: func(id EntryID) bool {
		_, found := slices.BinarySearchFunc(changed, id.ID, func(m agent.Message, id int64) int { return int(m.ID - id) })
		return found && id.Source == SourceMessage
	}})
}

// chatKey starts the member in which a result names the other chat whose history it holds.
const chatKey = `"chat":`

// readsAnotherChat reports whether a result of history holds nothing of its own chat's. It must stay
// whole when something is erased there, since an erasure in the other chat finds its answer only through it.
func readsAnotherChat(result string) bool { return strings.Contains(result, chatKey+`"`) }

// gatherElsewhere finds the results that hold another session's entries that go, and takes in those entries' words.
func (e *quotations) gatherElsewhere(q Queries) error {
	if e.elsewhere.goes == nil {
		return nil
	}
	return e.store.EachMessage(q, e.selection.Session, func(m StoredMessage) {
		if m.quotes != agent.QuotesHistory || !strings.Contains(m.Text, chatKey+strconv.Quote(string(e.elsewhere.session))) {
			return
		}
		// An entry's strings are its id, its time, its speaker, and then its words.
		const speakerAt = 2
		goes, at := false, 0
		for _, text := range stringsIn(m.Text) {
			if at++; entryID.FindString(`"`+text+`"`) == `"`+text+`"` {
				id, _ := strconv.ParseInt(text[1:], 10, 64)
				goes, at = e.elsewhere.goes(EntryID{Source(text[:1]), id}), 0
			}
			if who := e.elsewhere.speaker; at == speakerAt && who != "" {
				goes = goes || text == who || strings.HasSuffix(text, " ("+who+")")
			}
			if goes {
				e.results[m.ID], e.listing[m.Turn] = true, true
			}
			if goes && at > speakerAt {
				e.words.Add(text, m.at)
			}
		}
	})
}
