package e2e

import (
	"database/sql"
	"fmt"
	"hash/crc32"
	"io/fs"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/store"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/storetest"
)

const (
	erasingSkills   = "skills: {always_active: [cap_memory, cap_scheduler, cap_history, cap_files, cap_office, cap_lua_run]}\n"
	erasingPatience = 20 * time.Second
)

// erasingBot is a bot whose data folder and database can be searched.
type erasingBot struct {
	*chatBot
	postgres string
}

func onErasingBots(t *testing.T, test func(t *testing.T, c erasingBot), transports ...bottest.Transport) {
	bottest.Each(t, func(t *testing.T, transport bottest.Transport) {
		storetest.EachPlace(t, func(t *testing.T, place store.Options) {
			test(t, erasingBot{startTeamBot(t, transport, erasingSections(place)), place.PostgresURL})
		})
	}, transports...)
}

func erasingSections(place store.Options) string {
	if place.PostgresURL == "" {
		return erasingSkills
	}
	return erasingSkills + fmt.Sprintf("store: {postgres_url: %q}\n", place.PostgresURL)
}

// traces says where a word is: in the names and bytes of the data folder's files, SQLite's among them, and in PostgreSQL's rows.
func (c erasingBot) traces(word string) (places []string) {
	around := regexp.MustCompile(`[ -~]{0,80}` + word + `[ -~]{0,80}`)
	look := func(place, content string) {
		if strings.Contains(content, word) {
			places = append(places, place+": "+around.FindString(content))
		}
	}
	require.NoError(c.t, filepath.WalkDir(filepath.Join(c.Dir, "data"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil {
			content, _ := os.ReadFile(path) // a folder has none
			look(entry.Name(), entry.Name()+"\n"+string(content))
		}
		return nil // a lock's file may just have gone
	}))
	if c.postgres == "" {
		return places
	}
	db, err := sql.Open("pgx", c.postgres)
	require.NoError(c.t, err)
	defer db.Close()
	var tables, rows string
	require.NoError(c.t, db.QueryRow(`SELECT string_agg(tablename, ' ') FROM pg_tables WHERE schemaname = 'public'`).Scan(&tables))
	for table := range strings.FieldsSeq(tables) {
		text := `CAST(whole AS text)`
		if table == "outbox_files" {
			text += ` || encode(content, 'escape')`
		}
		require.NoError(c.t, db.QueryRow(`SELECT COALESCE(string_agg(`+text+`, chr(10)), '') FROM `+table+` AS whole`).Scan(&rows))
		look(table, rows)
	}
	return places
}

// gone waits for an erasure that may be finishing in the background.
func (c erasingBot) gone(word string) {
	c.t.Helper()
	require.EventuallyWithT(c.t, func(t *assert.CollectT) { assert.Empty(t, c.traces(word)) }, erasingPatience, erasingPatience/200)
}

// do has someone's turn in the group make a call, which must succeed.
func (c erasingBot) do(user, tool, arguments string) string {
	c.t.Helper()
	answer := c.Ask(c.InGroup(user, chatCalls(tool, arguments)), "done:").Text
	require.Contains(c.t, answer, `"ok":true`)
	return answer
}

// upload sends a file into the group, and returns where it was saved.
func (c erasingBot) upload(user, name, content string) string {
	message := c.InGroup(user, "")
	message.File = &fake.File{Kind: "file", Name: name, Content: []byte(content)}
	if c.Feishu != nil { // its files cannot hold a mention
		message.File.Kind, message.Text = "photo", "here"
	}
	return regexp.MustCompile(`attachments/[^;\]\s]+`).FindString(c.Ask(message, "saved as").Text)
}

// groupFolder is where the group's files are, so that a test can do what a shell command would.
func (c erasingBot) groupFolder() string {
	return filepath.Join(c.Dir, "data/files_sandbox", strings.ReplaceAll(c.Session(c.group), "::", "+"))
}

func (c erasingBot) copyFile(from, to string) {
	content, err := os.ReadFile(filepath.Join(c.groupFolder(), from))
	require.NoError(c.t, err)
	require.NoError(c.t, os.WriteFile(filepath.Join(c.groupFolder(), to), content, 0o600))
}

func (c erasingBot) person(user string) string { return strings.Replace(c.Session(user), "::", ":", 1) }

