package sandbox

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
)

func TestAPrivateFoldersNameGivesItsSourceBack(t *testing.T) {
	for name, source := range map[string]agent.Source{
		"mcp_mail+tg+42":            {Group: "mcp_mail", Person: "tg:42", OwnAccount: true},
		"mcp_%4dail+feishu+ou_a%2b": {Group: "mcp_Mail", Person: "feishu:ou_a+", OwnAccount: true},
		"cap_web":                   {Group: "cap_web"},
	} {
		assert.Equal(t, "@private/"+name, PrivateFolder(source))
		assert.Equal(t, source, sourceOfFolder(name))
	}
}

func TestAPrivateFileOpensOnlyToACallThatMaySeeItsSource(t *testing.T) {
	dir := t.TempDir()
	box, err := New(Options{Dir: dir})
	require.NoError(t, err)
	mail := agent.Source{Group: "mcp_mail", Person: "tg:1", OwnAccount: true}
	folder, file := PrivateFolder(mail), PrivateFolder(mail)+"/inbox.txt"
	owners := &agent.Reach{MaySee: func(source agent.Source) bool { return source == mail }}
	owner, other := box.ForCaller(agent.Caller{Session: "tg::-1", Reach: owners}), box.ForCaller(agent.Caller{Session: "tg::-1", Reach: new(agent.Reach)})
	_, err = owner.Write(file, strings.NewReader("secret"))
	require.NoError(t, err)
	assert.Equal(t, []agent.Source{mail}, owners.Opened())
	for name, target := range map[string]string{"file": file, "folder": folder, "top": "."} {
		require.NoError(t, os.Symlink(target, filepath.Join(dir, name)))
	}

	for _, path := range []string{file, filepath.Join(dir, file), "x/../" + file, "file", "folder/inbox.txt", "top/" + file, folder, PrivateName, "top/" + PrivateName} {
		_, openErr := other.Open(path)
		_, listErr := other.List(path)
		_, writeErr := other.Write(path, strings.NewReader("x"))
		for _, err := range []error{openErr, listErr, writeErr, other.Move(path, "mine"), other.Delete(path, true)} {
			assert.ErrorIs(t, err, ErrPrivate, path)
		}
	}
	_, err = box.For("tg::-1").Open("file")
	assert.ErrorIs(t, err, ErrPrivate, "the bot's own work follows no link there either")

	walked := func(root *Root, from string) (names string) {
		require.NoError(t, root.Walk(from, func(name string, _ fs.FileInfo) error { names += name + " "; return nil }))
		return names
	}
	assert.Contains(t, walked(owner, "."), file)
	assert.NotContains(t, walked(other, ".")+walked(other, "top"), "mcp_mail")
	open, exists := owner.PrivateFolders()
	assert.Equal(t, []any{[]string{folder}, true}, []any{open, exists})
	open, _ = other.PrivateFolders()
	assert.Empty(t, open)
}
