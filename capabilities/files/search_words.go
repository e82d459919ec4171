package files

import (
	"bytes"
	"strings"
	"unicode"

	ranking "skillgate/internal/search"

	"skillgate/internal/format/document"
)

const (
	// maxRankedBytes is how much text one search ranks by its words, and maxRankedFileBytes how much of one file.
	maxRankedBytes     = 32 << 20
	maxRankedFileBytes = 4 << 20
	maxRankedMatches   = 10
	rankedExcerptRunes = 400

	rankedCutNote = "Some text was searched only for the exact query."
)

// ranked gathers the passages that have some of the query's words, but not the query itself.
type ranked struct {
	query ranking.Query
	scan  *ranking.Scan[rankedPassage]
	// text is the beginning of the file that is being read, and room what is left of maxRankedBytes.
	text bytes.Buffer
	room int
	// cut is set once some text has not been ranked.
	cut bool
}

type rankedPassage struct {
	path       string
	line       int
	place      ranking.Place
	isDocument bool
}

func newRanked(query string) *ranked {
	parsed := ranking.Parse(query)
	return &ranked{query: parsed, scan: ranking.NewScan[rankedPassage](parsed), room: maxRankedBytes}
}

// Write takes a file's text as the literal search reads it.
func (r *ranked) Write(p []byte) (int, error) {
	kept := p[:min(len(p), r.room, maxRankedFileBytes-r.text.Len())]
	r.text.Write(kept)
	r.room, r.cut = r.room-len(kept), r.cut || len(kept) < len(p)
	return len(p), nil
}

// endFile ranks what has been written since the last call.
func (r *ranked) endFile(path string, isDocument bool) {
	defer r.text.Reset()
	if bytes.IndexByte(r.text.Bytes(), 0) >= 0 || r.query.Empty() {
		r.room += r.text.Len()
		return
	}
	for _, p := range ranking.Split(strings.ToValidUTF8(r.text.String(), "")) {
		r.scan.Add(p.Heading+"\n"+p.Columns, p.Text, rankedPassage{path, p.Line, p.Place, isDocument})
	}
}

// addRanked puts the best passages after the literal matches, as far as there is room.
func (s *search) addRanked() {
	// Once "clause 39" has been found, the other clauses are no answer.
	if len(s.result.Matches) > 0 && bytes.ContainsFunc(s.query, unicode.IsDigit) {
		return
	}
	added := 0
	for _, hit := range s.ranked.scan.Best() {
		if strings.Contains(strings.ToLower(hit.Text), string(s.query)) {
			continue
		}
		below := s.ranked.query.BestLine(hit.Text)
		match := searchMatch{
			Path: hit.Item.path, Line: hit.Item.line + below, Place: hit.Item.place, ByWords: true,
			Text: s.ranked.query.Excerpt(strings.TrimSpace(hit.Text), rankedExcerptRunes),
		}
		s.room -= encodedLen(match.Heading) + encodedLen(match.Columns) + len(`,"page":10000,"heading":,"columns":,"by_words":true`)
		if added++; added > maxRankedMatches || s.add(match) != nil {
			break
		}
		if hit.Item.isDocument {
			s.result.Source = document.Source
		}
	}
	if s.ranked.cut {
		s.result.Note = rankedCutNote
	}
}