func (c erasingBot) erasePerson(user string) { c.MustRun("people", "delete", "--yes", c.person(user)) }

// The member leaves a marker in all that a person can leave, and another member's turns and commands meet it, in a seeded order.
func TestNoMarkerOfAnErasedPersonIsLeftAnywhere(t *testing.T) {
	onErasingBots(t, func(t *testing.T, c erasingBot) {
		random, other, marker := rand.New(rand.NewPCG(22, uint64(crc32.ChecksumIEEE([]byte(t.Name()))))), c.User(3), "zebra"
		c.Ask(c.InGroup(c.Admin, "/listen on"), "I am listening")
		file := func(name string) string {
			return c.upload(c.Member, name+".txt", "kind,note\n"+name+",a zebra in a file\n")
		}
		scenes := []func(){
			func() { c.Ask(c.Private(c.Member, "a zebra in private"), "echo: ") },
			func() {
				c.Ask(c.Private(c.Member, chatCalls("memory_store", `{"content":"own zebra","scope":"me"}`)), `"ok":true`)
			},
			func() {
				c.Ask(c.Private(c.Member, chatCalls("files_write", `{"path":"zebra.txt","content":"zebra"}`)), `"ok":true`)
			},
			func() { c.sendFile(c.Private(c.Member, "mine"), "zebra picture") },
			func() {
				said := c.Post(c.InGroup(c.Member, "a zebra in a turn"))
				c.Expect(c.group, "a zebra in a turn")
				reply := c.InGroup(other, "is that so?")
				reply.ReplyTo = said
				c.Ask(reply, "is that so?")
			},
			func() {
				c.chat(c.Member, "a zebra in the talk")
				c.do(other, "history_read", `{}`)
				c.Ask(c.InGroup(other, "that was all"), "echo: that was all") // after the last part of that answer
			},
			func() {
				c.do(c.Member, "memory_store", `{"content":"zebra"}`)
				c.Ask(c.InGroup(other, "/notes"), "Notes of this chat")
				c.do(other, "memory_list", `{}`)
			},
			func() {
				c.do(c.Member, "scheduler_add", `{"prompt":"feed the zebra","cron":"0 9 1 1 *"}`)
				c.Ask(c.InGroup(other, "/schedules"), "Schedules in this chat")
				c.do(other, "scheduler_list", `{}`)
			},
			func() {
				c.do(other, "files_move", `{"from":"`+file("moved")+`","to":"kept/moved.csv"}`)
				c.copyFile("kept/moved.csv", "copy.txt")
				c.do(other, "files_read", `{"path":"copy.txt"}`)
				c.do(other, "office_query", `{"paths":["kept/moved.csv"],"sql":"SELECT * FROM moved"}`)
				c.do(other, "files_search", `{"query":"in a file"}`)
			},
			func() { c.do(other, "files_delete", `{"path":"`+file("zebra-deleted")+`"}`) },
			func() { c.do(other, "files_write", `{"path":"`+file("replaced")+`","content":"new"}`) },
			func() {
				c.do(other, "files_send", `{"path":"`+file("zebra-sent")+`"}`)
				c.do(other, "files_ls", `{"path":"attachments"}`)
			},
			func() {
				c.do(other, "files_delete", `{"path":"`+file("zebra-undone")+`"}`)
				c.Ask(c.InGroup(other, "/undo"), "Restored")
			},
			func() {
				c.do(c.Member, "lua_write_script", `{"path":"job.lua","content":"print('zeb' .. 'ra')"}`)
				c.do(c.Member, "lua_run_script_async", `{"path":"job.lua","name":"a zebra job"}`)
				c.Expect(c.group, "has finished")
				c.do(other, "lua_list_async_jobs", `{}`)
			},
			func() { // as results from the two members' own accounts save them
				for user, content := range map[string]string{c.Member: "zebra mail", other: "otter mail"} {
					folder := sandbox.PrivateFolder(agent.Source{Group: "mcp_mail", Person: c.person(user), OwnAccount: true})
					require.NoError(t, os.MkdirAll(filepath.Join(c.groupFolder(), folder), 0o700))
					require.NoError(t, os.WriteFile(filepath.Join(c.groupFolder(), folder, "mail.txt"), []byte(content), 0o600))
				}
			},
			func() { c.copyFile(file("cut short"), "attachments/.skillgate-draft-1") },
			func() {
				c.do(other, "files_read", `{"path":"`+c.upload(other, "otter.txt", "an otter in a file")+`"}`)
				c.do(other, "memory_store", `{"content":"an otter in a note"}`)
				c.chat(other, "an otter in the talk")
				c.Ask(c.InGroup(other, "an otter in a turn"), "echo: ")
			},
		}
		for _, i := range random.Perm(len(scenes)) {
			scenes[i]()
		}
		require.NotEmpty(t, c.traces(marker))

		c.erasePerson(c.Member)

		assert.Empty(t, c.traces(marker))
		exported := c.MustRun("sessions", "export", c.Session(c.group))
		assert.NotContains(t, exported, c.Member)
		for _, stays := range []string{"an otter in a note", "an otter in the talk", "echo: an otter in a turn", "is that so?", `\"content\":\"an otter in a file`} {
			assert.Contains(t, exported, stays)
		}
		assert.Subset(t, c.storedFiles("data/files_sandbox"), []string{"an otter in a file", "otter mail"})
		assert.NoDirExists(t, filepath.Join(c.groupFolder(), sandbox.PrivateFolder(agent.Source{Group: "mcp_mail", Person: c.person(c.Member), OwnAccount: true})))
		c.Ask(c.InGroup(other, "and now?"), "echo: and now?")
		assert.NotContains(t, string(c.lastRequest().Body), marker)
	}, chatPlatforms...)
}

