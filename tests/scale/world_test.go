//go:build linux

package scale

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/cookiejar"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/app"
	"skillgate/config"
	"skillgate/internal/store"
	"skillgate/internal/testkit/bottest"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/fake/fakesearch"
	"skillgate/internal/testkit/samples"
	"skillgate/internal/testkit/storetest"
)

// The usual size. The turns and talk are those of one group, which also has the files, notes and schedules.
const (
	chats, turns, talk       = 200, 440, 3000
	files, sections, rows    = 50, 40, 500
	skills, notes, schedules = 10, 4, 1
)

// world is a running bot with a past. Tools are called through an App of this process, as `cap call` does, without its start.
type world struct {
	*bottest.Bot
	b       *testing.B
	store   *store.Store
	app     *app.App
	caller  agent.Caller
	browser *http.Client
	// values are what $NAMES stand for. The ids in a tool's result join them.
	values map[string]string
}

func newWorld(b *testing.B, size int, postgres string) *world {
	w := &world{b: b, Bot: bottest.NewBot(b, bottest.TelegramPolling, bottest.Obedient, bottest.Extra{})}
	page := "<html><title>Orders</title><article>" + repeat(sections*size, "<h2>Section #</h2><p>"+paragraph+` <a href="/#">More</a></p>`) + "</article></html>"
	site := httptest.NewServer(http.HandlerFunc(func(out http.ResponseWriter, _ *http.Request) { fmt.Fprint(out, page) }))
	b.Cleanup(site.Close)
	w.Configure(bottest.Extra{Platform: "streaming: false", Sections: fmt.Sprintf(`store: {postgres_url: %q}
console: {listen: "127.0.0.1:0"}
files: {dir: "./files/{session}"}
shell: {enabled: %t}
skills: {always_active: [cap_files, cap_lua_run, cap_history, cap_tasks, cap_chat]}
library: {handbook: {dir: ./handbook, description: Rules}}
web: {allow_private: [127.0.0.1], search: {provider: searxng, base_url: %q}}`, postgres, os.Geteuid() != 0, fakesearch.Start(b, "searxng"))})
	w.values = map[string]string{
		"SIZE": fmt.Sprint(size), "SITE": site.URL, "MODEL": w.Model.URL, "GROUP": w.Session(w.Group(1)), "ADMIN": "tg:" + w.Admin,
		"TEXT":   quoted(repeat(sections*size, "# Section #\n\n"+paragraph+"\n\n")),
		"CSV":    quoted(table(rows * size)),
		"POINTS": quoted("day,amount\n" + repeat(20*size, "d#,#\n")),
	}
	w.store = storetest.OpenAt(b, store.Options{Dir: filepath.Join(w.Dir, "data", "store"), PostgresURL: postgres})
	w.seedChats(size)
	w.writeSkills(size)
	for n := range files * size {
		w.Write(fmt.Sprintf("handbook/note%d.md", n), note(n))
	}
	w.MustRun("library", "status")

	c, err := config.Load(filepath.Join(w.Dir, "skillgate.yaml"))
	require.NoError(b, err)
	w.app, err = app.Open(b.Context(), c)
	require.NoError(b, err)
	b.Cleanup(w.app.Close)
	w.caller, err = w.app.OperatorIn(b.Context(), w.values["GROUP"])
	require.NoError(b, err)
	w.fillGroup(size)

	w.Up()
	w.Post(fake.Message{Chat: w.Group(1), User: w.Member, Text: "The minutes", File: &fake.File{Kind: "file", Name: "minutes.txt", Content: []byte(paragraph)}})
	w.signIn()
	return w
}

const paragraph = "The invoice for order # is due on Friday, and the treasurer signs it. Travel is booked through the office, " +
	"and a hotel may cost up to the limit of its city. Receipts are handed in within a month, with the name of the project. " +
	"Whoever is away sets a note in the calendar, and names a colleague who answers in the meantime."

