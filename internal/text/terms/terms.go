// Package terms splits text into the terms of a search index, alike for every database.
// What it returns for a text is a stored format.
package terms

import (
	"cmp"
	"crypto/sha256"
	"encoding/binary"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// maxTerms is the most different terms that are taken from one text. More would not fit a tsvector.
const maxTerms = 30_000

// OfText returns the terms under which a text is indexed, each once. A term is a digest of
// its scope and a word, in ASCII letters and digits, so an index shows nobody's words.
func OfText(scope, text string) []string { return Digests(scope, split(text, true)) }

// Words returns what a query looks for, in lower case: the stems of words, and pairs of characters where words have no spaces.
func Words(query string) []string { return split(query, false) }

// Each visits the words under which a text is indexed, in order and with their repeats.
func Each(text string, visit func(word string)) { eachWord(text, true, visit) }

// Fold returns a text's words and unspaced characters in lower case, each between spaces. One text
// holds another word for word if its folded form holds the other's. A text without words gives "".
func Fold(text string) string {
	var folded strings.Builder
	eachRun(text, func(run string, class class) {
		if class == spaced {
			folded.WriteString(" " + run)
			return
		}
		for _, r := range run {
			folded.WriteByte(' ')
			folded.WriteRune(r)
		}
	})
	if folded.Len() == 0 {
		return ""
	}
	return folded.String() + " "
}

// IsUnspaced reports whether a character is of a script that has no spaces between its words.
func IsUnspaced(r rune) bool { return classOf(r) == unspaced }

func split(text string, forIndex bool) (words []string) {
	eachWord(text, forIndex, func(word string) { words = append(words, word) })
	return words
}

// eachWord cuts a run of unspaced characters into overlapping pairs. For an index it adds each such character, so that
// a word of one is found too, and each word without its accents, so that "muller" finds "Müller".
func eachWord(text string, forIndex bool, visit func(string)) {
	eachRun(text, func(run string, class class) {
		if class == spaced {
			visit(stem(run))
			if bare := unaccented(run); forIndex && bare != run {
				visit(stem(bare))
			}
			return
		}
		for at, r := range run {
			next := at + utf8.RuneLen(r)
			if forIndex || next-at == len(run) {
				visit(run[at:next])
			}
			if _, size := utf8.DecodeRuneInString(run[next:]); size > 0 {
				visit(run[at : next+size])
			}
		}
	})
}

// unaccented drops the accents of Latin, Greek and Cyrillic letters. The marks of other scripts are their vowels.
func unaccented(word string) string {
	if norm.NFD.IsNormalString(word) {
		return word
	}
	return cmp.Or(norm.NFC.String(strings.Map(func(r rune) rune {
		if '\u0300' <= r && r <= '\u036f' {
			return -1
		}
		return r
	}, norm.NFD.String(word))), word)
}

// eachRun visits the stretches of one class, apart from separators, in lower case.
func eachRun(text string, visit func(run string, class class)) {
	text = strings.ToLower(norm.NFKC.String(text)) + " "
	start, current := 0, separator
	for at, r := range text {
		if class := classOf(r); class != current {
			if current != separator {
				visit(text[start:at], current)
			}
			start, current = at, class
		}
	}
}

type class int

const (
	separator class = iota
	spaced
	unspaced
)

func classOf(r rune) class {
	switch {
	case 'a' <= r && r <= 'z':
		return spaced
	case r == ' ':
		return separator
	case '一' <= r && r <= '龥', r > unicode.MaxASCII && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)):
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

// Digests returns the terms of words in a scope, each once.
func Digests(scope string, words []string) (terms []string) {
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