func TestForgetReachesMovedFilesAndLeavesTheBotsOwn(t *testing.T) {
	onErasingBots(t, func(t *testing.T, c erasingBot) {
		c.do(c.Member, "files_write", `{"path":"earlier.txt","content":"sent back"}`)
		// Files that are written within a few milliseconds may have the same time.
		earlier, err := filepath.Glob(filepath.Join(c.Dir, "data/files_sandbox/*/earlier.txt"))
		require.NoError(t, err)
		require.Len(t, earlier, 1)
		require.NoError(t, os.Chtimes(earlier[0], time.Time{}, time.Now().Add(-time.Minute)))
		c.upload(c.Member, "again.txt", "sent back")
		c.do(c.Member, "files_write", `{"path":"attachments/2027-01-minutes.md","content":"minutes"}`)
		c.do(c.Member, "files_write", `{"path":"attachments/1-1-plan.md","content":"plan"}`)
		c.do(c.Member, "files_move", `{"from":"`+c.upload(c.Member, "a.txt", "zebra one")+`","to":"contracts/a.txt"}`)
		c.copyFile("contracts/a.txt", "b.txt")
		c.do(c.Member, "files_delete", `{"path":"`+c.upload(c.Member, "c.txt", "zebra two")+`"}`)

		assert.Contains(t, c.Ask(c.InGroup(c.Admin, "/forget confirm"), "history is erased").Text, "made or edited from them stay")
		c.gone("zebra")
		assert.ElementsMatch(t, []string{"sent back", "minutes", "plan"}, c.storedFiles("data/files_sandbox"))
	}, bottest.TelegramPolling)
}

func TestWhatTwoMembersBothGaveStaysUntilBothAreErased(t *testing.T) {
	onErasingBots(t, func(t *testing.T, c erasingBot) {
		for _, user := range []string{c.Member, c.User(3)} {
			c.do(user, "memory_store", `{"content":"the zebra note"}`)
			c.upload(user, "a.txt", "the zebra file")
		}
		c.Ask(c.InGroup(c.Admin, "hello"), "echo: ")
		c.erasePerson(c.Member)
		assert.Contains(t, c.console(c.group, "memory_list", `{}`), "the zebra note")
		assert.Equal(t, []string{"the zebra file"}, c.storedFiles("data/files_sandbox"))
		c.erasePerson(c.User(3))
		assert.Empty(t, c.traces("zebra"))
	}, bottest.TelegramPolling)
}