// repeat numbers its copies from 1, in place of each # that does not begin the text.
func repeat(times int, text string) string {
	var all strings.Builder
	for n := range times {
		all.WriteString(text[:1] + strings.ReplaceAll(text[1:], "#", fmt.Sprint(n+1)))
	}
	return all.String()
}

func note(n int) string { return strings.ReplaceAll(paragraph, "#", fmt.Sprint(n)) }

func table(rows int) string { return "name,amount,region\n" + repeat(rows, "Person #,#.5,North\n") }

func quoted(text string) string {
	encoded, _ := json.Marshal(text) // a string always can be
	return string(encoded)
}

func (w *world) seedChats(size int) {
	seed := func(chat, user string, turns, talk int) {
		speaker := agent.Speaker{ID: user, Name: "Person " + user}
		storetest.Seed(w.b, w.store, storetest.Past{Session: agent.SessionID(w.Session(chat)), Speaker: speaker, Turns: turns, Talk: talk})
	}
	seed(w.Group(1), w.Admin, turns*size, talk*size)
	for n := range chats * size {
		seed(fmt.Sprint(10_000+n), fmt.Sprint(10_000+n), 5, 0)
	}
	for run := range runs { // these are erased
		seed(fmt.Sprint(500+run), fmt.Sprint(500+run), turns*size/4, 0)
		seed(fmt.Sprint(600+run), fmt.Sprint(600+run), turns*size/4, 0)
	}
	_, err := w.store.WriteOne(w.b.Context(), `UPDATE outbox SET failed = TRUE WHERE id % 100 = 0`)
	require.NoError(w.b, err)
	if w.store.Shared() { // as autovacuum would
		_, err = w.store.WriteOne(w.b.Context(), `ANALYZE`)
		require.NoError(w.b, err)
	}
}

func (w *world) writeSkills(size int) {
	skill := func(folder, name string) {
		w.Write(folder+name+"/SKILL.md", "---\nname: "+name+"\ndescription: How the team does "+name+".\n---\n"+paragraph)
	}
	for n := range skills * size {
		skill("data/skills/", fmt.Sprint("skill-", n))
	}
	for run := range runs {
		skill("source/", fmt.Sprint("given-", run))
		w.Write(fmt.Sprintf("data/skills/extra%d.md", run), paragraph)
		require.NoError(w.b, os.Mkdir(filepath.Join(w.Dir, fmt.Sprint("init", run)), 0o700))
	}
}

func (w *world) fillGroup(size int) {
	write := func(path, content string) {
		w.call("files_write", `{"path":"`+path+`","content":`+quoted(content)+`}`)
	}
	write("orders.csv", table(rows*size))
	write("people.csv", table(10*size))
	var archived []string
	for n := range files * size {
		write(fmt.Sprintf("notes/note%d.md", n), note(n))
		archived = append(archived, fmt.Sprintf("note%d.md", n), note(n))
	}
	folders, err := filepath.Glob(filepath.Join(w.Dir, "files", "*", "notes"))
	require.NoError(w.b, err)
	require.NoError(w.b, os.WriteFile(folders[0]+".zip", samples.Zip(w.b, archived...), 0o600))
	for run := range runs {
		pdf := samples.PDF(slices.Repeat([]string{repeat(30, "Order # is due on Friday.\n")}, 5*size)...)
		require.NoError(w.b, os.WriteFile(filepath.Join(folders[0], "..", fmt.Sprintf("long%d.pdf", run)), pdf, 0o600))
	}
	for n := range notes * size {
		w.call("memory_store", fmt.Sprintf(`{"content":"Order %d is paid"}`, n))
	}
	for range schedules * size {
		w.call("scheduler_add", `{"prompt":"Report","every":"1d"}`)
	}
}

func (w *world) signIn() {
	jar, err := cookiejar.New(nil)
	require.NoError(w.b, err)
	w.browser = &http.Client{Jar: jar, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	link := strings.Replace(strings.TrimSpace(w.MustRun("console", "link")), "http://127.0.0.1:0", w.Process.URL("console.listen"), 1)
	require.Equal(w.b, http.StatusSeeOther, w.request(http.MethodPost, link))
}
