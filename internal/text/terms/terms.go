// Package terms splits text into the terms of a search index, alike for every database.
// What it returns for a text is a stored format.
package terms

import (
	"crypto/sha256"
	"encoding/binary"
	"strconv"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// maxTerms is the most different terms that are taken from one text. More would not fit a tsvector.
const maxTerms = 30_000

// OfText returns the terms under which a text is indexed, each once. A term is a digest of
// its scope and a word, in ASCII letters and digits, so an index shows nobody's words.
func OfText(scope, text string) []string { return digests(scope, split(text, true)) }

// OfQuery returns the terms that a text of the same scope must have to match a query.
func OfQuery(scope, query string) []string { return digests(scope, Words(query)) }

// Words returns what a query looks for, in lower case: the stems of words, and pairs of characters where words have no spaces.
func Words(query string) []string { return split(query, false) }

// split cuts a run of unspaced characters into overlapping pairs. With singles it
// adds each character, so that a word of one character is found too.
func split(text string, singles bool) (words []string) {
	runes := []rune(strings.ToLower(norm.NFKC.String(text)))
	for len(runes) > 0 {
		class, n := classOf(runes[0]), 1
		for n < len(runes) && classOf(runes[n]) == class {
			n++
		}
		switch run := runes[:n]; class {
		case spaced:
			words = append(words, stem(string(run)))
		case unspaced:
			for i := range run {
				if singles || n == 1 {
					words = append(words, string(run[i]))
				}
				if i+1 < n {
					words = append(words, string(run[i:i+2]))
				}
			}
		}
		runes = runes[n:]
	}
	return words
}

type class int

const (
	separator class = iota
	spaced
	unspaced
)

func classOf(r rune) class {
	switch {
	case r > unicode.MaxASCII && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)):
		return unspaced
	case unicode.IsLetter(r), unicode.IsNumber(r), unicode.IsMark(r) && !unicode.Is(unicode.Variation_Selector, r):
		return spaced
	}
	return separator
}

// stem drops the regular English endings, so that "decide" finds "decided" and "plans" finds "planning".
func stem(word string) string {
	const shortest = 3
	if strings.ContainsFunc(word, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return word
	}
	for _, ending := range []string{"s", "ing", "ed", "e", "y", "i"} {
		if rest, ok := strings.CutSuffix(word, ending); ok && len(rest) >= shortest && !strings.HasSuffix(word, "ss") {
			word = rest
		}
	}
	if last := len(word) - 1; last >= shortest && word[last] == word[last-1] {
		return word[:last]
	}
	return word
}

func digests(scope string, words []string) (terms []string) {
	seen := map[string]bool{}
	for _, word := range words {
		if !seen[word] && len(terms) < maxTerms {
			seen[word] = true
			sum := sha256.Sum256([]byte(scope + "\x00" + word))
			terms = append(terms, strconv.FormatUint(binary.BigEndian.Uint64(sum[:]), 36))
		}
	}
	return terms
}
