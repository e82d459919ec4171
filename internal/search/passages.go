package search

import (
	"regexp"
	"strconv"
	"strings"
	"unicode/utf8"

	"skillgate/internal/text/plaintext"
)

const (
	// Paragraphs share a passage up to joinedBytes, and one is cut only past maxPassageBytes.
	joinedBytes     = 800
	maxPassageBytes = 1600
	maxHeadingRunes = 120
)

// Place is where in a document a passage lies. Its JSON is a stored format.
type Place struct {
	Page  int `json:"page,omitempty"`
	Slide int `json:"slide,omitempty"`
	// Heading has the headings above the passage, outermost first. A sheet's name is one.
	Heading string `json:"heading,omitempty"`
	// Columns is the header of a table that began in an earlier passage.
	Columns string `json:"columns,omitempty"`
}

// Passage is a part of a document that is found and quoted as one.
type Passage struct {
	Place
	// Line is the one that it starts in, from 1.
	Line int
	Text string
}

var (
	// pageMark is how package document begins a page, a slide or a sheet.
	pageMark    = regexp.MustCompile(`^\[(?:(Page|Slide) (\d+)[^\]]*|(Sheet: [^\]]*))\]`)
	headingLine = regexp.MustCompile(`^(#{1,6})[ \t]+(\S.*)`)
)

// Split cuts Markdown or plain text into passages that, joined, are the text again. A page, a slide, a sheet and a heading each begin one.
func Split(text string) []Passage {
	s := splitter{text: text, line: 1}
	at, paragraph, fenced := 0, 0, false
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		fenced = fenced != strings.HasPrefix(trimmed, "```")
		switch {
		case trimmed == "":
			s.addParagraph(paragraph, at+len(line))
			paragraph = at + len(line)
		case !fenced && (line[0] == '#' && headingLine.MatchString(trimmed) || line[0] == '[' && pageMark.MatchString(trimmed)):
			s.addParagraph(paragraph, at)
			s.enter(trimmed, at)
			paragraph = at + len(line)
		}
		at += len(line)
	}
	s.addParagraph(paragraph, len(text))
	s.cut(len(text))
	return s.passages
}

type splitter struct {
	text     string
	passages []Passage
	// The open passage begins at start, in line. hasBody is set once it has more than headings.
	start, line int
	hasBody     bool
	place       Place
	headings    [6]string
}

// cut ends the open passage.
func (s *splitter) cut(end int) {
	if end > s.start {
		text := s.text[s.start:end]
		s.passages = append(s.passages, Passage{s.place, s.line, text})
		s.start, s.line, s.hasBody = end, s.line+strings.Count(text, "\n"), false
	}
}

// enter takes the line of a heading or a page's mark.
func (s *splitter) enter(line string, at int) {
	mark := pageMark.FindStringSubmatch(line)
	if s.hasBody || mark != nil || at-s.start > joinedBytes {
		s.cut(at)
	}
	if mark == nil {
		heading := headingLine.FindStringSubmatch(line)
		level := len(heading[1]) - 1
		clear(s.headings[level:])
		s.headings[level] = plaintext.Clip(heading[2], maxHeadingRunes)
	} else if mark[3] != "" {
		s.headings = [6]string{plaintext.Clip(mark[3], maxHeadingRunes)}
	} else if number, _ := strconv.Atoi(mark[2]); mark[1] == "Page" {
		s.place.Page = number
	} else {
		s.place.Slide, s.headings = number, [6]string{}
	}
	var above []string
	for _, heading := range s.headings {
		if heading != "" {
			above = append(above, heading)
		}
	}
	s.place.Heading = strings.Join(above, " > ")
}

func (s *splitter) addParagraph(start, end int) {
	if end-s.start <= maxPassageBytes && strings.TrimSpace(s.text[start:end]) == "" {
		return
	}
	if s.hasBody && end-s.start > joinedBytes {
		s.cut(start)
	}
	var table header
	for end-s.start > maxPassageBytes {
		// Even parts, so that the last is no scrap.
		parts := (end-s.start)/maxPassageBytes + 1
		s.cut(s.start + Break(s.text[s.start:end], (end-s.start)/parts))
		if s.start > start {
			table.read(s.text[start:s.start])
			s.place.Columns, start = table.columns(), s.start
		}
	}
	if s.hasBody = true; s.place.Columns != "" {
		s.cut(end)
		s.place.Columns = ""
	}
}

// Break returns where to cut a text that is longer than limit bytes: after a line, a sentence or a word in the limit's second half.
func Break(text string, limit int) int {
	for _, end := range []string{"\n", "。", ". ", "，", " "} {
		if at := strings.LastIndex(text[limit/2:limit], end); at >= 0 {
			return limit/2 + at + len(end)
		}
	}
	for back := 0; back < utf8.UTFMax-1 && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return limit
}
