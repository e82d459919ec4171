package library

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/internal/search"
	"skillgate/internal/store"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/storetest"
)

type article struct {
	Paragraphs []struct {
		Context   string
		Questions []struct {
			Question string
			Answers  []struct{ Text string }
		} `json:"qas"`
	}
}

func xquad(b *testing.B, language string) []article {
	path, found := fake.SharedData("recall/xquad." + language + ".json")
	if !found {
		b.Skip("no " + path)
	}
	var set struct{ Data []article }
	encoded, err := os.ReadFile(path)
	require.NoError(b, err)
	require.NoError(b, json.Unmarshal(encoded, &set))
	return set.Data
}

// BenchmarkXQuAD has a file for each article. It reports how often one of the first five results is of the question's paragraph, and holds its answer.
func BenchmarkXQuAD(b *testing.B) {
	for _, language := range []string{"en", "zh"} {
		storetest.Bench(b, language, func(b *testing.B, s *store.Store) {
			d, articles := newDesk(b, s, ""), xquad(b, language)
			for i, a := range articles {
				text := ""
				for _, p := range a.Paragraphs {
					text += p.Context + "\n\n"
				}
				d.write(fmt.Sprint("f", i, ".md"), text)
			}
			d.catchUp()
			asked, right := 0, 0
			for b.Loop() {
				for _, a := range articles {
					for _, p := range a.Paragraphs {
						for _, q := range p.Questions {
							asked++
							results := d.ask(q.Question).Results
							for _, r := range results[:min(len(results), 5)] {
								got, want := strings.Join(strings.Fields(r.Text), ""), strings.Join(strings.Fields(p.Context), "")
								if strings.Contains(got, want) || strings.Contains(want, got[len(got)/2:]) && strings.Contains(r.Text, q.Answers[0].Text) {
									right++
									break
								}
							}
						}
					}
				}
			}
			b.ReportMetric(100*float64(right)/float64(asked), "%top5")
		})
	}
}

// BenchmarkTenThousandDocuments asks XQuAD's questions of documents that are five paragraphs each of its sentences, drawn at random. One in five is Chinese.
func BenchmarkTenThousandDocuments(b *testing.B) {
	storetest.Bench(b, "", func(b *testing.B, s *store.Store) {
		d, random := newDesk(b, s, ""), rand.New(rand.NewPCG(2, 7))
		sentences, questions := map[string][]string{}, map[string][]string{}
		for language, stop := range map[string]string{"en": ". ", "zh": "。"} {
			for _, a := range xquad(b, language) {
				for _, p := range a.Paragraphs {
					sentences[language] = append(sentences[language], strings.SplitAfter(p.Context, stop)...)
					questions[language] = append(questions[language], p.Questions[0].Question)
				}
			}
		}
		for i := range 10_000 {
			from, text := sentences[[]string{"en", "en", "en", "en", "zh"}[i%5]], ""
			for n := range 20 {
				text += from[random.IntN(len(from))] + []string{"", "", "", "\n\n"}[n%4]
			}
			d.write(fmt.Sprintf("d%d/f%d.md", i/100, i), text)
		}
		d.catchUp()
		for _, language := range []string{"en", "zh"} {
			b.Run(language, func(b *testing.B) {
				defer storetest.ReportCPU(b, s)()
				for i := 0; b.Loop(); i++ {
					d.ask(questions[language][i%len(questions[language])])
				}
			})
		}
		b.Run("unchanged_scan", func(b *testing.B) {
			defer storetest.ReportCPU(b, s)()
			for b.Loop() {
				d.catchUp()
			}
		})
	})
}

// BenchmarkCommitWhileIndexing makes a synced commit, as a chat does, every few milliseconds: before a library is indexed, and meanwhile.
func BenchmarkCommitWhileIndexing(b *testing.B) {
	storetest.Bench(b, "", func(b *testing.B, s *store.Store) {
		d, articles := newDesk(b, s, ""), xquad(b, "en")
		for i := range 1000 {
			d.write(fmt.Sprint("f", i, ".md"), fmt.Sprint(articles[i%len(articles)].Paragraphs))
		}
		measure := func(state string) {
			var took []time.Duration
			for range 300 {
				time.Sleep(3 * time.Millisecond)
				began := time.Now()
				require.NoError(b, s.RecordMember(b.Context(), asker.Session, agent.Speaker{ID: "1", Name: "Ann"}))
				took = append(took, time.Since(began))
			}
			slices.Sort(took)
			b.ReportMetric(took[len(took)/2].Seconds()*1000, state+"-median-ms")
			b.ReportMetric(took[len(took)*95/100].Seconds()*1000, state+"-p95-ms")
		}
		measure("idle")
		ctx, stop := context.WithCancel(b.Context())
		ended := make(chan error)
		go func() { ended <- d.update(ctx) }()
		measure("indexing")
		stop()
		require.Error(b, <-ended, "indexing lasted throughout")
	})
}

// BenchmarkVectors finds a vector among 100,000 of 1,536 dimensions by a noisy copy of it.
func BenchmarkVectors(b *testing.B) {
	const count, dimensions = 100_000, 1536
	vector := func(seed int, noise float64) search.Vector {
		values, random := make([]float32, dimensions), rand.New(rand.NewPCG(uint64(seed), 1))
		for i := range values {
			if values[i] = float32(random.NormFloat64()); noise > 0 {
				values[i] += float32(noise * rand.NormFloat64())
			}
		}
		return search.Quantize(values)
	}
	storetest.Bench(b, "", func(b *testing.B, s *store.Store) {
		x := newIndex(s, "book")
		for start := 0; start < count; start += 500 {
			require.NoError(b, s.WriteLazily(b.Context(), func(t *store.Tx) (err error) {
				for i := start; err == nil && i < start+500; i++ {
					err = x.vectors.Put(t, fmt.Sprint(i), "m", vector(i, 0))
				}
				return err
			}))
		}
		for _, state := range []string{"cold", "warm"} {
			b.Run(state, func(b *testing.B) {
				defer storetest.ReportCPU(b, s)()
				for i := 0; b.Loop(); i++ {
					if state == "cold" {
						x.vectors.Forget()
					}
					items, err := x.vectors.Nearest(s.Browse(b.Context()), s.Shared(), "m", vector(i*997%count, 2))
					require.NoError(b, err)
					require.Equal(b, fmt.Sprint(i*997%count), items[0])
				}
				var memory runtime.MemStats
				runtime.GC()
				runtime.ReadMemStats(&memory)
				b.ReportMetric(float64(memory.HeapInuse>>20), "heap-MB")
			})
		}
	})
}
