package revise

import (
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	// maxComparisons bounds the table of one comparison. Past it, a passage is replaced whole.
	maxComparisons = 4 << 20
	// minKeptRunes is the shortest text that is worth keeping between two changes. Less makes a redline hard to read.
	minKeptRunes = 3
)

var (
	lines = regexp.MustCompile(`[^\n\v]+|[\n\v]`)
	// words takes a number with its separators and sign, and a Chinese character by itself.
	words = regexp.MustCompile(`(?s)\(\d+\)|\p{Sc}?\d+(?:[.,]\d+)+%?|\p{Sc}\d+|\d+%|[\p{Latin}\p{Cyrillic}\p{Greek}\p{Hangul}\p{Arabic}\p{Hebrew}\p{M}\d]+|.`)
)

// hunk puts text in the place of a stretch of the old.
type hunk struct {
	span
	text string
}

// difference compares lines and then words, so that what stays keeps its formatting and stays out of a redline.
func difference(old, wanted string) (hunks []hunk) {
	for _, outer := range compare(lines.FindAllString(old, -1), lines.FindAllString(wanted, -1)) {
		for _, h := range compare(words.FindAllString(old[outer.from:outer.to], -1), words.FindAllString(outer.text, -1)) {
			h.from, h.to = h.from+outer.from, h.to+outer.from
			if len(hunks) > 0 {
				last := &hunks[len(hunks)-1]
				if kept := old[last.to:h.from]; utf8.RuneCountInString(kept) < minKeptRunes && !strings.ContainsAny(kept, "\n\v\t|[^]") {
					last.to, last.text = h.to, last.text+kept+h.text
					continue
				}
			}
			hunks = append(hunks, h)
		}
	}
	return hunks
}

// compare returns what lies outside a longest common subsequence.
func compare(old, wanted []string) (hunks []hunk) {
	at := 0
	for len(old) > 0 && len(wanted) > 0 && old[0] == wanted[0] {
		at, old, wanted = at+len(old[0]), old[1:], wanted[1:]
	}
	for len(old) > 0 && len(wanted) > 0 && old[len(old)-1] == wanted[len(wanted)-1] {
		old, wanted = old[:len(old)-1], wanted[:len(wanted)-1]
	}
	width := len(wanted) + 1
	if (len(old)+1)*width > maxComparisons {
		return []hunk{{span{at, at + len(strings.Join(old, ""))}, strings.Join(wanted, "")}}
	}
	common := make([]int32, (len(old)+1)*width)
	for i := range slices.Backward(old) {
		for j := range slices.Backward(wanted) {
			if common[i*width+j] = max(common[(i+1)*width+j], common[i*width+j+1]); old[i] == wanted[j] {
				common[i*width+j] = common[(i+1)*width+j+1] + 1
			}
		}
	}
	for i, j := 0, 0; i < len(old) || j < len(wanted); {
		from, start := at, j
		for (i < len(old) || j < len(wanted)) && (i == len(old) || j == len(wanted) || old[i] != wanted[j]) {
			if j == len(wanted) || i < len(old) && common[(i+1)*width+j] >= common[i*width+j+1] {
				at, i = at+len(old[i]), i+1
			} else {
				j++
			}
		}
		if from < at || start < j {
			hunks = append(hunks, hunk{span{from, at}, strings.Join(wanted[start:j], "")})
		}
		if i < len(old) {
			at, i, j = at+len(old[i]), i+1, j+1
		}
	}
	return hunks
}
