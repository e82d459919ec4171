package store_test

import (
	"context"
	"crypto/sha256"
	"errors"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities/scheduler"
	"skillgate/internal/confine/attachments"
	"skillgate/internal/confine/links"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
)

// dying folders end their caller's context at the first use, as a crash in mid-erasure would.
type dying struct {
	attachments.Folders
	die context.CancelFunc
}

func (f dying) Shared(session agent.SessionID) bool {
	f.die()
	return f.Folders.Shared(session)
}

func (f dying) Erase(context.Context, agent.SessionID, store.FileErasure) ([]string, error) {
	f.die()
	return nil, errors.New("killed")
}

func (d desk) foldersAt(dir string) attachments.Folders {
	box, err := sandbox.New(sandbox.Options{Dir: filepath.Join(d.t.TempDir(), dir), StateDir: d.t.TempDir(), TrashRetention: time.Hour})
	require.NoError(d.t, err)
	return attachments.Folders{Sandbox: box}
}

// upload is a turn in which someone sends a file. It returns the file's path.
func (d desk) upload(folders attachments.Folders, from agent.Speaker, content string) string {
	turn := d.beginAs(from, "take "+content)
	file := store.SentFile{Session: d.session, Turn: turn.ID, Path: attachments.Owner{Turn: turn.ID}.Path(1, "a.txt")}
	require.NoError(d.t, attachments.Save(d.t.Context(), d.Store, folders.Sandbox, file, strings.NewReader(content)))
	d.end(turn, "taken")
	return file.Path
}

func TestADeletedSessionIsHiddenAtOnceAndFinishedAfterACrash(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		folders, other := d.foldersAt("{session}"), d.in("tg::-2")
		path := d.upload(folders, ann, "zebra")
		ctx, die := context.WithCancel(t.Context())
		require.ErrorIs(t, d.EraseSession(ctx, d.session, dying{folders, die}), context.Canceled)

		assert.Empty(t, d.find("zebra"))
		d.accept(d.message(ann.ID, "later"))
		other.accept(other.message(bo.ID, "elsewhere"))
		assert.Empty(t, d.drain())
		assert.Equal(t, [][]string{{"elsewhere"}}, other.drain())

		require.NoError(t, d.FinishErasures(t.Context(), d.session, folders))
		assert.False(t, folders.Has(d.session, path))
		turns, err := d.Transcript(t.Context(), d.session)
		require.NoError(t, err)
		assert.Empty(t, turns)
		assert.Equal(t, [][]string{{"later"}}, d.drain())
	})
}

func TestAnErasedPersonIsHiddenAtOnceAndFinishedAfterACrash(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		folders, group, other := d.foldersAt("{session}"), d.in("tg::-1"), d.in("tg::-2")
		path, person := group.upload(folders, ann, "zebra"), store.Person{Platform: "tg", ID: ann.ID}
		group.keep(ann, "otter of Ann", time.Now())
		group.keep(bo, "otter of Bo", time.Now())
		ctx, die := context.WithCancel(t.Context())
		require.ErrorIs(t, d.ErasePerson(ctx, person, dying{folders, die}, "console"), context.Canceled)

		assert.Len(t, group.find("otter"), 1)
		group.accept(group.message(bo.ID, "later"))
		other.accept(other.message(bo.ID, "elsewhere"))
		assert.Empty(t, group.drain(), "a turn could quote what is about to go")
		assert.Equal(t, [][]string{{"elsewhere"}}, other.drain())

		require.NoError(t, d.FinishErasures(t.Context(), group.session, folders))
		assert.False(t, folders.Has(group.session, path))
		held, err := d.PersonData(t.Context(), person)
		require.NoError(t, err)
		assert.True(t, held.Empty())
		assert.Len(t, group.find("otter"), 1)
		assert.Equal(t, [][]string{{"later"}}, group.drain())
	})
}

func TestAnAddressIsForgottenWithTheLastTextThatHeldIt(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		d = d.in("tg::-1")
		ctx, book := t.Context(), links.Book{Store: d.Store, Session: d.session}
		say := func(who agent.Speaker, text string) {
			require.NoError(t, book.AddNamed(ctx, who.ID, links.In(text)))
			d.end(d.beginAs(who, text), "ok")
		}
		known := func() (all []string) {
			for _, host := range []string{"ann", "both", "bo", "talk", "watched"} {
				standing, err := book.Standing(ctx, bo.ID, links.Parse("https://"+host+".example/"))
				require.NoError(t, err)
				if standing != links.Unknown {
					all = append(all, host)
				}
			}
			return all
		}
		say(ann, "https://ann.example/ https://both.example/")
		say(bo, "https://bo.example/ https://both.example/ https://watched.example/")
		require.NoError(t, book.AddLinked(ctx, links.In(d.keep(bo, "see https://talk.example/", time.Now()).Text)))
		watch := scheduler.Schedule{Session: d.session, Creator: bo, Prompt: "Look", Watch: "https://watched.example/", NextAt: time.Now().Add(time.Hour)}
		_, err := scheduler.Table{Store: d.Store}.AddSchedule(ctx, watch, 10)
		require.NoError(t, err)

		d.erase(store.Person{Platform: "tg", ID: ann.ID})
		assert.Equal(t, []string{"both", "bo", "talk", "watched"}, known())
		standing, err := book.Standing(ctx, ann.ID, links.Parse("https://both.example/"))
		require.NoError(t, err)
		assert.Equal(t, links.Linked, standing, "nothing says that Ann named it")
		d.finish(d.Write(ctx, func(tx *store.Tx) error { return d.EraseTalk(tx, d.session) }))
		assert.Equal(t, []string{"both", "bo", "watched"}, known())
		d.finish(d.Forget(ctx, d.session))
		assert.Equal(t, []string{"watched"}, known())
	})
}

