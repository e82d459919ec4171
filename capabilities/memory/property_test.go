package memory

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/config"
	"skillgate/internal/confine/attachments"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

// everyCaller has two people, with ids of which one starts the other, in their private
// chats, a private thread, a group and its topic, on two platforms that share all ids.
func everyCaller() (callers []agent.Caller) {
	for _, platform := range []agent.Platform{known.Telegram, known.Feishu} {
		for _, id := range []string{"1", "12"} {
			for _, chat := range []string{id, "-1"} {
				for _, thread := range []string{"", "2"} {
					callers = append(callers, agent.Caller{Session: agent.NewSessionID(platform, chat, thread), Speaker: agent.Speaker{ID: id}, Private: chat == id})
				}
			}
		}
	}
	return callers
}

// expectedNote is what the test knows of a stored note.
type expectedNote struct {
	note
	author agent.Caller
}

func (n expectedNote) toldTo(c agent.Caller) bool {
	if n.Scope == ownScope {
		return c.Speaker == n.author.Speaker && c.Session.Platform() == n.author.Session.Platform() && (c.Private || n.Shared)
	}
	return c.Session == n.author.Session
}

func (n expectedNote) listedFor(c agent.Caller) bool {
	return n.toldTo(c) && (n.Scope != ownScope || c.Private)
}

// home is the session whose deletion erases the note.
func (n expectedNote) home() agent.SessionID {
	if n.Scope == ownScope {
		return agent.NewSessionID(n.author.Session.Platform(), n.author.Speaker.ID, "")
	}
	return n.author.Session
}

func TestNoNoteCrossesToAnotherSessionOrPerson(t *testing.T) {
	t.Parallel()
	contents := regexp.MustCompile(`secret \d+`)
	storetest.EachPlace(t, func(t *testing.T, place store.Options) {
		place.Data = []store.Data{data}
		s := storetest.OpenAt(t, place)
		group, callers, random := newGroup(s, config.Memory{MaxNotes: 1000, MaxNoteBytes: 40}), everyCaller(), rand.New(rand.NewPCG(14, 3))
		var notes []expectedNote
		for step := range 250 {
			caller := callers[random.IntN(len(callers))]
			switch action := random.IntN(20); {
			case action == 0:
				box, err := sandbox.New(sandbox.Options{Dir: t.TempDir()})
				require.NoError(t, err)
				require.NoError(t, s.EraseSession(t.Context(), caller.Session, attachments.Folders{Sandbox: box}))
				notes = slices.DeleteFunc(notes, func(n expectedNote) bool { return n.home() == caller.Session })
			case action < 12 || len(notes) == 0:
				n := expectedNote{note{Content: fmt.Sprint("secret ", step), Scope: []string{chatScope, ownScope}[action%2]}, caller}
				result := callAs(t, group, caller, "memory_store", fmt.Sprintf(`{"content":%q,"scope":%q}`, n.Content, n.Scope))
				stored := json.Unmarshal([]byte(result), &n.note) == nil
				if require.Equal(t, caller.Private || n.Scope == chatScope, stored, result); stored {
					notes = append(notes, n)
				}
			case action < 16:
				n := &notes[random.IntN(len(notes))]
				if action%2 == 0 {
					caller = n.author
				}
				changed, err := Store{s}.shareNote(t.Context(), caller, n.ID, !n.Shared)
				require.NoError(t, err)
				require.Equal(t, n.Scope == ownScope && n.listedFor(caller), changed, "step %d", step)
				n.Shared = n.Shared != changed
			default:
				i := random.IntN(len(notes))
				removed := agent.Succeeded([]byte(callAs(t, group, caller, "memory_forget", fmt.Sprintf(`{"memory_id":%d}`, notes[i].ID))))
				if require.Equal(t, notes[i].listedFor(caller), removed, "step %d", step); removed {
					notes = slices.Delete(notes, i, i+1)
				}
			}

			reader := callers[random.IntN(len(callers))]
			var told, listed []string
			for _, n := range notes {
				if n.toldTo(reader) {
					told = append(told, n.Content)
				}
				if n.listedFor(reader) {
					listed = append(listed, n.Content)
				}
			}
			offered, err := group.Notes(t.Context(), reader)
			require.NoError(t, err)
			require.ElementsMatch(t, told, contents.FindAllString(fmt.Sprint(offered), -1), "step %d", step)
			require.ElementsMatch(t, listed, contents.FindAllString(callAs(t, group, reader, "memory_list", `{}`), -1), "step %d", step)
		}
	})
}
