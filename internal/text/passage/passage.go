// Package passage finds where one text repeats another word for word, whatever the spacing,
// punctuation and escapes between the words. Erasing uses it to find quotations.
package passage

import (
	"hash/maphash"
	"regexp"
	"strings"
	"time"
	"unicode"
)

// Lengths count letters and digits. A character of a script without spaces counts as two.
const (
	// runLength is how much of a longer line makes a quotation.
	runLength = 24
	// minLength is the shortest whole line, or word with a digit, that is told from chance in prose.
	minLength = 8
	// A whole line of sentenceLength in sentenceWords words is a quotation even in the middle of a sentence.
	sentenceLength, sentenceWords = 12, 3
)

// maxUsername is the longest that Telegram gives.
const maxUsername = 32

// mark stands where Redact took words out.
const mark = "[erased]"

var seed = maphash.MakeSeed()

// kind says where a sequence of words counts as quoted. A later kind counts wherever an earlier one does.
type kind uint8

const (
	tinyLine  kind = iota // set off by punctuation, and only for Holds
	shortLine             // set off by punctuation
	run                   // anywhere
	name                  // anywhere, and Spare does not apply
)

type source struct {
	kind kind
	// since is when the words were first written, in Unix milliseconds.
	since int64
}

// Set holds digests of the texts whose quotations are looked for. The zero value is empty.
type Set struct {
	sources map[uint64]source
}

// Empty reports whether nothing can match.
func (s *Set) Empty() bool { return len(s.sources) == 0 }

// Add takes in a text. Only what is written at since or later can quote it.
func (s *Set) Add(text string, since time.Time) {
	for line := range strings.Lines(text) {
		words := split(line)
		switch total := length(words); {
		case total == 0:
		case total < minLength:
			s.put(words, tinyLine, since)
		case total < runLength && (total < sentenceLength || len(words) < sentenceWords):
			s.put(words, shortLine, since)
		case total < runLength:
			s.put(words, run, since)
		default:
			s.addRuns(words, since)
		}
		for i, w := range words {
			if w.length >= minLength && strings.ContainsAny(line[w.start:w.end], "0123456789") {
				s.put(words[i:i+1], run, since)
			}
		}
	}
}

// AddName takes in a name, which counts wherever it stands.
func (s *Set) AddName(text string) {
	if words := split(text); length(words) >= runLength {
		s.addRuns(words, time.Time{})
	} else if length(words) > 1 {
		s.put(words, name, time.Time{})
	}
}

// addRuns adds the shortest run that starts at each word, and the one that ends the line.
func (s *Set) addRuns(words []word, since time.Time) {
	for start := range words {
		for end, total := start, 0; end < len(words); end++ {
			if total += words[end].length; total >= runLength {
				s.put(words[start:end+1], run, since)
				break
			}
		}
	}
	start := len(words) - 1
	for length(words[start:]) < runLength {
		start--
	}
	s.put(words[start:], run, since)
}

func (s *Set) put(words []word, k kind, since time.Time) {
	var digest uint64
	for _, w := range words {
		digest = extend(digest, w)
	}
	added := source{k, since.UnixMilli()}
	if known, ok := s.sources[digest]; ok {
		added = source{max(k, known.kind), min(added.since, known.since)}
	} else if s.sources == nil {
		s.sources = map[uint64]source{}
	}
	s.sources[digest] = added
}

// Spare drops what a text that stays has in common with the set: those words are someone else's too.
func (s *Set) Spare(text string) {
	s.find(text, func(m match) {
		if m.kind != name {
			delete(s.sources, m.digest)
		}
	})
}

// Holds reports whether a text written at some time quotes anything of the set, however short.
func (s *Set) Holds(text string, written time.Time) (holds bool) {
	s.find(text, func(m match) { holds = holds || m.since <= written.UnixMilli() })
	return holds
}

// Redact puts Mark in place of each quotation in a text written at some time.
func (s *Set) Redact(text string, written time.Time) string {
	var redacted strings.Builder
	done := 0
	s.find(text, func(m match) {
		if m.kind == tinyLine || m.since > written.UnixMilli() {
			return
		}
		if done == 0 || m.start > done && strings.TrimSpace(text[done:m.start]) != "" {
			redacted.WriteString(text[done:m.start] + mark)
		}
		done = max(done, m.end)
	})
	if done == 0 {
		return text
	}
	return redacted.String() + text[done:]
}

type match struct {
	source
	digest     uint64
	start, end int
}

// isPartOfUsername reports whether the match is a part of another person's @username, as ann is of @ann_lee.
func (m match) isPartOfUsername(text string) bool {
	const signs = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_"
	before, after := text[max(m.start-maxUsername, 0):m.start], text[m.end:min(m.end+maxUsername, len(text))]
	head := strings.TrimRight(before, signs)
	rest := before[len(head):] + strings.TrimSuffix(after, strings.TrimLeft(after, signs))
	return strings.HasSuffix(head, "@") && strings.Trim(rest, "_") != "" && strings.Trim(text[m.start:m.end], signs) == ""
}

// find visits the matches in order of their start.
func (s *Set) find(text string, visit func(match)) {
	if s.Empty() {
		return
	}
	words := split(text)
	for first := range words {
		var digest uint64
		for last, afterFirst := first, -words[first].length; last < len(words) && afterFirst < runLength; last++ {
			digest, afterFirst = extend(digest, words[last]), afterFirst+words[last].length
			if known, ok := s.sources[digest]; ok && (known.kind >= run || setOff(text, words, first-1) && setOff(text, words, last)) {
				if m := (match{known, digest, words[first].start, words[last].end}); m.kind != name || !m.isPartOfUsername(text) {
					visit(m)
				}
			}
		}
	}
}

// setOff reports whether a sentence could end after the ith word: at punctuation, at the edge
// of the text, at a change of script, or at a space in a script that needs none.
func setOff(text string, words []word, i int) bool {
	if i < 0 || i == len(words)-1 {
		return true
	}
	before, after := words[i], words[i+1]
	between := text[before.end:after.start]
	return strings.Trim(between, " ") != "" || before.alone != after.alone || before.alone && between != ""
}

type word struct {
	start, end, length int
	digest             uint64
	// alone marks a character of a script without spaces.
	alone bool
}

func extend(digest uint64, w word) uint64 {
	return maphash.Comparable(seed, [2]uint64{digest, w.digest})
}

func length(words []word) (total int) {
	for _, w := range words {
		total += w.length
	}
	return total
}

// escape is what JSON writes for a character that is no letter.
var escape = regexp.MustCompile(`\\+(?:[nrt]|u[0-9a-f]{4})`)

// split returns the words of a text. Each character of a script without spaces is one.
func split(text string) (words []word) {
	if strings.Contains(text, `\`) {
		text = escape.ReplaceAllStringFunc(text, func(escaped string) string { return strings.Repeat(`\`, len(escaped)) })
	}
	var current word
	flush := func(at int) {
		if current.length > 0 {
			current.end, current.digest = at, maphash.String(seed, text[current.start:at])
			words, current = append(words, current), word{}
		}
	}
	for at, r := range text {
		alone := r > unicode.MaxLatin1 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Thai)
		inWord := alone || unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r)
		if alone || current.alone || !inWord {
			flush(at)
		}
		if !inWord {
			continue
		}
		if current.length == 0 {
			current.start, current.alone = at, alone
		}
		if current.length++; alone {
			current.length++
		}
	}
	flush(len(text))
	return words
}
