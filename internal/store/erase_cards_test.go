package store_test

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/confine/attachments"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

func TestAWaitingTurnHoldsUpNoErasureAndGoesOnOnlyAfterIt(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		talk := d.keep(ann, "the zebra is in the garden", time.Now())
		waiting := d.beginAs(bo, "what was said?")
		d.append(waiting, agent.Message{Role: agent.RoleAssistant, Text: "Ann said: the zebra is in the garden."})
		call := d.ask(waiting, "1", time.Hour)
		d.end(d.begin("meanwhile"), "ok")
		_, err := d.Recall(t.Context(), d.session, talk.Key)
		require.NoError(t, err)
		require.NoError(t, d.decide(call, agent.Approved, "9"))

		turn, heldUntil, err := d.NextTurn(t.Context(), d.session)
		require.NoError(t, err)
		require.Nil(t, turn)
		assert.NotZero(t, heldUntil)
		d.finish(nil)
		assert.Contains(t, fmt.Sprint(d.history(d.next()).Current), "Ann said: [erased].")
	})
}

func TestForgetReachesTheCardThatWentToASchedulesCreator(t *testing.T) {
	t.Parallel()
	storetest.EachPlace(t, func(t *testing.T, options store.Options) {
		d := desk{storetest.OpenAt(t, options), t, "tg::-1"}
		for group, text := range map[agent.SessionID]string{d.session: "zebra", "tg::-12": "otter"} {
			require.NoError(t, d.Enqueue(t.Context(), store.Outgoing{
				Session: "tg::1", Kind: "question", Markdown: text, Fallback: &store.Fallback{Session: group, Markdown: text},
			}))
		}
		d.finish(d.Forget(t.Context(), d.session))
		dump := fmt.Sprint(dumpTables(t, options))
		assert.NotContains(t, dump, "zebra")
		assert.Contains(t, dump, "otter")
	})
}

func TestErasingAPersonRemovesWhatAGroupSavedFromTheirOwnAccount(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx, dir := t.Context(), t.TempDir()
		d = d.in("tg::-1")
		box, err := sandbox.New(sandbox.Options{Dir: filepath.Join(dir, "{session}"), StateDir: t.TempDir(), TrashRetention: time.Hour})
		require.NoError(t, err)
		root, folders := box.For(d.session), map[string]string{}
		for _, speaker := range []agent.Speaker{ann, bo} {
			d.end(d.beginAs(speaker, "fetch my mail"), "saved")
			folders[speaker.ID] = sandbox.PrivateFolder(agent.Source{Group: "mcp_mail", Person: "tg:" + speaker.ID, OwnAccount: true})
			for _, content := range []string{"draft", "letter"} {
				_, err := root.Receive(folders[speaker.ID]+"/mail/letter.txt", strings.NewReader(content+speaker.ID))
				require.NoError(t, err)
			}
		}
		require.NoError(t, d.ErasePerson(ctx, store.Person{Platform: "tg", ID: ann.ID}, attachments.Folders{Sandbox: box}, "console"))

		_, err = root.Stat(folders[ann.ID])
		require.ErrorIs(t, err, sandbox.ErrNotFound)
		_, err = root.Stat(folders[bo.ID] + "/mail/letter.txt")
		require.NoError(t, err)
		trashed, err := root.Trashed()
		require.NoError(t, err)
		require.Len(t, trashed, 1)
		assert.Equal(t, folders[bo.ID]+"/mail/letter.txt", trashed[0].Path)
	})
}

func TestANoteOnATurnIsAddedOnceAndReachesItsSummary(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		ctx, undone := t.Context(), d.begin("write it")
		d.end(undone, "written")
		later := d.begin("thanks")
		earlier := d.history(later).Earlier
		require.NoError(t, later.Compact(ctx, "It was written.", earlier[len(earlier)-1].ID))
		for range 2 {
			require.NoError(t, d.AnnotateTurn(ctx, d.session, undone.ID, "[undone]"))
		}
		assert.Equal(t, "It was written.\n[undone]", d.history(later).Summary)
	})
}

func TestErasingAPersonReachesTheirUsernameAndWordsThatWereEscaped(t *testing.T) {
	eachDesk(t, func(t *testing.T, d desk) {
		const words = "我的家庭住址在斑马街的尽头请保密"
		d = d.in("tg::-1")
		d.keep(ann, words, time.Now())
		require.NoError(t, d.RecordMember(t.Context(), d.session, agent.Speaker{ID: ann.ID, Name: ann.Name, Username: "zebra_fan"}))
		turn := d.beginAs(bo, "who knows?")
		escaped := fmt.Sprintf(`{"query":%+q}`, words)
		d.append(turn, agent.Message{Role: agent.RoleAssistant, Text: "Ask @zebra_fan.", Calls: []agent.ToolCall{{ID: "1", Name: "find", Arguments: escaped}}})
		d.append(turn, agent.Message{Role: agent.RoleAssistant, Text: "Nobody.", Replay: agent.Replay{Provider: "thinker", Fields: []byte(escaped)}})
		d.end(turn, "ok")
		require.NoError(t, d.ErasePerson(t.Context(), store.Person{Platform: "tg", ID: ann.ID}, d.folders(), "console"))

		left := fmt.Sprint(d.history(d.beginAs(bo, "and now?")))
		assert.Contains(t, left, "Ask @[erased].")
		assert.Contains(t, left, `{"query":"[erased]"}`)
		assert.NotContains(t, left, "thinker")
	})
}
