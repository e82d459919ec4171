// Package plaintext shortens text. Only agent, which imports no package of ours, has its own way.
package plaintext

import "strings"

// OneLine puts one space in place of each run of white space, and trims the ends.
func OneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

// Cut keeps the first maxRunes characters.
func Cut(text string, maxRunes int) string {
	for offset := range text {
		if maxRunes--; maxRunes < 0 {
			return text[:offset]
		}
	}
	return text
}

// CutBytes keeps the characters that fit into maxBytes, and drops bytes that are not UTF-8.
func CutBytes(text string, maxBytes int) string {
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
}

// Clip is Cut with an ellipsis after a text that was longer.
func Clip(text string, maxRunes int) string {
	if start := Cut(text, maxRunes); len(start) < len(text) {
		return start + "…"
	}
	return text
}

// Fit is Clip for a hard limit, which the ellipsis counts towards.
func Fit(text string, maxRunes int) string {
	if Cut(text, maxRunes) == text {
		return text
	}
	return Clip(text, maxRunes-1)
}

// Excerpt is the start of a text, on one line.
func Excerpt(text string, maxRunes int) string { return Clip(OneLine(text), maxRunes) }

// Name is an excerpt of a name that someone chose. It cannot close the square brackets that it stands in.
func Name(chosen string) string {
	const maxRunes = 64
	return strings.NewReplacer("[", "(", "]", ")").Replace(Excerpt(chosen, maxRunes))
}

// Distance is the Levenshtein distance, in bytes.
func Distance(a, b string) int {
	row := make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		diagonal := row[0]
		row[0]++
		for j := range len(b) {
			if a[i] != b[j] {
				diagonal++
			}
			diagonal, row[j+1] = row[j+1], min(diagonal, row[j]+1, row[j+1]+1)
		}
	}
	return row[len(b)]
}
