package files

import (
	"os"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
)

func TestRestorePicksAVersionOrSaysWhatThereIs(t *testing.T) {
	b := newBench(t)
	for _, content := range []string{"1", "22", "333"} {
		b.call("files_write", writeArgs{"d/a.txt", content})
	}
	assert.Contains(t, b.call("files_restore", restoreArgs{Path: "a.txt"}), `The latest in the trash: \"d/a.txt\"`)
	assert.Contains(t, b.call("files_restore", restoreArgs{Path: "d/a.txt", Version: 3}), "from 1 to 2")
	assert.Contains(t, b.call("files_restore", restoreArgs{Path: "d/a.txt", AsSent: true}), "the oldest is version 2")
	assert.Contains(t, b.call("files_restore", restoreArgs{Path: "../a.txt"}), "path outside sandbox")
	assert.JSONEq(t, `{"ok":true,"path":"d/a.txt","bytes":2,"older_versions":1}`, b.call("files_restore", restoreArgs{Path: "d/a.txt"}))

	b.call("files_delete", deleteArgs{"d", true})
	assert.JSONEq(t, `{"ok":true,"path":"d","bytes":2,"files":1,"restored":["d/a.txt"]}`, b.call("files_restore", restoreArgs{Path: "d"}))
}

func TestAnAdminsChangeToASkillCanBeUndone(t *testing.T) {
	var options Options
	b := newBench(t, func(o *Options) { o.SkipSkillApproval = true; options = *o })
	require.NoError(t, os.MkdirAll(b.skills, 0o755))
	require.NoError(t, os.WriteFile(b.skills+"/s.md", []byte("as installed"), 0o644))
	b.caller.Speaker, b.caller.Turn = agent.Speaker{ID: "1", Admin: true, Language: "zh"}, 1
	b.call("files_write", writeArgs{"@skills/s.md", "ruined"})
	admin := b.caller

	b.caller.Speaker.Admin = false
	assert.Contains(t, b.call("files_restore", restoreArgs{Path: "@skills/s.md"}), "only an admin")
	assert.NotContains(t, b.call("files_restore", restoreArgs{Path: "s.md"}), `"ok":true`)

	reply, err := options.undo(t.Context(), admin, "key")
	require.NoError(t, err)
	assert.Contains(t, reply, "已恢复：`@skills/s.md`")
	content, err := os.ReadFile(b.skills + "/s.md")
	require.NoError(t, err)
	assert.Equal(t, "as installed", string(content))
}

func TestTheTrashShowsNobodyAnothersPrivateFile(t *testing.T) {
	var options Options
	b := newBench(t, func(o *Options) { options = *o })
	owner := agent.Caller{Session: b.caller.Session, Speaker: agent.Speaker{ID: "7"}, Turn: 1}
	letter := sandbox.PrivateFolder(agent.Source{Group: "mcp_mail", Person: "tg:7", OwnAccount: true}) + "/dismissal.txt"
	_, err := options.Sandbox.For(owner.Session).Write(letter, strings.NewReader("Dear"))
	require.NoError(t, err)
	require.NoError(t, options.Sandbox.ForCaller(owner).Delete(letter, false))

	b.caller.Speaker.ID = "8"
	assert.Contains(t, b.call("files_restore", restoreArgs{Path: letter}), "path is private")
	whole := b.call("files_restore", restoreArgs{Path: "."})
	assert.Contains(t, whole, "no earlier version")
	assert.NotContains(t, whole, "dismissal")

	reply, err := options.undo(t.Context(), owner, "key")
	require.NoError(t, err)
	assert.Contains(t, reply, "Restored: `@private/…`")
	assert.FileExists(t, b.root+"/"+letter)
}
