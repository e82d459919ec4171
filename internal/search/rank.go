package search

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"skillgate/internal/text/terms"
)

// BM25's usual constants, and the share of a neighbour's score that a text gains.
const (
	saturation      = 1.2
	lengthWeight    = 0.75
	neighbourWeight = 0.4
)

// Document is a text to be ranked. Item is what its owner knows it by.
type Document[T any] struct {
	ID int64
	// Follows is the id of the text before it, if neighbours count.
	Follows int64
	// Heading is searched with Text: a passage's headings, or a message's speaker.
	Heading, Text string
	Item          T
}

// Hit is a document that was found.
type Hit[T any] struct {
	Document[T]
	// exact is set if it holds the whole question, word for word.
	exact bool
	score float64
	// counts says how often it has each word of the question, among length words in all.
	counts []int
	length int
	codes  []string
}

// measure reports whether a document has one of the question's words, and all of its phrases.
func measure[T any](q Query, document Document[T]) (hit Hit[T], matches bool) {
	hit = Hit[T]{Document: document, counts: make([]int, len(q.words))}
	count := func(word string) {
		hit.length++
		if i := q.index(word); i >= 0 {
			hit.counts[i]++
			matches = true
		}
	}
	terms.Each(document.Heading, count)
	terms.Each(document.Text, count)
	major := hit.counts[:len(q.words)-q.minor]
	if !matches || len(q.phrases)+len(q.codes) == 0 && slices.Contains(major, 0) {
		return hit, matches
	}
	folded := terms.Fold(document.Text)
	hit.exact = strings.Contains(folded, q.whole)
	for _, code := range q.codes {
		if strings.Contains(folded, code) {
			hit.codes = append(hit.codes, code)
		}
	}
	return hit, !slices.ContainsFunc(q.phrases, func(phrase string) bool { return !strings.Contains(folded, phrase) })
}

// rarities returns BM25's weight for each word, given in how many of all documents it occurs.
func rarities(frequencies []int, documents int) []float64 {
	weights := make([]float64, len(frequencies))
	for i, n := range frequencies {
		weights[i] = math.Log(1 + (float64(max(documents-n, 0))+0.5)/(float64(n)+0.5))
	}
	return weights
}

// rank puts the best first, and among equals the highest id.
func rank[T any](q Query, hits []Hit[T], weights []float64, meanLength float64) {
	own := make(map[int64]float64, len(hits))
	for _, hit := range hits {
		norm := saturation * (1 - lengthWeight + lengthWeight*float64(hit.length)/meanLength)
		score := 0.0
		for i, count := range hit.counts {
			score += weights[i] * float64(count) * (saturation + 1) / (float64(count) + norm)
		}
		// A code that occurs whole counts twice.
		for _, word := range terms.Words(strings.Join(hit.codes, " ")) {
			if i := q.index(word); i >= 0 {
				score += weights[i]
			}
		}
		own[hit.ID] = score
	}
	neighbours := map[int64]float64{}
	for _, hit := range hits {
		if before, matched := own[hit.Follows]; matched {
			neighbours[hit.ID] += before
			neighbours[hit.Follows] += own[hit.ID]
		}
	}
	for i, hit := range hits {
		hits[i].score = own[hit.ID] + neighbourWeight*neighbours[hit.ID]
	}
	slices.SortFunc(hits, func(a, b Hit[T]) int { return cmp.Or(compareHits(a, b), cmp.Compare(b.ID, a.ID)) })
}

func compareHits[T any](a, b Hit[T]) int {
	switch {
	case a.exact == b.exact:
		return cmp.Compare(b.score, a.score)
	case a.exact:
		return -1
	}
	return 1
}

// Merge joins what was found by words and by meaning, both best first, by their reciprocal ranks. Exact matches stay first.
func Merge[T any](byWords []Hit[T], byMeaning []Document[T]) []Hit[T] {
	// It is small, so that the best of either list beats what is middling in both.
	const damping = 2
	merged, place := slices.Clone(byWords), map[int64]int{}
	for i := range merged {
		merged[i].score, place[merged[i].ID] = 1/float64(damping+i), i
	}
	for i, document := range byMeaning {
		at, found := place[document.ID]
		if !found {
			at, merged = len(merged), append(merged, Hit[T]{Document: document})
		}
		merged[at].score += 1 / float64(damping+i)
	}
	slices.SortStableFunc(merged, compareHits)
	return merged
}

// scanKeeps is how many matches a Scan holds. When it has twice as many, it drops the worse half.
const scanKeeps = 1000

// Scan ranks texts that have no index, as they are read. Its memory does not grow with their number.
type Scan[T any] struct {
	query            Query
	hits             []Hit[T]
	frequencies      []int
	documents, words int
}

// NewScan begins a search.
func NewScan[T any](q Query) *Scan[T] {
	return &Scan[T]{query: q, frequencies: make([]int, len(q.words))}
}

// Add takes the next text. Among equals, the earlier comes first.
func (s *Scan[T]) Add(heading, text string, item T) {
	s.documents++
	hit, matches := measure(s.query, Document[T]{ID: -int64(s.documents), Heading: heading, Text: text, Item: item})
	s.words += hit.length
	for i, count := range hit.counts {
		s.frequencies[i] += min(count, 1)
	}
	if !matches {
		return
	}
	hit.Heading, hit.Text = strings.Clone(heading), strings.Clone(text) // they may be parts of a large file
	if s.hits = append(s.hits, hit); len(s.hits) == 2*scanKeeps {
		s.hits = s.Best()[:scanKeeps]
	}
}

// Best returns the matches so far, best first.
func (s *Scan[T]) Best() []Hit[T] {
	rank(s.query, s.hits, rarities(s.frequencies, s.documents), float64(s.words)/float64(s.documents))
	return s.hits
}
