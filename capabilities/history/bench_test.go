package history_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"skillgate/agent"
	"skillgate/capabilities/history"
	"skillgate/internal/platforms/known"
	"skillgate/internal/store"
	"skillgate/internal/testkit/fake"
	"skillgate/internal/testkit/storetest"
	"skillgate/internal/text/terms"
)

type meeting struct {
	Said    []struct{ Speaker, Content string } `json:"meeting_transcripts"`
	Queries []struct {
		Query string
		Spans [][2]string `json:"relevant_text_span"`
	} `json:"specific_query_list"`
}

// plainBM25 ranks a meeting's messages, with their speakers' names, by every word of a question and 0.4 of each neighbour's score.
func plainBM25(m meeting) func(question string) []int {
	counts, lengths, frequency, total := make([]map[string]float64, len(m.Said)), make([]float64, len(m.Said)), map[string]float64{}, 0.0
	for i, said := range m.Said {
		counts[i] = map[string]float64{}
		terms.Each(said.Speaker+" "+said.Content, func(word string) { counts[i][word]++; lengths[i]++; total++ })
		for word := range counts[i] {
			frequency[word]++
		}
	}
	n := float64(len(m.Said))
	return func(question string) (order []int) {
		own := make([]float64, len(m.Said)+2)
		for _, word := range slices.Compact(slices.Sorted(slices.Values(terms.Words(question)))) {
			for i := range m.Said {
				count := counts[i][word]
				own[i+1] += math.Log(1+(n-frequency[word]+0.5)/(frequency[word]+0.5)) * count * 2.2 / (count + 1.2*(0.25+0.75*lengths[i]*n/total))
			}
		}
		for i := range m.Said {
			order = append(order, i)
		}
		score := func(i int) float64 { return own[i+1] + 0.4*(own[i]+own[i+2]) }
		slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(score(b), score(a)) })
		return order
	}
}

// BenchmarkQMSum keeps each meeting as a group's talk. It reports how often one of the first 1, 5 and 20 hits lies in a question's marked spans.
func BenchmarkQMSum(b *testing.B) {
	path, found := fake.SharedData("recall/qmsum.jsonl")
	if !found {
		b.Skip("no " + path)
	}
	lines, err := os.ReadFile(path)
	require.NoError(b, err)
	storetest.Bench(b, "", func(b *testing.B, s *store.Store) {
		searchTool := history.New(history.Options{Store: s, Zone: time.UTC}).Tools[0]
		asked, right := 0, map[string]int{}
		for line := range strings.Lines(string(lines)) {
			var m meeting
			require.NoError(b, json.Unmarshal([]byte(line), &m))
			caller := agent.Caller{Session: agent.NewSessionID(known.Telegram, fmt.Sprint(-1-asked), "")}
			require.NoError(b, s.Write(b.Context(), func(t *store.Tx) (err error) {
				for i := 0; err == nil && i < len(m.Said); i++ {
					talk := store.Talk{From: agent.Speaker{Name: m.Said[i].Speaker}, Text: m.Said[i].Content}
					err = t.Exec(`INSERT INTO talk (key, session, person, body, said_at) VALUES ('', $1, '', $2, $3)`, caller.Session, store.AsJSON(talk), nine.Add(time.Duration(i)*time.Second))
				}
				return err
			}))
			plain := plainBM25(m)
			for _, q := range m.Queries {
				arguments, _ := json.Marshal(map[string]string{"query": q.Query})
				encoded, err := searchTool.Run(b.Context(), caller, arguments)
				require.NoError(b, err)
				var r result
				require.NoError(b, json.Unmarshal(encoded.JSON, &r))
				var ours []int
				for _, hit := range r.Hits {
					at, _ := time.Parse(time.RFC3339, hit.Time)
					ours = append(ours, int(at.Sub(nine).Seconds()))
				}
				marked := func(i int) bool {
					return slices.ContainsFunc(q.Spans, func(span [2]string) bool {
						first, _ := strconv.Atoi(span[0])
						last, _ := strconv.Atoi(span[1])
						return first <= i && i <= last
					})
				}
				asked++
				for name, order := range map[string][]int{"ours": ours, "plain": plain(q.Query)} {
					for _, top := range []int{1, 5, 20} {
						if slices.ContainsFunc(order[:min(len(order), top)], marked) {
							right[fmt.Sprintf("%%top%d-%s", top, name)]++
						}
					}
				}
			}
		}
		for name, count := range right {
			b.ReportMetric(100*float64(count)/float64(asked), name)
		}
	})
}
