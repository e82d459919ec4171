package files

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"

	"skillgate/agent"
	"skillgate/internal/format/charset"
	"skillgate/internal/format/document"
	"skillgate/internal/format/picture"
	ranking "skillgate/internal/search"
)

const (
	maxQueryBytes = 500
	maxGlobBytes  = 200
	maxWildcards  = 10
	// A search ends after so many entries or bytes: the root may be a whole disk.
	maxSearchedEntries = 50_000
	maxSearchedBytes   = 512 << 20
	maxMatches         = 200
	maxNamedUnread     = 10
	documentSearchTime = time.Minute
	// excerptMargin is how many bytes of a long line are shown on each side of a match.
	excerptMargin = 120
	chunkBytes    = 64 << 10
)

var errSearchFull = errors.New("the search has reached a limit")

type searchArgs struct {
	Query string `json:"query" jsonschema:"plain text, or a question"`
	Path  string `json:"path,omitempty" jsonschema:"a folder or file; omit for all"`
	Glob  string `json:"glob,omitempty" jsonschema:"such as *.csv or notes/**/*.md"`
}

type searchResult struct {
	Matches []searchMatch `json:"matches"`
	// NotSearched names the first few files that could not be searched in full, and NotSearchedCount counts them all.
	NotSearched      []string `json:"not_searched,omitempty"`
	NotSearchedCount int      `json:"not_searched_count,omitempty"`
	Source           string   `json:"source,omitempty"`
	Truncated        bool     `json:"truncated,omitempty"`
	Note             string   `json:"note,omitempty"`
}

// searchMatch is a line of a file or, without a Line, a name.
type searchMatch struct {
	Path string `json:"path"`
	Line int    `json:"line,omitempty"`
	Text string `json:"text,omitempty"`
	// ByWords marks a passage that has only some of the query's words, or has them in another order.
	ByWords bool `json:"by_words,omitempty"`
	ranking.Place
}

// search is one call's progress.
type search struct {
	at     location
	query  []byte // in lower case
	place  *regexp.Regexp
	glob   string
	buffer *bufio.Reader
	ranked *ranked
	// documents converts PDF and Office files, none of which is begun after documentsUntil.
	documents      document.Converter
	documentsUntil time.Time

	result           searchResult
	room             int
	entries, scanned int
}

func (t tools) search(ctx context.Context, caller agent.Caller, args searchArgs) (searchResult, error) {
	if err := args.check(); err != nil {
		return searchResult{}, err
	}
	at, err := t.locateToRead(ctx, caller, args.Path)
	if err != nil {
		return searchResult{}, err
	}
	s := search{
		at: at, query: bytes.ToLower([]byte(args.Query)), place: regexp.MustCompile("(?i)" + regexp.QuoteMeta(args.Query)),
		glob: strings.ToLower(strings.TrimPrefix(args.Glob, "./")), buffer: bufio.NewReaderSize(nil, chunkBytes), ranked: newRanked(args.Query),
		result: searchResult{Matches: []searchMatch{}}, room: t.pageBytes(caller) - len(`"not_searched":[],"not_searched_count":50000,"source":"",`+document.Source+`"note":""`+rankedCutNote),
		documents: t.converter(caller), documentsUntil: time.Now().Add(documentSearchTime),
	}
	if info, statErr := at.root.Stat(at.path); statErr == nil && !info.IsDir() {
		err = s.visit(ctx, at.Name, info)
	} else {
		err = at.root.Walk(at.path, func(name string, info fs.FileInfo) error {
			if err := t.checkReadable(ctx, caller, at, name); errors.Is(err, errSkillClosed) {
				return fs.SkipDir
			} else if err != nil {
				return err
			}
			return s.visit(ctx, name, info)
		})
	}
	if errors.Is(err, errSearchFull) {
		s.result.Truncated, err = true, nil
	} else if err == nil {
		s.addRanked()
	}
	return s.result, err
}

func (a searchArgs) check() error {
	switch {
	case a.Query == "" && a.Glob == "":
		return errors.New("query is empty: give the text or name to look for")
	case len(a.Query) > maxQueryBytes || strings.Contains(a.Query, "\n"):
		return fmt.Errorf("query must be one line of at most %d bytes", maxQueryBytes)
	case len(a.Glob) > maxGlobBytes || strings.Count(a.Glob, "*")+strings.Count(a.Glob, "{") > maxWildcards:
		return fmt.Errorf("glob may have %d bytes and %d wildcards", maxGlobBytes, maxWildcards)
	case !doublestar.ValidatePattern(a.Glob):
		return errors.New("glob is not a pattern such as *.csv or notes/**/*.md")
	}
	return nil
}

