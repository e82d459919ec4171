package library

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/config"
	"skillgate/feature"
	"skillgate/internal/confine/child"
	"skillgate/internal/confine/sandbox"
	"skillgate/internal/format/document"
	"skillgate/internal/format/webpage"
	"skillgate/internal/store"
	"skillgate/internal/testkit/fake/fakeembeddings"
	"skillgate/internal/testkit/llama"
	"skillgate/internal/testkit/samples"
	"skillgate/internal/testkit/storetest"
	"skillgate/internal/text/plainjson"
)

func TestMain(m *testing.M) {
	child.Main(document.Job, webpage.Job)
	storetest.Data = []store.Data{data}
	os.Exit(m.Run())
}

// desk is a home with the libraries book and other.
type desk struct {
	testing.TB
	tools
	home  string
	store *store.Store
}

var asker = agent.Caller{Session: "tg::1", Speaker: agent.Speaker{ID: "1"}}

func newDesk(t testing.TB, s *store.Store, sections string) *desk {
	d := &desk{TB: t, home: t.TempDir(), store: s}
	require.NoError(t, os.Mkdir(filepath.Join(d.home, "book"), 0o755))
	d.restart(sections)
	return d
}

// restart opens the library as a new process would.
func (d *desk) restart(sections string) {
	if !strings.Contains(sections, "library:") {
		sections += "\nlibrary: {book: {dir: book}, other: {dir: other}}"
	}
	d.write("../skillgate.yaml", sections)
	c, err := config.Load(filepath.Join(d.home, "skillgate.yaml"))
	require.NoError(d, err)
	libraries, err := openLibraries(c, d.store, storetest.Meter{Store: d.store})
	require.NoError(d, err)
	d.tools = tools{libraries[0], &feature.Host{ModelOf: func(context.Context, agent.SessionID) (config.Model, error) { return config.Model{}, nil }}}
	d.settledOnce.Do(func() { close(d.settled) })
}

func (d *desk) path(name string) string { return filepath.Join(d.home, "book", name) }

func (d *desk) write(name, content string) {
	require.NoError(d, os.MkdirAll(filepath.Dir(d.path(name)), 0o755))
	require.NoError(d, os.WriteFile(d.path(name), []byte(content), 0o644))
}

func (d *desk) catchUp() {
	require.NoError(d, d.update(d.Context()))
	if d.embedder != nil {
		require.NoError(d, d.embed(d.Context()))
	}
}

func (d *desk) ask(question string) searchResult {
	result, err := d.search(d.Context(), asker, searchArgs{question})
	require.NoError(d, err)
	return result
}

func (d *desk) paths(question string) (paths []string) {
	for _, r := range d.ask(question).Results {
		paths = append(paths, r.Path)
	}
	return paths
}

func (d *desk) count(table string) (rows int) {
	require.NoError(d, d.store.Read(d.Context()).Row(`SELECT COUNT(*) FROM `+table).Scan(&rows))
	return rows
}

const travel = "# Travel\n\n## Lodging\n\nAt most 180 euros a night.\n\n## Meals\n\nAt most 40 euros a day.\n"

func TestTheIndexFollowsTheFolder(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		d := newDesk(t, s, "")
		d.write("rules/travel.md", "\ufeff"+travel)
		d.write("old.txt", "Meals were free.")
		d.write("../other/secret.md", "Meals of the board")
		assert.True(t, d.ask("meals").Incomplete)
		_, err := Statuses(t.Context(), d.config, s)
		require.NoError(t, err)

		result := d.ask("How much may lodging cost?")
		encoded, _ := json.Marshal(result.Results)
		assert.JSONEq(t, `[{"path":"rules/travel.md","heading":"Travel > Lodging","offset":1,"text":"# Travel\n\n## Lodging\n\nAt most 180 euros a night."}]`, string(encoded))
		assert.False(t, result.Incomplete)
		assert.ElementsMatch(t, []string{"old.txt", "rules/travel.md"}, d.paths("meals"))

		require.NoError(t, os.Remove(d.path("old.txt")))
		assert.Equal(t, []string{"rules/travel.md"}, d.paths("meals"), "a deleted file is gone at once")
		d.write("rules/travel.md", "Lodging is 200 now.")
		result = d.ask("lodging")
		assert.True(t, result.Incomplete && len(result.Results) == 0, "the old text is not quoted")
		d.catchUp()
		assert.Equal(t, "Lodging is 200 now.", d.ask("lodging").Results[0].Text)

		// What has the same size and time is not read again.
		info, _ := os.Stat(d.path("rules/travel.md"))
		d.write("rules/travel.md", "Lodging is 999 now.")
		require.NoError(t, os.Chtimes(d.path("rules/travel.md"), time.Time{}, info.ModTime()))
		d.restart("")
		d.catchUp()
		assert.Contains(t, d.ask("lodging").Results[0].Text, "200")

		require.NoError(t, dropOthers(t.Context(), s, []*library{d.library}))
		assert.Equal(t, []int{1, 1, 1}, []int{d.count("libraries"), d.count("library_files"), d.count("library_passages")})
		require.NoError(t, os.RemoveAll(d.path("")))
		_, err = d.search(t.Context(), asker, searchArgs{"lodging"})
		assert.ErrorContains(t, err, "its folder does not exist")
	})
}

