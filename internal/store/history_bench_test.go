package store_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities/history"
	"skillgate/internal/store"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/storetest"
	"skillgate/internal/text/terms"
)

const (
	searchSession = agent.SessionID("tg::-1")
	// sampleTexts different texts are repeated to fill the history, one a minute from searchEpoch on.
	sampleTexts = 2000
	searchEpoch = 1_600_000_000_000
)

// BenchmarkSearch searches one session that holds all of 100,000, and then of a million messages.
func BenchmarkSearch(b *testing.B) { onBothDatabases(b, benchmarkSearch) }

func onBothDatabases(b *testing.B, benchmark func(b *testing.B, options store.Options, driver, address string)) {
	b.Run("sqlite", func(b *testing.B) {
		dir := b.TempDir()
		benchmark(b, store.Options{Dir: dir}, "sqlite", filepath.Join(dir, "skillgate.db"))
	})
	b.Run("postgres", func(b *testing.B) {
		url := storetest.PostgresURL(b)
		benchmark(b, store.Options{PostgresURL: url}, "pgx", url)
	})
}

func benchmarkSearch(b *testing.B, options store.Options, driver, address string) {
	s := storetest.OpenAt(b, options)
	db, err := sql.Open(driver, address)
	require.NoError(b, err)
	defer db.Close()
	seedSamples(b, db)
	week := history.Span{Since: time.UnixMilli(searchEpoch), Until: time.UnixMilli(searchEpoch).AddDate(0, 0, 7)}
	seeded := 0
	for _, size := range []int{100_000, 1_000_000} {
		seedTalk(b, db, s.Shared(), sampleTexts, seeded, size)
		seeded = size
		for _, c := range []struct {
			name string
			history.Search
		}{
			{"common_word", history.Search{Words: "w0"}},
			{"one_in_2000", history.Search{Words: "sample7"}},
			{"no_hit", history.Search{Words: "w0 absent"}},
			{"two_words", history.Search{Words: "w3 w20"}},
			{"chinese", history.Search{Words: "京"}},
			{"speaker", history.Search{Words: "w1", Speaker: "7"}},
			{"oldest_week", history.Search{Words: "w0", Span: week}},
		} {
			b.Run(fmt.Sprint(c.name, "/", size), func(b *testing.B) {
				for c.Limit = 21; b.Loop(); {
					hits, err := history.Store{Store: s}.SearchHistory(b.Context(), searchSession, c.Search)
					require.NoError(b, err)
					require.Equal(b, c.name != "no_hit", len(hits) == c.Limit)
				}
			})
		}
	}
}

// BenchmarkQuestions asks QMSum's questions of one session that holds its meetings again and again, a million messages in all.
func BenchmarkQuestions(b *testing.B) {
	path, found := fake.SharedData("recall/qmsum.jsonl")
	if !found {
		b.Skip("no " + path)
	}
	lines, err := os.ReadFile(path)
	require.NoError(b, err)
	var talk []store.Talk
	var questions [][]byte
	for line := range strings.Lines(string(lines)) {
		var meeting struct {
			Said    []struct{ Speaker, Content string } `json:"meeting_transcripts"`
			Queries []struct {
				Query string `json:"query"`
			} `json:"specific_query_list"`
		}
		require.NoError(b, json.Unmarshal([]byte(line), &meeting))
		for _, said := range meeting.Said {
			talk = append(talk, store.Talk{From: agent.Speaker{Name: said.Speaker}, Text: said.Content})
		}
		for _, query := range meeting.Queries {
			arguments, _ := json.Marshal(query)
			questions = append(questions, arguments)
		}
	}
	onBothDatabases(b, func(b *testing.B, options store.Options, driver, address string) {
		s := storetest.OpenAt(b, options)
		db, err := sql.Open(driver, address)
		require.NoError(b, err)
		defer db.Close()
		_, err = db.Exec(`CREATE TABLE samples (n INTEGER PRIMARY KEY, body TEXT, terms TEXT)`)
		require.NoError(b, err)
		require.NoError(b, s.Write(b.Context(), func(t *store.Tx) (err error) {
			for n := 0; err == nil && n < len(talk); n++ {
				indexed := append(terms.OfText("text "+string(searchSession), talk[n].Text), terms.OfText("speaker "+string(searchSession), talk[n].From.Name)...)
				err = t.Exec(`INSERT INTO samples VALUES ($1, $2, $3)`, n, store.AsJSON(talk[n]), strings.Join(indexed, " "))
			}
			return err
		}))
		seedTalk(b, db, s.Shared(), len(talk), 0, 1_000_000)
		tool := history.New(history.Options{Store: s, Zone: time.UTC}).Tools[0]
		var took []time.Duration
		defer storetest.ReportCPU(b, s)()
		for b.Loop() {
			began := time.Now()
			result, err := tool.Run(b.Context(), agent.Caller{Session: searchSession}, questions[len(took)%len(questions)])
			took = append(took, time.Since(began))
			require.NoError(b, err)
			require.Contains(b, string(result.JSON), `"speaker"`)
		}
		slices.Sort(took)
		b.ReportMetric(took[len(took)*95/100].Seconds()*1000, "p95-ms")
	})
}