func TestFilesAndNotesAreErasedAfterTheirTurnsHaveBeenPruned(t *testing.T) {
	t.Parallel()
	c := erasingBot{chatBot: startTeamBot(t, bottest.TelegramPolling, erasingSkills+"store: {history_retention: 1s}")}
	c.do(c.Member, "memory_store", `{"content":"zebra note"}`)
	c.upload(c.Member, "a.txt", "zebra file")
	c.eventually("the history to be pruned", func() bool {
		return strings.Contains(c.MustRun("sessions", "export", c.Session(c.group)), `"turns": []`)
	})
	c.erasePerson(c.Member)
	assert.Empty(t, c.traces("zebra"))
}

func TestAMessageThatIsRecalledOnFeishuIsErased(t *testing.T) {
	onErasingBots(t, func(t *testing.T, c erasingBot) {
		c.Ask(c.InGroup(c.Admin, "/listen on"), "I am listening")
		shown := c.chat(c.Member, "the zebra that was summed up")
		c.chat(c.Member, "the otter stays")
		c.Ask(c.InGroup(c.Admin, "sum up this morning's talk"), "zebra")
		withFile := c.Post(fake.Message{Chat: c.group, User: c.Member, File: &fake.File{Kind: "file", Name: "plan.txt", Content: []byte("a zebra plan")}})
		asked := c.Post(c.InGroup(c.Member, "a zebra that was asked"))
		c.Expect(c.group, "that was asked")
		c.do(c.Admin, "history_fetch_files", `{"id":"t3"}`)
		unseen := c.chat(c.Member, "the zebra that nobody saw")

		for _, id := range []string{shown, withFile, asked, unseen} {
			recall := c.Feishu.Recall(id)
			bottest.Await(t, c, "the recall to be acknowledged", func() bool { return c.Acknowledged(recall) })
		}
		c.Redeliver(unseen)
		c.do(c.Admin, "history_read", `{}`)
		assert.NotContains(t, string(c.lastRequest().Body), "zebra")
		assert.Contains(t, string(c.lastRequest().Body), "the otter stays")
		c.gone("zebra")
	}, bottest.FeishuSocket)
}

func TestAnErasedPersonIsNotNamedAsTheSourceOfAnothersReply(t *testing.T) {
	t.Parallel()
	storetest.EachPlace(t, func(t *testing.T, place store.Options) {
		c := erasingBot{startTeamBot(t, bottest.FeishuSocket, erasingSections(place)+"access: {cap_lua: {who: [ou_user2, ou_user3]}}\n"), place.PostgresURL}
		c.do(c.Member, "lua_list_scripts", `{}`)
		c.do(c.User(3), "lua_list_scripts", `{}`)
		export := func() string { return c.MustRun("sessions", "export", c.Session(c.group)) }
		require.Contains(t, export(), c.person(c.Member))

		c.erasePerson(c.Member)
		assert.NotContains(t, export(), c.Member)
		assert.Contains(t, export(), "feishu:erased", "the reply still counts as private")
	})
}

func TestWhatAReleaseStoredIsErasedToo(t *testing.T) {
	t.Parallel()
	fromEachRelease(t, func(t *testing.T, release string, place store.Options) {
		c := startRelease(t, release, place, "cap_memory, cap_files")
		other := c.User(3)
		c.do(c.Member, "memory_store", `{"content":"zebra"}`)
		c.do(c.Member, "memory_store", `{"content":"a note of both"}`)
		c.do(other, "memory_store", `{"content":"a note of both"}`)
		c.do(other, "memory_list", `{}`)
		sent := c.upload(c.Member, "a.txt", "a zebra in a file")
		c.copyFile(sent, "copy.txt")
		c.do(other, "files_read", `{"path":"copy.txt"}`)
		c.upload(other, "b.txt", "otter")
		c.do(other, "files_write", `{"path":"attachments/1-1-minutes.md","content":"minutes"}`)
		c.Process.Stop()

		c.Binary = ""
		c.erasePerson(c.Member)
		c.Up()
		assert.Empty(t, c.traces("zebra"))
		assert.Contains(t, c.console(c.group, "memory_list", `{}`), "a note of both")
		assert.ElementsMatch(t, []string{"otter", "minutes"}, c.storedFiles("data/files_sandbox"))
		c.Ask(c.InGroup(c.Admin, "/forget confirm"), "history is erased")
		c.gone("otter")
		assert.Equal(t, []string{"minutes"}, c.storedFiles("data/files_sandbox"))
	})
}