func TestDocumentsHaveTheirPlacesAndTheUnreadAreNamed(t *testing.T) {
	if testing.Short() {
		t.Skip("compiling the PDF engine is slow under the race detector")
	}
	t.Parallel()
	d := newDesk(t, storetest.Open(t), "")
	d.write("Rules.PDF", string(samples.PDF("Welcome", "The hotel limit is 180", "")))
	d.write("talk.pptx", string(samples.Read(t, "talk.pptx")))
	d.write("broken.docx", "no zip")
	d.write("gbk.txt", "\xbe\xc6\xb5\xea")
	d.write("~$lock.docx", "x")
	d.write("memo.rtf", `{\rtf1 Parking is free}`)
	d.write("old.ppt", "no slides")
	d.catchUp()

	result := d.ask("What is our hotel limit?")
	assert.Equal(t, []any{"Rules.PDF", 2}, []any{result.Results[0].Path, result.Results[0].Page})
	assert.Contains(t, result.Note, "4 file(s) could not be read")
	assert.Equal(t, 2, d.ask(`"slide 2"`).Results[0].Slide)
	assert.Equal(t, "Parking is free", d.ask("parking").Results[0].Text)
	findings := fmt.Sprint(d.findings(t.Context(), "en"))
	for _, want := range []string{"6 file(s)", `"old.ppt"`, `"Rules.PDF": 1 page(s) have no text`, `"broken.docx"`, `"gbk.txt": it is neither`} {
		assert.Contains(t, findings, want)
	}
	assert.NotContains(t, findings, d.home)
}

func TestAFileIsReadInPagesWithOrWithoutTheIndex(t *testing.T) {
	t.Parallel()
	d := newDesk(t, storetest.Open(t), "")
	text := strings.Repeat("A \"line\" of 字.\r\n\r\n", 3000)
	d.write("long.md", text)
	for range 2 {
		joined := ""
		for offset := 1; offset > 0; {
			page, err := d.read(t.Context(), asker, readArgs{"./long.md", offset})
			require.NoError(t, err)
			require.Less(t, plainjson.Size(page), maxResultBytes)
			joined, offset = joined+page.Content, page.NextOffset
		}
		assert.True(t, text == joined)
		d.catchUp()
	}
	_, err := d.read(t.Context(), asker, readArgs{"long.md", 6001})
	assert.ErrorContains(t, err, "6000 line(s)")
}

func TestAFileIsReadByItsNameAsItLooks(t *testing.T) {
	t.Parallel()
	d := newDesk(t, storetest.Open(t), "")
	d.write("Bu\u0308ro/Preise\u00a0（neu）.CSV", "Ware;Einkauf;Verkauf\n"+strings.Repeat("Tisch;1;2\n", 300)+"Lampe;3;4\n")
	d.write(".cafe\u0301", "hidden")
	d.catchUp()
	assert.Equal(t, "Ware;Einkauf;Verkauf", d.ask("Lampe").Results[0].Columns)
	page, err := d.read(t.Context(), asker, readArgs{"Büro/Preise (neu).CSV", 302})
	require.NoError(t, err)
	assert.Equal(t, "Lampe;3;4\n", page.Content)
	for _, name := range []string{"Buro/Preise (neu).CSV", "．café"} {
		_, err = d.read(t.Context(), asker, readArgs{Path: name})
		assert.Error(t, err, name)
	}
}

func TestALibraryHoldsNoneOfTheBotsOrTheChatsFiles(t *testing.T) {
	t.Parallel()
	d := newDesk(t, storetest.Open(t), "library: {book: {dir: .}} # zebra")
	outside := filepath.Join(t.TempDir(), "outside.md")
	require.NoError(t, os.WriteFile(outside, []byte("zebra"), 0o644))
	require.NoError(t, os.Symlink(outside, d.path("out.md")))
	require.NoError(t, os.Symlink("../skillgate.yaml", d.path("config.md")))
	closed := []string{"data/files_sandbox/tg+2/a.md", "data/skills/a.md", ".git/config"}
	for _, name := range append(closed, "open.md") {
		d.write("../"+name, "zebra")
	}
	d.catchUp()
	assert.Equal(t, []string{"open.md"}, d.paths("zebra"))
	for _, name := range append(closed, "skillgate.yaml", "book/out.md", "book/config.md", outside, "../x") {
		_, err := d.read(t.Context(), asker, readArgs{Path: name})
		require.Error(t, err, name)
		_, err = d.send(t.Context(), asker, sendArgs{name})
		require.Error(t, err, name)
	}
}

