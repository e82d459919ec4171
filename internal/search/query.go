// Package search ranks texts for a question: by BM25 over its words and, with embeddings, by
// meaning. A chat's history, the libraries and files_search all use it. Those that keep an index
// implement Corpus, and one that reads its texts each time uses a Scan.
package search

import (
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"skillgate/internal/text/terms"
)

const (
	// MaxQueryBytes is the longest question that a tool takes.
	MaxQueryBytes = 600
	// maxWords is how many of a question's words are looked for.
	maxWords = 40
	// longestName is the most characters in a row that are taken for one Chinese word or name.
	longestName = 4
)

// ErrTooLong is for a question over MaxQueryBytes.
var ErrTooLong = errors.New("query may have 200 characters in Chinese, or 600 in English: ask one short question")

// Query is a question, ready to be looked for.
type Query struct {
	// words are as terms.Words gives them. The last minor of them are single characters of a longer run.
	words []string
	minor int
	// endings has the last two bytes of each word, which spares most of a text's words a comparison.
	endings *[1 << 16]bool
	// phrases must all occur, and whole is the question itself. codes are its parts like INV-17. All are folded.
	phrases, codes []string
	whole          string
	// required are the words of the phrases.
	required []string
}

var (
	quoted = regexp.MustCompile(`"([^"]+)"|“([^”]+)”|「([^」]+)」`)
	code   = regexp.MustCompile(`[0-9A-Za-z]+(?:[-_./@:,][0-9A-Za-z]+)+`)

	stopWords = terms.Words(`a about an and any are as at be been by can could did do does for from had has have how i if in is it its me my
		of on or our s she should so that the their them there they this to was we were what when where which who whom why with would you your he his her`)
)

// stopCharacters carry a Chinese sentence's grammar, and not its subject.
const stopCharacters = "的了是在吗呢吧啊我你他她们这那哪什么怎有和与个多少谁"

// Parse reads a question. Words in quotation marks must occur as they are, and so must a code or number that is the whole question.
func Parse(text string) Query {
	q := Query{whole: terms.Fold(text), endings: new([1 << 16]bool)}
	for _, match := range quoted.FindAllStringSubmatch(text, -1) {
		if phrase := terms.Fold(match[1] + match[2] + match[3]); phrase != "" {
			q.phrases, q.required = append(q.phrases, phrase), append(q.required, terms.Words(match[0])...)
		}
	}
	for _, found := range code.FindAllString(text, maxWords) {
		if folded := terms.Fold(found); folded == q.whole && strings.ContainsFunc(found, unicode.IsDigit) {
			q.phrases, q.required = append(q.phrases, folded), append(q.required, terms.Words(found)...)
		} else {
			q.codes = append(q.codes, folded)
		}
	}
	all := terms.Words(text)
	// "IT" and "WHO" are names.
	capitals := strings.FieldsFunc(text, func(r rune) bool { return r > unicode.MaxASCII || !unicode.IsLetter(r) })
	for _, word := range all {
		if !isStopWord(word) || len(word) > 1 && slices.Contains(capitals, strings.ToUpper(word)) && word[0] < utf8.RuneSelf {
			q.add(word)
		}
	}
	if len(q.words) > 0 {
		all = q.required
	}
	for _, word := range all {
		q.add(word)
	}
	major := len(q.words)
	for run := range strings.FieldsFuncSeq(text, func(r rune) bool { return !terms.IsUnspaced(r) }) {
		if utf8.RuneCountInString(run) <= longestName {
			continue
		}
		for _, r := range run {
			if !strings.ContainsRune(stopCharacters, r) {
				q.add(string(r))
			}
		}
	}
	q.minor = len(q.words) - major
	return q
}

func (q *Query) add(word string) {
	if len(q.words) < maxWords && !slices.Contains(q.words, word) {
		q.words, q.endings[ending(word)] = append(q.words, word), true
	}
}

func ending(word string) uint16 {
	return uint16(word[max(len(word)-2, 0)])<<8 | uint16(word[len(word)-1])
}

// index returns a word's place in words, or -1.
func (q *Query) index(word string) int {
	if !q.endings[ending(word)] {
		return -1
	}
	return slices.Index(q.words, word)
}

func isStopWord(word string) bool {
	return slices.Contains(stopWords, word) || strings.Trim(word, stopCharacters) == ""
}

// Empty reports whether the question has no word or number.
func (q Query) Empty() bool { return len(q.words) == 0 }

// Literal reports whether the question asks for exact words, so that nothing is to be found by meaning.
func (q Query) Literal() bool { return len(q.phrases) > 0 }

// BestLine returns the index of the line of a text that has the most of the question's words.
func (q Query) BestLine(text string) (index int) {
	most := -1
	for i, line := range strings.Split(text, "\n") {
		if found := q.distinctIn(line); found > most {
			index, most = i, found
		}
	}
	return index
}

func (q Query) distinctIn(text string) (count int) {
	var seen [maxWords]bool
	terms.Each(text, func(word string) {
		if i := q.index(word); i >= 0 && !seen[i] {
			seen[i], count = true, count+1
		}
	})
	return count
}

// Excerpt returns about so many characters of a text, from where it has the most of the question's words.
func (q Query) Excerpt(text string, length int) string {
	runes := []rune(text)
	if len(runes) <= length {
		return text
	}
	// The matches are put after a lead, so that they have words on both sides.
	lead, step := length/4, max(length/8, 1)
	best, most := 0, 0
	for at := 0; at < len(runes); at += step {
		if found := q.distinctIn(string(runes[at:min(at+length-lead, len(runes))])); found > most {
			best, most = at, found
		}
	}
	for end := min(best+length-lead, len(runes)); most > 0 && best < end && q.distinctIn(string(runes[best+1:end])) == most; {
		best++
	}
	start := max(min(best-lead, len(runes)-length), 0)
	excerpt := string(runes[start : start+length])
	if start > 0 {
		excerpt = "…" + excerpt
	}
	if start+length < len(runes) {
		excerpt += "…"
	}
	return excerpt
}