func (s *search) visit(ctx context.Context, name string, info fs.FileInfo) error {
	if s.entries++; s.entries > maxSearchedEntries {
		return errSearchFull
	}
	if !s.chosen(name) {
		return ctx.Err()
	}
	shown := s.at.show(name)
	if info.IsDir() {
		shown += "/"
	}
	if strings.Contains(strings.ToLower(path.Base(name)), string(s.query)) {
		if err := s.add(searchMatch{Path: shown}); err != nil {
			return err
		}
	}
	if !info.Mode().IsRegular() || len(s.query) == 0 {
		return ctx.Err()
	}
	whole, err := s.searchFile(ctx, name, shown)
	if err != nil || whole {
		return err
	}
	s.result.NotSearchedCount++
	if size := encodedLen(shown); len(s.result.NotSearched) < maxNamedUnread && size < s.room {
		s.result.NotSearched, s.room = append(s.result.NotSearched, shown), s.room-size
	}
	return nil
}

// searchFile adds a file's matching lines, and reports whether all of it could be read.
// A document's lines are those that files_read gives.
func (s *search) searchFile(ctx context.Context, name, shown string) (whole bool, err error) {
	file, err := s.at.root.Open(name)
	if err != nil {
		return false, nil
	}
	defer file.Close()
	start := make([]byte, picture.SniffBytes)
	n, _ := file.ReadAt(start, 0) // a failure comes again below
	if !document.Is(name, start[:n]) {
		text, _ := charset.Decode(file, "") // UTF-8 is a known encoding
		defer s.ranked.endFile(shown, false)
		return s.scan(ctx, text, shown)
	}
	if time.Now().After(s.documentsUntil) {
		return false, nil
	}
	text, err := s.documents.Open(ctx, file)
	if err != nil {
		return false, ctx.Err()
	}
	defer text.Close()
	defer s.ranked.endFile(shown, true)
	before := len(s.result.Matches)
	whole, err = s.scan(ctx, text, shown)
	if len(s.result.Matches) > before {
		s.result.Source = document.Source
	}
	return whole && len(text.Info.PagesWithoutText) == 0 && text.Info.FilesNotRead == 0, err
}

// chosen applies the glob to the file's own name, to its path from the searched folder, and to its whole path.
func (s *search) chosen(name string) bool {
	matches := func(name string) bool { return doublestar.MatchUnvalidated(s.glob, strings.ToLower(name)) }
	return s.glob == "" || matches(path.Base(name)) || matches(strings.TrimPrefix(name, s.at.Name+"/")) || matches(name)
}

// scan adds a text's matching lines, and reports whether all of it was UTF-8. A long
// line is read in overlapping chunks, so memory does not grow with it.
func (s *search) scan(ctx context.Context, text io.Reader, shown string) (whole bool, err error) {
	s.buffer.Reset(io.TeeReader(text, s.ranked))
	var window []byte
	whole = true
	for line, matched := 1, 0; ; {
		chunk, err := s.buffer.ReadSlice('\n')
		more := errors.Is(err, bufio.ErrBufferFull)
		if s.scanned += len(chunk); s.scanned > maxSearchedBytes {
			return false, errSearchFull
		}
		if ctx.Err() != nil || bytes.IndexByte(chunk, 0) >= 0 {
			return false, ctx.Err()
		}
		whole = whole && (more || len(window) > 0 || utf8.Valid(chunk))
		window = append(window, chunk...)
		if matched != line && bytes.Contains(bytes.ToLower(window), s.query) {
			matched = line
			if err := s.add(searchMatch{Path: shown, Line: line, Text: s.excerpt(window)}); err != nil {
				return false, err
			}
		}
		switch {
		case more:
			window = append(window[:0], window[len(window)-2*maxQueryBytes:]...)
		case err != nil:
			return whole && errors.Is(err, io.EOF), nil
		default:
			line, window = line+1, window[:0]
		}
	}
}

func (s *search) excerpt(line []byte) string {
	line = bytes.TrimSpace(line)
	found := append(s.place.FindIndex(line), 0, 0)
	start, end := max(found[0]-excerptMargin, 0), min(found[1]+excerptMargin, len(line))
	text := strings.ToValidUTF8(string(line[start:end]), "")
	if start > 0 {
		text = "…" + text
	}
	if end < len(line) {
		text += "…"
	}
	return text
}

func (s *search) add(match searchMatch) error {
	s.room -= encodedLen(match.Path) + encodedLen(match.Text) + len(`{"path":,"line":1000000000,"text":}`)
	if s.room < 0 || len(s.result.Matches) == maxMatches {
		return errSearchFull
	}
	s.result.Matches = append(s.result.Matches, match)
	return nil
}