func TestEmbeddingsArePaidForOnceAndGoWithTheirText(t *testing.T) {
	t.Parallel()
	storetest.Each(t, func(t *testing.T, s *store.Store) {
		service := fakeembeddings.Start(t)
		using := func(model string) string {
			return fmt.Sprintf("embeddings: {base_url: %q, model: %s, price: {input: 1}}\n", service.URL, model)
		}
		d := newDesk(t, s, using("a"))
		d.write("travel.md", travel)
		for i := range 12 {
			d.write(fmt.Sprint(i, ".md"), fmt.Sprint("Cab rides ", i))
		}
		require.NoError(t, d.update(t.Context()))
		assert.Contains(t, d.ask("hotel").Note, "incomplete")
		d.catchUp()
		assert.Len(t, service.Take(), 1+14)
		d.index.vectors.Forget()
		require.NoError(t, d.index.vectors.Prepare(s.Read(t.Context()), "a"))
		for _, question := range []string{"hotel", "酒店"} {
			result := d.ask(question)
			require.Len(t, result.Results, 1)
			assert.Equal(t, "Travel > Lodging", result.Results[0].Heading)
			assert.Empty(t, result.Note)
		}
		assert.Empty(t, d.paths(`"hotel"`))
		spent, err := s.SpentToday(t.Context(), asker.Session, asker.Speaker)
		require.NoError(t, err)
		assert.Equal(t, agent.Tokens{User: 30, Session: 30, Total: 170}, spent)

		service.Take()
		require.NoError(t, os.Remove(d.path("travel.md")))
		d.write("moved.md", strings.Replace(travel, "40", "45", 1))
		d.restart(using("a"))
		d.catchUp()
		assert.Len(t, service.Take(), 1, "only the passage that changed")
		assert.Equal(t, 14, d.count("library_vectors"))

		d.restart(using("b"))
		d.catchUp()
		assert.Len(t, service.Take(), 14)

		require.NoError(t, d.index.write(t.Context(), func(tx *store.Tx) error {
			return tx.Exec(`UPDATE library_vectors SET vector = $1`, make([]byte, 768))
		}))
		assert.Contains(t, d.ask("hotel").Note, "another model under that name")

		service.Down.Store(true)
		result := d.ask("lodging")
		assert.Contains(t, result.Note, "words only")
		assert.Len(t, result.Results, 1)
		require.NoError(t, os.Remove(d.path("moved.md")))
		d.catchUp()
		assert.Equal(t, 12, d.count("library_vectors"))
	})
}

func TestEmbeddingsFromLlamaCpp(t *testing.T) {
	t.Parallel()
	server := llama.Start(t, 512, "--embeddings", "--pooling", "mean")
	d := newDesk(t, storetest.Open(t), fmt.Sprintf("embeddings: {base_url: %q, model: tiny}", server.URL))
	d.write("travel.md", travel)
	d.write("long.md", strings.Repeat("住宿标准", 120))
	d.catchUp()
	assert.NotEmpty(t, server.Refused(), "the long passage is over the model's window")
	assert.Equal(t, 3, d.count("library_vectors"))
	result := d.ask("nights")
	assert.Empty(t, result.Note)
	assert.Greater(t, len(result.Results), 1, "some have none of its words")
	assert.Contains(t, fmt.Sprint(checkEmbeddings(t.Context(), d.config, "")), "dimensions")
}

func TestAWikisPageIsSearchedByItsWordsAndHeadings(t *testing.T) {
	t.Parallel()
	d := newDesk(t, storetest.Open(t), "")
	d.write("Leave.HTML", `<html><head><script>var hotel = 1</script></head><body><h1>Leave</h1><p class="hotel">25 <b>days</b> at the caf&eacute;</p></body></html>`)
	d.write("gbk.htm", "<meta charset=gbk><p>\xbe\xc6\xb5\xea</p>")
	d.catchUp()

	assert.Empty(t, d.paths("hotel"))
	assert.Equal(t, []string{"gbk.htm"}, d.paths("酒店"))
	results := d.ask("café").Results
	require.Len(t, results, 1)
	assert.Equal(t, "Leave", results[0].Heading)
	assert.NotContains(t, results[0].Text, "<p")
}

func TestASentFileCountsForTheTurnThatSentIt(t *testing.T) {
	d := newDesk(t, storetest.Open(t), "")
	box, err := sandbox.New(sandbox.Options{Dir: t.TempDir(), StateDir: t.TempDir()})
	require.NoError(t, err)
	d.host.Store, d.host.Sandbox = d.store, box
	d.write("rates.md", "Ten a day.")
	caller := asker
	caller.Turn = 7
	_, err = d.send(t.Context(), caller, sendArgs{"rates.md"})
	require.NoError(t, err)
	assert.Equal(t, 1, d.count("outbox WHERE turn_id = 7"))
}