func TestAFileInASharedFolderLeavesEveryChatsTrashAndCache(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		folders := d.foldersAt("shared")
		path, other := d.upload(folders, ann, "zebra"), folders.Sandbox.For("tg::-2")
		for _, write := range [][2]string{{"copy.txt", "zebra"}, {"copy.txt", "new"}, {"own.txt", "otter"}, {"own.txt", "new"}} {
			_, err := other.Write(write[0], strings.NewReader(write[1]))
			require.NoError(t, err)
		}
		require.NoError(t, other.Delete(path, false))
		require.NoError(t, other.Cache().Put("text", strings.NewReader("zebra")))

		require.NoError(t, d.Forget(t.Context(), d.session))
		require.NoError(t, d.FinishErasures(t.Context(), d.session, folders))

		trashed, err := other.Trashed()
		require.NoError(t, err)
		require.Len(t, trashed, 1)
		assert.Equal(t, "own.txt", trashed[0].Path)
		assert.Nil(t, other.Cache().Open("text"))
	})
}

func TestWhatTheBotSentIsNoPersonsFileWhenItComesBack(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx, folders := t.Context(), d.foldersAt("{session}")
		theirs := func(content string) bool {
			sum := sha256.Sum256([]byte(content))
			sent, err := d.SentByPerson(ctx, d.session, sum[:])
			require.NoError(t, err)
			return sent
		}
		// A file's time is coarser than the store's, so the deliveries are dated well apart from the uploads.
		deliver := func(content string, at time.Duration) {
			require.NoError(t, d.EnqueueFile(ctx, store.Outgoing{Session: "tg::-2", File: "f"}, strings.NewReader(content), int64(len(content)), false))
			require.NoError(t, d.Enqueue(ctx, store.Outgoing{Session: "tg::-2", File: "f", Content: []byte(content + " posted")}))
			_, err := d.WriteOne(ctx, `UPDATE delivered_files SET sent_at = $1 WHERE sent_at > $2`, time.Now().Add(at), time.Now().Add(-time.Hour))
			require.NoError(t, err)
		}
		deliver("made", -2*time.Hour)
		for _, content := range []string{"made", "made posted", "own"} {
			d.upload(folders, ann, content)
		}
		deliver("own", time.Hour)
		assert.Equal(t, []bool{false, false, true}, []bool{theirs("made"), theirs("made posted"), theirs("own")})
	})
}

func TestAnAnswerThatWasBeingWrittenLosesTheErasedPersonsWordsToo(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		const words = "the zebra crossing is closed until Thursday"
		d = d.in("tg::-1")
		d.end(d.beginAs(ann, words), "noted")
		running, folders, erased := d.beginAs(bo, "what was that?"), d.folders(), make(chan error)
		go func() {
			erased <- d.ErasePerson(t.Context(), store.Person{Platform: "tg", ID: ann.ID}, folders, "console")
		}()
		require.Eventually(t, func() bool {
			erasing, err := d.ErasingSessions(t.Context())
			return err == nil && len(erasing) > 0
		}, time.Minute, time.Millisecond)
		d.end(running, "It was: "+words)
		require.NoError(t, <-erased)
		assert.Equal(t, []string{"what was that?", "It was: [erased]"}, d.readAll())
	})
}

// stuck folders cannot remove a file.
type stuck struct{ attachments.Folders }

func (stuck) Erase(context.Context, agent.SessionID, store.FileErasure) ([]string, error) {
	return nil, errors.New("read-only file system")
}

func TestAFileThatCannotBeRemovedKeepsNoneOfAPersonsWords(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		d = d.in("tg::-1")
		folders, person := d.foldersAt("{session}"), store.Person{Platform: "tg", ID: ann.ID}
		path := d.upload(folders, ann, "the zebra crossing is closed until Thursday")
		d.end(d.beginAs(bo, "what was that?"), "take the zebra crossing is closed until Thursday")
		d.keep(ann, "another zebra", time.Now())

		require.ErrorIs(t, d.ErasePerson(t.Context(), person, stuck{folders}, "console"), store.ErrFilesRemain)
		assert.Empty(t, d.find("zebra"))

		require.NoError(t, d.ErasePerson(t.Context(), person, folders, "console"))
		assert.False(t, folders.Has(d.session, path))
	})
}

func TestADeletionThatFailsDoesNotTakeBackAForget(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		folders := d.foldersAt("shared")
		path := d.upload(folders, ann, "zebra")
		require.NoError(t, d.Forget(t.Context(), d.session))

		require.ErrorIs(t, d.EraseSession(t.Context(), d.session, stuck{folders}), store.ErrFilesRemain)
		assert.Empty(t, d.find("zebra"))

		require.NoError(t, d.FinishErasures(t.Context(), d.session, folders))
		assert.False(t, folders.Has(d.session, path))
	})
}
