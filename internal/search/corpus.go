package search

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"skillgate/internal/text/terms"
)

// These bound a search's work, whatever the size of its corpus.
const (
	// MaxCounted is the size past which documents are not counted.
	MaxCounted = 20_000
	// maxPostings is the number of documents past which a word is common, and not all of them are listed.
	maxPostings = 1000
	// maxCommon is how many common words are looked for again, beside the rare ones.
	maxCommon = 6
	// maxCandidates is how many documents are read and scored, and maxComplete how many more that have every word.
	maxCandidates = 200
	maxComplete   = 50
)

// Corpus is a set of documents with the database's own full-text index, which only says
// who has a word. The ranking is done here, so it is the same on every database.
type Corpus[T any] interface {
	// Count returns the number of documents, up to MaxCounted.
	Count() (int, error)
	// Match lists documents that meet a condition.
	Match(c Condition, limit int) ([]int64, error)
	// Read leaves out the documents that have gone, or may not be shown.
	Read(ids []int64) ([]Document[T], error)
}

// Condition asks for all of some words and, if Any is set, for one of those too.
type Condition struct {
	All, Any []string
	// Newest asks for the newest matches. Otherwise any will do.
	Newest bool
}

// Expression writes the condition for PostgreSQL's tsquery or SQLite's FTS5. A word may be
// in any of the scopes. The terms in also must be there too.
func (c Condition) Expression(postgres bool, scopes, also []string) string {
	and, or := " AND ", " OR "
	if postgres {
		and, or = " & ", " | "
	}
	oneOf := func(words ...string) string {
		var either []string
		for _, scope := range scopes {
			either = append(either, terms.Digests(scope, words)...)
		}
		return "(" + strings.Join(either, or) + ")"
	}
	parts := slices.Clone(also)
	for _, word := range c.All {
		parts = append(parts, oneOf(word))
	}
	if len(c.Any) > 0 {
		parts = append(parts, oneOf(c.Any...))
	}
	return strings.Join(parts, and)
}

// Among returns the SQL that follows a column to say that it is one of some ids, and the argument for its placeholder.
func Among(postgres bool, placeholder string, ids []int64) (condition, argument string) {
	numbers := make([]string, len(ids))
	for i, id := range ids {
		numbers[i] = strconv.FormatInt(id, 10)
	}
	if postgres {
		return ` = ANY(` + placeholder + `::text::bigint[])`, "{" + strings.Join(numbers, ",") + "}"
	}
	return ` IN (SELECT value FROM json_each(` + placeholder + `))`, "[" + strings.Join(numbers, ",") + "]"
}

// Find returns a corpus's matches, best first. It scores those that have the most of the question's rare words.
func Find[T any](q Query, corpus Corpus[T]) ([]Hit[T], error) {
	size, err := corpus.Count()
	if err != nil || size == 0 || q.Empty() {
		return nil, err
	}
	postings, err := listPostings(&q, corpus, size)
	if err != nil {
		return nil, err
	}
	frequencies := make([]int, len(postings))
	for i, ids := range postings {
		frequencies[i] = len(ids)
		if len(ids) == maxPostings {
			frequencies[i] = max(maxPostings, size/5)
		}
	}
	weights := rarities(frequencies, size)
	ids, err := chooseCandidates(q, corpus, postings, weights)
	if err != nil || len(ids) == 0 {
		return nil, err
	}
	documents, err := corpus.Read(ids)
	var hits []Hit[T]
	words := 0
	for _, document := range documents {
		hit, matches := measure(q, document)
		if words += hit.length; matches {
			hits = append(hits, hit)
		}
	}
	rank(q, hits, weights, float64(words)/float64(len(documents)))
	return hits, err
}

// listPostings lists the documents of each word. In a large corpus it drops the question's single characters, unless nothing else is found.
func listPostings[T any](q *Query, corpus Corpus[T], size int) (postings [][]int64, err error) {
	found := false
	for i, word := range q.words {
		if i == len(q.words)-q.minor && found && size == MaxCounted {
			q.words, q.minor = q.words[:i], 0
			break
		}
		ids, err := corpus.Match(Condition{All: []string{word}}, maxPostings)
		if err != nil {
			return nil, err
		}
		postings, found = append(postings, ids), found || len(ids) > 0
	}
	return postings, nil
}

func chooseCandidates[T any](q Query, corpus Corpus[T], postings [][]int64, weights []float64) ([]int64, error) {
	if q.Literal() {
		// Few of those that have a phrase's words may have them in its order.
		return corpus.Match(Condition{All: q.required, Newest: true}, maxPostings)
	}
	var rare, common []string
	for i, ids := range postings {
		if len(ids) == maxPostings {
			common = append(common, q.words[i])
		} else if len(ids) > 0 {
			rare = append(rare, q.words[i])
		}
	}
	common = common[:min(len(common), maxCommon)]
	promise := map[int64]float64{}
	for i, ids := range postings {
		// A common word's list is cut short, so it may lack those that also have a rare word.
		var err error
		if len(rare) > 0 && slices.Contains(common, q.words[i]) {
			ids, err = corpus.Match(Condition{All: q.words[i : i+1], Any: rare}, maxPostings)
			ids = slices.Compact(slices.Sorted(slices.Values(append(ids, postings[i]...))))
		}
		if err != nil {
			return nil, err
		}
		for _, id := range ids {
			promise[id] += weights[i]
		}
	}
	ids := mostPromising(promise)
	if len(common) == 0 {
		return ids, nil
	}
	complete, err := corpus.Match(Condition{All: common, Newest: true}, maxComplete)
	return slices.Compact(slices.Sorted(slices.Values(append(ids, complete...)))), err
}

func mostPromising(promise map[int64]float64) []int64 {
	type candidate struct {
		id      int64
		promise float64
	}
	if len(promise) <= maxCandidates {
		return slices.Collect(maps.Keys(promise))
	}
	all := make([]candidate, 0, len(promise))
	for id, weight := range promise {
		all = append(all, candidate{id, weight})
	}
	slices.SortFunc(all, func(a, b candidate) int { return cmp.Or(cmp.Compare(b.promise, a.promise), cmp.Compare(b.id, a.id)) })
	ids := make([]int64, maxCandidates)
	for i := range ids {
		ids[i] = all[i].id
	}
	return ids
}
