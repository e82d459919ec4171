package e2e

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
)

// sendFile has the bot save a file whose name and content are the word.
func (c *chatBot) sendFile(message fake.Message, word string) {
	message.File = &fake.File{Kind: "photo", Name: word, Content: []byte(word)}
	c.Ask(message, "saved as")
}

// storedFiles returns the contents of all files below a folder of the bot's home.
func (c *chatBot) storedFiles(folder string) (contents []string) {
	require.NoError(c.t, filepath.WalkDir(filepath.Join(c.Dir, folder), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && !strings.HasPrefix(entry.Name(), ".skillgate-mark-") {
			if content, err := os.ReadFile(path); err == nil { // it may just have been pruned
				contents = append(contents, string(content))
			}
		}
		if errors.Is(err, fs.ErrNotExist) && path != filepath.Join(c.Dir, folder) { // so may a folder
			return nil
		}
		return err
	}))
	return contents
}

// exportWithout waits until a word has left a chat's export. An erasure's reply may come before its end.
func exportWithout(t *testing.T, b *bottest.Bot, chat, word string) (exported string) {
	t.Helper()
	operatorUntil(t, word+" to be erased", func() bool {
		exported = b.MustRun("sessions", "export", b.Session(chat))
		return !strings.Contains(exported, word)
	})
	return exported
}

func TestAPersonIsExportedAndErasedWhileTheBotServes(t *testing.T) {
	onBothStoresAndPlatforms(t, func(t *testing.T, transport bottest.Transport, storeSection string) {
		c := startTeamBot(t, transport, storeSection+"skills: {always_active: [cap_memory, cap_scheduler, cap_history]}")
		person := strings.Replace(c.Session(c.Member), "::", ":", 1)
		c.Ask(c.InGroup(c.Admin, "/listen on"), "I am listening")
		c.Ask(c.Private(c.Member, chatCalls("memory_store", `{"content":"zebra note"}`)), `"ok":true`)
		c.sendFile(c.Private(c.Member, "mine"), "zebra one")
		c.sendFile(c.InGroup(c.Member, "ours"), "zebra two")
		asked := c.Post(c.InGroup(c.Member, chatCalls("scheduler_add", `{"prompt":"zebra reminder","cron":"0 9 1 1 *"}`)))
		c.Expect(c.group, `"ok":true`)
		c.chat(c.Member, "zebra talk")
		c.chat(c.User(3), "otter talk")
		c.sendFile(c.InGroup(c.User(3), "otter"), "otter file")

		exported := c.MustRun("people", "export", person)
		for _, want := range []string{"zebra note", "zebra reminder", "zebra talk", `"attachments/`, `"private_chats"`} {
			assert.Contains(t, exported, want)
		}
		assert.NotContains(t, exported, "otter")

		refused := c.Run("people", "delete", person)
		assert.Equal(t, 1, refused.Code)
		assert.Regexp(t, `(?s)private chat `+c.Session(c.member)+`.*2 turn.*1 kept.*2 attachment.*1 note.*1 schedule`, refused.Stdout)
		assert.Contains(t, refused.Stderr, "--yes")
		assert.Equal(t, exported, c.MustRun("people", "export", person))

		assert.Zero(t, c.Pipe("Y\n", "people", "delete", person).Code)
		assert.Contains(t, c.Run("people", "export", person).Stderr, "nothing is stored of "+person)
		assert.Equal(t, []string{"otter file"}, c.storedFiles("data/files_sandbox"))
		for _, printed := range []string{c.MustRun("sessions", "export", c.Session(c.group)), c.MustRun("sessions", "list"), c.MustRun("usage"), c.MustRun("audit")} {
			assert.NotRegexp(t, "zebra|"+c.Member, printed)
		}

		c.Redeliver(asked)
		c.Ask(c.InGroup(c.User(3), chatCalls("history_read", `{}`)), "otter talk")
		assert.NotContains(t, string(c.lastRequest().Body), "zebra")
		c.Ask(c.Private(c.Member, "who am I?"), "echo: ")
		assert.Len(t, c.lastRequest().Messages, 1)
	})
}

func TestPeopleCommandsRefuseWhatIsNoPerson(t *testing.T) {
	home, _ := chatHome(t, chatModel(), "")
	for id, want := range map[string]string{"43": "like tg:43", "tg::43": "with one colon", "tg:": "like tg:43", "tg:43": "nothing is stored"} {
		result := home.Run("people", "delete", "--yes", id)
		assert.Equal(t, 1, result.Code, id)
		assert.Contains(t, result.Stderr, want)
	}
}

func TestForgetErasesOneChatOnceConfirmed(t *testing.T) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		c := startTeamBot(t, transport, "files: {dir: shared}\nskills: {always_active: [cap_memory]}")
		c.sendFile(c.Private(c.Member, "private"), "otter file")
		c.Ask(c.InGroup(c.Admin, "/listen on"), "I am listening")
		c.chat(c.Member, "zebra talk")
		c.sendFile(c.InGroup(c.Member, "zebra"), "zebra file")
		c.console(c.group, "memory_store", `{"content":"a note stays"}`)

		c.Press(c.Admin, c.Ask(c.InGroup(c.Admin, "/forget"), "cannot be undone"), "Cancel")
		c.Expect(c.group, "Nothing was erased")
		question := c.Ask(c.InGroup(c.Admin, "/forget"), "cannot be undone")
		c.Press(c.Member, question, "Erase")
		c.Expect(c.group, "Only an admin")
		assert.Contains(t, c.console(c.group, "history_search", `{"query":"zebra"}`), "zebra talk")

		c.Press(c.Admin, question, "Erase")
		c.Expect(c.group, "history is erased")
		assert.Contains(t, exportWithout(t, c.Bot, c.group, "zebra"), "a note stays")
		assert.Equal(t, []string{"otter file"}, c.storedFiles("shared"))
		c.Ask(c.InGroup(c.Member, "anew"), "echo: anew")
		assert.NotContains(t, string(c.lastRequest().Body), "zebra")

		c.Ask(c.Private(c.Member, "/forget confirm"), "history is erased")
		c.eventually("the private chat's file to go", func() bool { return len(c.storedFiles("shared")) == 0 })
	}, chatPlatforms...)
}

func TestRetentionPrunesOldHistoryAndAttachmentsAndNothingElse(t *testing.T) {
	t.Parallel()
	c := startTeamBot(t, bottest.TelegramPolling, "")
	c.sendFile(c.Private(c.Member, "zebra"), "old file")
	c.console(c.member, "files_write", `{"path":"attachments/report.txt","content":"written"}`)
	old, err := filepath.Glob(filepath.Join(c.Dir, "data/files_sandbox/*/attachments/*"))
	require.NoError(t, err)
	for _, path := range old {
		require.NoError(t, os.Chtimes(path, time.Time{}, time.Now().Add(-2*time.Hour)))
	}
	c.sendFile(c.Private(c.Member, "zebra"), "new file")
	c.restart()
	assert.Contains(t, c.MustRun("sessions", "export", c.Session(c.member)), "zebra")

	c.Process.Stop()
	c.Configure(bottest.Extra{Sections: "store: {history_retention: 1s}\nfiles: {attachment_retention: 1h}"})
	c.Up()
	c.eventually("the history to be pruned", func() bool { return !strings.Contains(c.MustRun("sessions", "export", c.Session(c.member)), "zebra") })
	assert.ElementsMatch(t, []string{"new file", "written"}, c.storedFiles("data/files_sandbox"))
}
