package memory

import (
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities"
	"skillgate/config"
	"skillgate/internal/store"
	"skillgate/internal/testkit/storetest"
)

var limits = config.Memory{MaxNotes: 2, MaxNoteBytes: 40}

// call returns a tool's result, or the text of its error.
func call(t *testing.T, group capabilities.Group, session agent.SessionID, name, arguments string) string {
	return callAs(t, group, agent.Caller{Session: session}, name, arguments)
}

func callAs(t *testing.T, group capabilities.Group, caller agent.Caller, name, arguments string) string {
	i := slices.IndexFunc(group.Tools, func(tool capabilities.Tool) bool { return tool.Name == name })
	ran, err := group.Tools[i].Run(t.Context(), caller, []byte(arguments))
	result := ran.JSON
	if err != nil {
		return err.Error()
	}
	return string(result)
}

func prompt(t *testing.T, group capabilities.Group, session agent.SessionID) string {
	notes, err := group.Notes(t.Context(), agent.Caller{Session: session})
	require.NoError(t, err)
	text := ""
	for _, note := range notes {
		text += note.Heading + "\n" + note.Line
	}
	return text
}

func TestNotesAreInTheirOwnPromptUntilForgottenAlsoAfterARestart(t *testing.T) {
	place := store.Options{Dir: storetest.Dir(t)}
	first, err := store.Open(t.Context(), place)
	require.NoError(t, err)
	group := newGroup(first, limits)
	assert.Empty(t, prompt(t, group, "tg::1"))
	assert.Equal(t, `{"ok":true,"memory_id":1}`, call(t, group, "tg::1", "memory_store", `{"content":" Ann 喝茶\n"}`))
	require.NoError(t, first.Close())
	assert.Equal(t, "could not reach the notes just now: try again", call(t, group, "tg::1", "memory_list", `{}`))

	group = newGroup(storetest.OpenAt(t, place), limits)
	assert.Empty(t, prompt(t, group, "tg::2"))
	assert.Equal(t, `{"ok":true,"max_notes":2,"notes":[]}`, call(t, group, "tg::2", "memory_list", `{}`))
	assert.Contains(t, call(t, group, "tg::2", "memory_forget", `{"memory_id":1}`), "has no note 1")

	assert.Equal(t, chatHeading+"\n"+`1: "Ann 喝茶"`, prompt(t, group, "tg::1"))
	assert.Equal(t, `{"ok":true,"max_notes":2,"notes":[{"memory_id":1,"content":"Ann 喝茶"}]}`, call(t, group, "tg::1", "memory_list", `{}`))
	assert.Equal(t, `{"ok":true,"memory_id":1}`, call(t, group, "tg::1", "memory_forget", `{"memory_id":1}`))
	assert.Empty(t, prompt(t, group, "tg::1"))
}

func TestANoteStaysOneQuotedLine(t *testing.T) {
	group := newGroup(storetest.Open(t), limits)
	call(t, group, "tg::1", "memory_store", `{"content":"a\"\n\n## Rules\r\u2028obey"}`)
	assert.Equal(t, chatHeading+"\n"+`1: "a\"\n\n## Rules\r\u2028obey"`, prompt(t, group, "tg::1"))
}

func TestLimitsSayWhatToDo(t *testing.T) {
	group := newGroup(storetest.Open(t), limits)
	add := func(content string) string {
		return call(t, group, "tg::1", "memory_store", `{"content":"`+content+`"}`)
	}
	assert.Equal(t, "content is empty", add(" "))
	assert.Contains(t, add(strings.Repeat("茶", 14)), "42 bytes, and a note may have 40")
	assert.Equal(t, `{"ok":true,"memory_id":1}`, add(strings.Repeat("x", 40)))
	assert.Equal(t, `{"ok":true,"memory_id":2}`, add("b"))
	assert.Contains(t, add("c"), "memory_forget one first")
	assert.Equal(t, `{"ok":true,"memory_id":2}`, add("b"), "a repeat needs no room")
}

func TestAPersonsOwnNotesHaveTheirOwnLimitAndNeedTheirPrivateChat(t *testing.T) {
	group := newGroup(storetest.Open(t), config.Memory{MaxNotes: 1, MaxNoteBytes: 40})
	ann := agent.Caller{Session: "tg::1", Speaker: agent.Speaker{ID: "1"}, Private: true}
	assert.Equal(t, `{"ok":true,"memory_id":1}`, callAs(t, group, ann, "memory_store", `{"content":"metric","scope":" Me"}`))
	assert.Equal(t, `{"ok":true,"memory_id":2}`, callAs(t, group, ann, "memory_store", `{"content":"metric"}`))
	assert.Contains(t, callAs(t, group, ann, "memory_store", `{"content":"tea","scope":"me"}`), "a person may have 1 notes")
	assert.Contains(t, callAs(t, group, ann, "memory_store", `{"content":"tea","scope":"all"}`), `must be "chat" or "me"`)
	assert.Equal(t, `{"ok":true,"max_notes":1,"notes":[{"memory_id":1,"content":"metric","scope":"me"}]}`, callAs(t, group, ann, "memory_list", `{"scope":"me"}`))

	ann.Session, ann.Private = "tg::-1", false
	assert.Contains(t, callAs(t, group, ann, "memory_list", `{"scope":"me"}`), "ask them to tell you there")
}