// seedSamples stores texts whose words follow Zipf's law, with the terms that the store would index them under.
func seedSamples(b *testing.B, db *sql.DB) {
	random := rand.New(rand.NewPCG(1, 2))
	zipf := rand.NewZipf(random, 1.1, 1, 5000)
	rows := make([]string, sampleTexts)
	for n := range rows {
		text, speaker := fmt.Sprint("sample", n, []string{" 北京", " 上海", "", ""}[random.IntN(4)]), fmt.Sprint(random.IntN(20))
		for range 6 {
			text += fmt.Sprint(" w", zipf.Uint64())
		}
		indexed := append(terms.OfText("text "+string(searchSession), text), terms.OfText("speaker "+string(searchSession), speaker)...)
		rows[n] = fmt.Sprintf(`(%d, '{"from":{"id":"%s"},"text":"%s"}', '%s')`, n, speaker, text, strings.Join(indexed, " "))
	}
	_, err := db.Exec(`CREATE TABLE samples (n INTEGER PRIMARY KEY, body TEXT, terms TEXT); INSERT INTO samples VALUES ` + strings.Join(rows, ","))
	require.NoError(b, err)
}

// seedTalk grows the history and its index in bulk, which takes seconds where the store's own way would take minutes.
func seedTalk(b *testing.B, db *sql.DB, postgres bool, samples, from, to int) {
	script := `
		INSERT INTO talk (id, key, session, person, body, said_at)
		WITH RECURSIVE ids (id) AS (SELECT CAST({from} AS BIGINT) + 1 UNION ALL SELECT id + 1 FROM ids WHERE id < {to})
		SELECT id, '', '{session}', '', (SELECT body FROM samples WHERE n = id % {samples}), {epoch} + id * 60000 FROM ids;`
	if postgres {
		script += `
			INSERT INTO history_entries (id, session, source, source_id, said_at, terms)
			SELECT id, session, 't', id, said_at, (SELECT terms FROM samples WHERE n = id % {samples})::tsvector FROM talk WHERE id > {from};
			ANALYZE`
	} else {
		script += `
			INSERT INTO history_entries SELECT id, session, 't', id, said_at FROM talk WHERE id > {from};
			INSERT INTO history_terms (rowid, terms)
			SELECT (said_at / 1000 << 31) + id, (SELECT terms FROM samples WHERE n = id % {samples}) FROM talk WHERE id > {from}`
	}
	_, err := db.Exec(strings.NewReplacer("{from}", fmt.Sprint(from), "{to}", fmt.Sprint(to), "{session}", string(searchSession),
		"{samples}", fmt.Sprint(samples), "{epoch}", fmt.Sprint(searchEpoch)).Replace(script))
	require.NoError(b, err)
}
